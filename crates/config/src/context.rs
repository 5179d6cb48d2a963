//! Whose settings these are, and where Leash keeps its files.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

type Lookup = dyn Fn(&str) -> Option<OsString> + Send + Sync;

/// The user's home folder and environment, and the agents that Leash knows.
#[derive(Clone)]
pub struct Context {
    home: PathBuf,
    env: Arc<Lookup>,
    agents: Arc<[String]>,
}

impl Context {
    pub fn new(
        home: impl Into<PathBuf>,
        env: impl Fn(&str) -> Option<OsString> + Send + Sync + 'static,
        agents: &[&str],
    ) -> Self {
        let agents = agents.iter().map(|name| (*name).to_owned()).collect();
        Self { home: home.into(), env: Arc::new(env), agents }
    }

    pub fn home(&self) -> &Path {
        &self.home
    }

    pub fn var(&self, name: &str) -> Option<OsString> {
        (self.env)(name)
    }

    pub fn config_dir(&self) -> PathBuf {
        self.own_folder("XDG_CONFIG_HOME", ".config")
    }

    pub fn config_file(&self) -> PathBuf {
        self.config_dir().join("config.toml")
    }

    pub fn state_dir(&self) -> PathBuf {
        self.own_folder("XDG_STATE_HOME", ".local/state")
    }

    pub(crate) fn agents(&self) -> Vec<&str> {
        self.agents.iter().map(String::as_str).collect()
    }

    /// A relative value is ignored, as the XDG specification asks: it would let a project supply
    /// its own settings.
    fn own_folder(&self, variable: &str, default: &str) -> PathBuf {
        let base = self.var(variable).map(PathBuf::from).filter(|path| path.is_absolute());
        base.unwrap_or_else(|| self.home.join(default)).join("leash")
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context").field("home", &self.home).finish_non_exhaustive()
    }
}
