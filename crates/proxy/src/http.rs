//! Speaks HTTP to a client: CONNECT, plain requests, and refusals.

use std::future::poll_fn;

use base64::prelude::{BASE64_STANDARD, Engine};
use http_body_util::{Either, Full};
use hyper::body::{Bytes, Incoming};
use hyper::ext::ReasonPhrase;
use hyper::header::{self, HeaderValue};
use hyper::server::conn::http1::Builder;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, Uri};
use hyper_util::rt::{TokioIo, TokioTimer};
use leash_policy::Endpoint;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::sync::Mutex;

use crate::forward::Forwarder;
use crate::origin::MAX_HEADERS;
use crate::refusal::Refusal;
use crate::session::Session;
use crate::tunnel::{self, Side};
use crate::upstream::Purpose;

type Reply = Response<Either<Incoming, Full<Bytes>>>;

const PLAIN_TEXT: &str = "text/plain; charset=utf-8";

/// What lasts from one of a client's requests to the next.
#[derive(Default)]
struct Conversation {
    begun: bool,
    forwarder: Forwarder,
    /// The server's end, once both have left HTTP behind.
    tunnel: Option<Side>,
}

pub(crate) async fn serve(session: &Session, client: &mut TcpStream) {
    let conversation = Mutex::new(Conversation::default());
    let service = service_fn(|request| {
        Box::pin(async {
            match conversation.lock().await.answer(session, request).await {
                Err(refusal) if !matches!(refusal, Refusal::Stale) => Ok(refuse(&refusal)),
                reply => reply,
            }
        })
    });
    let limits = session.gate.options.limits;
    let mut connection = Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(limits.handshake)
        .max_header_size(limits.header_bytes)
        .max_headers(MAX_HEADERS)
        .preserve_header_case(true)
        .title_case_headers(true)
        .auto_date_header(false)
        .serve_connection(TokioIo::new(&mut *client), service);
    let ended = poll_fn(|context| connection.poll_without_shutdown(context)).await;
    let unread = connection.into_parts().read_buf;
    let Conversation { begun, tunnel, .. } = conversation.into_inner();
    match (ended, tunnel) {
        (Ok(()), Some(server)) => tunnel::join(client, unread, server).await,
        // An idle connection closes in silence, or its next request would get this for an answer.
        (Err(error), _) if error.is_timeout() && !(begun && unread.is_empty()) => {
            turn_away(client, &Refusal::Slow).await;
        }
        _ => {}
    }
}

impl Conversation {
    async fn answer(
        &mut self,
        session: &Session,
        request: Request<Incoming>,
    ) -> Result<Reply, Refusal> {
        self.begun = true;
        if !session.gate.accepts_password(&password(&request).unwrap_or_default()) {
            return Err(Refusal::Stranger);
        }
        let endpoint = target(request.method(), request.uri())?;
        if request.method() == Method::CONNECT {
            self.forwarder = Forwarder::default();
            self.tunnel = Some(session.open(&endpoint, Purpose::Tunnel).await?.side);
            return Ok(Response::new(Either::Right(Full::default())));
        }
        let (response, tunnel) = self.forwarder.forward(session, endpoint, request).await?;
        self.tunnel = tunnel;
        Ok(response.map(Either::Left))
    }
}

fn password(request: &Request<Incoming>) -> Option<Vec<u8>> {
    let credentials = request.headers().get(header::PROXY_AUTHORIZATION)?.to_str().ok()?;
    let (_, encoded) =
        credentials.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("basic"))?;
    let decoded = BASE64_STANDARD.decode(encoded.trim()).ok()?;
    decoded.splitn(2, |byte| *byte == b':').nth(1).map(<[u8]>::to_vec)
}

/// The request line alone says where a request goes. Its `Host` header has no say.
fn target(method: &Method, uri: &Uri) -> Result<Endpoint, Refusal> {
    let malformed = |cause: &str| Refusal::Malformed(cause.to_owned());
    let usual_port = match (method == Method::CONNECT, uri.scheme_str()) {
        (true, _) => None,
        (false, Some("http" | "ws")) => Some(80),
        (false, Some(_)) => {
            return Err(malformed("it never decrypts, so use CONNECT for that URL"));
        }
        (false, None) => return Err(malformed("a proxy needs the whole URL")),
    };
    let authority = uri.authority().map_or("", |authority| authority.as_str());
    let endpoint = without_user(authority).parse::<Endpoint>();
    let Endpoint { host, port } = endpoint.map_err(|error| malformed(&error.to_string()))?;
    let port = port.or(usual_port).ok_or_else(|| malformed("CONNECT needs HOST:PORT"))?;
    Ok(Endpoint { host, port: Some(port) })
}

pub(crate) fn without_user(authority: &str) -> &str {
    authority.rsplit_once('@').map_or(authority, |(_, rest)| rest)
}

fn refuse(refusal: &Refusal) -> Reply {
    let mut reply = Response::new(Either::Right(Full::from(format!("{refusal}\n"))));
    *reply.status_mut() = refusal.status();
    let headers = reply.headers_mut();
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(PLAIN_TEXT));
    headers.insert(header::CONNECTION, HeaderValue::from_static("close"));
    if let Refusal::Stranger = refusal {
        let challenge = HeaderValue::from_static("Basic realm=\"Leash\"");
        headers.insert(header::PROXY_AUTHENTICATE, challenge);
    }
    // Clients drop the body of a refused CONNECT, but many show its status line.
    let usual = refusal.status().canonical_reason().unwrap_or_default();
    if let Ok(reason) = ReasonPhrase::try_from(format!("{usual} ({refusal})")) {
        reply.extensions_mut().insert(reason);
    }
    reply
}

/// Refuses a client whose request has not been read.
pub(crate) async fn turn_away(client: &mut TcpStream, refusal: &Refusal) {
    let (status, body) = (refusal.status(), format!("{refusal}\n"));
    let reply = format!(
        "HTTP/1.1 {status} ({refusal})\r\nContent-Type: {PLAIN_TEXT}\r\nContent-Length: {}\r\n\
         Connection: close\r\n\r\n{body}",
        body.len()
    );
    let _ = client.write_all(reply.as_bytes()).await;
}
