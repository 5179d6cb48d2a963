//! The list of runs: those in memory, and those that only a journal remembers.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use leash_denials::{Mute, Mutes, Run, journal};
use leash_policy::text::{shell_word, short_path};
use parking_lot::Mutex;
use serde::Serialize;
use ts_rs::TS;

use crate::app::App;
use crate::failure::Failure;
use crate::wording;

const COMMAND_CHARACTERS: usize = 600;

#[derive(Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RunSummary {
    pub id: String,
    name: String,
    command: String,
    project: ProjectName,
    started_ms: u64,
    state: RunState,
    /// Distinct denials that are not muted.
    blocked: usize,
    /// Why denials could not be seen.
    unavailable: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum RunState {
    Running,
    Ended {
        status: i32,
        ended_ms: u64,
    },
    /// Leash itself was killed, so nothing recorded the end.
    Lost,
}

/// A project's folder, and how to show it.
#[derive(Clone, Serialize, TS)]
pub struct ProjectName {
    /// The exact path, to be handed back. Show `path` instead.
    pub folder: String,
    pub name: String,
    pub path: String,
}

impl ProjectName {
    pub fn new(folder: &Path, home: &Path) -> Self {
        Self {
            folder: folder.to_string_lossy().into_owned(),
            name: wording::project(folder, home),
            path: short_path(folder, home),
        }
    }
}

pub fn unmuted_count(run: &Run, mutes: &Mutes) -> usize {
    run.denials().iter().filter(|denial| mutes.find(&run.info.project, denial).is_none()).count()
}

impl RunSummary {
    pub fn new(app: &App, run: &Run, is_live: bool, mutes: &Mutes) -> Self {
        let words: Vec<_> = run.info.command.iter().map(shell_word).collect();
        Self {
            id: run.info.id.clone(),
            name: wording::command(&run.info),
            command: wording::shorten(&words.join(" "), COMMAND_CHARACTERS),
            project: ProjectName::new(&run.info.project, app.home()),
            started_ms: run.info.started_ms,
            state: match &run.ended {
                Some(end) => RunState::Ended { status: end.status, ended_ms: end.ended_ms },
                None if is_live => RunState::Running,
                None => RunState::Lost,
            },
            blocked: unmuted_count(run, mutes),
            unavailable: run.unavailable.as_ref().map(leash_policy::text::printable),
        }
    }
}

/// Summaries of finished journals, which never change, and the mutes that they were counted with.
#[derive(Default)]
pub struct History(Mutex<(Vec<Mute>, HashMap<String, RunSummary>)>);

/// The newest first.
pub fn list(app: &App) -> Result<Vec<RunSummary>, Failure> {
    let (state, mutes) = (app.state_dir(), app.mutes());
    let ids = journal::ids(&state).map_err(|error| {
        let folder = short_path(&state, app.home());
        Failure::new(format!("Past runs can't be read from {folder}: {error}."))
    })?;
    let mut runs = BTreeMap::new();
    for (run, connected) in app.activity.lock().runs() {
        runs.insert(run.info.id.clone(), RunSummary::new(app, run, connected, &mutes));
    }
    let (counted_with, finished) = &mut *app.history.0.lock();
    let mut known = std::mem::take(finished);
    if counted_with != mutes.all() {
        *counted_with = mutes.all().to_vec();
        known.clear();
    }
    for id in ids {
        if runs.contains_key(&id) {
            continue;
        }
        let read = || read(app, &id).map(|(run, live)| RunSummary::new(app, &run, live, &mutes));
        // A journal can be pruned between the listing and the reading.
        let Some(summary) = known.remove(&id).or_else(|| read().ok()) else { continue };
        if summary.state != RunState::Running {
            finished.insert(id.clone(), summary.clone());
        }
        runs.insert(id, summary);
    }
    Ok(runs.into_values().rev().collect())
}

/// One run in full.
pub fn find(app: &App, id: &str) -> Result<Run, Failure> {
    let copy = |(run, _): (&Run, bool)| run.clone();
    let in_memory = app.activity.lock().runs().find(|(run, _)| run.info.id == id).map(copy);
    in_memory.map_or_else(|| Ok(journal::read(&app.state_dir(), id)?), Ok)
}

fn read(app: &App, id: &str) -> Result<(Run, bool), Failure> {
    // Asked first: a run that ends in between then has its end in the journal.
    let is_live = journal::is_live(&app.state_dir(), id);
    Ok((journal::read(&app.state_dir(), id)?, is_live))
}
