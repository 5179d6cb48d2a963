//! What a run was denied: how it is read, explained, stored and told to the app.
//!
//! This crate is internal to Leash; programs use `leash-sandbox`.

mod advice;
mod denial;
pub mod journal;
pub mod link;
mod mutes;
mod noise;
mod recorder;
mod run;
pub mod seatbelt;
mod suggestion;
mod thread;

pub use advice::Adviser;
pub use denial::{Attempt, Category, Denial, Need};
pub use link::{FolderAnswer, HostAnswer};
pub use mutes::{Mute, MuteError, Mutes};
pub use noise::is_noise;
pub use recorder::{Asked, Recorder};
pub use run::{Contact, Ended, Event, MAX_DENIALS, MAX_HOSTS, Run, RunInfo, now_ms};
pub use suggestion::{Suggestion, Withheld, WithheldKind, fold};
pub use thread::spawn_thread;
