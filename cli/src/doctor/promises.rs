//! Puts the conformance table to the kernel.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use leash_policy::Platform;
use leash_sandbox::internal::Backend;
use leash_sandbox::internal::conformance::{Action, Case, Expected, PROMISES, Promise, Verdict};

use super::report::{Check, Status};
use super::{interrupt, system};

const STARTS: &str = "The sandbox starts";
const REPORT: &str =
    "Don't rely on this here, and report it with the output of `leash doctor --json`.";

pub fn names() -> impl Iterator<Item = &'static str> {
    PROMISES.iter().map(|promise| promise.name)
}

pub fn untested(name: &str) -> Check {
    Check::new(Status::Unavailable, name).detail("not tested, since the sandbox does not start")
}

/// One cause is easier to read than the same cause under every promise.
pub fn starts(backend: &Backend) -> Check {
    let plainest = Case { flags: "", action: Action::Read("file"), expected: Expected::Allowed };
    let failed = Check::new(Status::Failed, STARTS);
    match plainest.judge(backend) {
        Ok(Verdict::Held) => Check::new(Status::Held, STARTS),
        Ok(Verdict::Failed(why) | Verdict::Unavailable(why)) => failed.detail(why).fix(
            "If this terminal is itself in a sandbox, use one that is not. Otherwise report this \
             with the output of `leash doctor --json`.",
        ),
        // Most errors end with their own next step.
        Err(error) => match error.to_string().split_once(". ") {
            Some((cause, fix)) => failed.detail(cause).fix(fix),
            None => failed
                .detail(error)
                .fix("Use a terminal that is in no sandbox, and can write to /var/tmp and /tmp."),
        },
    }
}

pub fn checks(backend: &Backend) -> Vec<Check> {
    let cases: Vec<_> = PROMISES.iter().flat_map(|promise| promise.cases).collect();
    let mut verdicts = judge_all(&cases, backend).into_iter();
    let check = |promise: &Promise| {
        summarize(promise, verdicts.by_ref().take(promise.cases.len()).collect(), backend)
    };
    PROMISES.iter().map(check).collect()
}

fn judge_all(cases: &[&Case], backend: &Backend) -> Vec<Verdict> {
    // Seatbelt compiles a profile for each case, so it needs the cores. Linux is quick, and there
    // a fork on another thread can leave a new decoy program "busy".
    let workers = match backend.platform() {
        Platform::MacOs => std::thread::available_parallelism().map_or(1, |n| n.get().min(8)),
        Platform::Linux => 1,
    };
    let (next, verdicts) = (AtomicUsize::new(0), vec![OnceLock::new(); cases.len()]);
    let work = || {
        while interrupt::status().is_none() {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(case) = cases.get(index) else { break };
            verdicts[index].get_or_init(|| {
                let unstarted = |error| Verdict::Failed(format!("`{case}` did not start: {error}"));
                case.judge(backend).unwrap_or_else(unstarted)
            });
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..workers {
            scope.spawn(work);
        }
        work();
    });
    let skipped = || Verdict::Unavailable("interrupted".into());
    verdicts.into_iter().map(|verdict| verdict.into_inner().unwrap_or_else(skipped)).collect()
}

fn summarize(promise: &Promise, verdicts: Vec<Verdict>, backend: &Backend) -> Check {
    let (mut failed, mut unavailable) = (Vec::new(), Vec::new());
    for verdict in verdicts {
        match verdict {
            Verdict::Held => {}
            Verdict::Failed(why) => failed.push(why),
            Verdict::Unavailable(why) if unavailable.contains(&why) => {}
            Verdict::Unavailable(why) => unavailable.push(why),
        }
    }
    if !failed.is_empty() {
        return Check::new(Status::Failed, promise.name).detail(failed.join("\n")).fix(REPORT);
    }
    if unavailable.is_empty() {
        let detail = format!("{} cases", promise.cases.len());
        return Check::new(Status::Held, promise.name).detail(detail);
    }
    let fix = match unavailable.iter().any(|why| why.contains("Landlock")) {
        true => system::newer_kernel(system::SOCKETS_ABI),
        false if backend.platform() == Platform::Linux => {
            "The probes need perl and coreutils in /usr/bin, and a /var/tmp where programs may run."
                .to_owned()
        }
        false => {
            "The probes need the system's perl, and a loopback that nothing filters.".to_owned()
        }
    };
    Check::new(Status::Unavailable, promise.name).detail(unavailable.join("\n")).fix(fix)
}
