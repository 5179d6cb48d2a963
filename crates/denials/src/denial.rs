//! One refused action, before and after it is explained.

use std::fmt;
use std::path::PathBuf;

use leash_policy::{Access, Endpoint, NetworkMode, NetworkPolicy, text};
use serde::{Deserialize, Serialize};

use crate::{Suggestion, Withheld, WithheldKind, now_ms};

/// The kind of thing that was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Category {
    Read,
    Write,
    Exec,
    Network,
    Mach,
    Ipc,
    #[serde(other)]
    Other,
}

impl Category {
    pub fn word(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Exec => "exec",
            Self::Network => "network",
            Self::Mach => "mach",
            Self::Ipc => "ipc",
            Self::Other => "other",
        }
    }
}

impl From<Access> for Category {
    fn from(access: Access) -> Self {
        match access {
            Access::Read => Self::Read,
            Access::Write => Self::Write,
            Access::Exec => Self::Exec,
            Access::Connect => Self::Network,
        }
    }
}

impl fmt::Display for Category {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.word())
    }
}

/// What a refused action would have needed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Need {
    /// An access to a resolved path.
    Path(Access, PathBuf),
    /// To create, remove or rename a resolved path, which changes its folder.
    Entry(PathBuf),
    /// A connection that does not go through the proxy.
    DirectNetwork,
    /// A sandbox inside this one.
    NestedSandbox,
    /// A path of which the log kept only the start.
    CutShort,
    /// Something that no rule of Leash's covers.
    Other,
}

/// A refused action, as a watcher saw it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attempt {
    pub category: Category,
    pub target: String,
    pub process: String,
    pub operation: String,
    pub count: u64,
    pub need: Need,
}

/// Every refusal of one category and target in a run, explained.
///
/// `target`, `process` and `operation` are untrusted. `rule` and `withheld` are safe to print.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Denial {
    pub category: Category,
    pub target: String,
    /// The first program that was refused. It is empty when the proxy refused.
    pub process: String,
    pub operation: String,
    pub count: u64,
    pub last_ms: u64,
    /// The deciding rule, with its origin.
    pub rule: String,
    /// The narrowest grant for this denial alone.
    pub suggestion: Option<Suggestion>,
    /// The folder that may be offered in its place, if it has siblings.
    pub folder: Option<PathBuf>,
    /// Why there is no suggestion.
    pub withheld: Option<Withheld>,
}

impl Denial {
    /// A connection that the proxy refused.
    pub fn host(endpoint: &Endpoint, network: &NetworkPolicy) -> Self {
        let deny = network.decide(endpoint).rule.filter(|rule| !rule.allow);
        let rule = match deny {
            Some(deny) => format!("deny {}, from {}", deny.pattern, deny.origin),
            None => mode_rule(network),
        };
        let withheld = match (deny, network.mode) {
            (Some(deny), _) => Some(Withheld::denied(&deny.origin)),
            (None, NetworkMode::Off | NetworkMode::Local) => Some(direct_network(network)),
            (None, _) => None,
        };
        Self {
            category: Category::Network,
            target: endpoint.to_string(),
            process: String::new(),
            operation: "connect".to_owned(),
            count: 1,
            last_ms: now_ms(),
            rule,
            suggestion: withheld
                .is_none()
                .then(|| Suggestion::Host { host: endpoint.suggestion().to_string() }),
            folder: None,
            withheld,
        }
    }
}

/// The line of a trace, safe to print: `read: /data/a`.
impl fmt::Display for Denial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.category, text::printable(&self.target))
    }
}

pub(crate) fn mode_rule(network: &NetworkPolicy) -> String {
    format!("network mode {}, from {}", network.mode, network.origin)
}

pub(crate) fn direct_network(network: &NetworkPolicy) -> Withheld {
    let text = match network.mode {
        NetworkMode::Off => {
            "The network is off. Use --network local for loopback, or --network allowlist with \
             --allow-host."
        }
        NetworkMode::Local => {
            "Only loopback is allowed. Use --network allowlist with --allow-host for other hosts."
        }
        _ if network.is_unrestricted() => "The run that was refused had other network rules.",
        _ => {
            "The program went round Leash's proxy. Make it use HTTPS_PROXY or ALL_PROXY; for its \
             own local servers, add --allow-host localhost."
        }
    };
    Withheld::new(WithheldKind::NoGrant, text)
}
