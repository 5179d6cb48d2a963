//! What can be done to a path.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use serde::{Deserialize, Serialize};

/// One thing that a command can do to a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    Read,
    Write,
    Exec,
    /// Create, or connect to, a Unix socket.
    Connect,
}

impl Access {
    pub const ALL: [Self; 4] = [Self::Read, Self::Write, Self::Exec, Self::Connect];

    /// Parses the words that users type: `read`, `write` and `exec`.
    pub fn from_word(word: &str) -> Option<Self> {
        [Self::Read, Self::Write, Self::Exec].into_iter().find(|access| access.word() == word)
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Exec => "exec",
            Self::Connect => "connect",
        }
    }

    /// The letter of the directives that grant and deny this access.
    pub fn letter(self) -> char {
        match self {
            Self::Read => 'r',
            Self::Write | Self::Connect => 'w',
            Self::Exec => 'x',
        }
    }

    /// Everything that `+r`, `+w` or `+x` gives.
    pub fn granted(self) -> Rights {
        match self {
            Self::Read => Rights::READ,
            Self::Write | Self::Connect => Rights::READ | Rights::WRITE | Rights::CONNECT,
            Self::Exec => Rights::READ | Rights::EXEC,
        }
    }
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.word())
    }
}

/// A set of [`Access`] values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Rights(u8);

impl Rights {
    pub const NONE: Self = Self(0);
    pub const READ: Self = Self(1 << Access::Read as u8);
    pub const WRITE: Self = Self(1 << Access::Write as u8);
    pub const EXEC: Self = Self(1 << Access::Exec as u8);
    pub const CONNECT: Self = Self(1 << Access::Connect as u8);
    pub const ALL: Self = Self(0b1111);

    pub fn has(self, access: Access) -> bool {
        !(self & access.into()).is_empty()
    }

    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    pub fn iter(self) -> impl Iterator<Item = Access> {
        Access::ALL.into_iter().filter(move |access| self.has(*access))
    }
}

impl From<Access> for Rights {
    fn from(access: Access) -> Self {
        Self(1 << access as u8)
    }
}

impl FromIterator<Access> for Rights {
    fn from_iter<I: IntoIterator<Item = Access>>(accesses: I) -> Self {
        accesses.into_iter().fold(Self::NONE, |rights, access| rights | access.into())
    }
}

impl BitOr for Rights {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Rights {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for Rights {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Rights {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// Lists the accesses in words: `read, write`.
impl fmt::Display for Rights {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.iter().map(Access::word).collect::<Vec<_>>().join(", "))
    }
}
