//! The profile's rules for IP traffic. Unix sockets are paths, and go with the other paths.

use leash_policy::NetworkPolicy;

use super::syntax::Sbpl;

/// Outbound rules always filter on `remote`: a bare one would open every Unix socket, and a
/// `local` one the whole internet.
pub(super) fn add(sbpl: &mut Sbpl, network: &NetworkPolicy, _proxy_port: Option<u16>) {
    let list = |filters: &[&str]| filters.iter().map(|&f| f.to_owned()).collect::<Vec<_>>();
    if network.is_unrestricted() {
        sbpl.comment("The network: any address, name lookups, and certificate checks.");
        let resolver = r#"(literal "/private/var/run/mDNSResponder")"#;
        sbpl.allow("network-outbound", &list(&[r#"(remote ip "*:*")"#, resolver]));
        sbpl.allow("network-bind network-inbound", &list(&[r#"(local ip "*:*")"#]));
        let services = [
            r#"(global-name "com.apple.dnssd.service")"#,
            r#"(global-name "com.apple.SystemConfiguration.DNSConfiguration")"#,
            r#"(global-name "com.apple.trustd.agent")"#,
            r#"(global-name "com.apple.TrustEvaluationAgent")"#,
        ];
        sbpl.allow("mach-lookup", &list(&services));
        sbpl.allow("file-read-metadata", &list(&[resolver, r#"(literal "/private/var/run")"#]));
    } else if network.direct_loopback() {
        sbpl.comment("The network: loopback only.");
        sbpl.allow("network-outbound", &list(&[r#"(remote ip "localhost:*")"#]));
        sbpl.allow("network-bind network-inbound", &list(&[r#"(local ip "localhost:*")"#]));
    }
}
