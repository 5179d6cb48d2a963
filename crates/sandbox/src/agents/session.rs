//! An agent's temporary state, from the launch to the exit.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use leash_policy::text::printable;
use leash_policy::{Access, Tier};

use super::copy::WorkingCopy;
use crate::Error;
use crate::plan::Plan;
use crate::site::Variables;
use crate::temp::{self, TempFolder};

const MAX_LOST_NAMES: usize = 5;

pub(crate) struct Session(Option<ScratchHome>);

/// A writable folder in the home folder's place, for the working copy and the names beside it.
struct ScratchHome {
    path: PathBuf,
    file_name: OsString,
    copy: WorkingCopy,
    _folder: TempFolder,
}

impl Session {
    /// Call this once the run's temporary folder exists.
    pub fn start(plan: &Plan, _: &mut Variables) -> Result<Self, Error> {
        if let Some(folder) = &plan.agent.throwaway {
            fs::create_dir(folder).map_err(|cause| Error::at("create", folder, cause))?;
        }
        if let Some(home) = &plan.agent.private_home {
            let created = home.create(&plan.site.home, &plan.policy);
            created.map_err(|cause| Error::at("create", &home.path, cause))?;
        }
        let Some(file) = &plan.agent.copied else { return Ok(Self(None)) };
        let host = plan.paths.clone().resolve(file).path;
        // The file may be a link to one of Leash's own.
        if plan.policy.decide(Access::Write, &host).rule.is_some_and(|rule| rule.tier <= Tier::Deny)
        {
            return Ok(Self(None));
        }
        let path = temp::choose()?;
        let _folder = TempFolder::create(&path)?;
        let copy = WorkingCopy::take(file, host, &path)?;
        let file_name = file.file_name().unwrap_or_default().to_owned();
        Ok(Self(Some(ScratchHome { path, file_name, copy, _folder })))
    }

    /// On Linux, a host folder to show as a writable home folder, with the grants mounted in it.
    #[cfg(target_os = "linux")]
    pub fn scratch_home(&self) -> Option<&Path> {
        self.0.as_ref().map(|scratch| scratch.path.as_path())
    }

    /// Returns lines for the user.
    pub fn finish(self) -> Vec<String> {
        let lines = |scratch: ScratchHome| [scratch.copy.put_back(), scratch.losses()];
        self.0.into_iter().flat_map(lines).flatten().collect()
    }
}

impl ScratchHome {
    /// Writing here seemed to the agent to work, so the user is told that it did not.
    fn losses(&self) -> Option<String> {
        let is_own = |name: &OsString| {
            name.as_encoded_bytes().starts_with(self.file_name.as_encoded_bytes())
        };
        let names = fs::read_dir(&self.path).ok()?.flatten().map(|entry| entry.file_name());
        let lost = names.filter(|name| !is_own(name) && holds_data(&self.path.join(name), 8));
        let lost: Vec<_> =
            lost.take(MAX_LOST_NAMES).map(|name| format!("~/{}", printable(name))).collect();
        (!lost.is_empty()).then(|| {
            format!(
                "what the agent wrote to {} was not kept, because nothing grants it. To keep it \
                 next time, create it and grant it with +w",
                lost.join(", ")
            )
        })
    }
}

/// Mount points are empty files, links and folders of those.
fn holds_data(path: &Path, depth: u8) -> bool {
    let Ok(metadata) = path.symlink_metadata() else { return false };
    if !metadata.is_dir() {
        return metadata.is_file() && metadata.len() > 0;
    }
    let mut entries = fs::read_dir(path).into_iter().flatten().flatten();
    depth > 0 && entries.any(|entry| holds_data(&entry.path(), depth - 1))
}
