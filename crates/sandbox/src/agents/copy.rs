//! A working copy of a file in the home folder. Linux can neither grant the names beside a file
//! nor rename over a mounted one, so the agent gets a copy, and its changes are merged back.

use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use leash_policy::text::printable;
use tempfile::NamedTempFile;

use super::merge::merge;
use crate::Error;

const MAX_SIZE: u64 = 256 << 20;
/// A lock that is held for longer was left by a process that died.
const LOCK_PATIENCE: Duration = Duration::from_secs(3);

#[derive(Debug)]
pub(super) struct WorkingCopy {
    /// The real file, links resolved.
    host: PathBuf,
    /// The folder that the agent creates to lock the file.
    lock: PathBuf,
    copy: PathBuf,
    base: Option<Vec<u8>>,
}

impl WorkingCopy {
    /// Copies `file`, which resolves to `host`, into `folder`.
    pub fn take(file: &Path, host: PathBuf, folder: &Path) -> Result<Self, Error> {
        let copy = folder.join(file.file_name().unwrap_or_default());
        let lock = file.with_added_extension("lock");
        let base = read(&host).map_err(|cause| Error::at("read", &host, cause))?;
        if let Some(bytes) = &base {
            let file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&copy);
            let written = file.and_then(|mut file| file.write_all(bytes));
            written.map_err(|cause| Error::at("copy", &host, cause))?;
        }
        Ok(Self { host, lock, copy, base })
    }

    /// Saves the agent's changes. Returns a warning if they are not in the real file.
    pub fn put_back(&self) -> Option<String> {
        let host = printable(&self.host);
        match self.try_put_back() {
            Ok(None) => None,
            Ok(Some(aside)) => Some(format!(
                "{host} changed during the run in a way that can't be merged, so it was left \
                 alone. The agent's version is in {}",
                printable(aside)
            )),
            Err(cause) => Some(format!("could not save the agent's changes to {host}: {cause}")),
        }
    }

    fn try_put_back(&self) -> io::Result<Option<PathBuf>> {
        let Some(ours) = read(&self.copy)?.filter(|ours| Some(ours) != self.base.as_ref()) else {
            return Ok(None);
        };
        let _lock = Lock::take(&self.lock);
        loop {
            let theirs = read(&self.host)?;
            let Some(merged) = merge(self.base.as_deref(), &ours, theirs.as_deref()) else {
                return Ok(Some(self.write_beside(&ours)?.keep()?.1));
            };
            let staged = self.write_beside(&merged)?;
            // An editor takes no lock.
            if read(&self.host)? == theirs {
                staged.persist(&self.host)?;
                return Ok(None);
            }
        }
    }

    /// The name starts with the file's own, so the file's guard covers it.
    fn write_beside(&self, bytes: &[u8]) -> io::Result<NamedTempFile> {
        let mut prefix = self.host.file_name().unwrap_or_default().to_owned();
        prefix.push(".leash-");
        let folder = self.host.parent().unwrap_or(&self.host);
        let mut file = NamedTempFile::with_prefix_in(prefix, folder)?;
        if let Ok(metadata) = fs::metadata(&self.host) {
            file.as_file().set_permissions(metadata.permissions())?;
        }
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        Ok(file)
    }
}

/// The agent may have left a link or a pipe, which must be neither followed nor waited for.
fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK;
    let mut file = match OpenOptions::new().read(true).custom_flags(flags).open(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
        opened => opened?,
    };
    let metadata = file.metadata()?;
    if !metadata.is_file() || metadata.len() > MAX_SIZE {
        return Err(io::Error::other("it is not a regular file of at most 256 MiB"));
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}

/// The agent's own lock, so that one running outside Leash waits for the merge too.
struct Lock<'a>(&'a Path);

impl<'a> Lock<'a> {
    fn take(path: &'a Path) -> Option<Self> {
        let deadline = Instant::now() + LOCK_PATIENCE;
        loop {
            match fs::create_dir(path) {
                Ok(()) => return Some(Self(path)),
                Err(cause) if cause.kind() != ErrorKind::AlreadyExists => return None,
                Err(_) if Instant::now() > deadline => return None,
                Err(_) => thread::sleep(Duration::from_millis(20)),
            }
        }
    }
}

impl Drop for Lock<'_> {
    fn drop(&mut self) {
        let _ = fs::remove_dir(self.0);
    }
}
