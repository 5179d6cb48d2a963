//! `leash why`.

mod net;

use std::ffi::OsString;
use std::path::Path;

use leash_policy::Access;
use leash_policy::text::printable;
use leash_sandbox::internal::{Backend, Plan, resolve, why};

use crate::args::flags::nearest;
use crate::args::{self, Parsed};
use crate::failure::Failure;
use crate::worktree::Worktree;
use crate::{Program, output, request};

const USAGE: &str = "leash why [options] [directives] read|write|exec PATH | net HOST[:PORT]";

const HELP: &str = "
Says whether a run here would be allowed to do something, which rule decides, and which flag
would change that. It takes the options of a run. Exit status: 0 if allowed, 1 if denied.

Examples:
  leash why read ~/.ssh/id_ed25519
  leash why +w ~/notes write ~/notes/today.md
  leash why --allow-host '*.github.com' net api.github.com:443
  leash why write ~/.claude/settings.json -- claude     for a run of that command
";

pub fn main(words: &[OsString]) -> Result<i32, Failure> {
    let mut arguments = match args::parse(Program::Leash, words)? {
        Parsed::Print(_) => return output::print(&format!("Usage: {USAGE}\n{HELP}")).map(|()| 0),
        Parsed::Run(arguments) => arguments,
    };
    let (verb, target, command) = match &arguments.command[..] {
        [verb, target] => (verb.to_string_lossy().into_owned(), target.clone(), Vec::new()),
        [verb, target, dashes, command @ ..] if dashes == "--" => {
            (verb.to_string_lossy().into_owned(), target.clone(), command.to_vec())
        }
        _ => return Err(Failure::usage(format!("usage: {USAGE}"))),
    };
    let access = Access::from_word(&verb);
    if access.is_none() && verb != "net" {
        let hint = nearest(&verb, ["read", "write", "exec", "net"]);
        let hint = hint.map_or("Ask about read, write, exec or net".to_owned(), |word| {
            format!("Did you mean {word}?")
        });
        return Err(Failure::usage(format!("why: unknown action `{}`. {hint}", printable(&verb))));
    }
    arguments.command = command;

    let typed_at = request::site_outside_runs()?;
    let worktree = arguments
        .worktree
        .as_ref()
        .map(|name| Worktree::open(&typed_at, name, &arguments))
        .transpose()?;
    let site = typed_at.moved_to(worktree.as_ref().map_or(&typed_at.cwd, Worktree::path))?;
    let request = request::build(&arguments, &site, &typed_at)?;
    request.settings.warnings.iter().for_each(output::warn);
    let plan = resolve(&site, &request, Backend::native()?.platform())?;
    let mut answer = match access {
        Some(access) => about_path(&plan, access, Path::new(&target)),
        None => net::answer(&plan, &target)?,
    };
    let project = request.settings.project.as_ref();
    answer.details.extend(
        project.map(|entry| ("project", format!("{} ({})", printable(&entry.key), entry.origin))),
    );
    output::print(&answer.to_string())?;
    Ok((!answer.allowed).into())
}

struct Answer {
    allowed: bool,
    question: String,
    details: Vec<(&'static str, String)>,
}

impl std::fmt::Display for Answer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        writeln!(f, "{}: {}", if self.allowed { "allowed" } else { "denied" }, self.question)?;
        self.details
            .iter()
            .try_for_each(|(label, text)| writeln!(f, "  {:<10}{text}", format!("{label}:")))
    }
}

fn about_path(plan: &Plan, access: Access, path: &Path) -> Answer {
    let found = why(plan, access, path);
    let change = if found.allowed { "to deny" } else { "to allow" };
    let details = [
        ("rule", Some(found.rule)),
        ("from", found.origin),
        (change, Some(found.change)),
        ("note", found.note),
    ];
    Answer {
        allowed: found.allowed,
        question: format!("{access} {}", printable(&found.path)),
        details: details.into_iter().filter_map(|(label, text)| Some((label, text?))).collect(),
    }
}
