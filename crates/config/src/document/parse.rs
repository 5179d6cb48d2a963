//! Builds the tree from `toml_parser`'s events.

use std::borrow::Cow;
use std::mem;
use std::path::PathBuf;

use foldhash::{HashMap, HashMapExt};
use toml_parser::decoder::ScalarKind;
use toml_parser::lexer::{Token, TokenKind};
use toml_parser::parser::{Event, EventKind, RecursionGuard, ValidateWhitespace, parse_document};
use toml_parser::{Raw, Source};

use super::fault::{Fault, invisible_fault, syntax};
use super::plain::{self, Statement};
use super::{Document, Kind, Slot, Span};
use crate::Error;
use crate::error::quoted;

const MAX_DEPTH: u32 = 16;
/// How many of a table's children are found by scanning.
const SCANNED: u8 = 6;

impl Document {
    pub fn empty(file: PathBuf) -> Self {
        Self { file, text: String::new(), slots: Builder::new("").slots, strings: String::new() }
    }

    pub fn parse(file: PathBuf, text: String) -> Result<Self, Error> {
        let mut builder = Builder::new(&text);
        if let Err((offset, problem)) = builder.read() {
            let offset = offset.min(text.trim_end().len());
            let line = 1 + newlines(&text.as_bytes()[..offset]) as usize;
            let problem = match text.lines().nth(line - 1).and_then(invisible_fault) {
                Some(hint) => format!("{problem}. {hint}"),
                None => problem,
            };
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
        builder.slots.push(Slot { kind: Kind::Header, line: 1, ..Slot::default() });
        builder
    }

    fn read(&mut self) -> Result<(), Fault> {
        let (text, mut at) = (self.text, 0);
        let (mut tokens, mut events) = (Vec::new(), Vec::new());
        while at < text.len() {
            let Some(line) = plain::line(text, at, &mut self.keys) else {
                self.keys.clear();
                at = self.read_statement(at, &mut tokens, &mut events)?;
                continue;
            };
            self.start = line.written.start;
            self.counted = (self.start, self.counted.1 + self.newlines_until(at));
            match line.statement {
                Statement::Blank => {}
                Statement::Header => {
                    self.section = self.define(0, Kind::Header)?;
                    self.slot(self.section).written = Span::new(line.written);
                }
                Statement::Value(kind, value) => {
                    let index = self.value(kind, value.start, value.end)?;
                    self.slot(index).value = self.intern(text[value].trim_matches('"'));
                }
            }
            at = line.next;
            self.counted = (at, self.counted.1 + 1);
        }
        Ok(())
    }

    /// Reads the statement at `base` with the full parser, and returns where the next one starts.
    fn read_statement(
        &mut self,
        base: usize,
        tokens: &mut Vec<Token>,
        events: &mut Vec<Event>,
    ) -> Result<usize, Fault> {
        if base > 0 && self.text[base..].starts_with('\u{feff}') {
            return Err((base, "a byte-order mark starts this line. Remove it".to_owned()));
        }
        let (source, mut depth, mut end) = (Source::new(&self.text[base..]), 0, 0);
        tokens.clear();
        for token in source.lex() {
            tokens.push(token);
            end = token.span().end();
            match token.kind() {
                TokenKind::LeftSquareBracket | TokenKind::LeftCurlyBracket => depth += 1,
                TokenKind::RightSquareBracket | TokenKind::RightCurlyBracket => depth -= 1,
                TokenKind::Newline if depth <= 0 => break,
                _ => {}
            }
        }
        let mut error = None;
        let mut checked = ValidateWhitespace::new(events, source);
        parse_document(tokens, &mut RecursionGuard::new(&mut checked, MAX_DEPTH), &mut error);
        if let Some(error) = error {
            return Err(syntax(&error, base));
        }
        events.drain(..).try_for_each(|event| self.take(event, base))?;
        Ok(base + end)
    }

    fn take(&mut self, event: Event, base: usize) -> Result<(), Fault> {
        let span = event.span() + base;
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
        error.map_or(Ok(()), |error| Err(syntax(&error, 0)))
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
                if self.slot(parent).children > SCANNED {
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

    fn lookup(&self, table: u32, key: &str) -> Option<u32> {
        let slot = |index: u32| &self.slots[index as usize];
        let named =
            |&child: &u32| &self.strings.as_bytes()[slot(child).key.range()] == key.as_bytes();
        let Slot { first_child, children, .. } = *slot(table);
        let indexed = || self.index.get(&(table, Cow::Borrowed(key))).copied();
        std::iter::successors(Some(first_child), |&child| Some(slot(child).next_sibling))
            .take(children.min(SCANNED).into())
            .find(named)
            .or_else(|| (children > SCANNED).then(indexed)?)
    }

    fn newlines_until(&self, offset: usize) -> u32 {
        newlines(&self.text.as_bytes()[self.counted.0..offset])
    }

    fn add(&mut self, parent: u32, key: &str, kind: Kind) -> u32 {
        let line = self.counted.1 + self.newlines_until(self.start);
        self.counted = (self.start, line);
        let (index, key) = (self.slots.len() as u32, self.intern(key));
        self.slots.push(Slot { kind, line, parent, key, ..Slot::default() });
        self.slot(parent).children = self.slot(parent).children.saturating_add(1);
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
