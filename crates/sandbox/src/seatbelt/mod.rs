//! The macOS back end. All of it builds on Linux too, where it is tested against a stand-in.

mod launch;
mod network;
mod profile;
mod syntax;

pub(crate) use launch::spawn;
pub use profile::{ProfileOptions, compile};
pub use syntax::filter as path_filter;

/// Never looked up on `PATH`, where another program could stand in for it.
pub(crate) const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";
