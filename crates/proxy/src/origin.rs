//! An HTTP connection from the proxy to a server.

use std::error::Error;
use std::io;

use hyper::body::{Body, Incoming};
use hyper::client::conn::http1::{Builder, SendRequest};
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tokio::task::JoinSet;

use crate::tunnel::Side;

/// The most header lines in a message. Hyper's own limit of 100 is below what some sites send.
pub(crate) const MAX_HEADERS: usize = 256;

/// Dropping it closes the connection, also in the middle of a body.
pub(crate) struct Origin<B> {
    sender: SendRequest<B>,
    driver: JoinSet<hyper::Result<Side>>,
}

impl<B> Origin<B>
where
    B: Body<Data: Send, Error: Into<Box<dyn Error + Send + Sync>>> + Send + Unpin + 'static,
{
    pub async fn new(stream: TcpStream) -> io::Result<Self> {
        let mut builder = Builder::new();
        builder.preserve_header_case(true).title_case_headers(true).max_headers(MAX_HEADERS);
        let handshake = builder.handshake(TokioIo::new(stream));
        let (sender, connection) = handshake.await.map_err(io::Error::other)?;
        let mut driver = JoinSet::new();
        driver.spawn(async {
            let parts = connection.without_shutdown().await?;
            Ok(Side { stream: parts.io.into_inner(), unread: parts.read_buf })
        });
        Ok(Self { sender, driver })
    }

    /// Whether the server has kept the connection open for another request.
    pub async fn is_reusable(&mut self) -> bool {
        self.sender.ready().await.is_ok()
    }

    pub async fn send(&mut self, request: Request<B>) -> io::Result<Response<Incoming>> {
        self.sender.send_request(request).await.map_err(io::Error::other)
    }

    /// The bare connection, once the server has agreed to stop speaking HTTP.
    pub async fn into_side(mut self) -> io::Result<Side> {
        let finished = self.driver.join_next().await.ok_or(io::ErrorKind::NotConnected)?;
        finished?.map_err(io::Error::other)
    }
}
