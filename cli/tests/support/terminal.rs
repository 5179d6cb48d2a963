//! A program on a pseudo-terminal of its own.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};

use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::poll::{PollFd, PollFlags, poll};
use nix::pty::{Winsize, openpty};

use super::eventually;

pub struct Terminal {
    master: File,
    pub child: Child,
    /// What has been shown and not yet expected.
    unread: String,
}

impl Terminal {
    /// Starts `command` as the leader of a session on a new 80 by 24 terminal.
    pub fn start(mut command: Command) -> Self {
        let pty = openpty(&size(24, 80), None).unwrap();
        for end in [&pty.master, &pty.slave] {
            fcntl(end, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC)).unwrap();
        }
        let slave = || pty.slave.try_clone().unwrap();
        command.stdin(slave()).stdout(slave()).stderr(slave());
        // SAFETY: the closure makes only async-signal-safe calls.
        unsafe {
            command.pre_exec(|| {
                libc::setsid();
                libc::ioctl(0, libc::TIOCSCTTY as _, 0);
                Ok(())
            });
        }
        Self { child: command.spawn().unwrap(), master: pty.master.into(), unread: String::new() }
    }

    pub fn send(&mut self, keys: &str) {
        self.master.write_all(keys.as_bytes()).unwrap();
    }

    /// Waits for `text` to be shown, and returns what came before it.
    #[track_caller]
    pub fn expect(&mut self, text: &str) -> String {
        loop {
            if let Some((before, after)) = self.unread.clone().split_once(text) {
                self.unread = after.to_owned();
                return before.to_owned();
            }
            assert!(self.read(60_000), "expected {text:?}, and got {:?}", self.unread);
        }
    }

    pub fn resize(&self, rows: u16, columns: u16) {
        // SAFETY: the request reads one `Winsize`, which outlives the call.
        let result =
            unsafe { libc::ioctl(self.master.as_raw_fd(), libc::TIOCSWINSZ, &size(rows, columns)) };
        assert_eq!(result, 0);
    }

    /// Waits for the program to end. Returns its status, and what was left unread.
    pub fn finish(&mut self) -> (ExitStatus, String) {
        eventually("the program to end", || {
            self.read(0);
            self.child.try_wait().unwrap().is_some()
        });
        while self.read(0) {}
        (self.child.wait().unwrap(), std::mem::take(&mut self.unread))
    }

    fn read(&mut self, wait_ms: u16) -> bool {
        let mut bytes = [0; 4096];
        let ready =
            poll(&mut [PollFd::new(self.master.as_fd(), PollFlags::POLLIN)], wait_ms) == Ok(1);
        let count = if ready { self.master.read(&mut bytes).unwrap_or(0) } else { 0 };
        self.unread += &String::from_utf8_lossy(&bytes[..count]);
        count > 0
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        // On macOS a process can't end while its output is unread.
        while self.read(0) {}
        let _ = self.child.wait();
    }
}

fn size(rows: u16, columns: u16) -> Winsize {
    Winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 }
}
