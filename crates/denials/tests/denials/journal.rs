use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use leash_denials::{Denial, MAX_DENIALS, RunInfo, journal};

use crate::{read_denial, start};

fn file(state: &Path, id: &str) -> PathBuf {
    state.join(format!("runs/{id}.jsonl"))
}

#[test]
fn a_watched_run_is_read_back_whole() {
    let state = tempfile::tempdir().unwrap();
    let recorder = start(state.path(), true);
    for _ in 0..500 {
        recorder.record(read_denial("/data/a"));
    }
    recorder.contacted(&"example.test:443".parse().unwrap());
    recorder.set_unavailable(Some("log stopped".into()));
    let run = recorder.finish(3);

    let read = journal::latest(state.path(), Path::new("/src/app")).unwrap().unwrap();
    assert_eq!((&read.info, read.denials(), read.hosts()), (&run.info, run.denials(), run.hosts()));
    assert_eq!((read.denials()[0].count, read.ended.unwrap().status), (500, 3));
    assert_eq!(read.unavailable.as_deref(), Some("log stopped"));
    assert!(!journal::is_live(state.path(), &run.info.id));
    let mode = fs::metadata(file(state.path(), &run.info.id)).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);
    assert_eq!(journal::latest(state.path(), Path::new("/src/app2")).unwrap(), None);
}

#[test]
fn a_run_that_nobody_watches_leaves_nothing() {
    let state = tempfile::tempdir().unwrap();
    let recorder = start(state.path(), false);
    assert!(!recorder.is_watched());
    recorder.finish(0);
    assert_eq!(fs::read_dir(state.path()).unwrap().count(), 0);
}

#[test]
fn a_torn_last_line_loses_only_itself() {
    let state = tempfile::tempdir().unwrap();
    let recorder = start(state.path(), true);
    recorder.record(read_denial("/data/a"));
    let id = recorder.finish(0).info.id;
    let whole = fs::read(file(state.path(), &id)).unwrap();
    fs::write(file(state.path(), &id), &whole[..whole.len() - 9]).unwrap();

    let run = journal::read(state.path(), &id).unwrap();
    assert_eq!((run.denials().len(), run.ended), (1, None));
}

#[test]
fn a_newer_format_is_named() {
    let state = tempfile::tempdir().unwrap();
    let id = start(state.path(), true).finish(0).info.id;
    fs::write(file(state.path(), &id), "{\"v\":2,\"m\":[]}\n").unwrap();
    assert!(journal::read(state.path(), &id).unwrap_err().to_string().contains("newer Leash"));
}

#[test]
fn a_journal_that_cannot_be_written_is_reported_and_the_denials_are_kept() {
    let state = tempfile::tempdir().unwrap();
    fs::write(state.path().join("runs"), "").unwrap();
    let recorder = start(state.path(), true);
    recorder.record(read_denial("/data/a"));
    assert_eq!(recorder.finish(0).denials().len(), 1);
    assert!(recorder.journal_error().unwrap().contains("runs"));
}

#[test]
fn a_million_denials_stay_within_the_bounds_and_are_all_counted() {
    let state = tempfile::tempdir().unwrap();
    let recorder = start(state.path(), true);
    let model = read_denial("/data/a");
    for number in 0..1_000_000 {
        let target = format!("/data/{}", if number % 2 == 0 { number } else { number % 9001 });
        recorder.record(Denial { target, ..model.clone() });
    }
    let id = recorder.finish(0).info.id;

    let run = journal::read(state.path(), &id).unwrap();
    assert_eq!(run.denials().len(), MAX_DENIALS);
    assert_eq!(run.denials().iter().map(|d| d.count).sum::<u64>() + run.dropped, 1_000_000);
    assert!(fs::metadata(file(state.path(), &id)).unwrap().len() < journal::MAX_BYTES);
}

#[test]
fn long_names_cannot_outgrow_the_journal() {
    let state = tempfile::tempdir().unwrap();
    let recorder = start(state.path(), true);
    let model = read_denial("/data/a");
    for number in 0..1000 {
        let target = format!("/{number}{}", "\x01".repeat(4000));
        recorder.record(Denial { target, ..model.clone() });
    }
    let run = recorder.finish(0);
    assert!(run.dropped > 0);
    assert!(fs::metadata(file(state.path(), &run.info.id)).unwrap().len() < journal::MAX_BYTES);
}

#[test]
fn old_runs_are_removed_but_not_a_live_one() {
    let state = tempfile::tempdir().unwrap();
    let _running = start(state.path(), true);
    let is_live = |id: &String| journal::is_live(state.path(), id);
    let live =
        crate::link::eventually(|| journal::ids(state.path()).unwrap().pop().filter(is_live));
    let ids: Vec<_> =
        (0..journal::MAX_RUNS + 5).map(|_| start(state.path(), true).finish(0).info.id).collect();

    let expected: Vec<_> = ids[5..].iter().rev().cloned().chain([live]).collect();
    assert_eq!(journal::ids(state.path()).unwrap(), expected);
}

#[test]
fn the_command_is_kept_short_and_without_the_values_of_variables() {
    let argv = ["env", "KEY=hush", "sh", "--jobs=4", "cd a; KEY=hush make", &"é".repeat(9000), "z"];
    let command = RunInfo::new(Path::new("/p"), &argv).command;
    assert_eq!(command[..5], ["env", "KEY=…", "sh", "--jobs=4", "cd a; KEY=…"]);
    assert!(command.len() == 6 && command[5].len() < 4096 && command[5].ends_with('…'));
}
