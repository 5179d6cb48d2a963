//! A run's private temporary folder.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use leash_policy::text::printable;
use nix::fcntl::AT_FDCWD;
use nix::sys::stat::{FchmodatFlags, Mode, fchmodat};
use nix::unistd::geteuid;

use crate::Error;

/// Outside every default grant, and short enough to hold sockets.
const PARENT: &str = if cfg!(target_os = "macos") { "/private/var/tmp" } else { "/var/tmp" };

const KEPT: &str = ".kept";

fn all_runs() -> PathBuf {
    format!("{PARENT}/leash-{}", geteuid()).into()
}

/// Whether this is inside a run, which shows in the user's own temporary folders being out of sight.
pub fn is_nested() -> bool {
    let folder = all_runs();
    let is_ours = || folder.metadata().is_ok_and(|found| found.uid() == geteuid().as_raw());
    fs::read_dir(&folder).is_err_and(|e| e.kind() == ErrorKind::PermissionDenied) && is_ours()
}

/// Checked early, since whatever failed next would name the wrong cause.
pub fn ensure_not_nested() -> Result<(), Error> {
    if is_nested() {
        return Err(Error::Unavailable(
            "sandboxes don't nest, and this is already inside one. Run the command without `leash`"
                .to_owned(),
        ));
    }
    Ok(())
}

/// Picks the path of a new temporary folder.
pub(crate) fn choose() -> Result<PathBuf, Error> {
    Ok(all_runs().join(random_name()?))
}

/// Makes a private folder that no run removes, on the same disk as the temporary ones.
pub(crate) fn create_kept() -> io::Result<PathBuf> {
    let mut builder = tempfile::Builder::new();
    builder.prefix("").suffix(KEPT).permissions(fs::Permissions::from_mode(0o700));
    Ok(builder.tempdir_in(all_runs())?.keep())
}

pub(crate) fn random_name() -> Result<String, Error> {
    let number = getrandom::u64()
        .map_err(|e| Error::io("get random bytes", io::Error::other(e.to_string())))?;
    Ok(format!("{:012x}", number >> 16))
}

/// Removed when dropped. It stays locked meanwhile, which tells it from one whose run was killed.
#[derive(Debug)]
pub(crate) struct TempFolder {
    path: PathBuf,
    _lock: File,
}

impl TempFolder {
    /// Creates the folder that [`choose`] picked.
    pub fn create(path: &Path) -> Result<Self, Error> {
        prepare_parent(path.parent().unwrap_or(path))?;
        loop {
            match Self::try_create(path) {
                Ok(Some(folder)) => return Ok(folder),
                // Another run swept it up before it was locked.
                Ok(None) => {}
                Err(cause) => return Err(Error::at("create the temporary folder", path, cause)),
            }
        }
    }

    fn try_create(path: &Path) -> io::Result<Option<Self>> {
        DirBuilder::new().mode(0o700).create(path)?;
        Ok(hold(path)?.map(|lock| Self { path: path.to_owned(), _lock: lock }))
    }

    /// Removes the folders of runs that were killed.
    pub fn sweep_others(&self) {
        let is_anothers = |name: &OsStr| {
            !name.as_encoded_bytes().ends_with(KEPT.as_bytes()) && !self.path.ends_with(name)
        };
        self.path.parent().into_iter().for_each(|parent| sweep(parent, is_anothers, remove));
    }
}

/// Locks a new folder against [`sweep`]. `None` means that it was swept first.
pub(crate) fn hold(path: &Path) -> io::Result<Option<File>> {
    let lock = match open_folder(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
        opened => opened?,
    };
    lock.lock()?;
    Ok(path.exists().then_some(lock))
}

/// Calls `remove` on each of the user's folders in `parent` that has such a name and is not held.
pub(crate) fn sweep(parent: &Path, is_named: impl Fn(&OsStr) -> bool, remove: impl Fn(&Path)) {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    for path in entries.filter(|entry| is_named(&entry.file_name())).map(|entry| entry.path()) {
        // A command can take its own folder's permissions away.
        let folder = open_folder(&path).or_else(|cause| match cause.kind() {
            ErrorKind::PermissionDenied if allow_owner(&path).is_ok() => open_folder(&path),
            _ => Err(cause),
        });
        let Ok(folder) = folder else { continue };
        let is_ours = folder.metadata().is_ok_and(|found| found.uid() == geteuid().as_raw());
        if is_ours && folder.try_lock().is_ok() {
            remove(&path);
        }
    }
}

fn open_folder(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(libc::O_DIRECTORY | libc::O_NOFOLLOW).open(path)
}

fn allow_owner(folder: &Path) -> nix::Result<()> {
    fchmodat(AT_FDCWD, folder, Mode::S_IRWXU, FchmodatFlags::NoFollowSymlink)
}

impl Drop for TempFolder {
    fn drop(&mut self) {
        remove(&self.path);
    }
}

/// Anyone can create a name in the shared parent, so the one that is there must be the user's own.
fn prepare_parent(parent: &Path) -> Result<(), Error> {
    match DirBuilder::new().mode(0o700).create(parent) {
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {}
        made => {
            return made.map_err(|cause| Error::at("create the temporary folder", parent, cause));
        }
    }
    let found = parent.symlink_metadata().map_err(|cause| Error::at("use", parent, cause))?;
    if !found.is_dir() || found.uid() != geteuid().as_raw() || found.mode() & 0o077 != 0 {
        return Err(Error::Unavailable(format!(
            "{} is not a folder that only you can open. Remove it",
            printable(parent)
        )));
    }
    Ok(())
}

fn remove(path: &Path) {
    if fs::remove_dir(path).is_err() && fs::remove_dir_all(path).is_err() {
        // Go and others leave read-only folders behind.
        open_up(path);
        let _ = fs::remove_dir_all(path);
    }
}

fn open_up(folder: &Path) {
    let _ = allow_owner(folder);
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            open_up(&entry.path());
        }
    }
}
