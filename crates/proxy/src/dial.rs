//! Connects to an admitted host, at an address that the rules allow.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use hyper::body::Bytes;
use leash_policy::{Endpoint, Host, NetworkMode, Verdict};
use tokio::net::TcpStream;
use tokio::task::{JoinSet, spawn_blocking};
use tokio::time::{sleep, timeout};

use crate::Event;
use crate::gate::Gate;
use crate::refusal::{Blocked, Refusal};
use crate::rules::Permit;
use crate::tunnel::Side;
use crate::upstream::{Hop, Purpose};

/// How long one address has before the next is tried beside it (RFC 8305).
const HEAD_START: Duration = Duration::from_millis(250);

/// Behind an upstream proxy, local DNS often doesn't answer for outside names at all.
const LOOKUP_BEFORE_UPSTREAM: Duration = Duration::from_secs(2);

/// An open way to a host.
pub(crate) struct Route {
    pub side: Side,
    pub permit: Permit,
    /// The upstream proxy at the other end, if it expects plain requests with whole URLs.
    pub relay: Option<Hop>,
}

/// Judges `endpoint` by name and then by address, and connects.
pub(crate) async fn open(
    gate: &Arc<Gate>,
    endpoint: &Endpoint,
    purpose: Purpose,
) -> Result<Route, Refusal> {
    gate.admit(endpoint).await?;
    let connecting = async {
        match gate.options.upstream.hop(endpoint, purpose).filter(|_| !is_here(&endpoint.host)) {
            Some(hop) => through(gate, endpoint, hop, purpose).await,
            None => direct(gate, endpoint).await,
        }
    };
    let route = timeout(gate.options.limits.connect, connecting)
        .await
        .map_err(|_| Refusal::Unreachable(endpoint.clone(), io::ErrorKind::TimedOut.into()))??;
    if !gate.rules.now().allows(&route.permit) {
        return Err(gate.refuse(Blocked::unlisted(endpoint, "its rule has just been removed")));
    }
    (gate.options.report)(Event::Contacted(endpoint.clone()));
    Ok(route)
}

async fn direct(gate: &Arc<Gate>, endpoint: &Endpoint) -> Result<Route, Refusal> {
    let unreachable = |error| Refusal::Unreachable(endpoint.clone(), error);
    let addresses = resolve(gate, endpoint).await.map_err(unreachable)?;
    let (allowed, refused) = judge(gate, addresses);
    if let ([], [address, ..]) = (&*allowed, &*refused) {
        return Err(refuse_address(gate, endpoint, *address));
    }
    let (stream, address) = connect_nearest(gate, allowed).await.map_err(unreachable)?;
    let permit = Permit { endpoint: endpoint.clone(), addresses: vec![address] };
    Ok(Route { side: Side { stream, unread: Bytes::new() }, permit, relay: None })
}

/// The upstream proxy picks the address, so every address that is known here must be allowed.
async fn through(
    gate: &Arc<Gate>,
    endpoint: &Endpoint,
    hop: &Hop,
    purpose: Purpose,
) -> Result<Route, Refusal> {
    let found = timeout(LOOKUP_BEFORE_UPSTREAM, resolve(gate, endpoint)).await;
    let (addresses, refused) = judge(gate, found.ok().and_then(Result::ok).unwrap_or_default());
    if let Some(address) = refused.first() {
        return Err(refuse_address(gate, endpoint, *address));
    }
    let relay = (purpose == Purpose::Plain && hop.speaks_http()).then(|| hop.clone());
    let opening = async {
        let (stream, _) = connect(resolve(gate, &hop.endpoint).await?).await?;
        match relay {
            Some(_) => Ok(Side { stream, unread: Bytes::new() }),
            None => hop.tunnel(stream, endpoint).await,
        }
    };
    let side = opening.await.map_err(|error: io::Error| {
        let cause = format!("your proxy {}: {error}", hop.endpoint);
        Refusal::Unreachable(endpoint.clone(), io::Error::new(error.kind(), cause))
    })?;
    Ok(Route { side, permit: Permit { endpoint: endpoint.clone(), addresses }, relay })
}

/// Parts the allowed addresses from the refused.
fn judge(gate: &Gate, addresses: Vec<SocketAddr>) -> (Vec<SocketAddr>, Vec<SocketAddr>) {
    let state = gate.rules.now();
    addresses.into_iter().partition(|to| state.policy.decide_address(*to).verdict == Verdict::Allow)
}

fn refuse_address(gate: &Gate, endpoint: &Endpoint, address: SocketAddr) -> Refusal {
    let blocked = Blocked::address(endpoint, address, &gate.rules.now().policy);
    gate.refuse(blocked)
}

/// `localhost` and its subdomains are this machine, whatever DNS says (RFC 6761).
fn is_here(host: &Host) -> bool {
    host.is_loopback() || matches!(host, Host::Name(name) if name.ends_with(".localhost"))
}

/// Names that RFC 6761 reserves are answered without DNS.
async fn resolve(gate: &Arc<Gate>, endpoint: &Endpoint) -> io::Result<Vec<SocketAddr>> {
    let found: Vec<IpAddr> = match endpoint.host.clone() {
        Host::Ip(address) => vec![address],
        host if is_here(&host) => vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()],
        Host::Name(name) if name.ends_with(".invalid") => Vec::new(),
        Host::Name(name) => {
            let gate = Arc::clone(gate);
            spawn_blocking(move || (gate.options.resolve)(&name)).await??
        }
    };
    let port = endpoint.port.unwrap_or_default();
    Ok(found.into_iter().map(|address| (address.to_canonical(), port).into()).collect())
}

/// A command with a loopback of its own means its own servers first, and then the machine's.
async fn connect_nearest(
    gate: &Arc<Gate>,
    addresses: Vec<SocketAddr>,
) -> io::Result<(TcpStream, SocketAddr)> {
    let (own, only_own) = {
        let policy = &gate.rules.now().policy;
        (policy.direct_loopback(), policy.mode == NetworkMode::Local)
    };
    let loopback = addresses.iter().all(|to| Endpoint::from(*to).host.is_loopback());
    if own && loopback && gate.options.own_loopback.is_some() {
        let (gate, addresses) = (Arc::clone(gate), addresses.clone());
        let connect_own = move || gate.options.own_loopback.as_ref().map(|own| own(&addresses));
        match spawn_blocking(connect_own).await? {
            Some(Ok(stream)) => {
                stream.set_nonblocking(true)?;
                stream.set_nodelay(true)?;
                let address = stream.peer_addr()?;
                return Ok((TcpStream::from_std(stream)?, address));
            }
            Some(Err(error)) if only_own => return Err(error),
            _ => {}
        }
    }
    connect(addresses).await
}

/// The first address to answer, so that a dead IPv6 route costs a moment and not the connection.
async fn connect(addresses: Vec<SocketAddr>) -> io::Result<(TcpStream, SocketAddr)> {
    let mut waiting = addresses.into_iter();
    let mut attempts = JoinSet::new();
    let mut first_failure = None;
    loop {
        if let Some(address) = waiting.next() {
            attempts.spawn(async move { (TcpStream::connect(address).await, address) });
        }
        let finished = tokio::select! {
            finished = attempts.join_next() => finished.transpose()?,
            () = sleep(HEAD_START), if waiting.len() > 0 => continue,
        };
        match finished {
            Some((Ok(stream), address)) => {
                let _ = stream.set_nodelay(true);
                return Ok((stream, address));
            }
            Some((Err(error), _)) => _ = first_failure.get_or_insert(error),
            None => return Err(first_failure.unwrap_or(io::Error::other("it has no address"))),
        }
    }
}
