//! What the two back ends have in common: how a command is started, and how it is followed.

use std::io;
use std::os::fd::{BorrowedFd, OwnedFd, RawFd};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;

use nix::sys::signal::Signal;

/// What a back end needs besides the plan.
pub(crate) struct Start {
    pub program: PathBuf,
    /// Standard input, output and error.
    pub streams: [OwnedFd; 3],
    /// Further descriptors that the command keeps, under their own numbers.
    pub inherited: Vec<RawFd>,
    /// The loopback port of the run's proxy.
    pub proxy_port: Option<u16>,
}

pub(crate) enum Event {
    Stopped(Signal),
    Exited(ExitStatus),
}

impl Event {
    /// From a status that `waitpid` gave.
    pub fn from_raw(status: i32) -> Self {
        let status = ExitStatus::from_raw(status);
        match status.stopped_signal() {
            Some(signal) => Self::Stopped(signal.try_into().unwrap_or(Signal::SIGSTOP)),
            None => Self::Exited(status),
        }
    }
}

/// A running, confined command.
pub(crate) trait Process: Send + Sync {
    fn id(&self) -> u32;

    /// Signals the command, or with `whole_group` its process group if it has one of its own.
    fn signal(&self, signal: Signal, whole_group: bool) -> io::Result<()>;

    /// Ends the stop that was last reported.
    fn resume(&self) -> io::Result<()> {
        self.signal(Signal::SIGCONT, true)
    }

    /// The next stop, or the exit. After the exit, it gives the exit again.
    fn next_event(&mut self, block: bool) -> io::Result<Option<Event>>;

    /// Readable when there is an event. Without one, `SIGCHLD` announces events.
    fn events(&self) -> Option<BorrowedFd<'_>>;

    /// Whether to send this process `SIGCONT` at each event. Returns whether that is possible.
    fn continue_us_at_events(&self, _on: bool) -> bool {
        false
    }

    /// Why the sandbox ended the run itself, if it did.
    fn ended_because(&self) -> Option<String> {
        None
    }

    fn wait(&mut self) -> io::Result<ExitStatus> {
        loop {
            if let Some(Event::Exited(status)) = self.next_event(true)? {
                return Ok(status);
            }
        }
    }
}
