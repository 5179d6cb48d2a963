//! SOCKS5 (RFC 1928), with passwords (RFC 1929). Only CONNECT is served.

pub(crate) mod client;

use std::io::{self, ErrorKind};
use std::net::IpAddr;

use hyper::body::Bytes;
use leash_policy::{Endpoint, Host};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

use crate::gate::Gate;
use crate::refusal::Refusal;
use crate::session::Session;
use crate::tunnel;
use crate::upstream::Purpose;

pub(crate) const VERSION: u8 = 5;
const PASSWORD_VERSION: u8 = 1;
const CONNECT: u8 = 1;

mod method {
    pub const NONE: u8 = 0;
    pub const PASSWORD: u8 = 2;
    pub const UNACCEPTABLE: u8 = 0xff;
}

mod kind {
    pub const IPV4: u8 = 1;
    pub const NAME: u8 = 3;
    pub const IPV6: u8 = 4;
}

mod code {
    pub const SUCCEEDED: u8 = 0;
    pub const FAILED: u8 = 1;
    pub const NOT_ALLOWED: u8 = 2;
    pub const HOST_UNREACHABLE: u8 = 4;
    pub const REFUSED: u8 = 5;
    pub const TIMED_OUT: u8 = 6;
    pub const BAD_COMMAND: u8 = 7;
    pub const BAD_ADDRESS: u8 = 8;
}

pub(crate) async fn serve(session: &Session, client: &mut TcpStream) -> io::Result<()> {
    let gate = &session.gate;
    let endpoint = match timeout(gate.options.limits.handshake, handshake(gate, client)).await {
        Ok(Ok(Ok(endpoint))) => endpoint,
        Ok(Ok(Err(code))) => return reply(client, code).await,
        Ok(Err(error)) => return Err(error),
        Err(_) => return reply(client, code::TIMED_OUT).await,
    };
    match session.open(&endpoint, Purpose::Tunnel).await {
        Ok(route) => {
            reply(client, code::SUCCEEDED).await?;
            tunnel::join(client, Bytes::new(), route.side).await;
            Ok(())
        }
        Err(refusal) => reply(client, code_for(&refusal)).await,
    }
}

/// SOCKS can report a failure only in answer to a request, so this plays along until then.
pub(crate) async fn turn_away(client: &mut TcpStream) -> io::Result<()> {
    client.read_u8().await?;
    read_counted(client).await?;
    client.write_all(&[VERSION, method::NONE]).await?;
    let _ = read_request(client).await?;
    reply(client, code::FAILED).await
}

/// Where the client wants to go, or the code to refuse it with.
async fn handshake(gate: &Gate, client: &mut TcpStream) -> io::Result<Result<Endpoint, u8>> {
    client.read_u8().await?;
    let offered = read_counted(client).await?;
    let usable = |method: &u8| *method == method::PASSWORD || gate.options.secret.is_none();
    let mut methods = [method::NONE, method::PASSWORD].into_iter().filter(usable);
    let method = methods.find(|method| offered.contains(method)).unwrap_or(method::UNACCEPTABLE);
    client.write_all(&[VERSION, method]).await?;
    let mut accepted = method == method::NONE;
    if method == method::PASSWORD {
        client.read_u8().await?;
        let _user = read_counted(client).await?;
        accepted = gate.accepts_password(&read_counted(client).await?);
        client.write_all(&[PASSWORD_VERSION, u8::from(!accepted)]).await?;
    }
    if !accepted {
        return Err(ErrorKind::PermissionDenied.into());
    }
    read_request(client).await
}

async fn read_request(client: &mut TcpStream) -> io::Result<Result<Endpoint, u8>> {
    let [version, command, _] = read_array(client).await?;
    Ok(match read_address(client).await? {
        _ if [version, command] != [VERSION, CONNECT] => Err(code::BAD_COMMAND),
        Some(endpoint) if endpoint.port != Some(0) => Ok(endpoint),
        _ => Err(code::BAD_ADDRESS),
    })
}

async fn read_address(stream: &mut TcpStream) -> io::Result<Option<Endpoint>> {
    let host: Option<Host> = match stream.read_u8().await? {
        kind::IPV4 => Some(IpAddr::from(read_array::<4>(stream).await?).into()),
        kind::IPV6 => Some(IpAddr::from(read_array::<16>(stream).await?).into()),
        kind::NAME => String::from_utf8_lossy(&read_counted(stream).await?).parse().ok(),
        _ => return Ok(None),
    };
    let port = Some(stream.read_u16().await?);
    Ok(host.map(|host| Endpoint { host, port }))
}

async fn read_array<const N: usize>(stream: &mut TcpStream) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    stream.read_exact(&mut bytes).await?;
    Ok(bytes)
}

/// A length byte and that many bytes.
async fn read_counted(stream: &mut TcpStream) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; stream.read_u8().await?.into()];
    stream.read_exact(&mut bytes).await?;
    Ok(bytes)
}

async fn reply(client: &mut TcpStream, code: u8) -> io::Result<()> {
    client.write_all(&[VERSION, code, 0, kind::IPV4, 0, 0, 0, 0, 0, 0]).await
}

fn code_for(refusal: &Refusal) -> u8 {
    match refusal {
        Refusal::Blocked(_) => code::NOT_ALLOWED,
        Refusal::Unreachable(_, error) => match error.kind() {
            ErrorKind::ConnectionRefused => code::REFUSED,
            ErrorKind::TimedOut => code::TIMED_OUT,
            _ => code::HOST_UNREACHABLE,
        },
        _ => code::FAILED,
    }
}
