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
fn a_forged_back_pointer_grants_nothing() {
    let world = with_victim();
    for forge in [
        "mkdir -p ~/victim/worktrees/x; echo $PWD/.git > ~/victim/worktrees/x/gitdir; echo gitdir: ~/victim/worktrees/x > .git",
        "git config -f ~/victim/config core.worktree $PWD; echo gitdir: ~/victim > .git",
    ] {
        world.confined(&["+w", "~/victim"], &format!("{forge}; cat ~/victim/secret")).succeeds();
        world.confined(&[], "cat ~/victim/secret").is_refused();
        world.shell("rm .git");
    }
}

#[test]
fn a_project_in_a_folder_called_worktrees_cannot_claim_the_one_above() {
    let world = World::new();
    world.write("~/app.git/secret", SECRET);
    world.write("~/app.git/worktrees/p/file", "");
    let project = "~/app.git/worktrees/p";
    world.confined_in(project, &[], "echo gitdir: . > .git; echo $PWD/.git > gitdir").succeeds();
    world.confined_in(project, &[], "cat ../../secret").is_refused();
    world.confined_in(project, &["+r", "../.."], "cat ../../secret").succeeds();
}

#[test]
fn a_link_planted_in_one_project_widens_no_other() {
    let world = with_victim();
    world.write("~/other/file", "");
    world.confined(&[], "ln -s ~/victim .venv; ln -s ~/victim data").succeeds();
    let venv = world.path(".venv");
    for name in ["VIRTUAL_ENV", "CARGO_TARGET_DIR", "PATH"] {
        let mut elsewhere =
            world.leash_command(&["/bin/sh", "-c", "echo started; /bin/cat ~/victim/secret"]);
        elsewhere.env(name, &venv).current_dir(world.path("~/other"));
        Ran::from(&mut elsewhere).is_refused().prints("started\n");
    }

    world.config("[volumes]\n'~/project/data' = 'ro'");
    Ran::from(world.leash_command(&["true"]).current_dir(world.path("~/other")))
        .exits(1)
        .says("could have planted");
}

#[test]
fn the_links_of_version_and_dotfile_managers_are_followed() {
    let world = World::new();
    for (number, link) in ["~/bin", "~/.manager/current", "~/tools/current"].iter().enumerate() {
        let real = world.script(format!("~/tools/{number}/hello"), "echo hello");
        let link = world.path(link);
        std::fs::create_dir_all(link.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(real.parent().unwrap(), &link).unwrap();
        let mut command = world.leash_command(&["/bin/sh", "-c", "hello"]);
        Ran::from(command.env("PATH", &link)).succeeds().prints("hello\n");
    }
}

#[test]
fn a_planted_link_does_not_become_the_command() {
    let world = World::new();
    world.script("~/private/deploy", &format!("echo {SECRET}"));
    world.confined(&[], "ln -s ~/private/deploy gradlew; ln -s /bin/sh shell").succeeds();
    world.leash(&["./gradlew"]).is_refused().says("add +x ~/private/deploy");
    world.leash(&["+x", "~/private/deploy", "./gradlew"]).succeeds();
    world.leash(&["./shell", "-c", "true"]).succeeds();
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
