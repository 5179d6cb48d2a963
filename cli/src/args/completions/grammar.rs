//! What may be typed where.

use leash_policy::NetworkMode;
use leash_sandbox::internal::agents;

use crate::args::flags::{DIRECTIVES, FLAGS, Flag, Name, SUBCOMMANDS};

/// A word, and its help if it has any.
pub type Choice = (&'static str, &'static str);

pub enum Next {
    OneOf(Vec<Choice>),
    Path,
    /// The name of a variable in the user's environment.
    Variable,
}

const HELP: Choice = ("--help", "Print the help");
const JSON: Choice = ("--json", "Print JSON");

/// The options whose next word is their value.
pub fn takes_value() -> Vec<&'static str> {
    let flags = FLAGS.iter().filter(|flag| flag.value.is_some()).flat_map(spellings);
    flags.chain(DIRECTIVES.map(|(directive, _)| directive)).chain(["--from"]).collect()
}

/// What comes next, by key. A key is an option that awaits its value, the bare words so far
/// (`config volume`), or `options` and the program or subcommand. Other keys get no offer.
pub fn expected() -> Vec<(Vec<String>, Next)> {
    let mut table = Vec::new();
    let mut add = |keys: &[&str], next| {
        table.push((keys.iter().map(|key| key.to_string()).collect(), next));
    };
    let words = |words: &[&'static str]| Next::OneOf(words.iter().map(|w| (*w, "")).collect());

    add(&DIRECTIVES.map(|(directive, _)| directive), Next::Path);
    for flag in &FLAGS {
        let next = match flag.name {
            Name::Network => words(&NetworkMode::ALL.map(NetworkMode::word)),
            Name::Completions => words(&["bash", "zsh", "fish"]),
            Name::Volume | Name::TraceFile => Next::Path,
            Name::ProxyEnv => Next::Variable,
            _ => continue,
        };
        add(&[flag.long], next);
    }
    add(&["options leash-trace"], run_options(|_| true));
    add(&["options leash", "options why"], run_options(|flag| flag.name != Name::TraceFile));
    add(&["leash"], Next::OneOf(SUBCOMMANDS.to_vec()));

    add(&["why"], words(&["read", "write", "exec", "net"]));
    add(&["why read", "why write", "why exec"], Next::Path);

    let global = ("--global", "Change the settings of every project");
    add(
        &["options config"],
        Next::OneOf(vec![global, JSON, ("--remove", "Remove the deny"), HELP]),
    );
    add(&["config"], words(&["show", "path", "edit", "tool", "volume", "env", "deny", "host"]));
    add(&["config tool"], words(agents::NAMES));
    for name in agents::NAMES {
        add(&[&format!("config tool {name}")], words(&["allow", "deny", "ask"]));
    }
    add(&["config volume"], words(&["add", "remove", "disable"]));
    add(&["config volume add", "config volume remove", "config volume disable"], Next::Path);
    add(&["config env"], words(&["set", "unset"]));
    add(&["config deny"], words(&["read", "write", "exec"]));
    add(&["config deny read", "config deny write", "config deny exec"], Next::Path);
    add(&["config host"], words(&["allow", "deny", "remove"]));

    let (review, from) = (("--review", "Offer each grant"), ("--from", "Read a saved macOS log"));
    add(&["denials", "options denials"], Next::OneOf(vec![JSON, review, from, HELP]));
    add(&["--from"], Next::Path);
    add(&["doctor", "options doctor"], Next::OneOf(vec![JSON, HELP]));
    table
}

fn run_options(wanted: impl Fn(&&Flag) -> bool) -> Next {
    let choices = |flag: &'static Flag| spellings(flag).map(|word| (word, flag.help));
    Next::OneOf(FLAGS.iter().filter(wanted).flat_map(choices).chain(DIRECTIVES).collect())
}

fn spellings(flag: &Flag) -> impl Iterator<Item = &'static str> + use<> {
    flag.short.into_iter().chain([flag.long])
}
