//! Puts syntax errors into words.

use toml_parser::{Expected, ParseError};

use crate::error::quoted;

/// A byte offset and what is wrong there.
pub(super) type Fault = (usize, String);

pub(super) fn syntax(error: &ParseError, base: usize) -> Fault {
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
    (base + error.unexpected().or(error.context()).map_or(0, |span| span.start()), problem)
}

/// Names what the eye would miss in a line that does not parse.
pub(super) fn invisible_fault(line: &str) -> Option<&'static str> {
    if line.contains('\r') {
        return Some("Lines must end in LF or CRLF, not in CR alone");
    }
    let odd = |c: char| c.is_whitespace() && !c.is_ascii();
    line.contains(odd).then_some("The line has a no-break or other special space: retype it")
}
