//! Full and read-only disks, and a kernel without a feature, in namespaces of the test's own.

use crate::support::{Ran, World};

/// Runs `script` as the root of new namespaces, with a small disk at `~/disk` for config and state.
fn with_small_disk(world: &World, script: &str) -> Ran {
    // As that root, an ordinary user needs a /var/tmp without the real root's folder in it.
    let script = format!(
        "mount -t tmpfs none /var/tmp; mkdir ~/disk; mount -t tmpfs -o size=64k none ~/disk
        export XDG_CONFIG_HOME=~/disk/config XDG_STATE_HOME=~/disk/state; {script}"
    );
    let mut unshare = world.command("unshare");
    unshare.args(["-Urm", "sh", "-ec", &script]);
    Ran::from(unshare.env("LEASH", world.program("leash")))
}

fn world() -> World {
    World::under("/tmp")
}

const SPOILERS: [(&str, &str); 2] = [
    ("cat /dev/zero > ~/disk/filler 2>/dev/null || true", "Free some space"),
    ("mount -o remount,ro,bind ~/disk", "Make the disk writable"),
];

#[test]
fn a_save_that_the_disk_refuses_loses_no_setting() {
    for (spoil, advice) in SPOILERS {
        let script = format!(
            "$LEASH config env set KEPT=1 2>/dev/null; ls -A ~/disk/config/leash > before; {spoil}
            $LEASH config env set LOST=1 || echo failed
            ls -A ~/disk/config/leash | cmp before
            $LEASH sh -c 'echo $KEPT$LOST'"
        );
        let ran = with_small_disk(&world(), &script).succeeds().prints("failed\n1\n").says(advice);
        assert_eq!(ran.stderr.lines().count(), 1, "{ran:#?}");
    }
}

#[test]
fn a_journal_that_the_disk_refuses_costs_one_warning() {
    for (spoil, advice) in SPOILERS {
        let script = format!(
            "echo decoy > ~/notes; $LEASH-trace true 2>/dev/null; {spoil}
            $LEASH-trace --trace-file - sh -c 'cat ~/notes 2>/dev/null || echo refused'"
        );
        let ran = with_small_disk(&world(), &script).succeeds().prints("refused\n");
        let ran = ran.says("/notes\n").says(advice);
        assert_eq!(ran.stderr.matches("warning").count(), 1, "{ran:#?}");
    }
}

#[test]
fn a_read_only_home_costs_only_the_caches() {
    let world = world();
    world.script("~/bin/cargo", "echo ran");
    let script = "mount --rbind ~ ~; mount -o remount,bind,ro ~; cd ~/project
        PATH=~/bin:$PATH $LEASH cargo";
    with_small_disk(&world, script).succeeds().prints("ran\n").is_quiet();
}

#[test]
fn without_a_kind_of_namespace_nothing_starts() {
    for kind in ["user", "mnt", "pid", "ipc", "net"] {
        let (world, limit) = (world(), format!("max_{kind}_namespaces"));
        let script = format!(
            "$LEASH --no-network touch before; echo 0 > /proc/sys/user/{limit}
            $LEASH --no-network touch after"
        );
        let ran = with_small_disk(&world, &script).exits(1).says(&limit);
        assert_eq!(ran.stderr.lines().count(), 1, "{ran:#?}");
        assert!(world.path("before").exists() && !world.path("after").exists());
    }
}
