//! What the user can do about a denial or a question, from a notification, the menu or the window.

use std::path::{Path, PathBuf};

use leash_config::{Edit, Scope};
use leash_denials::link::{FromApp, Question};
use leash_denials::{FolderAnswer, HostAnswer, Mute, Mutes, Suggestion};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::activity::QuestionId;
use crate::app::App;
use crate::failure::Failure;
use crate::undo::{self, Reversal, Saved};
use crate::wording;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Answer {
    ThisProject,
    Everywhere,
    Once,
    No,
    ThisRun,
    Always,
    Deny,
}

impl Answer {
    /// The narrower yes comes first.
    pub const FOR_FOLDERS: [Self; 4] = [Self::ThisProject, Self::Everywhere, Self::Once, Self::No];
    pub const FOR_HOST: [Self; 3] = [Self::ThisRun, Self::Always, Self::Deny];

    pub fn to(question: &Question) -> &'static [Self] {
        match question {
            Question::Folders { .. } => &Self::FOR_FOLDERS,
            Question::Host { .. } => &Self::FOR_HOST,
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::ThisProject => "Allow for This Project",
            Self::Everywhere => "Allow Everywhere",
            Self::Once => "Allow Once",
            Self::No => "Don’t Allow",
            Self::ThisRun => "Allow for This Run",
            Self::Always => "Always Allow for This Project",
            Self::Deny => "Deny",
        }
    }

    fn reply(self, id: u64, question: &Question) -> Option<FromApp> {
        let folders = |answer| FromApp::Folders { id, answer };
        let host = |answer| FromApp::Host { id, answer };
        Self::to(question).contains(&self).then_some(match self {
            Self::ThisProject => folders(FolderAnswer::Project),
            Self::Everywhere => folders(FolderAnswer::Everywhere),
            Self::Once => folders(FolderAnswer::Once),
            Self::No => folders(FolderAnswer::No),
            Self::ThisRun => host(HostAnswer::Run),
            Self::Always => host(HostAnswer::Always),
            Self::Deny => host(HostAnswer::Deny),
        })
    }
}

/// The run saves the answer, since it alone knows whether the terminal's came first.
pub fn answer(app: &App, id: QuestionId, answer: Answer) -> Result<(), Failure> {
    let sent = app.activity.lock().answer(id, |question| answer.reply(id.number, question));
    app.activity_changed();
    sent.then_some(()).ok_or_else(|| Failure::new("That question is no longer open."))
}

pub fn stop(app: &App, run: &str) -> Result<(), Failure> {
    let sent = app.activity.lock().stop(run);
    sent.then_some(()).ok_or_else(|| Failure::new("That run is no longer connected to the app."))
}

/// `None` is every project.
pub fn scope(project: Option<PathBuf>) -> Scope {
    project.map_or(Scope::Global, Scope::Project)
}

pub fn allow(app: &App, project: Option<&Path>, grant: &Suggestion) -> Result<Saved, Failure> {
    let (edit, when) = match grant {
        Suggestion::Path { access, path } => {
            (Edit::Grant { path: path.clone(), access: *access }, wording::NEXT_RUN)
        }
        Suggestion::Host { host } => (Edit::AllowHost(host.parse()?), wording::AT_ONCE),
    };
    let undo = leash_config::apply(&app.context, &scope(project.map(Into::into)), &[edit])?;
    let (what, place) = (wording::grant(grant, app.home()), wording::place(project, app.home()));
    let message = format!("Allowed {what} {place}. {when}");
    Ok(undo::saved(app, message, undo.changed().then_some(Reversal::Config(undo))))
}

pub fn mute(app: &App, mute: Mute) -> Result<Saved, Failure> {
    let is_new = !app.mutes().all().contains(&mute);
    Mutes::add(&app.state_dir(), mute.clone())?;
    let message = format!("Muted {}. It stays blocked.", wording::mute(&mute, app.home()));
    Ok(undo::saved(app, message, is_new.then_some(Reversal::Unmute(mute))))
}

pub fn unmute(app: &App, mute: Mute) -> Result<Saved, Failure> {
    Mutes::remove(&app.state_dir(), &mute)?;
    let message = format!("Unmuted {}.", wording::mute(&mute, app.home()));
    Ok(undo::saved(app, message, Some(Reversal::Mute(mute))))
}
