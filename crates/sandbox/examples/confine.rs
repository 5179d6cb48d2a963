//! Runs a command with no network and a read-only working directory:
//!
//!     cargo run --example confine -- sh -c 'ls; touch new-file'

use leash_sandbox::{Command, Network, exit_code};

fn main() {
    let mut words = std::env::args_os().skip(1);
    let Some(program) = words.next() else {
        eprintln!("usage: confine COMMAND [ARG]...");
        std::process::exit(2);
    };
    let result = Command::new(program).args(words).deny_write(".").network(Network::Off).status();
    if let Err(error) = &result {
        eprintln!("confine: {error}");
    }
    std::process::exit(exit_code(&result));
}
