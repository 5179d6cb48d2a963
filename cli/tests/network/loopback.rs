//! A command's own servers, and the machine's.

use crate::server::Server;
use crate::support::World;

/// Starts a server inside the run and fetches from it, with curl's usual choice of route.
const OWN_SERVER: &str = r#"perl -MIO::Socket::INET -e '
    $server = IO::Socket::INET->new(LocalAddr => "127.0.0.1", Listen => 1) or die $!;
    unless ($child = fork) {
        $client = $server->accept;
        1 while <$client> =~ /\S/;
        print $client "HTTP/1.0 200 OK\r\n\r\nown\n";
        exit;
    }
    $status = system "curl", "-fsS", "http://localhost:" . $server->sockport;
    kill 9, $child;
    exit($status ? 1 : 0)'"#;

#[test]
fn a_commands_own_server_answers_wherever_loopback_is_allowed() {
    for world in World::for_each_user() {
        for flags in [
            &["--network", "local"][..],
            &["--allow-host", "localhost"],
            &["--allow-host", "localhost", "--allow-host", "localhost:1"],
            &["--deny-host", "a.test"],
        ] {
            world.confined(flags, OWN_SERVER).succeeds().prints("own\n");
        }
        world.confined(&["--no-network"], OWN_SERVER).is_refused().prints("");
        world.confined(&["--allow-host", "a.test"], OWN_SERVER).is_refused().prints("");
    }
}

#[test]
fn the_machines_server_is_reached_by_its_port_or_in_open_mode() {
    let (world, server) = (World::new(), Server::hello());
    let (host, script) = (server.host(), format!("curl -fsS http://{}", server.host()));
    for flags in [
        &["--allow-host", &host][..],
        &["--allow-host", &host, "--allow-host", "localhost"],
        &["--deny-host", "a.test"],
    ] {
        world.confined(flags, &script).succeeds().prints("hello\n");
    }
    for flags in [["--network", "local"], ["--allow-host", "localhost"]] {
        let shared = cfg!(target_os = "macos");
        world.confined(&flags, &script).prints(if shared { "hello\n" } else { "" });
    }
}

#[test]
fn only_a_bare_localhost_sets_no_proxy() {
    let world = World::new();
    let show = "echo \"${NO_PROXY-unset} ${no_proxy-unset}\"";
    world
        .confined(&["--allow-host", "localhost:1", "-e", "NO_PROXY=*"], show)
        .prints("unset unset\n");
    world
        .confined(&["--allow-host", "localhost"], show)
        .prints("localhost,127.0.0.1,::1 localhost,127.0.0.1,::1\n");
}
