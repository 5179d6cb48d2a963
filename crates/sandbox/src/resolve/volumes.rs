//! Grants volumes at their host paths, and gives them their targets.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use leash_config::{Setting, Volume};
use leash_policy::text::{printable, short_path};
use leash_policy::{Alias, Platform, Policy, Tier};

use super::draft::Draft;
use crate::Error;
use crate::paths::{Kind, Paths};

pub(super) fn add(draft: &mut Draft, volumes: &[Setting<Volume>]) -> Result<(), Error> {
    let found: Vec<_> =
        volumes.iter().map(|volume| draft.paths.resolve(&volume.value.host.path)).collect();
    for (volume, found) in volumes.iter().zip(&found) {
        if volume.value.mode.rights().has(leash_policy::Access::Write) {
            draft.exposure.add(&found.path);
        }
        if let Some(base) = &volume.value.host.relative_to {
            let base = draft.paths.resolve(base).path;
            draft.exposure.add(&base);
        }
    }
    for (Setting { value: volume, origin, .. }, found) in volumes.iter().zip(found) {
        let shown = short_path(&volume.host.path, &draft.site.home);
        if !found.kind.exists() {
            draft.warnings.push(format!("skipped the volume {shown} of {origin}: it is missing"));
            continue;
        }
        if let Some(link) = draft.exposure.suspect_link(&found) {
            return Err(Error::Invalid(format!(
                "the volume {shown} of {origin} leads to {} through the link {}, which a confined \
                 command could have planted. Remove the link, or name the real path in the volume",
                printable(&found.path),
                printable(link),
            )));
        }
        let rights = volume.mode.rights();
        if let Some(target) = &volume.target {
            let target = match draft.platform {
                Platform::Linux => draft.paths.resolve(target),
                Platform::MacOs => crate::paths::Resolved { path: target.clone(), ..found.clone() },
            };
            if target.path != found.path {
                draft.keep_links(&target, false);
                draft.aliases.push(Alias { target: target.path, host: found.path.clone(), rights });
            }
        }
        draft.grant(found, rights, origin.clone());
    }
    Ok(())
}

/// Seatbelt can't move paths, so a value that lies under a target is given its host path.
pub fn on_host(aliases: &[Alias], value: &OsStr) -> Option<OsString> {
    let below = aliases.iter().filter_map(|alias| {
        Some((&alias.host, Path::new(value).strip_prefix(&alias.target).ok()?))
    });
    let (host, rest) = below.min_by_key(|(_, rest)| rest.as_os_str().len())?;
    Some(host.iter().chain(rest).collect::<std::path::PathBuf>().into())
}

/// Refuses a Linux target that would hide something, or that needs a placeholder on the host.
/// `policy` has no aliases yet: `all` are to come.
pub(super) fn check_target(
    alias: &Alias,
    all: &[Alias],
    policy: &Policy,
    paths: &mut Paths,
) -> Result<(), Error> {
    let target = &alias.target;
    let refuse = |cause: String| {
        let volume = printable(&alias.host);
        Err(Error::unenforceable(target, format!("{cause}. Choose another target for {volume}")))
    };
    let in_use = policy.rules().iter().find(|rule| {
        let reserved = rule.tier == Tier::Own || rule.tier == Tier::Grant;
        reserved && rule.path.starts_with(target)
    });
    if let Some(rule) = in_use {
        return refuse(format!("a volume there would hide {}", printable(&rule.path)));
    }
    let system = ["/bin", "/dev", "/etc", "/lib", "/lib64", "/proc", "/sbin", "/sys", "/usr"];
    if system.iter().any(|folder| target.starts_with(folder)) {
        return refuse("a volume there would hide part of the system".to_owned());
    }
    let outer: Vec<_> = all.iter().filter(|other| other.target != *target).cloned().collect();
    let in_volume = on_host(&outer, target.as_os_str()).map(|at| paths.resolve(at.as_ref()).path);
    let target = in_volume.as_ref().unwrap_or(target);
    let shown_by_host = target.ancestors().any(|folder| !policy.rights_below(folder).is_empty());
    let is_folder = |path: &Path| paths.kind(path) == Kind::Folder;
    if shown_by_host && !paths.kind(target).exists() {
        return refuse(
            "it does not exist, and Leash leaves no placeholders in your folders".into(),
        );
    }
    if shown_by_host && is_folder(target) != is_folder(&alias.host) {
        return refuse("a folder and a file can't take each other's place".to_owned());
    }
    Ok(())
}
