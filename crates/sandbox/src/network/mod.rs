//! A run's network policy, and its proxy.

mod gateway;
#[cfg(target_os = "linux")]
mod namespace;
mod reload;
mod reporting;
mod variables;
mod why;

use leash_policy::{HostRule, NetworkMode, NetworkPolicy, Origin};

pub(crate) use self::gateway::Gateway;
pub use self::why::{HostExplanation, why};
use crate::request::Request;
use crate::site::Site;
use crate::{Error, agents};

/// The part of the network policy that `config.toml` has no say in.
#[derive(Clone, Debug, Default)]
pub(crate) struct Planned {
    mode: Option<(NetworkMode, Origin)>,
    typed: Vec<HostRule>,
    preset: Vec<HostRule>,
    uses_config: bool,
}

impl Planned {
    /// Layers the command line and the agent's preset over the config.
    fn over(&self, mut network: NetworkPolicy) -> NetworkPolicy {
        if let Some((mode, origin)) = self.mode.clone() {
            (network.mode, network.origin) = (mode, origin);
        }
        if let Some(rule) = self.typed.iter().find(|rule| rule.allow)
            && network.mode == NetworkMode::Open
        {
            (network.mode, network.origin) = (NetworkMode::Allowlist, rule.origin.clone());
        }
        network.rules.extend(self.typed.iter().chain(&self.preset).cloned());
        network
    }
}

pub(crate) fn plan(
    _: &Site,
    request: &Request,
    agent: &agents::Planned,
) -> Result<(NetworkPolicy, Planned), Error> {
    let planned = Planned {
        mode: request.network.clone(),
        typed: request.hosts.clone(),
        preset: agent.hosts.clone(),
        uses_config: request.uses_config,
    };
    let network = planned.over(request.settings.network());
    let ignored = planned.typed.iter().find(|rule| {
        let wanted = &rule.pattern.endpoint;
        let loopback = network.mode == NetworkMode::Local && wanted.host.is_loopback();
        rule.allow && !loopback && matches!(network.mode, NetworkMode::Off | NetworkMode::Local)
    });
    if let Some(HostRule { pattern, .. }) = ignored {
        let NetworkPolicy { mode, origin, .. } = &network;
        return Err(Error::Invalid(format!(
            "cannot allow {pattern} while the network is `{mode}`, set by {origin}. \
             Use --network allowlist, with --allow-host localhost for loopback"
        )));
    }
    Ok((network, planned))
}
