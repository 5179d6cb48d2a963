//! `leash config`.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Ran, SECRET, World};
use crate::{CONFIG, config};

fn shown(world: &World) -> Value {
    serde_json::from_str(&config(world, "show --json").succeeds().stdout).unwrap()
}

#[test]
fn every_form_edits_the_file_and_can_be_taken_back() {
    let world = World::new();
    world.config("# mine\n");
    for words in [
        "--global tool claude deny",
        "--global volume add ../data:/data:ro",
        "--global deny read .env",
        "tool claude allow",
        "volume disable ~/data",
        "volume add .dev",
        "env set A=b=c",
        "deny exec /usr/bin/curl",
        "host allow *.Example.com",
        "host deny ads.example.com:443",
    ] {
        config(&world, words).succeeds().prints("");
    }
    let expected = r#"# mine

[volumes]
claude = false
"~/data" = "/data:ro"

[leash.deny]
read = [".env"]

[projects."P"]
claude = true

[projects."P".volumes]
"~/data" = false
"./.dev" = "rw"

[projects."P".envvars]
A = "b=c"

[projects."P".deny]
exec = ["/usr/bin/curl"]

[projects."P".network]
allow = ["*.example.com"]
deny = ["ads.example.com:443"]
"#;
    assert_eq!(world.read(CONFIG).replace(world.project.to_str().unwrap(), "P"), expected);
    for words in [
        "tool claude ask --global",
        "--global volume remove ../data",
        "--global deny read ./.env --remove",
        "tool claude ask",
        "volume remove $HOME/data",
        "volume remove .dev",
        "env unset A",
        "deny exec /usr/bin/curl --remove",
        "host remove *.example.com",
        "host remove ads.example.com:443",
    ] {
        config(&world, words).succeeds();
    }
    let report = shown(&world);
    for list in ["volumes", "variables", "denies", "hosts"] {
        assert_eq!(report[list], json!([]), "{list}");
    }
    assert_eq!(report["agents"][0]["decision"], "ask");
}

#[test]
fn a_path_typed_in_a_subfolder_or_a_worktree_means_that_file() {
    let world = World::new();
    world.write("src/key", SECRET);
    world.init_git();
    world.shell("git worktree add -q ../fix");
    let mut deny = world.leash_command(&["config", "deny", "read", "key"]);
    Ran::from(deny.current_dir(world.path("~/fix/src"))).succeeds();
    assert!(world.read(CONFIG).contains(r#"read = ["./src/key"]"#));
    world.confined_in("~/fix", &[], "cat src/key").is_refused();
    world.confined(&[], "cat src/key").is_refused();
}

#[test]
fn show_cites_lines_and_masks_secrets() {
    let world = World::new();
    world.write("~/data/x", "");
    world.config(&format!(
        "[volumes]\n'~/data' = '/data'\n[leash.envvars]\nAPI_KEY = '{SECRET}'\nX = '/data/x'\n\
         [projects.'~/project'.envvars]\nAPI_KEY = '{SECRET}2'"
    ));
    let text = config(&world, "show").succeeds().stdout;
    for part in ["API_KEY=********", "overrides", "config.toml:4", "config.toml:7", "on macOS"] {
        assert!(text.contains(part), "{text}");
    }
    let report = shown(&world);
    assert_eq!(report["variables"][0]["overrides"][0]["origin"]["line"], 4);
    assert_eq!(report["variables"][1]["macos_value"], json!(world.path("~/data/x")));
    assert!(!text.contains(SECRET) && !report.to_string().contains(SECRET));
    assert!(!config(&world, "--global show").succeeds().stdout.contains("config.toml:7"));
}

#[test]
fn mistakes_change_nothing() {
    let world = World::new();
    world.config("# mine\n");
    for words in [
        "shwo",
        "tool cluade allow",
        "tool claude yes",
        "volume add a:r0",
        "env set A",
        "env set =1",
        "deny connect x",
        "host allow https://a.example",
        "--global volume disable ~/a",
        "path x",
        "env unset A --remove",
    ] {
        config(&world, words).exits(2);
    }
    config(&world, "env unset A").exits(1).says("--global");
    assert_eq!(world.read(CONFIG), "# mine\n");
    world.config("[volumes\n");
    config(&world, "--global env set A=1").exits(1).says("config.toml:1");
    assert_eq!(world.read(CONFIG), "[volumes\n");
}

#[test]
#[cfg(target_os = "linux")]
fn saving_a_rule_that_would_stop_runs_says_so_at_once() {
    let world = World::new();
    config(&world, "deny write dist").succeeds().says("won't start yet").says("Create it first");
    world.leash(&["true"]).exits(1).says("Create it first");

    world.write("dist/kept", "");
    assert!(!config(&world, "deny write dist").succeeds().stderr.contains("won't start"));
    world.leash(&["true"]).succeeds();
}

#[test]
fn edit_opens_the_file_and_checks_it_afterwards() {
    let world = World::new();
    config(&world, "path").prints(&format!("{}\n", world.path(CONFIG).display()));
    let editor = world.script("~/editor", "echo \"$1\" > \"$2\"");
    let edit = |text: &str| {
        let editor = format!("{} '{text}'", editor.display());
        Ran::from(world.leash_command(&["config", "edit"]).env("EDITOR", editor))
    };
    edit("[volumez]").exits(1).says("Did you mean `volumes`?");
    edit("[volumes]").succeeds().is_quiet();
}

#[test]
fn forty_processes_lose_no_edit() {
    let world = World::new();
    let start = |number| {
        let mut command = world.leash_command(&["config", "env", "set", &format!("V{number}=1")]);
        command.stderr(Stdio::null()).spawn().unwrap()
    };
    for mut child in (0..40).map(start).collect::<Vec<_>>() {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(shown(&world)["variables"].as_array().unwrap().len(), 40);
}

#[test]
fn a_kill_leaves_the_old_file_or_the_new() {
    let world = World::new();
    let old = format!("{}[leash.envvars]\n", "# padding\n".repeat(2000));
    for step in 0..40 {
        world.config(&old);
        let mut command = world.leash_command(&["config", "--global", "env", "set", "A=1"]);
        let mut child = command.stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(std::time::Duration::from_micros(500 * step));
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(["", "A = \"1\"\n"].contains(&world.read(CONFIG).strip_prefix(&old).unwrap()));
    }
    // The kernel kills this one for certain, in the middle of its write.
    world.config(&old);
    let leash = world.program("leash");
    world.shell(&format!("ulimit -f 1; ! '{}' config env set A=1", leash.display()));
    assert_eq!(world.shell("ls -A ~/.config/leash").lines().count(), 2);
    assert_eq!(world.read(CONFIG), old);

    config(&world, "env set B=1").succeeds();
    assert_eq!(world.shell("ls -A ~/.config/leash"), "config.toml\n");
}
