//! Which hosts a run may reach.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use serde::{Deserialize, Serialize};

use crate::{Endpoint, Host, HostPattern, Origin};

/// How much of the network a command gets, from the most to the least.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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

    /// The second question, about an address that an allowed host resolved to. Whoever owns a name
    /// can point it anywhere, so an address that isn't public has to be allowed itself.
    pub fn decide_address(&self, address: SocketAddr) -> HostDecision<'_> {
        let decision = self.decide(&address.into());
        let listed = matches!(self.mode, NetworkMode::Ask | NetworkMode::Allowlist);
        if decision.rule.is_some() || !listed {
            return decision;
        }
        let verdict = if is_public(address.ip()) { Verdict::Allow } else { Verdict::Deny };
        HostDecision { verdict, rule: None }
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

/// False for loopback, private, link-local, multicast and reserved addresses.
fn is_public(address: IpAddr) -> bool {
    let embedded = |high: u16, low: u16| {
        is_public(Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)).into())
    };
    match address.to_canonical() {
        IpAddr::V4(address) => {
            // Carrier-grade NAT is where VPNs such as Tailscale put a user's other machines.
            let shared = matches!(address.octets(), [100, 64..=127, ..]);
            let reserved = matches!(address.octets(), [0 | 224.., ..] | [192, 0, 0, _]);
            let local = address.is_loopback() || address.is_private() || address.is_link_local();
            !(local || shared || reserved)
        }
        IpAddr::V6(address) => match address.segments() {
            // NAT64 and 6to4 deliver to the IPv4 address inside.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => embedded(high, low),
            [first, ..] => (0x2000..0x4000).contains(&first),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::NetworkMode::{Allowlist, Ask, Local, Off, Open};
    use super::*;

    /// Rules are patterns, with `!` before a deny.
    fn policy(mode: NetworkMode, rules: &[&str]) -> NetworkPolicy {
        let rule = |text: &&str| HostRule {
            pattern: text.trim_start_matches('!').parse().unwrap(),
            allow: !text.starts_with('!'),
            origin: Origin::Flag((*text).to_owned()),
        };
        NetworkPolicy { mode, rules: rules.iter().map(rule).collect(), ..NetworkPolicy::default() }
    }

    fn verdict(policy: &NetworkPolicy, endpoint: &str) -> Verdict {
        policy.decide(&endpoint.parse().unwrap()).verdict
    }

    fn reaches(policy: &NetworkPolicy, address: &str) -> bool {
        policy.decide_address((address.parse::<IpAddr>().unwrap(), 443).into()).verdict
            == Verdict::Allow
    }

    #[test]
    fn the_mode_decides_what_no_rule_names() {
        use Verdict::{Allow, Deny};
        for (mode, expected) in [
            (Open, [Allow, Allow, Allow]),
            (Ask, [Allow, Verdict::Ask, Verdict::Ask]),
            (Allowlist, [Allow, Deny, Deny]),
            (Local, [Deny, Deny, Allow]),
            (Off, [Deny, Deny, Deny]),
        ] {
            let policy = policy(mode, &["a.test"]);
            let verdicts = ["a.test:1", "b.test:1", "localhost:1"].map(|to| verdict(&policy, to));
            assert_eq!(verdicts, expected, "{mode}");
        }
    }

    #[test]
    fn a_deny_wins_in_any_order_and_is_named() {
        for rules in [["a.b.test", "!*.b.test"], ["!*.b.test", "a.b.test"]] {
            let policy = policy(Allowlist, &rules);
            let decision = policy.decide(&"a.b.test:1".parse().unwrap());
            assert_eq!(decision.verdict, Verdict::Deny);
            assert_eq!(decision.rule.unwrap().pattern.to_string(), "*.b.test");
        }
    }

    #[test]
    fn an_address_that_is_not_public_must_be_allowed_itself() {
        let inside = "127.0.0.1 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 172.31.255.255 192.168.0.1 \
            169.254.0.1 100.64.0.1 192.0.0.8 224.0.0.1 255.255.255.255 :: ::1 fd00::1 fe80::1 \
            fec0::1 ff02::1 ::ffff:10.0.0.1 ::a00:1 64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1::1";
        for address in inside.split(' ') {
            assert!(!reaches(&policy(Allowlist, &["a.test"]), address), "{address}");
            assert!(!reaches(&policy(Ask, &["a.test"]), address), "{address}");
            assert!(reaches(&policy(Allowlist, &[address]), address), "{address}");
            assert!(reaches(&policy(Open, &["!a.test"]), address), "{address}");
        }
    }

    #[test]
    fn a_public_address_needs_no_rule_but_can_be_denied() {
        for address in
            ["192.0.2.1", "172.32.0.1", "100.128.0.1", "2001:db8::1", "64:ff9b::c000:201"]
        {
            assert!(reaches(&policy(Allowlist, &[]), address), "{address}");
            assert!(!reaches(&policy(Open, &[&format!("!{address}")]), address), "{address}");
            assert!(!reaches(&policy(Local, &[]), address), "{address}");
            assert!(!reaches(&policy(Off, &[]), address), "{address}");
        }
    }

    #[test]
    fn only_host_rules_that_restrict_need_the_proxy() {
        assert!(policy(Open, &["a.test"]).is_unrestricted());
        assert!(policy(Open, &["!a.test"]).needs_proxy());
        assert!(policy(Ask, &[]).needs_proxy() && policy(Allowlist, &[]).needs_proxy());
        assert!(!policy(Local, &["!a.test"]).needs_proxy() && !policy(Off, &[]).needs_proxy());
    }

    #[test]
    fn only_a_bare_localhost_opens_loopback_in_an_allowlist() {
        assert!(policy(Allowlist, &["localhost"]).direct_loopback());
        for rules in [&["localhost:80"][..], &["*.localhost"], &["localhost", "!localhost:22"]] {
            assert!(!policy(Allowlist, rules).direct_loopback(), "{rules:?}");
        }
    }
}
