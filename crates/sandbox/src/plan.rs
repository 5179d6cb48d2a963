//! A resolved run: everything that is decided before anything is changed or started.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use leash_policy::{Policy, Rule};

use crate::paths::{Kind, Paths};
use crate::site::{Site, Variables};

/// A file or folder that has to exist before the launch.
#[derive(Clone, Debug)]
pub struct Creation {
    pub path: PathBuf,
    pub kind: Kind,
    pub mode: u32,
    /// It is in the project, so it is removed again if the command leaves it empty.
    pub provisional: bool,
}

/// What [`resolve`](crate::internal::resolve) makes of a request.
pub struct Plan {
    pub site: Site,
    pub policy: Arc<Policy>,
    pub command: Vec<OsString>,
    /// Where the program was found, links unresolved. `None` if it was not.
    pub program: Option<PathBuf>,
    /// The command's whole environment.
    pub environment: Variables,
    /// Marks this run's denials in the macOS log.
    pub tag: String,
    /// The run's private `TMPDIR`.
    pub temp: PathBuf,
    /// Lines for the user, safe to print.
    pub warnings: Vec<String>,
    /// Restrictions on absent paths that the command could create. Linux has nothing to mount over,
    /// so they are left out of the policy.
    pub uncovered: Vec<Rule>,
    pub(crate) creations: Vec<Creation>,
    pub(crate) paths: Paths,
    pub(crate) agent: crate::agents::Planned,
    pub(crate) network: crate::network::Planned,
}
