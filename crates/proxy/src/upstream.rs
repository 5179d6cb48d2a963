//! The user's own proxy, through which allowed connections go on.

use std::io;

use http_body_util::Empty;
use hyper::body::Bytes;
use hyper::header::{HOST, HeaderMap, PROXY_AUTHORIZATION};
use hyper::{Request, Uri};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use leash_policy::Endpoint;
use tokio::net::TcpStream;

use crate::origin::Origin;
use crate::socks;
use crate::tunnel::Side;

/// A proxy variable that can't be honoured. Its value may hold a password, so it isn't shown.
#[derive(Debug, thiserror::Error)]
#[error(
    "{variable} does not name a proxy that Leash can use. \
     Set it to http://HOST:PORT or socks5://HOST:PORT, or unset it"
)]
pub struct UpstreamError {
    variable: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Plain HTTP requests.
    Plain,
    /// Bytes that the proxy doesn't read.
    Tunnel,
}

/// The proxies that the user's environment names. The default is none.
#[derive(Default)]
pub struct Upstream {
    plain: Option<Hop>,
    tunnel: Option<Hop>,
    /// Intercepts every host that `NO_PROXY` leaves to the proxies.
    covered: Option<Matcher>,
}

impl Upstream {
    /// Reads `http_proxy`, `https_proxy`, `all_proxy` and `no_proxy`, or their upper-case forms.
    pub fn from_variables(get: impl Fn(&str) -> Option<String>) -> Result<Self, UpstreamError> {
        let find = |name: &str| {
            [name.to_owned(), name.to_uppercase()].into_iter().find_map(|name| {
                let value = get(&name)?.trim().to_owned();
                (!value.is_empty()).then_some((name, value))
            })
        };
        let hop = |name| {
            let parse =
                |(variable, url): (_, String)| Hop::parse(&url).ok_or(UpstreamError { variable });
            find(name).or_else(|| find("all_proxy")).map(parse).transpose()
        };
        let exempt = find("no_proxy").map(|(_, list)| list).unwrap_or_default();
        // The matcher takes `*` for names only, and curl for addresses too.
        let exempt = if exempt == "*" { "*,0.0.0.0/0,::/0".to_owned() } else { exempt };
        let covered = Some(Matcher::builder().all("proxy").no(exempt).build());
        Ok(Self { plain: hop("http_proxy")?, tunnel: hop("https_proxy")?, covered })
    }

    pub(crate) fn hop(&self, endpoint: &Endpoint, purpose: Purpose) -> Option<&Hop> {
        let hop = match purpose {
            Purpose::Plain => self.plain.as_ref()?,
            Purpose::Tunnel => self.tunnel.as_ref()?,
        };
        let url = format!("http://{endpoint}").parse().ok()?;
        self.covered.as_ref()?.intercept(&url).map(|_| hop)
    }
}

/// One upstream proxy.
#[derive(Clone)]
pub(crate) struct Hop {
    pub endpoint: Endpoint,
    url: Intercept,
}

impl Hop {
    fn parse(url: &str) -> Option<Self> {
        let url = Matcher::builder().all(url).build().intercept(&Uri::from_static("http://any"))?;
        let usual_port = match url.uri().scheme_str()? {
            "http" => 80,
            "socks5" | "socks5h" => 1080,
            _ => return None,
        };
        let mut endpoint: Endpoint = url.uri().authority()?.as_str().parse().ok()?;
        endpoint.port.get_or_insert(usual_port);
        Some(Self { endpoint, url })
    }

    pub fn speaks_http(&self) -> bool {
        self.url.uri().scheme_str() == Some("http")
    }

    pub fn authorize(&self, headers: &mut HeaderMap) {
        if let Some(credentials) = self.url.basic_auth() {
            headers.insert(PROXY_AUTHORIZATION, credentials.clone());
        }
    }

    /// Asks the proxy at the other end of `stream` to join it to `target`.
    pub async fn tunnel(&self, mut stream: TcpStream, target: &Endpoint) -> io::Result<Side> {
        if !self.speaks_http() {
            socks::client::connect(&mut stream, target, self.url.raw_auth()).await?;
            return Ok(Side { stream, unread: Bytes::new() });
        }
        let target = target.to_string();
        let request = Request::connect(&target).header(HOST, &target).body(Empty::<Bytes>::new());
        let mut request = request.map_err(io::Error::other)?;
        self.authorize(request.headers_mut());
        let mut proxy = Origin::new(stream).await?;
        let status = proxy.send(request).await?.status();
        if !status.is_success() {
            return Err(io::Error::other(format!("it answered {status}")));
        }
        proxy.into_side().await
    }
}
