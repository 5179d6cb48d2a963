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
use std::path::PathBuf;
use std::sync::Arc;

use leash_policy::{MAX_RULES, Platform, Tier};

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
        let (path, rights) = (&deny.value.path.path, deny.value.access.into());
        draft.restrict(Tier::Deny, path, rights, deny.origin.clone());
    }
    for directive in &request.directives {
        add_directive(&mut draft, directive)?;
    }
    let configured = settings.variables.iter().map(|(n, v)| (n.as_ref(), v.value.as_ref()));
    let typed = request.variables.iter().map(|(name, value)| (&**name, &**value));
    for (name, value) in configured.chain(typed) {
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

fn add_directive(draft: &mut Draft, directive: &Directive) -> Result<(), Error> {
    let (path, origin) = (draft.site.absolute(&directive.path), directive.origin());
    if directive.path.as_os_str().is_empty() {
        return Err(Error::Invalid(format!("{origin} names no path. Is a variable unset?")));
    }
    if !directive.grant {
        draft.restrict(Tier::Deny, &path, directive.access.into(), origin);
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
