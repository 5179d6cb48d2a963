//! Where a command's standard streams go.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;

/// What to connect one of a command's standard streams to, like [`std::process::Stdio`].
#[derive(Debug)]
pub struct Stdio(Target);

#[derive(Debug)]
enum Target {
    Inherit,
    Null,
    Piped,
    Descriptor(OwnedFd),
}

impl Stdio {
    /// This process's own stream.
    pub fn inherit() -> Self {
        Self(Target::Inherit)
    }

    /// `/dev/null`.
    pub fn null() -> Self {
        Self(Target::Null)
    }

    /// A new pipe, whose other end is in the [`Child`](crate::Child).
    pub fn piped() -> Self {
        Self(Target::Piped)
    }

    /// The command's end, unless it is inherited, and the caller's end of a pipe.
    pub(crate) fn open(&self, is_input: bool) -> io::Result<(Option<OwnedFd>, Option<OwnedFd>)> {
        Ok(match &self.0 {
            Target::Inherit => (None, None),
            Target::Null => (
                Some(File::options().read(is_input).write(!is_input).open("/dev/null")?.into()),
                None,
            ),
            Target::Descriptor(fd) => (Some(fd.try_clone()?), None),
            Target::Piped => match io::pipe()? {
                (reader, writer) if is_input => (Some(reader.into()), Some(writer.into())),
                (reader, writer) => (Some(writer.into()), Some(reader.into())),
            },
        })
    }
}

impl From<OwnedFd> for Stdio {
    fn from(fd: OwnedFd) -> Self {
        Self(Target::Descriptor(fd))
    }
}

impl From<File> for Stdio {
    fn from(file: File) -> Self {
        OwnedFd::from(file).into()
    }
}
