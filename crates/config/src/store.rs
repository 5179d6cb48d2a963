//! Reads the file, and replaces it so that neither a crash nor another writer loses anything.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, fchown};
use std::path::{Path, PathBuf};

use nix::fcntl::OFlag;

use crate::Error;

const MAX_SIZE: u64 = 4 << 20;
const TOO_LARGE: &str = "is larger than 4 MiB, which no list of settings needs. Trim it";
/// Only the holder of the lock uses it, so one that a crash left is gone after the next save.
const TEMPORARY: &str = ".config.toml.leash-new";
const MAX_LINKS: usize = 40;

/// The file's text. A link to nowhere is an error, since the denies behind it would be missed.
pub(crate) fn load(file: &Path) -> Result<String, Error> {
    match read(file)? {
        None if file.is_symlink() => {
            Err(unusable(file, "is a link to a missing file. Restore that, or remove the link"))
        }
        text => Ok(text.unwrap_or_default()),
    }
}

fn read(file: &Path) -> Result<Option<String>, Error> {
    // Without O_NONBLOCK, opening a named pipe would hang.
    let opened = OpenOptions::new().read(true).custom_flags(OFlag::O_NONBLOCK.bits()).open(file);
    let opened = match opened {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        other => other.map_err(Error::io("read", file))?,
    };
    let metadata = opened.metadata().map_err(Error::io("read", file))?;
    if !metadata.is_file() {
        return Err(unusable(file, "is not a regular file. Move it away"));
    }
    if metadata.len() > MAX_SIZE {
        return Err(unusable(file, TOO_LARGE));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    (&opened).read_to_end(&mut bytes).map_err(Error::io("read", file))?;
    String::from_utf8(bytes).map(Some).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.split(|byte| *byte == b'\n').count();
        let problem = "this is not UTF-8. Save the file with that encoding".to_owned();
        Error::at_line(file, &String::from_utf8_lossy(error.as_bytes()), line, problem)
    })
}

/// Replaces the file's text with what `change` makes of it. Returns the old text and the new.
pub(crate) fn update(
    file: &Path,
    change: impl Fn(&str) -> Result<String, Error>,
) -> Result<(String, String), Error> {
    let folder = file.parent().unwrap_or(file);
    let created = DirBuilder::new().recursive(true).mode(0o700).create(folder);
    created.map_err(Error::io("create", folder))?;
    // The folder is locked because the file is replaced. The kernel frees the lock if we die.
    let lock = File::open(folder).and_then(|lock| lock.lock().map(|()| lock));
    let _lock = lock.map_err(Error::io("lock", folder))?;
    loop {
        let old = read(file)?.unwrap_or_default();
        let new = change(&old)?;
        if new.len() as u64 > MAX_SIZE {
            return Err(unusable(file, "would grow beyond 4 MiB, so it was not changed"));
        }
        if new == old || replace(file, folder, &old, &new)? {
            return Ok((old, new));
        }
    }
}

/// Returns false if an editor, which takes no lock, has saved in the meantime.
fn replace(file: &Path, folder: &Path, old: &str, new: &str) -> Result<bool, Error> {
    let target = link_target(file);
    let existing = fs::metadata(&target).ok();
    if existing.as_ref().is_some_and(|metadata| metadata.permissions().readonly()) {
        return Err(unusable(&target, "is read-only. Make it writable, or edit it by hand"));
    }
    let target_folder = target.parent().unwrap_or(folder);
    // A link may lead into a project, where a confined command could read a temporary file.
    let device = |path: &Path| fs::metadata(path).map(|metadata| metadata.dev()).ok();
    let staging = if device(folder) == device(target_folder) { folder } else { target_folder };
    let temporary = staging.join(TEMPORARY);
    let attempt = || {
        write_synced(&temporary, new, existing.as_ref()).map_err(Error::io("save", &target))?;
        if read(file)?.unwrap_or_default() != old {
            return Ok(false);
        }
        fs::rename(&temporary, &target).map_err(Error::io("save", &target))?;
        // The new file is in place whether or not this file system can sync a folder.
        let _ = File::open(target_folder).and_then(|folder| folder.sync_all());
        Ok(true)
    };
    let result = attempt();
    let _ = fs::remove_file(&temporary);
    result
}

fn write_synced(path: &Path, text: &str, like: Option<&Metadata>) -> io::Result<()> {
    let _ = fs::remove_file(path);
    let mut file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(path)?;
    if let Some(like) = like {
        // Only root can give a file away, and only root needs to.
        let _ = fchown(&file, Some(like.uid()), Some(like.gid()));
        file.set_permissions(like.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    file.sync_all()
}

/// Where a chain of links ends, whether or not anything is there.
fn link_target(file: &Path) -> PathBuf {
    let next = |path: &PathBuf| Some(path.parent()?.join(fs::read_link(path).ok()?));
    let chain = std::iter::successors(Some(file.to_owned()), next);
    chain.take(MAX_LINKS).last().unwrap_or_default()
}

fn unusable(file: &Path, problem: &'static str) -> Error {
    Error::File { file: file.to_owned(), problem }
}
