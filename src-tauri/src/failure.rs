//! Errors as they cross to the window.

use serde::Serialize;
use ts_rs::TS;

/// A message for the user, and the input that it belongs beside.
#[derive(Debug, Serialize, TS, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub message: String,
    pub field: Option<Field>,
}

/// A form's input other than its first, where a message goes by default.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Field {
    Target,
}

impl Failure {
    pub fn new(message: impl ToString) -> Self {
        Self { message: message.to_string(), field: None }
    }
}

macro_rules! shown_as_is {
    ($($error:ty),*) => {$(
        impl From<$error> for Failure {
            fn from(error: $error) -> Self {
                Self::new(error)
            }
        }
    )*};
}

shown_as_is!(
    leash_config::Error,
    leash_denials::MuteError,
    leash_denials::journal::Error,
    leash_policy::HostError,
    leash_sandbox::Error,
    tauri::Error
);
