//! One run's page: its denials in groups, and the hosts that it contacted.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use leash_denials::{Category, Denial, Mute, Mutes, Suggestion, WithheldKind, fold};
use leash_policy::text::{printable, short_path};
use leash_policy::{Access, Origin, Policy, Tier, Verdict};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::reach;
use crate::app::App;
use crate::failure::Failure;
use crate::history;
use crate::undo::Saved;
use crate::{approve, wording};

#[derive(Serialize, TS)]
pub struct RunDetail {
    denials: Vec<DenialItem>,
    /// Denials beyond the journal's bounds.
    dropped: u64,
    hosts: Vec<HostContact>,
}

#[derive(Serialize, TS)]
struct HostContact {
    host: String,
    count: u64,
}

/// A denial, or a folder of them.
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
struct DenialItem {
    key: String,
    #[ts(type = "Category")]
    category: Category,
    target: String,
    process: String,
    count: u64,
    rule: String,
    /// Why nothing is offered, and what to do instead.
    explanation: Option<String>,
    guarded: bool,
    offer: Option<Offer>,
    /// The setting that has allowed it since.
    allowed_by: Option<String>,
    /// The exact target, for muting.
    mute_target: String,
    muted_by: Option<MuteKey>,
    members: Vec<DenialItem>,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
struct Offer {
    grant: Grant,
    shown: String,
    /// The guard that a grant to write would lift.
    write_guard: Option<String>,
}

/// Handed back as it was shown, so that exactly that is saved.
#[derive(Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Grant {
    Path {
        #[ts(type = "Access")]
        access: Access,
        path: PathBuf,
    },
    Host {
        host: String,
    },
}

#[derive(Serialize, Deserialize, TS)]
pub struct MuteKey {
    project: Option<PathBuf>,
    #[ts(type = "Category")]
    category: Category,
    target: String,
}

impl From<&Mute> for MuteKey {
    fn from(mute: &Mute) -> Self {
        Self { project: mute.project.clone(), category: mute.category, target: mute.target.clone() }
    }
}

impl From<MuteKey> for Mute {
    fn from(MuteKey { project, category, target }: MuteKey) -> Self {
        Self { project, category, target }
    }
}

/// Names a denial within its run.
pub fn denial_key(category: Category, target: &str) -> String {
    format!("{category}:{target}")
}

pub fn detail(app: &App, id: String) -> Result<RunDetail, Failure> {
    let run = history::find(app, &id)?;
    let mutes = app.mutes();
    // Without it, as when the folder is gone, nothing is marked as allowed since.
    let now = reach::plan(app, &run.info.project, None).ok().map(|plan| plan.policy);
    let page = Page { home: app.home(), project: &run.info.project, mutes: &mutes, now };
    let hosts = run.hosts().iter();
    Ok(RunDetail {
        denials: page.grouped(run.denials()),
        dropped: run.dropped,
        hosts: hosts
            .map(|seen| HostContact { host: printable(&seen.host), count: seen.count })
            .collect(),
    })
}

struct Page<'a> {
    home: &'a Path,
    project: &'a Path,
    mutes: &'a Mutes,
    /// What a run would get today.
    now: Option<Arc<Policy>>,
}

impl Page<'_> {
    /// Siblings go under their folder, at the place of the first of them.
    fn grouped(&self, denials: &[Denial]) -> Vec<DenialItem> {
        let mut groups = Vec::<(Option<(Access, PathBuf)>, Vec<&Denial>)>::new();
        let mut places = HashMap::new();
        for (denial, folded) in denials.iter().zip(fold(denials)) {
            let Some(Suggestion::Path { access, path }) = folded else {
                groups.push((None, vec![denial]));
                continue;
            };
            let place =
                *places.entry((denial.category, access, path.clone())).or_insert(groups.len());
            if place == groups.len() {
                groups.push((Some((access, path)), Vec::new()));
            }
            groups[place].1.push(denial);
        }
        let item = |(grant, members): (_, Vec<_>)| match grant {
            Some((access, path)) if members.len() > 1 => self.folder(access, path, &members),
            _ => self.item(members[0]),
        };
        groups.into_iter().map(item).collect()
    }

    fn folder(&self, access: Access, path: PathBuf, members: &[&Denial]) -> DenialItem {
        let whole = Denial {
            target: path.to_string_lossy().into_owned(),
            count: members.iter().map(|member| member.count).sum(),
            suggestion: Some(Suggestion::Path { access, path }),
            ..members[0].clone()
        };
        let item = self.item(&whole);
        let members = members.iter().map(|member| self.item(member)).collect();
        DenialItem { key: format!("folder:{}", item.key), members, ..item }
    }

    fn item(&self, denial: &Denial) -> DenialItem {
        let suggestion = denial.suggestion.as_ref();
        DenialItem {
            key: denial_key(denial.category, &denial.target),
            category: denial.category,
            target: wording::target(&denial.target, self.home),
            process: printable(&denial.process),
            count: denial.count,
            rule: wording::from_home(&denial.rule, self.home),
            explanation: denial.withheld.as_ref().map(|why| printable(&why.text)),
            guarded: denial.withheld.as_ref().is_some_and(|why| why.kind == WithheldKind::Guarded),
            offer: suggestion.map(|suggestion| self.offer(suggestion)),
            allowed_by: suggestion.and_then(|suggestion| self.allowed_by(suggestion)),
            mute_target: denial.target.clone(),
            muted_by: self.mutes.find(self.project, denial).map(Into::into),
            members: Vec::new(),
        }
    }

    fn offer(&self, suggestion: &Suggestion) -> Offer {
        match suggestion.clone() {
            Suggestion::Path { access, path } => {
                let rule = self.now.as_ref().and_then(|now| now.decide(Access::Write, &path).rule);
                let guard = rule.filter(|rule| rule.tier == Tier::Guard);
                Offer {
                    shown: short_path(&path, self.home),
                    write_guard: guard.map(|guard| guard.origin.to_string()),
                    grant: Grant::Path { access, path },
                }
            }
            Suggestion::Host { host } => {
                Offer { shown: printable(&host), grant: Grant::Host { host }, write_guard: None }
            }
        }
    }

    fn allowed_by(&self, suggestion: &Suggestion) -> Option<String> {
        let now = self.now.as_ref()?;
        let origin = match suggestion {
            Suggestion::Path { access, path } => {
                &Some(now.decide(*access, path)).filter(|decision| decision.allowed)?.rule?.origin
            }
            Suggestion::Host { host } => {
                let decision = now.network.decide(&host.parse().ok()?);
                &decision.rule.filter(|_| decision.verdict == Verdict::Allow)?.origin
            }
        };
        matches!(origin, Origin::Config { .. }).then(|| wording::origin(origin))
    }
}

pub fn mark_seen(app: &App) -> Result<(), Failure> {
    app.activity.lock().mark_seen();
    app.activity_changed();
    Ok(())
}

pub fn stop(app: &App, id: String) -> Result<(), Failure> {
    approve::stop(app, &id)
}

pub fn allow(app: &App, project: Option<PathBuf>, grant: Grant) -> Result<Saved, Failure> {
    let grant = match grant {
        Grant::Path { access, path } => Suggestion::Path { access, path },
        Grant::Host { host } => Suggestion::Host { host },
    };
    approve::allow(app, project.as_deref(), &grant)
}

pub fn mute(app: &App, mute: MuteKey) -> Result<Saved, Failure> {
    approve::mute(app, mute.into())
}

pub fn unmute(app: &App, mute: MuteKey) -> Result<Saved, Failure> {
    approve::unmute(app, mute.into())
}
