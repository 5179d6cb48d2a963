//! Which project entries belong to a folder.

use std::path::{Path, PathBuf};

use leash_policy::Origin;
use leash_policy::text::printable;

use crate::Context;
use crate::document::{Document, Node};
use crate::error::quoted;
use crate::finder::{Finder, file_id};
use crate::path::identity;

/// Where a run starts. Every path is absolute, with symbolic links resolved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub cwd: PathBuf,
    /// The root of the git checkout around `cwd`.
    pub checkout: Option<PathBuf>,
    /// The main repository's root, when the checkout is a linked worktree.
    pub main_repository: Option<PathBuf>,
}

impl Place {
    /// A folder in no repository.
    pub fn folder(cwd: impl Into<PathBuf>) -> Self {
        Self { cwd: cwd.into(), checkout: None, main_repository: None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    Global,
    /// A project by its folder. It need not have an entry yet.
    Project(PathBuf),
}

impl Scope {
    pub fn folder(&self) -> Option<&Path> {
        match self {
            Self::Global => None,
            Self::Project(folder) => Some(folder),
        }
    }
}

/// An entry under `projects`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Project {
    /// As it is written.
    pub key: String,
    /// `None` if the key uses an unset variable.
    pub folder: Option<PathBuf>,
    pub exists: bool,
    pub origin: Origin,
}

/// A folder at or above a place, and the entries that name it.
pub(crate) struct Level<'d> {
    pub folder: PathBuf,
    /// The same folder in the linked worktree, when `folder` is in its main repository.
    pub twin: Option<PathBuf>,
    /// Whether its entries can be the place's own. If not, only their denies count.
    pub in_reach: bool,
    pub entries: Vec<Node<'d>>,
}

/// The entries around a place, nearest first.
#[derive(Default)]
pub(crate) struct Matches<'d> {
    pub levels: Vec<Level<'d>>,
    pub warnings: Vec<String>,
}

pub(crate) fn entries(document: &Document) -> impl Iterator<Item = Node<'_>> {
    document.root().get("projects").into_iter().flat_map(Node::children)
}

pub(crate) fn folder_of(entry: Node, context: &Context) -> Option<PathBuf> {
    context.substitute(entry.key()).ok().filter(|path| path.is_absolute())
}

/// The entries for one folder, which may be gone. One that can't be expanded goes by its key.
pub(crate) fn entries_for<'d>(
    document: &'d Document,
    context: &Context,
    folder: &Path,
) -> Vec<Node<'d>> {
    let (id, real) = (file_id(folder), identity(folder));
    let names_it = |entry: &Node| match folder_of(*entry, context) {
        Some(path) if id.is_some() => file_id(&path) == id,
        Some(path) => identity(&path) == real,
        None => Path::new(entry.key()) == folder,
    };
    entries(document).filter(names_it).collect()
}

impl<'d> Matches<'d> {
    pub fn find(document: &'d Document, context: &Context, place: &Place) -> Self {
        if entries(document).next().is_none() {
            return Self::default();
        }
        let (mut levels, mut warnings) = (levels(place), Vec::new());
        let mut finder = Finder::new(levels.iter().map(|level| level.folder.as_path()));
        let mut suspect = Vec::new();
        for entry in entries(document) {
            let Some(path) = folder_of(entry, context) else {
                warnings.extend(unexpanded_warning(entry, context, &levels));
                continue;
            };
            let Some(at) = finder.position(&path) else {
                warnings.extend(wildcard_warning(entry, &path, place));
                continue;
            };
            let Level { folder, twin, entries, .. } = &mut levels[at];
            let Some(link) = replaceable_link(&path, folder, context) else {
                entries.push(entry);
                continue;
            };
            warnings.push(format!(
                "{}: only this entry's denies apply, because a confined command could have \
                 planted the link {}. If you made it, write the project's real path",
                entry.origin(),
                printable(link),
            ));
            let (folder, twin) = (folder.clone(), twin.clone());
            suspect.push(Level { folder, twin, in_reach: false, entries: vec![entry] });
        }
        levels.retain(|level| !level.entries.is_empty());
        // A worktree with an entry of its own takes nothing from its main repository's.
        if levels.iter().any(|level| level.in_reach && level.twin.is_none()) {
            levels.retain(|level| level.twin.is_none() || place.cwd.starts_with(&level.folder));
        }
        levels.extend(suspect);
        Self { levels, warnings }
    }

    pub fn own(&self) -> Option<&Level<'d>> {
        self.levels.iter().find(|level| level.in_reach)
    }

    /// What "this project" means: the matching entry's folder, else the repository, else the
    /// working directory. A repository of dotfiles is no project.
    pub fn project_folder(&self, context: &Context, place: &Place) -> PathBuf {
        let repository = place.main_repository.as_ref().or(place.checkout.as_ref());
        let repository = || repository.filter(|root| !holds_home(root, context));
        self.own().map(|level| &level.folder).or_else(repository).unwrap_or(&place.cwd).clone()
    }
}

/// The checkout from the working directory up, the same folders in the main repository, and then
/// everything above either.
fn levels<'d>(place: &Place) -> Vec<Level<'d>> {
    let root = place.checkout.as_ref().filter(|root| place.cwd.starts_with(root));
    let root = root.unwrap_or(&place.cwd);
    let level = |folder: PathBuf, twin, in_reach| Level { folder, twin, in_reach, entries: vec![] };
    let inside =
        || place.cwd.ancestors().filter_map(|path| Some((path, path.strip_prefix(root).ok()?)));
    let mut levels: Vec<_> = inside().map(|(path, _)| level(path.into(), None, true)).collect();
    if let Some(main) = &place.main_repository {
        levels.extend(
            inside().map(|(path, rest)| {
                level(main.iter().chain(rest).collect(), Some(path.into()), true)
            }),
        );
    }
    let above = [Some(root), place.main_repository.as_ref()].into_iter().flatten();
    let above = above.flat_map(|root| root.ancestors().skip(1));
    levels.extend(above.map(|path| level(path.into(), None, false)));
    levels
}

fn holds_home(folder: &Path, context: &Context) -> bool {
    identity(context.home()).starts_with(folder)
}

/// A link in a project's key that lies in the project itself or in a checkout, where commands
/// write. Through one, a command could hand another entry's grants to a later run.
fn replaceable_link<'k>(key: &'k Path, folder: &Path, context: &Context) -> Option<&'k Path> {
    if key == folder {
        return None;
    }
    key.ancestors().find(|part| {
        let is_project = |above: &Path| {
            (above == folder || above.join(".git").exists()) && !holds_home(above, context)
        };
        part.components().as_path().is_symlink()
            && part.parent().is_some_and(|parent| identity(parent).ancestors().any(is_project))
    })
}

/// An entry that can't be expanded is passed over quietly, unless its end suggests this place.
fn unexpanded_warning(entry: Node, context: &Context, levels: &[Level]) -> Option<String> {
    let (_, tail) = entry.key().rsplit_once('$')?.1.split_once('/')?;
    let here = !tail.is_empty() && levels.iter().any(|level| level.folder.ends_with(tail));
    here.then(|| {
        format!("{}: this entry was skipped: {}", entry.origin(), key_problem(entry, context))
    })
}

/// A key that was meant as a pattern matches nothing, and its denies would be missed.
fn wildcard_warning(entry: Node, folder: &Path, place: &Place) -> Option<String> {
    let (start, _) = entry.key().contains('*').then(|| folder.to_str()?.split_once('*'))??;
    (place.cwd.to_str()?.starts_with(start) && !folder.exists()).then(|| {
        format!(
            "{}: this entry was skipped: there are no wildcards. Name the folder",
            entry.origin()
        )
    })
}

/// Why [`folder_of`] found no folder.
pub(crate) fn key_problem(entry: Node, context: &Context) -> String {
    context.substitute(entry.key()).err().unwrap_or_else(|| {
        format!("{} expands to a relative path. Write the full path", quoted(entry.key()))
    })
}
