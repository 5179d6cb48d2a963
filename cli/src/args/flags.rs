//! The options, once, for the parser, the help and the completions.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Name {
    NoNetwork,
    Network,
    AllowHost,
    DenyHost,
    Env,
    ProxyEnv,
    Volume,
    Worktree,
    NoInteractive,
    NoConfig,
    PrintProfile,
    TraceFile,
    Help,
    Version,
    Completions,
}

#[derive(Debug)]
pub struct Flag {
    pub name: Name,
    pub short: Option<&'static str>,
    pub long: &'static str,
    /// What its value is called, if it takes one.
    pub value: Option<&'static str>,
    pub help: &'static str,
}

const fn flag(
    name: Name,
    short: &'static str,
    long: &'static str,
    value: &'static str,
    help: &'static str,
) -> Flag {
    const fn given(text: &'static str) -> Option<&'static str> {
        if text.is_empty() { None } else { Some(text) }
    }
    Flag { name, short: given(short), long, value: given(value), help }
}

#[rustfmt::skip]
pub const FLAGS: [Flag; 15] = [
    flag(Name::NoNetwork, "", "--no-network", "", "No network at all, not even loopback"),
    flag(Name::Network, "", "--network", "MODE", "open (the default), ask, allowlist, local or off"),
    flag(Name::AllowHost, "", "--allow-host", "HOST[:PORT]", "Allow only the named hosts; *.x.com covers subdomains"),
    flag(Name::DenyHost, "", "--deny-host", "HOST[:PORT]", "Deny a host, whatever is allowed"),
    flag(Name::Env, "-e", "--env", "KEY=VALUE", "Set a variable"),
    flag(Name::ProxyEnv, "", "--proxy-env", "NAME", "Forward a variable of yours"),
    flag(Name::Volume, "", "--volume", "HOST[:TARGET][:MODE]", "Add a volume: ro, rw (the default), rx or rwx"),
    flag(Name::Worktree, "", "--worktree", "NAME", "Run in a git worktree beside the repository"),
    flag(Name::NoInteractive, "-I", "--no-interactive", "", "Never prompt"),
    flag(Name::NoConfig, "", "--no-config", "", "Ignore config.toml"),
    flag(Name::PrintProfile, "", "--print-profile", "", "Print the Seatbelt profile, and run nothing"),
    flag(Name::TraceFile, "", "--trace-file", "PATH", "leash-trace only: where denials go; - is stderr"),
    flag(Name::Help, "-h", "--help", "", "Print this help"),
    flag(Name::Version, "", "--version", "", "Print the version"),
    flag(Name::Completions, "", "--completions", "SHELL", "Print completions for bash, zsh or fish"),
];

/// Each directive, with its help.
pub const DIRECTIVES: [(&str, &str); 6] = [
    ("+r", "Allow reading"),
    ("+w", "Allow reading and writing, or connecting to a socket"),
    ("+x", "Allow reading and executing"),
    ("-r", "Deny reading, whatever is allowed"),
    ("-w", "Deny writing, whatever is allowed"),
    ("-x", "Deny executing, whatever is allowed"),
];

/// The words that are subcommands when they come first, with their help. The list is closed: a
/// fifth would take over someone's command.
pub const SUBCOMMANDS: [(&str, &str); 4] = [
    ("why", "Say whether something is allowed, and by which rule"),
    ("config", "Show or change the settings"),
    ("denials", "List and review what the latest watched run was refused"),
    ("doctor", "Check that the sandbox holds on this machine"),
];

/// The known word that `typed` was probably meant to be.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let bare = |word: &str| word.trim_start_matches('-').to_lowercase();
    let scored =
        known.into_iter().map(|word| (strsim::jaro_winkler(&bare(typed), &bare(word)), word));
    scored
        .filter(|(score, _)| *score > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, word)| word)
}
