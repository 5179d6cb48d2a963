//! The messages between a run and the app: versioned lines of JSON on a private socket.
//!
//! A run opens one connection. It sends all that it knows, its open questions, `CaughtUp`, and
//! from then on news. It starts over whenever it has to connect again.

mod socket;

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use crate::Event;
pub(crate) use socket::connect;
pub use socket::{listen, socket_path};

/// Changes only when an old reader would misread a message. Unknown kinds and fields are skipped.
const VERSION: u32 = 1;
/// The longest line that either side sends, or need accept.
pub const MAX_LINE: usize = 64 << 10;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FromRun {
    Event(Event),
    Ask {
        id: u64,
        question: Question,
    },
    /// The question was answered elsewhere, or is no longer waited for.
    Withdraw {
        id: u64,
    },
    /// What came before this had happened before the connection.
    CaughtUp,
    AskVersion,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    /// May this agent use its own folders?
    Folders { agent: String, folders: Vec<PathBuf> },
    /// May the run connect to this `host:port`?
    Host { host: String },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FromApp {
    Stop,
    Folders { id: u64, answer: FolderAnswer },
    Host { id: u64, answer: HostAnswer },
    Version { version: String },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FolderAnswer {
    Project,
    Everywhere,
    Once,
    No,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HostAnswer {
    /// For this run.
    Run,
    /// Always, for this project.
    Always,
    Deny,
}

#[derive(Debug, thiserror::Error)]
pub enum WireError {
    #[error("the message is in format {0}. Install the same version of the app and the command")]
    Version(u32),
    #[error("the message was not understood: {0}")]
    Malformed(#[from] serde_json::Error),
}

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    v: u32,
    m: T,
}

/// One line, with its newline. A path that is not UTF-8 leaves it empty, and readers skip that.
pub fn encode(message: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(&Envelope { v: VERSION, m: message }).unwrap_or_default();
    line.push(b'\n');
    line
}

pub fn decode<T: DeserializeOwned>(line: &[u8]) -> Result<T, WireError> {
    match serde_json::from_slice(line) {
        Ok(Envelope { v: VERSION, m }) => Ok(m),
        Ok(Envelope { v, .. }) => Err(WireError::Version(v)),
        Err(error) => match serde_json::from_slice::<Envelope<IgnoredAny>>(line) {
            Ok(Envelope { v, .. }) if v != VERSION => Err(WireError::Version(v)),
            _ => Err(error.into()),
        },
    }
}

/// The running app's version, or `None` if no app is listening.
pub fn app_version(state: &Path) -> io::Result<Option<String>> {
    let Some(mut stream) = connect(state)? else { return Ok(None) };
    stream.set_nonblocking(false)?;
    stream.set_read_timeout(Some(Duration::from_secs(2)))?;
    stream.write_all(&encode(&FromRun::AskVersion))?;
    let mut line = Vec::new();
    match BufReader::new(stream.take(MAX_LINE as u64)).read_until(b'\n', &mut line) {
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
            return Err(io::ErrorKind::TimedOut.into());
        }
        read => read?,
    };
    match decode(&line).map_err(io::Error::other)? {
        FromApp::Version { version } => Ok(Some(version)),
        _ => Err(io::Error::other("the app answered with something other than its version")),
    }
}
