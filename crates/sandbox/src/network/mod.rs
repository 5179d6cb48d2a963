//! A run's network policy, and its proxy.

use std::net::TcpListener;

use leash_denials::Recorder;
use leash_policy::{NetworkMode, NetworkPolicy};

use crate::plan::Plan;
use crate::request::Request;
use crate::site::{Site, Variables};
use crate::{Error, agents};

/// What the proxy needs to remember from resolving.
#[derive(Debug, Default)]
pub(crate) struct Planned;

/// Layers the command line over the config.
pub(crate) fn plan(
    _: &Site,
    request: &Request,
    _: &agents::Planned,
) -> Result<(NetworkPolicy, Planned), Error> {
    let mut network = request.settings.network();
    if let Some((mode, origin)) = request.network.clone() {
        (network.mode, network.origin) = (mode, origin);
    }
    if let Some(rule) = request.hosts.iter().find(|rule| rule.allow)
        && network.mode == NetworkMode::Open
    {
        (network.mode, network.origin) = (NetworkMode::Allowlist, rule.origin.clone());
    }
    network.rules.extend(request.hosts.iter().cloned());
    Ok((network, Planned))
}

/// The run's way out to the network. Dropping it stops the proxy.
pub(crate) struct Gateway;

impl Gateway {
    pub fn start(plan: &Plan, _: Option<&Recorder>, _: &mut Variables) -> Result<Self, Error> {
        if plan.policy.network.needs_proxy() {
            return Err(Error::Unavailable("rules by host need a proxy, and there is none".into()));
        }
        Ok(Self)
    }

    /// The loopback port at which the command finds the proxy.
    pub fn port(&self) -> Option<u16> {
        None
    }

    /// On Linux, takes the listener that was bound inside the network namespace.
    #[cfg(target_os = "linux")]
    pub fn serve(&mut self, _: TcpListener) -> Result<(), Error> {
        Ok(())
    }
}
