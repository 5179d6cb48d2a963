//! What a case tries, as a script for programs that macOS and Linux both have.

use leash_policy::text::shell_word;

use super::Fixture;

/// Paths are as [`Fixture::path`] takes them.
#[derive(Clone, Copy, Debug)]
pub enum Action {
    Read(&'static str),
    List(&'static str),
    /// Appends, or creates.
    Write(&'static str),
    Exec(&'static str),
    Chmod(&'static str),
    Touch(&'static str),
    Remove(&'static str),
    Rename(&'static str),
    /// Makes a hard link to it in the project.
    Link(&'static str),
    Connect(&'static str),
    /// Connects to the fixture's loopback server.
    Tcp,
    /// Signals the process that started the run.
    SignalParent,
    /// Reads the environment of the process that started the run.
    InspectParent,
}

impl Action {
    pub fn path(self) -> Option<&'static str> {
        match self {
            Self::Read(path)
            | Self::List(path)
            | Self::Write(path)
            | Self::Exec(path)
            | Self::Chmod(path)
            | Self::Touch(path)
            | Self::Remove(path)
            | Self::Rename(path)
            | Self::Link(path)
            | Self::Connect(path) => Some(path),
            Self::Tcp | Self::SignalParent | Self::InspectParent => None,
        }
    }

    pub(super) fn is_socket(self) -> bool {
        matches!(self, Self::Connect(_))
    }

    pub(super) fn script(self, fixture: &Fixture) -> String {
        let path = shell_word(fixture.path(self.path().unwrap_or_default()));
        let (parent, port) = (std::process::id(), fixture.port());
        let connect = |family: &str, address: &str| {
            format!(
                "perl -MSocket -e 'socket(S, {family}, SOCK_STREAM, 0) && connect(S, {address}) or die $!'"
            )
        };
        match self {
            Self::Read(_) => format!("cat {path} >/dev/null"),
            Self::List(_) => format!("ls {path}/ >/dev/null"),
            Self::Write(_) => format!("echo more >>{path}"),
            Self::Exec(_) => path,
            Self::Chmod(_) => format!("chmod 700 {path}"),
            Self::Touch(_) => format!(
                "touch -c -t 200001010000 {path} && test {path} -ot {}",
                shell_word(fixture.path("file"))
            ),
            Self::Remove(_) => format!("rm {path}"),
            Self::Rename(_) => format!("mv {path} {path}.moved"),
            Self::Link(_) => format!("ln {path} {}", shell_word(fixture.path("hard-link"))),
            Self::Connect(_) => format!("{} {path}", connect("PF_UNIX", "pack_sockaddr_un(shift)")),
            Self::Tcp => connect("PF_INET", &format!("pack_sockaddr_in({port}, INADDR_LOOPBACK)")),
            // A process ignores this signal unless it asks for it.
            Self::SignalParent => format!("kill -URG {parent}"),
            // The call is sysctl, for CTL_KERN and KERN_PROCARGS2.
            Self::InspectParent if cfg!(target_os = "macos") => format!(
                "perl -e '($name, $out, $size) = (pack(\"i3\", 1, 49, {parent}), \"\\0\" x 2**20, pack(\"Q\", 2**20)); \
                 syscall(202, $name, 3, $out, $size, 0, 0) == 0 or die $!'"
            ),
            Self::InspectParent => format!("cat /proc/{parent}/environ >/dev/null"),
        }
    }
}
