//! Carries bytes both ways without reading them.

use std::io;

use hyper::body::Bytes;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::net::tcp::{ReadHalf, WriteHalf};

/// Large, so that a download takes few system calls.
const CHUNK: usize = 1 << 20;

/// One end of a tunnel, with what was read from it along with the handshake.
pub(crate) struct Side {
    pub stream: TcpStream,
    pub unread: Bytes,
}

/// Runs until both directions have ended, or one fails.
pub(crate) async fn join(client: &mut TcpStream, unread: Bytes, mut server: Side) {
    let (from_client, to_client) = client.split();
    let (from_server, to_server) = server.stream.split();
    let up = carry(unread, from_client, to_server);
    let down = carry(server.unread, from_server, to_client);
    tokio::pin!(up, down);
    tokio::select! {
        // A server that stops reading an upload may have said why, and the client should hear it.
        ended = &mut up => match ended {
            Ok(()) | Err(Failed::Write) => _ = down.await,
            Err(Failed::Read) => {}
        },
        ended = &mut down => if ended.is_ok() {
            let _ = up.await;
        },
    }
}

enum Failed {
    Read,
    Write,
}

async fn carry(first: Bytes, from: ReadHalf<'_>, mut to: WriteHalf<'_>) -> Result<(), Failed> {
    to.write_all(&first).await.map_err(|_| Failed::Write)?;
    drop(first);
    loop {
        from.readable().await.map_err(|_| Failed::Read)?;
        // Allocated for each burst, so that an idle tunnel holds no buffer.
        let mut buffer = Vec::with_capacity(CHUNK);
        loop {
            match from.try_read_buf(&mut buffer) {
                Ok(0) => return to.shutdown().await.map_err(|_| Failed::Write),
                Ok(_) => to.write_all(&buffer).await.map_err(|_| Failed::Write)?,
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
                Err(_) => return Err(Failed::Read),
            }
            buffer.clear();
        }
    }
}
