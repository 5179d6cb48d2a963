//! Watches a run for denials.

use std::os::fd::OwnedFd;

use crate::Error;
use crate::launch::Options;
use crate::plan::Plan;

pub(crate) struct Watch;

impl Watch {
    /// Called before the command starts.
    pub fn start(_: &Plan, _: &Options) -> Self {
        Self
    }

    /// On Linux, the seccomp filter to install, if anyone is watching.
    #[cfg(target_os = "linux")]
    pub fn filter(&self) -> Option<Vec<libc::sock_filter>> {
        None
    }

    /// On Linux, takes that filter's listener.
    #[cfg(target_os = "linux")]
    pub fn serve(&mut self, _: OwnedFd) -> Result<(), Error> {
        Ok(())
    }

    /// Called once the command has ended.
    pub fn finish(self) {}
}
