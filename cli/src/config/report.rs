//! The effective settings, in the shape of `leash config show --json`. Fields may be added.

use std::path::{Path, PathBuf};

use leash_config::{Mode, Setting, Settings, Volume, looks_secret};
use leash_policy::{Access, Alias, NetworkMode, Origin};
use leash_sandbox::internal::{agents, on_host};
use serde::Serialize;

const MASK: &str = "********";

#[derive(Serialize)]
pub struct Report {
    pub file: String,
    /// The entry that applies here.
    pub project: Option<Project>,
    pub agents: Vec<Item<Agent>>,
    pub volumes: Vec<Item<VolumeFields>>,
    pub variables: Vec<Item<Variable>>,
    pub denies: Vec<Item<Deny>>,
    pub network: Item<Network>,
    pub hosts: Vec<Item<Host>>,
}

#[derive(Serialize)]
pub struct Item<T> {
    #[serde(flatten)]
    pub value: T,
    /// `None` for a default.
    pub origin: Option<Line>,
    pub overrides: Vec<Item<T>>,
}

#[derive(Serialize)]
pub struct Line {
    pub file: String,
    pub line: usize,
}

#[derive(Serialize)]
pub struct Project {
    pub key: String,
    pub folder: String,
    pub origin: Option<Line>,
}

#[derive(Serialize)]
pub struct Agent {
    pub name: &'static str,
    /// `allow`, `deny` or `ask`.
    pub decision: &'static str,
}

#[derive(Serialize)]
pub struct VolumeFields {
    pub host: String,
    pub target: Option<String>,
    pub mode: Mode,
    pub disabled: bool,
    pub missing: bool,
}

#[derive(Serialize)]
pub struct Variable {
    pub name: String,
    pub value: String,
    pub masked: bool,
    /// The value on macOS, where it differs because it lies under a volume's target.
    pub macos_value: Option<String>,
}

#[derive(Serialize)]
pub struct Deny {
    pub access: Access,
    pub path: String,
}

#[derive(Serialize)]
pub struct Network {
    pub mode: NetworkMode,
}

#[derive(Serialize)]
pub struct Host {
    pub host: String,
    pub allow: bool,
}

impl Report {
    pub fn new(file: &Path, settings: &Settings) -> Self {
        let aliases: Vec<_> = settings.volumes.iter().filter_map(|at| alias(&at.value)).collect();
        let agent = |&name: &&'static str| match settings.agents.get(name) {
            Some(saved) => {
                item(saved, |&yes| Agent { name, decision: if yes { "allow" } else { "deny" } })
            }
            None => plain(Agent { name, decision: "ask" }, None),
        };
        let cancelled = settings.cancelled.iter().map(|setting| {
            let mut item = item(setting, volume);
            item.value.disabled = true;
            item
        });
        let variables = settings.variables.iter();
        let denies = settings.denies.iter().map(|setting| {
            item(setting, |deny| Deny { access: deny.access, path: text(&deny.path.path) })
        });
        let hosts = settings.hosts.iter().map(|rule| {
            plain(Host { host: rule.pattern.to_string(), allow: rule.allow }, line(&rule.origin))
        });
        Self {
            file: text(file),
            project: settings.project.as_ref().map(|project| Project {
                key: project.key.clone(),
                folder: text(&settings.project_folder),
                origin: line(&project.origin),
            }),
            agents: agents::NAMES.iter().map(agent).collect(),
            volumes: settings.volumes.iter().map(|at| item(at, volume)).chain(cancelled).collect(),
            variables: variables
                .map(|(name, at)| item(at, |v| variable(name, v, &aliases)))
                .collect(),
            denies: denies.collect(),
            network: match &settings.network_mode {
                Some(setting) => item(setting, |&mode| Network { mode }),
                None => plain(Network { mode: NetworkMode::default() }, None),
            },
            hosts: hosts.collect(),
        }
    }
}

fn item<T, F>(setting: &Setting<T>, fields: impl Fn(&T) -> F) -> Item<F> {
    let weaker = setting.overrides.iter().map(|(value, origin)| plain(fields(value), line(origin)));
    Item { overrides: weaker.collect(), ..plain(fields(&setting.value), line(&setting.origin)) }
}

fn plain<T>(value: T, origin: Option<Line>) -> Item<T> {
    Item { value, origin, overrides: Vec::new() }
}

fn line(origin: &Origin) -> Option<Line> {
    let Origin::Config { file, line } = origin else { return None };
    Some(Line { file: text(file), line: *line })
}

fn volume(Volume { host, target, mode }: &Volume) -> VolumeFields {
    let (target, missing) = (target.as_deref().map(text), !host.path.exists());
    VolumeFields { host: text(&host.path), target, mode: *mode, disabled: false, missing }
}

fn variable(name: &str, value: &str, aliases: &[Alias]) -> Variable {
    let masked = looks_secret(name, value);
    let shown = |value: String| if masked { MASK.to_owned() } else { value };
    let moved = on_host(aliases, value.as_ref()).map(|path| text(&PathBuf::from(path)));
    let macos_value = moved.filter(|moved| moved != value).map(shown);
    Variable { name: name.to_owned(), value: shown(value.to_owned()), masked, macos_value }
}

fn alias(volume: &Volume) -> Option<Alias> {
    let (target, host) = (volume.target.clone()?, volume.host.path.canonicalize().ok()?);
    Some(Alias { target, host, rights: volume.mode.rights() })
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
