//! Where a rule came from.

use std::fmt;
use std::path::PathBuf;

use crate::text;

/// Who asked for a rule. Its `Display` is safe to print.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A flag or directive as it was typed, such as `+w out`.
    Flag(String),
    /// A line of `config.toml`, counted from 1.
    Config { file: PathBuf, line: usize },
    /// A toolchain's or an agent's preset, by name.
    Preset(&'static str),
    /// Something that every run gets, such as "the working directory".
    Default(&'static str),
    /// A built-in protection, by what it protects, such as "SSH keys".
    Guard(&'static str),
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag(flag) => write!(f, "the command line ({})", text::printable(flag)),
            Self::Config { file, line } => write!(f, "{}:{line}", text::printable(file)),
            Self::Preset(name) => write!(f, "the {name} preset"),
            Self::Default(what) => write!(f, "the default for {what}"),
            Self::Guard(what) => write!(f, "the guard on {what}"),
        }
    }
}
