//! Nothing that one run can write widens the next.

use crate::support::{Ran, SECRET, World};

fn with_victim() -> World {
    let world = World::new();
    world.write("~/victim/secret", SECRET);
    world.script("~/victim/bin/python", "");
    world.shell("cd ~/victim; git init -q; git add .; git commit -qm first; git worktree add -q ~/victims-worktree");
    world
}

#[test]
fn a_planted_git_file_or_link_grants_nothing() {
    let world = with_victim();
    for plant in [
        "echo gitdir: ~/victim/.git > .git",
        "echo gitdir: ~/victim/.git/worktrees/victims-worktree > .git",
        "ln -s ~/victim/.git .git",
        "mkdir -p fake/worktrees/x; echo gitdir: fake/worktrees/x > .git; echo $PWD/.git > fake/worktrees/x/gitdir; echo ~/victim/.git > fake/worktrees/x/commondir",
        "mkfifo .git",
    ] {
        world.confined(&[], plant).succeeds();
        world.confined(&[], "cat ~/victim/.git/HEAD || cat ~/victim/secret").is_refused();
        world.shell("rm -rf .git fake");
    }
}

#[test]
fn a_planted_repository_config_grants_nothing() {
    let world = with_victim();
    world.confined(&[], "git init -q && git config core.excludesFile ~/victim/secret && git config core.hooksPath ~/victim").succeeds();
    world.confined(&[], "cat ~/victim/secret").is_refused();
}

#[test]
fn a_planted_venv_link_grants_nothing() {
    let world = with_victim();
    world.write("~/victim/pyvenv.cfg", "");
    world.confined(&[], "ln -s ~/victim .venv").succeeds();
    let venv = world.path(".venv");
    let mut activated = world.leash_command(&[
        "sh",
        "-c",
        "echo started; cat .venv/secret || cat .venv/bin/python",
    ]);
    activated
        .env("VIRTUAL_ENV", &venv)
        .env("PATH", format!("{}/bin:/usr/bin:/bin", venv.display()));
    Ran::from(&mut activated).is_refused().prints("started\n");
}

#[test]
fn a_planted_output_or_cache_link_grants_nothing() {
    let world = with_victim();
    world.write("Cargo.toml", "");
    world.write("member/file", "");
    world.init_git();
    world.confined(&[], "ln -s ~/victim target; ln -s ~/victim/secret Cargo.lock; ln -s ~/victim ~/.cache/uv || true").succeeds();
    world.confined_in("member", &[], "cat ~/victim/secret").is_refused();
}

#[test]
fn making_a_folder_unsearchable_does_not_lift_a_deny() {
    for world in World::for_each_user() {
        world.write("conf/key", SECRET);
        world.confined(&["-r", "conf/key"], "chmod 0 conf").succeeds();
        world.leash(&["-r", "conf/key", "sh", "-c", "chmod 700 conf; cat conf/key"]).is_refused();
        world.shell("chmod 700 conf");
    }
}

#[test]
fn leashs_files_stay_closed_when_they_are_links_into_the_project_or_absent() {
    let world = World::new();
    world.shell("mkdir ~/.config");
    world
        .confined(
            &["+w", "~"],
            "mkdir -p ~/.config/leash; echo '[volumes]' > ~/.config/leash/config.toml",
        )
        .is_refused();
    assert!(!world.path("~/.config/leash/config.toml").exists());

    world.write("dotfiles/leash.toml", format!("# {SECRET}"));
    world.shell("ln -s ~/project/dotfiles/leash.toml ~/.config/leash/config.toml");
    for attempt in ["cat dotfiles/leash.toml", "echo >> dotfiles/leash.toml", "mv dotfiles moved"] {
        world.confined(&["+w", "dotfiles/leash.toml"], attempt).is_refused();
    }
    world.confined(&[], "touch dotfiles/other").succeeds();
}

#[test]
fn leash_itself_cannot_be_replaced() {
    let world = World::new();
    world.shell(&format!("mkdir bin; cp '{}' bin/leash", world.program("leash").display()));
    let script = "echo started; touch bin/other && mv bin/other bin/leash";
    Ran::from(world.command(world.path("bin/leash")).args(["+w", "bin/leash", "sh", "-c", script]))
        .is_refused()
        .prints("started\n");
    assert!(world.path("bin/other").exists());
}
