//! A private `HOME`, for an agent that has no variable to give it throwaway state.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use super::preset::Locator;
use crate::resolve::draft::Draft;

const XDG_FOLDERS: [(&str, &str); 4] = [
    ("XDG_CONFIG_HOME", ".config"),
    ("XDG_CACHE_HOME", ".cache"),
    ("XDG_DATA_HOME", ".local/share"),
    ("XDG_STATE_HOME", ".local/state"),
];

/// Mirrors the real home folder with links, so that what is granted there works as ever, and what is
/// not is refused and reported. The kernel judges what a link leads to, so none grants anything.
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

    pub fn create(&self, real: &Path) -> io::Result<()> {
        fs::create_dir_all(&self.path)?;
        for folder in &self.fresh {
            fs::create_dir_all(self.path.join(folder.parent().unwrap_or(folder)))?;
        }
        self.mirror(real, Path::new(""))
    }

    /// A folder that holds a fresh one, such as `~/.cache`, is mirrored entry by entry.
    fn mirror(&self, real: &Path, folder: &Path) -> io::Result<()> {
        for entry in fs::read_dir(real.join(folder)).into_iter().flatten().flatten() {
            let name = folder.join(entry.file_name());
            match self.fresh.iter().find(|fresh| fresh.starts_with(&name)) {
                None => symlink(entry.path(), self.path.join(name))?,
                Some(fresh) if *fresh != name => self.mirror(real, &name)?,
                Some(_) => {}
            }
        }
        Ok(())
    }
}
