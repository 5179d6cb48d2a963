//! The host-filtering proxy: CONNECT, plain HTTP and SOCKS5 on one port. It never decrypts.
//!
//! Every verdict comes from [`leash_policy::NetworkPolicy`]. This crate is internal to Leash.

mod dial;
mod forward;
mod gate;
mod http;
mod options;
mod origin;
mod refusal;
mod rules;
mod server;
mod session;
mod socks;
mod tunnel;
mod upstream;

use std::net::TcpListener;
use std::sync::mpsc;
use std::{io, thread};

use nix::sys::signal::{SigSet, SigmaskHow};
use tokio::sync::oneshot;

pub use options::{Answer, Event, Limits, Options, Question, Reply};
pub use rules::Rules;
pub use upstream::{Upstream, UpstreamError};

/// The user name that goes with the secret.
const USER: &str = "leash";

/// What a client puts in `HTTP_PROXY`. The secret must need no escaping in a URL.
pub fn url(port: u16, secret: Option<&str>) -> String {
    match secret {
        Some(secret) => format!("http://{USER}:{secret}@127.0.0.1:{port}"),
        None => format!("http://127.0.0.1:{port}"),
    }
}

/// A running proxy. Dropping it closes the listener and every connection.
pub struct Proxy {
    rules: Rules,
    running: Option<(oneshot::Sender<()>, thread::JoinHandle<()>)>,
}

impl Proxy {
    /// Serves `listener` on a thread of its own, so the caller may be threaded or async.
    pub fn start(listener: TcpListener, options: Options) -> io::Result<Self> {
        let rules = Rules::new(options.policy.clone());
        let (stop, stopped) = oneshot::channel();
        let (started, start) = mpsc::channel();
        let gate = gate::Gate::new(options, rules.clone());
        let thread = spawn_without_signals(move || match server::Server::new(listener, gate) {
            Ok(server) => {
                let _ = started.send(Ok(()));
                server.run_until(stopped);
            }
            Err(error) => drop(started.send(Err(error))),
        })?;
        start.recv().map_err(io::Error::other)??;
        Ok(Self { rules, running: Some((stop, thread)) })
    }

    /// A handle through which any thread can replace the rules.
    pub fn rules(&self) -> Rules {
        self.rules.clone()
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

/// Signals belong to the caller's threads, and a `SIGPIPE` from a socket must not end the caller.
fn spawn_without_signals(
    work: impl FnOnce() + Send + 'static,
) -> io::Result<thread::JoinHandle<()>> {
    let mask = SigSet::all().thread_swap_mask(SigmaskHow::SIG_SETMASK)?;
    let thread = thread::Builder::new().name("leash-proxy".to_owned()).spawn(work);
    mask.thread_set_mask()?;
    thread
}
