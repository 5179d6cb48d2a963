//! A shortcut for the lines that make up nearly all of a large file, at a fraction of the full
//! parser's cost. Whatever it is not sure of, it leaves to that parser.

use std::borrow::Cow;
use std::ops::Range;

use super::Kind;

pub(super) enum Statement {
    Blank,
    Header,
    /// Where the value is written, quotes included.
    Value(Kind, Range<usize>),
}

pub(super) struct Line {
    pub statement: Statement,
    pub written: Range<usize>,
    /// Where the next line starts.
    pub next: usize,
}

/// Reads a blank line, a comment, `[a."b"]`, or `a."b" = "text"`, `true` or `false`, with no
/// escapes anywhere. The key's parts are added to `keys`.
pub(super) fn line<'t>(text: &'t str, start: usize, keys: &mut Vec<Cow<'t, str>>) -> Option<Line> {
    let mut cursor = Cursor { text, at: start };
    cursor.blanks();
    let start = cursor.at;
    let statement = if matches!(cursor.peek()?, b'#' | b'\r' | b'\n') {
        Statement::Blank
    } else if cursor.eat("[") {
        cursor.key(keys)?;
        cursor.eat("]").then_some(Statement::Header)?
    } else {
        cursor.key(keys)?;
        cursor.blanks();
        cursor.eat("=").then(|| cursor.blanks())?;
        let value = cursor.at;
        let boolean = cursor.eat("true") || cursor.eat("false");
        let kind = if boolean { Kind::Boolean } else { cursor.quoted().map(|_| Kind::String)? };
        Statement::Value(kind, value..cursor.at)
    };
    let written = start..cursor.at;
    cursor.blanks();
    if cursor.eat("#") {
        cursor.run(|byte| !byte.is_ascii_control());
    }
    (cursor.eat("\n") || cursor.eat("\r\n")).then_some(Line { statement, written, next: cursor.at })
}

struct Cursor<'t> {
    text: &'t str,
    at: usize,
}

impl<'t> Cursor<'t> {
    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    #[inline]
    fn eat(&mut self, word: &str) -> bool {
        let found = self.text.as_bytes()[self.at..].starts_with(word.as_bytes());
        self.at += if found { word.len() } else { 0 };
        found
    }

    /// `wanted` must treat all bytes beyond ASCII alike, so that no character is split.
    fn run(&mut self, wanted: impl Fn(u8) -> bool) -> &'t str {
        let (start, rest) = (self.at, &self.text.as_bytes()[self.at..]);
        self.at += rest.iter().position(|byte| !wanted(*byte)).unwrap_or(rest.len());
        &self.text[start..self.at]
    }

    fn blanks(&mut self) {
        self.run(|byte| byte == b' ' || byte == b'\t');
    }

    fn quoted(&mut self) -> Option<&'t str> {
        let plain = |byte: u8| byte != b'"' && byte != b'\\' && !byte.is_ascii_control();
        let contents = self.eat("\"").then(|| self.run(plain))?;
        self.eat("\"").then_some(contents)
    }

    fn key(&mut self, keys: &mut Vec<Cow<'t, str>>) -> Option<()> {
        loop {
            let bare =
                self.run(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-');
            keys.push(Cow::Borrowed(if bare.is_empty() { self.quoted()? } else { bare }));
            if !self.eat(".") {
                return Some(());
            }
        }
    }
}
