//! Reads, layers and edits `config.toml`, for the command line and the app alike.
//!
//! This crate is internal to Leash; programs use `leash-sandbox`.

mod config;
mod context;
mod document;
mod edit;
mod error;
mod finder;
mod layer;
mod path;
mod project;
mod schema;
mod secret;
mod settings;
mod store;
mod view;
mod volume;

pub use config::Config;
pub use context::Context;
pub use edit::{Edit, Undo, apply, create_file};
pub use error::{Error, suggestion};
pub use path::{ConfigPath, deny_problem};
pub use project::{Place, Project, Scope};
pub use secret::looks_secret;
pub use settings::{Deny, Setting, Settings};
pub use view::{Row, ScopeView};
pub use volume::{Mode, Volume, VolumeSpec};
