//! Leash stays out of the way of arguments, streams and signals.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::{Ran, World};

fn in_bash(world: &World, script: &str) -> Ran {
    Ran::from(world.command("bash").args(["-c", script]).env("LEASH", world.program("leash")))
}

#[test]
fn arguments_and_argv0_arrive_byte_for_byte() {
    let world = World::new();
    let mut command = world.leash_command(&["printf", "%s|", "", "a b", "*", "$HOME", "\n", "--"]);
    assert_eq!(
        command.arg(OsStr::from_bytes(b"\xff")).output().unwrap().stdout,
        b"|a b|*|$HOME|\n|--|\xff|"
    );
    world.shell("ln -s /bin/bash alias");
    world.leash(&["./alias", "-c", "echo $0"]).succeeds().prints("./alias\n");
    world.leash(&["bash", "-c", "echo $0"]).succeeds().prints("bash\n");
}

#[test]
fn pipes_redirections_and_process_substitution_work() {
    let world = World::new();
    in_bash(&world, "echo piped | $LEASH tr a-z A-Z | cat").succeeds().prints("PIPED\n");
    in_bash(&world, "$LEASH yes | head -1; echo ${PIPESTATUS[0]}").prints("y\n141\n").is_quiet();
    in_bash(&world, "$LEASH sh -c 'echo out > /dev/stdout' > ~/out; cat ~/out")
        .prints("out\n")
        .is_quiet();
    in_bash(&world, "$LEASH cat <(echo one) <(echo two)").succeeds().prints("one\ntwo\n");
}

#[test]
fn no_stray_descriptor_is_inherited() {
    let world = World::new();
    let list = "sh -c 'for n in $(seq 3 99); do test -e /dev/fd/$n && echo $n; done; echo end'";
    assert!(in_bash(&world, &format!("{list} 7<~/.gitconfig")).stdout.contains("7\n"));
    in_bash(&world, &format!("$LEASH {list} 7<~/.gitconfig 42<~/.gitconfig")).prints("end\n");
}

#[test]
fn the_umask_and_ignored_signals_are_kept() {
    let world = World::new();
    in_bash(&world, "umask 027; trap '' HUP; $LEASH sh -c 'umask; kill -HUP $$; echo alive'")
        .prints("0027\nalive\n");
}

#[test]
fn a_script_with_no_interpreter_line_runs() {
    let world = World::new();
    world.shell("echo 'echo plain $1' > script; chmod +x script");
    world.leash(&["./script", "word"]).succeeds().prints("plain word\n");
}

#[test]
fn signals_reach_the_command_which_decides_what_happens() {
    let world = World::new();
    for signal in [Signal::SIGTERM, Signal::SIGHUP, Signal::SIGINT, Signal::SIGUSR1] {
        let script = "$| = 1; $SIG{$_} = sub { print qq(SIG$_[0]); exit 7 } for qw(TERM HUP INT USR1); print qq(ready\\n); sleep 600";
        let mut command = world.leash_command(&["perl", "-e", script]);
        let mut child = command.process_group(0).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, mut said) = (BufReader::new(child.stdout.take().unwrap()), String::new());
        output.read_line(&mut said).unwrap();
        kill(Pid::from_raw(child.id().cast_signed()), signal).unwrap();
        output.read_to_string(&mut said).unwrap();
        assert_eq!((said, child.wait().unwrap().code()), (format!("ready\n{signal}"), Some(7)));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_command_that_is_stopped_and_continued_by_its_own_child_finishes() {
    let script = "(until grep -q stopped /proc/$$/status; do sleep 0.01; done; kill -CONT $$) & kill -STOP $$; echo on";
    World::new().confined(&[], script).succeeds().prints("on\n");
}
