//! The sidebar's projects, and the settings page of one scope.

use std::path::PathBuf;

use leash_config::{Config, Mode, Row, Volume};
use leash_denials::Category;
use leash_policy::text::{printable, short_path};
use leash_policy::{Access, NetworkMode};
use serde::Serialize;
use ts_rs::TS;

use super::denials::MuteKey;
use crate::app::App;
use crate::failure::Failure;
use crate::history::ProjectName;
use crate::{approve, wording};

#[derive(Serialize, TS)]
pub struct Projects {
    file: String,
    /// `None` while the file can't be read at all.
    entries: Option<Vec<ProjectEntry>>,
    /// What is wrong with the file, each with its line.
    problems: Vec<String>,
}

#[derive(Serialize, TS)]
struct ProjectEntry {
    #[serde(flatten)]
    name: ProjectName,
    missing: bool,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ScopePage {
    agents: Vec<Layered<bool>>,
    volumes: Vec<Layered<VolumeValue>>,
    /// Values stay in the app until one is revealed.
    variables: Vec<Layered<()>>,
    denies: Vec<Layered<DenyValue>>,
    network_mode: Layered<ModeValue>,
    /// True allows the host, and false denies it.
    hosts: Vec<Layered<bool>>,
    mutes: Vec<MuteRow>,
}

/// A setting as this scope has it, and as it would inherit it.
#[derive(Serialize, TS)]
struct Layered<T> {
    /// As written in the file, to be handed back. Show `label` instead.
    name: String,
    label: String,
    own: Option<Sourced<T>>,
    inherited: Option<Sourced<T>>,
    /// An inherited volume that this project has switched off.
    cancelled: bool,
    problem: Option<String>,
}

#[derive(Serialize, TS)]
struct Sourced<T> {
    value: T,
    origin: String,
}

#[derive(Serialize, TS)]
struct VolumeValue {
    #[ts(type = "Mode")]
    mode: Mode,
    target: Option<PathBuf>,
    missing: bool,
}

#[derive(Serialize, TS)]
struct DenyValue(#[ts(type = "Access")] Access);

#[derive(Serialize, TS)]
struct ModeValue(#[ts(type = "NetworkMode")] NetworkMode);

#[derive(Serialize, TS)]
struct MuteRow {
    mute: MuteKey,
    #[ts(type = "Category")]
    category: Category,
    target: String,
    inherited: bool,
}

pub fn projects(app: &App) -> Result<Projects, Failure> {
    let file = short_path(&app.context.config_file(), app.home());
    let said = |error: &leash_config::Error| wording::from_home(&error.to_string(), app.home());
    let config = match Config::load(&app.context) {
        Ok(config) => config,
        Err(error) => return Ok(Projects { file, entries: None, problems: vec![said(&error)] }),
    };
    let entry = |project: leash_config::Project| {
        Some(ProjectEntry {
            name: ProjectName::new(&project.folder?, app.home()),
            missing: !project.exists,
        })
    };
    let mut entries: Vec<_> = config.projects().into_iter().filter_map(entry).collect();
    entries.sort_by_cached_key(|entry| (entry.name.name.to_lowercase(), entry.name.path.clone()));
    Ok(Projects {
        file,
        entries: Some(entries),
        problems: config.problems().iter().map(said).collect(),
    })
}

pub fn page(app: &App, project: Option<PathBuf>) -> Result<ScopePage, Failure> {
    let view = Config::load(&app.context)?.view(&approve::scope(project.clone()))?;
    let volume =
        |Volume { host, target, mode }| VolumeValue { mode, target, missing: !host.path.exists() };
    let mutes = app.mutes();
    let mutes = mutes.all().iter().filter(|mute| mute.project.is_none() || mute.project == project);
    let mutes = mutes.map(|mute| MuteRow {
        mute: mute.into(),
        category: mute.category,
        target: wording::target(&mute.target, app.home()),
        inherited: mute.project != project,
    });
    Ok(ScopePage {
        agents: rows(view.agents, |allowed| allowed),
        volumes: rows(view.volumes, volume),
        variables: rows(view.variables, drop),
        denies: rows(view.denies, |deny| DenyValue(deny.access)),
        network_mode: layered(view.network_mode, ModeValue),
        hosts: rows(view.hosts, |rule| rule.allow),
        mutes: mutes.collect(),
    })
}

fn rows<T, U>(rows: Vec<Row<T>>, show: impl Fn(T) -> U) -> Vec<Layered<U>> {
    rows.into_iter().map(|row| layered(row, &show)).collect()
}

fn layered<T, U>(row: Row<T>, show: impl Fn(T) -> U) -> Layered<U> {
    let sourced =
        |(value, origin)| Sourced { value: show(value), origin: wording::origin(&origin) };
    Layered {
        label: printable(&row.name),
        name: row.name,
        own: row.own.map(sourced),
        inherited: row.inherited.map(sourced),
        cancelled: row.cancelled.is_some(),
        problem: row.problem,
    }
}

pub fn reveal(app: &App, project: Option<PathBuf>, name: String) -> Result<String, Failure> {
    let view = Config::load(&app.context)?.view(&approve::scope(project))?;
    let row = view.variables.into_iter().find(|row| row.name == name);
    let value = row.and_then(|row| row.own.or(row.inherited)).map(|(value, _)| value);
    value.ok_or_else(|| Failure::new(format!("{} is no longer set.", printable(&name))))
}
