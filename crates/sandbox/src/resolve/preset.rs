//! The preset files and their path syntax, which `presets/README.md` describes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use leash_policy::Platform;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::site::Site;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Preset {
    pub name: String,
    pub programs: Vec<String>,
    pub variables: Vec<String>,
    pub defaults: BTreeMap<String, String>,
    pub set: BTreeMap<String, String>,
    pub read: Vec<String>,
    pub run: Vec<String>,
    pub installed: Vec<String>,
    pub write: Vec<String>,
    pub cache: Vec<String>,
    pub cache_run: Vec<String>,
    pub secret: Vec<String>,
    pub prefixes: Vec<Prefix>,
    pub workspaces: Vec<Workspace>,
    macos: Option<Box<Preset>>,
    linux: Option<Box<Preset>>,
    tools: Vec<Preset>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Prefix {
    pub marker: String,
    pub folders: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Workspace {
    pub marker: String,
    pub outputs: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Guards {
    pub unreadable: Vec<Guard>,
    pub unwritable: Vec<Guard>,
    defaults: BTreeMap<String, String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Guard {
    pub what: String,
    paths: Vec<String>,
    macos: Vec<String>,
    linux: Vec<String>,
}

impl Guard {
    pub fn paths(&self, platform: Platform) -> impl Iterator<Item = &String> {
        self.paths.iter().chain(if platform == Platform::MacOs { &self.macos } else { &self.linux })
    }
}

pub(crate) static GUARDS: LazyLock<Guards> =
    LazyLock::new(|| parse(include_str!("../../presets/guards.toml")));

static PRESETS: LazyLock<[Preset; 10]> = LazyLock::new(|| {
    [
        include_str!("../../presets/system.toml"),
        include_str!("../../presets/toolchains/git.toml"),
        include_str!("../../presets/toolchains/rust.toml"),
        include_str!("../../presets/toolchains/node.toml"),
        include_str!("../../presets/toolchains/python.toml"),
        include_str!("../../presets/toolchains/go.toml"),
        include_str!("../../presets/toolchains/jvm.toml"),
        include_str!("../../presets/toolchains/c.toml"),
        include_str!("../../presets/toolchains/homebrew.toml"),
        include_str!("../../presets/toolchains/mise.toml"),
    ]
    .map(parse)
});

fn parse<T: DeserializeOwned>(text: &str) -> T {
    toml::from_str(text).expect("the presets are compiled in, and every test parses them")
}

/// Each part of each preset that applies on `platform`, with the preset's name.
pub(crate) fn parts(platform: Platform) -> impl Iterator<Item = (&'static str, &'static Preset)> {
    PRESETS.iter().flat_map(move |preset| {
        let own = if platform == Platform::MacOs { &preset.macos } else { &preset.linux };
        let parts = [preset].into_iter().chain(own.as_deref()).chain(&preset.tools);
        parts.map(|part| (preset.name.as_str(), part))
    })
}

/// Turns a preset's path patterns into paths.
pub(crate) struct Expander<'a> {
    site: &'a Site,
    platform: Platform,
    defaults: BTreeMap<&'static str, &'static str>,
}

impl<'a> Expander<'a> {
    pub fn new(site: &'a Site, platform: Platform) -> Self {
        let declared = parts(platform).flat_map(|(_, part)| &part.defaults).chain(&GUARDS.defaults);
        let defaults = declared.map(|(name, value)| (name.as_str(), value.as_str())).collect();
        Self { site, platform, defaults }
    }

    /// The path, without a closing `*`. `None` if it needs a variable that has no value.
    pub fn expand(&self, pattern: &str) -> Option<PathBuf> {
        self.expand_with(pattern, true)
    }

    /// The path, and the one that it would be with no variable set, where a secret may linger.
    pub fn expand_both(&self, pattern: &str) -> impl Iterator<Item = PathBuf> + use<> {
        let current = self.expand(pattern);
        let unset = self.expand_with(pattern, false).filter(|path| Some(path) != current.as_ref());
        current.into_iter().chain(unset)
    }

    fn expand_with(&self, pattern: &str, use_environment: bool) -> Option<PathBuf> {
        let pattern = pattern.trim_end_matches(['*', '/']);
        let (head, rest) = pattern.split_once('/').unwrap_or((pattern, ""));
        let mut path = match head {
            "" => PathBuf::from("/"),
            "~" => self.site.spelled_home().to_owned(),
            "$CACHE" if self.platform == Platform::MacOs => self.expand("~/Library/Caches")?,
            "$CACHE" => self.expand_with("$XDG_CACHE_HOME", use_environment)?,
            "$USER_TEMP" => per_user_folder(PerUser::Temp)?,
            "$USER_CACHE" => per_user_folder(PerUser::Cache)?,
            _ => {
                let name = head.strip_prefix('$')?;
                let set = self.site.variable(name).map(Path::new);
                match set.filter(|path| use_environment && path.is_absolute()) {
                    Some(path) => path.to_owned(),
                    None => self.expand_with(self.defaults.get(name)?, use_environment)?,
                }
            }
        };
        path.extend((!rest.is_empty()).then_some(rest));
        Some(path)
    }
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
