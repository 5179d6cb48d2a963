//! Starts a planned run on its back end, and holds what lives as long as the run does.

use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, OwnedFd, RawFd};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use leash_denials::Recorder;
use leash_policy::text::shell_path;
use leash_policy::{Access, Platform};
use nix::unistd::{AccessFlags, access};

use crate::agents::Session;
use crate::network::Gateway;
use crate::plan::Plan;
use crate::process::{Process, Start};
use crate::request::Request;
use crate::resolve::resolve;
use crate::site::Site;
use crate::temp::TempFolder;
use crate::tidy::{self, Tidy};
use crate::watch::Watch;
use crate::{Error, seatbelt, system_log};

/// What enforces the policy. Only tests choose anything but [`Backend::native`].
#[derive(Clone, Debug)]
pub enum Backend {
    Seatbelt {
        sandbox_exec: PathBuf,
        log: PathBuf,
    },
    /// With a ceiling, Landlock's later versions go unused, as on an older kernel.
    Linux {
        landlock_ceiling: Option<u32>,
    },
}

impl Backend {
    pub fn native() -> Result<Self, Error> {
        Ok(match Platform::HOST.ok_or(Error::Unsupported)? {
            Platform::MacOs => Self::Seatbelt {
                sandbox_exec: seatbelt::SANDBOX_EXEC.into(),
                log: "/usr/bin/log".into(),
            },
            Platform::Linux => Self::Linux { landlock_ceiling: None },
        })
    }

    pub fn platform(&self) -> Platform {
        match self {
            Self::Seatbelt { .. } => Platform::MacOs,
            Self::Linux { .. } => Platform::Linux,
        }
    }
}

/// How to start a run.
pub struct Options {
    pub backend: Backend,
    /// Standard input, output and error. `None` is this process's own.
    pub streams: [Option<OwnedFd>; 3],
    /// Open descriptors of this process that the command keeps, under the same numbers.
    pub inherited: Vec<RawFd>,
    /// On Linux, gives the command a process group of its own, and the terminal.
    pub own_group: bool,
    /// Where denials and contacted hosts go.
    pub recorder: Option<Recorder>,
    /// Whether this is `leash-trace`, which may wait for its watcher.
    pub trace: bool,
}

impl Options {
    pub fn new(backend: Backend) -> Self {
        let (streams, inherited) = Default::default();
        Self { backend, streams, inherited, own_group: false, recorder: None, trace: false }
    }
}

/// [`resolve`], and then creates the caches and folders that the plan grants.
pub fn prepare(site: &Site, request: &Request, platform: Platform) -> Result<Plan, Error> {
    crate::temp::ensure_not_nested()?;
    let plan = resolve(site, request, platform)?;
    let unmakeable = tidy::create_all(&plan);
    if unmakeable.is_empty() {
        return Ok(plan);
    }
    // A read-only or full disk costs a run its caches, not its start.
    let mut second = crate::resolve::resolve_without(site, request, platform, unmakeable)?;
    second.creations.extend(plan.creations);
    Ok(second)
}

/// Starts a plan that [`prepare`] made.
pub fn launch(plan: Plan, options: Options) -> Result<Run, Error> {
    let (name, tag) = (plan.command.first().cloned().unwrap_or_default(), plan.tag.clone());
    let launched = start(plan, options);
    match &launched {
        Ok(run) => system_log::launched(&name, run.process.id(), &tag),
        Err(error) => system_log::failed(&name, error),
    }
    launched
}

fn start(mut plan: Plan, mut options: Options) -> Result<Run, Error> {
    let tidy = Tidy::new(&plan);
    let Some(program) = plan.program.clone() else {
        let program = plan.command.first().cloned().unwrap_or_default();
        return Err(Error::CommandNotFound { program });
    };
    let temp = TempFolder::create(&plan.temp)?;
    let mut environment = std::mem::take(&mut plan.environment);
    let session = Session::start(&plan)?;
    let gateway = Gateway::start(&plan, options.recorder.as_ref(), &mut environment)?;
    plan.environment = environment;
    let watch = Watch::start(&plan, &options);
    let mut services = Services { gateway, watch, session, temp, tidy };

    let start = Start {
        program,
        streams: streams(std::mem::take(&mut options.streams))
            .map_err(|cause| Error::io("pass on the standard streams", cause))?,
        inherited: std::mem::take(&mut options.inherited),
        proxy_port: services.gateway.port(),
    };
    let process = match &options.backend {
        Backend::Seatbelt { sandbox_exec, .. } => {
            // The shell in between would report these as the command's own failure.
            let runnable = access(&start.program, AccessFlags::X_OK);
            if refusal(&plan, &start.program).is_some()
                || runnable.is_err()
                || start.program.is_dir()
            {
                return Err(cannot_run(&plan, &start.program, ErrorKind::PermissionDenied.into()));
            }
            seatbelt::spawn(sandbox_exec, &plan, start)?
        }
        Backend::Linux { landlock_ceiling } => {
            spawn_on_linux(&plan, start, *landlock_ceiling, options.own_group, &mut services)?
        }
    };
    // The command is already running, so this costs it nothing.
    services.temp.sweep_others();
    Ok(Run { process, services: Some(services) })
}

#[cfg(target_os = "linux")]
fn spawn_on_linux(
    plan: &Plan,
    start: Start,
    landlock_ceiling: Option<u32>,
    own_group: bool,
    Services { gateway, watch, session, .. }: &mut Services,
) -> Result<Box<dyn Process>, Error> {
    use crate::linux::{Extras, Handover, spawn};

    let (watch_filter, scratch_home) = (watch.filter(), session.scratch_home());
    let extras = Extras { landlock_ceiling, watch_filter, scratch_home, own_group };
    spawn(plan, start, extras, |handover| match handover {
        Handover::ProxyListener(listener) => gateway.serve(listener),
        Handover::Notifications(listener) => watch.serve(listener),
    })
}

#[cfg(not(target_os = "linux"))]
fn spawn_on_linux(
    _: &Plan,
    _: Start,
    _: Option<u32>,
    _: bool,
    _: &mut Services,
) -> Result<Box<dyn Process>, Error> {
    Err(Error::Unsupported)
}

/// Copies all three, so that none is numbered below 3 while they are moved into place.
fn streams([stdin, stdout, stderr]: [Option<OwnedFd>; 3]) -> io::Result<[OwnedFd; 3]> {
    let copy = |given: Option<OwnedFd>, own: &dyn AsFd| {
        given.as_ref().map_or(own.as_fd(), AsFd::as_fd).try_clone_to_owned()
    };
    Ok([copy(stdin, &io::stdin())?, copy(stdout, &io::stdout())?, copy(stderr, &io::stderr())?])
}

/// Why the policy won't let `program` run, if it won't.
fn refusal(plan: &Plan, program: &Path) -> Option<String> {
    let path =
        crate::resolve::kernel_spelling(plan.policy.platform(), program.canonicalize().ok()?);
    let decision = plan.policy.decide(Access::Exec, &path);
    let is_runnable = || !path.is_dir() && access(program, AccessFlags::X_OK).is_ok();
    match decision.rule {
        _ if decision.allowed => None,
        Some(rule) => Some(format!("it is denied by {}: {rule}", rule.origin)),
        None if is_runnable() => Some(format!(
            "it leads out of the sandbox through a link that a confined command could have \
             planted. If you trust it, add +x {}",
            shell_path(&path, &plan.site.home)
        )),
        None => None,
    }
}

pub(crate) fn cannot_run(plan: &Plan, program: &Path, cause: io::Error) -> Error {
    let shown = shell_path(program, &plan.site.home);
    let reason = refusal(plan, program).unwrap_or_else(|| match cause.kind() {
        _ if program.is_dir() => "it is a folder".to_owned(),
        _ if access(program, AccessFlags::X_OK).is_err() => {
            format!("it is not executable. Try: chmod +x {shown}")
        }
        ErrorKind::NotFound | ErrorKind::PermissionDenied => {
            "its interpreter is missing, denied or outside the sandbox. Grant that with +x"
                .to_owned()
        }
        _ => cause.to_string(),
    });
    Error::CannotRun { path: program.to_owned(), reason }
}

/// Dropped in this order.
struct Services {
    gateway: Gateway,
    watch: Watch,
    session: Session,
    temp: TempFolder,
    tidy: Tidy,
}

/// A started run.
pub struct Run {
    pub(crate) process: Box<dyn Process>,
    services: Option<Services>,
}

/// How a run ended.
#[derive(Debug)]
pub struct Outcome {
    pub status: ExitStatus,
    /// Lines for the user, safe to print.
    pub warnings: Vec<String>,
}

impl Run {
    /// Waits for the command, and clears up after it.
    pub fn wait(&mut self) -> io::Result<Outcome> {
        let status = self.process.wait()?;
        let mut warnings = Vec::new();
        if let Some(Services { gateway, watch, session, temp, tidy }) = self.services.take() {
            drop(gateway);
            watch.finish();
            warnings.extend(self.process.ended_because());
            warnings.extend(session.finish());
            warnings.extend(tidy.inspect());
            drop(temp);
        }
        Ok(Outcome { status, warnings })
    }
}

/// A command never outlives its proxy and its temporary folder.
impl Drop for Run {
    fn drop(&mut self) {
        if self.services.is_some() {
            let _ = self.process.signal(nix::sys::signal::Signal::SIGKILL, true);
            let _ = self.wait();
        }
    }
}
