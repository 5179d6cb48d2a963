//! The CLI's archive, and `make install`.

use crate::support::{Ran, SECRET, World};
use crate::{VERSION, in_checkout, programs, tool};

#[test]
fn the_unpacked_archive_confines_a_command() {
    let world = World::new();
    let mut pack = tool(&world, in_checkout("packaging/archive"));
    Ran::from(pack.arg(programs()).arg("test").arg(world.path("~/my downloads"))).succeeds();
    world.shell(&format!("cd ~/'my downloads' && tar -xzf leash-{VERSION}-test.tar.gz"));
    let unpacked = world.path(format!("~/my downloads/leash-{VERSION}-test"));
    assert!(unpacked.join("share/doc/leash/LICENSE").is_file());

    let notes = world.write("~/notes", SECRET);
    let notes = notes.to_str().unwrap();
    let run = |program: &str, words: &[&str]| {
        Ran::from(world.command(unpacked.join("bin").join(program)).args(words))
    };
    run("leash", &["cat", notes]).is_refused().says("cat: ");
    run("leash", &["+r", notes, "cat", notes]).succeeds().prints(SECRET);
    run("leash-trace", &["--version"]).prints(&format!("leash-trace {VERSION}\n"));
}

#[test]
fn uninstalling_removes_what_was_installed_and_nothing_else() {
    let world = World::new();
    world.write("~/my prefix/bin/other", "");
    let install = |source: &std::path::Path| {
        let mut command = tool(&world, in_checkout("packaging/install"));
        Ran::from(command.arg(source).arg(world.path("~/my prefix")))
    };
    let files = || world.shell("cd ~/'my prefix' && find . -type f");

    install("nowhere".as_ref()).exits(1).says("make build");
    install(programs()).succeeds();
    install(programs()).succeeds();
    assert_eq!(files().lines().count(), 11, "{}", files());
    install("--remove".as_ref()).succeeds();
    assert_eq!(files(), "./bin/other\n");
}
