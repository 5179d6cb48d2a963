//! Builds the command's environment from scratch.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use leash_policy::text::printable;
use leash_policy::{Access, Policy};

use super::draft::Draft;
use super::preset;
use crate::Error;
use crate::paths::Paths;
use crate::site::{Site, Variables};

/// Variables that name a socket, each with what comes before the path.
const SOCKET_VARIABLES: [(&str, &str); 2] = [("SSH_AUTH_SOCK", ""), ("DOCKER_HOST", "unix://")];

/// Keeps the variables that the presets list.
pub(super) fn add_base(draft: &mut Draft, temp: &Path) {
    let site = draft.site;
    for (_, part) in preset::parts(draft.platform) {
        for pattern in part.variables {
            let start = pattern.trim_end_matches('*');
            let matches = |name: &OsStr| match pattern.ends_with('*') {
                true => name.as_encoded_bytes().starts_with(start.as_bytes()),
                false => name == start,
            };
            let bounds = (std::ops::Bound::Included(OsStr::new(start)), std::ops::Bound::Unbounded);
            let kept = site.variables.range::<OsStr, _>(bounds).take_while(|(n, _)| matches(n));
            let kept = kept.filter(|(_, value)| !holds_credentials(value));
            draft.environment.extend(kept.map(|(name, value)| (name.clone(), value.clone())));
        }
        for (name, value) in part.set {
            let value = value.replace("$TMPDIR", &temp.to_string_lossy());
            draft.environment.insert(name.into(), value.into());
        }
    }
    draft.environment.insert("TMPDIR".into(), temp.into());
    draft.environment.insert("PWD".into(), site.cwd.clone().into());
}

pub(super) fn set(draft: &mut Draft, name: &OsStr, value: OsString) -> Result<(), Error> {
    let bytes = name.as_encoded_bytes();
    if bytes.is_empty() || bytes.contains(&b'=') || bytes.contains(&0) {
        return Err(Error::Invalid(format!("`{}` is not a variable's name", printable(name))));
    }
    if value.as_encoded_bytes().contains(&0) {
        return Err(Error::Invalid(format!("the value of {} holds a NUL byte", printable(name))));
    }
    draft.environment.insert(name.to_owned(), value);
    Ok(())
}

/// Once a socket is granted, the variable that names it is needed to use it.
pub(super) fn add_granted_sockets(
    environment: &mut Variables,
    site: &Site,
    policy: &Policy,
    paths: &mut Paths,
) {
    for (name, scheme) in SOCKET_VARIABLES {
        let Some(value) = site.variable(name) else { continue };
        let socket = value.to_str().and_then(|value| value.strip_prefix(scheme)).map(Path::new);
        let Some(socket) = socket.filter(|socket| socket.is_absolute()) else { continue };
        let socket = super::kernel_spelling(policy.platform(), paths.resolve(socket).path);
        if policy.decide(Access::Connect, &socket).allowed {
            environment.entry(name.into()).or_insert_with(|| value.to_owned());
        }
    }
}

/// Whether a value holds a URL like `https://user:token@host`.
fn holds_credentials(value: &OsStr) -> bool {
    let value = value.to_string_lossy();
    let mut authorities = value.split("://").skip(1).filter_map(|rest| rest.split('/').next());
    authorities.any(|authority| authority.contains('@'))
}
