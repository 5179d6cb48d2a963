//! macOS's watcher: reads Seatbelt's reports from `log stream`.
//!
//! The stream takes a moment to start, and lags behind. A probe, which is a denial that Leash
//! provokes itself, shows when it has started, and another when it has caught up.

mod selector;
#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, PipeReader, Read};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use leash_denials::seatbelt::{Line, parse_line};
use leash_denials::{Adviser, Recorder, is_noise, spawn_thread};
use leash_policy::text::printable;

use selector::Selector;

const PREDICATE: &str = r#"processID == 0 AND senderImagePath CONTAINS "/Sandbox""#;
/// A file that every Mac has, and that a probe is refused.
const PROBED: &str = "/private/etc/hosts";
/// A probe that is not reported by then was lost, and another is made.
const PROBE_AGAIN: Duration = Duration::from_millis(100);
const MAX_LINE: u64 = 1 << 20;

/// The programs that the watcher runs, each with any arguments that come before its own.
#[derive(Clone, Debug)]
pub struct Tools {
    log: Vec<OsString>,
    sandbox_exec: Vec<OsString>,
    /// The longest wait for a probe's report.
    patience: Duration,
}

impl Tools {
    pub fn new(log: &Path, sandbox_exec: &Path) -> Self {
        Self {
            log: vec![log.into()],
            sandbox_exec: vec![sandbox_exec.into()],
            patience: Duration::from_secs(3),
        }
    }
}

/// The stages only ever advance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    /// Nobody is watching this run yet.
    Idle,
    Starting,
    Streaming,
    /// The closing probe was reported, and so was all that came before it.
    CaughtUp,
    Over,
}

/// Dropping it ends the stream.
pub struct LogWatcher(Arc<Shared>);

struct Shared {
    tools: Tools,
    tag: String,
    recorder: Recorder,
    state: Mutex<State>,
    advanced: Condvar,
}

struct State {
    stage: Stage,
    log: Option<Child>,
}

impl LogWatcher {
    /// Starts the stream as soon as the run is watched, without waiting for it.
    pub fn start(
        tools: Tools,
        tag: &str,
        adviser: impl FnOnce() -> Adviser + Send + 'static,
        recorder: &Recorder,
    ) -> Self {
        let state = Mutex::new(State { stage: Stage::Idle, log: None });
        let (tag, advanced) = (tag.to_owned(), Condvar::new());
        let shared = Arc::new(Shared { tools, tag, recorder: recorder.clone(), state, advanced });
        let (watcher, late) = (Self(shared.clone()), !recorder.is_watched());
        recorder.on_watched(move || {
            if late {
                shared.recorder.set_unavailable(Some(super::STARTED_BEFORE_APP.to_owned()));
            }
            if let Err(cause) = shared.launch(adviser) {
                shared.fail(format!("cannot run {}: {cause}", printable(&shared.tools.log[0])));
            }
        });
        watcher
    }

    /// Waits, within a bound, until no denial can be missed.
    pub fn wait_until_ready(&self) {
        let state = self.0.state();
        drop(self.0.advanced.wait_while(state, |state| state.stage == Stage::Starting));
    }

    /// Ends the stream. With `wait`, it first catches up, within a bound.
    pub fn finish(self, wait: bool) {
        let stage = self.0.state().stage;
        match stage {
            Stage::Starting => self.0.fail(
                "the run ended before the system's log was ready. leash-trace waits for it".into(),
            ),
            Stage::Streaming if wait => self.0.probe_until(Stage::CaughtUp),
            _ => {}
        }
    }
}

impl Drop for LogWatcher {
    fn drop(&mut self) {
        self.0.advance(Stage::Over);
    }
}

impl Shared {
    fn launch(
        self: &Arc<Self>,
        adviser: impl FnOnce() -> Adviser + Send + 'static,
    ) -> io::Result<()> {
        let mut state = self.state();
        if state.stage != Stage::Idle {
            return Ok(());
        }
        let (output, input) = io::pipe()?;
        let mut log = command(&self.tools.log);
        log.args(["stream", "--style", "ndjson", "--predicate", PREDICATE]);
        state.log = Some(log.stdout(input.try_clone()?).stderr(input).spawn()?);
        state.stage = Stage::Starting;
        let (reader, prober) = (self.clone(), self.clone());
        spawn_thread("log reader", move || reader.read(output, &adviser()))?;
        spawn_thread("log prober", move || prober.probe_until(Stage::Streaming)).map(drop)
    }

    fn read(&self, output: PipeReader, adviser: &Adviser) {
        let (mut output, mut line) = (BufReader::new(output), Vec::new());
        let mut selector = Selector::new(&self.tag);
        let probes =
            [Stage::Streaming, Stage::CaughtUp].map(|stage| (self.probe_tag(stage), stage));
        let mut complaint = None;
        while output.by_ref().take(MAX_LINE).read_until(b'\n', &mut line).is_ok_and(|size| size > 0)
        {
            let text = String::from_utf8_lossy(line.trim_ascii());
            match parse_line(&text) {
                Line::Denial(report) => {
                    if let Some((_, stage)) =
                        probes.iter().find(|(tag, _)| report.tag.as_ref() == Some(tag))
                    {
                        self.advance(*stage);
                    }
                    for report in selector.select(report) {
                        let attempt = report.into_attempt();
                        if !is_noise(&attempt, adviser.policy()) {
                            self.recorder.observe(attempt, |new| adviser.explain(new));
                        }
                    }
                }
                Line::Text => complaint = Some(printable(&*text)),
                Line::Banner | Line::OtherRecord => {}
            }
            line.clear();
        }
        self.fail(match complaint {
            Some(words) if words.contains("Must be admin") => {
                format!("macOS shows its log to admin accounts only ({words})")
            }
            Some(words) => format!("`log stream` stopped ({words})"),
            None => "`log stream` stopped".to_owned(),
        });
    }

    /// Provokes denials until one is reported, which brings `stage`, or patience runs out.
    fn probe_until(&self, stage: Stage) {
        let deadline = Instant::now() + self.tools.patience;
        let profile = format!(
            "(version 1)(allow default)(deny file-read-data (literal \"{PROBED}\") (with message \"{}\"))",
            self.probe_tag(stage)
        );
        let mut probes = Vec::new();
        while self.state().stage < stage {
            let mut probe = command(&self.tools.sandbox_exec);
            probe.args(["-p", &profile, "/bin/cat", PROBED]);
            match probe.stdout(Stdio::null()).stderr(Stdio::null()).spawn() {
                Ok(probe) => probes.push(probe),
                Err(cause) => self.fail(format!("cannot test the system's log: {cause}")),
            }
            let behind = |state: &mut State| state.stage < stage;
            drop(self.advanced.wait_timeout_while(self.state(), PROBE_AGAIN, behind));
            if Instant::now() >= deadline && self.state().stage < stage {
                let what = if stage == Stage::Streaming { "start" } else { "catch up" };
                self.fail(format!("the system's log did not {what} in {:?}", self.tools.patience));
            }
        }
        probes.into_iter().for_each(end);
    }

    /// The run's tag with more digits, so that a probe is never taken for one of its denials.
    fn probe_tag(&self, stage: Stage) -> String {
        format!("{}{:02x}", self.tag, stage as u8)
    }

    /// Gives up, and says why unless everything has been read.
    fn fail(&self, reason: String) {
        let state = self.state();
        if state.stage < Stage::CaughtUp {
            self.recorder.set_unavailable(Some(reason));
        }
        self.advance_locked(state, Stage::Over);
    }

    fn advance(&self, stage: Stage) {
        self.advance_locked(self.state(), stage);
    }

    fn advance_locked(&self, mut state: MutexGuard<State>, stage: Stage) {
        state.stage = state.stage.max(stage);
        if let Some(log) = state.log.take_if(|_| stage == Stage::Over) {
            end(log);
        }
        self.advanced.notify_all();
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// In a process group of its own, so that Ctrl-C reaches the command and leaves the stream be.
fn command(words: &[OsString]) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).stdin(Stdio::null()).process_group(0);
    command
}

fn end(mut child: Child) {
    let _ = child.kill();
    let _ = child.wait();
}
