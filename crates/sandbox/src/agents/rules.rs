//! The rules for agents' folders.

use std::path::{Path, PathBuf};

use leash_policy::{Access, Origin, Platform, Rights, Tier};

use super::preset::Locator;
use crate::paths::Kind;
use crate::resolve::defaults::project_folders;
use crate::resolve::draft::Draft;

const KEYCHAIN_WRITE: [&str; 2] = ["~/Library/Keychains", "$USER_CACHE/mds"];
const KEYCHAIN_READ: [&str; 4] = [
    "/Library/Keychains",
    "/private/var/db/mds",
    "/Library/Preferences/com.apple.security.plist",
    "~/Library/Preferences/com.apple.security.plist",
];

/// Closes the agent's folders, but for those that are `open`.
pub(super) fn guard_folders(draft: &mut Draft, locator: Locator, open: &[PathBuf]) {
    let (agent, origin) = (locator.agent, Origin::Guard("agents' own folders"));
    let patterns = agent.private().chain(agent.excluded);
    for path in patterns.flat_map(|pattern| locator.places(pattern)) {
        if !open.contains(&path) && !draft.site.holds_home(&path) {
            draft.restrict(Tier::Guard, &path, Rights::ALL, origin.clone());
        }
    }
    for path in locator.siblings().iter().filter(|path| !open.contains(path)) {
        draft.guard_prefix(path, Rights::ALL, origin.clone());
        // The file may be a link into a folder of dotfiles.
        draft.restrict(Tier::Guard, path, Rights::ALL, origin.clone());
    }
    for path in locator.current(agent.installed) {
        draft.restrict(Tier::Guard, &path, Rights::WRITE, Origin::Guard("agents' programs"));
    }
}

/// Hooks and servers named there would run unconfined the next time that the agent starts.
pub(super) fn guard_project_settings(draft: &mut Draft, locator: Locator) {
    for folder in project_folders(draft) {
        for name in locator.agent.project {
            let origin = Origin::Guard("agents' project settings");
            draft.restrict(Tier::Guard, &folder.join(name), Rights::WRITE, origin);
        }
    }
}

/// Lets the agent run its own programs, approved or not.
pub(super) fn grant_programs(draft: &mut Draft, locator: Locator) {
    // An approved agent could have left a link in its folders.
    for folder in locator.current(locator.agent.private()) {
        let folder = draft.paths.resolve(&folder).path;
        draft.exposure.add(&folder);
    }
    for path in locator.current(locator.agent.installed) {
        grant_existing(draft, &path, Access::Exec.granted(), Origin::Preset(locator.agent.name));
    }
}

/// Grants those of an approved agent's folders that exist, and returns them.
pub(super) fn grant_folders(
    draft: &mut Draft,
    locator: Locator,
    create: bool,
    origin: &Origin,
) -> Vec<PathBuf> {
    let agent = locator.agent;
    for path in locator.current(agent.state.iter().filter(|_| create).chain(agent.caches)) {
        draft.create(&path, Kind::Folder, 0o700);
    }
    let mut folders = locator.current(agent.private());
    // Agents keep hooks, helper programs and sockets there.
    folders.retain(|path| grant_existing(draft, path, Rights::ALL, origin.clone()));
    folders
}

/// Grants the sibling file, and on macOS the locks and temporary files of it and of `folder`.
pub(super) fn grant_siblings(draft: &mut Draft, file: &Path, folder: &Path, origin: &Origin) {
    let (rights, origin) = (Rights::READ | Rights::WRITE, origin.clone());
    if draft.platform == Platform::MacOs {
        draft.offer_prefix(file, rights, origin.clone());
        // As a folder in its own right the lock would be pinned, and could never be released.
        draft.offer_prefix(&folder.with_added_extension("lock"), rights, origin);
    } else {
        grant_existing(draft, file, rights, origin);
    }
}

pub(super) fn grant_keychain(draft: &mut Draft, locator: Locator) {
    draft.keychain = true;
    let writable = KEYCHAIN_WRITE.map(|pattern| (pattern, Rights::READ | Rights::WRITE));
    for (pattern, rights) in writable.into_iter().chain(KEYCHAIN_READ.map(|p| (p, Rights::READ))) {
        if let Some(path) = locator.expander.expand(pattern) {
            draft.offer(&path, rights, Origin::Preset(locator.agent.name));
        }
    }
}

fn grant_existing(draft: &mut Draft, path: &Path, rights: Rights, origin: Origin) -> bool {
    let found = draft.paths.resolve(path);
    found.kind.exists() && draft.offer_found(found, rights, origin).is_some()
}
