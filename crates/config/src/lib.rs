//! Reads, layers and edits `config.toml`.
