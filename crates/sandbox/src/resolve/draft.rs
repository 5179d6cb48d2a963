//! A plan under construction. Every rule enters through here, so that none skips the link checks.

use std::fs;
use std::path::{Path, PathBuf};

use leash_policy::{Alias, Extent, Link, Origin, Platform, Rights, Rule, Tier};

use super::exposure::Exposure;
use crate::paths::{Kind, Paths, Resolved};
use crate::plan::Creation;
use crate::site::{Site, Variables};

const TYPICAL_RULES: usize = 400;

pub(crate) struct Draft<'a> {
    pub site: &'a Site,
    pub platform: Platform,
    pub paths: Paths,
    pub rules: Vec<Rule>,
    pub links: Vec<Link>,
    pub aliases: Vec<Alias>,
    pub environment: Variables,
    pub creations: Vec<Creation>,
    pub warnings: Vec<String>,
    pub keychain: bool,
    pub exposure: Exposure<'a>,
    /// Paths that an earlier attempt could not create.
    unmakeable: Vec<PathBuf>,
}

impl<'a> Draft<'a> {
    pub fn new(site: &'a Site, platform: Platform, unmakeable: Vec<PathBuf>) -> Self {
        let mut paths = Paths::with_capacity(TYPICAL_RULES);
        let exposure = Exposure::new(site, &paths.resolve(site.spelled_home()));
        Self {
            site,
            platform,
            paths,
            rules: Vec::with_capacity(TYPICAL_RULES),
            links: Vec::new(),
            aliases: Vec::new(),
            environment: Variables::new(),
            creations: Vec::new(),
            warnings: Vec::new(),
            keychain: false,
            exposure,
            unmakeable,
        }
    }

    /// Grants a path that the user did not name, unless it is absent, holds the home folder, or
    /// is reached through a suspect link. Seatbelt can grant what doesn't exist yet.
    pub fn offer(&mut self, path: &Path, rights: Rights, origin: Origin) -> Option<&mut Rule> {
        let found = self.paths.resolve(path);
        self.offer_found(found, rights, origin)
    }

    pub fn offer_found(
        &mut self,
        found: Resolved,
        rights: Rights,
        origin: Origin,
    ) -> Option<&mut Rule> {
        let usable = found.kind.exists() || self.platform == Platform::MacOs;
        (usable && self.is_safe(&found)).then(|| self.grant(found, rights, origin))
    }

    /// [`offer`](Self::offer) for every name that starts with the path's last part. Linux can only
    /// grant the path itself.
    pub fn offer_prefix(&mut self, path: &Path, rights: Rights, origin: Origin) {
        if self.platform == Platform::Linux {
            self.offer(path, rights, origin);
        } else if let Some(found) = self.resolve_folder_of(path)
            && let Some(rule) = self.offer_found(found, rights, origin)
        {
            rule.extent = Extent::Prefix;
        }
    }

    /// Grants a path as it was resolved, with no checks.
    pub fn grant(&mut self, found: Resolved, rights: Rights, origin: Origin) -> &mut Rule {
        // What a planted link leads to has not been named by anyone.
        let named = found.links.iter().all(|(link, _)| !self.exposure.covers(link));
        let rule = self.add(Tier::Grant, found, rights, origin);
        rule.lifts_guards = named;
        rule
    }

    /// Adds a restriction. The path need not exist.
    pub fn restrict(&mut self, tier: Tier, path: &Path, rights: Rights, origin: Origin) {
        let found = self.paths.resolve(path);
        // A read-only mount would not stop a connection.
        let hide = found.kind == Kind::Socket && self.platform == Platform::Linux;
        let rights = if hide && rights == Rights::WRITE { Rights::ALL } else { rights };
        self.add(tier, found, rights, origin);
    }

    /// Guards every name that starts with the path's last part.
    pub fn guard_prefix(&mut self, path: &Path, rights: Rights, origin: Origin) {
        let Some(found) = self.resolve_folder_of(path) else { return };
        if self.platform == Platform::Linux {
            for entry in entries_with_prefix(&found.path) {
                self.restrict(Tier::Guard, &entry, rights, origin.clone());
            }
        }
        self.add(Tier::Guard, found, rights, origin).extent = Extent::Prefix;
    }

    /// Has an absent path created before the launch, so that it can be granted or covered.
    pub fn create(&mut self, path: &Path, kind: Kind, mode: u32) -> Option<&mut Creation> {
        let found = self.paths.resolve(path);
        if found.kind != Kind::Absent
            || !self.is_safe(&found)
            || self.unmakeable.contains(&found.path)
        {
            return None;
        }
        self.paths.assume(&found.path, kind);
        self.creations.push(Creation { path: found.path, kind, mode, provisional: false });
        self.creations.last_mut()
    }

    /// Lets the command follow the links on the way to `found`.
    pub fn keep_links(&mut self, found: &Resolved, restricted: bool) {
        let links = found.links.iter().cloned();
        self.links.extend(links.map(|(path, target)| Link { path, target, restricted }));
    }

    fn is_safe(&self, found: &Resolved) -> bool {
        !self.site.holds_home(&found.path) && self.exposure.suspect_link(found).is_none()
    }

    fn add(&mut self, tier: Tier, found: Resolved, rights: Rights, origin: Origin) -> &mut Rule {
        self.keep_links(&found, tier != Tier::Grant);
        let number = self.rules.len();
        self.rules.push(Rule::new(tier, found.path, rights, origin));
        &mut self.rules[number]
    }

    /// Resolves all but the last part, which is a prefix and not a name.
    fn resolve_folder_of(&mut self, path: &Path) -> Option<Resolved> {
        let mut found = self.paths.resolve(path.parent()?);
        found.path.push(path.file_name()?);
        found.kind = Kind::Absent;
        Some(found)
    }
}

/// The entries beside `prefix` whose names start with its last part.
pub(crate) fn entries_with_prefix(prefix: &Path) -> Vec<PathBuf> {
    let start = prefix.as_os_str().as_encoded_bytes();
    let entries = prefix.parent().and_then(|folder| fs::read_dir(folder).ok());
    let paths = entries.into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| path.as_os_str().as_encoded_bytes().starts_with(start)).collect()
}
