//! One client's connection, from its first byte until it ends or its host is revoked.

use std::sync::Arc;
use std::time::Duration;

use leash_policy::Endpoint;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio::time::timeout;

use crate::dial::{self, Route};
use crate::gate::Gate;
use crate::refusal::Refusal;
use crate::rules::Permit;
use crate::upstream::Purpose;
use crate::{http, socks};

/// How long a client that is being turned away has to hear why.
const FAREWELL: Duration = Duration::from_secs(1);

pub(crate) struct Session {
    pub gate: Arc<Gate>,
    /// For the host that the client is connected to now. Plain HTTP can move from host to host.
    permit: watch::Sender<Option<Permit>>,
}

impl Session {
    pub async fn open(&self, endpoint: &Endpoint, purpose: Purpose) -> Result<Route, Refusal> {
        self.permit.send_replace(None);
        let route = dial::open(&self.gate, endpoint, purpose).await?;
        self.permit.send_replace(Some(route.permit.clone()));
        Ok(route)
    }

    async fn revoked(&self) {
        let mut permits = self.permit.subscribe();
        loop {
            let permit = permits.borrow_and_update().clone();
            let lapsed =
                self.gate.rules.until(|now| permit.as_ref().is_some_and(|p| !now.allows(p)));
            tokio::select! {
                biased;
                _ = permits.changed() => {}
                () = lapsed => return,
            }
        }
    }
}

pub(crate) async fn serve(gate: Arc<Gate>, mut client: TcpStream) {
    let _ = client.set_nodelay(true);
    let patience = gate.options.limits.handshake;
    let session = Session { gate, permit: watch::Sender::new(None) };
    let talking = async {
        match timeout(patience, speaks_socks(&client)).await {
            Ok(true) => _ = socks::serve(&session, &mut client).await,
            Ok(false) => http::serve(&session, &mut client).await,
            Err(_) => http::turn_away(&mut client, &Refusal::Slow).await,
        }
    };
    tokio::select! {
        biased;
        // A reset, so that a download that was cut short can't pass for a whole one.
        () = session.revoked() => drop(client.set_zero_linger()),
        () = talking => close(client).await,
    }
}

/// For a client beyond the limit on connections.
pub(crate) async fn turn_away(mut client: TcpStream, limit: usize) {
    match timeout(FAREWELL, speaks_socks(&client)).await {
        Ok(true) => _ = timeout(FAREWELL, socks::turn_away(&mut client)).await,
        _ => http::turn_away(&mut client, &Refusal::Busy(limit)).await,
    }
    close(client).await;
}

async fn speaks_socks(client: &TcpStream) -> bool {
    let mut first = [0];
    client.peek(&mut first).await.is_ok() && first == [socks::VERSION]
}

/// Closing with input unread resets the connection, which could lose the last reply.
async fn close(mut client: TcpStream) {
    let _ = client.shutdown().await;
    let _ = timeout(FAREWELL, tokio::io::copy(&mut client, &mut tokio::io::sink())).await;
}
