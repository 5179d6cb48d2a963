//! Resolves paths as the kernel will, remembering the links on the way.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileTypeExt;
use std::path::{Component, Path, PathBuf};

use foldhash::HashMap;
use leash_policy::resolved::parent;

/// The kernel's own limit on links in one path.
const MAX_LINKS: usize = 40;

/// What is at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Folder,
    File,
    Socket,
    Absent,
    /// A folder on the way can't be searched, or the links form a loop.
    Unknown,
}

impl Kind {
    pub fn exists(self) -> bool {
        !matches!(self, Self::Absent | Self::Unknown)
    }
}

/// A path with no links or `..` left in it.
#[derive(Clone, Debug)]
pub struct Resolved {
    pub path: PathBuf,
    pub kind: Kind,
    /// Each link that was followed, with its text.
    pub links: Vec<(PathBuf, PathBuf)>,
}

#[derive(Clone, Debug)]
enum Entry {
    Plain(Kind),
    Link(PathBuf),
}

/// Looks at each path once: presets share most of their folders, and most are absent.
#[derive(Clone, Debug, Default)]
pub struct Paths {
    seen: HashMap<OsString, Entry>,
    #[cfg(target_os = "macos")]
    spellings: HashMap<OsString, Option<PathBuf>>,
}

impl Paths {
    pub fn with_capacity(count: usize) -> Self {
        let mut paths = Self::default();
        paths.seen.reserve(count);
        paths
    }

    /// Resolves an absolute path. The part that does not exist is kept as it is written.
    pub fn resolve(&mut self, path: &Path) -> Resolved {
        let root = PathBuf::with_capacity(path.as_os_str().len());
        let mut resolved = Resolved { path: root, kind: Kind::Folder, links: Vec::new() };
        match self.known_folder_of(path) {
            Some((folder, name)) => {
                resolved.path.push(folder);
                self.walk(name, &mut resolved);
            }
            None => self.walk(path, &mut resolved),
        }
        #[cfg(target_os = "macos")]
        self.respell(&mut resolved);
        resolved
    }

    /// What was found at a path that has been resolved.
    pub fn kind(&self, resolved: &Path) -> Kind {
        match self.seen.get(resolved.as_os_str()) {
            Some(Entry::Plain(kind)) => *kind,
            Some(Entry::Link(_)) => Kind::File,
            None => match parent(resolved).map(|parent| self.kind(parent)) {
                None => Kind::Folder,
                Some(Kind::Unknown) => Kind::Unknown,
                _ => Kind::Absent,
            },
        }
    }

    /// Counts a resolved path as present, because it is created before the launch.
    pub fn assume(&mut self, resolved: &Path, kind: Kind) {
        self.seen.insert(resolved.into(), Entry::Plain(kind));
        for folder in resolved.ancestors().skip(1) {
            self.seen.insert(folder.into(), Entry::Plain(Kind::Folder));
        }
    }

    /// Only resolved paths are remembered, so such a folder has no link on the way to it.
    fn known_folder_of<'p>(&self, path: &'p Path) -> Option<(&'p OsStr, &'p Path)> {
        let bytes = path.as_os_str().as_bytes();
        let (folder, name) = bytes.split_at(bytes.iter().rposition(|byte| *byte == b'/')?);
        let (folder, name) = (OsStr::from_bytes(folder), OsStr::from_bytes(&name[1..]));
        matches!(self.seen.get(folder), Some(Entry::Plain(Kind::Folder)))
            .then_some((folder, name.as_ref()))
    }

    fn walk(&mut self, path: &Path, at: &mut Resolved) {
        for component in path.components() {
            match component {
                Component::RootDir => at.path.push("/"),
                Component::ParentDir => {
                    at.path.pop();
                    at.kind = self.kind(&at.path);
                }
                Component::Normal(name) => {
                    at.path.push(name);
                    match at.kind {
                        Kind::Folder => self.step(at),
                        Kind::Unknown => {}
                        _ => at.kind = Kind::Absent,
                    }
                }
                Component::CurDir | Component::Prefix(_) => {}
            }
        }
    }

    fn step(&mut self, at: &mut Resolved) {
        let entry = self.seen.get(at.path.as_os_str()).cloned().unwrap_or_else(|| {
            let entry = look(&at.path);
            self.seen.insert(at.path.clone().into(), entry.clone());
            entry
        });
        match entry {
            Entry::Plain(kind) => at.kind = kind,
            Entry::Link(_) if at.links.len() >= MAX_LINKS => at.kind = Kind::Unknown,
            Entry::Link(text) => {
                at.links.push((at.path.clone(), text.clone()));
                at.path.pop();
                self.walk(&text, at);
            }
        }
    }

    /// Seatbelt matches a path as the disk spells it, in case and in Unicode form, and without
    /// the data volume's prefix.
    #[cfg(target_os = "macos")]
    fn respell(&mut self, resolved: &mut Resolved) {
        let Some(existing) = resolved.path.ancestors().find(|path| self.kind(path).exists()) else {
            return;
        };
        let known = self.spellings.entry(existing.into());
        let Some(on_disk) = known.or_insert_with(|| existing.canonicalize().ok()).clone() else {
            return;
        };
        let on_disk = match on_disk.strip_prefix("/System/Volumes/Data") {
            Ok(rest) if !rest.as_os_str().is_empty() => Path::new("/").join(rest),
            _ => on_disk,
        };
        if on_disk != existing {
            self.assume(&on_disk, self.kind(existing));
            let absent = resolved.path.iter().skip(existing.iter().count());
            resolved.path = on_disk.iter().chain(absent).collect();
        }
    }
}

fn look(path: &Path) -> Entry {
    let kind = match fs::symlink_metadata(path).map(|found| found.file_type()) {
        Ok(found) if found.is_symlink() => {
            return fs::read_link(path).map_or(Entry::Plain(Kind::Unknown), Entry::Link);
        }
        Ok(found) if found.is_dir() => Kind::Folder,
        Ok(found) if found.is_socket() => Kind::Socket,
        Ok(_) => Kind::File,
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Kind::Absent
        }
        Err(_) => Kind::Unknown,
    };
    Entry::Plain(kind)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::fs::symlink;

    #[test]
    fn links_are_followed_and_an_absent_tail_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        fs::create_dir_all(root.join("real/inner")).unwrap();
        symlink("real/inner", root.join("link")).unwrap();
        symlink("loop", root.join("loop")).unwrap();
        let mut paths = Paths::default();

        let found = paths.resolve(&root.join("link/../new/file"));
        assert_eq!((found.path, found.kind), (root.join("real/new/file"), Kind::Absent));
        assert_eq!(found.links, [(root.join("link"), "real/inner".into())]);
        assert_eq!(paths.resolve(&root.join("link/")).kind, Kind::Folder);
        assert_eq!(paths.resolve(&root.join("loop/x")).kind, Kind::Unknown);
    }
}
