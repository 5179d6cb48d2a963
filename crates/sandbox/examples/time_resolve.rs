//! For the benchmark: prints the microseconds that resolving a policy here and compiling its
//! Seatbelt profile take, first in a new process and then once more.

use std::time::Instant;

use leash_policy::Platform;
use leash_sandbox::Error;
use leash_sandbox::internal::{ProfileOptions, Request, Site, compile, resolve};

fn microseconds() -> Result<u128, Error> {
    let start = Instant::now();
    let request = Request { command: vec!["true".into()], ..Request::default() };
    let plan = resolve(&Site::here()?, &request, Platform::MacOs)?;
    std::hint::black_box(compile(&plan.policy, ProfileOptions::for_printing(&plan))?);
    Ok(start.elapsed().as_micros())
}

fn main() -> Result<(), Error> {
    println!("{} {}", microseconds()?, microseconds()?);
    Ok(())
}
