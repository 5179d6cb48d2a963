//! The command arrives byte for byte, and a complaint is plain text. Words are split at NUL.

#![no_main]

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use leash_cli::Program;
use leash_cli::args::{Parsed, parse};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let words = bytes.split(|byte| *byte == 0).map(OsStr::from_bytes);
    let words: Vec<OsString> = words.map(Into::into).collect();
    match parse(Program::Trace, &words) {
        Ok(Parsed::Run(arguments)) => assert!(words.ends_with(&arguments.command)),
        Ok(Parsed::Print(_)) => {}
        Err(failure) => leash_fuzz::assert_plain(failure),
    }
});
