//! `--worktree`: a detached git worktree beside the repository.

use std::ffi::{OsStr, OsString};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::{fs, thread};

use leash_policy::text::{printable, shell_path, short_path};
use leash_policy::{Access, NetworkMode, Origin};
use leash_sandbox::internal::{
    Backend, Directive, Options, Repository, Request, Site, launch, prepare,
};

use crate::args::Arguments;
use crate::failure::Failure;
use crate::{output, request};

const ADD: &str = "git -c core.hooksPath=/dev/null worktree add --quiet --detach";
const MAX_COMPLAINT_BYTES: u64 = 4 << 10;

/// A new one is removed again when dropped, unless the command has started.
pub struct Worktree {
    path: PathBuf,
    /// Where the repository keeps its record of the worktree.
    git_dir: Option<PathBuf>,
    is_new: bool,
    kept: bool,
}

impl Worktree {
    /// Creates the worktree `name`, or finds the one that an earlier run created.
    pub fn open(site: &Site, name: &OsStr, arguments: &Arguments) -> Result<Self, Failure> {
        let Some(repository) = site.checkout().filter(|repository| repository.confirmed) else {
            let here = short_path(&site.cwd, &site.home);
            return Err(refuse(format!(
                "{here} is not in a project's git repository. Start in one"
            )));
        };
        let path = repository.root.with_file_name(name);
        let shown = short_path(&path, &site.home);
        let is_new = path.symlink_metadata().is_err();
        if is_new {
            fs::create_dir(&path).map_err(|e| refuse(format!("cannot create {shown}: {e}")))?;
        }
        let mut worktree = Self { path, git_dir: None, is_new, kept: !is_new };
        if is_new {
            check_out(site, &worktree.path, arguments)?;
        }
        worktree.git_dir = Some(git_dir(site, repository, &worktree.path).ok_or_else(|| {
            refuse(format!(
                "{shown} exists and is not a worktree of this repository. Choose another name"
            ))
        })?);
        Ok(worktree)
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
        for folder in [&self.path].into_iter().chain(&self.git_dir).filter(|_| !self.kept) {
            if let Err(cause) = fs::remove_dir_all(folder)
                && folder.exists()
            {
                output::warn(format!("cannot remove the unused {}: {cause}", printable(folder)));
            }
        }
    }
}

fn refuse(why: String) -> Failure {
    Failure::usage(format!("--worktree: {why}"))
}

fn git_dir(site: &Site, repository: &Repository, worktree: &Path) -> Option<PathBuf> {
    let found = site.moved_to(worktree).ok()?.repository?;
    let is_ours = found.root == worktree
        && found.is_linked_worktree()
        && found.common_dir == repository.common_dir;
    is_ours.then_some(found.git_dir)
}

/// Git runs the filters that the repository's config names, and a confined command may have
/// written that config. So git is confined too, under the run's denies and with no network.
fn check_out(site: &Site, worktree: &Path, arguments: &Arguments) -> Result<(), Failure> {
    let mut request = Request {
        command: ADD.split(' ').map(OsString::from).chain([worktree.into()]).collect(),
        network: Some((NetworkMode::Off, Origin::Flag("--worktree".into()))),
        hosts: Vec::new(),
        original_checkout: Some(site.project().to_owned()),
        ..request::build(arguments, site, site)?
    };
    request.directives.push(Directive {
        grant: true,
        access: Access::Write,
        path: worktree.into(),
    });

    let plumbing = |cause: io::Error| Failure::failed(format!("cannot run git: {cause}"));
    let (mut reader, writer) = io::pipe().map_err(plumbing)?;
    let nothing = fs::File::open("/dev/null").map_err(plumbing)?;
    let streams = [nothing.into(), writer.try_clone().map_err(plumbing)?.into(), writer.into()];
    let options = Options { streams: streams.map(Some), ..Options::new(Backend::native()?) };
    let mut run = launch(prepare(site, &request, options.backend.platform())?, options)?;
    let complaint = thread::spawn(move || {
        let mut said = Vec::new();
        _ = reader.by_ref().take(MAX_COMPLAINT_BYTES).read_to_end(&mut said);
        _ = io::copy(&mut reader, &mut io::sink());
        said
    });
    if run.wait().map_err(plumbing)?.status.success() {
        return Ok(());
    }
    drop(run);
    let said = complaint.join().unwrap_or_default();
    let said = printable(String::from_utf8_lossy(&said).trim().replace('\n', " "));
    let next = match said.contains("HEAD") {
        true => "Make a first commit".to_owned(),
        false => format!(
            "If the checkout needs the network, make it yourself and try again: git worktree add \
             --detach {}",
            shell_path(worktree, &site.home)
        ),
    };
    Err(refuse(format!("git said: {said}. {next}")))
}
