//! Coding agents: their folders, keys and hosts.

use std::path::Path;

use crate::Error;
use crate::plan::Plan;
use crate::request::Request;
use crate::resolve::draft::Draft;
use crate::resolve::preset::Expander;
use crate::site::Variables;

pub const NAMES: &[&str] = &["claude", "codex", "gemini", "qwen", "opencode"];

/// What the user answered for this run, beyond what the config says.
#[derive(Clone, Copy, Debug, Default)]
pub struct Choice;

/// What resolving decided about the agent.
#[derive(Debug, Default)]
pub(crate) struct Planned;

/// Adds the agents' guards, and the grants and variables of the one that is running.
pub(crate) fn add(
    _: &mut Draft,
    _: &Expander,
    _: &Request,
    _temp: &Path,
) -> Result<Planned, Error> {
    Ok(Planned)
}

/// The agent's state for the length of a run.
pub(crate) struct Session;

impl Session {
    pub fn start(_: &Plan, _: &mut Variables) -> Result<Self, Error> {
        Ok(Self)
    }

    /// On Linux, a host folder to show as a writable home folder, with the grants mounted in it.
    pub fn scratch_home(&self) -> Option<&Path> {
        None
    }

    /// Returns lines for the user.
    pub fn finish(self) -> Vec<String> {
        Vec::new()
    }
}
