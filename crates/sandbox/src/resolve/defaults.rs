//! What every run may write, and the guards that every run has.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use leash_policy::resolved::is_inside;
use leash_policy::text::short_path;
use leash_policy::{Extent, Origin, Platform, Rights, Tier};

use super::draft::Draft;
use super::preset::{Expander, GUARDS, Guard};
use crate::agents;
use crate::paths::Kind;

pub(super) fn add_grants(draft: &mut Draft, expander: &Expander, temp: &Path) {
    let (site, read_write) = (draft.site, Rights::READ | Rights::WRITE);
    let home = draft.paths.resolve(site.spelled_home());
    draft.keep_links(&home, false);

    let cwd = draft.paths.resolve(&site.cwd);
    draft.grant(cwd, Rights::ALL, Origin::Default("the working directory")).lifts_guards = false;
    draft.exposure.add(site.project());
    if site.holds_home(&site.cwd) {
        draft.warnings.push(format!(
            "started in {}, so the command can read and change your whole home folder except \
             guarded paths. Start it in a project's folder instead",
            short_path(&site.cwd, &site.home)
        ));
    }

    let shared = draft.paths.resolve(Path::new("/tmp"));
    if shared.kind.exists() {
        draft.exposure.add(&shared.path);
        let holds_home = site.holds_home(&shared.path) && site.home != shared.path;
        let rule = draft.grant(shared, read_write, Origin::Default("/tmp"));
        rule.except = holds_home.then(|| site.home.clone());
    }

    // Tools that follow the XDG convention use ~/.cache on macOS too.
    let mut caches: Vec<_> =
        ["$CACHE", "$XDG_CACHE_HOME"].iter().filter_map(|cache| expander.expand(cache)).collect();
    caches.dedup();
    for cache in caches {
        draft.create(&cache, Kind::Folder, 0o700);
        let granted = draft.offer(&cache, read_write, Origin::Default("the cache folder"));
        if let Some(cache) = granted.map(|rule| rule.path.clone()) {
            draft.exposure.add(&cache);
        }
    }

    // Programs open the root folder in passing, and ttyname() finds a terminal by listing /dev.
    for listed in ["/", "/dev"] {
        let folder = draft.paths.resolve(Path::new(listed));
        draft.grant(folder, Rights::READ, Origin::Preset("system")).extent = Extent::Entry;
    }

    let own = draft.paths.resolve(temp);
    draft.paths.assume(&own.path, Kind::Folder);
    if let Some(all) = own.path.parent() {
        draft.restrict(Tier::Guard, all, Rights::ALL, Origin::Guard("other runs' TMPDIR"));
    }
    let origin = Origin::Default("the private TMPDIR");
    draft.grant(own, Rights::ALL, origin).lifts_guards = true;
}

/// Bun, which agents are built with, gives up if it can't list each folder above the working
/// directory. On Linux those folders are there already, holding only what is granted.
pub(super) fn add_folders_above(draft: &mut Draft, command: &[OsString]) {
    let name = command.first().and_then(|program| Path::new(program).file_name());
    let is_bun = name.is_some_and(|name| name == "bun" || name == "bunx");
    if draft.platform != Platform::MacOs || !(is_bun || agents::name_of(command).is_some()) {
        return;
    }
    let site = draft.site;
    for folder in site.cwd.ancestors().skip(1) {
        let found = draft.paths.resolve(folder);
        let rule = draft.grant(found, Rights::READ, Origin::Default("the names in folders above"));
        (rule.extent, rule.lifts_guards) = (Extent::Entry, false);
    }
}

pub(super) fn add_guards(draft: &mut Draft, expander: &Expander) {
    add_each(draft, expander, GUARDS.unreadable, Rights::ALL);
    add_each(draft, expander, GUARDS.unwritable, Rights::WRITE);
    for folder in project_folders(draft) {
        let origin = Origin::Guard("agents' project settings");
        draft.restrict(Tier::Guard, &folder.join(".mcp.json"), Rights::WRITE, origin);
    }
}

/// The folders whose settings an agent would load if it were started for this project.
pub(crate) fn project_folders(draft: &Draft) -> Vec<PathBuf> {
    let mut folders = vec![draft.site.cwd.clone(), draft.site.project().to_owned()];
    folders.dedup();
    folders
}

fn add_each(draft: &mut Draft, expander: &Expander, guards: &'static [Guard], rights: Rights) {
    for guard in guards {
        let origin = Origin::Guard(guard.what);
        for pattern in guard.paths_on(draft.platform) {
            for path in expander.expand_both(pattern) {
                match pattern.ends_with('*') {
                    true => draft.guard_prefix(&path, rights, origin.clone()),
                    false => draft.restrict(Tier::Guard, &path, rights, origin.clone()),
                }
            }
        }
    }
}

/// Leash's config, state and programs. Comes last, since it looks at the grants.
pub(super) fn add_own_files(draft: &mut Draft, programs: &[PathBuf]) {
    let context = draft.site.context();
    for (folder, what) in
        [(context.config_dir(), "Leash's config"), (context.state_dir(), "Leash's state")]
    {
        let found = draft.paths.resolve(&folder);
        let covered = draft.rules.iter().any(|rule| {
            let left_out = rule.except.as_ref().is_some_and(|left| found.path.starts_with(left));
            let is_tree = rule.tier == Tier::Grant && rule.extent == Extent::Tree;
            is_tree && is_inside(&found.path, &rule.path) && !left_out
        });
        if covered {
            draft.create(&found.path, Kind::Folder, 0o700);
        }
        draft.restrict(Tier::Own, &folder, Rights::ALL, Origin::Guard(what));
    }
    // The file may be a link to somewhere else.
    draft.restrict(Tier::Own, &context.config_file(), Rights::ALL, Origin::Guard("Leash's config"));
    for program in programs {
        if draft.platform == Platform::MacOs || draft.paths.resolve(program).kind.exists() {
            draft.restrict(Tier::Own, program, Rights::WRITE, Origin::Guard("Leash's programs"));
        }
    }
}
