//! Leash's rules and the one engine that decides them. No I/O happens here.
//!
//! This crate is internal to Leash; programs use `leash-sandbox`.

mod access;
mod host;
mod network;
mod origin;
mod policy;
pub mod resolved;
mod rule;
pub mod text;

pub use access::{Access, Rights};
pub use host::{Endpoint, Host, HostError, HostPattern};
pub use network::{HostDecision, HostRule, NetworkMode, NetworkPolicy, Verdict};
pub use origin::Origin;
pub use policy::{Alias, Decision, Link, MAX_RULES, Platform, Policy};
pub use rule::{Extent, Rule, Tier};
