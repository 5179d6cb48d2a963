//! Builds the tree from `toml_parser`'s events.

use std::borrow::Cow;
use std::mem;
use std::path::PathBuf;

use foldhash::{HashMap, HashMapExt};
use toml_parser::decoder::ScalarKind;
use toml_parser::lexer::TokenKind;
use toml_parser::parser::{Event, EventKind, RecursionGuard, ValidateWhitespace, parse_document};
use toml_parser::{Expected, ParseError, Raw, Source};

use super::{Document, Kind, Slot, Span};
use crate::Error;
use crate::error::quoted;

const MAX_DEPTH: u32 = 16;
/// Parsing a few lines at a time reuses one small buffer, where a whole file's tokens would cost
/// more in page faults than in parsing.
const BATCH: usize = 256;
/// How many of a table's children are found by scanning.
const SCANNED: usize = 6;

/// A byte offset and what is wrong there.
type Fault = (usize, String);

impl Document {
    pub fn empty(file: PathBuf) -> Self {
        Self { file, text: String::new(), slots: Builder::new("").slots, strings: String::new() }
    }

    pub fn parse(file: PathBuf, text: String) -> Result<Self, Error> {
        let mut builder = Builder::new(&text);
        if let Err((offset, problem)) = builder.read() {
            let offset = offset.min(text.trim_end().len());
            let line = 1 + newlines(&text.as_bytes()[..offset]) as usize;
            return Err(Error::at_line(&file, &text, line, problem));
        }
        let Builder { slots, strings, .. } = builder;
        Ok(Self { file, text, slots, strings })
    }
}

struct Builder<'t> {
    text: &'t str,
    slots: Vec<Slot>,
    strings: String,
    /// The children of large tables. Small ones are quicker to scan.
    index: HashMap<(u32, Cow<'t, str>), u32>,
    /// The table of the last header.
    section: u32,
    /// The arrays and inline tables that are open.
    open: Vec<u32>,
    /// The parts of the key being read, and where its statement starts.
    keys: Vec<Cow<'t, str>>,
    start: usize,
    /// An offset, and the line that it is on.
    counted: (usize, u32),
}

impl<'t> Builder<'t> {
    fn new(text: &'t str) -> Self {
        let mut builder = Self {
            text,
            slots: Vec::with_capacity(text.len() / 16),
            strings: String::with_capacity(text.len()),
            index: HashMap::new(),
            section: 0,
            open: Vec::new(),
            keys: Vec::new(),
            start: 0,
            counted: (0, 1),
        };
        builder.add(0, "", Kind::Header);
        builder
    }

    fn read(&mut self) -> Result<(), Fault> {
        let source = Source::new(self.text);
        let (mut tokens, mut events, mut depth) = (Vec::new(), Vec::new(), 0);
        for token in source.lex() {
            tokens.push(token);
            match token.kind() {
                TokenKind::LeftSquareBracket | TokenKind::LeftCurlyBracket => depth += 1,
                TokenKind::RightSquareBracket | TokenKind::RightCurlyBracket => depth -= 1,
                _ => {}
            }
            let between_statements = token.kind() == TokenKind::Newline && depth == 0;
            if (between_statements && tokens.len() >= BATCH) || token.kind() == TokenKind::Eof {
                let mut error = None;
                let mut checked = ValidateWhitespace::new(&mut events, source);
                let mut guarded = RecursionGuard::new(&mut checked, MAX_DEPTH);
                parse_document(&tokens, &mut guarded, &mut error);
                syntax(error)?;
                tokens.clear();
                events.drain(..).try_for_each(|event| self.take(event))?;
            }
        }
        Ok(())
    }

    fn take(&mut self, event: Event) -> Result<(), Fault> {
        let span = event.span();
        let (start, end) = (span.start(), span.end());
        let raw = || Raw::new_unchecked(&self.text[start..end], event.encoding(), span);
        let (mut decoded, mut error) = (Cow::Borrowed(""), None);
        match event.kind() {
            EventKind::ArrayTableOpen => {
                return Err((start, "Leash has no `[[tables]]`. Use single brackets".to_owned()));
            }
            EventKind::SimpleKey => {
                raw().decode_key(&mut decoded, &mut error);
                if self.keys.is_empty() {
                    self.start = start;
                }
                self.keys.push(decoded);
            }
            EventKind::StdTableClose => {
                self.section = self.define(0, Kind::Header)?;
                let bracket = self.text[..self.start].rfind('[').unwrap_or(self.start);
                self.slot(self.section).written = Span::new(bracket..end);
            }
            EventKind::Scalar => {
                let (kind, value) = match raw().decode_scalar(&mut decoded, &mut error) {
                    ScalarKind::String => (Kind::String, &*decoded),
                    ScalarKind::Boolean(_) => (Kind::Boolean, raw().as_str()),
                    _ => (Kind::Bare, raw().as_str()),
                };
                let index = self.value(kind, start, end)?;
                self.slot(index).value = self.intern(value);
            }
            EventKind::ArrayOpen | EventKind::InlineTableOpen => {
                let array = event.kind() == EventKind::ArrayOpen;
                let index =
                    self.value(if array { Kind::Array } else { Kind::Inline }, start, end)?;
                self.open.push(index);
            }
            EventKind::ArrayClose | EventKind::InlineTableClose => {
                if let Some(index) = self.open.pop() {
                    self.slot(index).written.1 = end as u32;
                }
            }
            _ => {}
        }
        syntax(error)
    }

    fn value(&mut self, kind: Kind, start: usize, end: usize) -> Result<u32, Fault> {
        let container = self.open.last().copied().unwrap_or(self.section);
        let index = if self.keys.is_empty() {
            self.start = start;
            self.add(container, "", kind)
        } else {
            self.define(container, kind)?
        };
        self.slot(index).written = Span::new(self.start..end);
        self.slot(index).value_start = start as u32;
        Ok(index)
    }

    /// Follows the key that was just read down from `parent`, by TOML's rules on defining twice.
    fn define(&mut self, mut parent: u32, kind: Kind) -> Result<u32, Fault> {
        let mut keys = mem::take(&mut self.keys);
        let count = keys.len();
        if count > MAX_DEPTH as usize {
            return Err((self.start, "this key has too many parts. Put it in quotes".to_owned()));
        }
        let implied = if kind == Kind::Header { Kind::Implicit } else { Kind::Dotted };
        for (position, key) in keys.drain(..).enumerate() {
            let wanted = if position + 1 == count { kind } else { implied };
            let Some(found) = self.lookup(parent, &key) else {
                let index = self.add(parent, &key, wanted);
                if self.is_indexed(parent) {
                    self.index.insert((parent, key), index);
                }
                parent = index;
                continue;
            };
            match (self.slot(found).kind, wanted) {
                (Kind::Implicit | Kind::Header | Kind::Dotted, Kind::Implicit)
                | (Kind::Dotted, Kind::Dotted) => {}
                (Kind::Implicit, Kind::Header | Kind::Dotted) => self.slot(found).kind = wanted,
                _ => {
                    let (key, line) = (quoted(&key), self.slot(found).line);
                    let problem = format!("{key} is already defined on line {line}. Merge the two");
                    return Err((self.start, problem));
                }
            }
            parent = found;
        }
        self.keys = keys;
        Ok(parent)
    }

    /// Whether the table's further children go in the index: all but its first few do.
    fn is_indexed(&self, table: u32) -> bool {
        self.first_children(table).count() == SCANNED
    }

    fn first_children(&self, table: u32) -> impl Iterator<Item = u32> {
        let first = self.slots[table as usize].first_child;
        std::iter::successors(Some(first), |&child| Some(self.slots[child as usize].next_sibling))
            .take_while(|&child| child != 0)
            .take(SCANNED)
    }

    fn lookup(&self, table: u32, key: &str) -> Option<u32> {
        let named = |&child: &u32| self.strings[self.slots[child as usize].key.range()] == *key;
        let indexed = || self.index.get(&(table, Cow::Borrowed(key))).copied();
        self.first_children(table).find(named).or_else(indexed)
    }

    fn add(&mut self, parent: u32, key: &str, kind: Kind) -> u32 {
        let (offset, line) = self.counted;
        let line = line + newlines(&self.text.as_bytes()[offset..self.start]);
        self.counted = (self.start, line);
        let (index, key) = (self.slots.len() as u32, self.intern(key));
        self.slots.push(Slot { kind, line, parent, key, ..Slot::default() });
        match mem::replace(&mut self.slot(parent).last_child, index) {
            0 => self.slot(parent).first_child = index,
            previous => self.slot(previous).next_sibling = index,
        }
        index
    }

    fn intern(&mut self, text: &str) -> Span {
        self.strings.push_str(text);
        Span::new(self.strings.len() - text.len()..self.strings.len())
    }

    fn slot(&mut self, index: u32) -> &mut Slot {
        &mut self.slots[index as usize]
    }
}

fn newlines(text: &[u8]) -> u32 {
    text.iter().filter(|byte| **byte == b'\n').count() as u32
}

fn syntax(error: Option<ParseError>) -> Result<(), Fault> {
    let Some(error) = error else { return Ok(()) };
    let describe = |expected: &Expected| match expected {
        Expected::Literal("\n") => Some("a new line".to_owned()),
        Expected::Literal(text) => Some(quoted(text)),
        Expected::Description(text) => Some((*text).to_owned()),
        _ => None,
    };
    let expected: Vec<_> = error.expected().unwrap_or(&[]).iter().filter_map(describe).collect();
    let mut problem = format!("this is not valid TOML: {}", error.description());
    if !expected.is_empty() {
        problem += &format!(" (expected {})", expected.join(" or "));
    }
    problem += ". Check the brackets, and put paths and text in straight quotes";
    Err((error.unexpected().or(error.context()).map_or(0, |span| span.start()), problem))
}
