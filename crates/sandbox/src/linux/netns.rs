//! The command's own network namespace. This runs after the fork, so it allocates nothing.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::os::fd::{AsRawFd, BorrowedFd};

use nix::errno::Errno;
use nix::sched::{CloneFlags, unshare};
use nix::sys::socket::{AddressFamily, SockFlag, SockType, socket};

use super::channel::{Kind, Message};

pub(super) struct OwnNetwork {
    pub loopback: bool,
    pub proxy_port: Option<u16>,
}

impl OwnNetwork {
    /// Moves this process into the namespace, and hands Leash the proxy's listener there.
    pub fn enter(&self, channel: BorrowedFd) -> nix::Result<()> {
        unshare(CloneFlags::CLONE_NEWNET)?;
        if self.loopback {
            raise_loopback()?;
        }
        if let Some(port) = self.proxy_port {
            let listener = TcpListener::bind(SocketAddr::from((Ipv4Addr::LOCALHOST, port)))
                .map_err(|cause| Errno::from_raw(cause.raw_os_error().unwrap_or(0)))?;
            Message(Kind::ProxyListener, 0, 0).send(channel, Some(listener.as_raw_fd()))?;
        }
        Ok(())
    }
}

fn raise_loopback() -> nix::Result<()> {
    let handle = socket(AddressFamily::Inet, SockType::Datagram, SockFlag::SOCK_CLOEXEC, None)?;
    // SAFETY: zeroes are a valid `ifreq`, which is what this request reads.
    let result = unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        (request.ifr_name[0], request.ifr_name[1]) = (b'l' as _, b'o' as _);
        request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
        libc::ioctl(handle.as_raw_fd(), libc::SIOCSIFFLAGS as _, &raw const request)
    };
    Errno::result(result).map(drop)
}
