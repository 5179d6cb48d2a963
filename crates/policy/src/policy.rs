//! The resolved policy, and the only rule engine.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};

use crate::resolved::{ancestors, parent};
use crate::{Access, Extent, NetworkPolicy, Rights, Rule, Tier};

/// The most path rules that one run may have.
pub const MAX_RULES: usize = 4096;

/// The kernel that a policy is meant for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    MacOs,
    Linux,
}

impl Platform {
    /// The platform that this program runs on, if Leash supports it.
    pub const HOST: Option<Self> = if cfg!(target_os = "macos") {
        Some(Self::MacOs)
    } else if cfg!(target_os = "linux") {
        Some(Self::Linux)
    } else {
        None
    };
}

/// A symbolic link on the way to a rule's path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Link {
    pub path: PathBuf,
    /// The link's text.
    pub target: PathBuf,
    /// It leads to a restricted path, so replacing it would get round the restriction.
    pub restricted: bool,
}

/// A second place at which Linux shows a volume.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alias {
    pub target: PathBuf,
    pub host: PathBuf,
    /// The volume's mode, which caps what can be done at the target.
    pub rights: Rights,
}

/// The answer to one question, and the rule that gave it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decision<'a> {
    pub allowed: bool,
    /// `None` means that nothing grants the access.
    pub rule: Option<&'a Rule>,
}

/// Everything that one run may reach.
#[derive(Clone, Debug)]
pub struct Policy {
    platform: Platform,
    rules: Vec<Rule>,
    /// Rule numbers by path, so that a decision costs the path's depth and not the rule count.
    by_path: HashMap<Vec<u8>, Vec<usize>>,
    prefixes: Vec<usize>,
    pub links: Vec<Link>,
    pub aliases: Vec<Alias>,
    pub network: NetworkPolicy,
    /// Whether the macOS Keychain's services can be reached.
    pub keychain: bool,
}

impl Policy {
    pub fn new(platform: Platform, rules: Vec<Rule>, network: NetworkPolicy) -> Self {
        let mut by_path = HashMap::<_, Vec<_>>::with_capacity(rules.len());
        let mut prefixes = Vec::new();
        for (number, rule) in rules.iter().enumerate() {
            match rule.extent {
                Extent::Prefix => prefixes.push(number),
                _ => by_path.entry(key(platform, &rule.path).into()).or_default().push(number),
            }
        }
        let (links, aliases) = (Vec::new(), Vec::new());
        Self { platform, rules, by_path, prefixes, links, aliases, network, keychain: false }
    }

    pub fn platform(&self) -> Platform {
        self.platform
    }

    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    /// Whether the command may do `access` to `path`, which must be absolute and resolved.
    pub fn decide(&self, access: Access, path: &Path) -> Decision<'_> {
        let (host_path, cap) = self.unalias(path);
        let decision = self.judge(access, &self.rules_at(&host_path));
        if decision.allowed && !cap.has(access) {
            return Decision { allowed: false, rule: None };
        }
        decision
    }

    /// Every access that [`decide`](Self::decide) allows at `path`.
    pub fn rights(&self, path: &Path) -> Rights {
        let (host_path, cap) = self.unalias(path);
        let rules = self.rules_at(&host_path);
        cap.iter().filter(|access| self.judge(*access, &rules).allowed).collect()
    }

    /// The rights that a folder hands down to what is in it.
    pub fn rights_below(&self, path: &Path) -> Rights {
        let (host_path, cap) = self.unalias(path);
        let mut rules = self.rules_at(&host_path);
        rules.retain(|rule| rule.extent != Extent::Entry);
        cap.iter().filter(|access| self.judge(*access, &rules).allowed).collect()
    }

    /// The host's name for a path that may lie under a volume's target.
    pub fn host_path<'p>(&self, path: &'p Path) -> Cow<'p, Path> {
        self.unalias(path).0
    }

    /// The rules that reach a host path, the deepest first.
    pub fn rules_at(&self, path: &Path) -> Vec<&Rule> {
        let full = key(self.platform, path);
        let mut found = Vec::new();
        let mut consider = |numbers: &[usize]| {
            let rules = numbers.iter().map(|number| &self.rules[*number]);
            found.extend(rules.filter(|rule| self.covers(rule, path)));
        };
        consider(&self.prefixes);
        ancestors(OsStr::from_bytes(&full).as_ref())
            .filter_map(|folder| self.by_path.get(folder.as_os_str().as_bytes()))
            .for_each(|numbers| consider(numbers));
        found
    }

    /// Whether `rule` reaches `path`.
    pub fn covers(&self, rule: &Rule, path: &Path) -> bool {
        self.reaches(&rule.path, rule.extent, path)
            && !rule.except.as_ref().is_some_and(|left| self.reaches(left, Extent::Tree, path))
    }

    /// Whether `guard` gives way to `grant` for `access`, wherever that grant reaches.
    pub fn lifts(&self, grant: &Rule, guard: &Rule, access: Access) -> bool {
        guard.tier == Tier::Guard
            && grant.lifts_guards
            && grant.rights.has(access)
            && self.covers(guard, &grant.path)
    }

    /// Paths in writable folders that must keep their names. Moving one would carry a restricted
    /// path out from under its rule, in this run or the next.
    pub fn pinned<'a>(&'a self) -> BTreeSet<&'a Path> {
        let mut writable = HashMap::with_capacity(self.rules.len());
        let mut is_writable = |path: &'a Path| {
            *writable
                .entry(path.as_os_str())
                .or_insert_with(|| self.decide(Access::Write, path).allowed)
        };
        let restricted = self.rules.iter().filter(|rule| rule.tier != Tier::Grant);
        let restricted = restricted.filter_map(|rule| match rule.extent {
            Extent::Prefix => Some((rule.path.parent()?, false)),
            _ => Some((&*rule.path, rule.tier == Tier::Guard)),
        });
        let links = self.links.iter().filter(|link| link.restricted);
        let (mut pinned, mut seen) = (BTreeSet::new(), HashSet::with_capacity(self.rules.len()));
        for (path, is_guard) in restricted.chain(links.map(|link| (&*link.path, false))) {
            // A guard that has given way to `+w` is gone: git replaces such files by renaming.
            if is_guard && parent(path).is_some_and(&mut is_writable) && is_writable(path) {
                continue;
            }
            for step in ancestors(path).take_while(|step| seen.insert(step.as_os_str())) {
                if parent(step).is_some_and(&mut is_writable) {
                    pinned.insert(step);
                }
            }
        }
        pinned
    }

    fn judge<'a>(&self, access: Access, rules: &[&'a Rule]) -> Decision<'a> {
        let grants = || {
            rules.iter().copied().filter(|rule| rule.tier == Tier::Grant && rule.rights.has(access))
        };
        let restriction = rules
            .iter()
            .copied()
            .filter(|rule| rule.blocks(self.platform).has(access))
            .filter(|rule| !grants().any(|grant| self.lifts(grant, rule, access)))
            .min_by_key(|rule| rule.tier);
        match restriction {
            Some(_) => Decision { allowed: false, rule: restriction },
            None => {
                let rule = grants().next();
                Decision { allowed: rule.is_some(), rule }
            }
        }
    }

    fn unalias<'p>(&self, path: &'p Path) -> (Cow<'p, Path>, Rights) {
        let below = |alias: &'_ Alias| path.strip_prefix(&alias.target).ok();
        let nearest = self
            .aliases
            .iter()
            .filter_map(|alias| Some((alias, below(alias)?)))
            .min_by_key(|(_, rest)| rest.as_os_str().len());
        match nearest {
            Some((alias, rest)) => {
                (Cow::Owned(alias.host.iter().chain(rest).collect()), alias.rights)
            }
            None => (Cow::Borrowed(path), Rights::ALL),
        }
    }

    fn reaches(&self, root: &Path, extent: Extent, path: &Path) -> bool {
        let root = root.as_os_str().as_encoded_bytes();
        let Some((start, rest)) = path.as_os_str().as_encoded_bytes().split_at_checked(root.len())
        else {
            return false;
        };
        let same = match self.platform {
            Platform::MacOs => start == root || start.eq_ignore_ascii_case(root),
            Platform::Linux => start == root,
        };
        same && match extent {
            Extent::Entry => rest.is_empty(),
            Extent::Tree => rest.is_empty() || rest[0] == b'/' || root == b"/",
            Extent::Prefix => true,
        }
    }
}

/// macOS volumes ignore case by default, and Seatbelt follows them.
fn key(platform: Platform, path: &Path) -> Cow<'_, [u8]> {
    let bytes = path.as_os_str().as_encoded_bytes();
    match platform {
        Platform::MacOs => Cow::Owned(bytes.to_ascii_lowercase()),
        Platform::Linux => Cow::Borrowed(bytes),
    }
}
