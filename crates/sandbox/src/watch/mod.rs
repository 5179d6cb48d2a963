//! Watches a run for denials.

mod log;
#[cfg(target_os = "linux")]
mod seccomp;

use leash_denials::Adviser;

use crate::launch::{Backend, Options};
use crate::plan::Plan;
use crate::resolve::kernel_spelling;
use log::{LogWatcher, Tools};

/// Why a run that nobody was watching at first may have denials that are not shown.
const STARTED_BEFORE_APP: &str = "the run started before the app did";

/// Explains denials by a plan's policy.
pub fn adviser(plan: &Plan) -> Adviser {
    deferred_adviser(plan)()
}

/// Making one takes time, which a run that nobody watches should not spend.
fn deferred_adviser(plan: &Plan) -> impl FnOnce() -> Adviser + Send + use<> {
    let policy = plan.policy.clone();
    let home = kernel_spelling(policy.platform(), plan.site.home.clone());
    move || Adviser::new(policy, &home)
}

pub(crate) enum Watch {
    Nobody,
    Log {
        watcher: LogWatcher,
        trace: bool,
    },
    /// Until the launch hands over the listener.
    #[cfg(target_os = "linux")]
    Seccomp(Box<Adviser>, leash_denials::Recorder),
}

impl Watch {
    /// Called before the command starts.
    pub fn start(plan: &Plan, options: &Options) -> Self {
        let Some(recorder) = &options.recorder else { return Self::Nobody };
        match &options.backend {
            Backend::Seatbelt { sandbox_exec, log } => {
                let tools = Tools::new(log, sandbox_exec);
                let watcher = LogWatcher::start(tools, &plan.tag, deferred_adviser(plan), recorder);
                if options.trace {
                    watcher.wait_until_ready();
                }
                Self::Log { watcher, trace: options.trace }
            }
            #[cfg(target_os = "linux")]
            Backend::Linux { .. } if recorder.is_watched() => {
                Self::Seccomp(Box::new(adviser(plan)), recorder.clone())
            }
            // A filter can't be added to a command that is running.
            Backend::Linux { .. } => {
                recorder.set_unavailable(Some(STARTED_BEFORE_APP.to_owned()));
                Self::Nobody
            }
        }
    }

    /// On Linux, the seccomp filter to install, if anyone is watching.
    #[cfg(target_os = "linux")]
    pub fn filter(&self) -> Option<Vec<libc::sock_filter>> {
        let Self::Seccomp(_, recorder) = self else { return None };
        Some(seccomp::filter(recorder.is_trace()))
    }

    /// On Linux, takes that filter's listener.
    #[cfg(target_os = "linux")]
    pub fn serve(&mut self, listener: std::os::fd::OwnedFd) -> Result<(), crate::Error> {
        let Self::Seccomp(adviser, recorder) = std::mem::replace(self, Self::Nobody) else {
            return Ok(());
        };
        seccomp::start(listener, *adviser, recorder)
            .map_err(|cause| crate::Error::io("start watching for denials", cause))
    }

    /// Called once the command has ended.
    pub fn finish(self) {
        if let Self::Log { watcher, trace } = self {
            watcher.finish(trace);
        }
    }
}
