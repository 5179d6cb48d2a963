//! The words after `leash config`.

use std::ffi::OsString;

use leash_config::{Edit, suggestion};
use leash_policy::text::printable;
use leash_policy::{Access, HostPattern};

use crate::failure::Failure;

pub const HELP: &str = "\
Usage: leash config show [--json] | path | edit
       leash config [--global] tool NAME allow|deny|ask
       leash config [--global] volume add HOST[:TARGET][:MODE] | remove HOST | disable HOST
       leash config [--global] env set KEY=VALUE | unset KEY
       leash config [--global] deny read|write|exec PATH [--remove]
       leash config [--global] host allow|deny|remove HOST

A change is saved for this project, or with --global for every project.
MODE is ro, rw (the default), rx or rwx.
";

const COMMANDS: [&str; 8] = ["show", "path", "edit", "tool", "volume", "env", "deny", "host"];
const FLAGS: [&str; 4] = ["--global", "--json", "--remove", "--help"];

pub enum Action {
    Help,
    Show { json: bool },
    Path,
    OpenEditor,
    Change(Edit),
}

/// Returns the action, and whether it is for every project.
pub fn parse(arguments: &[OsString]) -> Result<(Action, bool), Failure> {
    let (mut words, mut flags, mut flags_ended) = (Vec::new(), Vec::new(), false);
    for argument in arguments {
        let not_text = || format!("`{}` is not UTF-8, as config.toml is", printable(argument));
        match argument.to_str().ok_or_else(|| Failure::usage(not_text()))? {
            word if flags_ended || !word.starts_with('-') => words.push(word),
            "--" => flags_ended = true,
            "-h" | "--help" => return Ok((Action::Help, false)),
            flag if FLAGS.contains(&flag) => flags.push(flag),
            flag => return Err(unknown(flag, &FLAGS)),
        }
    }
    for (flag, command) in [("--json", "show"), ("--remove", "deny")] {
        if flags.contains(&flag) && words.first() != Some(&command) {
            return Err(Failure::usage(format!("{flag} only goes with `leash config {command}`")));
        }
    }
    let action = match words[..] {
        ["show"] => Action::Show { json: flags.contains(&"--json") },
        ["path"] => Action::Path,
        ["edit"] => Action::OpenEditor,
        _ => Action::Change(edit(&words, flags.contains(&"--remove"))?),
    };
    Ok((action, flags.contains(&"--global")))
}

fn edit(words: &[&str], remove: bool) -> Result<Edit, Failure> {
    let pattern =
        |text: &str| text.parse::<HostPattern>().map_err(|e| Failure::usage(e.to_string()));
    Ok(match *words {
        ["tool", name, decision] => {
            let allow = match decision {
                "allow" => Some(true),
                "deny" => Some(false),
                "ask" => None,
                _ => return Err(unknown(decision, &["allow", "deny", "ask"])),
            };
            Edit::SetAgent { name: name.into(), allow }
        }
        ["volume", "add", spec] => Edit::SetVolume(spec.parse()?),
        ["volume", "remove", host] => Edit::RemoveVolume { host: host.into() },
        ["volume", "disable", host] => Edit::DisableVolume { host: host.into() },
        ["volume", verb, _] => return Err(unknown(verb, &["add", "remove", "disable"])),
        ["env", "set", pair] => {
            let (name, value) = pair.split_once('=').ok_or_else(|| wrong_form("env"))?;
            Edit::SetVariable { name: name.into(), value: value.into() }
        }
        ["env", "unset", name] => Edit::UnsetVariable { name: name.into() },
        ["env", verb, _] => return Err(unknown(verb, &["set", "unset"])),
        ["deny", word, path] => match (Access::from_word(word), path.to_owned()) {
            (Some(access), path) if remove => Edit::RemoveDeny { access, path },
            (Some(access), path) => Edit::AddDeny { access, path },
            (None, _) => return Err(unknown(word, &["read", "write", "exec"])),
        },
        ["host", "allow", host] => Edit::AllowHost(pattern(host)?),
        ["host", "deny", host] => Edit::DenyHost(pattern(host)?),
        ["host", "remove", host] => Edit::RemoveHost(pattern(host)?),
        ["host", verb, _] => return Err(unknown(verb, &["allow", "deny", "remove"])),
        [command, ..] if COMMANDS.contains(&command) => return Err(wrong_form(command)),
        [command, ..] => return Err(unknown(command, &COMMANDS)),
        [] => return Err(Failure::usage(format!("say what to do\n\n{}", HELP.trim_end()))),
    })
}

fn unknown(word: &str, known: &[&str]) -> Failure {
    Failure::usage(format!("`{}` is not known here. {}", printable(word), suggestion(word, known)))
}

fn wrong_form(command: &str) -> Failure {
    let form = HELP.lines().find(|line| line.contains(&format!(" {command}"))).unwrap_or(HELP);
    Failure::usage(format!("write it as: {}", form.trim_start_matches("Usage:").trim()))
}
