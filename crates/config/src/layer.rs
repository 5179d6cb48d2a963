//! What one scope says by itself.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::hash::Hash;
use std::path::{Path, PathBuf};

use leash_policy::{Access, HostPattern, HostRule, NetworkMode};

use crate::document::Node;
use crate::error::quoted;
use crate::path::{deny_problem, identity};
use crate::{ConfigPath, Context, Error, Volume, VolumeSpec};

/// The global tables or one project's, each value with the node that it was read from.
#[derive(Default)]
pub(crate) struct Layer<'d> {
    pub agents: Vec<(Node<'d>, bool)>,
    pub volumes: Vec<VolumeEntry<'d>>,
    pub variables: Vec<Node<'d>>,
    pub denies: Vec<(Node<'d>, Access)>,
    pub modes: Vec<(Node<'d>, NetworkMode)>,
    /// `true` allows.
    pub hosts: Vec<(Node<'d>, HostPattern, bool)>,
}

pub(crate) struct VolumeEntry<'d> {
    pub node: Node<'d>,
    /// `None` cancels an inherited volume.
    pub spec: Option<VolumeSpec>,
}

impl VolumeEntry<'_> {
    /// What tells this volume from others: its real path, or its text if that can't be expanded.
    pub fn identity(&self, context: &Context, base: &Path) -> PathBuf {
        text_identity(context, self.node.key(), base)
    }

    pub fn volume(&self, context: &Context, base: &Path) -> Result<Option<Volume>, Error> {
        let Some(spec) = &self.spec else { return Ok(None) };
        let host = expand(context, self.node, &spec.host, base)?;
        Ok(Some(Volume { host, target: spec.target.clone(), mode: spec.mode }))
    }
}

impl Layer<'_> {
    /// Fails if two lines give one thing different values, as two spellings of a key can.
    pub fn check_conflicts(&self, context: &Context, base: &Path) -> Result<(), Error> {
        agree(self.agents.iter().map(|(node, allow)| (*node, node.key(), allow)))?;
        agree(self.variables.iter().map(|node| (*node, node.key(), node.value())))?;
        agree(self.modes.iter().map(|(node, mode)| (*node, (), mode)))?;
        if self.volumes.len() < 2 {
            return Ok(());
        }
        let hosts: Vec<_> = self.volumes.iter().map(|one| one.identity(context, base)).collect();
        let volumes = || self.volumes.iter().zip(&hosts);
        agree(volumes().map(|(one, host)| {
            (one.node, host, one.spec.as_ref().map(|spec| (&spec.target, spec.mode)))
        }))?;
        agree(
            volumes().filter_map(|(one, host)| {
                Some((one.node, one.spec.as_ref()?.target.as_ref()?, host))
            }),
        )
    }

    /// Keeps only what takes something away from `global`.
    pub fn restrictions_on(mut self, global: &Layer) -> Self {
        let inherited = global.modes.first().map_or(NetworkMode::Open, |(_, mode)| *mode);
        self.modes.retain(|(_, mode)| *mode > inherited);
        self.agents.retain(|(_, allow)| !allow);
        self.volumes.retain(|entry| entry.spec.is_none());
        Self { modes: self.modes, agents: self.agents, volumes: self.volumes, ..Self::default() }
    }

    pub fn host_rules(&self) -> impl Iterator<Item = HostRule> {
        self.hosts.iter().map(|(node, pattern, allow)| HostRule {
            pattern: pattern.clone(),
            allow: *allow,
            origin: node.origin(),
        })
    }
}

/// A deny's path in each of `bases`. A name that looks like a slip need only exist in one of them.
pub(crate) fn expand_deny(
    context: &Context,
    node: Node,
    bases: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<Vec<ConfigPath>, Error> {
    let in_base = |base: &Path| expand(context, node, node.value(), base);
    let paths = bases.into_iter().map(|base| in_base(base.as_ref()));
    let paths = paths.collect::<Result<Vec<_>, _>>()?;
    let everywhere: Option<Vec<_>> = paths.iter().map(|path| deny_problem(&path.path)).collect();
    match everywhere.into_iter().flatten().next() {
        Some(problem) => Err(node.error(problem)),
        None => Ok(paths),
    }
}

/// Expands a path of the file, blaming `node`'s line for a failure.
fn expand(context: &Context, node: Node, text: &str, base: &Path) -> Result<ConfigPath, Error> {
    context.expand(text, base).map_err(|error| node.error(error.to_string()))
}

pub(crate) fn text_identity(context: &Context, text: &str, base: &Path) -> PathBuf {
    context.expand(text, base).map_or_else(|_| text.into(), |host| identity(&host.path))
}

fn agree<'d, K: Eq + Hash, V: PartialEq>(
    entries: impl Iterator<Item = (Node<'d>, K, V)>,
) -> Result<(), Error> {
    let mut seen = HashMap::<K, (Node, V)>::new();
    for (node, key, value) in entries {
        match seen.entry(key) {
            Entry::Vacant(entry) => drop(entry.insert((node, value))),
            Entry::Occupied(entry) if entry.get().1 == value => {}
            Entry::Occupied(entry) => {
                let (first, _) = entry.get();
                return Err(node.error(format!(
                    "{} on line {} conflicts with {} on line {} ({}). Keep one of them",
                    quoted(node.key()),
                    node.line(),
                    quoted(first.key()),
                    first.line(),
                    first.origin(),
                )));
            }
        }
    }
    Ok(())
}
