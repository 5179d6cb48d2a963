use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::thread;

use leash_config::{Scope, apply};

use crate::{Home, set};

fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

#[test]
fn a_new_file_is_private() {
    let home = Home::with("");
    fs::remove_dir_all(home.path.join(".config")).unwrap();
    home.edit(&Scope::Global, set("A", "1"));
    assert_eq!(mode(&home.context.config_file()), 0o600);
    assert_eq!(mode(&home.context.config_dir()), 0o700);
    assert_eq!(fs::read_dir(home.context.config_dir()).unwrap().count(), 1);
}

#[test]
fn a_chain_of_links_and_the_mode_survive() {
    let home = Home::with("# mine\n");
    let (file, real) = (home.context.config_file(), home.folder("dotfiles").join("leash.toml"));
    fs::rename(&file, &real).unwrap();
    fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
    home.link("hop", "dotfiles/leash.toml");
    std::os::unix::fs::symlink("../../hop", &file).unwrap();
    home.edit(&Scope::Global, set("A", "1"));
    assert!(file.is_symlink() && home.path.join("hop").is_symlink());
    assert_eq!(fs::read_to_string(&real).unwrap(), "# mine\n\n[leash.envvars]\nA = \"1\"\n");
    assert_eq!(mode(&real), 0o640);
}

#[test]
fn forty_concurrent_edits_lose_none() {
    let home = &Home::with("");
    thread::scope(|threads| {
        for number in 0..40 {
            threads.spawn(move || home.edit(&home.app(), set(&format!("V{number}"), "1")));
        }
    });
    assert_eq!(home.in_app().variables.len(), 40);
}

#[test]
fn a_broken_or_read_only_file_is_left_alone() {
    for (text, mode) in [("[volumes\n", 0o600), ("[volumez]\n", 0o600), ("# mine\n", 0o400)] {
        let home = Home::with(text);
        fs::set_permissions(home.context.config_file(), Permissions::from_mode(mode)).unwrap();
        let error = apply(&home.context, &Scope::Global, &[set("A", "1")]).unwrap_err();
        assert!(!error.is_usage());
        assert_eq!(home.text(), text);
    }
}
