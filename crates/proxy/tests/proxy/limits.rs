//! What a command can make the proxy hold.

use std::time::Duration;

use nix::sys::resource::{Resource, getrlimit, setrlimit};

use crate::support::*;

#[test]
fn five_hundred_tunnels_are_held_at_once() {
    // The clients and the server share this process's descriptors with the proxy.
    let (soft, hard) = getrlimit(Resource::RLIMIT_NOFILE).unwrap();
    setrlimit(Resource::RLIMIT_NOFILE, soft.max(hard.min(8192)), hard).unwrap();
    let (rig, port) = (Rig::new(allowlist(&["localhost"])), echo_server());
    let mut tunnels: Vec<_> = (0..500).map(|_| rig.tunnel("localhost", port)).collect();
    tunnels.iter_mut().for_each(assert_echoes);
}

#[test]
fn a_client_over_the_limit_is_told_so_until_another_leaves() {
    let port = echo_server();
    let rig = Rig::with(allowlist(&["localhost"]), |options| options.limits.connections = 2);
    let (mut first, second) = (rig.tunnel("localhost", port), rig.tunnel("localhost", port));
    assert_says(&rig.refusal("localhost", port), 503, "at most 2 connections");
    assert_eq!(socks(&rig, &socks_request("localhost", port)).1, 1);
    assert_echoes(&mut first);
    drop(second);
    let admitted = (0..3000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        head(&mut rig.request_tunnel("localhost", port)).starts_with("HTTP/1.1 200 ")
    });
    assert!(admitted);
}

#[test]
fn oversized_headers_are_refused() {
    let (rig, port) = (Rig::new(allowlist(&["localhost"])), echo_server());
    let connect = |size| {
        rig.send(format!("CONNECT localhost:{port} HTTP/1.1\r\nX: {}\r\n\r\n", "x".repeat(size)))
    };
    established(connect(60 << 10));
    assert_says(&rest(connect(65 << 10)), 431, "Too Large");
}

#[test]
fn a_stalled_handshake_is_ended() {
    let rig = Rig::with(allowlist(&[]), |options| {
        options.limits.handshake = Duration::from_millis(100);
    });
    for start in ["", "CONNECT a.test:1 HTTP/1.1\r\nX"] {
        assert_says(&rest(rig.send(start)), 408, "no complete request in time");
    }
    assert_closed(rig.send([5, 1, 0, 5]));
}

#[test]
fn a_lookup_that_hangs_is_a_gateway_timeout() {
    let rig = Rig::with(allowlist(&["a.test"]), |options| {
        options.limits.connect = Duration::from_millis(50);
        options.resolve = Box::new(|_| {
            loop {
                std::thread::park();
            }
        });
    });
    assert_says(&rig.refusal("a.test", 1), 504, "could not reach a.test:1");
}
