//! One notification: its words, its buttons and what they act on.

use std::path::{Path, PathBuf};

use leash_denials::link::Question;
use leash_denials::{Denial, Mute, RunInfo, Suggestion, WithheldKind, fold};
use leash_sandbox::internal::Site;

use crate::activity::{OpenQuestion, QuestionId};
use crate::approve::Answer;
use crate::commands::denial_key;
use crate::undo::Saved;
use crate::wording;

/// About what a banner shows. A longer grant is not offered, since it could not be read.
const PATH_CHARACTERS: usize = 90;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Button {
    Allow,
    Mute,
    Undo,
    Answer(Answer),
}

impl Button {
    pub fn label(self) -> &'static str {
        match self {
            Self::Allow => "Allow for This Project",
            Self::Mute => "Mute",
            Self::Undo => "Undo",
            Self::Answer(answer) => answer.label(),
        }
    }

    /// Its name to the system.
    pub fn key(self) -> String {
        format!("{self:?}")
    }

    pub fn from_key(key: &str) -> Option<Self> {
        Layout::ALL.into_iter().flat_map(Layout::buttons).find(|button| button.key() == key)
    }
}

/// A set of buttons. macOS wants every set declared in advance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    Plain,
    AllowOrMute,
    Mute,
    Undo,
    Folders,
    Host,
}

impl Layout {
    pub const ALL: [Self; 6] =
        [Self::Plain, Self::AllowOrMute, Self::Mute, Self::Undo, Self::Folders, Self::Host];

    pub fn buttons(self) -> Vec<Button> {
        match self {
            Self::Plain => vec![],
            Self::AllowOrMute => vec![Button::Allow, Button::Mute],
            Self::Mute => vec![Button::Mute],
            Self::Undo => vec![Button::Undo],
            Self::Folders => Answer::FOR_FOLDERS.map(Button::Answer).into(),
            Self::Host => Answer::FOR_HOST.map(Button::Answer).into(),
        }
    }
}

#[derive(Debug)]
pub enum Subject {
    Denials {
        run: String,
        first: String,
        project: PathBuf,
        grant: Option<Suggestion>,
        mute: Option<Mute>,
    },
    Question(QuestionId),
    Saved(u32),
    Nothing,
}

pub struct Notice {
    pub title: String,
    pub body: String,
    pub layout: Layout,
    pub subject: Subject,
}

impl Notice {
    pub fn plain(title: &str, body: String) -> Self {
        Self { title: title.to_owned(), body, layout: Layout::Plain, subject: Subject::Nothing }
    }

    pub fn saved(saved: Saved) -> Self {
        let plain = Self::plain("Saved", saved.message);
        match saved.undo {
            Some(change) => Self { layout: Layout::Undo, subject: Subject::Saved(change), ..plain },
            None => plain,
        }
    }

    pub fn question(open: &OpenQuestion<'_>, site: &Site) -> Self {
        let asking = wording::question(open.info, open.question, site);
        let layout = match open.question {
            Question::Folders { .. } => Layout::Folders,
            Question::Host { .. } => Layout::Host,
        };
        let subject = Subject::Question(open.id);
        Self { title: asking.title, body: asking.detail, layout, subject }
    }

    /// A burst gets buttons only when one grant, or one mute, covers all of it.
    pub fn denials(info: &RunInfo, denials: &[Denial], home: &Path) -> Option<Self> {
        let (first, others) = denials.split_first()?;
        let folded = fold(denials);
        let shared = folded[0].clone().filter(|_| folded.iter().all(|other| *other == folded[0]));
        let mute_target = match &shared {
            _ if others.is_empty() => Some(first.target.clone()),
            _ if others.iter().any(|other| other.category != first.category) => None,
            Some(Suggestion::Path { path, .. }) => path.to_str().map(str::to_owned),
            _ => None,
        };
        let project = info.project.clone();
        let mute = mute_target.map(|target| Mute {
            project: Some(project.clone()),
            category: first.category,
            target,
        });
        let grant = shared.filter(|grant| {
            mute.is_some() && wording::grant(grant, home).chars().count() <= PATH_CHARACTERS
        });

        let attempt = wording::denial(first, home);
        let more =
            if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        let mut body = format!(
            "{} was blocked from {}{more} {}.",
            wording::command(info),
            wording::shorten(&attempt, PATH_CHARACTERS),
            wording::place(Some(&project), home),
        );
        let given = grant.as_ref().map(|grant| wording::grant(grant, home));
        if let Some(given) = given.filter(|given| *given != attempt) {
            body += &format!(" Allowing permits {given}.");
        }
        let guarded = |denial: &Denial| {
            denial.withheld.as_ref().is_some_and(|why| why.kind == WithheldKind::Guarded)
        };
        let title = if guarded(first) { "Blocked a guarded path" } else { "Blocked" };
        let layout = match (&grant, &mute) {
            (Some(_), _) => Layout::AllowOrMute,
            (None, Some(_)) => Layout::Mute,
            (None, None) => Layout::Plain,
        };
        let (run, first) = (info.id.clone(), denial_key(first.category, &first.target));
        let subject = Subject::Denials { run, first, project, grant, mute };
        Some(Self { title: title.to_owned(), body, layout, subject })
    }
}

#[cfg(test)]
mod tests {
    use leash_denials::{Category, Withheld};
    use leash_policy::Access;

    use super::*;

    fn read(path: &str) -> Denial {
        Denial {
            category: Category::Read,
            target: path.into(),
            process: "cat".into(),
            operation: "openat".into(),
            count: 1,
            last_ms: 0,
            rule: "nothing grants it".into(),
            suggestion: Some(Suggestion::Path { access: Access::Read, path: path.into() }),
            folder: Path::new(path).parent().map(Into::into),
            withheld: None,
        }
    }

    fn notice(denials: &[Denial]) -> Notice {
        let info = RunInfo::new(Path::new("/home/me/app"), &["/usr/bin/make", "all"]);
        Notice::denials(&info, denials, Path::new("/home/me")).unwrap()
    }

    #[test]
    fn one_denial_is_one_sentence_with_both_buttons() {
        let notice = notice(&[read("/home/me/data/a.csv")]);
        assert_eq!(notice.body, "make was blocked from reading ~/data/a.csv in app.");
        assert_eq!(notice.layout, Layout::AllowOrMute);
    }

    #[test]
    fn a_grant_wider_than_the_denial_is_spelled_out() {
        let notice = notice(&["a", "b", "c"].map(|name| read(&format!("/home/me/data/{name}"))));
        let expected = "make was blocked from reading ~/data/a and 2 more in app. \
                        Allowing permits reading ~/data.";
        assert_eq!(notice.body, expected);
        let Subject::Denials { grant, .. } = notice.subject else { panic!("not about denials") };
        assert_eq!(
            grant,
            Some(Suggestion::Path { access: Access::Read, path: "/home/me/data".into() })
        );
    }

    #[test]
    fn unrelated_denials_get_no_buttons() {
        assert_eq!(notice(&[read("/srv/a/x"), read("/srv/b/y")]).layout, Layout::Plain);
    }

    #[test]
    fn a_guarded_path_can_be_muted_and_not_allowed() {
        let withheld = Some(Withheld { kind: WithheldKind::Guarded, text: String::new() });
        let key = Denial { suggestion: None, folder: None, withheld, ..read("/home/me/.ssh/id") };
        assert_eq!(notice(&[key]).layout, Layout::Mute);
    }

    #[test]
    fn a_path_too_long_to_show_whole_is_not_offered() {
        let notice = notice(&[read(&format!("/srv/{}/x", "long".repeat(40)))]);
        assert!(notice.body.contains('…'));
        assert_eq!(notice.layout, Layout::Mute);
    }

    #[test]
    fn every_button_is_known_by_its_key() {
        for button in Layout::ALL.into_iter().flat_map(Layout::buttons) {
            assert_eq!(Button::from_key(&button.key()), Some(button));
        }
    }
}
