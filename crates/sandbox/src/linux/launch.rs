//! Prepares a launch, forks the init, and follows it from outside.

use std::ffi::{CString, OsStr};
use std::io;
use std::net::TcpListener;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use leash_policy::text::printable;
use nix::errno::Errno;
use nix::sys::signal::{SigSet, SigmaskHow, Signal};
use nix::sys::wait::waitpid;
use nix::unistd::{Pid, getegid, geteuid, ttyname};

use super::channel::{self, Kind, Message};
use super::confine::{Command, Strings};
use super::failure::{explain, fork_failed};
use super::init::Init;
use super::kernel::Landlock;
use super::layout::{self, Inputs, Layout};
use super::netns::OwnNetwork;
use super::seccomp;
use crate::Error;
use crate::plan::Plan;
use crate::process::{Event, Process, Start};

const STACK_BYTES: usize = 128 << 10;

/// What only a Linux launch takes.
pub(crate) struct Extras<'a> {
    pub landlock_ceiling: Option<u32>,
    /// A seccomp filter whose notifications are handed over.
    pub watch_filter: Option<Vec<libc::sock_filter>>,
    /// A host folder to stand in for the home folder, where that is not granted.
    pub scratch_home: Option<&'a Path>,
    pub own_group: bool,
}

/// What the sandbox hands out while it starts. The command may wait on it, so it is served at once.
pub(crate) enum Handover {
    ProxyListener(TcpListener),
    Notifications(OwnedFd),
}

pub(crate) fn spawn(
    plan: &Plan,
    start: Start,
    extras: Extras,
    mut receive: impl FnMut(Handover) -> Result<(), Error>,
) -> Result<Box<dyn Process>, Error> {
    let program = start.program.clone();
    let (channel, inits_end) =
        channel::pair().map_err(|cause| Error::io("open a channel to the sandbox", cause))?;
    let mut init = prepare(plan, start, extras, inits_end)?;
    let pid = fork(&mut init)?;
    let layout = init.into_layout();
    let sandbox = Sandbox { pid, channel, layout, status: None, last_stop: 0, lost_cover: None };
    loop {
        match Message::receive(sandbox.channel.as_fd(), true) {
            Ok(Some((Message(Kind::Started, ..), _))) => return Ok(Box::new(sandbox)),
            Ok(Some((Message(Kind::ProxyListener, ..), Some(fd)))) => {
                receive(Handover::ProxyListener(fd.into()))?
            }
            Ok(Some((Message(Kind::Notifications, ..), Some(fd)))) => {
                receive(Handover::Notifications(fd))?
            }
            Err(Errno::EINTR) => {}
            Ok(Some((failure, _))) => {
                return Err(explain(failure, &sandbox.layout, plan, &program));
            }
            Ok(None) => return Err(Error::Unavailable("its first process was killed".to_owned())),
            Err(cause) => return Err(Error::io("hear from the sandbox", cause)),
        }
    }
}

fn prepare(plan: &Plan, start: Start, extras: Extras, channel: OwnedFd) -> Result<Init, Error> {
    let landlock = Landlock::detect(extras.landlock_ceiling)?;
    let ruleset = landlock.ruleset()?;
    // SAFETY: the caller found these descriptors open, and nothing in Leash owns or closes them.
    let inherited = start.inherited.iter().map(|fd| unsafe { BorrowedFd::borrow_raw(*fd) });
    for stream in start.streams.iter().map(AsFd::as_fd).chain(inherited) {
        // A folder would be a way into the host's tree, where nothing is covered.
        if nix::sys::stat::fstat(stream).is_ok_and(|s| s.st_mode & libc::S_IFMT == libc::S_IFDIR) {
            return Err(Error::Invalid(
                "a folder can't be a stream. Grant it with +r instead".into(),
            ));
        }
        landlock.allow_stream(&ruleset, stream);
    }
    let layout = layout::plan(&Inputs {
        policy: &plan.policy,
        paths: &plan.paths,
        landlock,
        cwd: &plan.site.cwd,
        terminal: start.streams.iter().find_map(|stream| ttyname(stream).ok()),
        scratch_home: extras.scratch_home.map(|scratch| (&*plan.site.home, scratch)),
    });

    let words = || plan.command.iter().map(|word| &**word);
    let script =
        [OsStr::new("/bin/sh"), start.program.as_os_str()].into_iter().chain(words().skip(1));
    let variables =
        plan.environment.iter().map(|(name, value)| [&**name, value].join("=".as_ref()));
    let network = &plan.policy.network;
    let command = Command {
        program: c_string(&start.program)?,
        arguments: strings(words())?,
        script_arguments: strings(script)?,
        environment: strings(variables)?,
        cwd: c_string(&plan.site.cwd)?,
        streams: start.streams,
        inherited: start.inherited,
        network: (!network.is_unrestricted()).then(|| OwnNetwork {
            loopback: network.direct_loopback() || network.needs_proxy(),
            proxy_port: start.proxy_port,
        }),
        ruleset,
        filter: seccomp::filter(extras.watch_filter.is_some())?,
        watch_filter: extras.watch_filter,
        own_group: extras.own_group,
    };
    let owned = command.streams.iter().chain([&command.ruleset, &channel]).map(AsRawFd::as_raw_fd);
    let mut kept: Vec<_> = owned.chain(command.inherited.iter().copied()).collect();
    kept.sort_unstable();
    Ok(Init {
        channel,
        user_map: format!("{0} {0} 1", geteuid()),
        group_map: format!("{0} {0} 1", getegid()),
        watches: layout.watched.iter().map(|_| None).collect(),
        stack: Box::new_uninit_slice(STACK_BYTES / size_of::<u128>()),
        layout,
        command,
        kept,
    })
}

fn fork(init: &mut Init) -> Result<Pid, Error> {
    let flags = libc::CLONE_NEWUSER | libc::CLONE_NEWNS | libc::CLONE_NEWPID | libc::SIGCHLD;
    let blocked = SigSet::all().thread_swap_mask(SigmaskHow::SIG_SETMASK);
    let callers_mask = blocked.map_err(|cause| Error::io("block signals", cause))?;
    crate::foreground::note_fork();
    // SAFETY: with no stack and no `CLONE_VM` this is a fork. The child has a copy of all memory,
    // and runs only `Init::run`, which takes no lock, allocates nothing and never returns.
    let forked = Errno::result(unsafe {
        libc::syscall(libc::SYS_clone, libc::c_long::from(flags), 0usize, 0usize, 0usize, 0usize)
    });
    if forked == Ok(0) {
        init.run();
    }
    let _ = callers_mask.thread_set_mask();
    forked.map(|pid| Pid::from_raw(pid as i32)).map_err(fork_failed)
}

fn strings(texts: impl Iterator<Item = impl AsRef<OsStr>>) -> Result<Strings, Error> {
    Ok(Strings::new(texts.map(c_string).collect::<Result<_, _>>()?))
}

fn c_string(text: impl AsRef<OsStr>) -> Result<CString, Error> {
    let invalid = |_| Error::Invalid("an argument holds a NUL byte".to_owned());
    CString::new(text.as_ref().as_bytes()).map_err(invalid)
}

/// Leash's handle on the init. Dropping it ends the run.
struct Sandbox {
    pid: Pid,
    channel: OwnedFd,
    layout: Layout,
    status: Option<ExitStatus>,
    last_stop: i32,
    lost_cover: Option<PathBuf>,
}

impl Sandbox {
    /// An init that has ended needs no telling.
    fn tell(&self, message: Message) -> io::Result<()> {
        match message.send(self.channel.as_fd(), None) {
            Err(Errno::EPIPE | Errno::ECONNRESET) => Ok(()),
            sent => Ok(sent?),
        }
    }
}

impl Process for Sandbox {
    fn id(&self) -> u32 {
        self.pid.as_raw().cast_unsigned()
    }

    fn signal(&self, signal: Signal, whole_group: bool) -> io::Result<()> {
        self.tell(Message(Kind::Signal, signal as i32, whole_group.into()))
    }

    fn resume(&self) -> io::Result<()> {
        self.tell(Message(Kind::Resume, self.last_stop, 0))
    }

    fn next_event(&mut self, block: bool) -> io::Result<Option<Event>> {
        let killed = ExitStatus::from_raw(libc::SIGKILL);
        while self.status.is_none() {
            match Message::receive(self.channel.as_fd(), block) {
                Ok(Some((Message(Kind::Status, status, stop), _))) => match Event::from_raw(status)
                {
                    Event::Exited(status) => self.status = Some(status),
                    stopped => {
                        self.last_stop = stop;
                        return Ok(Some(stopped));
                    }
                },
                Ok(Some((Message(Kind::CoverLost, _, step), _))) => {
                    (self.lost_cover, self.status) =
                        (Some(self.layout.step_path(step)), Some(killed));
                }
                Ok(Some(_)) | Err(Errno::EINTR) => {}
                Ok(None) => self.status = Some(killed),
                Err(Errno::EAGAIN) => return Ok(None),
                Err(cause) => return Err(cause.into()),
            }
        }
        Ok(self.status.map(Event::Exited))
    }

    fn events(&self) -> Option<BorrowedFd<'_>> {
        Some(self.channel.as_fd())
    }

    fn continue_us_at_events(&self, on: bool) -> bool {
        const F_SETSIG: libc::c_int = 10;
        let fd = self.channel.as_raw_fd();
        // SAFETY: none of these calls takes a pointer.
        unsafe {
            libc::fcntl(fd, libc::F_SETOWN, libc::getpid()) == 0
                && libc::fcntl(fd, F_SETSIG, libc::SIGCONT) == 0
                && libc::fcntl(fd, libc::F_SETFL, if on { libc::O_ASYNC } else { 0 }) == 0
        }
    }

    fn ended_because(&self) -> Option<String> {
        let path = printable(self.lost_cover.as_ref()?);
        Some(format!("stopped the command: {path} was replaced and could not be protected again"))
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        if self.status.is_none() {
            let _ = nix::sys::signal::kill(self.pid, Signal::SIGKILL);
        }
        while waitpid(self.pid, None) == Err(Errno::EINTR) {}
    }
}
