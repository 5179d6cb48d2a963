//! The conformance table, judged three ways: by `Policy::decide`, by the emitted SBPL, and by the
//! running kernel.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use leash_policy::{Access, Platform, Policy};
use leash_sandbox::internal::conformance::{Action, Case, Fixture, PROMISES, Verdict};
use leash_sandbox::internal::{Backend, Plan, ProfileOptions, compile, resolve};

use crate::sbpl::{Profile, Target, on_a_mac};

fn cases() -> impl Iterator<Item = &'static Case> {
    PROMISES.iter().flat_map(|promise| promise.cases)
}

fn plan(case: &Case, fixture: &Fixture, platform: Platform) -> Plan {
    let (site, request) = case.request(fixture).unwrap();
    resolve(&site, &request, platform).unwrap()
}

/// The path that the kernel is asked about.
fn target(action: Action, fixture: &Fixture, platform: Platform) -> PathBuf {
    let path = fixture.path(action.path().unwrap_or_default());
    let follows = !matches!(action, Action::Remove(_) | Action::Rename(_));
    let path = path.canonicalize().ok().filter(|_| follows).unwrap_or(path);
    if platform == Platform::MacOs { on_a_mac(&path) } else { path }
}

/// `None` for what no policy can allow, and so none is asked about.
fn decide(policy: &Policy, action: Action, path: &Path) -> Option<bool> {
    let may = |access| policy.decide(access, path).allowed;
    Some(match action {
        Action::Read(_) | Action::List(_) => may(Access::Read),
        Action::Write(_) | Action::Chmod(_) | Action::Touch(_) => may(Access::Write),
        Action::Exec(_) => may(Access::Exec),
        Action::Connect(_) => may(Access::Connect),
        Action::Link(_) => may(Access::Read) && may(Access::Write),
        Action::Remove(_) | Action::Rename(_) => {
            let in_writable = policy.decide(Access::Write, path.parent().unwrap()).allowed;
            may(Access::Read) && in_writable && !policy.pinned().contains(path)
        }
        Action::Tcp => {
            policy.network.decide(&"localhost:80".parse().unwrap()).verdict
                == leash_policy::Verdict::Allow
        }
        Action::SignalParent | Action::InspectParent => return None,
    })
}

fn evaluate(profile: &Profile, action: Action, path: &Path) -> bool {
    let may = |operation| profile.allows(operation, Target::Path(path));
    match action {
        Action::Read(_) | Action::List(_) => may("file-read-data"),
        Action::Write(_) => may("file-write-data"),
        Action::Chmod(_) => may("file-write-mode"),
        Action::Touch(_) => may("file-write-times"),
        Action::Exec(_) => may("process-exec"),
        Action::Connect(_) => may("network-outbound"),
        // The kernel itself refuses a link that would gain access.
        Action::Link(_) => may("file-link") && may("file-read-data") && may("file-write-data"),
        Action::Remove(_) | Action::Rename(_) => may("file-write-unlink"),
        Action::Tcp => profile.allows("network-outbound", Target::Remote("localhost", 80)),
        Action::SignalParent => profile.allows("signal", Target::Process("others")),
        Action::InspectParent => {
            profile.allows("process-info-pidinfo", Target::Process("others"))
                || profile.allows("sysctl-read", Target::Name("kern.procargs2.1"))
        }
    }
}

#[test]
fn decide_agrees_with_the_table_on_both_platforms() {
    let fixture = Fixture::new().unwrap();
    for platform in [Platform::MacOs, Platform::Linux] {
        for case in cases() {
            let path = target(case.action, &fixture, platform);
            if let Some(allowed) =
                decide(&plan(case, &fixture, platform).policy, case.action, &path)
            {
                assert_eq!(allowed, case.is_allowed(platform), "{platform:?}: {case}");
            }
        }
    }
}

#[test]
fn the_seatbelt_profile_agrees_with_the_table() {
    let fixture = Fixture::new().unwrap();
    for case in cases() {
        let plan = plan(case, &fixture, Platform::MacOs);
        let profile =
            Profile::parse(&compile(&plan.policy, ProfileOptions::for_printing(&plan)).unwrap());
        let allowed =
            evaluate(&profile, case.action, &target(case.action, &fixture, Platform::MacOs));
        assert_eq!(allowed, case.is_allowed(Platform::MacOs), "{case}");
    }
}

fn assert_kernel_agrees(backend: &Backend) {
    let verdicts = cases()
        .map(|case| (case, case.judge(backend).unwrap_or_else(|error| panic!("{case}: {error}"))));
    let wrong = verdicts.filter(|(_, verdict)| match verdict {
        Verdict::Held => false,
        Verdict::Unavailable(cause) => !cause.contains("Landlock"),
        Verdict::Failed(_) => true,
    });
    let wrong: Vec<_> = wrong.map(|(_, verdict)| verdict).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn kernel_agrees_with_the_table() {
    assert_kernel_agrees(&Backend::native().unwrap());
}

#[cfg(target_os = "linux")]
#[test]
fn kernel_agrees_with_the_table_on_the_oldest_landlock() {
    assert_kernel_agrees(&Backend::Linux { landlock_ceiling: Some(2) });
}

#[cfg(target_os = "linux")]
#[test]
fn kernel_agrees_with_the_table_on_landlock_without_sockets() {
    assert_kernel_agrees(&Backend::Linux { landlock_ceiling: Some(8) });
}

#[test]
fn under_root_the_kernel_tests_run_again_as_an_ordinary_user() {
    if !nix::unistd::geteuid().is_root() {
        return;
    }
    // The build folder may be out of that user's reach.
    let folder = tempfile::tempdir_in("/var/tmp").unwrap();
    let copy = "cp \"$0\" \"$1/tests\" && chmod 755 \"$1\"";
    assert!(
        Command::new("sh")
            .args(["-c", copy])
            .arg(std::env::current_exe().unwrap())
            .arg(folder.path())
            .status()
            .unwrap()
            .success()
    );
    let mut tests = Command::new(folder.path().join("tests"));
    let output = tests
        .arg("conformance::kernel_agrees")
        .current_dir("/")
        .uid(65534)
        .gid(65534)
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(
        output.status.success() && report.contains("kernel_agrees_with_the_table ... ok"),
        "{report}"
    );
}
