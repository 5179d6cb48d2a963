//! Host names and addresses, and the patterns that match them.

use std::fmt;
use std::net::{IpAddr, Ipv6Addr};
use std::str::FromStr;

use crate::text;

/// Text that is not a host.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{}` is not a host: {cause}. Write HOST or HOST:PORT, such as example.com:443", text::printable(.text))]
pub struct HostError {
    text: String,
    cause: &'static str,
}

/// A host in its one spelling: lower-case ASCII with no trailing dot, or an address.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Host {
    Name(String),
    Ip(IpAddr),
}

impl Host {
    pub fn is_loopback(&self) -> bool {
        match self {
            Self::Name(name) => name == "localhost",
            Self::Ip(address) => address.is_loopback(),
        }
    }

    fn parse(text: &str) -> Result<Self, &'static str> {
        if let Some(inner) = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            let address: Ipv6Addr = inner.parse().map_err(|_| "the IPv6 address is malformed")?;
            return Ok(Self::Ip(address.to_canonical()));
        }
        if let Ok(address) = text.parse::<IpAddr>() {
            return Ok(Self::Ip(address.to_canonical()));
        }
        let ascii = idna::domain_to_ascii(text).map_err(|_| "it is not a valid name")?;
        let name = ascii.strip_suffix('.').unwrap_or(&ascii);
        if let Ok(address) = name.parse::<IpAddr>() {
            return Ok(Self::Ip(address.to_canonical()));
        }
        let valid = |label: &str| {
            (1..=63).contains(&label.len())
                && label.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-' || b == b'_')
        };
        if name.len() > 253 || !name.split('.').all(valid) {
            return Err("it is not a valid name");
        }
        Ok(Self::Name(name.to_owned()))
    }
}

impl FromStr for Host {
    type Err = HostError;
    fn from_str(text: &str) -> Result<Self, HostError> {
        Self::parse(text).map_err(|cause| HostError { text: text.to_owned(), cause })
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => f.write_str(name),
            Self::Ip(IpAddr::V4(address)) => write!(f, "{address}"),
            Self::Ip(IpAddr::V6(address)) => write!(f, "[{address}]"),
        }
    }
}

/// Where a command wants to connect. Only a question such as `leash why` leaves the port out.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Endpoint {
    pub host: Host,
    pub port: Option<u16>,
}

impl Endpoint {
    fn parse(text: &str) -> Result<Self, &'static str> {
        if text.contains('/') {
            return Err("leave out the scheme and the path");
        }
        let bare_ipv6 = text.parse::<Ipv6Addr>().is_ok() || text.ends_with(']');
        let Some((host, port)) = text.rsplit_once(':').filter(|_| !bare_ipv6) else {
            return Ok(Self { host: Host::parse(text)?, port: None });
        };
        let port = port.parse().ok().filter(|port| *port != 0);
        Ok(Self { host: Host::parse(host)?, port: Some(port.ok_or("ports run from 1 to 65535")?) })
    }
}

impl FromStr for Endpoint {
    type Err = HostError;
    fn from_str(text: &str) -> Result<Self, HostError> {
        Self::parse(text).map_err(|cause| HostError { text: text.to_owned(), cause })
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.port {
            Some(port) => write!(f, "{}:{port}", self.host),
            None => write!(f, "{}", self.host),
        }
    }
}

/// `HOST[:PORT]`, or `*.HOST[:PORT]` for the host's subdomains.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HostPattern {
    pub endpoint: Endpoint,
    pub subdomains: bool,
}

impl HostPattern {
    /// Matches by whole labels. `localhost` stands for every loopback address.
    pub fn matches(&self, endpoint: &Endpoint) -> bool {
        let host = match (&self.endpoint.host, &endpoint.host) {
            (Host::Name(parent), Host::Name(name)) if self.subdomains => {
                name.strip_suffix(parent.as_str()).is_some_and(|labels| labels.ends_with('.'))
            }
            _ if self.subdomains => false,
            (own @ Host::Name(_), other) if own.is_loopback() => other.is_loopback(),
            (own, other) => own == other,
        };
        host && (self.endpoint.port.is_none() || self.endpoint.port == endpoint.port)
    }
}

impl FromStr for HostPattern {
    type Err = HostError;
    fn from_str(text: &str) -> Result<Self, HostError> {
        let error = |cause| HostError { text: text.to_owned(), cause };
        let rest = text.strip_prefix("*.");
        if rest.unwrap_or(text).contains('*') {
            return Err(error("`*` only stands for subdomains, as in *.example.com"));
        }
        let endpoint = Endpoint::parse(rest.unwrap_or(text)).map_err(error)?;
        if rest.is_some() && matches!(endpoint.host, Host::Ip(_)) {
            return Err(error("an address has no subdomains"));
        }
        Ok(Self { endpoint, subdomains: rest.is_some() })
    }
}

impl fmt::Display for HostPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.subdomains { "*." } else { "" }, self.endpoint)
    }
}
