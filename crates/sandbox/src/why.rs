//! Explains one decision, for `leash why` and the app.

use std::path::{Path, PathBuf};

use leash_policy::text::{shell_path, short_path};
use leash_policy::{Access, Origin, Platform, Rule, Tier};

use crate::paths::Kind;
use crate::plan::Plan;
use crate::resolve::kernel_spelling;

/// Whether a run may do something to a path, and why. All text is safe to print.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Explanation {
    pub allowed: bool,
    /// The path that the kernel would see.
    pub path: PathBuf,
    /// The deciding rule, or that there is none.
    pub rule: String,
    pub origin: Option<String>,
    /// The narrowest flag that would change the answer, or why none can.
    pub change: String,
    /// A limit of this platform that bears on the answer.
    pub note: Option<String>,
}

/// `path` is as typed: absolute, relative to the plan's working directory, or starting with `~`.
pub fn why(plan: &Plan, access: Access, path: &Path) -> Explanation {
    let (policy, home) = (&plan.policy, &plan.site.home);
    let mut paths = plan.paths.clone();
    let typed = plan.site.absolute(path);
    let found = paths.resolve(&policy.host_path(&typed));
    let is_target = policy.host_path(&typed) != typed && policy.host_path(&typed) == found.path;
    let seen =
        if is_target { typed } else { kernel_spelling(policy.platform(), found.path.clone()) };
    // What `+w` means for a socket is connecting to it.
    let is_socket = found.kind == Kind::Socket && access == Access::Write;
    let decision = policy.decide(if is_socket { Access::Connect } else { access }, &seen);

    // A grant needs a path that exists, and so does a write deny on Linux.
    let existing = found.path.ancestors().find(|at| paths.kind(at).exists()).unwrap_or(&found.path);
    let flag =
        |sign: char, path: &Path| format!("{sign}{} {}", access.letter(), shell_path(path, home));
    let change = match decision.rule {
        _ if decision.allowed && policy.platform() == Platform::MacOs => flag('-', &found.path),
        _ if decision.allowed => flag('-', existing),
        Some(Rule { tier: Tier::Own, .. }) => "none: no flag opens Leash's own files".to_owned(),
        Some(Rule { tier: Tier::Deny, origin: Origin::Flag(deny), .. }) => {
            format!("drop {}, which beats every grant", leash_policy::text::printable(deny))
        }
        Some(Rule { tier: Tier::Deny, origin, .. }) => {
            format!("remove the deny at {origin}, which beats every grant")
        }
        Some(guard) if !policy.covers(guard, existing) => {
            format!("create it, then {}", flag('+', &found.path))
        }
        None if existing != found.path
            && (access != Access::Write || plan.site.holds_home(existing)) =>
        {
            format!("create it, then {}", flag('+', &found.path))
        }
        _ => flag('+', existing),
    };
    let uncovered = plan.uncovered.iter().find(|rule| {
        decision.allowed && policy.covers(rule, &seen) && rule.blocks(Platform::Linux).has(access)
    });
    Explanation {
        allowed: decision.allowed,
        rule: decision.rule.map_or("nothing grants it".to_owned(), Rule::to_string),
        origin: decision.rule.map(|rule| rule.origin.to_string()),
        change,
        note: uncovered.map(|rule| {
            let (path, origin) = (short_path(&rule.path, home), &rule.origin);
            format!("{origin} would deny this, but {path} does not exist, so Linux can't cover it")
        }),
        path: seen,
    }
}
