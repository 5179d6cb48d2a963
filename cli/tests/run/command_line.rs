//! Flags, exit codes and messages.

use crate::support::{SECRET, World};

#[test]
fn a_secret_is_refused_until_it_is_granted() {
    for world in World::for_each_user() {
        world.write("~/.ssh/id_ed25519", SECRET);
        world.confined(&[], "cat ~/.ssh/id_ed25519").is_refused();
        world
            .confined(&["+r", "~/.ssh/id_ed25519"], "cat ~/.ssh/id_ed25519")
            .succeeds()
            .prints(SECRET)
            .is_quiet();
    }
}

#[test]
fn a_refused_argument_is_explained() {
    let world = World::new();
    world.write("~/notes", SECRET);
    world.leash(&["cat", "../notes"]).is_refused().says("leash why read ../notes");
    world.leash(&["cat", world.path("~/notes").to_str().unwrap()]).says("leash why read ~/notes");
    assert!(!world.leash(&["cat", "../absent"]).exits(1).stderr.contains("leash"));
}

#[test]
fn a_denied_program_cannot_be_run_by_any_name() {
    let world = World::new();
    let script = "echo fine > file; ln -s /usr/bin/id link; id >/dev/null || ./link >/dev/null";
    world.confined(&["-x", "/usr/bin/id"], script).is_refused();
    assert_eq!(world.read("file"), "fine\n");
    world.confined(&[], "./link >/dev/null").succeeds();
    world
        .leash(&["-x", "/usr/bin/id", "id"])
        .exits(1)
        .says("denied by the command line (-x /usr/bin/id)");
}

#[test]
fn the_exit_status_is_the_commands() {
    let world = World::new();
    world.leash(&["true"]).succeeds().prints("").is_quiet();
    world.leash(&["sh", "-c", "exit 42"]).exits(42).is_quiet();
    world.leash(&["sh", "-c", "kill -TERM $$"]).exits(143).is_quiet();
    world.leash(&["sh", "-c", "kill -KILL $$"]).exits(137).is_quiet();
}

#[test]
fn what_cannot_start_exits_1_with_the_cause() {
    let world = World::new();
    world.write("plain", "");
    world.leash(&["no-such-program"]).exits(1).says("no-such-program: command not found");
    world.leash(&["./plain"]).exits(1).says("chmod +x");
    world
        .leash(&["+w", "absent", "touch", "marker"])
        .exits(1)
        .says("project/absent does not exist");
    world.leash(&["--proxy-env", "UNSET", "touch", "marker"]).exits(1).says("UNSET: it is not set");
    world.leash(&["+r", "", "touch", "marker"]).exits(1).says("names no path");
    assert!(!world.path("marker").exists());
}

#[test]
fn bad_usage_exits_2_with_a_suggestion() {
    let world = World::new();
    for (arguments, words) in [
        (&[][..], "no command"),
        (&["--no-netwrok", "true"], "Did you mean --no-network?"),
        (&["-worktree", "x", "true"], "Did you mean --worktree?"),
        (&["+rw", ".", "true"], "Did you mean +r PATH +w PATH?"),
        (&["+r.", "true"], "Did you mean +r PATH?"),
        (&["--network", "of", "true"], "Did you mean off?"),
        (&["-r", "--no-network", "true"], "-r needs a value"),
        (&["+r", "+w", ".", "true"], "+r needs a value"),
        (&["--env", "NAME", "true"], "--proxy-env"),
        (&["--no-network=yes", "true"], "takes no value"),
        (&["--trace-file", "x", "true"], "leash-trace"),
        (&["--worktree", "x", "true"], "put -- before the command"),
        (&["--worktree", "../x", "--", "true"], "plain folder name"),
        (&["--\u{1b}[2J", "true"], "unknown option --\\u{1b}[2J"),
    ] {
        world.leash(arguments).exits(2).prints("").says(words);
    }
}

#[test]
fn options_end_at_the_first_bare_word() {
    let world = World::new();
    world
        .leash(&["--env=A=b=c", "sh", "-c", "echo $A $0 $1", "--help", "+r"])
        .succeeds()
        .prints("b=c --help +r\n");
}

#[test]
fn a_program_named_like_a_subcommand_runs_after_two_dashes() {
    let world = World::new();
    let path = format!("PATH={}:/usr/bin:/bin", world.project.display());
    for name in ["why", "config", "denials", "doctor"] {
        world.script(name, "echo mine");
        world.leash(&["-e", &path, "--", name]).succeeds().prints("mine\n");
    }
}

#[test]
fn help_and_version_go_to_standard_output() {
    let world = World::new();
    let help = world.leash(&["--help"]).succeeds().is_quiet().stdout;
    assert!(
        ["Examples:", "+r PATH", "--worktree NAME", "doctor"]
            .iter()
            .all(|words| help.contains(words)),
        "{help}"
    );
    world.leash(&["--version"]).succeeds().prints(concat!(
        "leash ",
        env!("CARGO_PKG_VERSION"),
        "\n"
    ));
}

#[test]
fn printing_the_profile_runs_and_creates_nothing() {
    let world = World::new();
    let before = world.shell("find ~ | sort");
    let profile =
        world.leash(&["--print-profile", "-r", ".env", "touch", "marker"]).succeeds().stdout;
    assert!(
        profile.contains("(deny default")
            && profile.contains("/project/.env\"")
            && !profile.contains("(param")
    );
    assert_eq!(world.shell("find ~ | sort"), before);
}

#[test]
fn starting_in_the_home_folder_warns_in_one_line() {
    let world = World::new();
    world.write("~/.ssh/id_test", SECRET);
    let ran = world.confined_in("~", &[], "cat .ssh/id_test").is_refused();
    assert_eq!(
        ran.stderr.lines().filter(|line| line.starts_with("leash: warning: started in ~")).count(),
        1
    );
}

#[test]
fn a_home_under_tmp_is_as_closed_as_any() {
    let world = World::under("/tmp");
    world.write("~/notes", SECRET);
    world.confined(&[], "cat ~/notes").is_refused();
    world.confined(&[], "touch ~/new").is_refused();
    world.confined(&["+r", "~/notes"], "touch new && cat ~/notes").succeeds().prints(SECRET);
}
