//! The `leash` and `leash-trace` programs. This is a library only so that the two can share it.

#![doc(hidden)]

mod approval;
pub mod args;
mod config;
mod denials;
mod doctor;
mod failure;
mod output;
mod request;
mod run;
mod trace;
mod why;
mod worktree;

use std::ffi::OsString;

use args::Parsed;
use failure::Failure;

/// Which of the two programs is running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Program {
    Leash,
    Trace,
}

pub fn main(program: Program) -> ! {
    let words: Vec<OsString> = std::env::args_os().skip(1).collect();
    std::process::exit(dispatch(program, &words).unwrap_or_else(|failure| failure.report()))
}

fn dispatch(program: Program, words: &[OsString]) -> Result<i32, Failure> {
    let subcommand = words.split_first().and_then(|(first, rest)| Some((first.to_str()?, rest)));
    match subcommand {
        Some(("why", rest)) => why::main(rest),
        Some(("config", rest)) => config::main(rest),
        Some(("denials", rest)) => denials::main(rest),
        Some(("doctor", rest)) => doctor::main(rest),
        _ => match args::parse(program, words)? {
            Parsed::Print(text) => output::print(&text).map(|()| 0),
            Parsed::Run(arguments) => run::main(program, *arguments),
        },
    }
}
