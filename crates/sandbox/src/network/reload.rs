//! Keeps a running proxy's rules in step with `config.toml`.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use leash_config::{Config, Context, Edit, Place, Scope};
use leash_denials::spawn_thread;
use leash_policy::HostPattern;
use leash_proxy::Rules;

use super::Planned;

/// A change is applied once it has been seen twice, this far apart. An editor that saves in steps
/// leaves the file empty or missing for a moment, and no rules means an open network.
const LOOK_EVERY: Duration = Duration::from_millis(150);

/// The file as one run sees it.
pub(super) struct Source {
    pub context: Context,
    pub place: Place,
    pub planned: Planned,
    /// Set when the proxy has started. Locked over each reload, so an older reading never wins.
    pub rules: Mutex<Option<Rules>>,
}

impl Source {
    /// Follows the file until the result is dropped.
    pub fn follow(self: Arc<Self>) -> io::Result<Sender<()>> {
        let (alive, dropped) = mpsc::channel();
        spawn_thread("leash-hosts", move || {
            // With nothing applied yet, an edit made while the run was starting is picked up too.
            let (mut seen, mut applied) = (self.stamp(), None);
            while dropped.recv_timeout(LOOK_EVERY) == Err(RecvTimeoutError::Timeout) {
                let before = std::mem::replace(&mut seen, self.stamp());
                if seen == before && applied != Some(seen) {
                    self.reload();
                    applied = Some(seen);
                }
            }
        })?;
        Ok(alive)
    }

    /// Allows `host` in this project from now on.
    pub fn save(&self, host: HostPattern) -> Result<(), leash_config::Error> {
        let project = Config::load(&self.context)?.project_folder(&self.place);
        leash_config::apply(&self.context, &Scope::Project(project), &[Edit::AllowHost(host)])?;
        if self.planned.uses_config {
            self.reload();
        }
        Ok(())
    }

    /// A file with a mistake in it leaves the rules as they are.
    fn reload(&self) {
        let Ok(rules) = self.rules.lock() else { return };
        let before = self.stamp();
        let settings = Config::load(&self.context).and_then(|file| file.settings(&self.place));
        if let (Some(rules), Ok(settings), true) = (&*rules, settings, before == self.stamp()) {
            rules.replace(self.planned.over(settings.network()));
        }
    }

    /// Differs after any save, also through a link or by renaming.
    fn stamp(&self) -> Option<(u64, u64, i64, i64)> {
        let file = self.context.config_file().metadata().ok()?;
        Some((file.ino(), file.size(), file.ctime(), file.ctime_nsec()))
    }
}
