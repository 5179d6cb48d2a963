//! Provokes a denial, and sees whether it is reported.

use std::error::Error;
use std::fs::File;

use leash_denials::{Category, Recorder, Run, RunInfo};
use leash_policy::Platform;
use leash_sandbox::internal::conformance::{Action, Case, Expected, Fixture};
use leash_sandbox::internal::{Backend, Options, launch, prepare};

use super::interrupt;
use super::report::{Check, Status};

pub const NAME: &str = "A denial is reported";
const DECOY: &str = "~/notes";
/// macOS sometimes drops a process's first reports.
const TRIES: usize = 3;

/// The watcher enforces nothing, so it is never a failure that there is none.
pub fn check(backend: &Backend) -> Check {
    let mut cause = "a read was refused, and no report of it came".to_owned();
    for _ in (0..TRIES).take_while(|_| interrupt::status().is_none()) {
        let why = match trace(backend) {
            Ok(run) if saw_decoy(&run) => return Check::new(Status::Held, NAME),
            Ok(run) => run.unavailable,
            Err(error) => Some(error.to_string()),
        };
        if let Some(why) = why {
            cause = why;
            break;
        }
    }
    let fix = match backend.platform() {
        Platform::MacOs => {
            "Use an admin account, and check that `log stream` runs in this terminal."
        }
        Platform::Linux => "Run Leash outside any container or tracer that has a seccomp listener.",
    };
    Check::new(Status::Unavailable, NAME)
        .detail(format!("{cause}. leash-trace and the app can't show what was refused"))
        .fix(fix)
}

fn saw_decoy(run: &Run) -> bool {
    let mut reads = run.denials().iter().filter(|denial| denial.category == Category::Read);
    reads.any(|denial| denial.target.ends_with(&DECOY[1..]))
}

/// The state folder is the fixture's, so the user's journals and app know nothing of this run.
fn trace(backend: &Backend) -> Result<Run, Box<dyn Error>> {
    let fixture = Fixture::new()?;
    let case = Case { flags: "", action: Action::Read(DECOY), expected: Expected::Denied };
    let (site, request) = case.request(&fixture)?;
    let plan = prepare(&site, &request, backend.platform())?;
    let null = || File::options().read(true).write(true).open("/dev/null").map(|f| Some(f.into()));
    let streams = [null()?, null()?, null()?];

    let info = RunInfo::new(&site.cwd, &request.command);
    let recorder = Recorder::start(&site.context().state_dir(), info, true);
    let options = Options {
        streams,
        recorder: Some(recorder.clone()),
        trace: true,
        ..Options::new(backend.clone())
    };
    let outcome = launch(plan, options).map(|mut run| run.wait());
    let run = recorder.finish(1);
    outcome??;
    Ok(run)
}
