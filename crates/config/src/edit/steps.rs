//! Works out which keys an edit touches.

use std::path::{Path, PathBuf};

use leash_policy::text::printable;
use leash_policy::{Access, HostPattern};

use super::{Edit, Step};
use crate::document::{Document, Node, string};
use crate::error::{quoted, suggestion};
use crate::layer::{Layer, VolumeEntry, text_identity};
use crate::path::{deny_problem, escape, identity};
use crate::{Context, Error, Scope, VolumeSpec, project, schema};

pub(super) fn plan(
    document: &Document,
    context: &Context,
    scope: &Scope,
    edit: &Edit,
) -> Result<Vec<Step>, Error> {
    let global = schema::global(document, context)?;
    let Scope::Project(folder) = scope else {
        let (inherited, home) = (Layer::default(), vec!["leash".to_owned()]);
        return Planner { context, scope, own: global, inherited, home }.plan(edit);
    };
    let entries = project::entries_for(document, context, folder);
    if *edit == Edit::RemoveProject {
        return Ok(removing(entries));
    }
    let home = match entries.first() {
        Some(entry) => entry.path(),
        None if folder.is_absolute() => vec!["projects".to_owned(), escape(&identity(folder))?],
        None => return refuse(format!("{} is not a full path to a folder", printable(folder))),
    };
    let own = schema::project(&entries, context)?;
    Planner { context, scope, own, inherited: global, home }.plan(edit)
}

struct Planner<'a> {
    context: &'a Context,
    scope: &'a Scope,
    own: Layer<'a>,
    inherited: Layer<'a>,
    /// The table that gets new keys: `leash`, or the project's first entry.
    home: Vec<String>,
}

impl<'a> Planner<'a> {
    fn plan(&self, edit: &Edit) -> Result<Vec<Step>, Error> {
        let global = *self.scope == Scope::Global;
        let variables = |name| self.own.variables.iter().copied().filter(move |n| n.key() == name);
        Ok(match edit {
            Edit::SetAgent { name, allow } => {
                let agents = self.context.agents();
                if !agents.contains(&name.as_str()) {
                    let hint = suggestion(name, &agents);
                    return refuse(format!("{} is not an agent. {hint}", quoted(name)));
                }
                let lines = self.own.agents.iter().map(|at| at.0).filter(|n| n.key() == name);
                let path = if global { self.volume_path(name) } else { self.path(&[name]) };
                setting(lines, path, allow.map(|allow| allow.to_string()))
            }
            Edit::SetVolume(spec) => self.set_volume(spec)?,
            Edit::Grant { path, access } => self.grant(path, *access)?,
            Edit::RemoveVolume { host } => removing(self.volumes(&self.own, host).map(|v| v.node)),
            Edit::DisableVolume { .. } | Edit::AddProject | Edit::RemoveProject if global => {
                return refuse("this can only be done to a project, not to all of them".to_owned());
            }
            Edit::DisableVolume { host } => self.volume_line(host, "false".to_owned())?,
            Edit::SetVariable { name, value } => {
                schema::check_variable(name, value).map_err(Error::Argument)?;
                setting(variables(name), self.path(&["envvars", name]), Some(string(value)))
            }
            Edit::UnsetVariable { name } => removing(variables(name)),
            Edit::AddDeny { access, path } => {
                if let Some(problem) = deny_problem(&self.context.expand(path, self.base())?.path) {
                    return refuse(problem);
                }
                if Access::from_word(access.word()).is_none() {
                    return refuse("only read, write and exec can be denied".to_owned());
                }
                let step = Step::Push(self.path(&["deny", access.word()]), path.clone());
                Vec::from_iter(self.denies(*access, path).next().is_none().then_some(step))
            }
            Edit::RemoveDeny { access, path } => self.denies(*access, path).map(unlist).collect(),
            Edit::SetNetworkMode(mode) => setting(
                self.own.modes.iter().map(|at| at.0),
                self.path(&["network", "mode"]),
                mode.map(|mode| string(mode.word())),
            ),
            Edit::AllowHost(pattern) => self.list_host(pattern, Some(true)),
            Edit::DenyHost(pattern) => self.list_host(pattern, Some(false)),
            Edit::RemoveHost(pattern) => self.list_host(pattern, None),
            Edit::AddProject => vec![Step::AddTable(self.home.clone())],
            Edit::RemoveProject => Vec::new(),
        })
    }

    fn set_volume(&self, spec: &VolumeSpec) -> Result<Vec<Step>, Error> {
        let host = self.identity(&spec.host);
        let rival = self.own.volumes.iter().find(|other| {
            let target = other.spec.as_ref().and_then(|other| other.target.as_ref());
            target.is_some_and(|target| Some(target) == spec.target.as_ref())
                && self.identity(other.node.key()) != host
        });
        if let Some(VolumeEntry { node, .. }) = rival {
            let (key, origin) = (quoted(node.key()), node.origin());
            return refuse(format!("{key} has that target already ({origin}). Choose another"));
        }
        self.volume_line(&spec.host, string(&spec.entry_value()?))
    }

    fn grant(&self, path: &Path, access: Access) -> Result<Vec<Step>, Error> {
        if !path.is_absolute() {
            return refuse(format!("{} is not a full path", printable(path)));
        }
        let host = self.context.spell(path, self.scope)?;
        let mut lines = self.volumes(&self.own, &host).chain(self.volumes(&self.inherited, &host));
        let (target, mode) = match lines.next().and_then(|entry| entry.spec.as_ref()) {
            Some(old) => (old.target.clone(), old.mode.with(access)),
            None => (None, access.into()),
        };
        self.set_volume(&VolumeSpec { host: host.clone(), target, mode })
    }

    fn volume_line(&self, host: &str, value: String) -> Result<Vec<Step>, Error> {
        let lines: Vec<_> = self.volumes(&self.own, host).map(|entry| entry.node).collect();
        if lines.is_empty() && self.volumes(&self.inherited, host).next().is_none() {
            self.context.expand(host, self.base())?;
        }
        // A bare word could be taken for an agent's name.
        let bare = !host.contains(['/', '~', '$', '.']);
        let key = if bare { format!("./{host}") } else { host.to_owned() };
        Ok(setting(lines, self.volume_path(&key), Some(value)))
    }

    fn list_host(&self, pattern: &HostPattern, allow: Option<bool>) -> Vec<Step> {
        let (right, wrong): (Vec<_>, Vec<_>) = (self.own.hosts.iter())
            .filter(|(_, other, _)| other == pattern)
            .partition(|(.., allowed)| Some(*allowed) == allow);
        let added = allow.filter(|_| right.is_empty()).map(|allow| {
            let list = if allow { "allow" } else { "deny" };
            Step::Push(self.path(&["network", list]), pattern.to_string())
        });
        wrong.into_iter().map(|(node, ..)| unlist(*node)).chain(added).collect()
    }

    fn volumes<'s>(
        &'s self,
        layer: &'s Layer<'a>,
        host: &str,
    ) -> impl Iterator<Item = &'s VolumeEntry<'a>> + use<'s, 'a> {
        let host = self.identity(host);
        layer.volumes.iter().filter(move |entry| self.identity(entry.node.key()) == host)
    }

    fn denies(&self, access: Access, path: &str) -> impl Iterator<Item = Node<'a>> {
        let path = self.identity(path);
        let lines = self.own.denies.iter().filter(move |at| at.1 == access).map(|at| at.0);
        lines.filter(move |node| self.identity(node.value()) == path)
    }

    fn identity(&self, text: &str) -> PathBuf {
        text_identity(self.context, text, self.base())
    }

    fn base(&self) -> &Path {
        self.scope.folder().unwrap_or(Path::new(""))
    }

    fn path(&self, keys: &[&str]) -> Vec<String> {
        self.home.iter().cloned().chain(keys.iter().map(|key| (*key).to_owned())).collect()
    }

    fn volume_path(&self, key: &str) -> Vec<String> {
        match self.scope {
            Scope::Global => vec!["volumes".to_owned(), key.to_owned()],
            Scope::Project(_) => self.path(&["volumes", key]),
        }
    }
}

/// Leaves one line with `value`: the first of `lines`, or a new one at `path`.
fn setting<'d>(
    lines: impl IntoIterator<Item = Node<'d>>,
    path: Vec<String>,
    value: Option<String>,
) -> Vec<Step> {
    let mut lines = lines.into_iter();
    let set = value.map(|value| Step::Set(lines.next().map_or(path, Node::path), value));
    set.into_iter().chain(removing(lines)).collect()
}

fn removing<'d>(lines: impl IntoIterator<Item = Node<'d>>) -> Vec<Step> {
    lines.into_iter().map(|node| Step::Remove(node.path())).collect()
}

fn unlist(item: Node) -> Step {
    Step::RemoveItem(item.parent().map(Node::path).unwrap_or_default(), item.value().to_owned())
}

fn refuse(problem: String) -> Result<Vec<Step>, Error> {
    Err(Error::Argument(problem))
}
