//! Runs a command in a deny-by-default kernel sandbox.
