//! A private `HOME`, for an agent that has no variable to give it throwaway state.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use leash_policy::{Access, Policy, Tier};

use super::preset::Locator;
use crate::resolve::draft::Draft;

const XDG_FOLDERS: [(&str, &str); 4] = [
    ("XDG_CONFIG_HOME", ".config"),
    ("XDG_CACHE_HOME", ".cache"),
    ("XDG_DATA_HOME", ".local/share"),
    ("XDG_STATE_HOME", ".local/state"),
];

/// Mirrors the real home folder with links to what the run is granted there, so that git and the
/// toolchains work as ever. The kernel judges what a link leads to, so none grants anything.
#[derive(Clone, Debug)]
pub(super) struct PrivateHome {
    pub path: PathBuf,
    /// The agent's folders that start out empty, relative to the home folder.
    fresh: Vec<PathBuf>,
}

impl PrivateHome {
    /// Points `HOME` at a folder in which the agent's folders are empty, but for those that are `open`.
    pub fn plan(draft: &mut Draft, locator: Locator, open: &[PathBuf], temp: &Path) -> Self {
        let (path, home) = (temp.join("home"), draft.site.spelled_home());
        let mut fresh = Vec::new();
        for pattern in locator.agent.private() {
            let places = locator.places(pattern);
            let (Some(current), Some(usual)) = (places.first(), places.last()) else { continue };
            if open.contains(current) && current != usual {
                continue;
            }
            if !open.contains(usual) {
                fresh.extend(usual.strip_prefix(home).map(Path::to_owned));
            }
            let variable = pattern.split('/').next().and_then(|head| head.strip_prefix('$'));
            if let Some((name, folder)) =
                XDG_FOLDERS.iter().find(|(name, _)| Some(*name) == variable)
            {
                draft.environment.insert(name.into(), path.join(folder).into());
            }
        }
        draft.environment.insert("HOME".into(), path.clone().into());
        Self { path, fresh }
    }

    pub fn create(&self, real: &Path, policy: &Policy) -> io::Result<()> {
        for folder in &self.fresh {
            fs::create_dir_all(self.path.join(folder.parent().unwrap_or(folder)))?;
        }
        fs::create_dir_all(&self.path)?;
        let grants = policy.rules().iter().filter(|rule| rule.tier == Tier::Grant);
        let paths = grants.map(|rule| &rule.path).chain(policy.links.iter().map(|link| &link.path));
        let mut names = BTreeSet::new();
        for path in paths.filter_map(|path| path.strip_prefix(real).ok()) {
            self.link_names(real, path, policy, &mut names);
        }
        names.iter().try_for_each(|name| symlink(real.join(name), self.path.join(name)))
    }

    /// Adds the shortest start of `path` that has nothing to do with a fresh folder. A granted
    /// folder that holds a fresh one, such as `~/.cache`, is mirrored entry by entry.
    fn link_names(&self, real: &Path, path: &Path, policy: &Policy, names: &mut BTreeSet<PathBuf>) {
        if self.fresh.iter().any(|fresh| path.starts_with(fresh)) {
            return;
        }
        let unrelated = |start: &&Path| {
            start.parent().is_some() && !self.fresh.iter().any(|fresh| fresh.starts_with(start))
        };
        match path.ancestors().filter(unrelated).last() {
            Some(name) => drop(names.insert(name.to_owned())),
            None if policy.decide(Access::Read, &real.join(path)).allowed => {
                for entry in fs::read_dir(real.join(path)).into_iter().flatten().flatten() {
                    self.link_names(real, &path.join(entry.file_name()), policy, names);
                }
            }
            None => {}
        }
    }
}
