//! Runs the command.

use std::ffi::OsString;
use std::os::fd::RawFd;
use std::path::Path;
use std::process::ExitStatus;

use leash_denials::{Recorder, RunInfo};
use leash_policy::text::{shell_path, short_path};
use leash_policy::{Access, Platform, Policy};
use leash_sandbox::exit_code;
use leash_sandbox::internal::{
    Backend, Foreground, Options, ProfileOptions, Request, Site, compile, ensure_not_nested,
    launch, prepare, resolve,
};
use nix::sys::signal::{Signal, kill};

use crate::args::Arguments;
use crate::failure::Failure;
use crate::trace::Trace;
use crate::worktree::Worktree;
use crate::{Program, approval, output, request};

/// How many arguments are looked at for a path to explain after a failure.
const MAX_HINT_ARGUMENTS: usize = 64;

pub fn main(program: Program, arguments: Arguments) -> Result<i32, Failure> {
    if arguments.command.is_empty() && !arguments.print_profile {
        return Err(Failure::usage(
            "there is no command to run. Try `leash cargo test`, or see leash --help",
        ));
    }
    let typed_at = if arguments.print_profile {
        request::site_outside_runs()?
    } else {
        ensure_not_nested().and_then(|()| Site::here())?
    };
    let mut worktree = arguments
        .worktree
        .as_ref()
        .map(|name| Worktree::open(&typed_at, name, &arguments))
        .transpose()?;
    let site = match &worktree {
        Some(worktree) => typed_at.moved_to(worktree.path())?,
        None => typed_at.clone(),
    };
    let mut request = request::build(&arguments, &site, &typed_at)?;
    request.settings.warnings.iter().for_each(output::warn);
    if arguments.print_profile {
        return print_profile(&site, &request);
    }

    let trace = (program == Program::Trace)
        .then(|| Trace::open(&typed_at, arguments.trace_file.as_deref()))
        .transpose()?;
    let info = RunInfo::new(&request.settings.project_folder, &request.command);
    let recorder = Recorder::start(&site.context().state_dir(), info, trace.is_some());
    let mut has_started = false;
    let result = approval::settle(&site, &arguments, &mut request, &recorder).and_then(|()| {
        let options = Options {
            recorder: Some(recorder.clone()),
            trace: trace.is_some(),
            ..Options::new(Backend::native()?)
        };
        supervise(&site, &request, options, worktree.as_mut(), &mut has_started)
    });
    let code = match &result {
        Ok((status, _)) => exit_code(&Ok(*status)),
        Err(failure) => failure.report(),
    };
    let record = recorder.finish(code);
    recorder.journal_error().into_iter().for_each(output::warn);
    if !has_started && record.denials().is_empty() {
        // A mistyped command must not take the last run's place, in its trace or in a review.
        recorder.discard_journal();
    } else if let Some(trace) = trace {
        trace.finish(&record, &site);
    }
    if let Ok((status, foreground)) = result {
        foreground.die_if_interrupted(status);
    }
    Ok(code)
}

fn supervise(
    site: &Site,
    request: &Request,
    mut options: Options,
    mut worktree: Option<&mut Worktree>,
    has_started: &mut bool,
) -> Result<(ExitStatus, Foreground), Failure> {
    let lost =
        |cause: std::io::Error| Failure::failed(format!("cannot follow the command: {cause}"));
    options.inherited = named_descriptors(&request.command);
    let mut foreground = Foreground::begin(&request.command).map_err(lost)?;
    options.own_group = foreground.own_group();
    if let Some(recorder) = &options.recorder {
        // Like any other signal, it is passed on.
        recorder.on_stop(|| _ = kill(nix::unistd::getpid(), Signal::SIGTERM));
    }
    let (traced, recorder) = (options.trace, options.recorder.clone());

    let plan = prepare(site, request, options.backend.platform())?;
    plan.warnings.iter().for_each(output::warn);
    worktree.iter().for_each(|worktree| worktree.announce(&site.home));
    let policy = plan.policy.clone();
    let mut run = launch(plan, options).inspect_err(|_| foreground.take_terminal_back())?;
    *has_started = true;
    worktree.iter_mut().for_each(|worktree| worktree.keep());
    let look_for_app = || recorder.iter().for_each(Recorder::keep_in_touch);
    let outcome = foreground.wait(&mut run, look_for_app).map_err(lost)?;
    // All is cleared up. What is left is the kernel's dismantling, which nobody has to wait for.
    std::mem::forget(run);
    outcome.warnings.iter().for_each(output::warn);
    if outcome.status.code().is_some_and(|code| code != 0) && !traced {
        explain_hidden_argument(site, &policy, &request.command);
    }
    Ok((outcome.status, foreground))
}

fn print_profile(site: &Site, request: &Request) -> Result<i32, Failure> {
    let plan = resolve(site, request, Platform::MacOs)?;
    plan.warnings.iter().for_each(output::warn);
    output::print(&compile(&plan.policy, ProfileOptions::for_printing(&plan))?).map(|()| 0)
}

/// The descriptors that the arguments name, as `diff <(a) <(b)` does. No others are passed on.
fn named_descriptors(command: &[OsString]) -> Vec<RawFd> {
    let number = |word: &OsString| {
        let path = word.to_str()?.rsplit('=').next()?;
        path.strip_prefix("/dev/fd/").or(path.strip_prefix("/proc/self/fd/"))?.parse().ok()
    };
    // Leash's own are all close-on-exec, and one that it inherited can't be.
    // SAFETY: reading the flags of a descriptor, open or not, touches no memory.
    let is_inherited = |fd: &RawFd| *fd > 2 && unsafe { libc::fcntl(*fd, libc::F_GETFD) } == 0;
    command.iter().filter_map(number).filter(is_inherited).collect()
}

/// A refused path looks absent on Linux, and "not permitted" on macOS. When the command failed and
/// was given one by name, that is worth a line.
fn explain_hidden_argument(site: &Site, policy: &Policy, command: &[OsString]) {
    let is_hidden = |word: &&OsString| {
        let path =
            site.cwd.join(word).canonicalize().ok().filter(|path| !site.cwd.starts_with(path));
        path.is_some_and(|path| {
            !policy.decide(Access::Read, &path).allowed && !path.starts_with("/dev")
        })
    };
    if let Some(word) = command.iter().skip(1).take(MAX_HINT_ARGUMENTS).find(is_hidden) {
        let shown = short_path(Path::new(word), &site.home);
        output::say(format!(
            "the sandbox does not allow reading {shown}. See: leash why read {}",
            shell_path(Path::new(word), &site.home)
        ));
    }
}
