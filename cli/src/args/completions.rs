//! `--completions`.

use crate::failure::Failure;

pub fn script(shell: &str) -> Result<String, Failure> {
    Err(Failure::usage(format!(
        "there are no completions for {}",
        leash_policy::text::printable(shell)
    )))
}
