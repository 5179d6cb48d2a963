//! The `leash` and `leash-trace` programs.
