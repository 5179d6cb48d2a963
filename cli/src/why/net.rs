//! `leash why net`.

use std::ffi::OsStr;

use leash_policy::Endpoint;
use leash_sandbox::internal::{Plan, network};

use super::Answer;
use crate::failure::Failure;

pub(super) fn answer(plan: &Plan, target: &OsStr) -> Result<Answer, Failure> {
    let endpoint: Endpoint = target.to_string_lossy().parse().map_err(Failure::usage)?;
    let found = network::why(plan, &endpoint);
    let change = if found.allowed { "to deny" } else { "to allow" };
    let mut details = vec![("rule", found.rule), ("from", found.origin), (change, found.change)];
    details.extend(found.note.map(|note| ("note", note)));
    Ok(Answer { allowed: found.allowed, question: format!("net {endpoint}"), details })
}
