//! Explains one host's verdict, for `leash why net` and the app.

use leash_policy::text::{printable, shell_word};
use leash_policy::{
    Endpoint, Host, HostPattern, HostRule, NetworkMode, NetworkPolicy, Origin, Platform, Verdict,
};

use crate::plan::Plan;

/// Whether a run may connect to a host, and why. All text is safe to print.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostExplanation {
    /// False too where the app would be asked.
    pub allowed: bool,
    /// The deciding rule, or the mode.
    pub rule: String,
    pub origin: String,
    /// The narrowest flag that would change the answer, or why none can.
    pub change: String,
    /// What else bears on the answer.
    pub note: Option<String>,
}

/// Judges the host as it is named. Nothing is looked up.
pub fn why(plan: &Plan, endpoint: &Endpoint) -> HostExplanation {
    let network = &plan.policy.network;
    let decision = network.decide(endpoint);
    let host = shell_word(endpoint.to_string());
    let change = match (decision.verdict, decision.rule, network.mode) {
        (Verdict::Allow, _, NetworkMode::Local) => "--no-network".to_owned(),
        (Verdict::Allow, ..) => format!("--deny-host {host}"),
        (_, Some(HostRule { origin: Origin::Flag(deny), .. }), _) => {
            format!("drop {}, which beats every allow", printable(deny))
        }
        (_, Some(deny), _) => {
            format!("remove the deny at {}, which beats every allow", deny.origin)
        }
        (_, None, NetworkMode::Off | NetworkMode::Local) => {
            format!("--network allowlist --allow-host {host}")
        }
        (_, None, _) => format!("--allow-host {host}"),
    };
    let rule = match decision.rule {
        Some(rule) => describe(rule),
        None => format!("network mode {}", network.mode),
    };
    HostExplanation {
        allowed: decision.verdict == Verdict::Allow,
        rule,
        origin: decision.rule.map_or(&network.origin, |rule| &rule.origin).to_string(),
        change,
        note: note(network, plan.policy.platform(), endpoint, decision.verdict),
    }
}

fn describe(rule: &HostRule) -> String {
    format!("{} {}", if rule.allow { "allow" } else { "deny" }, rule.pattern)
}

fn note(
    network: &NetworkPolicy,
    platform: Platform,
    endpoint: &Endpoint,
    verdict: Verdict,
) -> Option<String> {
    let for_one_port = |rule: &&HostRule| {
        let HostPattern { endpoint: Endpoint { port, .. }, .. } = rule.pattern;
        let on_that_port = Endpoint { host: endpoint.host.clone(), port };
        rule.pattern.matches(&on_that_port) && network.decide(&on_that_port).verdict != verdict
    };
    if let (None, Some(rule)) = (endpoint.port, network.rules.iter().find(for_one_port)) {
        return Some(format!("one port differs: {}, from {}", describe(rule), rule.origin));
    }
    let own_loopback = platform == Platform::Linux
        && !network.is_unrestricted()
        && super::variables::skips_proxy_for_loopback(network, platform);
    let listed = matches!(network.mode, NetworkMode::Ask | NetworkMode::Allowlist);
    let note = match (verdict, &endpoint.host) {
        (Verdict::Ask, _) => "the Leash app would ask while the connection waits",
        (Verdict::Deny, _) => return None,
        (_, host) if host.is_loopback() && own_loopback => {
            "on Linux this is the command's own loopback, not the machine's"
        }
        (_, host @ Host::Name(_)) if listed && !host.is_loopback() => {
            "if it resolves to a loopback or private address, that must be allowed too"
        }
        _ => return None,
    };
    Some(note.to_owned())
}
