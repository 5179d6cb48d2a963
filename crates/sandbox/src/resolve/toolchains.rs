//! Grants the system and the installed toolchains, found with no child process.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use leash_policy::resolved::{ancestors, is_inside};
use leash_policy::{Access, Origin, Platform, Rights, Tier};

use super::draft::Draft;
use super::exposure::is_shared_temp;
use super::preset::{self, Expander, Preset};
use super::program;
use crate::paths::{Kind, Paths, Resolved};
use crate::site::Site;

/// The names of the toolchains whose programs are on `PATH`.
pub fn installed(site: &Site, platform: Platform) -> Vec<&'static str> {
    let folders = program_folders(site, &mut Paths::default());
    let found = preset::parts(platform).filter(|(_, part)| is_installed(part, &folders));
    let mut names: Vec<_> = found.map(|(name, _)| name).collect();
    names.dedup();
    names
}

/// The absolute folders on `PATH` that exist, each once.
fn program_folders(site: &Site, paths: &mut Paths) -> Vec<PathBuf> {
    let named = program::search_path(site.variable("PATH")).filter(|folder| folder.is_absolute());
    let found = named.map(|folder| paths.resolve(&folder)).filter(|at| at.kind == Kind::Folder);
    let mut folders: Vec<_> = found.map(|found| found.path).collect();
    folders.sort_unstable_by(|a, b| b.as_os_str().cmp(a.as_os_str()));
    folders.dedup();
    folders
}

fn is_installed(part: &Preset, folders: &[PathBuf]) -> bool {
    let is_found = |name| folders.iter().any(|folder| program::is_executable(&folder.join(name)));
    part.programs.iter().any(is_found)
}

pub(super) fn add(draft: &mut Draft, expander: &Expander) {
    let program_folders = &program_folders(draft.site, &mut draft.paths);
    for (name, part) in preset::parts(draft.platform) {
        let origin = Origin::Preset(name);
        Adding { draft, expander, program_folders, origin, installed: None }.part(part);
    }
    let mut seen = HashSet::default();
    for folder in
        program::search_path(draft.site.variable("PATH")).filter(|at| seen.insert(at.clone()))
    {
        add_search_folder(draft, &folder);
    }
}

/// Grants the installation that a `bin` folder belongs to, if a preset recognises one.
pub(super) fn add_installation(draft: &mut Draft, bin: &Path) {
    let Some(root) = bin.parent().filter(|_| bin.ends_with("bin")) else { return };
    if is_granted(draft, root) {
        return;
    }
    for (name, part) in preset::parts(draft.platform) {
        for prefix in part.prefixes {
            if draft.paths.resolve(&root.join(prefix.marker)).kind.exists() {
                for folder in prefix.folders {
                    let found = draft.paths.resolve(&root.join(folder));
                    add_programs(draft, found, Origin::Preset(name), "installed programs");
                }
            }
        }
    }
}

fn add_search_folder(draft: &mut Draft, folder: &Path) {
    let found = draft.paths.resolve(&draft.site.cwd.join(folder));
    if draft.exposure.suspect_link(&found).is_none() {
        add_installation(draft, &found.path);
        add_programs(draft, found, Origin::Default("folders on PATH"), "folders on PATH");
    } else {
        // It still leads somewhere if its target is granted in its own right.
        draft.keep_links(&found, false);
    }
}

fn is_granted(draft: &Draft, folder: &Path) -> bool {
    draft.rules.iter().any(|rule| {
        rule.tier == Tier::Grant && rule.rights.has(Access::Exec) && is_inside(folder, &rule.path)
    })
}

/// Programs that later run unconfined: executable, and not writable even under a broad grant.
fn add_programs(draft: &mut Draft, mut found: Resolved, origin: Origin, what: &'static str) {
    // Xcode's tools load frameworks from all over their application.
    let is_application = |folder: &&Path| folder.as_os_str().as_bytes().ends_with(b".app");
    if let Some(application) = ancestors(&found.path).filter(is_application).last() {
        found.path = application.to_owned();
    }
    let (site, path) = (draft.site, found.path.clone());
    if site.holds_home(&path) || is_shared_temp(&path) {
        return;
    }
    if draft.exposure.suspect_link(&found).is_some() {
        return;
    }
    let in_project = is_inside(&path, site.project()) && !site.holds_home(site.project());
    if !in_project && !is_inside(&site.cwd, &path) {
        draft.keep_links(&found, true);
        draft.restrict(Tier::Guard, &path, Rights::WRITE, Origin::Guard(what));
    }
    draft.offer_found(found, Access::Exec.granted(), origin);
}

struct Adding<'d, 'a> {
    draft: &'d mut Draft<'a>,
    expander: &'d Expander<'d>,
    program_folders: &'d [PathBuf],
    origin: Origin,
    /// Looked up only when a cache is missing.
    installed: Option<bool>,
}

impl Adding<'_, '_> {
    fn part(&mut self, part: &Preset) {
        let read_write = Rights::READ | Rights::WRITE;
        self.grant(part.read, Rights::READ);
        self.grant(part.run, Access::Exec.granted());
        self.grant(part.write, read_write);
        for pattern in part.installed {
            if let Some(found) = self.find(pattern) {
                add_programs(self.draft, found, self.origin.clone(), "installed programs");
            }
        }

        self.add_caches(part, part.cache, read_write);
        self.add_caches(part, part.cache_run, read_write | Rights::EXEC);
        for path in part.secret.iter().flat_map(|pattern| self.expander.expand_both(pattern)) {
            self.draft.restrict(Tier::Guard, &path, Rights::ALL, Origin::Guard("tokens"));
        }
    }

    fn grant(&mut self, patterns: &[&str], rights: Rights) {
        for pattern in patterns {
            if pattern.ends_with('*') {
                if let Some(path) = self.expander.expand(pattern) {
                    self.draft.offer_prefix(&path, rights, self.origin.clone());
                }
            } else if let Some(found) = self.find(pattern) {
                let home = &self.draft.site.home;
                if pattern.starts_with('/') && home.starts_with(&found.path) {
                    // A system folder that holds the home folder, such as /usr for /usr/home/me.
                    let except = Some(home.clone());
                    self.draft.grant(found, rights, self.origin.clone()).except = except;
                } else {
                    self.draft.offer_found(found, rights, self.origin.clone());
                }
            }
        }
    }

    fn add_caches(&mut self, part: &Preset, patterns: &[&str], rights: Rights) {
        for pattern in patterns {
            let Some(path) = self.expander.expand(pattern) else { continue };
            let is_missing = self.draft.paths.resolve(&path).kind == Kind::Absent;
            if is_missing && self.is_in_use(part) {
                match pattern.ends_with('/') {
                    true => self.draft.create(&path, Kind::Folder, 0o777),
                    false => self.draft.create(&path, Kind::File, 0o666),
                };
            }
            let granted = self.draft.offer(&path, rights, self.origin.clone());
            if let Some(cache) = granted.map(|rule| rule.path.clone()) {
                self.draft.exposure.add(&cache);
            }
        }
    }

    fn is_in_use(&mut self, part: &Preset) -> bool {
        let (site, expander) = (self.draft.site, self.expander);
        let exists = |sign: &&str| match expander.expand(sign) {
            Some(path) => path.exists(),
            None => [&site.cwd, site.project()].iter().any(|folder| folder.join(sign).exists()),
        };
        let look = || part.signs.iter().any(exists) || is_installed(part, self.program_folders);
        *self.installed.get_or_insert_with(look)
    }

    fn find(&mut self, pattern: &str) -> Option<Resolved> {
        let path: PathBuf = self.expander.expand(pattern)?;
        // Another platform's system folders are not this machine's, whatever their names.
        if pattern.starts_with('/') && Platform::HOST != Some(self.draft.platform) {
            return Some(Resolved { path, kind: Kind::Folder, links: Vec::new() });
        }
        Some(self.draft.paths.resolve(&path))
    }
}
