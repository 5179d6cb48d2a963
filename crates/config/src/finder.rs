//! Finds which of many paths lead to one of a few folders.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{DirEntryExt, MetadataExt};
use std::path::Path;

use foldhash::{HashMap, HashMapExt, HashSet};

/// How many paths must share a parent before it is listed.
const WORTH_LISTING: usize = 8;
/// A listing is given up at this length, as the paths in it are probably far fewer.
const MAX_LISTED: usize = 4096;

type FileId = (u64, u64);

/// A `stat` settles links, case and Unicode forms at once, but a thousand of them would outweigh
/// the launch. Projects cluster in a few parents, and one listing of each rules most of them out.
pub(crate) struct Finder {
    ids: Vec<Option<FileId>>,
    /// The wanted folders' names, in lower case.
    names: Vec<Vec<u8>>,
    parents: HashMap<Vec<u8>, Parent>,
}

enum Parent {
    /// How many paths in it have been looked up.
    Seen(usize),
    /// The names in it, in lower case, that could lead to a wanted folder.
    Listed(HashSet<Vec<u8>>),
}

pub(crate) fn file_id(path: &Path) -> Option<FileId> {
    fs::metadata(path).ok().map(|metadata| (metadata.dev(), metadata.ino()))
}

impl Finder {
    pub fn new<'a>(folders: impl Iterator<Item = &'a Path> + Clone) -> Self {
        let names = folders.clone().filter_map(Path::file_name);
        Self {
            ids: folders.map(file_id).collect(),
            names: names.map(|name| name.as_encoded_bytes().to_ascii_lowercase()).collect(),
            parents: HashMap::new(),
        }
    }

    /// The position of the folder that `path` leads to.
    pub fn position(&mut self, path: &Path) -> Option<usize> {
        if self.is_ruled_out(path) {
            return None;
        }
        let id = file_id(path)?;
        self.ids.iter().position(|wanted| *wanted == Some(id))
    }

    fn is_ruled_out(&mut self, path: &Path) -> bool {
        let Some((parent, name)) = path.parent().zip(path.file_name()) else { return false };
        let key = parent.as_os_str().as_encoded_bytes();
        match self.parents.get_mut(key) {
            // Only the file system knows which other names it takes for the same.
            Some(Parent::Listed(names)) => {
                return name.is_ascii()
                    && !names.contains(&name.as_encoded_bytes().to_ascii_lowercase());
            }
            Some(Parent::Seen(count)) => {
                *count += 1;
                if *count == WORTH_LISTING
                    && let Some(names) = self.candidates(parent)
                {
                    self.parents.insert(key.to_owned(), Parent::Listed(names));
                }
            }
            None => drop(self.parents.insert(key.to_owned(), Parent::Seen(1))),
        }
        false
    }

    fn candidates(&self, parent: &Path) -> Option<HashSet<Vec<u8>>> {
        let mut candidates = HashSet::default();
        let entries = match fs::read_dir(parent) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Some(candidates),
            entries => entries.ok()?,
        };
        for (count, entry) in entries.enumerate() {
            let entry = entry.ok().filter(|_| count < MAX_LISTED)?;
            let mut name = entry.file_name().into_vec();
            name.make_ascii_lowercase();
            // A mount point is listed under the number of the folder that it covers, hence `names`.
            if entry.file_type().ok()?.is_symlink()
                || self.names.contains(&name)
                || self.ids.iter().flatten().any(|(_, number)| *number == entry.ino())
            {
                candidates.insert(name);
            }
        }
        Some(candidates)
    }
}
