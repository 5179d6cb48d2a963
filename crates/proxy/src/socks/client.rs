//! The client's half, for an upstream proxy that speaks SOCKS5.

use std::io;
use std::net::IpAddr;

use leash_policy::{Endpoint, Host};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use super::{CONNECT, PASSWORD_VERSION, VERSION, code, kind, method, read_address, read_array};

pub(crate) async fn connect(
    proxy: &mut TcpStream,
    target: &Endpoint,
    login: Option<(&str, &str)>,
) -> io::Result<()> {
    match login {
        Some(_) => proxy.write_all(&[VERSION, 2, method::NONE, method::PASSWORD]).await?,
        None => proxy.write_all(&[VERSION, 1, method::NONE]).await?,
    }
    let accepted = match (read_array(proxy).await?, login) {
        ([VERSION, method::NONE], _) => true,
        ([VERSION, method::PASSWORD], Some((user, password))) => {
            let login = [vec![PASSWORD_VERSION], counted(user)?, counted(password)?].concat();
            proxy.write_all(&login).await?;
            matches!(read_array(proxy).await?, [_, code::SUCCEEDED])
        }
        ([VERSION, _], _) => false,
        _ => return Err(io::Error::other("it does not speak SOCKS5")),
    };
    if !accepted {
        return Err(io::Error::other("it did not accept the user name and password"));
    }

    let (kind, address) = match &target.host {
        Host::Name(name) => (kind::NAME, counted(name)?),
        Host::Ip(IpAddr::V4(address)) => (kind::IPV4, address.octets().to_vec()),
        Host::Ip(IpAddr::V6(address)) => (kind::IPV6, address.octets().to_vec()),
    };
    let port = target.port.unwrap_or_default().to_be_bytes();
    proxy.write_all(&[&[VERSION, CONNECT, 0, kind][..], &address, &port].concat()).await?;
    match read_array(proxy).await? {
        [_, code::SUCCEEDED, _] => read_address(proxy).await.map(drop),
        [_, code, _] => Err(io::Error::other(format!("it answered with SOCKS code {code}"))),
    }
}

fn counted(text: &str) -> io::Result<Vec<u8>> {
    let length = u8::try_from(text.len())
        .map_err(|_| io::Error::other("SOCKS takes names and passwords of up to 255 bytes"))?;
    Ok([&[length], text.as_bytes()].concat())
}
