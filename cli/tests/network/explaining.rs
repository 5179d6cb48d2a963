//! `leash why net`, the trace and the printed profile.

use crate::server::Server;
use crate::support::{Ran, World};

#[test]
fn why_agrees_with_the_run() {
    let (world, server) = (World::new(), Server::hello());
    let (host, named) = (server.host(), format!("a.{}", server.host()));
    for flags in [
        &["--allow-host", &host][..],
        &["--allow-host", &host, "--allow-host", "*.localhost"],
        &["--allow-host", &host, "--allow-host", "*.localhost", "--deny-host", &named],
        &["--network", "ask", "--allow-host", &host],
        &["--deny-host", &host, "--deny-host", "a.localhost"],
        &["--no-network"],
        &[],
    ] {
        for target in [&host, &named] {
            let why = world.leash(&[&["why"], flags, &["net", target]].concat());
            let run = world.confined(flags, &format!("curl -fs http://{target}"));
            assert_eq!(why.code, i32::from(run.code != 0), "{flags:?} {why:?} {run:?}");
        }
    }
}

#[test]
fn why_names_the_rule_its_origin_and_the_change() {
    let world = World::new();
    let config = world
        .config("[leash.network]\nmode = 'ask'\nallow = ['a.test:443']\ndeny = ['*.b.test']\n");
    let file = config.display();
    world.leash(&["why", "net", "x.B.test:80"]).exits(1).prints(&format!(
        "denied: net x.b.test:80\n  rule:     deny *.b.test\n  from:     {file}:4\n  \
         to allow: remove the deny at {file}:4, which beats every allow\n"
    ));
    let unknown = world.leash(&["why", "net", "c.test"]).exits(1).stdout;
    assert!(
        unknown.contains("--allow-host c.test\n") && unknown.contains("would ask"),
        "{unknown}"
    );
    let portless = world.leash(&["why", "net", "a.test"]).exits(1).stdout;
    assert!(portless.contains("one port differs: allow a.test:443"), "{portless}");
    world.leash(&["why", "net", "https://a.test"]).exits(2).says("leave out the scheme");
}

#[test]
fn a_refusal_is_traced_and_comes_with_a_suggestion() {
    let world = World::new();
    let mut trace = world.command(world.program("leash-trace"));
    trace.args(["--network", "allowlist", "--deny-host", "b.test", "curl", "-s"]);
    Ran::from(trace.args(["https://a.test", "https://a.test", "https://b.test:8443"])).is_refused();
    let log = world.read("leash-trace.log");
    let lines: Vec<_> = log.lines().filter(|line| line.starts_with("network:")).collect();
    assert_eq!(lines, ["network: a.test:443", "network: b.test:8443"]);

    let json = world.leash(&["denials", "--json"]).succeeds().stdout;
    let denials: Vec<serde_json::Value> = serde_json::from_str(&json).unwrap();
    let find = |target: &str| denials.iter().find(|denial| denial["target"] == target).unwrap();
    assert_eq!(find("a.test:443")["count"], 2);
    assert_eq!(find("a.test:443")["suggestion"]["host"], "a.test");
    assert!(find("b.test:8443")["suggestion"].is_null());
}

#[test]
fn the_macos_profile_opens_one_port_and_no_resolver() {
    let world = World::new();
    let (proxy, loopback) = (r#"(remote tcp "localhost:49152")"#, r#"(remote ip "localhost:*")"#);
    let listening = r#"(local ip "localhost:*")"#;
    for (flags, expected) in [
        (&["--allow-host", "a.test", "--allow-host", "localhost:80"][..], &[proxy][..]),
        (&["--network", "ask"], &[proxy]),
        (&["--allow-host", "localhost"], &[loopback, listening, proxy]),
        (&["--deny-host", "a.test"], &[loopback, listening, proxy]),
        (&["--network", "local"], &[loopback, listening]),
        (&["--no-network"], &[]),
    ] {
        let profile =
            world.leash(&[flags, &["--print-profile", "true"]].concat()).succeeds().stdout;
        let is_address = |line: &&str| {
            ["(remote ip", "(remote tcp", "(remote udp", "(local "].iter().any(|f| line.contains(f))
        };
        let found = profile.lines().filter(is_address).map(|line| line.trim().replace("))", ")"));
        assert_eq!(found.collect::<Vec<_>>(), expected, "{flags:?}");
        assert!(!profile.contains("mDNSResponder") && !profile.contains("dnssd"), "{flags:?}");
        assert_eq!(profile.contains("trustd.agent"), expected.contains(&proxy), "{flags:?}");
    }
}

#[test]
fn an_agents_preset_allows_its_own_api_and_nobody_elses() {
    let world = World::new();
    let why = |flags: &[&str], host, command| {
        world.leash(&[&["why"], flags, &["net", host, "--", command]].concat())
    };
    let (listed, api) = (["--network", "allowlist"], "api.anthropic.com:443");
    assert!(why(&listed, api, "claude").succeeds().stdout.contains("the claude preset"));
    why(&listed, api, "codex").exits(1);
    why(&listed, api, "curl").exits(1);
    why(&["--deny-host", api], api, "claude").exits(1);
    why(&[], "a.test:443", "claude").succeeds();
}
