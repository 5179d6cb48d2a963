//! Accepts clients, up to the limit.

use std::io;
use std::os::fd::AsRawFd;
use std::sync::Arc;
use std::time::Duration;

use nix::sys::resource::{Resource, getrlimit, rlim_t, setrlimit};
use nix::sys::socket::{Backlog, listen};
use tokio::net::TcpListener;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::{Semaphore, oneshot};

use crate::gate::Gate;
use crate::session;

/// Clients that are told at once that the proxy is full. Any more wait in the listener's queue.
const TURNED_AWAY: usize = 64;

/// Lookups that run at once, each on a thread.
const LOOKUPS: usize = 64;

pub(crate) struct Server {
    listener: TcpListener,
    gate: Arc<Gate>,
    runtime: Runtime,
}

impl Server {
    pub fn new(listener: std::net::TcpListener, gate: Arc<Gate>) -> io::Result<Self> {
        let runtime =
            Builder::new_current_thread().enable_all().max_blocking_threads(LOOKUPS).build()?;
        listener.set_nonblocking(true)?;
        // A package manager opens hundreds of connections in one burst.
        listen(&listener, Backlog::MAXCONN)?;
        let listener = {
            let _inside = runtime.enter();
            TcpListener::from_std(listener)?
        };
        Ok(Self { listener, gate, runtime })
    }

    pub fn run_until(self, stopped: oneshot::Receiver<()>) {
        self.runtime.spawn(accept(self.listener, self.gate));
        let _ = self.runtime.block_on(stopped);
        // A lookup can't be cancelled, and the run must not wait for one.
        self.runtime.shutdown_background();
    }
}

async fn accept(listener: TcpListener, gate: Arc<Gate>) {
    let limit = gate.options.limits.connections;
    let served = Arc::new(Semaphore::new(limit));
    let accepted = Arc::new(Semaphore::new(limit + TURNED_AWAY));
    while let Ok(place) = Arc::clone(&accepted).acquire_owned().await {
        let Ok((client, _)) = listener.accept().await else {
            // Out of descriptors, most likely. Some come back as connections end.
            tokio::time::sleep(Duration::from_millis(20)).await;
            continue;
        };
        make_room(client.as_raw_fd().unsigned_abs().into());
        let (gate, seat) = (Arc::clone(&gate), Arc::clone(&served).try_acquire_owned());
        tokio::spawn(async move {
            match seat {
                Ok(_seat) => session::serve(gate, client).await,
                Err(_) => session::turn_away(client, limit).await,
            }
            drop(place);
        });
    }
}

/// Each client takes two descriptors, and macOS starts a process with room for 256. The limit is
/// the whole process's and its later children's, so it is raised only when it comes near.
fn make_room(newest_descriptor: rlim_t) {
    let wanted = newest_descriptor * 2 + 64;
    if let Ok((soft, hard)) = getrlimit(Resource::RLIMIT_NOFILE)
        && soft < wanted.min(hard)
    {
        let _ = setrlimit(Resource::RLIMIT_NOFILE, wanted.min(hard), hard);
    }
}
