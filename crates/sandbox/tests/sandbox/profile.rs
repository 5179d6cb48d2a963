//! What the Seatbelt profile asks of the kernel, beyond the conformance table.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use leash_policy::{Access, Platform};
use leash_sandbox::Error;
use leash_sandbox::internal::agents::Choice;
use leash_sandbox::internal::conformance::{Action, Case, Expected, Fixture};
use leash_sandbox::internal::{Directive, ProfileOptions, compile, resolve};

use crate::sbpl::{Profile, Target};

fn compiled(
    fixture: &Fixture,
    flags: &'static str,
    extra: Option<Directive>,
) -> Result<String, Error> {
    let (site, mut request) =
        Case { flags, action: Action::Tcp, expected: Expected::Allowed }.request(fixture)?;
    request.directives.extend(extra);
    let plan = resolve(&site, &request, Platform::MacOs)?;
    compile(
        &plan.policy,
        ProfileOptions {
            tag: "leash-tag",
            terminals: &["/dev/ttys004".into()],
            ..Default::default()
        },
    )
}

fn profile(flags: &'static str) -> (Fixture, Profile) {
    let fixture = Fixture::new().unwrap();
    let profile = Profile::parse(&compiled(&fixture, flags, None).unwrap());
    (fixture, profile)
}

#[test]
fn every_deny_carries_the_tag() {
    let (_, profile) = profile("-r .env -w conf -x tool");
    let denies: Vec<_> = profile.rules.iter().filter(|rule| !rule.allow).collect();
    assert!(denies.len() > 8);
    assert!(denies.iter().all(|rule| rule.message.as_deref() == Some("leash-tag")), "{denies:#?}");
}

#[test]
fn a_read_deny_beats_every_narrower_allow_and_every_way_of_renaming() {
    let (fixture, profile) = profile("+r . -r conf/key");
    for operation in
        ["file-read-data", "file-read-metadata", "file-write-unlink", "file-link", "file-clone"]
    {
        assert!(!profile.allows_path(operation, fixture.path("conf/key")), "{operation}");
        assert!(profile.allows_path(operation, fixture.path("conf/other")), "{operation}");
    }
    for operation in ["file-write-unlink", "file-write-create", "file-link"] {
        assert!(!profile.allows_path(operation, fixture.path("conf")), "{operation}");
        assert!(!profile.allows_path(operation, fixture.path(".")), "{operation}");
    }
}

#[test]
fn absent_paths_are_denied_and_guarded() {
    let (fixture, profile) = profile("+w ~ -w absent -r gone");
    for path in ["absent", "~/.bashrc", "~/.cache/p10k-new.zsh", "~/Library/LaunchAgents/x.plist"] {
        assert!(!profile.allows_path("file-write-create", fixture.path(path)), "{path}");
    }
    assert!(!profile.allows_path("file-read-data", fixture.path("gone")));
    assert!(profile.allows_path("file-write-create", fixture.path("~/anything")));
}

#[test]
fn folders_on_the_way_to_a_grant_show_their_metadata_only() {
    let (fixture, profile) = profile("");
    for folder in ["~", "~/.ssh"] {
        assert!(profile.allows_path("file-read-metadata", fixture.path(folder)));
        assert!(!profile.allows_path("file-read-data", fixture.path(folder)));
    }
    assert!(!profile.allows_path("file-read-metadata", fixture.path("~/notes")));
}

#[test]
fn the_system_homebrew_and_xcode_run_but_cannot_be_written() {
    let (fixture, profile) = profile("");
    for program in [
        "/bin/zsh",
        "/usr/bin/git",
        "/opt/homebrew/Cellar/node/24/bin/node",
        "/Library/Developer/CommandLineTools/usr/bin/clang",
        "/Applications/Xcode.app/Contents/Developer/usr/bin/git",
    ] {
        assert!(profile.allows_path("process-exec", program), "{program}");
        assert!(!profile.allows_path("file-write-data", program), "{program}");
    }
    for readable in ["/", "/etc/ssl/cert.pem", "/System/Library/x", "/var/db/xcode_select_link"] {
        assert!(profile.allows_path("file-read-data", readable), "{readable}");
    }
    assert!(!profile.allows_path("file-read-data", "/System/Volumes/Data/anything"));
    for cache in ["~/Library/Caches/go-build/x", "~/.cache/uv/x", "~/.npm/_cacache/x", "/tmp/x"] {
        assert!(profile.allows_path("file-write-create", fixture.path(cache)), "{cache}");
    }
}

#[test]
fn mach_services_are_an_allow_list() {
    let (fixture, open) = profile("");
    for service in ["com.apple.trustd.agent", "com.apple.dnssd.service", "com.apple.bsd.dirhelper"]
    {
        assert!(open.allows("mach-lookup", Target::Name(service)), "{service}");
    }
    for service in [
        "SecurityServer",
        "pasteboard.1",
        "coreservices.launchservicesd",
        "coreservices.appleevents",
    ] {
        assert!(
            !open.allows("mach-lookup", Target::Name(&format!("com.apple.{service}"))),
            "{service}"
        );
    }
    assert!(
        !open.allows("lsopen", Target::Name(""))
            && !open.allows("appleevent-send", Target::Name(""))
    );
    assert!(
        !open.allows_path("file-read-data", fixture.path("~/Library/Keychains/login.keychain-db"))
    );
}

#[test]
fn an_open_network_opens_no_socket_but_the_resolver() {
    let (_, open) = profile("");
    let (_, off) = profile("--no-network");
    assert!(open.allows("network-outbound", Target::Remote("example.com", 443)));
    assert!(open.allows_path("network-outbound", "/var/run/mDNSResponder"));
    assert!(!open.allows_path("network-outbound", "/var/run/docker.sock"));
    assert!(!off.allows("network-outbound", Target::Remote("example.com", 443)));
    assert!(!off.allows_path("network-outbound", "/var/run/mDNSResponder"));
}

#[test]
fn only_the_terminal_of_the_launch_is_open() {
    let (_, profile) = profile("");
    for operation in ["file-read-data", "file-write-data", "file-ioctl"] {
        assert!(
            profile.allows_path(operation, "/dev/ttys004")
                && profile.allows_path(operation, "/dev/ptmx")
        );
        assert!(!profile.allows_path(operation, "/dev/ttys005"));
    }
    assert!(profile.allows("pseudo-tty", Target::Name("")));
    let last = profile.rules.last().unwrap();
    assert!(!last.allow && format!("{:?}", last.filters).contains("#x80017472"), "{last:?}");
}

#[test]
fn a_name_that_a_profile_cannot_hold_stops_the_run() {
    let fixture = Fixture::new().unwrap();
    for name in [&b"new\nline"[..], b"not-utf8-\xff"] {
        let path = Path::new(std::ffi::OsStr::from_bytes(name)).to_owned();
        let error =
            compiled(&fixture, "", Some(Directive { grant: false, access: Access::Read, path }))
                .unwrap_err();
        assert!(
            matches!(error, Error::Unenforceable { .. }) && !error.to_string().contains('\n'),
            "{error}"
        );
    }
}

#[test]
fn claude_can_list_the_folders_above_and_release_its_lock() {
    let fixture = Fixture::new().unwrap();
    let case = Case { flags: "", action: Action::Tcp, expected: Expected::Allowed };
    let (site, mut request) = case.request(&fixture).unwrap();
    (request.command, request.agent) = (vec!["claude".into()], Choice::Approved);
    let policy = resolve(&site, &request, Platform::MacOs).unwrap().policy;
    let options = ProfileOptions { tag: "tag", ..Default::default() };
    let profile = Profile::parse(&compile(&policy, options).unwrap());
    assert!(profile.allows_path("file-read-data", fixture.path("~")));
    assert!(!profile.allows_path("file-read-data", fixture.path("~/notes")));
    for operation in ["file-write-create", "file-write-unlink"] {
        assert!(profile.allows_path(operation, fixture.path("~/.claude.lock")), "{operation}");
    }
}
