//! Variables, the private temporary folder, and finding toolchains.

use std::os::unix::fs::symlink;
use std::os::unix::net::UnixListener;
use std::path::Path;

use crate::support::{Ran, SECRET, World};

fn with(world: &World, variables: &[(&str, &str)], arguments: &[&str]) -> Ran {
    Ran::from(world.leash_command(arguments).envs(variables.iter().copied()))
}

#[test]
fn the_environment_keeps_locations_and_no_secrets() {
    let world = World::new();
    let kept = [
        ("LANG", "de_DE.UTF-8"),
        ("CARGO_HOME", "/opt/cargo"),
        ("CARGO_BUILD_JOBS", "1"),
        ("TERM", "vt100"),
    ];
    let dropped = [
        ("CANARY", SECRET),
        ("CARGO_REGISTRY_TOKEN", SECRET),
        ("ANTHROPIC_API_KEY", SECRET),
        ("PIP_INDEX_URL", "https://me:decoy-secret@example.com/simple"),
    ];
    let seen = with(&world, &[kept, dropped].concat(), &["env"]).succeeds().stdout;
    assert!(kept.iter().all(|(name, value)| seen.contains(&format!("{name}={value}\n"))), "{seen}");
    assert!(
        seen.contains(&format!("HOME={}\n", world.home.display())) && !seen.contains(SECRET),
        "{seen}"
    );
}

#[test]
fn a_variable_can_be_forwarded_and_the_last_env_wins() {
    let world = World::new();
    let flags = [
        "-e",
        "B=1",
        "--env",
        "B=2",
        "--proxy-env",
        "A",
        "--proxy-env",
        "B",
        "sh",
        "-c",
        "echo $A $B",
    ];
    with(&world, &[("A", "mine"), ("B", "mine")], &flags).succeeds().prints("mine 2\n");
}

#[test]
fn tmpdir_is_private_short_and_removed() {
    let world = World::new();
    let script = "echo $TMPDIR; cd $TMPDIR && printf '#!/bin/sh\\n' > t && chmod +x t && ./t && mkdir -p a/b && chmod 0 a";
    let temp = world.confined(&[], script).succeeds().stdout;
    assert!(temp.len() < 50 && !Path::new(temp.trim()).exists(), "{temp}");

    let mut first = world.leash_command(&[
        "sh",
        "-c",
        "echo decoy-secret > $TMPDIR/f; echo $TMPDIR/f > where; cat",
    ]);
    let mut first = first.stdin(std::process::Stdio::piped()).spawn().unwrap();
    crate::support::eventually("the first run", || {
        std::fs::read_to_string(world.path("where")).is_ok_and(|t| t.ends_with('\n'))
    });
    world.confined(&["+r", "/var/tmp"], "cat $(cat where)").is_refused();
    assert_eq!(world.shell("cat $(cat where)").trim(), SECRET);
    drop(first.stdin.take());
    assert!(first.wait().unwrap().success());
}

#[test]
fn toolchains_are_found_where_the_environment_puts_them() {
    let world = World::new();
    let cargo_home = world.path("~/elsewhere/cargo");
    world.script(
        "~/elsewhere/cargo/bin/cargo",
        "cat ~/sdk/go/VERSION; touch $CARGO_HOME/registry/new; touch $CARGO_HOME/bin/new",
    );
    world.write("~/sdk/go/VERSION", "go\n");
    world.script("~/sdk/go/bin/go", "");
    world.script("~/sdk/go/pkg/tool/compile", "");
    let path = format!(
        "{}/bin:{}:/usr/bin:/bin",
        cargo_home.display(),
        world.path("~/sdk/go/bin").display()
    );
    with(&world, &[("CARGO_HOME", cargo_home.to_str().unwrap()), ("PATH", &path)], &["cargo"])
        .exits(1)
        .prints("go\n");
    assert!(cargo_home.join("registry/new").exists() && !cargo_home.join("bin/new").exists());
}

#[test]
fn go_can_count_its_use_but_not_turn_uploads_on() {
    let world = World::new();
    let config = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };
    let mode = format!("~/{config}/go/telemetry/mode");
    world.write(&mode, "off\n");
    let script =
        format!("cd ~/'{config}'/go/telemetry && touch local/count && cat mode; echo on > mode");
    let bin = world.script("~/bin/go", &script).with_file_name("");
    let path = [("PATH", &*format!("{}:/usr/bin:/bin", bin.display()))];
    with(&world, &path, &["go"]).is_refused().prints("off\n");
    with(&world, &path, &["+w", &mode, "go"]).succeeds();
}

#[test]
fn uvx_can_lock_its_tools_but_not_change_them() {
    let world = World::new();
    world.write("uv.lock", "");
    let lock = "cd ~/.local/share/uv/tools && test -f .gitignore && : >> .lock";
    world.confined(&[], lock).succeeds();
    world.write("~/.local/share/uv/tools/ruff/bin/ruff", "");
    world.confined(&[], lock).succeeds();
    let change = "echo > ~/.local/share/uv/tools/ruff/bin/ruff";
    world.confined(&["+w", "~"], change).is_refused();
    world.confined(&["+w", "~/.local/share/uv/tools"], change).succeeds();
}

#[test]
fn the_command_itself_runs_but_opens_nothing_beside_it() {
    let world = World::new();
    world.write("~/tools/notes", SECRET);
    let tool = world.script("~/tools/tool", "echo ran; cat ~/tools/notes");
    world.leash(&[tool.to_str().unwrap()]).is_refused().prints("ran\n");
}

#[test]
fn ssh_agent_opens_with_its_variable_when_a_grant_names_it() {
    let world = World::new();
    let _agent = UnixListener::bind(world.path("~/agent")).unwrap();
    let link = world.path("~/agent-link");
    symlink("agent", &link).unwrap();
    let socket = [("SSH_AUTH_SOCK", link.to_str().unwrap())];
    let connect = "socket(S, PF_UNIX, SOCK_STREAM, 0); print 'started'; connect(S, pack_sockaddr_un(shift // $ENV{SSH_AUTH_SOCK})) or exit 3";
    with(&world, &socket, &["+w", "~", "perl", "-MSocket", "-e", connect, socket[0].1])
        .exits(3)
        .prints("started");
    with(&world, &socket, &["+w", socket[0].1, "perl", "-MSocket", "-e", connect]).succeeds();
}

#[test]
fn a_build_tools_caches_are_made_only_where_there_is_a_sign_of_it() {
    let world = World::new();
    let write = ["/bin/sh", "-c", "echo > ~/.gradle/caches/jar"];
    let run = || Ran::from(world.leash_command(&write).env("PATH", "/nowhere"));
    run().is_refused().says("jar");
    assert!(!world.path("~/.gradle").exists());
    world.write("gradlew", "");
    run().succeeds();
}
