//! A host has one spelling, and the rule that is suggested for it matches it.

#![no_main]

use leash_policy::HostPattern;

libfuzzer_sys::fuzz_target!(|text: &str| {
    match text.parse::<HostPattern>() {
        Ok(pattern) => {
            assert!(pattern.to_string().bytes().all(|byte| byte.is_ascii_graphic()));
            assert_eq!(pattern.to_string().parse().as_ref(), Ok(&pattern));
            assert_eq!(pattern.matches(&pattern.endpoint), !pattern.subdomains);
            assert!(pattern.endpoint.suggestion().matches(&pattern.endpoint));
        }
        Err(error) => leash_fuzz::assert_plain(error),
    }
});
