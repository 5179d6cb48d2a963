//! Any bytes can be read as a repository's config, and a setting before them is still found.

#![no_main]

use leash_sandbox::internal::parse_git_config;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    parse_git_config(bytes);
    let entries = parse_git_config(&[b"[core]\nhooksPath = hooks\n", bytes].concat());
    assert!(entries[0].is("core", "hookspath") && entries[0].value.as_os_str() == "hooks");
});
