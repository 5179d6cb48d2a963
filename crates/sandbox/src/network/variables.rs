//! The variables that send a command's clients to its proxy.

use std::ffi::OsStr;

use leash_policy::{NetworkMode, NetworkPolicy, Platform};

use crate::site::Variables;

/// `ALL_PROXY` says HTTP too: given a SOCKS URL, Python's httpx fails without an extra package.
const PROXIES: [&str; 3] = ["http_proxy", "https_proxy", "all_proxy"];

/// Replaces the user's own proxy settings, which the command can't reach. The proxy follows them.
pub(super) fn set(environment: &mut Variables, url: &str, direct_loopback: bool) {
    for name in PROXIES.into_iter().flat_map(both_cases) {
        environment.insert(name.into(), url.into());
    }
    for name in both_cases("no_proxy") {
        environment.remove(OsStr::new(&name));
        if direct_loopback {
            environment.insert(name.into(), "localhost,127.0.0.1,::1".into());
        }
    }
    // Without this, Node's `fetch` and `http` ignore the others.
    environment.insert("NODE_USE_ENV_PROXY".into(), "1".into());
}

/// Whether clients should leave the proxy out for loopback. On Linux that reaches the command's own
/// servers only, so where the machine's are meant too, the proxy has to choose between them.
pub(super) fn skips_proxy_for_loopback(policy: &NetworkPolicy, platform: Platform) -> bool {
    let names_a_port = policy.rules.iter().any(|rule| {
        let endpoint = &rule.pattern.endpoint;
        rule.allow && endpoint.host.is_loopback() && endpoint.port.is_some()
    });
    let means_the_machine = policy.mode == NetworkMode::Open || names_a_port;
    policy.direct_loopback() && !(platform == Platform::Linux && means_the_machine)
}

fn both_cases(name: &str) -> [String; 2] {
    [name.to_owned(), name.to_uppercase()]
}
