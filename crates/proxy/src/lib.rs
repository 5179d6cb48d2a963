//! The host-filtering proxy.
