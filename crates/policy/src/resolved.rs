//! [`Path`]'s methods for resolved paths. Those have one spelling, so their bytes can be used as
//! they are, at a tenth of the cost of parsing them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// [`Path::starts_with`].
pub fn is_inside(path: &Path, folder: &Path) -> bool {
    let folder = folder.as_os_str().as_bytes();
    let rest = path.as_os_str().as_bytes().strip_prefix(folder);
    rest.is_some_and(|rest| matches!(rest, [] | [b'/', ..]) || folder == b"/")
}

/// [`Path::parent`].
pub fn parent(path: &Path) -> Option<&Path> {
    let bytes = path.as_os_str().as_bytes();
    let slash = bytes.iter().rposition(|byte| *byte == b'/').filter(|_| bytes != b"/")?;
    Some(OsStr::from_bytes(&bytes[..slash.max(1)]).as_ref())
}

/// [`Path::ancestors`].
pub fn ancestors(path: &Path) -> impl Iterator<Item = &Path> {
    std::iter::successors(Some(path), |path| parent(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn they_agree_with_the_standard_library() {
        let paths = ["/", "/a", "/a/b", "/ab"].map(Path::new);
        for path in paths {
            assert!(ancestors(path).eq(path.ancestors()), "{path:?}");
            for folder in paths {
                assert_eq!(
                    is_inside(path, folder),
                    path.starts_with(folder),
                    "{path:?} {folder:?}"
                );
            }
        }
    }
}
