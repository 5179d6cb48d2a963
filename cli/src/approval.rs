//! Asks whether an agent may use its own folders.

use leash_denials::Recorder;
use leash_sandbox::internal::{Request, Site};

use crate::args::Arguments;
use crate::failure::Failure;

pub fn settle(_: &Site, _: &Arguments, _: &mut Request, _: &Recorder) -> Result<(), Failure> {
    Ok(())
}
