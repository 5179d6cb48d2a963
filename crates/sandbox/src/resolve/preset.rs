//! The preset files and their path syntax, which `presets/README.md` describes.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use leash_policy::Platform;

use crate::site::Site;

pub(crate) type List = &'static [&'static str];
pub(crate) type Pairs = &'static [(&'static str, &'static str)];

/// Declares a table of a preset file, with the values that `build.rs` gives the keys left out.
macro_rules! preset_table {
    ($name:ident { $($key:ident: $type:ty = $empty:expr,)* }) => {
        #[derive(Debug)]
        pub(crate) struct $name { $(pub $key: $type,)* }

        impl $name {
            const EMPTY: Self = Self { $($key: $empty,)* };
        }
    };
}
pub(crate) use preset_table;

preset_table!(Preset {
    name: &'static str = "",
    programs: List = &[],
    signs: List = &[],
    variables: List = &[],
    defaults: Pairs = &[],
    set: Pairs = &[],
    read: List = &[],
    run: List = &[],
    installed: List = &[],
    write: List = &[],
    cache: List = &[],
    cache_run: List = &[],
    secret: List = &[],
    prefixes: &'static [Prefix] = &[],
    workspaces: &'static [Workspace] = &[],
    macos: Option<&'static Preset> = None,
    linux: Option<&'static Preset> = None,
    tools: &'static [Preset] = &[],
});

preset_table!(Prefix {
    marker: &'static str = "",
    folders: List = &[],
});

preset_table!(Workspace {
    marker: &'static str = "",
    outputs: List = &[],
});

preset_table!(Guards {
    unreadable: &'static [Guard] = &[],
    unwritable: &'static [Guard] = &[],
    defaults: Pairs = &[],
});

preset_table!(Guard {
    what: &'static str = "",
    paths: List = &[],
    macos: List = &[],
    linux: List = &[],
});

impl Guard {
    pub fn paths_on(&self, platform: Platform) -> impl Iterator<Item = &&str> {
        self.paths.iter().chain(if platform == Platform::MacOs { self.macos } else { self.linux })
    }
}

#[allow(clippy::needless_update, reason = "generated")]
pub(crate) static GUARDS: Guards = include!(concat!(env!("OUT_DIR"), "/guards.rs"));
#[allow(clippy::needless_update, reason = "generated")]
static PRESETS: &[Preset] = include!(concat!(env!("OUT_DIR"), "/presets.rs"));

/// Each part of each preset that applies on `platform`, with the preset's name.
pub(crate) fn parts(platform: Platform) -> impl Iterator<Item = (&'static str, &'static Preset)> {
    PRESETS.iter().flat_map(move |preset| {
        let own = if platform == Platform::MacOs { preset.macos } else { preset.linux };
        [preset].into_iter().chain(own).chain(preset.tools).map(|part| (preset.name, part))
    })
}

/// Turns a preset's path patterns into paths.
pub(crate) struct Expander<'a> {
    site: &'a Site,
    platform: Platform,
    defaults: HashMap<&'static str, &'static str>,
}

impl<'a> Expander<'a> {
    pub fn new(site: &'a Site, platform: Platform) -> Self {
        let declared = parts(platform).flat_map(|(_, part)| part.defaults).chain(GUARDS.defaults);
        let defaults = declared.copied().collect();
        Self { site, platform, defaults }
    }

    /// The path, without a closing `*`. `None` if it needs a variable that has no value.
    pub fn expand(&self, pattern: &str) -> Option<PathBuf> {
        self.expand_with(pattern, true)
    }

    /// The path, and the one that it would be with no variable set, where a secret may linger.
    pub fn expand_both(&self, pattern: &str) -> impl Iterator<Item = PathBuf> + use<> {
        let current = self.expand(pattern);
        let unset = pattern.starts_with('$').then(|| self.expand_with(pattern, false)).flatten();
        let unset = unset.filter(|path| Some(path) != current.as_ref());
        current.into_iter().chain(unset)
    }

    fn expand_with(&self, pattern: &str, use_environment: bool) -> Option<PathBuf> {
        let pattern = pattern.trim_end_matches(['*', '/']);
        let (head, rest) = pattern.split_once('/').unwrap_or((pattern, ""));
        let mut path = match head {
            "" => roomy(Path::new("/")),
            "~" => roomy(self.site.spelled_home()),
            "$CACHE" if self.platform == Platform::MacOs => self.expand("~/Library/Caches")?,
            "$CACHE" => self.expand_with("$XDG_CACHE_HOME", use_environment)?,
            "$USER_TEMP" => per_user_folder(PerUser::Temp)?,
            "$USER_CACHE" => per_user_folder(PerUser::Cache)?,
            _ => {
                let name = head.strip_prefix('$')?;
                let set = self.site.variable(name).map(Path::new);
                match set.filter(|path| use_environment && path.is_absolute()) {
                    Some(path) => roomy(path),
                    None => self.expand_with(self.defaults.get(name)?, use_environment)?,
                }
            }
        };
        path.extend((!rest.is_empty()).then_some(rest));
        Some(path)
    }
}

/// A copy that the rest of a pattern fits into.
fn roomy(start: &Path) -> PathBuf {
    let mut path = PathBuf::with_capacity(start.as_os_str().len() + 64);
    path.push(start);
    path
}

enum PerUser {
    Temp,
    Cache,
}

#[cfg(target_os = "macos")]
fn per_user_folder(which: PerUser) -> Option<PathBuf> {
    use std::os::unix::ffi::OsStrExt;

    let name = match which {
        PerUser::Temp => libc::_CS_DARWIN_USER_TEMP_DIR,
        PerUser::Cache => libc::_CS_DARWIN_USER_CACHE_DIR,
    };
    let mut buffer = [0u8; libc::PATH_MAX as usize];
    // SAFETY: the pointer and the length describe `buffer`, which outlives the call.
    let length = unsafe { libc::confstr(name, buffer.as_mut_ptr().cast(), buffer.len()) };
    Some(std::ffi::OsStr::from_bytes(buffer.get(..length.checked_sub(1)?)?).into())
}

#[cfg(not(target_os = "macos"))]
fn per_user_folder(_: PerUser) -> Option<PathBuf> {
    None
}
