//! Changes to one scope of the file.

mod anchor;
mod steps;
mod undo;

use std::path::PathBuf;

use leash_policy::{Access, HostPattern, NetworkMode};

use crate::document::Document;
use crate::{Context, Error, Scope, VolumeSpec, store};

pub use undo::Undo;

/// One change. Paths in text are as the file spells them; see [`Context::spell`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    /// `None` forgets the decision.
    SetAgent {
        name: String,
        allow: Option<bool>,
    },
    /// Adds a volume, or replaces the one with that host path under any spelling.
    SetVolume(VolumeSpec),
    /// Adds `access` to whatever the absolute, literal `path` has as a volume.
    Grant {
        path: PathBuf,
        access: Access,
    },
    /// Removes a volume, or the `false` that cancels one.
    RemoveVolume {
        host: String,
    },
    /// Cancels an inherited volume.
    DisableVolume {
        host: String,
    },
    SetVariable {
        name: String,
        value: String,
    },
    UnsetVariable {
        name: String,
    },
    AddDeny {
        access: Access,
        path: String,
    },
    RemoveDeny {
        access: Access,
        path: String,
    },
    SetNetworkMode(Option<NetworkMode>),
    /// Also takes the pattern out of this scope's denied hosts.
    AllowHost(HostPattern),
    /// Also takes the pattern out of this scope's allowed hosts.
    DenyHost(HostPattern),
    RemoveHost(HostPattern),
    AddProject,
    RemoveProject,
}

/// Makes all of `edits` or none, on the file as it is once the lock is held.
pub fn apply(context: &Context, scope: &Scope, edits: &[Edit]) -> Result<Undo, Error> {
    let file = context.config_file();
    let (before, after) = store::update(&file, |text| {
        let mut document = Document::parse(file.clone(), text.to_owned())?;
        for edit in edits {
            for step in steps::plan(&document, context, scope, edit)? {
                step.take(&mut document)?;
            }
        }
        Ok(document.text)
    })?;
    Ok(Undo { before, after })
}

/// Creates the file, private and with a hint in it, if it is missing. Returns its path.
pub fn create_file(context: &Context) -> Result<PathBuf, Error> {
    const HINT: &str = "# Leash's settings. `leash config show` prints what applies in a folder.\n";
    let file = context.config_file();
    if !file.exists() {
        store::update(&file, |text| Ok(if text.is_empty() { HINT } else { text }.to_owned()))?;
    }
    Ok(file)
}

/// A change to the document, at a path of keys.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Step {
    AddTable(Vec<String>),
    /// The value is TOML text.
    Set(Vec<String>, String),
    Remove(Vec<String>),
    /// The item is plain text.
    Push(Vec<String>, String),
    RemoveItem(Vec<String>, String),
}

impl Step {
    fn take(&self, document: &mut Document) -> Result<(), Error> {
        match self {
            Self::AddTable(path) => document.add_table(path),
            Self::Set(path, value) => document.set(path, value),
            Self::Remove(path) => document.remove(path),
            Self::Push(path, item) => document.push(path, &crate::document::string(item)),
            Self::RemoveItem(path, item) => document.remove_item(path, item),
        }
    }
}
