//! What the targets share.

use std::fmt::Display;

/// Fails if a message could drive a terminal or forge a line.
#[track_caller]
pub fn assert_plain(message: impl Display) {
    let message = message.to_string();
    assert!(!message.contains(char::is_control), "{message:?}");
}
