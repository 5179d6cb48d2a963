//! Why Leash gave up, and the exit code that says so.

use std::fmt::Display;

use crate::output;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// The command line is wrong: exit 2.
    #[error("{0}")]
    Usage(String),
    /// Leash could not do what was asked: exit 1.
    #[error("{0}")]
    Failed(String),
}

impl Failure {
    pub fn usage(message: impl Display) -> Self {
        Self::Usage(message.to_string())
    }

    pub fn failed(message: impl Display) -> Self {
        Self::Failed(message.to_string())
    }

    pub fn code(&self) -> i32 {
        if matches!(self, Self::Usage(_)) { 2 } else { 1 }
    }

    /// Prints the message, and returns the exit code.
    pub fn report(&self) -> i32 {
        output::say(self);
        self.code()
    }
}

impl From<leash_sandbox::Error> for Failure {
    fn from(error: leash_sandbox::Error) -> Self {
        Self::failed(error)
    }
}

impl From<leash_config::Error> for Failure {
    fn from(error: leash_config::Error) -> Self {
        if error.is_usage() { Self::usage(error) } else { Self::failed(error) }
    }
}
