//! Runs a command in a deny-by-default kernel sandbox: Seatbelt on macOS; namespaces, Landlock and
//! seccomp on Linux.
//!
//! [`Command`] works like [`std::process::Command`]. Only the command is confined, never the caller,
//! whose signals and environment are left alone. It is safe to use from many threads at once.
//!
//! ```no_run
//! use leash_sandbox::{Command, Network, exit_code};
//!
//! let result = Command::new("cargo")
//!     .arg("test")
//!     .allow_read("~/fixtures")
//!     .deny_read(".env")
//!     .network(Network::Off)
//!     .status();
//! if let Err(error) = &result {
//!     eprintln!("{error}");
//! }
//! std::process::exit(exit_code(&result));
//! ```

mod agents;
#[warn(missing_docs)]
mod child;
#[warn(missing_docs)]
mod command;
mod conformance;
mod error;
mod foreground;
mod git;
mod launch;
#[cfg(target_os = "linux")]
mod linux;
mod network;
mod paths;
mod plan;
mod process;
mod request;
mod resolve;
mod seatbelt;
mod site;
mod stdio;
mod system_log;
mod temp;
mod tidy;
mod watch;
mod why;

pub use child::{Child, exit_code};
pub use command::{Command, Network};
pub use error::Error;
pub use stdio::Stdio;

/// For Leash's own programs and tests. Nothing here is part of the library's promise.
#[doc(hidden)]
pub mod internal {
    pub use crate::foreground::Foreground;
    pub use crate::git::Repository;
    pub use crate::git::config::parse as parse_git_config;
    pub use crate::launch::{Backend, Options, Outcome, Run, launch, prepare};
    #[cfg(target_os = "linux")]
    pub use crate::linux::landlock_abi;
    pub use crate::plan::Plan;
    pub use crate::request::{Directive, Request};
    pub use crate::resolve::program::search as search_path;
    pub use crate::resolve::resolve;
    pub use crate::resolve::toolchains::installed as installed_toolchains;
    pub use crate::resolve::volumes::on_host;
    pub use crate::seatbelt::{ProfileOptions, compile, path_filter};
    pub use crate::site::{Site, Variables};
    pub use crate::temp::{ensure_not_nested, is_nested};
    pub use crate::why::{Explanation, why};

    pub mod agents {
        pub use crate::agents::*;
    }
    pub mod conformance {
        pub use crate::conformance::*;
    }
    pub mod network {
        pub use crate::network::*;
    }
    pub mod watch {
        pub use crate::watch::*;
    }
}
