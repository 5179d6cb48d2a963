//! An agent's temporary state, from the launch to the exit.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use leash_policy::{Access, Tier};

use super::copy::WorkingCopy;
use super::strays;
use crate::Error;
use crate::plan::Plan;
use crate::temp::{self, TempFolder};

pub(crate) struct Session {
    scratch: Option<ScratchHome>,
    private_home: Option<PathBuf>,
}

/// A writable folder in the home folder's place, for the working copy and the names beside it.
struct ScratchHome {
    path: PathBuf,
    file_name: OsString,
    copy: WorkingCopy,
    _folder: TempFolder,
}

impl Session {
    /// Call this once the run's temporary folder exists.
    pub fn start(plan: &Plan) -> Result<Self, Error> {
        if let Some(folder) = &plan.agent.throwaway {
            fs::create_dir(folder).map_err(|cause| Error::at("create", folder, cause))?;
        }
        if let Some(home) = &plan.agent.private_home {
            let created = home.create(&plan.site.home);
            created.map_err(|cause| Error::at("create", &home.path, cause))?;
        }
        let private_home = plan.agent.private_home.as_ref().map(|home| home.path.clone());
        let mut session = Self { scratch: None, private_home };
        let Some(file) = &plan.agent.copied else { return Ok(session) };
        let host = plan.paths.clone().resolve(file).path;
        // The file may be a link to one of Leash's own.
        if plan.policy.decide(Access::Write, &host).rule.is_some_and(|rule| rule.tier <= Tier::Deny)
        {
            return Ok(session);
        }
        let path = temp::choose()?;
        let _folder = TempFolder::create(&path)?;
        let copy = WorkingCopy::take(file, host, &path)?;
        let file_name = file.file_name().unwrap_or_default().to_owned();
        session.scratch = Some(ScratchHome { path, file_name, copy, _folder });
        Ok(session)
    }

    /// On Linux, a host folder to show as a writable home folder, with the grants mounted in it.
    #[cfg(target_os = "linux")]
    pub fn scratch_home(&self) -> Option<&std::path::Path> {
        self.scratch.as_ref().map(|scratch| scratch.path.as_path())
    }

    /// Returns lines for the user.
    pub fn finish(self) -> Vec<String> {
        let mut lines = Vec::from_iter(self.private_home.as_deref().and_then(strays::keep_visible));
        if let Some(ScratchHome { path, file_name, copy, .. }) = &self.scratch {
            lines.extend(copy.put_back());
            lines.extend(strays::keep_visible(path));
            lines.extend(strays::report_hidden(path, file_name));
        }
        lines
    }
}
