//! The `leash` command: finding it, installing it and running its self-test.

pub mod doctor;
mod links;

use std::path::{Path, PathBuf};

use leash_policy::text::short_path;

use crate::app::App;
use crate::failure::Failure;

const PROGRAMS: [&str; 2] = ["leash", "leash-trace"];

/// The folder that holds the app's own copy of the programs.
fn bundle_folder() -> Option<PathBuf> {
    let folder = std::env::current_exe().ok()?.canonicalize().ok()?.parent()?.to_owned();
    folder.join(PROGRAMS[0]).is_file().then_some(folder)
}

/// Whether this copy of the app will soon be gone from where it runs.
pub fn app_is_transient() -> bool {
    std::env::current_exe().is_ok_and(|app| links::is_transient(&app))
}

fn install_folder(home: &Path) -> PathBuf {
    if cfg!(target_os = "macos") { "/usr/local/bin".into() } else { home.join(".local/bin") }
}

fn search_path(app: &App) -> Vec<PathBuf> {
    let path = app.context.var("PATH").unwrap_or_default();
    std::env::split_paths(&path).filter(|folder| folder.is_absolute()).collect()
}

/// The command that a terminal would run. An app doesn't inherit the shell's `PATH`, so the usual
/// folders are tried too.
pub fn installed(app: &App) -> Option<PathBuf> {
    let home = app.home();
    let usual = [
        "/opt/homebrew/bin".into(),
        install_folder(home),
        home.join(".local/bin"),
        home.join(".cargo/bin"),
    ];
    let folders = search_path(app).into_iter().chain(usual);
    folders.map(|folder| folder.join(PROGRAMS[0])).find(|program| program.is_file())
}

/// Links to the app's copy, so that updating the app updates the command. Returns what to say.
pub fn install(app: &App) -> Result<String, Failure> {
    let source = bundle_folder().ok_or_else(|| {
        Failure::new("This build of the app has no leash command beside it. Install it with cargo, as the README says.")
    })?;
    let own = source.join(PROGRAMS[0]);
    let is_own = |program: &PathBuf| program.canonicalize().is_ok_and(|real| real == own);
    if let Some(program) = installed(app).filter(is_own) {
        return Ok(format!("It is already installed at {}.", short_path(&program, app.home())));
    }
    let folder = install_folder(app.home());
    links::create(&source, &folder).map_err(Failure::new)?;
    app.activity_changed();
    let shown = short_path(&folder, app.home());
    let advice = if cfg!(target_os = "macos") || search_path(app).contains(&folder) {
        "Open a new terminal to use them."
    } else {
        "Add that folder to your PATH if it isn't there."
    };
    Ok(format!("leash and leash-trace are now in {shown}. {advice}"))
}
