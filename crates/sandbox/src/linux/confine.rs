//! The last steps before the command's `exec`. This shares the init's memory, and allocates nothing.

use std::ffi::{CString, c_char};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd, RawFd};
use std::ptr;

use nix::errno::Errno;
use nix::sys::signal::SigSet;
use nix::unistd::{Pid, chdir, chroot, fchdir, getpgrp, setpgid, tcsetpgrp};

use super::channel::{Kind, Message};
use super::{kernel, seccomp};

/// C strings, and the list of pointers to them that `execve` takes.
pub(super) struct Strings {
    _owned: Vec<CString>,
    pointers: Vec<*const c_char>,
}

impl Strings {
    pub fn new(owned: Vec<CString>) -> Self {
        let pointers = owned.iter().map(|text| text.as_ptr()).chain([ptr::null()]).collect();
        Self { _owned: owned, pointers }
    }
}

/// Everything about the command, made before the fork.
pub(super) struct Command {
    pub program: CString,
    pub arguments: Strings,
    /// The arguments for `/bin/sh`, which runs a script that has no `#!` line.
    pub script_arguments: Strings,
    pub environment: Strings,
    pub cwd: CString,
    /// Standard input, output and error, none of them numbered below 3.
    pub streams: [OwnedFd; 3],
    pub inherited: Vec<RawFd>,
    pub ruleset: OwnedFd,
    pub filter: Vec<libc::sock_filter>,
    pub watch_filter: Option<Vec<libc::sock_filter>>,
    /// Whether the command gets a process group of its own, and the terminal with it.
    pub own_group: bool,
}

impl Command {
    /// Returns only if the command could not be started.
    pub fn exec(&self, root: BorrowedFd, channel: BorrowedFd) -> Message {
        if let Err(cause) = self.confine(root) {
            return Message::failure(Kind::ConfineFailed, cause);
        }
        if let Err(cause) = chdir(self.cwd.as_c_str()) {
            return Message::failure(Kind::FolderFailed, cause);
        }
        if let Err(cause) = self.hand_over(channel) {
            return Message::failure(Kind::ConfineFailed, cause);
        }
        let environment = self.environment.pointers.as_ptr();
        // SAFETY: each list ends in a null pointer, and its strings outlive the call.
        unsafe {
            libc::execve(self.program.as_ptr(), self.arguments.pointers.as_ptr(), environment);
            if Errno::last() == Errno::ENOEXEC {
                libc::execve(
                    c"/bin/sh".as_ptr(),
                    self.script_arguments.pointers.as_ptr(),
                    environment,
                );
            }
        }
        Message::failure(Kind::ExecFailed, Errno::last())
    }

    fn confine(&self, root: BorrowedFd) -> nix::Result<()> {
        let [stdin, stdout, stderr] = &self.streams;
        nix::unistd::dup2_stdin(stdin)?;
        nix::unistd::dup2_stdout(stdout)?;
        nix::unistd::dup2_stderr(stderr)?;
        if self.own_group {
            setpgid(Pid::from_raw(0), Pid::from_raw(0))?;
            tcsetpgrp(stdin, getpgrp())?;
        }
        fchdir(root)?;
        chroot(c".")?;
        drop_capabilities()?;
        nix::sys::prctl::set_no_new_privs()?;
        kernel::restrict_self(self.ruleset.as_fd())?;
        seccomp::install(&self.filter, 0).map(drop)
    }

    fn hand_over(&self, channel: BorrowedFd) -> nix::Result<()> {
        if let Some(filter) = &self.watch_filter {
            // With the second flag, a signal can't fail a call that is being looked at.
            let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER
                | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
            let listener = seccomp::install(filter, flags)?;
            Message(Kind::Notifications, 0, 0).send(channel, Some(listener))?;
            // Kept, it would leave the exec waiting for ever if Leash died now.
            nix::unistd::close(listener)?;
        }
        reset_signals()
    }
}

/// Root keeps none either, since the bounding set caps what an exec gives back.
fn drop_capabilities() -> nix::Result<()> {
    const VERSION_3: u32 = 0x2008_0522;
    for capability in 0..libc::c_ulong::MAX {
        // SAFETY: the call takes no pointers.
        match Errno::result(unsafe { libc::prctl(libc::PR_CAPBSET_DROP, capability, 0, 0, 0) }) {
            Err(Errno::EINVAL) => break,
            dropped => dropped?,
        };
    }
    let (mut header, none) = ([VERSION_3, 0], [0u32; 6]);
    // SAFETY: the arrays have the layouts of the kernel's header and of its two sets.
    Errno::result(unsafe { libc::syscall(libc::SYS_capset, header.as_mut_ptr(), none.as_ptr()) })
        .map(drop)
}

/// The caller's handlers must not run here. What it ignores stays ignored, as `nohup` needs, but
/// for `SIGPIPE`, which every Rust program ignores.
fn reset_signals() -> nix::Result<()> {
    for signal in 1..=libc::SIGRTMAX() {
        // SAFETY: zeroes are a valid `sigaction`, and the default disposition runs no code.
        unsafe {
            let mut current: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, ptr::null(), &raw mut current);
            if ![libc::SIG_DFL, libc::SIG_IGN].contains(&current.sa_sigaction)
                || signal == libc::SIGPIPE
            {
                libc::signal(signal, libc::SIG_DFL);
            }
        }
    }
    SigSet::empty().thread_set_mask()
}
