//! Agents' folders that the config or a flag moves, as a variable in the user's shell can.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::Path;
use std::sync::Arc;

use super::preset::AGENTS;
use crate::request::Request;
use crate::site::Site;

/// `site`, as if the user's shell had the relocation variables that `request` sets.
///
/// A folder inside something that the user has granted is left to that grant, and needs no approval.
pub fn relocated<'a>(site: &'a Site, request: &Request) -> Cow<'a, Site> {
    let mut moved = Cow::Borrowed(site);
    for (name, _) in AGENTS.iter().flat_map(|agent| agent.defaults) {
        let typed = request.variables.iter().rfind(|(typed, _)| typed == name);
        let saved = || request.settings.variables.get(*name).map(|saved| OsStr::new(&saved.value));
        let value = typed.map(|(_, value)| &**value).or_else(saved);
        if let Some(value) = value.filter(|value| !is_granted(site, request, value.as_ref())) {
            Arc::make_mut(&mut moved.to_mut().variables).insert(name.into(), value.into());
        }
    }
    moved
}

fn is_granted(site: &Site, request: &Request, folder: &Path) -> bool {
    let volumes = request.settings.volumes.iter().map(|volume| &volume.value);
    let volumes = volumes.flat_map(|volume| volume.target.iter().chain([&volume.host.path]));
    let typed = request.directives.iter().filter(|directive| directive.grant);
    let typed = typed.map(|directive| site.absolute(&directive.path));
    let folder = site.absolute(folder);
    let mut granted = volumes.chain([&site.cwd]).cloned().chain(typed);
    granted.any(|path| folder.starts_with(&path) && !site.holds_home(&path))
}
