//! Real clients, unchanged, against a local index: refused without its name, and working with it.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::server::Server;
use crate::support::{Ran, World};

struct Index {
    world: World,
    server: Server,
    url: String,
}

impl Index {
    /// Serves `~/index`.
    fn new() -> Self {
        let world = World::new();
        let server = Server::files(world.path("~/index"));
        std::fs::create_dir(world.path("~/index")).unwrap();
        Self { url: server.url("index"), world, server }
    }

    /// `installation` is the folder that holds the client's `bin`.
    fn check(&self, installation: &Path, script: &str) -> Ran {
        let (folder, host) = (installation.to_str().unwrap(), self.server.host());
        let script = format!("PATH='{folder}/bin':$PATH; {script}");
        let flags = ["+x", folder, "--allow-host", &host];
        self.world.confined(&flags, &script).is_refused();
        assert!(self.server.seen().is_empty());
        let flags = [&flags[..], &["--allow-host", "index.localhost"]].concat();
        self.world.confined(&flags, &script).succeeds()
    }
}

/// The folder that a tool outside the sandbox prints for itself.
fn installation(script: &str) -> PathBuf {
    Ran::from(Command::new("sh").args(["-ec", script])).succeeds().stdout.trim().into()
}

fn node() -> PathBuf {
    installation(r#"node -p 'path.resolve(process.execPath, "../..")'"#)
}

#[test]
fn curl_by_connect_and_socks() {
    for way in ["--proxytunnel", "--proxy socks5h:${all_proxy#http:}"] {
        let index = Index::new();
        index.world.write("~/index/file", "hello\n");
        index
            .check("/usr".as_ref(), &format!("curl -fsS {way} {}/file", index.url))
            .prints("hello\n");
    }
}

#[test]
fn git_clones() {
    let index = Index::new();
    index.world.init_git();
    index.world.shell("git clone -q --bare . ~/index/repo; git -C ~/index/repo update-server-info");
    let script = format!("git clone -q {}/repo copy && cat copy/README", index.url);
    index.check("/usr".as_ref(), &script).prints("hello\n");
}

#[test]
fn npm_installs() {
    let index @ Index { world, url, .. } = &Index::new();
    world.write("~/package/package.json", r#"{"name": "tiny", "version": "1.0.0"}"#);
    world.shell("tar czf ~/index/tiny.tgz -C ~ package");
    let release = serde_json::json!({"name": "tiny", "version": "1.0.0", "dist": {"tarball": format!("{url}/tiny.tgz")}});
    let listing = serde_json::json!({"name": "tiny", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": release}});
    world.write("~/index/tiny", listing.to_string());
    world.write("package.json", "{}");
    let quiet = "--no-audit --no-fund --no-update-notifier";
    index.check(&node(), &format!("npm install {quiet} --registry {url} tiny"));
    assert!(world.path("node_modules/tiny/package.json").exists());
}

#[test]
fn pip_downloads() {
    let index @ Index { world, url, .. } = &Index::new();
    let wheel = "tiny-1.0-py3-none-any.whl";
    world.write("tiny-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n");
    world.write("tiny-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\n");
    world
        .write("~/index/tiny/index.html", format!("<!DOCTYPE html><a href='/{wheel}'>{wheel}</a>"));
    let python = installation("python3 -c 'import sys; print(sys.base_prefix)'");
    let zip = format!("-m zipfile -c ~/index/{wheel} tiny-1.0.dist-info");
    world.shell(&format!("'{}/bin/python3' {zip}", python.display()));
    let options = "--disable-pip-version-check --trusted-host index.localhost";
    index.check(&python, &format!("python3 -m pip download {options} -i {url} tiny"));
    assert!(world.path(wheel).exists());
}

#[test]
fn cargo_reads_a_registry() {
    let index @ Index { world, url, .. } = &Index::new();
    world.write("~/index/config.json", format!(r#"{{"dl": "{url}"}}"#));
    let release = serde_json::json!({"name": "tiny", "vers": "1.0.0", "deps": [], "features": {}, "cksum": "0".repeat(64)});
    world.write("~/index/ti/ny/tiny", release.to_string());
    world.write(".cargo/config.toml", format!("registries.own.index = 'sparse+{url}/'"));
    world.write(
        "Cargo.toml",
        "package.name = 'app'\ndependencies.tiny = { version = '1', registry = 'own' }",
    );
    world.write("src/lib.rs", "");
    let toolchain = installation("rustc --print sysroot");
    index.check(&toolchain, "CARGO_HOME=$TMPDIR/cargo cargo generate-lockfile");
    assert!(world.read("Cargo.lock").contains("name = \"tiny\""));
}

#[test]
#[ignore = "needs Go; scripts/test-clients installs it"]
fn go_lists_a_modules_versions() {
    let index @ Index { world, url, .. } = &Index::new();
    world.write("~/index/a.test/tiny/@v/list", "v1.0.0\n");
    world.write("~/index/a.test/tiny/@v/v1.0.0.info", r#"{"Version": "v1.0.0"}"#);
    world.write("~/index/a.test/tiny/@v/v1.0.0.mod", "module a.test/tiny\n");
    let script = format!("GOPROXY={url} GOSUMDB=off go list -m a.test/tiny@latest");
    index.check(&installation("go env GOROOT"), &script).prints("a.test/tiny v1.0.0\n");
}

#[test]
#[ignore = "needs Node 24; scripts/test-clients installs it"]
fn nodes_fetch() {
    let index = Index::new();
    index.world.write("~/index/file", "hello");
    let script = format!(
        "node -e 'fetch(\"{}/file\").then(r => r.ok ? r.text() : process.exit(1)).then(console.log)'",
        index.url
    );
    index.check(&node(), &script).prints("hello\n");
}
