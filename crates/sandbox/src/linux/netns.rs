//! The run's network namespace. Making one takes the kernel about as long as half of the mounts, so
//! a short-lived process does it while the init builds the root. Nothing here allocates.

use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::sync::atomic::{AtomicI32, Ordering};

use nix::errno::Errno;
use nix::sys::socket::{AddressFamily, SockFlag, SockType, socket};
use nix::sys::wait::waitpid;
use nix::unistd::Pid;

/// The namespace's descriptor, or else a negated error. Each init has a copy of its own.
static MADE: AtomicI32 = AtomicI32::new(-libc::ECHILD);

/// Runs `work`, and then moves this process into a new network namespace.
pub(super) fn enter_after<T>(
    stack: &mut [MaybeUninit<u128>],
    work: impl FnOnce() -> T,
) -> nix::Result<T> {
    let flags = libc::CLONE_VM | libc::CLONE_FILES | libc::SIGCHLD;
    let top = stack.as_mut_ptr_range().end.cast();
    // SAFETY: the stack is aligned, and is the maker's alone until the wait below. All else that it
    // writes is `MADE`, and `errno` when it fails, which fails the launch whatever `work` returns.
    let maker = Errno::result(unsafe { libc::clone(make, top, flags, std::ptr::null_mut()) })?;
    let result = work();
    waitpid(Pid::from_raw(maker), None)?;
    let namespace = match MADE.load(Ordering::Acquire) {
        // SAFETY: the maker opened it in the table that both share, and has ended.
        fd @ 0.. => unsafe { OwnedFd::from_raw_fd(fd) },
        error => return Err(Errno::from_raw(-error)),
    };
    // SAFETY: the call takes no pointers.
    Errno::result(unsafe { libc::setns(namespace.as_raw_fd(), libc::CLONE_NEWNET) })?;
    Ok(result)
}

extern "C" fn make(_: *mut libc::c_void) -> libc::c_int {
    // SAFETY: the path is a C string. These are bare system calls, which touch no thread state.
    let made = unsafe {
        Errno::result(libc::unshare(libc::CLONE_NEWNET)).and_then(|_| {
            let (path, flags) = (c"/proc/self/ns/net", libc::O_RDONLY | libc::O_CLOEXEC);
            Errno::result(libc::syscall(libc::SYS_openat, libc::AT_FDCWD, path.as_ptr(), flags))
        })
    };
    MADE.store(made.map_or_else(|cause| -(cause as i32).max(1), |fd| fd as i32), Ordering::Release);
    0
}

pub(super) fn raise_loopback() -> nix::Result<()> {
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
