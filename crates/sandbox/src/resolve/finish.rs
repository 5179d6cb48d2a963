//! Makes a draft's rules into the policy that its platform can really enforce.

use std::mem::take;

use foldhash::HashMap;
use leash_policy::resolved::ancestors;
use leash_policy::text::{printable, shell_path};
use leash_policy::{Access, Extent, NetworkPolicy, Platform, Policy, Rights, Rule, Tier};

use super::draft::Draft;
use super::{kernel_spelling, volumes};
use crate::Error;
use crate::paths::Kind;

/// Returns the policy, and the restrictions that had to be left out of it.
pub(super) fn policy(
    draft: &mut Draft,
    network: NetworkPolicy,
) -> Result<(Policy, Vec<Rule>), Error> {
    let (platform, mut rules, mut links) =
        (draft.platform, take(&mut draft.rules), take(&mut draft.links));
    let mut uncovered = Vec::new();
    if platform == Platform::Linux {
        (rules, uncovered) = split_off_uncovered(draft, rules)?;
    } else {
        let respell = |path: &mut _| *path = kernel_spelling(platform, take(path));
        for rule in &mut rules {
            respell(&mut rule.path);
            rule.except.iter_mut().for_each(respell);
        }
        links
            .iter_mut()
            .filter(|link| link.path.iter().count() > 2)
            .for_each(|link| respell(&mut link.path));
    }
    // Of two records of one link, the restricted one sorts last and is kept.
    links.sort_by(|a, b| b.cmp(a));
    links.dedup_by(|a, b| a.path == b.path);

    let mut policy = Policy::new(platform, rules, network);
    if platform == Platform::Linux {
        for alias in &draft.aliases {
            volumes::check_target(alias, &draft.aliases, &policy, &mut draft.paths)?;
        }
        policy.aliases = take(&mut draft.aliases);
    }
    (policy.links, policy.keychain) = (links, draft.keychain);
    warn_of_guarded_cwd(draft, &policy);
    Ok((policy, uncovered))
}

/// A mount needs something to cover, so Linux can't stop an absent path from being created.
fn split_off_uncovered(draft: &Draft, rules: Vec<Rule>) -> Result<(Vec<Rule>, Vec<Rule>), Error> {
    let is_present =
        |rule: &Rule| rule.extent != Extent::Prefix && draft.paths.kind(&rule.path).exists();
    let (mut kept, absent): (Vec<_>, Vec<_>) = rules.into_iter().partition(is_present);
    let present = Policy::new(Platform::Linux, kept.clone(), NetworkPolicy::default());
    let (mut uncovered, mut writable) = (Vec::new(), HashMap::default());
    for rule in absent {
        let nearest =
            ancestors(&rule.path).skip(1).find(|folder| draft.paths.kind(folder) == Kind::Folder);
        let is_writable = nearest.is_some_and(|at| {
            *writable
                .entry(at.as_os_str().to_owned())
                .or_insert_with(|| present.decide(Access::Write, at).allowed)
        });
        if !is_writable {
            kept.push(rule);
        } else if draft.paths.kind(&rule.path) == Kind::Unknown && rule.extent != Extent::Prefix {
            let folder = shell_path(nearest.unwrap_or(&rule.path), &draft.site.home);
            let reason =
                format!("it can't be looked up. Restore access with: chmod u+rwx {folder}");
            return Err(Error::unenforceable(&rule.path, reason));
        } else if rule.tier != Tier::Guard && rule.rights.has(Access::Write) {
            let reason = format!(
                "it does not exist, and Linux can't stop the command from creating it. Create it \
                 first, or drop the rule from {}",
                rule.origin
            );
            return Err(Error::unenforceable(&rule.path, reason));
        } else {
            uncovered.push(rule);
        }
    }
    Ok((kept, uncovered))
}

fn warn_of_guarded_cwd(draft: &mut Draft, policy: &Policy) {
    let cwd = kernel_spelling(draft.platform, draft.site.cwd.clone());
    let decision = policy.decide(Access::Write, &cwd);
    if let Some(rule) = decision.rule.filter(|rule| rule.tier == Tier::Guard) {
        let what = if rule.rights == Rights::WRITE { "read-only" } else { "closed" };
        draft.warnings.push(format!(
            "{} is {what} because of {}. Add `+w .` to work in it",
            printable(&draft.site.cwd),
            rule.origin
        ));
    }
}
