#![allow(clippy::unwrap_used)]

mod conformance;
mod library;
mod profile;
mod random_policies;
mod sbpl;
mod seatbelt_launch;
