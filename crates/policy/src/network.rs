//! Which hosts a run may reach.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Endpoint, Host, HostPattern, Origin};

/// How much of the network a command gets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NetworkMode {
    /// Every host that is not denied.
    #[default]
    Open,
    /// The allowed hosts; the app asks about others.
    Ask,
    /// The allowed hosts only.
    Allowlist,
    /// Loopback only.
    Local,
    /// Nothing, not even loopback.
    Off,
}

impl NetworkMode {
    pub const ALL: [Self; 5] = [Self::Open, Self::Ask, Self::Allowlist, Self::Local, Self::Off];

    pub fn from_word(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|mode| mode.word() == word)
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Ask => "ask",
            Self::Allowlist => "allowlist",
            Self::Local => "local",
            Self::Off => "off",
        }
    }
}

impl fmt::Display for NetworkMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.word())
    }
}

/// Allows or denies the hosts that match a pattern.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostRule {
    pub pattern: HostPattern,
    pub allow: bool,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Allow,
    Deny,
    Ask,
}

/// The answer for one endpoint. With no rule, the mode decided.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HostDecision<'a> {
    pub verdict: Verdict,
    pub rule: Option<&'a HostRule>,
}

/// A run's network mode and host rules.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NetworkPolicy {
    pub mode: NetworkMode,
    /// Where the mode came from.
    pub origin: Origin,
    pub rules: Vec<HostRule>,
}

impl Default for NetworkPolicy {
    fn default() -> Self {
        Self { mode: NetworkMode::Open, origin: Origin::Default("the network"), rules: Vec::new() }
    }
}

impl NetworkPolicy {
    pub fn decide(&self, endpoint: &Endpoint) -> HostDecision<'_> {
        let find = |allow: bool| {
            self.rules.iter().find(|rule| rule.allow == allow && rule.pattern.matches(endpoint))
        };
        let (verdict, rule) = match (self.mode, find(false), find(true)) {
            (NetworkMode::Off, ..) => (Verdict::Deny, None),
            (NetworkMode::Local, ..) if endpoint.host.is_loopback() => (Verdict::Allow, None),
            (NetworkMode::Local, ..) => (Verdict::Deny, None),
            (_, deny @ Some(_), _) => (Verdict::Deny, deny),
            (_, _, allow @ Some(_)) => (Verdict::Allow, allow),
            (NetworkMode::Open, ..) => (Verdict::Allow, None),
            (NetworkMode::Ask, ..) => (Verdict::Ask, None),
            (NetworkMode::Allowlist, ..) => (Verdict::Deny, None),
        };
        HostDecision { verdict, rule }
    }

    /// Whether the run's traffic has to go through its proxy, since no kernel knows host names.
    pub fn needs_proxy(&self) -> bool {
        match self.mode {
            NetworkMode::Ask | NetworkMode::Allowlist => true,
            NetworkMode::Open => self.rules.iter().any(|rule| !rule.allow),
            NetworkMode::Local | NetworkMode::Off => false,
        }
    }

    /// Whether the kernel lets the command reach every address by itself.
    pub fn is_unrestricted(&self) -> bool {
        self.mode == NetworkMode::Open && !self.needs_proxy()
    }

    /// Whether the command's own servers and clients can talk over loopback, without the proxy.
    pub fn direct_loopback(&self) -> bool {
        let bare_localhost = |rule: &HostRule| {
            let Endpoint { host, port } = &rule.pattern.endpoint;
            let name = matches!(host, Host::Name(_)) && !rule.pattern.subdomains;
            rule.allow && name && host.is_loopback() && port.is_none()
        };
        let denied = |rule: &HostRule| !rule.allow && rule.pattern.endpoint.host.is_loopback();
        match self.mode {
            NetworkMode::Off => false,
            NetworkMode::Local => true,
            _ if self.rules.iter().any(denied) => false,
            NetworkMode::Open => true,
            NetworkMode::Ask | NetworkMode::Allowlist => self.rules.iter().any(bare_localhost),
        }
    }
}
