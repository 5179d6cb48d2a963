//! What the menu says, as a plain value that can be compared with what is drawn.

use std::path::Path;

use leash_denials::{Mutes, Run};
use leash_sandbox::internal::Site;

use crate::activity::{Activity, OpenQuestion, QuestionId, RecentDenial};
use crate::approve::Answer;
use crate::commands::denial_key;
use crate::history::unmuted_count;
use crate::window::Route;
use crate::wording;

const MOST_RUNS: usize = 10;
const TARGET_CHARACTERS: usize = 44;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mood {
    Idle,
    Running,
    Attention,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Open(Option<Route>),
    Answer(QuestionId, Answer),
    Stop(String),
    ToggleLaunchAtLogin,
    InstallTool,
    Quit,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    Label(String),
    Item(String, Action),
    Check(String, bool, Action),
    Submenu(String, Vec<Entry>),
    Separator,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub mood: Mood,
    pub entries: Vec<Entry>,
}

impl Model {
    pub fn new(activity: &Activity, mutes: &Mutes, site: &Site, launches_at_login: bool) -> Self {
        let home = &site.home;
        let questions: Vec<_> =
            activity.questions().take(MOST_RUNS).map(|open| question(&open, site)).collect();
        let running = activity.running().count();
        let recent: Vec<_> = (activity.recent())
            .filter(|recent| mutes.find(&recent.info.project, &recent.denial).is_none())
            .collect();
        let mood = if !questions.is_empty() || recent.iter().any(|recent| !recent.seen) {
            Mood::Attention
        } else if running > 0 {
            Mood::Running
        } else {
            Mood::Idle
        };

        let mut runs: Vec<_> =
            activity.running().take(MOST_RUNS).map(|live| run(live, mutes, home)).collect();
        if running > MOST_RUNS {
            runs.push(Entry::Item(format!("{} More…", running - MOST_RUNS), Action::Open(None)));
        }
        let mut entries = section("Waiting for You", questions);
        if runs.is_empty() {
            entries.extend([Entry::Label("Nothing Is Running".into()), Entry::Separator]);
        }
        entries.extend(section("Running", runs));
        let denials = recent.into_iter().map(|recent| denial(recent, home)).collect();
        entries.extend(section("Recently Blocked", denials));
        entries.extend([
            Entry::Item("Open Leash".into(), Action::Open(None)),
            Entry::Separator,
            Entry::Check("Launch at Login".into(), launches_at_login, Action::ToggleLaunchAtLogin),
            Entry::Item("Install Command Line Tool…".into(), Action::InstallTool),
            Entry::Separator,
            Entry::Item("Quit Leash".into(), Action::Quit),
        ]);
        Self { mood, entries }
    }
}

fn section(title: &str, entries: Vec<Entry>) -> Vec<Entry> {
    if entries.is_empty() {
        return entries;
    }
    [Entry::Label(title.into())].into_iter().chain(entries).chain([Entry::Separator]).collect()
}

fn question(open: &OpenQuestion<'_>, site: &Site) -> Entry {
    let asking = wording::question(open.info, open.question, site);
    let answers = (Answer::to(open.question).iter())
        .map(|answer| Entry::Item(answer.label().into(), Action::Answer(open.id, *answer)));
    let detail = [Entry::Label(asking.detail), Entry::Separator];
    Entry::Submenu(asking.title, detail.into_iter().chain(answers).collect())
}

fn run(run: &Run, mutes: &Mutes, home: &Path) -> Entry {
    let tally = match unmuted_count(run, mutes) {
        0 if run.unavailable.is_some() => "denials unavailable".to_owned(),
        0 => "nothing blocked".to_owned(),
        count => format!("{count} blocked"),
    };
    let (command, place) =
        (wording::command(&run.info), wording::place(Some(&run.info.project), home));
    let route = Route::Run { id: run.info.id.clone(), denial: None };
    let actions = vec![
        Entry::Item("Show Activity".into(), Action::Open(Some(route))),
        Entry::Item("Stop".into(), Action::Stop(run.info.id.clone())),
    ];
    Entry::Submenu(format!("{command} {place} — {tally}"), actions)
}

fn denial(RecentDenial { info, denial, .. }: &RecentDenial, home: &Path) -> Entry {
    let target = wording::shorten(&wording::target(&denial.target, home), TARGET_CHARACTERS);
    let (command, attempt) = (wording::command(info), wording::attempt(denial.category));
    let key = denial_key(denial.category, &denial.target);
    let route = Route::Run { id: info.id.clone(), denial: Some(key) };
    Entry::Item(format!("{command} {attempt} {target}"), Action::Open(Some(route)))
}

#[cfg(test)]
mod tests {
    use leash_denials::{Denial, RunInfo};
    use leash_policy::NetworkPolicy;

    use super::*;

    #[test]
    fn the_icon_asks_for_attention_until_a_denial_has_been_seen() {
        let site = Site::new(Path::new("/"), [("HOME".into(), "/home/me".into())].into()).unwrap();
        let mood = |activity: &Activity| Model::new(activity, &Mutes::default(), &site, false).mood;
        let info = RunInfo::new(Path::new("/src/app"), &["curl"]);
        let mut activity = Activity::default();
        assert_eq!(mood(&activity), Mood::Idle);
        activity.connect(1, info.clone(), tokio::sync::mpsc::unbounded_channel().0);
        assert_eq!(mood(&activity), Mood::Running);
        activity.remember(
            info,
            Denial::host(&"a.test:443".parse().unwrap(), &NetworkPolicy::default()),
        );
        activity.disconnect(1);
        assert_eq!(mood(&activity), Mood::Attention);
        activity.mark_seen();
        assert_eq!(mood(&activity), Mood::Idle);
    }
}
