//! Grants that are offered, and reasons for offering none.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use leash_policy::{Access, Origin, text};
use serde::{Deserialize, Serialize};

use crate::Denial;

/// A grant that would have allowed a denied action.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Suggestion {
    Path { access: Access, path: PathBuf },
    Host { host: String },
}

impl Suggestion {
    /// The grant as it is typed in a shell: `+r ~/data`.
    pub fn flags(&self, home: &Path) -> String {
        match self {
            Self::Path { access, path } => {
                format!("+{} {}", access.letter(), text::shell_path(path, home))
            }
            Self::Host { host } => format!("--allow-host {}", text::shell_word(host)),
        }
    }

    /// Whether this grant gives everything that `other` does.
    pub fn includes(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Path { access, path }, Self::Path { access: wanted, path: inner }) => {
                access.granted().has(*wanted) && inner.starts_with(path)
            }
            _ => self == other,
        }
    }
}

/// Why no grant is offered.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Withheld {
    pub kind: WithheldKind,
    /// The reason and the next step, safe to print.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WithheldKind {
    /// Leash's own files.
    Own,
    /// The user denied it.
    Denied,
    Guarded,
    /// The grant would be the home folder, one above it, or a catch-all.
    TooBroad,
    NestedSandbox,
    /// No grant would help.
    #[serde(other)]
    NoGrant,
}

impl Withheld {
    pub fn new(kind: WithheldKind, text: impl Into<String>) -> Self {
        Self { kind, text: text.into() }
    }

    pub(crate) fn denied(origin: &Origin) -> Self {
        let text = format!("It is denied by {origin}. Remove that rule to allow it.");
        Self::new(WithheldKind::Denied, text)
    }
}

/// Each denial's suggestion, with siblings that need the same access folded into their folder.
///
/// A folder does not fold again, so a suggestion is at most one level above what was needed.
pub fn fold(denials: &[Denial]) -> Vec<Option<Suggestion>> {
    let mut siblings = HashMap::<_, HashSet<_>>::new();
    for denial in denials {
        if let (Some(Suggestion::Path { access, path }), Some(folder)) =
            (&denial.suggestion, &denial.folder)
        {
            siblings.entry((*access, folder)).or_default().insert(path);
        }
    }
    let folded = |denial: &Denial| match (&denial.suggestion, &denial.folder) {
        (Some(Suggestion::Path { access, .. }), Some(folder))
            if siblings.get(&(*access, folder)).is_some_and(|paths| paths.len() > 1) =>
        {
            Some(Suggestion::Path { access: *access, path: folder.clone() })
        }
        (suggestion, _) => suggestion.clone(),
    };
    denials.iter().map(folded).collect()
}
