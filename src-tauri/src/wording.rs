//! The app's sentences. Every name in them has been made printable.

use std::path::Path;

use leash_denials::link::Question;
use leash_denials::{Category, Denial, Mute, RunInfo, Suggestion};
use leash_policy::text::{printable, short_path};
use leash_policy::{Access, Origin, Platform};
use leash_sandbox::internal::{Site, agents};

pub const NEXT_RUN: &str = "It applies from the next run.";
pub const AT_ONCE: &str = "It applies at once.";

const NAME_CHARACTERS: usize = 40;

/// Cuts the middle out of a long text, since both ends of a path matter.
pub fn shorten(text: &str, limit: usize) -> String {
    let length = text.chars().count();
    if length <= limit {
        return text.to_owned();
    }
    let head = (limit - 1) / 2;
    let tail = text.chars().skip(length - (limit - 1 - head));
    text.chars().take(head).chain(['…']).chain(tail).collect()
}

pub fn command(info: &RunInfo) -> String {
    shorten(&printable(info.name()), NAME_CHARACTERS)
}

pub fn project(folder: &Path, home: &Path) -> String {
    let name = folder.file_name().filter(|_| folder != home);
    shorten(&name.map_or_else(|| short_path(folder, home), printable), NAME_CHARACTERS)
}

/// `in app`, or `in all projects`.
pub fn place(folder: Option<&Path>, home: &Path) -> String {
    format!("in {}", folder.map_or_else(|| "all projects".into(), |folder| project(folder, home)))
}

/// A denial's target, which may be a path.
pub fn target(target: &str, home: &Path) -> String {
    if target.starts_with('/') { short_path(Path::new(target), home) } else { printable(target) }
}

/// A sentence from the shared crates, with `~` for the home folder in its paths.
pub fn from_home(sentence: &str, home: &Path) -> String {
    let prefix = format!("{}/", printable(home));
    let word = |word: &str| {
        let (lead, rest) = word.split_at(word.len() - word.trim_start_matches(['(', '`']).len());
        rest.strip_prefix(&prefix).map_or_else(|| word.to_owned(), |rest| format!("{lead}~/{rest}"))
    };
    let line = |line: &str| printable(line).split(' ').map(word).collect::<Vec<_>>().join(" ");
    sentence.lines().map(line).collect::<Vec<_>>().join("\n")
}

/// There is one config file, so its folder goes without saying.
pub fn origin(origin: &Origin) -> String {
    match origin {
        Origin::Config { line, .. } => format!("config.toml, line {line}"),
        other => other.to_string(),
    }
}

/// What follows "was blocked from".
pub fn attempt(category: Category) -> &'static str {
    match category {
        Category::Read => "reading",
        Category::Write => "writing",
        Category::Exec => "running",
        Category::Network => "connecting to",
        Category::Mach => "using the service",
        Category::Ipc | Category::Other => "using",
    }
}

pub fn denial(denial: &Denial, home: &Path) -> String {
    format!("{} {}", attempt(denial.category), target(&denial.target, home))
}

/// All that a grant gives: `reading and writing ~/data`.
pub fn grant(grant: &Suggestion, home: &Path) -> String {
    match grant {
        Suggestion::Path { access, path } => {
            let verbs = match access {
                Access::Read => "reading",
                Access::Write | Access::Connect => "reading and writing",
                Access::Exec => "reading and running",
            };
            format!("{verbs} {}", short_path(path, home))
        }
        Suggestion::Host { host } => format!("connecting to {}", printable(host)),
    }
}

pub fn mute(mute: &Mute, home: &Path) -> String {
    let (what, place) = (target(&mute.target, home), place(mute.project.as_deref(), home));
    format!("{} {what} {place}", attempt(mute.category))
}

pub struct Asking {
    pub title: String,
    pub detail: String,
}

pub fn question(info: &RunInfo, question: &Question, site: &Site) -> Asking {
    let home = &site.home;
    let place = place(Some(&info.project), home);
    match question {
        Question::Folders { agent, folders } => {
            let mut things: Vec<_> = folders.iter().map(|path| short_path(path, home)).collect();
            let offer = Platform::HOST.and_then(|platform| agents::offer(site, agent, platform));
            if offer.is_some_and(|offer| offer.keychain) {
                things.push("your Keychain".to_owned());
            }
            Asking {
                title: format!("Let {} use its own folders {place}?", printable(agent)),
                detail: format!("It would get {}, for its log-in and settings.", list(&things)),
            }
        }
        Question::Host { host } => Asking {
            title: format!("Let {} connect to {}?", command(info), printable(host)),
            detail: format!("The connection is waiting {place}. No answer in a minute means no."),
        },
    }
}

fn list(things: &[String]) -> String {
    match things {
        [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => things.concat(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_text_loses_its_middle_and_no_character_is_split() {
        assert_eq!(shorten("~/données/é.txt", 15), "~/données/é.txt");
        assert_eq!(shorten("~/données/é.txt", 11), "~/don…é.txt");
    }

    #[test]
    fn names_cannot_forge_lines_or_reorder_text() {
        let home = Path::new("/home/me");
        assert_eq!(target("/home/me/a\nb\u{202e}", home), r"~/a\nb\u{202e}");
        assert_eq!(project(Path::new("/src/a\x1b[2J"), home), r"a\u{1b}[2J");
    }

    #[test]
    fn only_whole_paths_are_shortened_to_the_home_folder() {
        let sentence = "deny on /home/me/a, not /mnt/home/me/a or /home/mel/a (/home/me/c:3)";
        let expected = "deny on ~/a, not /mnt/home/me/a or /home/mel/a (~/c:3)";
        assert_eq!(from_home(sentence, Path::new("/home/me")), expected);
    }

    #[test]
    fn the_home_folder_and_the_root_have_names_as_projects() {
        let home = Path::new("/home/me");
        assert_eq!(place(Some(home), home), "in ~");
        assert_eq!(place(Some(Path::new("/")), home), "in /");
    }
}
