//! `leash config`.

use std::ffi::OsString;

use crate::failure::Failure;

pub fn main(_: &[OsString]) -> Result<i32, Failure> {
    Err(Failure::usage("`config` is reserved. To run a program of that name: leash -- config"))
}
