//! What the app's parts share.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use leash_config::Context;
use leash_denials::Mutes;
use leash_sandbox::internal::Site;
use parking_lot::Mutex;
use tauri::{AppHandle, Manager};
use tokio::sync::Notify;

use crate::activity::Activity;
use crate::failure::Failure;
use crate::history::History;
use crate::notices::Notices;
use crate::undo::Undos;
use crate::window::{self, News, WindowState};

pub struct App {
    pub handle: AppHandle,
    /// The user and their environment. Its working directory means nothing.
    pub site: Site,
    pub context: Context,
    /// Denials older than this were replayed by a run, and are not news.
    pub started_ms: u64,
    pub activity: Mutex<Activity>,
    pub history: History,
    pub notices: Notices,
    pub undos: Undos,
    pub window: WindowState,
    pub troubles: Mutex<Troubles>,
    /// Wakes the task that redraws the tray and tells the window.
    pub redraw: Notify,
    mutes: Mutex<Arc<Mutes>>,
}

/// What the app can't do at present, each as a sentence for the window.
#[derive(Clone, Default)]
pub struct Troubles {
    pub link: Option<String>,
    pub notifications: Option<String>,
    pub mutes: Option<String>,
    pub watch: Option<String>,
}

/// The app, once it has started.
pub fn of(handle: &AppHandle) -> Option<Arc<App>> {
    handle.try_state::<Arc<App>>().map(|app| Arc::clone(&app))
}

impl App {
    pub fn new(handle: AppHandle) -> Result<Arc<Self>, Failure> {
        let site = Site::new(Path::new("/"), std::env::vars_os().collect())?;
        let since_epoch = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let app = Arc::new(Self {
            notices: Notices::start(&handle),
            handle,
            context: site.context(),
            site,
            started_ms: since_epoch.as_millis() as u64,
            activity: Mutex::default(),
            history: History::default(),
            undos: Undos::default(),
            window: WindowState::default(),
            troubles: Mutex::default(),
            redraw: Notify::new(),
            mutes: Mutex::default(),
        });
        app.reload_mutes();
        Ok(app)
    }

    pub fn home(&self) -> &Path {
        &self.site.home
    }

    pub fn state_dir(&self) -> PathBuf {
        self.context.state_dir()
    }

    pub fn activity_changed(&self) {
        self.redraw.notify_one();
    }

    /// Call when `config.toml` or the mutes may have changed.
    pub fn settings_changed(&self) {
        self.reload_mutes();
        self.activity_changed();
        window::tell(self, News::Settings);
    }

    pub fn mutes(&self) -> Arc<Mutes> {
        Arc::clone(&self.mutes.lock())
    }

    /// A file that can't be read mutes nothing, so no denial is hidden by mistake.
    pub fn reload_mutes(&self) {
        let mut mutes = self.mutes.lock();
        let loaded = Mutes::load(&self.state_dir());
        self.troubles.lock().mutes = loaded.as_ref().err().map(ToString::to_string);
        *mutes = Arc::new(loaded.unwrap_or_default());
    }

    /// True once for each user.
    pub fn is_first_launch(&self) -> bool {
        std::fs::File::create_new(self.state_dir().join("app-welcomed")).is_ok()
    }
}
