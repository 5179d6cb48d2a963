//! Edits to one scope, and the pickers that help to make them.

use std::path::{Path, PathBuf};

use leash_config::{Edit, Mode, VolumeSpec};
use leash_policy::text::printable;
use leash_policy::{Access, NetworkMode};
use serde::Deserialize;
use tauri_plugin_dialog::DialogExt;
use ts_rs::TS;

use crate::app::App;
use crate::failure::{Failure, Field};
use crate::undo::{self, Reversal, Saved};
use crate::{approve, window, wording};

/// A `null` value removes the scope's own setting, so that it inherits again.
#[derive(Deserialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Change {
    Agent {
        name: String,
        allow: Option<bool>,
    },
    Volume {
        host: String,
        target: Option<PathBuf>,
        #[ts(type = "Mode")]
        mode: Mode,
    },
    RemoveVolume {
        host: String,
    },
    DisableVolume {
        host: String,
    },
    Variable {
        name: String,
        value: Option<String>,
    },
    Deny {
        #[ts(type = "Access")]
        access: Access,
        path: String,
        on: bool,
    },
    NetworkMode {
        #[ts(type = "NetworkMode | null")]
        mode: Option<NetworkMode>,
    },
    Host {
        pattern: String,
        allow: Option<bool>,
    },
    AddProject,
    RemoveProject,
}

impl Change {
    /// The edit, and the sentence that reports it.
    fn into_edit(self) -> Result<(Edit, String), Failure> {
        let later =
            |what: &str, name: &str| format!("{what} {}. {}", printable(name), wording::NEXT_RUN);
        Ok(match self {
            Self::Agent { name, allow } => {
                let said = later("Saved the choice for", &name);
                (Edit::SetAgent { name, allow }, said)
            }
            Self::Volume { target: Some(target), .. } if !target.is_absolute() => {
                let message = "A target is a full path, such as /workspace/data. Leave it empty to keep the path.";
                return Err(Failure { field: Some(Field::Target), ..Failure::new(message) });
            }
            Self::Volume { host, target, mode } => {
                let said = later("Saved", &host);
                (Edit::SetVolume(VolumeSpec { host, target, mode }), said)
            }
            Self::RemoveVolume { host } => {
                let said = later("Removed the setting for", &host);
                (Edit::RemoveVolume { host }, said)
            }
            Self::DisableVolume { host } => {
                let said = later("Switched off", &host);
                (Edit::DisableVolume { host }, said)
            }
            Self::Variable { name, value: Some(value) } => {
                let said = later("Saved", &name);
                (Edit::SetVariable { name, value }, said)
            }
            Self::Variable { name, value: None } => {
                let said = later("Removed the setting for", &name);
                (Edit::UnsetVariable { name }, said)
            }
            Self::Deny { access, path, on: true } => {
                let said = later("Denied", &path);
                (Edit::AddDeny { access, path }, said)
            }
            Self::Deny { access, path, on: false } => {
                let said = later("Removed the deny on", &path);
                (Edit::RemoveDeny { access, path }, said)
            }
            Self::NetworkMode { mode } => {
                (Edit::SetNetworkMode(mode), later("Saved the network", "mode"))
            }
            Self::Host { pattern, allow } => {
                let pattern = pattern.parse()?;
                let said = |what| format!("{what} {pattern}. {}", wording::AT_ONCE);
                match allow {
                    Some(true) => (Edit::AllowHost(Clone::clone(&pattern)), said("Allowed")),
                    Some(false) => (Edit::DenyHost(Clone::clone(&pattern)), said("Denied")),
                    None => {
                        (Edit::RemoveHost(Clone::clone(&pattern)), said("Removed the rule for"))
                    }
                }
            }
            Self::AddProject => (Edit::AddProject, "Added the project.".into()),
            Self::RemoveProject => (
                Edit::RemoveProject,
                "Removed the project’s settings. Its folder is untouched.".into(),
            ),
        })
    }
}

pub fn apply(app: &App, project: Option<PathBuf>, change: Change) -> Result<Saved, Failure> {
    let (edit, message) = change.into_edit()?;
    let undo = leash_config::apply(&app.context, &approve::scope(project), &[edit])?;
    Ok(undo::saved(app, message, undo.changed().then_some(Reversal::Config(undo))))
}

/// The folder, with links resolved as they are in the project's entry.
pub fn choose_project(app: &App) -> Result<Option<String>, Failure> {
    let Some(folder) = choose(app, "Add a Project", app.home(), true) else { return Ok(None) };
    let real = folder.canonicalize().ok().and_then(|real| real.into_os_string().into_string().ok());
    let unusable = || {
        Failure::new(format!("{} can't be named in config.toml. Rename it.", printable(&folder)))
    };
    real.map(Some).ok_or_else(unusable)
}

/// The path as the config spells it: `~/data`, `./.env`.
pub fn choose_path(
    app: &App,
    project: Option<PathBuf>,
    folder: bool,
) -> Result<Option<String>, Failure> {
    let title = if folder { "Choose a Folder" } else { "Choose a File" };
    let chosen = choose(app, title, project.as_deref().unwrap_or(app.home()), folder);
    Ok(chosen.map(|path| app.context.spell(&path, &approve::scope(project))).transpose()?)
}

fn choose(app: &App, title: &str, start: &Path, folder: bool) -> Option<PathBuf> {
    let mut picker = app.handle.dialog().file().set_title(title).set_directory(start);
    if let Some(window) = window::current(app) {
        picker = picker.set_parent(&window);
    }
    let chosen = if folder { picker.blocking_pick_folder() } else { picker.blocking_pick_file() };
    chosen?.into_path().ok()
}
