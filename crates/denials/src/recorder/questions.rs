//! The questions that a run is waiting on.

use std::collections::BTreeMap;

use crate::link::Question;
use crate::{FolderAnswer, HostAnswer};

/// Who to call with the answer.
pub(super) enum Reply {
    Folders(Box<dyn FnOnce(FolderAnswer) + Send>),
    Host(Box<dyn FnOnce(Option<HostAnswer>) + Send>),
}

#[derive(Default)]
pub(super) struct Questions {
    open: BTreeMap<u64, (Question, Reply)>,
    last_id: u64,
}

impl Questions {
    pub(super) fn add(&mut self, question: Question, reply: Reply) -> u64 {
        self.last_id += 1;
        self.open.insert(self.last_id, (question, reply));
        self.last_id
    }

    pub(super) fn get(&self, id: u64) -> Option<&Question> {
        self.open.get(&id).map(|(question, _)| question)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (u64, &Question)> {
        self.open.iter().map(|(id, (question, _))| (*id, question))
    }

    pub(super) fn remove(&mut self, id: u64) -> Option<Reply> {
        self.open.remove(&id).map(|(_, reply)| reply)
    }

    pub(super) fn remove_hosts(&mut self) -> Vec<Reply> {
        let hosts = self.open.extract_if(.., |_, (_, reply)| matches!(reply, Reply::Host(_)));
        hosts.map(|(_, (_, reply))| reply).collect()
    }
}
