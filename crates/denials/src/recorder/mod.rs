//! The run's side: counts denials, keeps the journal and talks to the app.
//!
//! Callers only change memory. A background thread does the writing, and never blocks on the app.

mod connection;
mod questions;
mod worker;

use std::fmt;
use std::io::Write;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use leash_policy::{Endpoint, text};

use crate::link::Question;
use crate::{Attempt, Denial, Ended, FolderAnswer, HostAnswer, Run, RunInfo, journal, now_ms};
use connection::Connection;
use questions::{Questions, Reply};

type Handler = Arc<dyn Fn() + Send + Sync>;

/// Records one run. Clones share it.
#[derive(Clone)]
pub struct Recorder(Arc<Shared>);

struct Shared {
    state: PathBuf,
    trace: bool,
    /// Locked before `live` where both are needed.
    journal: Mutex<Journal>,
    live: Mutex<Live>,
    /// A byte written here wakes the thread.
    bell: OnceLock<UnixStream>,
}

enum Journal {
    NotYet,
    Open(journal::Writer),
    Closed,
}

struct Live {
    run: Run,
    watched: bool,
    app: Option<Connection>,
    questions: Questions,
    /// Something has changed that the journal and the app have yet to hear.
    changed: bool,
    stop_requested: bool,
    on_stop: Option<Handler>,
    on_watched: Option<Box<dyn FnOnce() + Send>>,
    journal_error: Option<String>,
}

/// An open question. Dropping it withdraws the question from the app.
#[must_use = "dropping it withdraws the question"]
#[derive(Debug)]
pub struct Asked {
    recorder: Recorder,
    id: u64,
}

impl Recorder {
    /// Starts recording. With `trace`, the run is watched whether or not the app is listening.
    pub fn start(state: &Path, info: RunInfo, trace: bool) -> Self {
        let app = Connection::open(state);
        let live = Live {
            run: Run::new(info),
            watched: trace || app.is_some(),
            app,
            questions: Questions::default(),
            changed: true,
            stop_requested: false,
            on_stop: None,
            on_watched: None,
            journal_error: None,
        };
        let shared = Arc::new(Shared {
            state: state.to_owned(),
            trace,
            journal: Mutex::new(Journal::NotYet),
            live: Mutex::new(live),
            bell: OnceLock::new(),
        });
        // Now, so that the app takes the first denials for news however soon they come.
        shared.tell_app();
        let recorder = Self(shared);
        if recorder.is_watched() {
            recorder.keep_in_touch();
        }
        recorder
    }

    /// Starts the thread that talks to the app, or looks for one. A short run that nobody watches
    /// is spared it, so the caller says when a run has lasted.
    pub fn keep_in_touch(&self) {
        if worker::start(&self.0).is_err() {
            // Nobody would hear the app's answers. `finish` still writes the journal.
            self.0.live().app = None;
        }
    }

    pub fn is_trace(&self) -> bool {
        self.0.trace
    }

    /// Whether anyone wants this run's denials.
    pub fn is_watched(&self) -> bool {
        self.0.live().watched
    }

    pub fn app_is_listening(&self) -> bool {
        self.0.live().app.is_some()
    }

    /// Calls `handler` when the user stops the run from the app, or now if they have.
    pub fn on_stop(&self, handler: impl Fn() + Send + Sync + 'static) {
        let handler: Handler = Arc::new(handler);
        let mut live = self.0.live();
        live.on_stop = Some(handler.clone());
        if live.stop_requested {
            drop(live);
            handler();
        }
    }

    /// Calls `handler` once the run is watched, which may be now.
    pub fn on_watched(&self, handler: impl FnOnce() + Send + 'static) {
        let mut live = self.0.live();
        if live.watched {
            drop(live);
            handler();
        } else {
            live.on_watched = Some(Box::new(handler));
        }
    }

    pub fn record(&self, denial: Denial) {
        self.change(|run| {
            run.add(denial);
        });
    }

    /// Records what a watcher saw. Only a new denial is explained.
    pub fn observe(&self, attempt: Attempt, explain: impl FnOnce(Attempt) -> Denial) {
        let mut is_known = false;
        self.change(|run| is_known = run.count_again(&attempt));
        if !is_known {
            self.record(explain(attempt));
        }
    }

    /// Notes a connection that the proxy let through.
    pub fn contacted(&self, endpoint: &Endpoint) {
        self.change(|run| {
            if let Some(contact) = run.contact(endpoint.to_string()) {
                contact.count += 1;
            }
        });
    }

    /// Says why denials may be missing, as a printable clause.
    pub fn set_unavailable(&self, mut reason: Option<String>) {
        if let Some(reason) = &mut reason {
            reason.truncate(reason.floor_char_boundary(1024));
        }
        self.change(|run| run.unavailable = reason);
    }

    /// Asks in the app too. The question waits for an app that starts or restarts later.
    pub fn ask_folders(
        &self,
        agent: &str,
        folders: &[PathBuf],
        answered: impl FnOnce(FolderAnswer) + Send + 'static,
    ) -> Asked {
        let folders = folders.iter().map(|path| path.to_string_lossy().into_owned().into());
        let question = Question::Folders { agent: agent.to_owned(), folders: folders.collect() };
        self.ask(question, Reply::Folders(Box::new(answered)))
    }

    /// Asks the app about a host. The answer is `None` as soon as there is no app to give one.
    pub fn ask_host(
        &self,
        endpoint: &Endpoint,
        answered: impl FnOnce(Option<HostAnswer>) + Send + 'static,
    ) -> Asked {
        self.ask(Question::Host { host: endpoint.to_string() }, Reply::Host(Box::new(answered)))
    }

    /// Ends the journal, and tells the app as much as it takes without waiting.
    pub fn finish(&self, status: i32) -> Run {
        self.0.live().run.ended.get_or_insert(Ended { ended_ms: now_ms(), status });
        self.0.write_journal();
        // An app that sees the connection close may read the journal at once.
        *lock(&self.0.journal) = Journal::Closed;
        self.0.tell_app();
        let mut live = self.0.live();
        let run = live.run.clone();
        // The handlers may hold clones of this recorder.
        let leftovers = (live.app.take(), live.on_stop.take(), live.on_watched.take());
        drop(live);
        drop(leftovers);
        self.0.refuse_hosts_if_alone();
        self.0.ring();
        run
    }

    /// Removes the journal of a finished run, so that the run before it stays the latest.
    pub fn discard_journal(&self) {
        journal::remove(&self.0.state, &self.0.live().run.info.id);
    }

    /// Why the journal could not be written, if so.
    pub fn journal_error(&self) -> Option<String> {
        self.0.live().journal_error.clone()
    }

    fn ask(&self, question: Question, reply: Reply) -> Asked {
        // The app may have started since the thread last looked.
        self.0.connect();
        self.keep_in_touch();
        let id = self.0.live().questions.add(question, reply);
        self.0.tell_app();
        self.0.refuse_hosts_if_alone();
        self.0.ring();
        Asked { recorder: self.clone(), id }
    }

    fn change(&self, edit: impl FnOnce(&mut Run)) {
        let mut live = self.0.live();
        if live.run.ended.is_none() {
            edit(&mut live.run);
            if !std::mem::replace(&mut live.changed, true) && live.watched {
                self.0.ring();
            }
        }
    }
}

impl fmt::Debug for Recorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder").field("state", &self.0.state).finish_non_exhaustive()
    }
}

impl Drop for Asked {
    fn drop(&mut self) {
        let shared = &self.recorder.0;
        let withdrawn = shared.live().questions.remove(self.id);
        if withdrawn.is_some() {
            shared.tell_app();
            shared.ring();
        }
    }
}

impl Shared {
    fn live(&self) -> MutexGuard<'_, Live> {
        lock(&self.live)
    }

    fn ring(&self) {
        if let Some(mut bell) = self.bell.get() {
            // If it is full, the thread is about to wake anyway.
            let _ = bell.write(&[0]);
        }
    }

    fn connect(&self) {
        let mut live = self.live();
        if live.app.is_some() || live.run.ended.is_some() {
            return;
        }
        live.app = Connection::open(&self.state);
        if live.app.is_some() {
            (live.watched, live.changed) = (true, true);
            let handler = live.on_watched.take();
            drop(live);
            if let Some(handler) = handler {
                handler();
            }
        }
    }

    fn tell_app(&self) {
        let live = &mut *self.live();
        if live.app.as_mut().is_some_and(|app| app.send(&live.run, &live.questions).is_err()) {
            live.app = None;
        }
    }

    fn refuse_hosts_if_alone(&self) {
        let mut live = self.live();
        let refused = if live.app.is_none() { live.questions.remove_hosts() } else { Vec::new() };
        drop(live);
        for reply in refused {
            if let Reply::Host(answered) = reply {
                answered(None);
            }
        }
    }

    /// The disk is used without `live` locked, so that a slow one holds up no watcher.
    fn write_journal(&self) {
        let mut journal = lock(&self.journal);
        let live = self.live();
        let Some(id) = live.watched.then(|| live.run.info.id.clone()) else { return };
        drop(live);
        let mut write = || {
            if let Journal::NotYet = *journal {
                *journal = Journal::Open(journal::Writer::create(&self.state, &id)?);
            }
            let Journal::Open(writer) = &mut *journal else { return Ok(()) };
            let lines = writer.news(&self.live().run);
            writer.append(&lines)
        };
        if let Err(error) = write() {
            *journal = Journal::Closed;
            let folder = text::printable(journal::folder(&self.state));
            self.live().journal_error =
                Some(format!("cannot write a journal in {folder}: {}", text::with_remedy(&error)));
        }
    }
}

/// A callback that panicked has left nothing half-changed, since none runs under a lock.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
