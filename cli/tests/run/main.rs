//! The built `leash`, used as people use it.

#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
mod support;

mod command_line;
#[cfg(target_os = "linux")]
mod disks;
mod environment;
mod faults;
mod git;
#[cfg(target_os = "linux")]
mod linux_limits;
#[cfg(target_os = "linux")]
mod linux_start;
mod planted;
mod terminal;
mod why;
mod worktree;
mod wrapper;
