//! Lets git work in the repository that a run starts in, and guards what git would later run.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use leash_policy::text::{short_path, with_remedy};
use leash_policy::{Access, Origin, Platform, Rights, Tier};

use super::draft::Draft;
use super::preset::Expander;
use crate::Error;
use crate::git::{self, Repository};
use crate::paths::Kind;

/// How deep git follows `include.path`.
const MAX_INCLUDE_DEPTH: usize = 10;
/// Bounds the walk through lists of submodules that a confined command may have filled.
const MAX_MODULE_FOLDERS: usize = 2048;

/// What the main checkout keeps in the shared folder. An unfinished rebase holds commands.
const CHECKOUT_STATE: [&str; 5] = ["HEAD", "index", "rebase-merge", "rebase-apply", "sequencer"];

const HOOKS_AND_CONFIG: Origin = Origin::Guard("git's hooks and config");
const OTHER_CHECKOUTS: Origin = Origin::Guard("the repository's other checkouts");
/// The guard on a file whose mere presence would send git to another config.
pub(crate) const COMMONDIR: Origin = Origin::Guard("git's commondir");

pub(super) fn add(
    draft: &mut Draft,
    expander: &Expander,
    original: Option<&Path>,
) -> Result<(), Error> {
    let site = draft.site;
    if let Some(checkout) = site.checkout() {
        grant(draft, checkout, original);
    }
    let root = site.repository.as_ref().map(|found| found.root.as_path());
    let mut guarding = Guarding { draft, module_folders: 0 };
    for pattern in ["~/.gitconfig", "$XDG_CONFIG_HOME/git/config", "$GIT_CONFIG_GLOBAL"] {
        if let Some(file) = expander.expand(pattern) {
            guarding.config(&file, root, true, 0)?;
        }
    }
    site.repository.as_ref().map_or(Ok(()), |repository| guarding.repository(repository))
}

fn grant(draft: &mut Draft, checkout: &Repository, original: Option<&Path>) {
    let mut offer = |path: &Path, rights: Rights, what: &'static str, lifts_guards: bool| {
        if let Some(rule) = draft.offer(path, rights, Origin::Default(what)) {
            rule.lifts_guards = lifts_guards;
        }
    };
    offer(&checkout.root, Access::Exec.granted(), "the checkout", false);
    if checkout.confirmed {
        // Git's lock files need the whole folder.
        offer(&checkout.common_dir, Rights::ALL, "git's data", original.is_some());
    }
    if let Some(original) = original {
        offer(original, Access::Exec.granted(), "the original checkout", false);
        let origin = Origin::Guard("the original checkout");
        draft.restrict(Tier::Guard, original, Rights::WRITE, origin);
    }
    if checkout.confirmed {
        draft.exposure.add(&checkout.common_dir);
    }
}

struct Guarding<'d, 'a> {
    draft: &'d mut Draft<'a>,
    module_folders: usize,
}

impl Guarding<'_, '_> {
    fn repository(&mut self, repository: &Repository) -> Result<(), Error> {
        let Repository { root, git_dir, common_dir, .. } = repository;
        self.pointer(root);
        self.git_folder(common_dir, Some(root))?;
        self.embedded_modules(root)?;
        if git_dir != common_dir {
            self.guard(&git_dir.join("commondir"), COMMONDIR);
            self.guard(&git_dir.join("gitdir"), HOOKS_AND_CONFIG);
            self.config(&git_dir.join("config.worktree"), Some(root), false, 0)?;
            self.modules(&git_dir.join("modules"))?;
            for file in CHECKOUT_STATE.map(|name| common_dir.join(name)) {
                // On Linux an absent one would only warn when the user works in that checkout.
                let exists = self.draft.paths.resolve(&file).kind.exists();
                if exists || self.draft.platform == Platform::MacOs {
                    self.guard(&file, OTHER_CHECKOUTS);
                }
            }
        }
        for worktree in self.folders_in(&common_dir.join("worktrees"))? {
            if worktree != *git_dir {
                self.guard(&worktree, OTHER_CHECKOUTS);
            }
        }
        Ok(())
    }

    /// Guards a checkout's `.git` if it is a file or a link, which could be pointed elsewhere.
    fn pointer(&mut self, root: &Path) {
        let found = self.draft.paths.resolve(&root.join(".git"));
        self.draft.keep_links(&found, true);
        if found.kind == Kind::File {
            self.guard(&found.path, HOOKS_AND_CONFIG);
        }
    }

    fn git_folder(&mut self, folder: &Path, root: Option<&Path>) -> Result<(), Error> {
        self.guard(&folder.join("commondir"), COMMONDIR);
        self.hooks(&folder.join("hooks"), root)?;
        self.config(&folder.join("config"), root, false, 0)?;
        self.config(&folder.join("config.worktree"), root, false, 0)?;
        self.modules(&folder.join("modules"))
    }

    /// Guards a hooks folder, and the scripts that its links lead to.
    fn hooks(&mut self, folder: &Path, root: Option<&Path>) -> Result<(), Error> {
        let resolved = self.draft.paths.resolve(folder).path;
        if root.is_some_and(|root| root.starts_with(&resolved)) || resolved.starts_with("/dev") {
            return Ok(());
        }
        self.guard(folder, HOOKS_AND_CONFIG);
        for link in self.entries_in(&resolved, |kind| kind.is_symlink())? {
            self.guard(&link, HOOKS_AND_CONFIG);
        }
        Ok(())
    }

    /// A submodule's name may hold slashes, so its data can lie at any depth.
    fn modules(&mut self, folder: &Path) -> Result<(), Error> {
        for entry in self.folders_in(folder)? {
            self.count_module(folder)?;
            if self.draft.paths.resolve(&entry.join("config")).kind != Kind::File {
                self.modules(&entry)?;
                continue;
            }
            let root = git::submodule_root(&entry, &mut self.draft.paths);
            root.iter().for_each(|root| self.pointer(root));
            self.git_folder(&entry, root.as_deref())?;
        }
        Ok(())
    }

    /// A repository that was cloned first and added as a submodule later keeps its own `.git`.
    fn embedded_modules(&mut self, root: &Path) -> Result<(), Error> {
        let list = self.draft.paths.resolve(&root.join(".gitmodules"));
        if list.kind != Kind::File {
            return Ok(());
        }
        let text = git::read(&list.path).map_err(|cause| self.unreadable(&list.path, &cause))?;
        for entry in git::config::parse(&text).iter().filter(|entry| entry.is("submodule", "path"))
        {
            let module = self.draft.paths.resolve(&root.join(&entry.value)).path;
            let data = module.join(".git");
            let kind = self.draft.paths.resolve(&data).kind;
            if module == root || !module.starts_with(root) || !kind.exists() {
                continue;
            }
            self.count_module(&list.path)?;
            if kind == Kind::Folder {
                self.git_folder(&data, Some(&module))?;
            }
            self.embedded_modules(&module)?;
        }
        Ok(())
    }

    fn count_module(&mut self, listed_in: &Path) -> Result<(), Error> {
        self.module_folders += 1;
        if self.module_folders > MAX_MODULE_FOLDERS {
            let reason = "it holds too many submodules. Remove unused ones".to_owned();
            return Err(Error::unenforceable(listed_in, reason));
        }
        Ok(())
    }

    /// Guards a config file and what it names. Only the user's global config can make things
    /// readable: a confined command may have written a repository's.
    fn config(
        &mut self,
        file: &Path,
        root: Option<&Path>,
        global: bool,
        depth: usize,
    ) -> Result<(), Error> {
        let found = self.draft.paths.resolve(file);
        if found.path.starts_with("/dev") || depth > MAX_INCLUDE_DEPTH {
            return Ok(());
        }
        self.guard(file, HOOKS_AND_CONFIG);
        if found.kind != Kind::File {
            return Ok(());
        }
        let text = git::read(&found.path).map_err(|cause| self.unreadable(file, &cause))?;
        for entry in git::config::parse(&text) {
            let site = self.draft.site;
            let under = |base: Option<&Path>| match entry.value.starts_with("~") {
                _ if entry.value.as_os_str().is_empty() => None,
                false if entry.value.is_relative() => base.map(|base| base.join(&entry.value)),
                _ => Some(site.absolute(&entry.value)),
            };
            let (named, rights) = if entry.is("include", "path") || entry.is("includeif", "path") {
                let Some(included) = under(file.parent()) else { continue };
                self.config(&included, root, global, depth + 1)?;
                (Some(included), Rights::READ)
            } else if entry.is("core", "hookspath") {
                under(root).map_or(Ok(()), |hooks| self.hooks(&hooks, root))?;
                (under(None), Access::Exec.granted())
            } else {
                let keys = [
                    ("core", "excludesfile"),
                    ("core", "attributesfile"),
                    ("commit", "template"),
                    ("init", "templatedir"),
                ];
                let is_needed = keys.iter().any(|(section, key)| entry.is(section, key));
                (under(None).filter(|_| is_needed), Rights::READ)
            };
            if let Some(path) = named.filter(|_| global)
                && let Some(rule) = self.draft.offer(&path, rights, Origin::Preset("git"))
            {
                rule.lifts_guards = false;
            }
        }
        Ok(())
    }

    fn guard(&mut self, path: &Path, origin: Origin) {
        self.draft.restrict(Tier::Guard, path, Rights::WRITE, origin);
    }

    fn folders_in(&mut self, folder: &Path) -> Result<Vec<PathBuf>, Error> {
        self.entries_in(folder, |kind| kind.is_dir())
    }

    fn entries_in(
        &mut self,
        folder: &Path,
        wanted: fn(std::fs::FileType) -> bool,
    ) -> Result<Vec<PathBuf>, Error> {
        match std::fs::read_dir(folder) {
            Ok(entries) => {
                let entries = entries.flatten().filter(|entry| entry.file_type().is_ok_and(wanted));
                Ok(entries.map(|entry| entry.path()).collect())
            }
            Err(cause)
                if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                Ok(Vec::new())
            }
            Err(cause) => Err(self.unreadable(folder, &cause)),
        }
    }

    /// What can't be read can't be guarded, and an earlier run may have arranged exactly that.
    fn unreadable(&self, path: &Path, cause: &io::Error) -> Error {
        let shown = short_path(path, &self.draft.site.home);
        let reason = if cause.kind() == ErrorKind::PermissionDenied {
            format!("it can't be read ({cause}). Restore access with: chmod u+rX {shown}")
        } else {
            format!("it can't be read: {}", with_remedy(cause))
        };
        Error::unenforceable(path, reason)
    }
}
