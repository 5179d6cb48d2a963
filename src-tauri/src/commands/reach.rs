//! All that a run in a project can reach, and the answer for one path or host.

use std::path::{Path, PathBuf};

use leash_config::Config;
use leash_policy::text::{printable, short_path};
use leash_policy::{Access, Extent, NetworkMode, Origin, Policy, Rule, Tier};
use leash_sandbox::internal::{Backend, Plan, Request, network, resolve, why};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::app::App;
use crate::failure::Failure;
use crate::wording;

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Reach {
    grants: Vec<RuleRow>,
    denies: Vec<RuleRow>,
    guards: Vec<RuleRow>,
    #[ts(type = "NetworkMode")]
    network_mode: NetworkMode,
    network_origin: String,
    hosts: Vec<HostRow>,
    /// What `leash` would warn of at the start.
    warnings: Vec<String>,
}

#[derive(Serialize, TS)]
struct RuleRow {
    path: String,
    /// What a grant really gives there, or what a restriction really stops.
    #[ts(type = "Array<Access>")]
    rights: Vec<Access>,
    origin: String,
}

#[derive(Serialize, TS)]
struct HostRow {
    pattern: String,
    allow: bool,
    origin: String,
}

#[derive(Clone, Copy, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Probe {
    Read,
    Write,
    Exec,
    Net,
}

#[derive(Serialize, TS)]
pub struct Verdict {
    allowed: bool,
    subject: String,
    /// What `leash why` prints, each line with its label.
    details: Vec<(&'static str, String)>,
}

pub fn list(app: &App, project: PathBuf, agent: Option<String>) -> Result<Reach, Failure> {
    let Plan { policy, warnings, temp, .. } = plan(app, &project, agent)?;
    let rows = |tiers: &[Tier]| {
        let mut rules: Vec<_> =
            policy.rules().iter().filter(|rule| tiers.contains(&rule.tier)).collect();
        // The user's own choices come first.
        rules.sort_by_key(|rule| !matches!(rule.origin, Origin::Config { .. }));
        rules.into_iter().filter_map(|rule| row(&policy, rule, app.home(), &temp)).collect()
    };
    let hosts = policy.network.rules.iter().map(|rule| HostRow {
        pattern: rule.pattern.to_string(),
        allow: rule.allow,
        origin: wording::origin(&rule.origin),
    });
    Ok(Reach {
        grants: rows(&[Tier::Grant]),
        denies: rows(&[Tier::Deny, Tier::Own]),
        guards: rows(&[Tier::Guard]),
        network_mode: policy.network.mode,
        network_origin: wording::origin(&policy.network.origin),
        hosts: hosts.collect(),
        warnings: warnings.iter().map(|line| wording::from_home(line, app.home())).collect(),
    })
}

/// `None` for a rule that others leave without effect.
fn row(policy: &Policy, rule: &Rule, home: &Path, temp: &Path) -> Option<RuleRow> {
    let allowed = policy.rights(&rule.path);
    let rights = match rule.tier {
        Tier::Grant => rule.rights & allowed,
        _ => rule.blocks(policy.platform()) - allowed,
    };
    let star = if rule.extent == Extent::Prefix { "*" } else { "" };
    (!rights.is_empty()).then(|| RuleRow {
        // Each run gets a new one, so this one's name means nothing.
        path: if rule.path == temp {
            "$TMPDIR".into()
        } else {
            short_path(&rule.path, home) + star
        },
        rights: rights.iter().collect(),
        origin: wording::origin(&rule.origin),
    })
}

pub fn check(
    app: &App,
    project: PathBuf,
    agent: Option<String>,
    probe: Probe,
    target: String,
) -> Result<Verdict, Failure> {
    let plan = plan(app, &project, agent)?;
    let about_path = |access| {
        let found = why(&plan, access, Path::new(&target));
        (found.allowed, printable(found.path), found.rule, found.origin, found.change, found.note)
    };
    let (allowed, subject, rule, origin, change, note) = match probe {
        Probe::Read => about_path(Access::Read),
        Probe::Write => about_path(Access::Write),
        Probe::Exec => about_path(Access::Exec),
        Probe::Net => {
            let endpoint = target.parse()?;
            let found = network::why(&plan, &endpoint);
            (
                found.allowed,
                endpoint.to_string(),
                found.rule,
                Some(found.origin),
                found.change,
                found.note,
            )
        }
    };
    let short = |text: &str| wording::from_home(text, app.home());
    let advice = if allowed { "To deny" } else { "To allow" };
    let details = [("Rule", Some(rule)), ("From", origin), (advice, Some(change)), ("Note", note)];
    let details = details.into_iter().filter_map(|(label, text)| Some((label, short(&text?))));
    Ok(Verdict { allowed, subject: short(&subject), details: details.collect() })
}

/// Resolves a run as `leash` does when it is given no flags.
pub fn plan(app: &App, project: &Path, agent: Option<String>) -> Result<Plan, Failure> {
    let site = app.site.moved_to(project)?;
    let settings = Config::load(&app.context)?.settings(&site.place())?;
    let warnings = settings.warnings.clone();
    let command = agent.into_iter().map(Into::into).collect();
    let request = Request { command, settings, uses_config: true, ..Request::default() };
    let mut plan = resolve(&site, &request, Backend::native()?.platform())?;
    plan.warnings.extend(warnings);
    Ok(plan)
}
