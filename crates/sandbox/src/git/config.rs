//! Reads git's config syntax, as far as is needed to learn which files it names.

use std::ffi::OsString;
use std::iter::Peekable;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

/// One `key = value`. Subsections are dropped, so every `includeIf` counts, whatever its condition.
#[derive(Debug, PartialEq, Eq)]
pub struct Entry {
    section: String,
    key: String,
    pub value: PathBuf,
}

impl Entry {
    /// Takes lower-case names.
    pub fn is(&self, section: &str, key: &str) -> bool {
        self.section == section && self.key == key
    }
}

pub fn parse(text: &[u8]) -> Vec<Entry> {
    let mut bytes = text.iter().copied().filter(|byte| *byte != b'\r').peekable();
    let (mut section, mut entries) = (String::new(), Vec::new());
    while let Some(&next) = bytes.peek() {
        if next.is_ascii_alphabetic() {
            let key = name(&mut bytes);
            while bytes.next_if(|byte| b" \t".contains(byte)).is_some() {}
            if bytes.next_if_eq(&b'=').is_some() {
                let value = OsString::from_vec(value(&mut bytes)).into();
                entries.push(Entry { section: section.clone(), key, value });
            }
            continue;
        }
        bytes.next();
        match next {
            b'#' | b';' => drop(bytes.find(|byte| *byte == b'\n')),
            b'[' => {
                section = name(&mut bytes);
                skip_subsection(&mut bytes);
            }
            _ => {}
        }
    }
    entries
}

fn name(bytes: &mut Peekable<impl Iterator<Item = u8>>) -> String {
    std::iter::from_fn(|| bytes.next_if(|byte| byte.is_ascii_alphanumeric() || *byte == b'-'))
        .map(|byte| char::from(byte.to_ascii_lowercase()))
        .collect()
}

fn skip_subsection(bytes: &mut impl Iterator<Item = u8>) {
    let mut quoted = false;
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => quoted = !quoted,
            b'\\' => drop(bytes.next()),
            b']' if !quoted => return,
            _ => {}
        }
    }
}

fn value(bytes: &mut impl Iterator<Item = u8>) -> Vec<u8> {
    let (mut value, mut kept, mut quoted) = (Vec::new(), 0, false);
    while let Some(byte) = bytes.next() {
        match byte {
            b'\n' => break,
            b'#' | b';' if !quoted => {
                bytes.find(|byte| *byte == b'\n');
                break;
            }
            b' ' | b'\t' if !quoted => {
                value.extend((!value.is_empty()).then_some(byte));
                continue;
            }
            b'"' => quoted = !quoted,
            b'\\' => match bytes.next() {
                Some(b'\n') | None => continue,
                Some(b'n') => value.push(b'\n'),
                Some(b't') => value.push(b'\t'),
                Some(escaped) => value.push(escaped),
            },
            _ => value.push(byte),
        }
        kept = value.len();
    }
    value.truncate(kept);
    value
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_read_as_git_reads_them() {
        let text = "\u{feff}# path = no\r\n[Core] hooksPath = \"my #hooks\" ; why\r\n\tbare\n\
                    [includeIf \"gitdir:~/a]b/\"]\n  path = ~/one \\\ntwo  \n";
        let entries = parse(text.as_bytes());
        assert_eq!(entries.len(), 2);
        assert!(entries[0].is("core", "hookspath") && entries[1].is("includeif", "path"));
        assert_eq!(entries[0].value, PathBuf::from("my #hooks"));
        assert_eq!(entries[1].value, PathBuf::from("~/one two"));
    }
}
