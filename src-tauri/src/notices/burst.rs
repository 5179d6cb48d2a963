//! Folds the denials of one command in one project into one notification, across quick reruns too.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use leash_denials::{Denial, RunInfo};
use parking_lot::Mutex;

use super::notice::Notice;
use crate::app::App;
use crate::commands::denial_key;
use crate::wording;

/// How long the first denial waits for those that come with it.
const GATHER: Duration = Duration::from_millis(100);
/// The least time between two notifications of a burst. A burst ends after this much quiet.
const PAUSE: Duration = Duration::from_secs(5);
const MOST_DENIALS: usize = 10_000;

type Source = (PathBuf, String);

struct Burst {
    info: RunInfo,
    denials: Vec<Denial>,
    keys: HashSet<String>,
    /// The notification, and how many denials it speaks of.
    posted: Option<(u64, usize)>,
    /// Tells this burst from a later one of the same source.
    token: Arc<()>,
}

#[derive(Default)]
pub struct Bursts(Mutex<HashMap<Source, Burst>>);

impl Bursts {
    /// Once the user has dealt with a notification, the next denial is news again.
    pub fn forget(&self, notice: u64) {
        self.0.lock().retain(|_, burst| burst.posted != Some((notice, burst.denials.len())));
    }
}

pub fn announce(app: &Arc<App>, info: RunInfo, denial: Denial) {
    let mut bursts = app.notices.bursts.0.lock();
    let burst = match bursts.entry((info.project.clone(), wording::command(&info))) {
        Entry::Occupied(entry) => entry.into_mut(),
        Entry::Vacant(entry) => {
            let token = Arc::new(());
            let task = follow(Arc::clone(app), entry.key().clone(), Arc::clone(&token));
            tauri::async_runtime::spawn(task);
            let (denials, keys) = Default::default();
            entry.insert(Burst { info, denials, keys, posted: None, token })
        }
    };
    let key = denial_key(denial.category, &denial.target);
    if burst.denials.len() < MOST_DENIALS && burst.keys.insert(key) {
        burst.denials.push(denial);
    }
}

async fn follow(app: Arc<App>, source: Source, token: Arc<()>) {
    tokio::time::sleep(GATHER).await;
    while post_news(&app, &source, &token) {
        tokio::time::sleep(PAUSE).await;
    }
}

/// Returns false when the burst is over.
fn post_news(app: &App, source: &Source, token: &Arc<()>) -> bool {
    let mut bursts = app.notices.bursts.0.lock();
    let Some(burst) = bursts.get_mut(source).filter(|burst| Arc::ptr_eq(&burst.token, token))
    else {
        return false;
    };
    if let Some((notice, count)) = burst.posted {
        if count == burst.denials.len() {
            bursts.remove(source);
            return false;
        }
        // Those that the user has dealt with are not mentioned again.
        if app.notices.withdraw(notice).is_none() {
            burst.denials.drain(..count);
        }
    }
    let notice = Notice::denials(&burst.info, &burst.denials, app.home());
    burst.posted = notice.map(|notice| (app.notices.post(notice), burst.denials.len()));
    burst.posted.is_some()
}
