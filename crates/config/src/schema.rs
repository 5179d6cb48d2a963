//! Which keys may stand where. Anything else is an error, so a misspelt deny is never ignored.

use leash_policy::{Access, HostPattern, NetworkMode};

use crate::document::{Document, Kind, Node};
use crate::error::{nearest, quoted, suggestion};
use crate::layer::{Layer, VolumeEntry};
use crate::{Context, Error, VolumeSpec};

/// Named a container image in a predecessor. It has no effect.
pub(crate) const IGNORED_KEY: &str = "target_image";
const SHARED_TABLES: [&str; 3] = ["envvars", "deny", "network"];

/// Reads the global tables, and checks that every key under `projects` could be a project.
pub(crate) fn global<'d>(document: &'d Document, context: &Context) -> Result<Layer<'d>, Error> {
    let mut layer = Layer::default();
    for node in document.root().children() {
        match node.key() {
            "volumes" => layer.read_volumes(node, context, false)?,
            "leash" => {
                table(node)?.try_for_each(|node| layer.read_shared(node, &SHARED_TABLES))?;
            }
            "projects" => table(node)?.try_for_each(check_project_key)?,
            key if SHARED_TABLES.contains(&key) => {
                return Err(misplaced(node, &format!("Did you mean `[leash.{key}]`?")));
            }
            key if context.agents().contains(&key) => {
                return Err(misplaced(node, "Put it under `[volumes]`"));
            }
            _ => return Err(unknown(node, &["volumes", "leash", "projects"])),
        }
    }
    Ok(layer)
}

/// Reads the entries of one project, however each spells its folder.
pub(crate) fn project<'d>(entries: &[Node<'d>], context: &Context) -> Result<Layer<'d>, Error> {
    let mut layer = Layer::default();
    let agents = context.agents();
    let known = [&["volumes"], &SHARED_TABLES[..], &agents].concat();
    for entry in entries {
        for node in table(*entry)? {
            match node.key() {
                "volumes" => layer.read_volumes(node, context, true)?,
                key if agents.contains(&key) => layer.read_agent(node)?,
                key if key == "mounts" || key.contains(['/', '~', '$']) => {
                    return Err(misplaced(node, "Volumes go in the project's `volumes` table"));
                }
                _ => layer.read_shared(node, &known)?,
            }
        }
    }
    Ok(layer)
}

pub(crate) fn check_variable(name: &str, value: &str) -> Result<(), String> {
    if name.is_empty() || name.contains(|c: char| c == '=' || c.is_control() || c.is_whitespace()) {
        return Err(format!("{} can't name a variable. Use letters, digits and `_`", quoted(name)));
    }
    if value.contains('\0') {
        return Err(format!("the value of {} has a NUL character. Remove it", quoted(name)));
    }
    Ok(())
}

impl<'d> Layer<'d> {
    fn read_shared(&mut self, node: Node<'d>, known: &[&str]) -> Result<(), Error> {
        match node.key() {
            "envvars" => table(node)?.try_for_each(|node| self.read_variable(node)),
            "deny" => table(node)?.try_for_each(|node| self.read_denies(node)),
            "network" => table(node)?.try_for_each(|node| self.read_network(node)),
            "volumes" => Err(misplaced(node, "Did you mean `[volumes]`?")),
            IGNORED_KEY if node.kind() == Kind::String => Ok(()),
            _ => Err(unknown(node, known)),
        }
    }

    fn read_agent(&mut self, node: Node<'d>) -> Result<(), Error> {
        if node.kind() != Kind::Boolean {
            return Err(mistyped(node, "true or false, without quotes"));
        }
        self.agents.push((node, node.value() == "true"));
        Ok(())
    }

    fn read_volumes(
        &mut self,
        volumes: Node<'d>,
        context: &Context,
        in_project: bool,
    ) -> Result<(), Error> {
        let agents = context.agents();
        for node in table(volumes)? {
            let (key, value) = (node.key(), node.value());
            let spec = match node.kind() {
                _ if agents.contains(&key) => {
                    self.read_agent(node)?;
                    continue;
                }
                Kind::String => {
                    Some(VolumeSpec::from_entry(key, value).map_err(|text| node.error(text))?)
                }
                Kind::Boolean if !key.contains(['/', '~', '$', '.']) => {
                    if !in_project || value == "true" || nearest(key, &agents).is_some() {
                        return Err(unknown(node, &agents));
                    }
                    None
                }
                Kind::Boolean if value == "false" && in_project => None,
                Kind::Boolean if value == "false" => {
                    let problem = "`false` cancels a volume that a project inherits, so it can't \
                                   stand here. Remove the line, or use `[leash.deny]`";
                    return Err(node.error(problem));
                }
                _ => return Err(mistyped(node, "\"ro\", \"rw\" or \"/target:mode\"")),
            };
            self.volumes.push(VolumeEntry { node, spec });
        }
        Ok(())
    }

    fn read_variable(&mut self, node: Node<'d>) -> Result<(), Error> {
        if node.is_table() || node.kind() == Kind::Array {
            return Err(mistyped(node, "text in quotes, a number, true or false"));
        }
        check_variable(node.key(), node.value()).map_err(|problem| node.error(problem))?;
        self.variables.push(node);
        Ok(())
    }

    fn read_denies(&mut self, node: Node<'d>) -> Result<(), Error> {
        let access = Access::from_word(node.key());
        let access = access.ok_or_else(|| unknown(node, &["read", "write", "exec"]))?;
        self.denies.extend(strings(node, "./.env")?.map(|item| (item, access)));
        Ok(())
    }

    fn read_network(&mut self, node: Node<'d>) -> Result<(), Error> {
        match node.key() {
            "mode" => {
                let mode = NetworkMode::from_word(node.value()).ok_or_else(|| {
                    let hint = suggestion(node.value(), &NetworkMode::ALL.map(NetworkMode::word));
                    node.error(format!("{} is not a network mode. {hint}", quoted(node.value())))
                })?;
                self.modes.push((node, mode));
            }
            "allow" | "deny" => {
                for item in strings(node, "example.com")? {
                    let pattern = item.value().parse::<HostPattern>();
                    let pattern = pattern.map_err(|error| item.error(error.to_string()))?;
                    self.hosts.push((item, pattern, node.key() == "allow"));
                }
            }
            _ => return Err(unknown(node, &["mode", "allow", "deny"])),
        }
        Ok(())
    }
}

/// A key that can match no folder, such as `[projects.deny]`, would drop its rules silently.
fn check_project_key(node: Node) -> Result<(), Error> {
    if node.key().starts_with(['/', '~', '$']) {
        return Ok(());
    }
    Err(node.error(format!(
        "{} is not a project's folder. Write its full path, as in [projects.\"~/src/app\"]",
        quoted(node.key())
    )))
}

fn table(node: Node<'_>) -> Result<impl Iterator<Item = Node<'_>>, Error> {
    if node.is_table() { Ok(node.children()) } else { Err(mistyped(node, "a [table]")) }
}

fn strings<'d>(node: Node<'d>, example: &str) -> Result<impl Iterator<Item = Node<'d>>, Error> {
    if node.kind() == Kind::Array && node.children().all(|item| item.kind() == Kind::String) {
        return Ok(node.children());
    }
    Err(mistyped(node, &format!("a list, such as [\"{example}\"]")))
}

fn unknown(node: Node, known: &[&str]) -> Error {
    node.error(format!("unknown key {}. {}", quoted(node.key()), suggestion(node.key(), known)))
}

fn misplaced(node: Node, hint: &str) -> Error {
    node.error(format!("{} does not belong here. {hint}", quoted(node.key())))
}

fn mistyped(node: Node, wanted: &str) -> Error {
    let hint = if node.kind() == Kind::Dotted { ". Put a key that has dots in quotes" } else { "" };
    node.error(format!("{} must be {wanted}{hint}", quoted(node.key())))
}
