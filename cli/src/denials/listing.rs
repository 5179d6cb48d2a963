//! Denials as they are shown: grouped under the grant that would allow them.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::Path;

use leash_denials::{Denial, Mute, Mutes, Suggestion, fold};
use leash_policy::text::{printable, short_path};
use serde_json::{Value, json};

/// The most grants that are offered as flags.
const MAX_GRANTS: usize = 24;

pub struct Entry<'a> {
    pub denial: &'a Denial,
    /// With siblings folded.
    pub grant: Option<Suggestion>,
    pub mute: Option<&'a Mute>,
}

pub struct Listing<'a> {
    pub entries: Vec<Entry<'a>>,
    pub home: &'a Path,
}

impl<'a> Listing<'a> {
    pub fn new(denials: &'a [Denial], mutes: &'a Mutes, project: &Path, home: &'a Path) -> Self {
        // A muted denial must not widen the grant for its sibling.
        let heard = denials.iter().filter(|denial| mutes.find(project, denial).is_none());
        let mut folded = fold(&heard.cloned().collect::<Vec<_>>()).into_iter();
        let entry = |denial: &'a Denial| {
            let mute = mutes.find(project, denial);
            let grant =
                if mute.is_some() { denial.suggestion.clone() } else { folded.next().flatten() };
            Entry { denial, grant, mute }
        };
        Self { entries: denials.iter().map(entry).collect(), home }
    }

    pub fn unmuted(&self) -> impl Iterator<Item = &Entry<'a>> {
        self.entries.iter().filter(|entry| entry.mute.is_none())
    }

    /// The unmuted entries, with those that share a grant together, in order of first denial.
    pub fn groups(&self) -> Vec<Vec<&Entry<'a>>> {
        let mut groups: Vec<Vec<_>> = Vec::new();
        let mut numbers = HashMap::new();
        for entry in self.unmuted() {
            let next = groups.len();
            let number =
                entry.grant.as_ref().map_or(next, |grant| *numbers.entry(grant).or_insert(next));
            match groups.get_mut(number) {
                Some(group) => group.push(entry),
                None => groups.push(vec![entry]),
            }
        }
        groups
    }

    /// `3 denials (1 muted)`.
    pub fn headline(&self) -> String {
        let total = self.entries.len();
        let plural = if total == 1 { "" } else { "s" };
        match total - self.unmuted().count() {
            0 => format!("{total} denial{plural}"),
            muted => format!("{total} denial{plural} ({muted} muted)"),
        }
    }

    /// Up to `limit` denials and then the flags to retry with.
    pub fn body(&self, limit: usize, with_rules: bool) -> String {
        let mut text = String::new();
        for entry in self.unmuted().take(limit) {
            text += &self.describe(entry.denial, with_rules);
        }
        if let Some(more @ 1..) = self.unmuted().count().checked_sub(limit) {
            let _ = writeln!(text, "  and {more} more: see `leash denials`");
        }
        let grants = self.grants();
        if !grants.is_empty() {
            let flags: Vec<_> =
                grants.iter().take(MAX_GRANTS).map(|grant| grant.flags(self.home)).collect();
            let _ = writeln!(text, "Retry with: {}", flags.join(" "));
            if grants.len() > MAX_GRANTS {
                text += "More grants are needed than fit here.\n";
            }
            text += "To save grants for this project: leash denials --review\n";
        }
        text
    }

    /// A denial's line, and under it why no grant is offered.
    pub fn describe(&self, denial: &Denial, with_rule: bool) -> String {
        let target = short_path(Path::new(&denial.target), self.home);
        let mut text = format!("  {}: {target}", denial.category);
        let _ = match (printable(&denial.process).as_str(), denial.count) {
            ("", 1) => writeln!(text),
            ("", count) => writeln!(text, " ({count} times)"),
            (process, 1) => writeln!(text, " ({process})"),
            (process, count) => writeln!(text, " ({process}, {count} times)"),
        };
        if with_rule {
            let _ = writeln!(text, "      Rule: {}", printable(&denial.rule));
        }
        if let Some(withheld) = &denial.withheld {
            let _ = writeln!(text, "      {}", printable(&withheld.text));
        }
        text
    }

    /// Characters that could drive a terminal are escaped too, which changes no value.
    pub fn json(&self) -> String {
        let entry = |Entry { denial, grant, mute }: &Entry| {
            json!({
                "category": denial.category,
                "target": denial.target,
                "process": denial.process,
                "count": denial.count,
                "suggestion": grant,
                "operation": denial.operation,
                "rule": denial.rule,
                "explanation": denial.withheld.as_ref().map(|withheld| &withheld.text),
                "muted": mute.is_some(),
            })
        };
        let text = format!("{:#}", self.entries.iter().map(entry).collect::<Value>());
        let escape = |c: char| match c >= '\x7f' && printable(c.to_string()).starts_with('\\') {
            true => format!("\\u{:04x}", u32::from(c)),
            false => c.to_string(),
        };
        text.chars().map(escape).collect()
    }

    /// The grants, up to one more than are shown, less any that another of them includes.
    fn grants(&self) -> Vec<&Suggestion> {
        let mut kept: Vec<&Suggestion> = Vec::new();
        for grant in self.unmuted().filter_map(|entry| entry.grant.as_ref()) {
            if !kept.iter().any(|other| other.includes(grant)) {
                kept.retain(|other| !grant.includes(other));
                kept.push(grant);
                kept.truncate(MAX_GRANTS + 1);
            }
        }
        kept
    }
}
