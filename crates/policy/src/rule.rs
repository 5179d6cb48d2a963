//! One rule about one path.

use std::fmt;
use std::path::PathBuf;

use crate::{Access, Origin, Platform, Rights, text};

/// How strong a rule is, strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Tier {
    /// Leash's own files. Nothing lifts this.
    Own,
    /// The user's deny. It beats every grant.
    Deny,
    /// Beats a broad grant, and gives way to one that names the path or something inside it.
    Guard,
    Grant,
}

/// Which paths a rule reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extent {
    /// The path and everything below it.
    Tree,
    /// The path alone.
    Entry,
    /// Every path that starts with these bytes, such as `~/.claude.json.lock` for `~/.claude.json`.
    Prefix,
}

/// A grant, or a restriction of one of three strengths.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rule {
    pub tier: Tier,
    /// Absolute, with symbolic links resolved and no trailing slash.
    pub path: PathBuf,
    pub extent: Extent,
    /// What is granted or restricted.
    pub rights: Rights,
    pub origin: Origin,
    /// Whether a grant lifts the guards around its path. One that nobody chose does not.
    pub lifts_guards: bool,
    /// A folder that a grant leaves out: the home folder, when it lies under `/tmp`.
    pub except: Option<PathBuf>,
}

impl Rule {
    /// A rule for a path and everything below it.
    pub fn new(tier: Tier, path: impl Into<PathBuf>, rights: Rights, origin: Origin) -> Self {
        let (extent, lifts_guards) = (Extent::Tree, tier == Tier::Grant);
        Self { tier, path: path.into(), extent, rights, origin, lifts_guards, except: None }
    }

    /// What a restriction really stops, which can be more than it names.
    pub fn blocks(&self, platform: Platform) -> Rights {
        let hides = self.rights.has(Access::Read);
        match platform {
            _ if self.tier == Tier::Grant => Rights::NONE,
            // Linux hides a path by mounting over it, which leaves nothing to write to.
            Platform::Linux if hides => Rights::ALL,
            Platform::Linux => self.rights,
            Platform::MacOs if hides => self.rights | Rights::EXEC | Rights::CONNECT,
            Platform::MacOs if self.rights.has(Access::Write) => self.rights | Rights::CONNECT,
            Platform::MacOs => self.rights,
        }
    }
}

/// Says what the rule does, without its origin: `deny read on /src/app/.env`.
impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = match self.tier {
            Tier::Own => "always deny",
            Tier::Deny => "deny",
            Tier::Guard => "guard against",
            Tier::Grant => "allow",
        };
        let star = if self.extent == Extent::Prefix { "*" } else { "" };
        write!(f, "{verb} {} on {}{star}", self.rights, text::printable(&self.path))
    }
}
