//! Notifications: which are showing, and what their buttons do.

mod burst;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod center;
mod notice;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use parking_lot::Mutex;
use tauri::AppHandle;

pub use self::burst::announce;
use self::center::Center;
use self::notice::{Button, Notice, Subject};
use crate::activity::QuestionId;
use crate::app::{self, App};
use crate::window::{self, Route};
use crate::{approve, undo};

/// Older notifications are withdrawn, so that none is left with buttons that do nothing.
const KEPT: usize = 100;

/// What the system's notification centre reports.
enum Report {
    /// No button means a click on the notification itself.
    Pressed { id: u64, button: Option<Button> },
    /// Why notifications can't be shown, or that they can.
    Trouble(Option<String>),
}

pub struct Notices {
    center: Center,
    showing: Mutex<Showing>,
    questions: Mutex<HashMap<QuestionId, u64>>,
    bursts: burst::Bursts,
}

#[derive(Default)]
struct Showing {
    last_id: u64,
    subjects: BTreeMap<u64, Subject>,
}

impl Notices {
    pub fn start(handle: &AppHandle) -> Self {
        let handle = handle.clone();
        let center = Center::start(move |report| {
            let Some(app) = app::of(&handle) else { return };
            match report {
                // Off the reporting thread, which on macOS may be the main one.
                Report::Pressed { id, button } => {
                    tauri::async_runtime::spawn_blocking(move || respond(&app, id, button));
                }
                Report::Trouble(cause) => note_trouble(&app, cause),
            }
        });
        let (showing, questions, bursts) = Default::default();
        Self { center, showing, questions, bursts }
    }

    /// Finds out whether notifications can be shown.
    pub fn check(&self) {
        self.center.check();
    }

    pub fn withdraw_all(&self) {
        self.center.withdraw_all();
    }

    /// A notification is never rewritten, so a button always acts on the words shown with it.
    fn post(&self, notice: Notice) -> u64 {
        let mut showing = self.showing.lock();
        showing.last_id += 1;
        let id = showing.last_id;
        self.center.post(id, &notice);
        showing.subjects.insert(id, notice.subject);
        if showing.subjects.len() > KEPT
            && let Some((oldest, _)) = showing.subjects.pop_first()
        {
            self.center.withdraw(oldest);
        }
        id
    }

    fn withdraw(&self, id: u64) -> Option<Subject> {
        self.center.withdraw(id);
        self.showing.lock().subjects.remove(&id)
    }
}

/// Posts the questions that have opened, and withdraws those that were answered anywhere.
pub fn show_questions(app: &Arc<App>) {
    let open: HashMap<_, _> = (app.activity.lock().questions())
        .map(|open| (open.id, Notice::question(&open, &app.site)))
        .collect();
    let mut posted = app.notices.questions.lock();
    for (_, id) in posted.extract_if(|question, _| !open.contains_key(question)) {
        app.notices.withdraw(id);
    }
    let before = posted.len();
    for (question, notice) in open {
        posted.entry(question).or_insert_with(|| app.notices.post(notice));
    }
    let any_new = posted.len() > before;
    drop(posted);
    if any_new && app.troubles.lock().notifications.is_some() {
        window::open(app, None);
    }
}

fn note_trouble(app: &Arc<App>, cause: Option<String>) {
    let refused = cause.is_some();
    if std::mem::replace(&mut app.troubles.lock().notifications, cause).is_some() == refused {
        return;
    }
    app.activity_changed();
    if refused && app.activity.lock().questions().next().is_some() {
        window::open(app, None);
    }
}

fn respond(app: &Arc<App>, id: u64, button: Option<Button>) {
    let Some(subject) = app.notices.withdraw(id) else { return window::open(app, None) };
    if let Subject::Denials { .. } = subject {
        app.notices.bursts.forget(id);
        app.activity.lock().mark_seen();
        app.activity_changed();
    }
    let outcome = match (subject, button) {
        (Subject::Denials { project, grant: Some(grant), .. }, Some(Button::Allow)) => {
            approve::allow(app, Some(&project), &grant).map(Some)
        }
        (Subject::Denials { mute: Some(mute), .. }, Some(Button::Mute)) => {
            approve::mute(app, mute).map(Some)
        }
        (Subject::Question(question), Some(Button::Answer(answer))) => {
            approve::answer(app, question, answer).map(|()| None)
        }
        (Subject::Saved(change), Some(Button::Undo)) => undo::revert(app, change).map(|()| None),
        (Subject::Denials { run, first, .. }, _) => {
            return window::open(app, Some(Route::Run { id: run, denial: Some(first) }));
        }
        _ => return window::open(app, None),
    };
    match outcome {
        Ok(Some(saved)) => drop(app.notices.post(Notice::saved(saved))),
        Ok(None) => {}
        Err(failure) => tell_failure(app, &failure),
    }
}

/// For what fails while there may be no window to say so.
pub fn tell_failure(app: &App, failure: &crate::failure::Failure) {
    log::warn!("{failure}");
    app.notices.post(Notice::plain("Nothing was changed", failure.message.clone()));
}
