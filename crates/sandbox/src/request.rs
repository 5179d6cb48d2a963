//! What the user asked for, before anything is looked up.

use std::ffi::OsString;
use std::path::PathBuf;

use leash_config::Settings;
use leash_policy::text::shell_word;
use leash_policy::{Access, HostRule, NetworkMode, Origin};

/// One of `+r`, `+w`, `+x`, `-r`, `-w` and `-x`, with its path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Directive {
    pub grant: bool,
    pub access: Access,
    /// As typed: absolute, relative to the working directory, or starting with `~`.
    pub path: PathBuf,
}

impl Directive {
    pub fn origin(&self) -> Origin {
        let sign = if self.grant { '+' } else { '-' };
        Origin::Flag(format!("{sign}{} {}", self.access.letter(), shell_word(&self.path)))
    }
}

/// A run to resolve.
#[derive(Default)]
pub struct Request {
    /// The program and its arguments. A question about the policy may leave it empty.
    pub command: Vec<OsString>,
    pub directives: Vec<Directive>,
    /// Variables from the command line, which beat all others; the last one wins.
    pub variables: Vec<(OsString, OsString)>,
    pub network: Option<(NetworkMode, Origin)>,
    pub hosts: Vec<HostRule>,
    /// What `config.toml` says for this place, with `--volume` applied.
    pub settings: Settings,
    /// Whether `settings` came from `config.toml`, whose host rules may change during the run.
    pub uses_config: bool,
    pub agent: crate::agents::Choice,
    /// Leash's installed programs, which no run may write.
    pub own_programs: Vec<PathBuf>,
    /// The checkout that `--worktree` was started from, which stays read-only.
    pub original_checkout: Option<PathBuf>,
}
