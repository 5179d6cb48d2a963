//! `leash why net`.

use std::ffi::OsStr;

use leash_policy::{Endpoint, Verdict};
use leash_sandbox::internal::Plan;

use super::Answer;
use crate::failure::Failure;

pub(super) fn answer(plan: &Plan, target: &OsStr) -> Result<Answer, Failure> {
    let endpoint: Endpoint = target.to_string_lossy().parse().map_err(Failure::usage)?;
    let network = &plan.policy.network;
    let decision = network.decide(&endpoint);
    let origin = decision.rule.map_or(&network.origin, |rule| &rule.origin);
    Ok(Answer {
        allowed: decision.verdict == Verdict::Allow,
        question: format!("net {endpoint}"),
        details: vec![("from", origin.to_string())],
    })
}
