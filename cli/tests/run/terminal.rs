//! Job control, under a real interactive shell on a pseudo-terminal.

use crate::support::terminal::Terminal;
use crate::support::{World, eventually};

/// Prints `ready`, and then echoes lines in upper case, so that typing can't be taken for output.
const SHOUT: &str =
    "$| = 1; $SIG{WINCH} = sub { print qx(stty size) }; print qq(READY\\n); print uc while <STDIN>";

fn shell(world: &World) -> Terminal {
    world.write("shout.pl", SHOUT);
    let mut bash = world.command("bash");
    bash.args(["--norc", "--noprofile", "--noediting", "-i"])
        .env("PS1", "prompt> ")
        .env("L", world.program("leash"));
    let mut terminal = Terminal::start(bash);
    terminal.expect("prompt> ");
    terminal
}

fn status(terminal: &mut Terminal) -> String {
    terminal.expect("prompt> ");
    terminal.send("echo \"[\"$?\"]\"\n");
    terminal.expect("\"]\"");
    terminal.expect("[");
    let status = terminal.expect("]");
    terminal.expect("prompt> ");
    status
}

/// Alone, the command may get its own process group; in a pipeline or a script it shares Leash's.
const WAYS_TO_RUN: [&str; 3] = [
    "$L perl ~/project/shout.pl",
    "$L perl ~/project/shout.pl | cat",
    "bash -c '$L perl ~/project/shout.pl; echo after'",
];

/// A shell reports a script as stopped without waiting for its children, with or without Leash.
/// Until then they can still take what is typed.
fn wait_until_stopped(world: &World) {
    let perl = format!("perl {}", world.path("shout.pl").display());
    eventually("perl to stop", || {
        let processes = world.shell("ps -A -ww -o stat= -o args=");
        let mut processes = processes.lines().filter_map(|line| line.trim().split_once(' '));
        processes.any(|(state, command)| state.starts_with('T') && command.trim() == perl)
    });
}

#[test]
fn suspend_resume_resize_and_interrupt_work() {
    let world = World::new();
    for (rows, line) in (30..).zip(WAYS_TO_RUN) {
        let mut terminal = shell(&world);
        terminal.send(&format!("{line}\n"));
        terminal.expect("READY");
        for _ in 0..2 {
            terminal.send("\x1a");
            terminal.expect("Stopped");
            terminal.expect("prompt> ");
            wait_until_stopped(&world);
            terminal.send("fg\nback\n");
            terminal.expect("BACK");
        }
        terminal.resize(rows, 100);
        // If the signal came just before its read, perl handles it only after a line.
        terminal.send("\n");
        terminal.expect(&format!("{rows} 100"));
        terminal.send("\x03");
        assert_eq!(status(&mut terminal), "130", "{line}");
    }
}

#[test]
fn an_interrupt_arrives_once_and_may_be_ignored() {
    let world = World::new();
    world.write("count.pl", "$| = 1; $SIG{INT} = sub { $n++; print qq(CAUGHT\\n) }; print qq(READY\\n); select undef, undef, undef, 0.01 until $n; <STDIN>; print qq(COUNT $n.\\n)");
    for line in ["$L perl count.pl", "true | $L sh -c 'exec perl count.pl </dev/tty'"] {
        let mut terminal = shell(&world);
        terminal.send(&format!("{line}\n"));
        terminal.expect("READY");
        terminal.send("\x03");
        terminal.expect("CAUGHT");
        terminal.send("\n");
        terminal.expect("COUNT 1.");
        assert_eq!(status(&mut terminal), "0");
    }
}

#[test]
fn an_interrupt_ends_a_loop() {
    let world = World::new();
    let mut terminal = shell(&world);
    terminal.send("while true; do $L perl shout.pl; done\n");
    terminal.expect("READY");
    terminal.send("\x03");
    assert_eq!(status(&mut terminal), "130");
}

#[test]
fn a_program_can_suspend_itself() {
    let world = World::new();
    for stop in ["kill -TSTP 0", "kill -STOP $$"] {
        let mut terminal = shell(&world);
        terminal.send(&format!("$L sh -c '{stop}; perl shout.pl'\n"));
        terminal.expect("Stopped");
        terminal.send("fg\nback\n");
        terminal.expect("BACK");
    }
}

#[test]
fn a_job_can_go_to_the_background_and_come_back() {
    let world = World::new();
    let mut terminal = shell(&world);
    terminal.send("set -b; $L perl shout.pl\n");
    terminal.expect("READY");
    terminal.send("\x1a");
    terminal.expect("Stopped");
    terminal.send("bg\n");
    // It reads the terminal, which stops it again.
    terminal.expect("Stopped");
    terminal.send("fg\nback\n");
    terminal.expect("BACK");
}

#[test]
fn interactive_shells_have_job_control_of_their_own() {
    let world = World::new();
    for line in [
        "$L -e 'PS1=inner$ ' dash -i",
        "$L -e 'PS1=inner$ ' bash --norc -i",
        "sh -c '$L -e \"PS1=inner$ \" dash -i; exit $?'",
    ] {
        let mut terminal = shell(&world);
        terminal.send(&format!("{line}\n"));
        terminal.expect("-i");
        terminal.expect("inner$ ");
        terminal.send("perl shout.pl\n");
        terminal.expect("READY");
        terminal.send("\x1a");
        terminal.expect("Stopped");
        terminal.send("fg\nback\n");
        terminal.expect("BACK");
        terminal.send("\x03");
        terminal.expect("inner$ ");
        terminal.send("exit 5\n");
        assert_eq!(status(&mut terminal), "5", "{line}");
    }
}

#[test]
fn raw_mode_new_terminals_and_the_terminals_name_work() {
    let world = World::new();
    let mut terminal = Terminal::start(world.leash_command(&[
        "sh",
        "-c",
        "tty && stty raw -echo && echo READY && head -c 1 | od -An -tx1",
    ]));
    assert!(terminal.expect("READY").starts_with("/dev/"));
    terminal.send("\x03");
    terminal.expect("03");
    assert!(terminal.finish().0.success());

    world.init_git();
    let on_a_new_terminal = "import os, pty
pid, master = pty.fork()
if pid == 0: os.execvp('git', ['git', '--no-pager', 'status'])
try:
    while os.write(1, os.read(master, 4096)): pass
except OSError: pass
os._exit(os.waitpid(pid, 0)[1] != 0)";
    assert!(
        world
            .leash(&["python3", "-c", on_a_new_terminal])
            .succeeds()
            .stdout
            .contains("nothing to commit")
    );
}

#[test]
fn a_command_cannot_type_into_the_terminal() {
    let world = World::new();
    let script = format!(
        "$key = 'x'; print ioctl(STDIN, {}, $key) ? 'typed' : qq(refused: $!)",
        libc::TIOCSTI
    );
    let (status, shown) = Terminal::start(world.leash_command(&["perl", "-e", &script])).finish();
    assert!(status.success() && shown == "refused: Operation not permitted", "{shown}");
}

#[test]
fn a_failed_start_gives_the_terminal_back() {
    let world = World::new();
    world.write("plain", "");
    let mut terminal = shell(&world);
    terminal.send("stty tostop; $L ./plain\n");
    terminal.expect("not executable");
    assert_eq!(status(&mut terminal), "1");
}
