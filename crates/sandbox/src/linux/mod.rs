//! The Linux back end.
//!
//! The command runs in new user, mount, PID and IPC namespaces, on a root that holds only what is
//! granted. Mounts take away what Landlock can't, Landlock takes away what mounts can't, and
//! seccomp closes the calls that would get round both.
//!
//! [`layout`] plans the root in the caller. [`init`] is the namespace's first process: it builds
//! the root while its child, the [`starter`], takes the steps in [`confine`], and it reports back.
//! Since the caller may have threads, nothing after the fork allocates or takes a lock.

mod channel;
mod confine;
mod covers;
mod failure;
mod init;
mod kernel;
mod launch;
mod layout;
mod mounts;
mod netns;
mod seccomp;
mod starter;

pub(crate) use kernel::covers_sockets;
pub use kernel::landlock_abi;
pub(crate) use launch::{Extras, Handover, spawn};
