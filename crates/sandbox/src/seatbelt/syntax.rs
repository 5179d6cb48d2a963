//! Writes SBPL, Seatbelt's profile language.

use std::borrow::Cow;
use std::path::Path;

use leash_policy::Extent;

use crate::Error;

/// A path as the inside of an SBPL string. Only `\` and `"` have escapes that Seatbelt reads back
/// faithfully, so a path that would need any other is refused.
fn escape(path: &Path) -> Result<Cow<'_, str>, Error> {
    let refuse = |what: &str| {
        let reason = format!("a macOS profile can't hold {what}. Rename it, or name its folder");
        Error::unenforceable(path, reason)
    };
    let text = path.to_str().ok_or_else(|| refuse("a name that is not UTF-8"))?;
    let is_plain = |byte| matches!(byte, b' '..=b'~') & (byte != b'"') & (byte != b'\\');
    // With no early exit, this looks at many bytes at once.
    if text.bytes().fold(true, |so_far, byte| so_far & is_plain(byte)) {
        return Ok(text.into());
    }
    if text.chars().any(char::is_control) {
        return Err(refuse("control characters"));
    }
    Ok(text.replace('\\', r"\\").replace('"', "\\\"").into())
}

pub fn filter(path: &Path, extent: Extent) -> Result<String, Error> {
    let name = match extent {
        Extent::Tree => "subpath",
        Extent::Entry => "literal",
        Extent::Prefix => "prefix",
    };
    Ok(["(", name, " \"", &escape(path)?, "\")"].concat())
}

/// Matches what `filter` does, but for what any of `exceptions` does.
pub(super) fn without(filter: String, exceptions: &[String]) -> String {
    if exceptions.is_empty() {
        return filter;
    }
    let nots: String = exceptions.iter().map(|left| format!(" (require-not {left})")).collect();
    format!("(require-all {filter}{nots})")
}

/// A profile's text as it grows.
pub(super) struct Sbpl<'a> {
    pub text: String,
    pub tag: &'a str,
}

impl Sbpl<'_> {
    pub fn comment(&mut self, comment: &'static str) {
        self.text.extend(["\n; ", comment, "\n"]);
    }

    /// Allows `operations` where any filter matches. With no filter, nothing is allowed.
    pub fn allow(&mut self, operations: &str, filters: &[impl AsRef<str>]) {
        self.rule("allow", operations, filters, "");
    }

    pub fn deny(&mut self, operations: &str, filters: &[impl AsRef<str>]) {
        self.rule("deny", operations, filters, &format!("\n  (with message \"{}\")", self.tag));
    }

    fn rule(
        &mut self,
        action: &str,
        operations: &str,
        filters: &[impl AsRef<str>],
        modifier: &str,
    ) {
        if filters.is_empty() {
            return;
        }
        self.text.extend(["(", action, " ", operations]);
        self.text.extend(filters.iter().flat_map(|filter| ["\n  ", filter.as_ref()]));
        self.text.extend([modifier, ")\n"]);
    }
}
