//! One scope as an editor shows it: its own values beside those that it inherits.

use std::path::{Path, PathBuf};

use leash_policy::{HostRule, NetworkMode, Origin};

use crate::document::Node;
use crate::layer::Layer;
use crate::{Config, ConfigPath, Deny, Error, Scope, Volume, project, schema};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row<T> {
    /// What an [`Edit`](crate::Edit) calls it.
    pub name: String,
    pub own: Option<(T, Origin)>,
    pub inherited: Option<(T, Origin)>,
    /// The `false` line that switches a volume off.
    pub cancelled: Option<Origin>,
    /// Why its path can't be expanded. The value then holds the path as it was written.
    pub problem: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScopeView {
    /// One for each known agent.
    pub agents: Vec<Row<bool>>,
    pub volumes: Vec<Row<Volume>>,
    pub variables: Vec<Row<String>>,
    pub denies: Vec<Row<Deny>>,
    pub network_mode: Row<NetworkMode>,
    pub hosts: Vec<Row<HostRule>>,
}

impl<T> Row<T> {
    fn named(name: &str) -> Self {
        Self { name: name.to_owned(), own: None, inherited: None, cancelled: None, problem: None }
    }

    fn set(&mut self, own: bool, value: T, node: Node) {
        let side = if own { &mut self.own } else { &mut self.inherited };
        side.get_or_insert((value, node.origin()));
    }
}

/// Rows in the order in which they first appear, each with what identifies it.
struct Rows<K, T>(Vec<(K, Row<T>)>);

impl<K: PartialEq, T> Rows<K, T> {
    fn row(&mut self, key: K, name: &str) -> &mut Row<T> {
        let position = self.0.iter().position(|(other, _)| *other == key).unwrap_or_else(|| {
            self.0.push((key, Row::named(name)));
            self.0.len() - 1
        });
        let row = &mut self.0[position].1;
        name.clone_into(&mut row.name);
        row
    }

    fn finish(self) -> Vec<Row<T>> {
        self.0.into_iter().map(|(_, row)| row).collect()
    }
}

impl Config {
    /// In the global scope a relative path has no folder yet, so it is left relative.
    pub fn view(&self, scope: &Scope) -> Result<ScopeView, Error> {
        let context = &self.context;
        let global = schema::global(&self.document, context)?;
        let (inherited, own) = match scope {
            Scope::Global => (Layer::default(), global),
            Scope::Project(folder) => {
                let entries = project::entries_for(&self.document, context, folder);
                (global, schema::project(&entries, context)?)
            }
        };
        let base = scope.folder().unwrap_or(Path::new(""));
        own.check_conflicts(context, base)?;

        let mut agents = Rows(context.agents().iter().map(|n| (*n, Row::named(n))).collect());
        let (mut volumes, mut variables) = (Rows(Vec::new()), Rows(Vec::new()));
        let (mut denies, mut hosts) = (Rows(Vec::new()), Rows(Vec::new()));
        let mut network_mode = Row::named("mode");
        for (layer, is_own) in [(&inherited, false), (&own, true)] {
            for (node, allow) in &layer.agents {
                agents.row(node.key(), node.key()).set(is_own, *allow, *node);
            }
            for node in &layer.variables {
                variables.row(node.key(), node.key()).set(is_own, node.value().to_owned(), *node);
            }
            for entry in &layer.volumes {
                let row = volumes.row(entry.identity(context, base), entry.node.key());
                let host = self.path_for(row, entry.node.key(), base);
                match &entry.spec {
                    Some(spec) => {
                        let volume = Volume { host, target: spec.target.clone(), mode: spec.mode };
                        row.set(is_own, volume, entry.node);
                    }
                    None => row.cancelled = Some(entry.node.origin()),
                }
            }
            for (node, access) in &layer.denies {
                let row = denies.row((*access, node.value()), node.value());
                let path = self.path_for(row, node.value(), base);
                row.set(is_own, Deny { access: *access, path }, *node);
            }
            for (node, mode) in &layer.modes {
                network_mode.set(is_own, *mode, *node);
            }
            for ((node, pattern, allow), rule) in layer.hosts.iter().zip(layer.host_rules()) {
                hosts.row((pattern, allow), &pattern.to_string()).set(is_own, rule, *node);
            }
        }
        Ok(ScopeView {
            agents: agents.finish(),
            volumes: volumes.finish(),
            variables: variables.finish(),
            denies: denies.finish(),
            network_mode,
            hosts: hosts.finish(),
        })
    }

    fn path_for<T>(&self, row: &mut Row<T>, text: &str, base: &Path) -> ConfigPath {
        self.context.expand(text, base).unwrap_or_else(|error| {
            row.problem = Some(error.to_string());
            ConfigPath { path: PathBuf::from(text), relative_to: None, written: text.to_owned() }
        })
    }
}
