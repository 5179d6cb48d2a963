//! `--worktree`.

use crate::support::{SECRET, World};

const IN_FIX: [&str; 2] = ["--worktree", "fix"];

fn repository() -> World {
    let world = World::new();
    world.init_git();
    world
}

#[test]
fn it_is_made_beside_the_repository_detached_and_resumed() {
    for world in World::for_each_user() {
        world.init_git();
        let work =
            "echo new > file && git add file && git commit -qm fix && git pack-refs --all && pwd";
        let path = world.path("~/fix");
        let ran = world.confined(&IN_FIX, work).succeeds().prints(&format!("{}\n", path.display()));
        ran.says(path.to_str().unwrap()).says("git worktree remove ~/fix");
        assert_eq!(
            world.shell("git -C ~/fix branch --show-current; git -C ~/fix log -1 --format=%s"),
            "fix\n"
        );
        world.confined(&IN_FIX, "cat file").succeeds().prints("new\n").says("resuming");
    }
}

#[test]
fn the_original_stays_read_only_even_under_tmp() {
    let world = World::new();
    let shared = tempfile::tempdir_in("/tmp").unwrap();
    let under_tmp = shared.path().join("repository");
    world.init_git();
    world.shell(&format!("git clone -q . {}", under_tmp.display()));
    for original in [&world.project, &under_tmp].map(|folder| folder.to_str().unwrap()) {
        let read = format!("git commit -q --allow-empty -m a && cat {original}/README");
        world.confined_in(original, &IN_FIX, &read).succeeds().prints("hello\n");
        for file in
            ["README", "new", ".git/config", ".git/hooks/pre-commit", ".git/HEAD", ".git/index"]
        {
            world
                .confined_in(original, &IN_FIX, &format!("echo >> {original}/{file}"))
                .is_refused();
        }
    }
}

#[test]
fn the_projects_own_volumes_leave_the_original_read_only() {
    let world = repository();
    world.write("ignored/file", "kept");
    world.config(
        "[projects.'~/project']\nvolumes = { '.' = '/leash-test', './ignored' = 'rw' }\n\
         envvars.ROOT = '/leash-test'",
    );
    let script = "echo changed > $ROOT/README && cat README ../project/ignored/file";
    world.confined(&IN_FIX, script).succeeds().prints("changed\nkept");
    for file in ["README", "ignored/file"] {
        world.confined(&IN_FIX, &format!("echo >> ../project/{file}")).is_refused();
    }
    assert_eq!(world.read("README"), "hello\n");
}

#[test]
fn a_deny_holds_for_both_copies() {
    let world = World::new();
    world.write("key", SECRET);
    world.init_git();
    world
        .confined(&["-r", "key", "--worktree", "fix"], "cat key || cat ../project/key")
        .is_refused();
    world.confined(&IN_FIX, "cat key").succeeds();
}

#[test]
fn any_other_existing_path_is_an_error() {
    let world = repository();
    world.shell("mkdir ~/plain; git clone -q . ~/other; git -C ~/other worktree add -q ~/theirs; ln -s nowhere ~/link");
    for name in ["plain", "other", "theirs", "link", "project"] {
        world
            .leash(&["--worktree", name, "--", "true"])
            .exits(2)
            .says("is not a worktree of this repository");
    }
    world
        .leash_command(&["--worktree", "x", "--", "true"])
        .current_dir(world.path("~/plain"))
        .output()
        .map(crate::support::Ran::from)
        .unwrap()
        .exits(2)
        .says("not in a");
}

#[test]
fn a_failed_start_leaves_no_worktree() {
    let world = repository();
    world.leash(&["--worktree", "fix", "--", "no-such-program"]).exits(1);
    world.leash(&["--worktree", "fix", "+r", "absent", "--", "true"]).exits(1);
    world.leash(&["--worktree", "fix", "--print-profile", "--", "true"]).succeeds();
    assert!(!world.path("~/fix").exists());
    assert_eq!(world.shell("git worktree list").lines().count(), 1);

    world.leash(&["--worktree", "fix", "--", "false"]).exits(1);
    world.leash(&["--worktree", "fix", "--", "no-such-program"]).exits(1);
    assert!(world.path("~/fix/README").exists());
}

#[test]
fn no_hook_runs_unconfined() {
    let world = repository();
    world.script(".git/hooks/post-checkout", "touch ~/hooked");
    world.confined(&IN_FIX, "true").succeeds();
    assert!(!world.path("~/hooked").exists());
}

#[test]
fn filters_run_confined_and_guarded_files_are_checked_out() {
    let world = World::new();
    world.write(".mcp.json", "{}");
    world.write(".gitattributes", "README filter=planted");
    world.write("~/notes", SECRET);
    world.init_git();
    world.shell("git config filter.planted.smudge 'echo filtered; cat ~/notes; touch ~/ran; true'");
    world.confined(&IN_FIX, "cat README .mcp.json").succeeds().prints("filtered\n{}");
    assert!(!world.path("~/ran").exists());
}

#[test]
fn a_failed_checkout_says_why_and_leaves_nothing() {
    let world = World::new();
    world.write(".gitattributes", "README filter=remote");
    world.init_git();
    world.shell("git config filter.remote.smudge false; git config filter.remote.required true");
    world.leash(&["--worktree", "fix", "--", "true"]).exits(2).says("filter remote failed");
    assert!(!world.path("~/fix").exists());
    assert_eq!(world.shell("git worktree list").lines().count(), 1);
}
