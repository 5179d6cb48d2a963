//! Coding agents: their folders, their keys, and throwaway state for one that is not approved.

mod copy;
mod home;
mod merge;
mod preset;
mod relocation;
mod rules;
mod session;
mod strays;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use leash_policy::{HostRule, Origin, Platform};

use self::home::PrivateHome;
pub use self::preset::NAMES;
use self::preset::{AGENTS, Agent, Locator};
pub use self::relocation::relocated;
pub(crate) use self::session::Session;
use crate::Error;
use crate::request::Request;
use crate::resolve::draft::Draft;
use crate::resolve::preset::Expander;
use crate::site::Site;

/// Whether the command, if it is an agent, gets its own folders.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Choice {
    /// As the settings say; with no decision there, it does not.
    #[default]
    Saved,
    /// The user has just said yes, which also creates the folders.
    Approved,
}

/// What approving an agent would open.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Offer {
    pub name: &'static str,
    /// Those that it needs, and whichever others exist.
    pub folders: Vec<PathBuf>,
    /// Those that it needs and that don't exist yet.
    pub missing: Vec<PathBuf>,
    pub keychain: bool,
}

/// The name of the agent that `command` starts.
pub fn name_of(command: &[OsString]) -> Option<&'static str> {
    Agent::of(command).map(|agent| agent.name)
}

pub fn offer(site: &Site, name: &str, platform: Platform) -> Option<Offer> {
    let agent = Agent::of(&[name.into()])?;
    let locator = Locator { agent, site, expander: &Expander::new(site, platform) };
    let mut folders = locator.current(agent.state);
    let missing = folders.iter().filter(|path| !path.exists()).cloned().collect();
    let others = locator.siblings().into_iter().take(1).chain(locator.current(agent.optional));
    folders.extend(others.filter(|path| path.exists()));
    let keychain = agent.keychain && platform == Platform::MacOs;
    Some(Offer { name: agent.name, folders, missing, keychain })
}

/// What has to be set up for the agent at launch.
#[derive(Clone, Debug, Default)]
pub(crate) struct Planned {
    /// Its API and log-in hosts.
    pub hosts: Vec<HostRule>,
    /// The variables that were set for it here, and that the config and the flags must not undo.
    pub settled: Vec<&'static str>,
    /// The folder that its relocation variable names.
    throwaway: Option<PathBuf>,
    private_home: Option<PrivateHome>,
    /// The file in the home folder that it gets a working copy of.
    copied: Option<PathBuf>,
}

/// Guards every agent's folders, and gives the one that is running what it may have.
pub(crate) fn add(
    draft: &mut Draft,
    expander: &Expander,
    request: &Request,
    temp: &Path,
) -> Result<Planned, Error> {
    let (shell, running) = (draft.site, Agent::of(&request.command));
    let site = &*relocated(shell, request);
    let is_moved = |name: &&str| site.variable(name) != shell.variable(name);
    let moved = |agent: &'static Agent| agent.defaults.iter().map(|pair| pair.0).filter(is_moved);
    // Where the user's shell has the folder, it stays closed.
    for agent in AGENTS.iter().filter(|agent| moved(agent).next().is_some()) {
        let open = Locator { agent, site, expander }.current(agent.private());
        rules::guard_folders(draft, Locator { agent, site: shell, expander }, &open);
    }
    for agent in AGENTS.iter().filter(|agent| running.is_none_or(|own| own.name != agent.name)) {
        let locator = Locator { agent, site, expander };
        rules::guard_folders(draft, locator, &[]);
        rules::guard_project_settings(draft, locator);
    }
    let Some(agent) = running else { return Ok(Planned::default()) };
    let locator = Locator { agent, site, expander };
    let rule = |pattern| HostRule { pattern, allow: true, origin: Origin::Preset(agent.name) };
    let hosts = agent.hosts.iter().filter_map(|host| host.parse().ok()).map(rule).collect();
    let mut planned = Planned { hosts, settled: moved(agent).collect(), ..Planned::default() };

    let saved = request.settings.agents.get(agent.name).filter(|saved| saved.value);
    let fresh = request.agent == Choice::Approved;
    let mut open = Vec::new();
    if fresh || saved.is_some() {
        let origin = saved.map_or(Origin::Preset(agent.name), |saved| saved.origin.clone());
        open = rules::grant_folders(draft, locator, fresh, &origin);
        open.extend(open_sibling(draft, locator, request, &origin, &mut planned));
    }
    rules::guard_folders(draft, locator, &open);
    rules::grant_programs(draft, locator);

    for name in agent.variables {
        draft.environment.extend(site.variable(name).map(|value| (name.into(), value.to_owned())));
    }
    if locator.current(agent.state).iter().all(|folder| open.contains(folder)) {
        for (name, _) in agent.defaults {
            draft.environment.extend(locator.moved(name).map(|path| (name.into(), path.into())));
        }
        if agent.keychain && draft.platform == Platform::MacOs {
            rules::grant_keychain(draft, locator);
        }
    } else if let Some(variable) = &agent.relocate {
        let folder = planned.throwaway.insert(temp.join(agent.name));
        draft.environment.insert(variable.into(), folder.clone().into());
    } else {
        planned.private_home = Some(PrivateHome::plan(draft, locator, &open, temp));
    }
    if draft.platform == Platform::MacOs {
        draft.warnings.extend(nesting_advice(locator, &request.command, &open));
    }
    Ok(planned)
}

/// Opens the file beside the agent's folder, and returns it.
fn open_sibling(
    draft: &mut Draft,
    locator: Locator,
    request: &Request,
    origin: &Origin,
    planned: &mut Planned,
) -> Option<PathBuf> {
    let file = locator.siblings().into_iter().next()?;
    let in_home = file.parent() == Some(draft.site.spelled_home());
    if draft.platform == Platform::Linux && in_home && !is_ruled(draft, request, &file) {
        planned.copied = Some(file.clone());
    } else {
        rules::grant_siblings(draft, &file, locator.current(locator.agent.state).first()?, origin);
    }
    Some(file)
}

/// Whether one of the user's own rules reaches `file`. The real file must then be in its place,
/// for the kernel to apply that rule.
fn is_ruled(draft: &mut Draft, request: &Request, file: &Path) -> bool {
    let (site, settings) = (draft.site, &request.settings);
    let host = draft.paths.resolve(file).path;
    let typed = request.directives.iter().map(|one| (site.absolute(&one.path), one.grant));
    let volumes = settings.volumes.iter().map(|volume| (volume.value.host.path.clone(), true));
    let denies = settings.denies.iter().map(|deny| (deny.value.path.path.clone(), false));
    typed.chain(volumes).chain(denies).chain([(site.cwd.clone(), true)]).any(|(path, grant)| {
        let path = draft.paths.resolve(&path).path;
        site.holds_home(&path) || (!grant && host.starts_with(path))
    })
}

/// Seatbelt does not nest. Turning an agent's sandbox off is its user's decision, so Leash only
/// says how.
fn nesting_advice(locator: Locator, command: &[OsString], open: &[PathBuf]) -> Option<String> {
    let nesting = locator.agent.nesting.as_ref()?;
    let settings = open.first().map(|folder| folder.join(nesting.file)).filter(|f| f.is_file());
    let settings = settings.and_then(|file| fs::read_to_string(file).ok()).unwrap_or_default();
    let lines = settings.lines().filter(|line| !line.trim_start().starts_with('#'));
    let arguments = command.iter().filter_map(|argument| argument.to_str());
    let mut words = arguments.chain(lines).flat_map(|text| text.split(['=', '"', '\'']));
    let settled = words.any(|word| nesting.unless.contains(&word));
    (!settled).then(|| nesting.advice.to_owned())
}
