//! Leash's menu-bar app: the tray, the notifications and the commands behind the window.

mod activity;
mod app;
mod approve;
mod commands;
mod failure;
mod history;
mod link;
mod notices;
mod tool;
mod tray;
mod undo;
mod watch;
mod window;
mod wording;

use std::process::ExitCode;
use std::sync::Arc;

use tauri::{AppHandle, Manager, RunEvent};

use crate::app::App;
use crate::window::Route;

/// Starts in the menu bar alone, as at login.
const BACKGROUND: &str = "--background";

fn main() -> ExitCode {
    start_logging();
    let built = tauri::Builder::default()
        // Any local program can send this message, so its contents are ignored.
        .plugin(tauri_plugin_single_instance::init(|handle, _, _| reopen(handle)))
        .plugin(tauri_plugin_autostart::Builder::new().arg(BACKGROUND).build())
        .plugin(tauri_plugin_dialog::init())
        .invoke_handler(commands::handler())
        .on_window_event(window::on_event)
        .setup(|tauri| start(tauri.handle()))
        .build(tauri::generate_context!());
    match built {
        Ok(tauri) => run(tauri),
        Err(error) => {
            log::error!("Leash could not start: {error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

fn start(handle: &AppHandle) -> Result<(), Box<dyn std::error::Error>> {
    let app = App::new(handle.clone())?;
    handle.manage(Arc::clone(&app));
    tray::start(&app)?;
    link::start(&app);
    if !std::env::args_os().any(|argument| argument == BACKGROUND) {
        window::open(&app, app.is_first_launch().then_some(Route::Welcome));
    }
    Ok(())
}

#[cfg_attr(not(target_os = "macos"), expect(unused_mut))]
fn run(mut tauri: tauri::App) {
    #[cfg(target_os = "macos")]
    tauri.set_activation_policy(tauri::ActivationPolicy::Accessory);
    tauri.run(|handle, event| match event {
        // Closing the window leaves the app in the menu bar. Quit gives a code.
        RunEvent::ExitRequested { code: None, api, .. } => api.prevent_exit(),
        RunEvent::Exit => app::of(handle).iter().for_each(|app| app.notices.withdraw_all()),
        #[cfg(target_os = "macos")]
        RunEvent::Reopen { .. } => reopen(handle),
        _ => {}
    });
}

fn reopen(handle: &AppHandle) {
    if let Some(app) = app::of(handle) {
        window::open(&app, None);
    }
}

fn start_logging() {
    let level = log::LevelFilter::Warn;
    #[cfg(target_os = "macos")]
    let _ = oslog::OsLogger::new("dev.leash.menubar").level_filter(level).init();
    #[cfg(target_os = "linux")]
    env_logger::Builder::new().filter_level(level).init();
}
