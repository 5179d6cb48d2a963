//! Edits that change only their own lines. Each parses its result, so none can break the file.

use std::ops::Range;

use toml_writer::{ToTomlKey, ToTomlValue, TomlKeyBuilder, TomlStringBuilder};

use super::{Document, Kind, Node};
use crate::Error;

/// Text to put in place of a range.
type Splice = (Range<usize>, String);

/// `text` as a TOML string on one line.
pub(crate) fn string(text: &str) -> String {
    TomlStringBuilder::new(text).as_basic().to_toml_value()
}

fn dotted(path: &[String]) -> String {
    let key = |key: &String| {
        let builder = TomlKeyBuilder::new(key);
        builder.as_unquoted().unwrap_or_else(|| builder.as_basic()).to_toml_key()
    };
    path.iter().map(key).collect::<Vec<_>>().join(".")
}

impl Document {
    /// Sets the key at `path` to the TOML text `value`.
    pub fn set(&mut self, path: &[String], value: &str) -> Result<(), Error> {
        let splices = match self.find(path) {
            Some(node) => {
                vec![(node.slot().value_start as usize..node.written().end, value.to_owned())]
            }
            None => self.insertion(path, Some(value)),
        };
        self.splice(splices)
    }

    pub fn add_table(&mut self, path: &[String]) -> Result<(), Error> {
        match self.find(path) {
            Some(_) => Ok(()),
            None => self.splice(self.insertion(path, None)),
        }
    }

    /// Appends to the array at `path`, which is created if need be.
    pub fn push(&mut self, path: &[String], value: &str) -> Result<(), Error> {
        match self.find(path) {
            Some(array) => self.splice(self.appending(array, value)),
            None => self.set(path, &format!("[{value}]")),
        }
    }

    /// Removes every item equal to `value` from the array at `path`.
    pub fn remove_item(&mut self, path: &[String], value: &str) -> Result<(), Error> {
        while let Some(item) =
            self.find(path).and_then(|array| array.children().find(|item| item.value() == value))
        {
            self.splice(self.removal(item))?;
        }
        Ok(())
    }

    /// Removes a key or a whole table. Comments on lines of their own stay.
    pub fn remove(&mut self, path: &[String]) -> Result<(), Error> {
        while let Some(last) = self.find(path).and_then(|node| node.last_statement(true)) {
            self.splice(self.removal(last))?;
        }
        Ok(())
    }

    /// `splices` are in the order of the text.
    fn splice(&mut self, splices: Vec<Splice>) -> Result<(), Error> {
        let mut text = self.text.clone();
        for (range, replacement) in splices.into_iter().rev() {
            text.replace_range(range, &replacement);
        }
        *self = Self::parse(self.file.clone(), text)?;
        Ok(())
    }

    /// Adds `path`, with a value or as an empty table, in the style of the table that gets it.
    fn insertion(&self, path: &[String], value: Option<&str>) -> Vec<Splice> {
        let known = (0..path.len()).rev().find_map(|depth| self.find(&path[..depth]));
        let table = known.unwrap_or(self.root());
        let owner = table.owner();
        let rest = &path[owner.path().len()..];
        let statement = format!("{} = {}", dotted(rest), value.unwrap_or("{}"));
        if owner.kind() == Kind::Inline {
            return self.appending(owner, &statement);
        }
        let in_section = table.kind() == Kind::Header && rest.len() == 1 && value.is_some();
        if let Some(last) =
            table.last_statement(false).filter(|_| in_section || table.kind() == Kind::Dotted)
        {
            let Range { start, end } = last.written();
            return vec![self.lines_after(end, &[&format!("{}{statement}", self.indent(start))])];
        }
        let (header, key) = path.split_at(path.len() - usize::from(value.is_some()));
        let header = format!("[{}]", dotted(header));
        let statement = value.map(|value| format!("{} = {value}", dotted(key)));
        let mut lines: Vec<&str> = ["", &header].into_iter().chain(statement.as_deref()).collect();
        // A project's tables stay together; anything else goes at the end.
        let neighbour = table.last_statement(true).filter(|_| table.path().len() > 1);
        let end = neighbour.map_or(self.text.len().saturating_sub(1), |last| last.written().end);
        if self.text.lines().last().is_none_or(|line| line.trim().is_empty()) && neighbour.is_none()
        {
            lines.remove(0);
        }
        vec![self.lines_after(end, &lines)]
    }

    /// Adds an item to an array or an inline table.
    fn appending(&self, container: Node, item: &str) -> Vec<Splice> {
        let close = container.written().end - 1;
        let last = container.children().filter_map(|child| child.last_statement(true));
        let Some(last) = last.max_by_key(|node| node.written().end) else {
            let pad = if container.kind() == Kind::Inline { " " } else { "" };
            let line = self.line_start(close);
            return match self.starts_line(close) {
                true => vec![(line..line, format!("  {item},{}", self.newline()))],
                false => vec![(close..close, format!("{pad}{item}{pad}"))],
            };
        };
        let Range { start, end } = last.written();
        if !self.starts_line(start) || !self.starts_line(close) {
            return vec![(end..end, format!(", {item}"))];
        }
        let line = self.line_start(close);
        let comma = if self.comma_after(end).is_some() { "," } else { "" };
        let added = (line..line, format!("{}{item}{comma}{}", self.indent(start), self.newline()));
        if comma.is_empty() { vec![(end..end, ",".to_owned()), added] } else { vec![added] }
    }

    fn removal(&self, node: Node) -> Vec<Splice> {
        let Range { mut start, mut end } = node.written();
        let listed = node.parent().map(|parent| parent.owner().kind());
        let mut far_comma = None;
        if matches!(listed, Some(Kind::Array | Kind::Inline)) {
            let before = self.text[..start].trim_end_matches([' ', '\t']);
            match self.comma_after(end) {
                Some(comma) if self.text[end..comma].contains('\n') => far_comma = Some(comma),
                Some(comma) => end = self.skip_blanks(comma + 1),
                None if before.ends_with(',') => start = before.len() - 1,
                None => {}
            }
        }
        let rest = &self.text[self.skip_blanks(end)..];
        if self.starts_line(start) && (rest.is_empty() || rest.starts_with(['#', '\r', '\n'])) {
            (start, end) = (self.line_start(start), self.line_end(end));
            let newline = self.newline();
            if node.kind() == Kind::Header && self.text[..start].ends_with(&newline.repeat(2)) {
                start -= newline.len();
            }
        }
        let ranges = [Some(start..end), far_comma.map(|comma| comma..comma + 1)];
        ranges.into_iter().flatten().map(|range| (range, String::new())).collect()
    }

    /// Inserts whole lines below the line that holds `offset`.
    fn lines_after(&self, offset: usize, lines: &[&str]) -> Splice {
        let (at, newline) = (self.line_end(offset), self.newline());
        let lead = if self.line_start(at) == at { "" } else { newline };
        (at..at, format!("{lead}{}{newline}", lines.join(newline)))
    }

    fn newline(&self) -> &'static str {
        if self.text[..self.line_end(0)].ends_with("\r\n") { "\r\n" } else { "\n" }
    }

    fn line_start(&self, offset: usize) -> usize {
        let mark = self.text.len() - self.text.trim_start_matches('\u{feff}').len();
        self.text[..offset].rfind('\n').map_or(mark, |at| at + 1)
    }

    /// Just past the line's end.
    fn line_end(&self, offset: usize) -> usize {
        let found = self.text.as_bytes()[offset..].iter().position(|byte| *byte == b'\n');
        found.map_or(self.text.len(), |at| offset + at + 1)
    }

    fn skip_blanks(&self, offset: usize) -> usize {
        self.text.len() - self.text[offset..].trim_start_matches([' ', '\t']).len()
    }

    fn indent(&self, offset: usize) -> &str {
        let start = self.line_start(offset);
        &self.text[start..self.skip_blanks(start)]
    }

    fn starts_line(&self, offset: usize) -> bool {
        self.skip_blanks(self.line_start(offset)) == offset
    }

    /// The comma that follows an item, which may lie beyond comments and line ends.
    fn comma_after(&self, mut offset: usize) -> Option<usize> {
        loop {
            match self.text.as_bytes().get(offset)? {
                b',' => return Some(offset),
                b'#' => offset = self.line_end(offset),
                byte if byte.is_ascii_whitespace() => offset += 1,
                _ => return None,
            }
        }
    }
}

impl Node<'_> {
    fn written(self) -> Range<usize> {
        self.slot().written.range()
    }

    /// The header or the braces that this table's keys are written under.
    fn owner(self) -> Self {
        self.parent().filter(|_| self.kind() == Kind::Dotted).map_or(self, Self::owner)
    }

    /// The last header or `key = value` that spells out this node, with or without the sections
    /// of its subtables.
    fn last_statement(self, sections: bool) -> Option<Self> {
        if !matches!(self.kind(), Kind::Implicit | Kind::Header | Kind::Dotted) {
            return Some(self);
        }
        self.children()
            .filter(|child| sections || !matches!(child.kind(), Kind::Implicit | Kind::Header))
            .filter_map(|child| child.last_statement(sections))
            .chain((self.kind() == Kind::Header && self.index != 0).then_some(self))
            .max_by_key(|node| node.written().end)
    }
}
