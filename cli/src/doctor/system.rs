//! Which system this is, and what an older Landlock leaves open.

use std::env::consts::ARCH;
use std::path::Path;

use leash_policy::text::printable;
use leash_sandbox::internal::Backend;

use super::report::{Check, Status};

/// From this version on, Landlock covers connecting to a Unix socket by its path.
pub const SOCKETS_ABI: u32 = 9;

/// What older versions lack: the version that brought it, the protection, and what remains.
const GAPS: [(u32, &str, &str); 2] = [
    (
        6,
        "Abstract sockets and signals stay inside the sandbox",
        "with the network open, a command can connect to abstract Unix sockets, such as X11's. \
         Only its process namespace limits its signals",
    ),
    (
        SOCKETS_ABI,
        "A readable folder's sockets stay closed",
        "a command can connect to any Unix socket in a folder that it may read, so it gets an \
         empty /tmp of its own",
    ),
];

pub fn checks(backend: &Backend) -> Vec<Check> {
    let note = |name: &str, detail: String| Check::new(Status::Note, name).detail(detail);
    let Backend::Linux { landlock_ceiling } = backend else {
        let file = Path::new("/System/Library/CoreServices/SystemVersion.plist");
        let version = plist_text(file, "ProductVersion").unwrap_or_else(|cause| cause);
        return vec![note("macOS", format!("{version} on {ARCH}"))];
    };
    let abi = landlock_abi().min(landlock_ceiling.unwrap_or(u32::MAX));
    let release = nix::sys::utsname::uname().map(|names| printable(names.release()));
    let kernel = format!("{} on {ARCH}, with Landlock {abi}", release.unwrap_or_default());
    let gaps = GAPS.iter().filter(|(since, ..)| (1..*since).contains(&abi));
    let gaps = gaps.map(|(since, name, open)| {
        Check::new(Status::Unavailable, name).detail(open).fix(newer_kernel(*since))
    });
    [note("Linux", kernel)].into_iter().chain(gaps).collect()
}

pub fn newer_kernel(abi: u32) -> String {
    format!("Use a kernel with Landlock {abi} or later.")
}

/// A top-level string of a property list, or why there is none. Both are printable.
pub fn plist_text(file: &Path, key: &str) -> Result<String, String> {
    let list = plist::Value::from_file(file).map_err(|cause| printable(cause.to_string()))?;
    let text = list.as_dictionary().and_then(|list| list.get(key)?.as_string());
    text.map(printable).ok_or_else(|| format!("it has no {key}"))
}

#[cfg(target_os = "linux")]
use leash_sandbox::internal::landlock_abi;

#[cfg(not(target_os = "linux"))]
fn landlock_abi() -> u32 {
    0
}
