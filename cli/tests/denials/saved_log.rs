use serde_json::json;

use crate::denials;
use crate::support::World;

pub fn record(message: &str) -> String {
    let sender = "/System/Library/Extensions/Sandbox.kext/Contents/MacOS/Sandbox";
    json!({"eventMessage": message, "processID": 0, "senderImagePath": sender}).to_string() + "\n"
}

#[test]
fn every_denial_is_listed_whatever_its_tag_and_however_the_file_was_saved() {
    let world = World::new();
    let log = [
        "Sandbox: wc(3) deny(1) file-read-data /Users/kim/data/a\nleash-aa",
        "499 duplicate reports for Sandbox: wc(3) deny(1) file-read-data /Users/kim/data/a",
        "Sandbox: wc(3) deny(1) file-write-data /dev/dtracehelper",
        "Sandbox: ld(4) deny(1) file-map-executable /Users/kim/x\u{9b}.dylib\nleash-bb",
        "Sandbox: ssh(5) deny(1) file-read-data /Users/kim/.ssh/id",
        "Sandbox: wc(3) allow file-read-data /allowed",
    ];
    let forged = record("Sandbox: wc(3) deny(1) file-read-data /forged").replace(":0", ":90");
    let log = log.map(record).concat() + &forged;
    world.write("clean.ndjson", format!("Filtering the log data using \"x\"\n{log}{{\"torn"));
    world.write("mailed.ndjson", format!("\u{feff}{}", log.replace('\n', "\r\n")));

    let listed = denials(&world, &["--from", "clean.ndjson"]);
    let brief: Vec<_> = listed
        .iter()
        .map(|d| json!([d["category"], d["target"], d["count"], d["suggestion"]]))
        .collect();
    let expected = json!([
        ["read", "/Users/kim/data/a", 500, {"access": "read", "path": "/Users/kim/data/a"}],
        ["write", "/dev/dtracehelper", 1, null],
        ["exec", "/Users/kim/x\u{9b}.dylib", 1, null],
        ["read", "/Users/kim/.ssh/id", 1, null],
    ]);
    assert_eq!(json!(brief), expected);
    assert_eq!(denials(&world, &["--from=mailed.ndjson"]), listed);
    assert!(
        !world.leash(&["denials", "--json", "--from", "clean.ndjson"]).stdout.contains('\u{9b}')
    );
}

#[test]
fn a_nested_sandbox_gets_advice_and_no_grant() {
    let world = World::new();
    world.write("log", record("Sandbox: sandbox-exec(8) deny(1) forbidden-sandbox-reinit"));
    let shown = world.leash(&["denials", "--from", "log"]).succeeds().stdout;
    assert!(shown.contains("Turn off the inner sandbox") && !shown.contains("Retry"), "{shown}");
}

#[test]
fn what_is_not_a_log_is_named_and_not_taken_for_an_empty_one() {
    let world = World::new();
    world.write("syslog.txt", "kernel: (Sandbox) Sandbox: wc(3) deny(1) file-read-data /a\n");
    world.write(
        "pretty.json",
        "[{\n  \"eventMessage\" : \"x\",\n  \"frames\" : [\n    {}\n  ]\n}]\n",
    );
    for name in ["syslog.txt", "pretty.json"] {
        world.leash(&["denials", "--from", name]).exits(1).says(name).says("--style ndjson");
    }
    world.leash(&["denials", "--from", "absent"]).exits(1).says("cannot read absent");
    for words in [&["--from"][..], &["--jsno"], &["--json", "--review"]] {
        world.leash(&[&["denials"], words].concat()).exits(2).prints("");
    }
}
