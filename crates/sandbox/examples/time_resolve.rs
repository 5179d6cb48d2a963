//! For the benchmark: prints the microseconds that resolving a policy here and compiling its
//! Seatbelt profile take in a new process.

use std::time::Instant;

use leash_policy::Platform;
use leash_sandbox::Error;
use leash_sandbox::internal::{ProfileOptions, Request, Site, compile, resolve};

fn main() -> Result<(), Error> {
    let start = Instant::now();
    let request = Request { command: vec!["true".into()], ..Request::default() };
    let plan = resolve(&Site::here()?, &request, Platform::MacOs)?;
    std::hint::black_box(compile(&plan.policy, ProfileOptions::for_printing(&plan))?);
    println!("{}", start.elapsed().as_micros());
    Ok(())
}
