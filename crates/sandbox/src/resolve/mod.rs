//! Turns a request, the presets and the file system into one [`Plan`]. Nothing is changed here.

pub(crate) mod defaults;
pub(crate) mod draft;
mod environment;
pub(crate) mod exposure;
mod finish;
pub(crate) mod preset;
pub(crate) mod program;
pub(crate) mod repository;
pub(crate) mod toolchains;
pub(crate) mod volumes;
mod workspace;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use leash_policy::{Access, MAX_RULES, Origin, Platform, Tier};

use self::draft::Draft;
use self::preset::Expander;
use crate::plan::Plan;
use crate::request::{Directive, Request};
use crate::site::Site;
use crate::{Error, agents, network, temp};

/// Resolves `request` for a run at `site` on `platform`, which need not be this machine's.
pub fn resolve(site: &Site, request: &Request, platform: Platform) -> Result<Plan, Error> {
    resolve_without(site, request, platform, Vec::new())
}

/// [`resolve`], counting on none of the `unmakeable` paths being created.
pub(crate) fn resolve_without(
    site: &Site,
    request: &Request,
    platform: Platform,
    unmakeable: Vec<PathBuf>,
) -> Result<Plan, Error> {
    let Request { command, settings, .. } = request;
    check_rule_count(request.directives.len() + settings.volumes.len() + settings.denies.len())?;
    let expander = Expander::new(site, platform);
    let mut draft = Draft::new(site, platform, unmakeable);
    let (temp, tag) = (temp::choose()?, format!("leash-{}", temp::random_name()?));
    let name = command.first().map(OsString::as_os_str);

    defaults::add_grants(&mut draft, &expander, &temp);
    defaults::add_guards(&mut draft, &expander);
    repository::add(&mut draft, &expander, request.original_checkout.as_deref())?;
    workspace::add(&mut draft, name);
    toolchains::add(&mut draft, &expander);
    environment::add_base(&mut draft, &temp);
    let agent = agents::add(&mut draft, &expander, request, &temp)?;

    defaults::add_folders_above(&mut draft, command);

    volumes::add(&mut draft, &settings.volumes)?;
    for deny in &settings.denies {
        add_deny(&mut draft, &deny.value.path.path, deny.value.access, &deny.origin);
    }
    for directive in &request.directives {
        add_directive(&mut draft, directive)?;
    }
    let configured = settings.variables.iter().map(|(n, v)| (n.as_ref(), v.value.as_ref()));
    let typed = request.variables.iter().map(|(name, value)| (&**name, &**value));
    let is_settled = |name: &OsStr| agent.settled.iter().any(|settled| name == *settled);
    for (name, value) in configured.chain(typed).filter(|(name, _)| !is_settled(name)) {
        let moved = volumes::on_host(&draft.aliases, value).filter(|_| platform == Platform::MacOs);
        environment::set(&mut draft, name, moved.unwrap_or_else(|| value.to_owned()))?;
    }
    let program = name.and_then(|name| program::add(&mut draft, name));
    defaults::add_own_files(&mut draft, &request.own_programs);
    check_rule_count(draft.rules.len())?;

    let (network_policy, network) = network::plan(site, request, &agent)?;
    let (policy, uncovered) = finish::policy(&mut draft, network_policy)?;
    environment::add_granted_sockets(&mut draft.environment, site, &policy, &mut draft.paths);
    Ok(Plan {
        site: site.clone(),
        policy: Arc::new(policy),
        command: command.clone(),
        program,
        environment: draft.environment,
        tag,
        temp,
        warnings: draft.warnings,
        uncovered,
        creations: draft.creations,
        paths: draft.paths,
        agent,
        network,
    })
}

/// The name under which a platform's kernel sees a resolved path. It differs only when macOS's
/// policy is made on another system, where `/tmp`, `/var` and `/etc` are no links.
pub(crate) fn kernel_spelling(platform: Platform, path: PathBuf) -> PathBuf {
    let top = path.as_os_str().as_encoded_bytes().split(|byte| *byte == b'/').nth(1);
    match top {
        Some(b"tmp" | b"var" | b"etc") if platform == Platform::MacOs => {
            ["/private".as_ref(), path.as_os_str()].join(OsStr::new("")).into()
        }
        _ => path,
    }
}

/// A deny that names a volume by its target holds on the files that appear there.
fn add_deny(draft: &mut Draft, path: &Path, access: Access, origin: &Origin) {
    let is_linux = draft.platform == Platform::Linux;
    let mut paths = vec![path.to_owned()];
    if !draft.aliases.is_empty() {
        let seen = if is_linux { draft.paths.resolve(path).path } else { path.to_owned() };
        let behind = volumes::on_host(&draft.aliases, seen.as_os_str());
        // There the volume hides whatever the host has at that path.
        paths.retain(|_| !is_linux || behind.is_none());
        paths.extend(behind.map(PathBuf::from));
        let inside = draft.aliases.iter().filter(|alias| alias.target.starts_with(&seen));
        paths.extend(inside.filter(|alias| alias.target != seen).map(|alias| alias.host.clone()));
    }
    for path in paths {
        draft.restrict(Tier::Deny, &path, access.into(), origin.clone());
    }
}

fn add_directive(draft: &mut Draft, directive: &Directive) -> Result<(), Error> {
    let (path, origin) = (draft.site.absolute(&directive.path), directive.origin());
    if directive.path.as_os_str().is_empty() {
        return Err(Error::Invalid(format!("{origin} names no path. Is a variable unset?")));
    }
    if !directive.grant {
        if let Some(problem) = leash_config::deny_problem(&path) {
            return Err(Error::Invalid(format!("{origin}: {problem}")));
        }
        add_deny(draft, &path, directive.access, &origin);
        return Ok(());
    }
    let found = draft.paths.resolve(&path);
    if !found.kind.exists() {
        return Err(match path.metadata() {
            Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => {
                Error::at("grant", &path, cause)
            }
            _ => Error::PathNotFound { path, origin: origin.to_string() },
        });
    }
    draft.grant(found, directive.access.granted(), origin);
    Ok(())
}

fn check_rule_count(count: usize) -> Result<(), Error> {
    if count > MAX_RULES {
        return Err(Error::Invalid(format!(
            "this run has {count} path rules, and the limit is {MAX_RULES}. Name folders instead \
             of the files in them"
        )));
    }
    Ok(())
}
