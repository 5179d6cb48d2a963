//! The watcher against scripted stand-ins for `log` and `sandbox-exec`, joined by a named pipe.

use std::fs::File;
use std::io::Write;

use leash_denials::{Run, RunInfo, link};
use leash_policy::{NetworkPolicy, Platform, Policy};
use nix::sys::stat::Mode;
use serde_json::json;
use tempfile::TempDir;

use super::*;

const TAG: &str = "leash-5eed";
const KERNEL: &str = "/System/Library/Extensions/Sandbox.kext/Contents/MacOS/Sandbox";

const STREAM: &str = r#"
    test "$1 $2 $3 $4" = "stream --style ndjson --predicate" || exit 64
    echo "Filtering the log data using \"$5\""
    exec cat "$0/pipe""#;

/// Loses the first probe, as a stream that is still starting does.
const PROBE: &str = r#"
    tag=${2##*message \"}; tag=${tag%%\"*}
    mkdir "$0/warm" && exit 1
    case $tag in *02) reports=opening;; *) reports=closing;; esac
    sed "s/PROBE/$tag/" "$0/$reports" > "$0/pipe""#;

struct Mac {
    folder: TempDir,
    pipe: File,
    recorder: Recorder,
}

fn record(message: &str) -> String {
    json!({"eventMessage": message, "processID": 0, "senderImagePath": KERNEL}).to_string() + "\n"
}

impl Mac {
    fn new(trace: bool) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let pipe = folder.path().join("pipe");
        nix::unistd::mkfifo(&pipe, Mode::S_IRWXU).unwrap();
        let pipe = File::options().read(true).write(true).open(pipe).unwrap();
        let probe = record("Sandbox: cat(2) deny(1) file-read-data /private/etc/hosts\nPROBE");
        let recorder =
            Recorder::start(folder.path(), RunInfo::new(Path::new("/p"), &["make"]), trace);
        let mac = Self { folder, pipe, recorder };
        mac.write("opening", &probe);
        mac.write("closing", &probe);
        mac
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.folder.path().join(name), text).unwrap();
    }

    fn tools(&self, log: &str) -> Tools {
        let script = |text: &str| {
            vec!["/bin/sh".into(), "-c".into(), text.into(), self.folder.path().into()]
        };
        Tools { log: script(log), sandbox_exec: script(PROBE), patience: Duration::from_secs(60) }
    }

    fn watch(&self, tools: Tools) -> LogWatcher {
        let policy = Arc::new(Policy::new(Platform::MacOs, Vec::new(), NetworkPolicy::default()));
        LogWatcher::start(
            tools,
            TAG,
            || Adviser::new(policy, Path::new("/Users/kim")),
            &self.recorder,
        )
    }

    fn trace(&self, tools: Tools, during: &str) -> Run {
        let watcher = self.watch(tools);
        watcher.wait_until_ready();
        (&self.pipe).write_all(during.as_bytes()).unwrap();
        watcher.finish(true);
        self.recorder.finish(0)
    }
}

fn counted(run: &Run) -> Vec<String> {
    run.denials().iter().map(|denial| format!("{denial} x{}", denial.count)).collect()
}

#[test]
fn only_this_runs_reports_are_kept_and_duplicates_are_counted() {
    let mac = Mac::new(true);
    let forged = record("Sandbox: a(9) deny(1) file-read-data /forged\nleash-5eed");
    let log = [
        "Sandbox: cc(10) deny(1) file-read-data /mine\nleash-5eed",
        "Sandbox: cc(11) deny(1) file-read-data /other/run\nleash-0b0e",
        "Sandbox: Mail(12) deny(1) file-read-data /other/program",
        "4 duplicate reports for Sandbox: cc(10) deny(1) file-read-data /mine\nleash-5eed",
        "2 duplicate reports for Sandbox: cc(10) deny(1) file-read-data /mine",
        "3 duplicate reports for Sandbox: cc(11) deny(1) file-read-data /other/run",
        "Sandbox: ld(13) deny(1) file-write-create /very/lo<…>",
        "Sandbox: ld(13) deny(1) file-write-data /dev/dtracehelper\nleash-5eed",
    ];
    let log = log.map(record).concat() + &forged.replace(KERNEL, "/usr/bin/logger");
    let run = mac.trace(mac.tools(STREAM), &log);
    assert_eq!(counted(&run), ["read: /mine x7", "write: /very/lo<…> x1"]);
    assert_eq!(run.unavailable, None);
}

#[test]
fn a_report_that_lags_behind_the_commands_end_is_waited_for() {
    let mac = Mac::new(true);
    let late = record("Sandbox: cc(10) deny(1) mach-lookup org.example.late\nleash-5eed");
    mac.write("closing", &(late + &record("Sandbox: cat(2) deny(1) file-read-data /h\nPROBE")));
    let run = mac.trace(mac.tools(STREAM), "");
    assert_eq!(run.denials()[0].to_string(), "mach: org.example.late");
}

#[test]
fn a_log_that_fails_makes_denials_unavailable_with_the_reason() {
    for (log, reason) in [
        ("echo \"log: Must be admin to run 'stream' command\" >&2; exit 77", "admin accounts only"),
        ("echo 'log: Cannot run while sandboxed' >&2; exit 1", "Cannot run while sandboxed"),
        ("kill -9 $$", "`log stream` stopped"),
    ] {
        let mac = Mac::new(true);
        let unavailable = mac.trace(mac.tools(log), "").unavailable.unwrap();
        assert!(unavailable.contains(reason), "{unavailable}");
    }
    let mac = Mac::new(true);
    let missing = Tools { log: vec![mac.folder.path().join("absent").into()], ..mac.tools("") };
    assert!(mac.trace(missing, "").unavailable.unwrap().starts_with("cannot run"));
}

#[test]
fn a_log_that_dies_midway_keeps_what_it_reported() {
    let mac = Mac::new(true);
    let log = r#"while read -r line; do printf '%s\n' "$line"; case $line in *mine*) exit; esac; done < "$0/pipe""#;
    let run = mac
        .trace(mac.tools(log), &record("Sandbox: cc(10) deny(1) file-read-data /mine\nleash-5eed"));
    assert_eq!(counted(&run), ["read: /mine x1"]);
    assert_eq!(run.unavailable.as_deref(), Some("`log stream` stopped"));
}

#[test]
fn the_wait_for_a_silent_log_is_bounded() {
    let mac = Mac::new(true);
    let tools = Tools { patience: Duration::from_millis(200), ..mac.tools("exec sleep 600") };
    assert!(mac.trace(tools, "").unavailable.unwrap().contains("did not start"));
}

#[test]
fn a_plain_run_does_not_wait_and_says_when_it_was_too_short() {
    let mac = Mac::new(true);
    mac.watch(mac.tools("exec sleep 600")).finish(false);
    assert!(mac.recorder.finish(0).unavailable.unwrap().contains("before the system's log"));
}

#[test]
fn the_stream_starts_only_once_the_app_does() {
    let mac = Mac::new(false);
    let watcher = mac.watch(mac.tools(STREAM));
    assert_eq!(watcher.0.state().stage, Stage::Idle);

    mac.recorder.keep_in_touch();
    let _app = link::listen(mac.folder.path()).unwrap();
    let starting = |state: &mut State| state.stage < Stage::Streaming;
    drop(watcher.0.advanced.wait_timeout_while(
        watcher.0.state(),
        Duration::from_secs(60),
        starting,
    ));
    (&mac.pipe)
        .write_all(record("Sandbox: cc(1) deny(1) file-read-data /a\nleash-5eed").as_bytes())
        .unwrap();
    watcher.finish(true);
    let run = mac.recorder.finish(0);
    assert_eq!(counted(&run), ["read: /a x1"]);
    assert!(run.unavailable.unwrap().contains("before the app"));
}
