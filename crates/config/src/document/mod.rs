//! A TOML file as a tree that remembers where each of its parts is written.
//!
//! A general document model is too slow to build on every launch, and rewrites line ends and the
//! spelling of keys when it saves. Here `toml_parser` reads the grammar, the tree is two flat
//! buffers, and an edit is a splice of the text.

mod fault;
mod parse;
mod plain;
mod splice;

use std::iter;
use std::ops::Range;
use std::path::PathBuf;

use crate::Error;

pub(crate) use splice::string;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A table that only appears inside longer headers.
    #[default]
    Implicit,
    /// A table with its own `[header]`, or the root.
    Header,
    /// A table that a dotted key implies.
    Dotted,
    Inline,
    Array,
    String,
    Boolean,
    /// A number or a date, kept as it was written.
    Bare,
}

/// Byte offsets; the size limit keeps them far below `u32::MAX`.
#[derive(Clone, Copy, Default)]
struct Span(u32, u32);

impl Span {
    fn new(range: Range<usize>) -> Self {
        Self(range.start as u32, range.end as u32)
    }

    fn range(self) -> Range<usize> {
        self.0 as usize..self.1 as usize
    }
}

/// Slot 0 is the root, so 0 also serves as "no child" and "no sibling".
#[derive(Default)]
struct Slot {
    kind: Kind,
    /// How many children it has, up to 255.
    children: u8,
    line: u32,
    parent: u32,
    first_child: u32,
    last_child: u32,
    next_sibling: u32,
    /// Decoded text, in `Document::strings`.
    key: Span,
    value: Span,
    /// The header, or the whole `key = value`, in `Document::text`.
    written: Span,
    value_start: u32,
}

pub(crate) struct Document {
    pub file: PathBuf,
    pub text: String,
    slots: Vec<Slot>,
    strings: String,
}

impl Document {
    pub fn root(&self) -> Node<'_> {
        Node { document: self, index: 0 }
    }

    pub fn find(&self, path: &[String]) -> Option<Node<'_>> {
        path.iter().try_fold(self.root(), |node, key| node.get(key))
    }
}

/// A table, an array or a value.
#[derive(Clone, Copy)]
pub(crate) struct Node<'d> {
    document: &'d Document,
    index: u32,
}

impl<'d> Node<'d> {
    fn slot(self) -> &'d Slot {
        &self.document.slots[self.index as usize]
    }

    fn link(self, index: u32) -> Option<Self> {
        (index != 0).then_some(Self { index, ..self })
    }

    pub fn kind(self) -> Kind {
        self.slot().kind
    }

    pub fn is_table(self) -> bool {
        matches!(self.kind(), Kind::Implicit | Kind::Header | Kind::Dotted | Kind::Inline)
    }

    pub fn line(self) -> usize {
        self.slot().line as usize
    }

    pub fn key(self) -> &'d str {
        &self.document.strings[self.slot().key.range()]
    }

    /// A string's contents, or any other scalar as it was written.
    pub fn value(self) -> &'d str {
        &self.document.strings[self.slot().value.range()]
    }

    /// The value's TOML text.
    pub fn source(self) -> &'d str {
        &self.document.text[self.slot().value_start as usize..self.slot().written.range().end]
    }

    pub fn parent(self) -> Option<Self> {
        (self.index != 0).then(|| Self { index: self.slot().parent, ..self })
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let first = self.link(self.slot().first_child);
        iter::successors(first, |node| node.link(node.slot().next_sibling))
    }

    pub fn get(self, key: &str) -> Option<Self> {
        self.children().find(|child| child.key() == key)
    }

    /// The keys that lead here from the root.
    pub fn path(self) -> Vec<String> {
        let mut path = self.parent().map(Self::path).unwrap_or_default();
        path.extend(self.parent().map(|_| self.key().to_owned()));
        path
    }

    pub fn origin(self) -> leash_policy::Origin {
        leash_policy::Origin::Config { file: self.document.file.clone(), line: self.line() }
    }

    pub fn error(self, problem: impl Into<String>) -> Error {
        Error::at_line(&self.document.file, &self.document.text, self.line(), problem.into())
    }
}
