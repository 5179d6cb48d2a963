//! Finds the command's program, and grants it.

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use leash_policy::{Access, Origin};

use super::draft::Draft;
use super::toolchains;

/// What `execvp` searches when `PATH` is unset.
const DEFAULT_PATH: &str = "/usr/bin:/bin";

pub(super) fn search_path(path: Option<&OsStr>) -> impl Iterator<Item = PathBuf> {
    std::env::split_paths(path.unwrap_or(OsStr::new(DEFAULT_PATH)))
}

/// The first executable file called `name` in the absolute folders of `path`.
pub fn search(name: &OsStr, path: Option<&OsStr>) -> Option<PathBuf> {
    let folders = search_path(path).filter(|folder| folder.is_absolute());
    folders.map(|folder| folder.join(name)).find(|file| is_executable(file))
}

/// Finds the program as a shell would.
pub(super) fn add(draft: &mut Draft, name: &OsStr) -> Option<PathBuf> {
    let cwd = &draft.site.cwd;
    let program = if name.as_encoded_bytes().contains(&b'/') {
        Some(cwd.join(name)).filter(|file| file.exists())?
    } else {
        let path = draft.environment.get(OsStr::new("PATH")).map(|path| path.as_os_str());
        search_path(path).map(|dir| cwd.join(dir).join(name)).find(|file| is_executable(file))?
    };
    if is_executable(&program) {
        grant(draft, &program);
    }
    Some(program)
}

fn grant(draft: &mut Draft, program: &Path) {
    let (origin, rights) = (Origin::Default("the command itself"), Access::Exec.granted());
    let found = draft.paths.resolve(program);
    // A link in the project may have been planted, so it opens nothing that was closed.
    if draft.exposure.escaping_link(&found).is_some() {
        if !draft.exposure.covers(&found.path) {
            return draft.keep_links(&found, false);
        }
    } else {
        let is_modules = |folder: &&Path| folder.ends_with("node_modules");
        if let Some(modules) = found.path.ancestors().filter(is_modules).last() {
            draft.offer(modules, rights, origin.clone());
        }
        if let Some(bin) = found.path.parent() {
            toolchains::add_installation(draft, bin);
        }
    }
    draft.grant(found, rights, origin);
}

pub(super) fn is_executable(file: &Path) -> bool {
    file.metadata().is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
}
