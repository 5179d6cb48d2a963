//! Takes an edit back without losing what was changed since.

use std::collections::HashSet;
use std::fmt;

use super::Step;
use crate::document::{Document, Kind, Node};
use crate::{Context, Error, store};

/// The file before and after an edit. It holds the file's secrets, so it stays in memory.
#[derive(Clone)]
pub struct Undo {
    pub(super) before: String,
    pub(super) after: String,
}

impl Undo {
    /// False if the file already said so, or there was nothing to remove.
    pub fn changed(&self) -> bool {
        self.before != self.after
    }

    /// Restores what the edit changed. A value that was changed again since stays as it is now.
    pub fn revert(&self, context: &Context) -> Result<(), Error> {
        let file = context.config_file();
        let parse = |text: &str| Document::parse(file.clone(), text.to_owned());
        store::update(&file, |text| {
            if text == self.after {
                return Ok(self.before.clone());
            }
            let mut document = parse(text)?;
            let (before, after) = (facts(&parse(&self.before)?), facts(&parse(&self.after)?));
            let now = facts(&document);
            let (old, new) = (difference(&before, &after), difference(&after, &before));
            for fact in difference(&old, &now) {
                let overwritten = |step: &Step| matches!((step, &fact), (Step::Set(a, _), Step::Set(b, _)) if a == b);
                if now.iter().filter(|step| overwritten(step)).all(|step| new.contains(step)) {
                    fact.take(&mut document)?;
                }
            }
            for fact in new.iter().rev() {
                retract(fact, &mut document)?;
            }
            Ok(document.text)
        })
        .map(drop)
    }
}

impl fmt::Debug for Undo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Undo").field("changed", &self.changed()).finish()
    }
}

/// The steps that would build the document's settings from nothing.
fn facts(document: &Document) -> Vec<Step> {
    fn collect(node: Node, facts: &mut Vec<Step>) {
        let path = node.path();
        if node.is_table() {
            // Even an empty entry counts, as it hides the entry of a folder above.
            if path.len() == 2 && path[0] == "projects" {
                facts.push(Step::AddTable(path));
            }
            node.children().for_each(|child| collect(child, facts));
        } else if node.kind() == Kind::Array {
            facts.extend(node.children().map(|item| Step::Push(path.clone(), item.value().into())));
        } else {
            facts.push(Step::Set(path, node.source().to_owned()));
        }
    }
    let mut facts = Vec::new();
    collect(document.root(), &mut facts);
    facts
}

fn difference(these: &[Step], those: &[Step]) -> Vec<Step> {
    let those: HashSet<_> = those.iter().collect();
    these.iter().filter(|step| !those.contains(step)).cloned().collect()
}

/// Removes what `fact` added, if it still stands as it was added.
fn retract(fact: &Step, document: &mut Document) -> Result<(), Error> {
    fn is_empty(node: Node) -> bool {
        (node.is_table() || node.kind() == Kind::Array) && node.children().all(is_empty)
    }
    match fact {
        Step::Push(path, item) => document.remove_item(path, item),
        Step::Set(path, value) if document.find(path).is_some_and(|at| at.source() == value) => {
            document.remove(path)
        }
        Step::AddTable(path) if document.find(path).is_some_and(is_empty) => document.remove(path),
        _ => Ok(()),
    }
}
