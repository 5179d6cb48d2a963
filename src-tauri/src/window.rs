//! The one window. Closing it destroys the web view, and stops the watching that it needs.

use std::sync::Arc;

use parking_lot::Mutex;
use serde::Serialize;
use tauri::{Emitter, Manager, WebviewWindow, WebviewWindowBuilder, Window, WindowEvent};
use ts_rs::TS;

use crate::app::{self, App};
use crate::watch::Watch;

const LABEL: &str = "main";

/// A page that the app asks the window to show.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(tag = "page", rename_all = "camelCase")]
pub enum Route {
    Welcome,
    /// `denial` is a [`denial_key`](crate::commands::denial_key).
    Run {
        id: String,
        denial: Option<String>,
    },
}

/// What the window should fetch again. It is told, and never polls.
#[derive(Clone, Copy, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum News {
    Activity,
    Settings,
    Route,
}

#[derive(Default)]
pub struct WindowState {
    /// Kept until the window collects it, since a new window is not listening yet.
    pub route: Mutex<Option<Route>>,
    watch: Mutex<Option<Watch>>,
}

pub fn tell(app: &App, news: News) {
    if let Err(error) = app.handle.emit_to(LABEL, "news", news) {
        log::warn!("could not reach the window: {error}");
    }
}

pub fn current(app: &App) -> Option<WebviewWindow> {
    app.handle.get_webview_window(LABEL)
}

pub fn open(app: &Arc<App>, route: Option<Route>) {
    *app.window.route.lock() = route;
    let shared = Arc::clone(app);
    // On the main thread, so that two requests can't both create the window.
    let shown = app.handle.run_on_main_thread(move || {
        if let Err(error) = show(&shared) {
            log::error!("could not open the window: {error}");
        }
    });
    if let Err(error) = shown {
        log::error!("could not open the window: {error}");
    }
}

fn show(app: &Arc<App>) -> tauri::Result<()> {
    let window = match current(app) {
        Some(window) => window,
        None => {
            *app.window.watch.lock() = Some(Watch::start(app));
            let config = app.handle.config().app.windows.first();
            let config = config.ok_or(tauri::Error::WindowNotFound)?;
            WebviewWindowBuilder::from_config(&app.handle, config)?
                .on_navigation(|url| url.scheme() == "tauri")
                .build()?
        }
    };
    tell(app, News::Route);
    window.unminimize()?;
    window.set_focus()
}

pub fn on_event(window: &Window, event: &WindowEvent) {
    let Some(app) = app::of(window.app_handle()) else { return };
    match event {
        // Folders and the notification setting change while the user is elsewhere.
        WindowEvent::Focused(true) => {
            app.notices.check();
            app.settings_changed();
        }
        WindowEvent::Destroyed => *app.window.watch.lock() = None,
        _ => {}
    }
}
