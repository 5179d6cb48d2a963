//! The runs that are connected now, their questions, and what was denied lately.

use std::collections::{BTreeMap, VecDeque};

use leash_denials::link::{FromApp, Question};
use leash_denials::{Denial, Event, Run, RunInfo};
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc::UnboundedSender;
use ts_rs::TS;

const RECENT_DENIALS: usize = 5;
/// Ended runs are kept for a while, since a full disk leaves them no journal.
const ENDED_RUNS: usize = 8;
const QUESTIONS_PER_RUN: usize = 64;

/// Runs number their own questions, so the connection is part of a question's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
pub struct QuestionId {
    pub connection: u64,
    pub number: u64,
}

pub struct LiveRun {
    pub run: Run,
    questions: BTreeMap<u64, Question>,
    replies: UnboundedSender<FromApp>,
}

pub struct OpenQuestion<'a> {
    pub id: QuestionId,
    pub info: &'a RunInfo,
    pub question: &'a Question,
}

pub struct RecentDenial {
    pub info: RunInfo,
    pub denial: Denial,
    pub seen: bool,
}

#[derive(Default)]
pub struct Activity {
    live: BTreeMap<u64, LiveRun>,
    ended: VecDeque<Run>,
    recent: VecDeque<RecentDenial>,
}

impl Activity {
    pub fn connect(&mut self, connection: u64, info: RunInfo, replies: UnboundedSender<FromApp>) {
        // A run that reconnects replays everything, and its old connection is dead.
        self.live.retain(|_, live| live.run.info.id != info.id);
        self.ended.retain(|run| run.info.id != info.id);
        let live = LiveRun { run: Run::new(info), questions: BTreeMap::new(), replies };
        self.live.insert(connection, live);
    }

    /// Returns whether the event is a denial that this run has not reported before.
    pub fn apply(&mut self, connection: u64, event: Event) -> bool {
        self.live.get_mut(&connection).is_some_and(|live| live.run.apply(event))
    }

    pub fn disconnect(&mut self, connection: u64) {
        if let Some(live) = self.live.remove(&connection) {
            self.ended.push_front(live.run);
            self.ended.truncate(ENDED_RUNS);
        }
    }

    pub fn run_on(&self, connection: u64) -> Option<&Run> {
        self.live.get(&connection).map(|live| &live.run)
    }

    pub fn running(&self) -> impl Iterator<Item = &Run> {
        self.live.values().map(|live| &live.run)
    }

    /// Every run in memory, with whether it is still connected.
    pub fn runs(&self) -> impl Iterator<Item = (&Run, bool)> {
        self.running().map(|run| (run, true)).chain(self.ended.iter().map(|run| (run, false)))
    }

    /// Returns false if the run is not connected.
    pub fn stop(&self, run_id: &str) -> bool {
        let live = self.live.values().find(|live| live.run.info.id == run_id);
        live.is_some_and(|live| live.replies.send(FromApp::Stop).is_ok())
    }

    pub fn ask(&mut self, id: QuestionId, question: Question) {
        let live = self.live.get_mut(&id.connection);
        if let Some(live) = live.filter(|live| live.questions.len() < QUESTIONS_PER_RUN) {
            live.questions.insert(id.number, question);
        }
    }

    pub fn withdraw(&mut self, id: QuestionId) {
        if let Some(live) = self.live.get_mut(&id.connection) {
            live.questions.remove(&id.number);
        }
    }

    /// Sends what `reply` makes of the question. Returns false if it is no longer open.
    pub fn answer(
        &mut self,
        id: QuestionId,
        reply: impl FnOnce(&Question) -> Option<FromApp>,
    ) -> bool {
        let Some(live) = self.live.get_mut(&id.connection) else { return false };
        let Some(reply) = live.questions.get(&id.number).and_then(reply) else { return false };
        live.questions.remove(&id.number);
        live.replies.send(reply).is_ok()
    }

    /// The oldest open question of each run: the others wait behind it.
    pub fn questions(&self) -> impl Iterator<Item = OpenQuestion<'_>> {
        self.live.iter().filter_map(|(connection, live)| {
            let (number, question) = live.questions.first_key_value()?;
            let id = QuestionId { connection: *connection, number: *number };
            Some(OpenQuestion { id, info: &live.run.info, question })
        })
    }

    pub fn remember(&mut self, info: RunInfo, denial: Denial) {
        self.recent.retain(|old| {
            old.info.project != info.project
                || (old.denial.category, &old.denial.target) != (denial.category, &denial.target)
        });
        self.recent.push_front(RecentDenial { info, denial, seen: false });
        self.recent.truncate(RECENT_DENIALS);
    }

    /// The newest first.
    pub fn recent(&self) -> impl Iterator<Item = &RecentDenial> {
        self.recent.iter()
    }

    pub fn mark_seen(&mut self) {
        self.recent.iter_mut().for_each(|recent| recent.seen = true);
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use leash_denials::HostAnswer;
    use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

    use super::*;

    fn asked_twice() -> (Activity, UnboundedReceiver<FromApp>) {
        let (replies, received) = unbounded_channel();
        let mut activity = Activity::default();
        activity.connect(7, RunInfo::new(Path::new("/src/app"), &["curl"]), replies);
        for (number, host) in [(1, "a.test:443"), (2, "b.test:443")] {
            activity
                .ask(QuestionId { connection: 7, number }, Question::Host { host: host.into() });
        }
        (activity, received)
    }

    fn open_numbers(activity: &Activity) -> Vec<u64> {
        activity.questions().map(|open| open.id.number).collect()
    }

    #[test]
    fn a_run_shows_one_question_at_a_time_and_each_is_answered_once() {
        let (mut activity, mut received) = asked_twice();
        let first = QuestionId { connection: 7, number: 1 };
        let deny = |_: &Question| Some(FromApp::Host { id: 1, answer: HostAnswer::Deny });
        assert_eq!(open_numbers(&activity), [1]);
        assert!(activity.answer(first, deny));
        assert!(!activity.answer(first, deny));
        assert_eq!(open_numbers(&activity), [2]);
        assert!(received.try_recv().is_ok());
        assert!(received.try_recv().is_err());
    }

    #[test]
    fn a_run_that_goes_takes_its_questions_with_it() {
        let (mut activity, _received) = asked_twice();
        activity.disconnect(7);
        assert!(open_numbers(&activity).is_empty());
        assert_eq!(activity.runs().map(|(_, connected)| connected).collect::<Vec<_>>(), [false]);
    }

    #[test]
    fn a_run_that_reconnects_is_listed_once() {
        let (mut activity, _received) = asked_twice();
        let info = activity.run_on(7).unwrap().info.clone();
        activity.connect(8, info, unbounded_channel().0);
        activity.disconnect(7);
        assert_eq!(activity.runs().map(|(_, connected)| connected).collect::<Vec<_>>(), [true]);
    }
}
