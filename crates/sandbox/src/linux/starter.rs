//! The process that becomes the command. Its namespaces and its filter take the kernel about as
//! long as the root does, so it prepares them while the init builds that.
//!
//! It shares the init's memory until the exec, which saves copying it, and so it shares `errno`.
//! Until it is handed the root, it therefore makes no call that is expected to fail.

use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::sync::atomic::{AtomicBool, Ordering};

use nix::errno::Errno;
use nix::sys::signal::{SigSet, Signal, kill};
use nix::sys::wait::waitpid;
use nix::unistd::Pid;

use super::channel::{self, Kind, Message};
use super::confine::Command;
use super::mounts::Roots;

/// Whether Ctrl+Z came before the exec. Each init has a copy of its own.
static STOP_PUT_OFF: AtomicBool = AtomicBool::new(false);

struct Starter<'a> {
    command: &'a Command,
    channel: BorrowedFd<'a>,
    /// Brings the root, takes back a failure, and is closed by the exec.
    link: BorrowedFd<'a>,
}

/// Returns once the command has exec'd. `build` is given its process number, and makes its root.
pub(super) fn start<'r>(
    command: &Command,
    channel: BorrowedFd,
    stack: &mut [MaybeUninit<u128>],
    build: impl FnOnce(Pid) -> Result<Roots<'r>, Message>,
) -> Result<(Pid, Roots<'r>), Message> {
    let failed = Message::failure(Kind::ConfineFailed);
    let (link, starters_end) = channel::pair().map_err(failed)?;
    let starter = Starter { command, channel, link: starters_end.as_fd() };
    let (top, flags) = (stack.as_mut_ptr_range().end.cast(), libc::CLONE_VM | libc::SIGCHLD);
    // SAFETY: the stack is aligned and the child's alone. The child only reads `starter`, and this
    // function does not return until it has exec'd or ended.
    let pid = unsafe { libc::clone(run, top, flags, (&raw const starter).cast_mut().cast()) };
    let pid = Pid::from_raw(Errno::result(pid).map_err(failed)?);
    // The starter has its own copy.
    drop(starters_end);

    let started = build(pid).and_then(|roots| {
        let sent = Message(Kind::Root, 0, 0).send(link.as_fd(), Some(roots.new.as_raw_fd()));
        // A starter that has failed has hung up, and left its reason to be read.
        sent.or_else(|cause| if has_hung_up(cause) { Ok(()) } else { Err(failed(cause)) })?;
        loop {
            match Message::receive(link.as_fd(), true) {
                Ok(None) => return Ok((pid, roots)),
                Ok(Some((failure, _))) => return Err(failure),
                Err(Errno::EINTR) => {}
                Err(cause) => return Err(failed(cause)),
            }
        }
    });
    if started.is_err() {
        let _ = kill(pid, Signal::SIGKILL);
        let _ = waitpid(pid, None);
    } else if STOP_PUT_OFF.load(Ordering::Acquire) {
        let _ = kill(pid, Signal::SIGTSTP);
    }
    started
}

fn has_hung_up(cause: Errno) -> bool {
    matches!(cause, Errno::EPIPE | Errno::ECONNRESET)
}

extern "C" fn run(starter: *mut libc::c_void) -> libc::c_int {
    // SAFETY: `start` passes its `Starter`, and keeps it until this process has exec'd or ended.
    let starter = unsafe { &*starter.cast::<Starter>() };
    let Err(failure) = starter.become_command();
    let _ = failure.send(starter.link, None);
    1
}

impl Starter<'_> {
    fn become_command(&self) -> Result<std::convert::Infallible, Message> {
        let failed = Message::failure(Kind::ConfineFailed);
        self.command.prepare(self.channel)?;
        reset_handlers();
        let received = Message::receive(self.link, true).map_err(failed)?;
        let root = received.and_then(|(_, root)| root).ok_or(failed(Errno::EPROTO))?;
        self.command.enter(root.as_fd(), self.channel)?;
        SigSet::empty().thread_set_mask().map_err(failed)?;
        Err(self.command.exec())
    }
}

/// The caller's handlers must not run here. What it ignores stays ignored, as `nohup` needs, but
/// for `SIGPIPE`, which every Rust program ignores.
fn reset_handlers() {
    // The C library keeps the numbers in between for itself.
    for signal in (1..=libc::SIGSYS).chain(libc::SIGRTMIN()..=libc::SIGRTMAX()) {
        // SAFETY: zeroes are a valid `sigaction`, and the only handler set is async-signal-safe.
        unsafe {
            let mut current: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &raw mut current);
            let wanted = match (signal, current.sa_sigaction) {
                (libc::SIGPIPE, _) => libc::SIG_DFL,
                (_, libc::SIG_IGN) => libc::SIG_IGN,
                (libc::SIGTSTP, _) => put_off_stop as *const () as libc::sighandler_t,
                _ => libc::SIG_DFL,
            };
            if wanted != current.sa_sigaction {
                libc::signal(signal, wanted);
            }
        }
    }
}

/// Stopped before its exec, the starter would leave the init and Leash waiting for ever, and the
/// terminal with them. The exec takes this handler away.
extern "C" fn put_off_stop(_: libc::c_int) {
    STOP_PUT_OFF.store(true, Ordering::Release);
}
