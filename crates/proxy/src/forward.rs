//! Passes plain HTTP requests on, streaming their bodies both ways.

use std::io;

use hyper::body::Incoming;
use hyper::header::{self, HeaderMap, HeaderValue};
use hyper::{Request, Response, StatusCode, Uri, Version};
use leash_policy::Endpoint;

use crate::http::without_user;
use crate::origin::Origin;
use crate::refusal::Refusal;
use crate::session::Session;
use crate::tunnel::Side;
use crate::upstream::{Hop, Purpose};

/// Headers that are about one connection, and stop at a proxy. `Transfer-Encoding` stays: hyper
/// takes the chunks off and puts them back, and any other coding is still on the body.
const HOP_BY_HOP: [&str; 7] = [
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "upgrade",
];

/// Keeps a client's last connection to a server, for its next request.
#[derive(Default)]
pub(crate) struct Forwarder(Option<Link>);

struct Link {
    endpoint: Endpoint,
    origin: Origin<Incoming>,
    relay: Option<Hop>,
}

impl Forwarder {
    /// The server's response, and its connection too if it switched protocols.
    pub async fn forward(
        &mut self,
        session: &Session,
        endpoint: Endpoint,
        mut request: Request<Incoming>,
    ) -> Result<(Response<Incoming>, Option<Side>), Refusal> {
        let unreachable = |error| Refusal::Unreachable(endpoint.clone(), error);
        let kept = self.reuse(&endpoint).await;
        let reused = kept.is_some();
        let mut link = match kept {
            Some(link) => link,
            None => {
                let route = session.open(&endpoint, Purpose::Plain).await?;
                let origin = Origin::new(route.side.stream).await.map_err(unreachable)?;
                Link { endpoint: endpoint.clone(), origin, relay: route.relay }
            }
        };
        let may_switch = request.headers().contains_key(header::UPGRADE);
        strip(request.headers_mut(), may_switch);
        address(&mut request, link.relay.as_ref())
            .map_err(|error| Refusal::Malformed(error.to_string()))?;

        let sent = link.origin.send(request).await;
        let mut response =
            sent.map_err(|error| if reused { Refusal::Stale } else { unreachable(error) })?;
        let status = response.status();
        if let (StatusCode::PROXY_AUTHENTICATION_REQUIRED, Some(hop)) = (status, &link.relay) {
            let cause = format!("your proxy {}: it answered {status}", hop.endpoint);
            return Err(unreachable(io::Error::other(cause)));
        }
        let switched = status == StatusCode::SWITCHING_PROTOCOLS;
        strip(response.headers_mut(), switched);
        // Hyper lowers this again for a client that speaks HTTP/1.0.
        *response.version_mut() = Version::HTTP_11;
        if switched {
            return Ok((response, Some(link.origin.into_side().await.map_err(unreachable)?)));
        }
        self.0 = Some(link);
        Ok((response, None))
    }

    async fn reuse(&mut self, endpoint: &Endpoint) -> Option<Link> {
        let mut link = self.0.take().filter(|link| link.endpoint == *endpoint)?;
        link.origin.is_reusable().await.then_some(link)
    }
}

/// Makes `Host` name the host that was judged, so that a shared server can't be asked for another.
fn address(request: &mut Request<Incoming>, relay: Option<&Hop>) -> hyper::http::Result<()> {
    let uri = request.uri().clone();
    let host = without_user(uri.authority().map_or("", |authority| authority.as_str()));
    let path = match uri.query() {
        Some(query) => format!("{}?{query}", uri.path()),
        None => uri.path().to_owned(),
    };
    request.headers_mut().insert(header::HOST, HeaderValue::from_str(host)?);
    let mut target = Uri::builder().path_and_query(path);
    if let Some(hop) = relay {
        hop.authorize(request.headers_mut());
        target = target.scheme("http").authority(host);
    }
    *request.uri_mut() = target.build()?;
    Ok(())
}

fn strip(headers: &mut HeaderMap, keep_upgrade: bool) {
    let upgrade = headers.get(header::UPGRADE).filter(|_| keep_upgrade).cloned();
    let listed: Vec<_> = headers.get_all(header::CONNECTION).iter().cloned().collect();
    let listed = listed.iter().filter_map(|value| value.to_str().ok()).flat_map(|v| v.split(','));
    for name in listed.map(str::trim).chain(HOP_BY_HOP) {
        headers.remove(name);
    }
    // With both, the next reader could disagree with this one on where the body ends.
    if headers.contains_key(header::TRANSFER_ENCODING) {
        headers.remove(header::CONTENT_LENGTH);
    }
    if let Some(upgrade) = upgrade {
        headers.insert(header::CONNECTION, HeaderValue::from_static("Upgrade"));
        headers.insert(header::UPGRADE, upgrade);
    }
}
