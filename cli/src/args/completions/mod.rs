//! `--completions`. Each shell's script walks the words typed so far to find a key of
//! [`grammar::expected`], and the tables are filled in here.

mod grammar;

use leash_policy::text::printable;

use self::grammar::{Choice, Next};
use super::flags::SUBCOMMANDS;
use crate::failure::Failure;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shell {
    Bash,
    Zsh,
    Fish,
}

pub fn script(name: &str) -> Result<String, Failure> {
    let (shell, template) = match name {
        "bash" => (Shell::Bash, include_str!("leash.bash")),
        "zsh" => (Shell::Zsh, include_str!("leash.zsh")),
        "fish" => (Shell::Fish, include_str!("leash.fish")),
        _ => {
            let name = printable(name);
            return Err(Failure::usage(format!(
                "there are no completions for `{name}`. Use bash, zsh or fish"
            )));
        }
    };
    let arms: String =
        grammar::expected().iter().map(|(keys, next)| shell.arm(keys, next)).collect();
    Ok(template
        .replace("@SUBCOMMANDS@", &shell.any_of(&SUBCOMMANDS.map(|(word, _)| word)))
        .replace("@TAKES_VALUE@", &shell.any_of(&grammar::takes_value()))
        .replace("@ARMS@\n", &arms))
}

impl Shell {
    /// The pattern of a `case` that matches these words.
    fn any_of(self, words: &[impl AsRef<str>]) -> String {
        let quoted: Vec<_> = words.iter().map(|word| quote(word.as_ref())).collect();
        quoted.join(if self == Self::Fish { " " } else { " | " })
    }

    fn arm(self, keys: &[String], next: &Next) -> String {
        let action = match next {
            Next::Path => self.assign("kind", "path"),
            Next::Variable => self.assign("kind", "variable"),
            Next::OneOf(choices) => {
                let choices: Vec<_> = choices.iter().map(|choice| self.choice(choice)).collect();
                let list = choices.join(" ");
                self.assign("choices", &if self == Self::Fish { list } else { format!("({list})") })
            }
        };
        match self {
            Self::Fish => format!("        case {}\n            {action}\n", self.any_of(keys)),
            _ => format!("    {}) {action} ;;\n", self.any_of(keys)),
        }
    }

    fn assign(self, name: &str, value: &str) -> String {
        if self == Self::Fish { format!("set {name} {value}") } else { format!("{name}={value}") }
    }

    fn choice(self, (word, help): &Choice) -> String {
        match self {
            Self::Zsh if !help.is_empty() => quote(&format!("{word}:{help}")),
            Self::Fish if !help.is_empty() => format!("{}\\t{}", quote(word), quote(help)),
            _ => quote(word),
        }
    }
}

/// All three shells read this alike, so long as the text has no backslash.
fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
