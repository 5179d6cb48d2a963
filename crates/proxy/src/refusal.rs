//! Why a client is turned away, in words that say what to do next.

use std::io;
use std::net::SocketAddr;

use hyper::StatusCode;
use leash_policy::text::shell_word;
use leash_policy::{Endpoint, HostDecision, HostPattern, NetworkMode, NetworkPolicy};

#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("Leash blocked {}: {}. {}", .0.endpoint, .0.reason, .0.remedy())]
    Blocked(Box<Blocked>),
    #[error("Leash could not reach {0}: {1}")]
    Unreachable(Endpoint, io::Error),
    /// Left unanswered, as by the server itself, so that the client knows to try again.
    #[error("the server closed an idle connection")]
    Stale,
    #[error("This proxy serves one Leash run. Use the address in that run's HTTP_PROXY")]
    Stranger,
    #[error("Leash's proxy can't serve this request: {0}")]
    Malformed(String),
    #[error("Leash's proxy got no complete request in time")]
    Slow,
    #[error("Leash's proxy holds at most {0} connections. Close some and try again")]
    Busy(usize),
}

impl Refusal {
    pub fn status(&self) -> StatusCode {
        match self {
            Self::Blocked(_) => StatusCode::FORBIDDEN,
            Self::Unreachable(_, error) if error.kind() == io::ErrorKind::TimedOut => {
                StatusCode::GATEWAY_TIMEOUT
            }
            Self::Unreachable(..) | Self::Stale => StatusCode::BAD_GATEWAY,
            Self::Stranger => StatusCode::PROXY_AUTHENTICATION_REQUIRED,
            Self::Malformed(_) => StatusCode::BAD_REQUEST,
            Self::Slow => StatusCode::REQUEST_TIMEOUT,
            Self::Busy(_) => StatusCode::SERVICE_UNAVAILABLE,
        }
    }
}

/// A refusal by the rules or the user.
#[derive(Debug)]
pub(crate) struct Blocked {
    pub endpoint: Endpoint,
    pub reason: String,
    pub suggestion: Option<HostPattern>,
}

impl Blocked {
    /// For a host that only lacks a rule.
    pub fn unlisted(endpoint: &Endpoint, reason: &str) -> Self {
        let suggestion = Some(endpoint.suggestion());
        Self { endpoint: endpoint.clone(), reason: reason.to_owned(), suggestion }
    }

    pub fn host(endpoint: &Endpoint, policy: &NetworkPolicy) -> Self {
        match final_word(policy.decide(endpoint), policy) {
            Some(reason) => Self { endpoint: endpoint.clone(), reason, suggestion: None },
            None => Self::unlisted(endpoint, "it is not an allowed host"),
        }
    }

    pub fn address(endpoint: &Endpoint, address: SocketAddr, policy: &NetworkPolicy) -> Self {
        let resolved = Endpoint::from(address);
        let (why, suggestion) = match final_word(policy.decide_address(address), policy) {
            Some(reason) => (format!("and {reason}"), None),
            None => ("a local address that is not allowed".to_owned(), Some(resolved.suggestion())),
        };
        let reason = format!("it resolves to {}, {why}", resolved.host);
        Self { endpoint: endpoint.clone(), reason, suggestion }
    }

    fn remedy(&self) -> String {
        match &self.suggestion {
            Some(host) => {
                format!("To allow it, run leash with --allow-host {}", shell_word(host.to_string()))
            }
            None => "Change that first: --allow-host does not override it".to_owned(),
        }
    }
}

/// The reason for a refusal that no allow rule would lift.
fn final_word(decision: HostDecision<'_>, policy: &NetworkPolicy) -> Option<String> {
    match (decision.rule, policy.mode) {
        (Some(rule), _) => Some(format!("{} is denied by {}", rule.pattern, rule.origin)),
        (None, mode @ (NetworkMode::Off | NetworkMode::Local)) => {
            Some(format!("the network is `{mode}`, set by {}", policy.origin))
        }
        (None, _) => None,
    }
}
