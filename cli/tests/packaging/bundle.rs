//! What `make app` and `make dmg` ask of Apple's tools and the bundler, which are stand-ins here.

use crate::support::{Ran, World};
use crate::{VERSION, in_checkout, programs};

const IDENTITY: (&str, &str) = ("APPLE_SIGNING_IDENTITY", "Developer ID Application: Example");
const ACCOUNT: [(&str, &str); 3] =
    [("APPLE_ID", "a@example.com"), ("APPLE_PASSWORD", "decoy"), ("APPLE_TEAM_ID", "TEAM")];

/// A copy of the scripts, on a machine that calls itself `system`.
fn machine(system: &str) -> World {
    let world = World::new();
    let (checkout, programs) = (in_checkout(""), programs().display());
    world.shell(&format!(
        "cp -R '{}'/packaging '{0}'/scripts '{0}'/Cargo.toml '{0}'/LICENSE .",
        checkout.display()
    ));
    world.write("scripts/app-tools.sh", "build_ui() { :; }\n");
    world.script("packaging/universal", &format!("mkdir -p dist && ln -s '{programs}' dist/macos"));
    world.script("packaging/notices", "echo \"$@\"");
    world.write("ui/dist/.vite/license.md", "the window's\n");
    world.script("~/bin/uname", &format!("echo {system}"));
    for name in ["rustup", "ditto", "codesign", "lipo", "xcrun"] {
        world.script(format!("~/bin/{name}"), &format!("echo {name} \"$@\" >> ~/calls"));
    }
    let bundler = format!(
        r#"env | grep ^APPLE_ | sort > ~/credentials
        ls dist/stage/bin > ~/sidecars
        cp dist/stage/share/doc/leash/THIRD-PARTY-NOTICES ~/notices
        folder=$CARGO_TARGET_DIR/universal-apple-darwin/release/bundle/dmg
        mkdir -p "$folder" && echo image > "$folder/Leash_{VERSION}_universal.dmg""#
    );
    world.script("~/bin/npx", &bundler);
    world
}

fn bundle(world: &World, what: &str, variables: &[(&str, &str)]) -> Ran {
    let mut command = world.command(world.path("packaging/bundle"));
    command.env("PATH", format!("{}/bin:/usr/bin:/bin", world.home.display()));
    Ran::from(command.arg(what).envs(variables.iter().copied()))
}

#[test]
fn anywhere_else_it_says_that_it_needs_a_mac() {
    let world = machine("Linux");
    for what in ["app", "dmg"] {
        bundle(&world, what, &[]).exits(1).says("need a Mac");
    }
    assert!(!world.path("dist").exists());
}

#[test]
fn with_empty_secrets_the_signature_is_ad_hoc() {
    let world = machine("Darwin");
    let names =
        ["APPLE_SIGNING_IDENTITY", "APPLE_CERTIFICATE", "APPLE_CERTIFICATE_PASSWORD", "APPLE_ID"];
    bundle(&world, "dmg", &names.map(|name| (name, ""))).succeeds();
    assert_eq!(world.read("~/credentials"), "APPLE_SIGNING_IDENTITY=-\n");
    assert!(!world.read("~/calls").contains("xcrun"));
    assert_eq!(world.read(format!("dist/Leash-{VERSION}.dmg")), "image\n");
    assert_eq!(world.read("~/notices"), "leash-cli leash-app\nthe window's\n");
    for target in ["aarch64", "x86_64", "universal"] {
        assert!(world.read("~/sidecars").contains(&format!("leash-trace-{target}-apple-darwin\n")));
    }
}

#[test]
fn with_credentials_the_image_is_notarized_and_then_stapled() {
    let world = machine("Darwin");
    bundle(&world, "dmg", &[&ACCOUNT[..], &[IDENTITY]].concat()).succeeds();
    let calls = world.read("~/calls");
    let calls: Vec<_> = calls.lines().filter_map(|call| call.strip_prefix("xcrun ")).collect();
    let [validate, submit, staple] = calls[..] else { panic!("{calls:?}") };
    assert_eq!(validate, "stapler validate dist/Leash.app");
    assert!(submit.starts_with("notarytool submit ") && staple.starts_with("stapler staple "));
    assert!(
        submit.ends_with(".dmg --wait --apple-id a@example.com --password decoy --team-id TEAM")
    );
}

#[test]
fn an_image_that_apple_rejects_is_not_delivered() {
    let world = machine("Darwin");
    world.script("~/bin/xcrun", r#"[ "$2" != staple ]"#);
    bundle(&world, "dmg", &[&ACCOUNT[..], &[IDENTITY]].concat()).exits(1);
    assert!(world.path("~/credentials").exists(), "the bundler did not run");
    assert!(!world.path(format!("dist/Leash-{VERSION}.dmg")).exists());
}

#[test]
fn incomplete_credentials_stop_the_build_before_it_starts() {
    let world = machine("Darwin");
    bundle(&world, "app", &[IDENTITY, ACCOUNT[0], ACCOUNT[2]])
        .exits(1)
        .says("APPLE_PASSWORD is not");
    bundle(&world, "app", &ACCOUNT).exits(1).says("set APPLE_SIGNING_IDENTITY");
    assert!(!world.path("dist").exists());
}
