//! What `leash-trace` writes.

use std::path::Path;

use leash_denials::Run;
use leash_sandbox::internal::Site;

use crate::failure::Failure;

pub struct Trace;

impl Trace {
    pub fn open(_: &Site, _: Option<&Path>) -> Result<Self, Failure> {
        Err(Failure::failed("tracing is unavailable"))
    }

    pub fn finish(self, _: &Run, _: &Site) {}
}
