//! Turns a path typed in a shell into one that means the same in the file.

use std::path::{Component, Path, PathBuf};

use super::Edit;
use crate::path::identity;
use crate::{Config, Context, Error, Place, Scope};

impl Edit {
    /// Respells this edit's path, if it is relative to the working directory, for `scope`. A
    /// global deny stays relative, so that it holds in every project.
    pub fn anchor(&mut self, context: &Context, scope: &Scope, place: &Place) -> Result<(), Error> {
        if let (Self::RemoveVolume { host }, Scope::Global) = (&*self, scope)
            && Config::load(context)?.view(scope)?.volumes.iter().any(|row| row.name == *host)
        {
            return Ok(());
        }
        let (text, is_deny) = match self {
            Self::SetVolume(spec) => (&mut spec.host, false),
            Self::RemoveVolume { host } | Self::DisableVolume { host } => (host, false),
            Self::AddDeny { path, .. } | Self::RemoveDeny { path, .. } => (path, true),
            _ => return Ok(()),
        };
        // A stale variable must not keep its line from being removed.
        let Ok(typed) = context.expand(text, &place.cwd) else { return Ok(()) };
        if typed.relative_to.is_none() || (is_deny && *scope == Scope::Global) {
            return Ok(());
        }
        let mut path = without_parents(&typed.path);
        // A relative deny in the main repository's entry holds in its worktrees too.
        if let (true, Some(checkout), Some(main)) =
            (is_deny, &place.checkout, &place.main_repository)
            && scope.folder().is_some_and(|folder| !folder.starts_with(checkout))
            && let Ok(rest) = path.strip_prefix(checkout)
        {
            path = main.join(rest);
        }
        *text = context.spell(&path, scope)?;
        Ok(())
    }
}

/// Settles each `..`, and leaves later links as they are.
fn without_parents(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |path, part| match part {
        Component::ParentDir => identity(&path.join(part)),
        _ => path.join(part),
    })
}
