//! `--worktree`: a detached git worktree beside the repository.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use leash_policy::text::{printable, shell_path, short_path};
use leash_sandbox::internal::{Site, search_path};

use crate::failure::Failure;
use crate::output;

/// A new one is removed again when dropped, unless the command has started.
pub struct Worktree {
    path: PathBuf,
    git: Git,
    is_new: bool,
    kept: bool,
}

impl Worktree {
    /// Creates the worktree `name`, or finds the one that an earlier run created.
    pub fn open(site: &Site, name: &OsStr) -> Result<Self, Failure> {
        let refuse = |why: String| Failure::usage(format!("--worktree: {why}"));
        let Some(repository) = site.checkout().filter(|repository| repository.confirmed) else {
            let here = short_path(&site.cwd, &site.home);
            return Err(refuse(format!(
                "{here} is not in a project's git repository. Start in one"
            )));
        };
        let path = repository.root.with_file_name(name);
        let git = Git::find(site, &repository.root).map_err(refuse)?;
        let is_new = path.symlink_metadata().is_err();
        if is_new {
            git.run(&["worktree", "add", "--quiet", "--detach"], &path).map_err(refuse)?;
        } else {
            let found = site.moved_to(&path).ok().and_then(|there| there.repository);
            let is_ours = found.is_some_and(|found| {
                found.root == path
                    && found.is_linked_worktree()
                    && found.common_dir == repository.common_dir
            });
            if !is_ours {
                let shown = short_path(&path, &site.home);
                return Err(refuse(format!(
                    "{shown} exists and is not a worktree of this repository. Choose another name"
                )));
            }
        }
        Ok(Self { path, git, is_new, kept: !is_new })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn announce(&self, home: &Path) {
        let verb = if self.is_new { "running in the new" } else { "resuming in the" };
        let (shown, typed) = (printable(&self.path), shell_path(&self.path, home));
        output::say(format!("{verb} worktree {shown}. To remove it: git worktree remove {typed}"));
    }

    pub fn keep(&mut self) {
        self.kept = true;
    }
}

impl Drop for Worktree {
    fn drop(&mut self) {
        if !self.kept
            && let Err(problem) = self.git.run(&["worktree", "remove", "--force"], &self.path)
        {
            output::warn(format!(
                "the unused worktree {} is still there: {problem}",
                printable(&self.path)
            ));
        }
    }
}

/// Git runs unconfined here, so it runs nothing that a confined command could have written.
struct Git {
    program: PathBuf,
    checkout: PathBuf,
}

impl Git {
    fn find(site: &Site, checkout: &Path) -> Result<Self, String> {
        let folders = std::env::split_paths(site.variable("PATH").unwrap_or_default());
        let outside =
            std::env::join_paths(folders.filter(|folder| !folder.starts_with(checkout))).ok();
        let program =
            search_path("git".as_ref(), outside.as_deref().filter(|path| !path.is_empty()));
        let program = program.ok_or("git is not on your PATH. Install it")?;
        Ok(Self { program, checkout: checkout.to_owned() })
    }

    fn run(&self, arguments: &[&str], worktree: &Path) -> Result<(), String> {
        let mut git = Command::new(&self.program);
        git.args(["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"])
            .args(arguments)
            .arg(worktree);
        for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"] {
            git.env_remove(name);
        }
        let output = git.current_dir(&self.checkout).stdin(Stdio::null()).output();
        let output = output.map_err(|cause| format!("cannot run git: {cause}"))?;
        let said = printable(String::from_utf8_lossy(&output.stderr).trim().replace('\n', " "));
        match output.status.success() {
            true => Ok(()),
            false if said.contains("HEAD") => Err(format!("git said: {said}. Make a first commit")),
            false => Err(format!("git said: {said}")),
        }
    }
}
