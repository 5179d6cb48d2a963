//! What every page shows: open questions, and what the app can't do at present.

use leash_policy::text::short_path;
use serde::Serialize;
use tauri_plugin_autostart::ManagerExt;
use ts_rs::TS;

use crate::activity::QuestionId;
use crate::app::App;
use crate::approve::Answer;
use crate::failure::Failure;
use crate::window::Route;
use crate::{tool, wording};

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    version: &'static str,
    is_mac: bool,
    /// Where the `leash` command is installed.
    tool: Option<String>,
    launches_at_login: bool,
    troubles: Vec<String>,
    questions: Vec<QuestionCard>,
}

#[derive(Serialize, TS)]
struct QuestionCard {
    id: QuestionId,
    title: String,
    detail: String,
    /// Each with its label.
    answers: Vec<(Answer, &'static str)>,
}

pub fn get(app: &App) -> Result<Status, Failure> {
    let questions = (app.activity.lock().questions())
        .map(|open| {
            let wording::Asking { title, detail } =
                wording::question(open.info, open.question, &app.site);
            let answers = Answer::to(open.question).iter().map(|answer| (*answer, answer.label()));
            QuestionCard { id: open.id, title, detail, answers: answers.collect() }
        })
        .collect();
    let troubles = app.troubles.lock().clone();
    let troubles = [troubles.link, troubles.notifications, troubles.mutes, troubles.watch];
    Ok(Status {
        version: env!("CARGO_PKG_VERSION"),
        is_mac: cfg!(target_os = "macos"),
        tool: tool::installed(app).map(|path| short_path(&path, app.home())),
        launches_at_login: launches_at_login(app),
        troubles: troubles.into_iter().flatten().collect(),
        questions,
    })
}

pub fn take_route(app: &App) -> Result<Option<Route>, Failure> {
    Ok(app.window.route.lock().take())
}

pub fn launches_at_login(app: &App) -> bool {
    app.handle.autolaunch().is_enabled().unwrap_or(false)
}

pub fn set_launch_at_login(app: &App, on: bool) -> Result<(), Failure> {
    if on && tool::app_is_transient() {
        app.activity_changed();
        return Err(Failure::new(
            "Move Leash to the Applications folder and open it from there first: this copy won't be here at the next login.",
        ));
    }
    let launcher = app.handle.autolaunch();
    let outcome = if on { launcher.enable() } else { launcher.disable() };
    app.activity_changed();
    outcome.map_err(|error| Failure::new(format!("Launch at Login could not be changed: {error}.")))
}
