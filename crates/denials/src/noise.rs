//! Refusals that are not worth telling anyone about.

use crate::Attempt;

const NOISE: &str = include_str!("../data/noise.txt");

/// Whether `data/noise.txt` lists the attempt.
pub fn is_noise(attempt: &Attempt) -> bool {
    let target = &attempt.target;
    let entries = NOISE.lines().filter_map(|line| line.split_once(' '));
    entries.filter(|(category, _)| ["any", attempt.category.word()].contains(category)).any(
        |(_, pattern)| match (pattern.strip_prefix('*'), pattern.strip_suffix('*')) {
            (Some(_), Some(_)) => target.contains(pattern.trim_matches('*')),
            (Some(end), _) => target.ends_with(end),
            (_, Some(start)) => target.starts_with(start),
            _ => target == pattern,
        },
    )
}
