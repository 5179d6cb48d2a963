//! The icon in the menu bar, and its menu.

mod model;
mod tracking;

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use tauri::image::Image;
use tauri::menu::{CheckMenuItem, IsMenuItem, Menu, MenuItem, PredefinedMenuItem, Submenu};
use tauri::tray::{TrayIcon, TrayIconBuilder};
use tauri::{AppHandle, Wry, include_image};
use tauri_plugin_dialog::{DialogExt, MessageDialogKind};

use self::model::{Action, Entry, Model, Mood};
use crate::app::App;
use crate::commands::status;
use crate::window::{self, News};
use crate::{approve, notices, tool};

/// The least time between two redraws, however fast denials come.
const PAUSE: Duration = Duration::from_millis(200);
/// Enough for the last few menus: a click can arrive after its menu was replaced.
const ACTIONS_KEPT: usize = 1024;

/// What each item does. Ids are never reused, so a late click can't land on another item.
#[derive(Default)]
struct Actions {
    last_id: u64,
    by_id: VecDeque<(String, Action)>,
    /// A check item ticks itself when clicked, even if the change then fails.
    clicked: bool,
}

struct Tray {
    app: Arc<App>,
    icon: TrayIcon,
    actions: Arc<Mutex<Actions>>,
    menu_is_open: Arc<AtomicBool>,
    mood: Option<Mood>,
    entries: Option<Vec<Entry>>,
}

pub fn start(app: &Arc<App>) -> tauri::Result<()> {
    let actions = Arc::<Mutex<Actions>>::default();
    let (clicked, shared) = (Arc::clone(&actions), Arc::clone(app));
    let icon = TrayIconBuilder::with_id("leash")
        .icon_templated(image(Mood::Idle))
        .menu(&Menu::new(&app.handle)?)
        .on_menu_event(move |_, event| {
            let mut actions = clicked.lock();
            actions.clicked = true;
            if let Some((_, action)) = actions.by_id.iter().find(|(id, _)| event.id == *id).cloned()
            {
                let app = Arc::clone(&shared);
                tauri::async_runtime::spawn_blocking(move || perform(&app, action));
            }
        })
        .build(&app.handle)?;
    let menu_is_open = tracking::follow(app);
    let tray =
        Tray { app: Arc::clone(app), icon, actions, menu_is_open, mood: None, entries: None };
    std::thread::spawn(move || tray.follow());
    Ok(())
}

impl Tray {
    /// Sleeps until something changes.
    fn follow(mut self) {
        loop {
            notices::show_questions(&self.app);
            window::tell(&self.app, News::Activity);
            if let Err(error) = self.draw() {
                log::error!("could not draw the menu: {error}");
            }
            std::thread::sleep(PAUSE);
            tauri::async_runtime::block_on(self.app.redraw.notified());
        }
    }

    fn draw(&mut self) -> tauri::Result<()> {
        if std::mem::take(&mut self.actions.lock().clicked) {
            self.entries = None;
        }
        let (mutes, at_login) = (self.app.mutes(), status::launches_at_login(&self.app));
        let model = Model::new(&self.app.activity.lock(), &mutes, &self.app.site, at_login);
        if self.mood != Some(model.mood) {
            self.icon.set_icon_templated(Some(image(model.mood)))?;
            self.icon.set_tooltip(Some(match model.mood {
                Mood::Idle => "Leash",
                Mood::Running => "Leash: running",
                Mood::Attention => "Leash: needs attention",
            }))?;
            self.mood = Some(model.mood);
        }
        let is_stale = self.entries.as_ref() != Some(&model.entries);
        if is_stale && !self.menu_is_open.load(Ordering::Relaxed) {
            let menu = Menu::new(&self.app.handle)?;
            for entry in &model.entries {
                menu.append(&*self.item(&self.app.handle, entry)?)?;
            }
            self.icon.set_menu(Some(menu))?;
            self.entries = Some(model.entries);
        }
        Ok(())
    }

    fn item(&self, handle: &AppHandle, entry: &Entry) -> tauri::Result<Box<dyn IsMenuItem<Wry>>> {
        // A lone ampersand would mark a shortcut key and vanish.
        let text = |label: &str| label.replace('&', "&&");
        let no_keys = None::<&str>;
        Ok(match entry {
            Entry::Label(label) => Box::new(MenuItem::new(handle, text(label), false, no_keys)?),
            Entry::Item(label, action) => {
                Box::new(MenuItem::with_id(handle, self.id(action), text(label), true, no_keys)?)
            }
            Entry::Check(label, on, action) => Box::new(CheckMenuItem::with_id(
                handle,
                self.id(action),
                text(label),
                true,
                *on,
                no_keys,
            )?),
            Entry::Submenu(label, entries) => {
                let submenu = Submenu::new(handle, text(label), true)?;
                for entry in entries {
                    submenu.append(&*self.item(handle, entry)?)?;
                }
                Box::new(submenu)
            }
            Entry::Separator => Box::new(PredefinedMenuItem::separator(handle)?),
        })
    }

    fn id(&self, action: &Action) -> String {
        let mut actions = self.actions.lock();
        actions.last_id += 1;
        let id = format!("tray-{}", actions.last_id);
        actions.by_id.push_front((id.clone(), action.clone()));
        actions.by_id.truncate(ACTIONS_KEPT);
        id
    }
}

/// macOS draws only their shape. Their colour is for Linux panels, which may be light or dark.
fn image(mood: Mood) -> Image<'static> {
    match mood {
        Mood::Idle => include_image!("icons/tray-idle.png"),
        Mood::Running => include_image!("icons/tray-running.png"),
        Mood::Attention => include_image!("icons/tray-attention.png"),
    }
}

fn perform(app: &Arc<App>, action: Action) {
    let outcome = match action {
        Action::Open(route) => return window::open(app, route),
        Action::Quit => return app.handle.exit(0),
        Action::InstallTool => return install_tool(app),
        Action::Answer(question, answer) => approve::answer(app, question, answer),
        Action::Stop(run) => approve::stop(app, &run),
        Action::ToggleLaunchAtLogin => {
            status::set_launch_at_login(app, !status::launches_at_login(app))
        }
    };
    if let Err(failure) = outcome {
        notices::tell_failure(app, &failure);
    }
}

fn install_tool(app: &App) {
    let (kind, title, message) = match tool::install(app) {
        Ok(message) => (MessageDialogKind::Info, "The leash command is installed", message),
        Err(failure) => {
            (MessageDialogKind::Warning, "The leash command was not installed", failure.message)
        }
    };
    app.handle.dialog().message(message).title(title).kind(kind).show(drop);
}
