//! What is known about one run, and the events that build it up.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::link::{self, MAX_LINE};
use crate::{Attempt, Category, Denial};

/// The most distinct denials that a run keeps. Further ones are only counted.
pub const MAX_DENIALS: usize = 10_000;
/// The most distinct hosts that a run keeps.
pub const MAX_HOSTS: usize = 1_000;
/// The most that a run's denials may come to as JSON.
pub(crate) const MAX_DENIAL_BYTES: usize = 6 << 20;
const MAX_COMMAND_BYTES: usize = 4096;

/// Milliseconds since 1970.
pub fn now_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_millis() as u64)
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunInfo {
    /// Ids sort by starting time.
    pub id: String,
    /// Leash's own process.
    pub pid: u32,
    pub project: PathBuf,
    /// For display: it may be shortened, and `NAME=value` has lost its value.
    pub command: Vec<String>,
    pub started_ms: u64,
}

impl RunInfo {
    /// Describes a run that this process starts now.
    pub fn new(project: &Path, argv: &[impl AsRef<OsStr>]) -> Self {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let pid = std::process::id();
        let mut command = Vec::new();
        let mut room = MAX_COMMAND_BYTES;
        for argument in argv {
            let mut word = without_values(&argument.as_ref().to_string_lossy());
            if word.len() >= room {
                word.truncate(word.floor_char_boundary(room));
                command.push(word + "…");
                break;
            }
            room -= word.len() + 1;
            command.push(word);
        }
        Self {
            id: format!("{:019}-{pid}", now.as_nanos()),
            pid,
            project: project.to_string_lossy().into_owned().into(),
            command,
            started_ms: now.as_millis() as u64,
        }
    }

    /// The command's file name. It is untrusted.
    pub fn name(&self) -> &str {
        self.command.first().and_then(|program| program.rsplit('/').next()).unwrap_or_default()
    }
}

/// Cuts an argument off at its first assignment, as in `env TOKEN=… make` or `sh -c 'TOKEN=…'`.
fn without_values(argument: &str) -> String {
    let assigns = |(at, _): &(usize, &str)| {
        let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let before = argument[..*at].trim_end_matches(is_name);
        before.len() < *at && (before.is_empty() || before.ends_with([' ', '\t', '\n', ';', '(']))
    };
    match argument.match_indices('=').find(assigns) {
        Some((at, _)) => format!("{}=…", &argument[..at]),
        None => argument.to_owned(),
    }
}

/// A host that the run reached through its proxy.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contact {
    pub host: String,
    pub count: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ended {
    pub ended_ms: u64,
    /// The status that Leash exits with.
    pub status: i32,
}

/// A line of a journal, or news for the app. Counts are totals, so a repeated event does no harm.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Started(RunInfo),
    Denied(Denial),
    Contacted(Contact),
    Unavailable { reason: Option<String> },
    Dropped { count: u64 },
    Ended(Ended),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    pub info: RunInfo,
    pub ended: Option<Ended>,
    /// Why denials may be missing. With this set, an empty list does not mean that there were none.
    pub unavailable: Option<String>,
    /// Refusals that did not fit within the bounds.
    pub dropped: u64,
    denials: Vec<Denial>,
    hosts: Vec<Contact>,
    denial_numbers: HashMap<(Category, String), usize>,
    host_numbers: HashMap<String, usize>,
    denial_bytes: usize,
}

impl Run {
    pub fn new(info: RunInfo) -> Self {
        Self {
            info,
            ended: None,
            unavailable: None,
            dropped: 0,
            denials: Vec::new(),
            hosts: Vec::new(),
            denial_numbers: HashMap::new(),
            host_numbers: HashMap::new(),
            denial_bytes: 0,
        }
    }

    /// In the order in which they first happened.
    pub fn denials(&self) -> &[Denial] {
        &self.denials
    }

    pub fn hosts(&self) -> &[Contact] {
        &self.hosts
    }

    /// Takes in an event, and says whether it was a denial not seen before.
    pub fn apply(&mut self, event: Event) -> bool {
        let known = self.denials.len();
        match event {
            Event::Started(info) => self.info = info,
            Event::Denied(denial) => match self.find(&denial) {
                Some(number) => self.recount(number, denial.count, denial.last_ms),
                None => self.insert(denial),
            },
            Event::Contacted(Contact { host, count }) => {
                if let Some(contact) = self.contact(host) {
                    contact.count = count;
                }
            }
            Event::Unavailable { reason } => self.unavailable = reason,
            Event::Dropped { count } => self.dropped = count,
            Event::Ended(ended) => self.ended = Some(ended),
        }
        self.denials.len() > known
    }

    /// Adds further refusals to the counts, and says whether the denial is new.
    pub fn add(&mut self, denial: Denial) -> bool {
        let known = self.denials.len();
        match self.find(&denial) {
            Some(number) => {
                let count = self.denials[number].count.saturating_add(denial.count);
                self.recount(number, count, denial.last_ms);
            }
            None => self.insert(denial),
        }
        self.denials.len() > known
    }

    /// Counts an attempt that needs no explaining, being known already or beyond the bounds.
    pub(crate) fn count_again(&mut self, attempt: &Attempt) -> bool {
        match self.denial_numbers.get(&(attempt.category, attempt.target.clone())).copied() {
            Some(number) => {
                let count = self.denials[number].count.saturating_add(attempt.count);
                self.recount(number, count, now_ms());
            }
            None if self.is_full() => self.dropped = self.dropped.saturating_add(attempt.count),
            None => return false,
        }
        true
    }

    fn is_full(&self) -> bool {
        self.denials.len() >= MAX_DENIALS || self.denial_bytes >= MAX_DENIAL_BYTES
    }

    /// The entry for a host, new if there is room.
    pub(crate) fn contact(&mut self, host: String) -> Option<&mut Contact> {
        let next = self.hosts.len();
        let number = self.host_numbers.get(&host).copied().unwrap_or(next);
        if number == next && next < MAX_HOSTS {
            self.host_numbers.insert(host.clone(), next);
            self.hosts.push(Contact { host, count: 0 });
        }
        self.hosts.get_mut(number)
    }

    fn find(&self, denial: &Denial) -> Option<usize> {
        self.denial_numbers.get(&(denial.category, denial.target.clone())).copied()
    }

    fn recount(&mut self, number: usize, count: u64, last_ms: u64) {
        let denial = &mut self.denials[number];
        (denial.count, denial.last_ms) = (count, last_ms);
    }

    fn insert(&mut self, denial: Denial) {
        let size = (!self.is_full()).then(|| link::encode(&denial).len());
        // The margin leaves room for the envelope, and for the count to grow.
        match size.filter(|size| size + 256 < MAX_LINE) {
            Some(size) => {
                self.denial_bytes += size;
                let key = (denial.category, denial.target.clone());
                self.denial_numbers.insert(key, self.denials.len());
                self.denials.push(denial);
            }
            None => self.dropped = self.dropped.saturating_add(denial.count),
        }
    }
}

/// How much of a run one reader, the journal or the app, has been told.
#[derive(Debug, Default)]
pub(crate) struct Told {
    started: bool,
    denials: Vec<u64>,
    hosts: Vec<u64>,
    unavailable: Option<String>,
    dropped: u64,
    ended: bool,
}

impl Told {
    /// The events that bring the reader up to date. Without `counts`, it hears only of new things.
    pub(crate) fn news(&mut self, run: &Run, counts: bool) -> Vec<Event> {
        let mut events = Vec::new();
        if !std::mem::replace(&mut self.started, true) {
            events.push(Event::Started(run.info.clone()));
        }
        let is_news = |told: &mut u64, count: u64| {
            (*told == 0 || counts) && std::mem::replace(told, count) != count
        };
        self.denials.resize(run.denials.len(), 0);
        for (told, denial) in self.denials.iter_mut().zip(&run.denials) {
            events.extend(is_news(told, denial.count).then(|| Event::Denied(denial.clone())));
        }
        self.hosts.resize(run.hosts.len(), 0);
        for (told, contact) in self.hosts.iter_mut().zip(&run.hosts) {
            events.extend(is_news(told, contact.count).then(|| Event::Contacted(contact.clone())));
        }
        if is_news(&mut self.dropped, run.dropped) {
            events.push(Event::Dropped { count: run.dropped });
        }
        if self.unavailable != run.unavailable {
            self.unavailable.clone_from(&run.unavailable);
            events.push(Event::Unavailable { reason: run.unavailable.clone() });
        }
        if let Some(ended) = run.ended.filter(|_| !self.ended) {
            self.ended = true;
            events.push(Event::Ended(ended));
        }
        events
    }
}
