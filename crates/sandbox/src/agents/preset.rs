//! The agents' preset files, which `presets/agents/README.md` describes.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::resolve::preset::{Expander, List, Pairs, preset_table};
use crate::site::Site;

/// The agents that Leash knows, by the names of their programs, in the order that users see.
pub const NAMES: &[&str] = &["claude", "codex", "gemini", "qwen", "opencode"];

#[allow(clippy::needless_update, reason = "generated")]
pub(super) const AGENTS: &[Agent] = include!(concat!(env!("OUT_DIR"), "/agents.rs"));
const _: () = assert!(AGENTS.len() == NAMES.len(), "each agent's preset is listed in NAMES");

preset_table!(Agent {
    name: &'static str = "",
    variables: List = &[],
    hosts: List = &[],
    state: List = &[],
    optional: List = &[],
    caches: List = &[],
    excluded: List = &[],
    installed: List = &[],
    defaults: Pairs = &[],
    relocate: Option<&'static str> = None,
    sibling: Option<&'static str> = None,
    keychain: bool = false,
    project: List = &[],
    nesting: Option<Nesting> = None,
});

preset_table!(Nesting {
    advice: &'static str = "",
    unless: List = &[],
    file: &'static str = "",
});

impl Agent {
    /// The agent that a command starts, however its path is spelt.
    pub fn of(command: &[OsString]) -> Option<&'static Self> {
        let name = Path::new(command.first()?).file_name()?;
        AGENTS.iter().find(|agent| name == agent.name)
    }

    /// Every pattern for something that is guarded until the agent is approved.
    pub fn private(&self) -> impl Iterator<Item = &'static &'static str> {
        self.state.iter().chain(self.optional).chain(self.caches)
    }
}

/// Finds one agent's paths for one user.
#[derive(Clone, Copy)]
pub(super) struct Locator<'a> {
    pub agent: &'static Agent,
    pub site: &'a Site,
    pub expander: &'a Expander<'a>,
}

impl Locator<'_> {
    /// Where each of `patterns` is now.
    pub fn current<'p>(self, patterns: impl IntoIterator<Item = &'p &'p str>) -> Vec<PathBuf> {
        patterns.into_iter().filter_map(|pattern| self.places(pattern).into_iter().next()).collect()
    }

    /// Where `pattern` is now, and then where it is with no variable set, if that differs.
    pub fn places(self, pattern: &str) -> Vec<PathBuf> {
        let (head, rest) = pattern.split_once('/').unwrap_or((pattern, ""));
        let own = head
            .strip_prefix('$')
            .and_then(|name| self.agent.defaults.iter().find(|(own, _)| *own == name));
        let Some((name, default)) = own else {
            return self.expander.expand_both(pattern).collect();
        };
        let bases = self.moved(name).into_iter().chain(self.expander.expand(default));
        let mut places: Vec<_> = bases.map(|base| base.join(rest).components().collect()).collect();
        places.dedup();
        places
    }

    /// Where the user's own variable has moved the agent's folder to.
    pub fn moved(self, variable: &str) -> Option<PathBuf> {
        self.site.variable(variable).map(|value| self.site.absolute(Path::new(value)))
    }

    /// The sibling file of each place of the agent's first folder, the current one first.
    pub fn siblings(self) -> Vec<PathBuf> {
        let Some((name, folder)) = self.agent.sibling.as_ref().zip(self.agent.state.first()) else {
            return Vec::new();
        };
        self.places(folder).iter().map(|folder| folder.with_file_name(name)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_preset_has_a_folder_a_key_and_valid_hosts() {
        for agent in AGENTS.iter() {
            assert!(!agent.state.is_empty() && !agent.variables.is_empty(), "{}", agent.name);
            for host in agent.hosts {
                host.parse::<leash_policy::HostPattern>().unwrap();
            }
        }
    }

    #[test]
    fn an_agent_is_known_by_its_file_name_alone() {
        let name = |program: &str| Agent::of(&[program.into()]).map(|agent| agent.name);
        assert_eq!(name("/usr/local/bin/claude"), Some("claude"));
        assert_eq!(name("claude/run"), None);
        assert_eq!(name("claudex"), None);
    }
}
