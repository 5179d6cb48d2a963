//! What a proxy is started with, and what it tells its owner.

use std::io;
use std::net::{IpAddr, SocketAddr, TcpStream, ToSocketAddrs};
use std::time::Duration;

use leash_policy::{Endpoint, HostPattern, NetworkPolicy};

use crate::Upstream;

type Resolve = dyn Fn(&str) -> io::Result<Vec<IpAddr>> + Send + Sync;
type Connect = dyn Fn(&[SocketAddr]) -> io::Result<TcpStream> + Send + Sync;
type Ask = dyn Fn(&Endpoint, Reply) -> Question + Send + Sync;

/// Answers a question, from any thread. Dropping it means that nobody answered.
pub type Reply = Box<dyn FnOnce(Answer) + Send>;

/// Whatever keeps a question on the screen. The proxy drops it once no answer is wanted.
pub type Question = Box<dyn Send>;

/// Everything that a proxy needs besides its listener.
pub struct Options {
    pub policy: NetworkPolicy,
    /// The password that clients must give, where other programs can reach the port.
    pub secret: Option<String>,
    pub upstream: Upstream,
    pub limits: Limits,
    /// Looks up a name that is already allowed. It may block.
    pub resolve: Box<Resolve>,
    /// Connects on the command's loopback, where that is not the proxy's. It may block.
    pub own_loopback: Option<Box<Connect>>,
    /// Puts a question about an unknown host to the user. It must not block.
    pub ask: Box<Ask>,
    /// Called before the client hears the outcome. It must not block.
    pub report: Box<dyn Fn(Event) + Send + Sync>,
}

impl Options {
    /// With the system's resolver, and nobody to ask or report to.
    pub fn new(policy: NetworkPolicy) -> Self {
        Self {
            policy,
            secret: None,
            upstream: Upstream::default(),
            limits: Limits::default(),
            resolve: Box::new(|name| Ok((name, 0).to_socket_addrs()?.map(|a| a.ip()).collect())),
            own_loopback: None,
            ask: Box::new(|_, _| Box::new(())),
            report: Box::new(drop),
        }
    }
}

/// The bounds on what a command can make the proxy hold.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub connections: usize,
    pub header_bytes: usize,
    /// For a client to say where it wants to go.
    pub handshake: Duration,
    /// For looking a host up and connecting to it.
    pub connect: Duration,
    /// For the user to answer.
    pub answer: Duration,
    /// Questions that are open at once.
    pub questions: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            connections: 1024,
            header_bytes: 64 * 1024,
            handshake: Duration::from_secs(10),
            connect: Duration::from_secs(30),
            answer: Duration::from_secs(60),
            questions: 16,
        }
    }
}

/// The user's word on [`Endpoint::suggestion`]. It holds until the rules decide that host.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Allow,
    Deny,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// A connection to the endpoint was opened.
    Contacted(Endpoint),
    /// The rules or the user refused it.
    Refused {
        endpoint: Endpoint,
        /// Why, as a printable clause.
        reason: String,
        /// The rule that would allow it: for a name with a private address, that address.
        /// There is none against a deny.
        suggestion: Option<HostPattern>,
    },
}
