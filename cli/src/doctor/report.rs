//! The findings, as text and as JSON.

use std::fmt::Display;

use leash_policy::Platform;
use leash_policy::text::printable;
use leash_sandbox::internal::Site;
use serde::Serialize;

use crate::failure::Failure;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Held,
    Failed,
    /// It could not be tested here, or this machine can't provide it.
    Unavailable,
    Note,
}

impl Status {
    fn word(self) -> &'static str {
        match self {
            Self::Held => "held",
            Self::Failed => "FAILED",
            Self::Unavailable => "unavailable",
            Self::Note => "note",
        }
    }
}

/// Its texts must be printable already.
#[derive(Debug, Serialize)]
pub struct Check {
    group: &'static str,
    pub name: String,
    pub status: Status,
    pub detail: Option<String>,
    pub fix: Option<String>,
}

impl Check {
    pub fn new(status: Status, name: impl Display) -> Self {
        Self { group: "", name: name.to_string(), status, detail: None, fix: None }
    }

    pub fn detail(self, detail: impl Display) -> Self {
        Self { detail: Some(detail.to_string()), ..self }
    }

    pub fn fix(self, fix: impl Display) -> Self {
        Self { fix: Some(fix.to_string()), ..self }
    }
}

#[derive(Debug, Serialize)]
pub struct Report {
    version: &'static str,
    platform: &'static str,
    pub ok: bool,
    pub checks: Vec<Check>,
    /// The home folder's spellings, which hold the user's name.
    #[serde(skip)]
    homes: [String; 2],
}

impl Report {
    pub fn new(platform: Platform, site: &Site) -> Self {
        Self {
            version: env!("CARGO_PKG_VERSION"),
            platform: if platform == Platform::MacOs { "macos" } else { "linux" },
            ok: true,
            checks: Vec::new(),
            homes: [&site.home, site.spelled_home()].map(printable),
        }
    }

    pub fn add(&mut self, group: &'static str, checks: impl IntoIterator<Item = Check>) {
        for mut check in checks {
            self.ok &= check.status != Status::Failed;
            for text in check.detail.iter_mut().chain(&mut check.fix) {
                *text = self.homes.iter().fold(text.clone(), |text, home| with_tilde(&text, home));
            }
            self.checks.push(Check { group, ..check });
        }
    }

    pub fn json(&self) -> Result<String, Failure> {
        serde_json::to_string_pretty(self).map(|json| json + "\n").map_err(Failure::failed)
    }

    pub fn text(&self) -> String {
        let mut text = format!("leash {}\n", self.version);
        for group in self.checks.chunk_by(|a, b| a.group == b.group) {
            text += &format!("\n{}\n", group[0].group);
            text.extend(group.iter().map(lines));
        }
        let count = |status| self.checks.iter().filter(|check| check.status == status).count();
        let [held, failed, unavailable] =
            [Status::Held, Status::Failed, Status::Unavailable].map(count);
        text + &format!("\n{held} held, {failed} failed, {unavailable} unavailable\n")
    }
}

/// What is well takes one line; what is not gets its cause and its fix below.
fn lines(check: &Check) -> String {
    const BELOW: &str = "\n                 ";
    let mut text = format!("  {:<13}{}", check.status.word(), check.name);
    if let Some(detail) = &check.detail {
        let is_well = matches!(check.status, Status::Held | Status::Note);
        text += if is_well { ": " } else { BELOW };
        text += &detail.replace('\n', BELOW);
    }
    if let Some(fix) = &check.fix {
        text += &format!("{BELOW}Fix: {fix}");
    }
    text + "\n"
}

/// Shortens each path in `text` that starts at `home`.
fn with_tilde(text: &str, home: &str) -> String {
    let home = home.trim_end_matches('/');
    let in_path = |c: char| c.is_alphanumeric() || "-_~".contains(c);
    let (mut short, mut done) = (String::new(), 0);
    for (at, _) in text.match_indices(home).filter(|_| !home.is_empty()) {
        let end = at + home.len();
        if !text[..at].ends_with(in_path) && !text[end..].starts_with(in_path) {
            short += &text[done..at];
            short.push('~');
            done = end;
        }
    }
    short + &text[done..]
}

#[cfg(test)]
mod tests {
    use super::with_tilde;

    #[test]
    fn only_whole_paths_from_the_home_folder_are_shortened() {
        let text = "/root/a, `/root`, /rootless and /var/root/a";
        assert_eq!(with_tilde(text, "/root/"), "~/a, `~`, /rootless and /var/root/a");
        assert_eq!(with_tilde(text, "/"), text);
    }
}
