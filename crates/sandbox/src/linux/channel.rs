//! The messages between Leash and the sandbox's init.

use std::io::IoSliceMut;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};

use nix::errno::Errno;
use nix::sys::socket::{ControlMessageOwned, MsgFlags, recvmsg};

/// What a message says. Each carries two numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// To the init: send this signal; to the command's whole group if the second is 1.
    Signal,
    /// To the init: continue the command's group, if the stop with this number still lasts.
    Resume,
    /// The command is running.
    Started,
    /// The command stopped or ended with this status from `waitpid`. The second numbers a stop.
    Status,
    /// The command went on after a stop.
    Continued,
    /// With a descriptor: the proxy's listener, bound inside the network namespace.
    ProxyListener,
    /// With a descriptor: the seccomp watcher's listener.
    Notifications,
    /// The cover that this step made could not be restored, so the run is being ended.
    CoverLost,
    // Failures carry an errno, and for steps and pins the number of the one that failed.
    UserNamespaceFailed,
    NetworkFailed,
    StepFailed,
    PinFailed,
    ConfineFailed,
    FolderFailed,
    ExecFailed,
}

const KINDS: [Kind; 15] = [
    Kind::Signal,
    Kind::Resume,
    Kind::Started,
    Kind::Status,
    Kind::Continued,
    Kind::ProxyListener,
    Kind::Notifications,
    Kind::CoverLost,
    Kind::UserNamespaceFailed,
    Kind::NetworkFailed,
    Kind::StepFailed,
    Kind::PinFailed,
    Kind::ConfineFailed,
    Kind::FolderFailed,
    Kind::ExecFailed,
];

#[derive(Clone, Copy, Debug)]
pub(super) struct Message(pub Kind, pub i32, pub i32);

impl Message {
    pub fn failure(kind: Kind, cause: Errno) -> Self {
        Self(kind, cause as i32, 0)
    }

    pub fn send(self, channel: BorrowedFd, with: Option<RawFd>) -> nix::Result<()> {
        #[repr(C)]
        struct OneDescriptor {
            header: libc::cmsghdr,
            fd: RawFd,
        }
        let mut words = [self.0 as i32, self.1, self.2];
        let mut data =
            libc::iovec { iov_base: words.as_mut_ptr().cast(), iov_len: size_of_val(&words) };
        // SAFETY: zeroes are valid in both structs, and each pointer in `message` refers to a
        // local of the stated length that outlives the call.
        let sent = unsafe {
            let mut control: OneDescriptor = std::mem::zeroed();
            let mut message: libc::msghdr = std::mem::zeroed();
            (message.msg_iov, message.msg_iovlen) = (&raw mut data, 1);
            if let Some(fd) = with {
                (control.header.cmsg_level, control.header.cmsg_type) =
                    (libc::SOL_SOCKET, libc::SCM_RIGHTS);
                (control.header.cmsg_len, control.fd) = (libc::CMSG_LEN(4) as _, fd);
                message.msg_control = (&raw mut control).cast();
                message.msg_controllen = size_of::<OneDescriptor>() as _;
            }
            libc::sendmsg(channel.as_raw_fd(), &raw const message, libc::MSG_NOSIGNAL)
        };
        Errno::result(sent).map(drop)
    }

    /// `None` means that the other end has gone.
    pub fn receive(
        channel: BorrowedFd,
        block: bool,
    ) -> nix::Result<Option<(Self, Option<OwnedFd>)>> {
        let (mut bytes, mut control) = ([[0u8; 4]; 3], [0usize; 4]);
        // SAFETY: any bytes are valid in `control`, whose type is only there to align it.
        let control = unsafe { control.align_to_mut::<u8>().1 };
        let wait = if block { MsgFlags::empty() } else { MsgFlags::MSG_DONTWAIT };
        let mut parts = [IoSliceMut::new(bytes.as_flattened_mut())];
        let flags = wait | MsgFlags::MSG_CMSG_CLOEXEC;
        let received = match recvmsg::<()>(channel.as_raw_fd(), &mut parts, Some(control), flags) {
            // The other end left with messages unread. What it had sent is still there to read.
            Err(Errno::ECONNRESET) => return Err(Errno::EINTR),
            received => received?,
        };
        if received.bytes == 0 {
            return Ok(None);
        }
        // Only Leash's end is sent descriptors, so only it allocates here.
        let fd = received.cmsgs()?.find_map(|control| match control {
            ControlMessageOwned::ScmRights(fds) => fds.first().copied(),
            _ => None,
        });
        // SAFETY: the kernel has just made this descriptor for us.
        let fd = fd.map(|fd| unsafe { OwnedFd::from_raw_fd(fd) });
        let [kind, first, second] = bytes.map(i32::from_ne_bytes);
        let kind = KINDS.into_iter().find(|known| *known as i32 == kind).ok_or(Errno::EPROTO)?;
        Ok(Some((Self(kind, first, second), fd)))
    }
}
