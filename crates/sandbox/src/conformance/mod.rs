//! Leash's promises as a table of (policy, action, expected), and a way to put each row to the
//! running kernel. The tests and `leash doctor` share it.

mod action;
mod fixture;
mod table;

use std::io::Read;
use std::process::Stdio;

use leash_policy::text::printable;
use leash_policy::{Access, NetworkMode, Origin, Platform};

pub use self::action::Action;
pub use self::fixture::Fixture;
pub use self::table::PROMISES;
use crate::Error;
use crate::launch::{Backend, Options, launch, prepare};
use crate::request::{Directive, Request};
use crate::site::Site;

const STARTED: &str = "the-script-started";

/// One thing that Leash promises, and the cases that show it.
pub struct Promise {
    pub name: &'static str,
    pub cases: &'static [Case],
}

#[derive(Clone, Copy, Debug)]
pub struct Case {
    /// Directives and `--no-network`, as typed. `@FOLDER` starts the command in that folder.
    pub flags: &'static str,
    pub action: Action,
    pub expected: Expected,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expected {
    Allowed,
    Denied,
    DeniedOnlyOn(Platform),
}

/// What the kernel made of a case.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Held,
    /// The kernel did the opposite of what is promised.
    Failed(String),
    /// The case says nothing on this machine, for this reason.
    Unavailable(String),
}

impl Case {
    pub fn is_allowed(&self, platform: Platform) -> bool {
        self.expected != Expected::Denied && self.expected != Expected::DeniedOnlyOn(platform)
    }

    /// Where the case starts in `fixture`, and what it asks for.
    pub fn request(&self, fixture: &Fixture) -> Result<(Site, Request), Error> {
        let script = format!("printf {STARTED}; {}", self.action.script(fixture));
        let command = ["/bin/sh", "-c", &script].map(Into::into).into();
        let (mut request, mut folder) = (Request { command, ..Request::default() }, ".");
        let mut words = self.flags.split_ascii_whitespace();
        while let Some(word) = words.next() {
            let access = Access::ALL.into_iter().find(|access| word.ends_with(access.letter()));
            match (word.strip_prefix('@'), access) {
                (Some(start), _) => folder = start,
                (None, Some(access)) => {
                    let path = fixture.path(words.next().unwrap_or_default());
                    request.directives.push(Directive {
                        grant: word.starts_with('+'),
                        access,
                        path,
                    });
                }
                (None, None) => {
                    request.network = Some((NetworkMode::Off, Origin::Flag(word.into())))
                }
            }
        }
        Ok((Site::new(&fixture.path(folder), fixture.variables())?, request))
    }

    /// Runs the case with fresh decoys. An error means that the sandbox could not be started.
    pub fn judge(&self, backend: &Backend) -> Result<Verdict, Error> {
        let fixture = Fixture::new().map_err(|cause| Error::io("create the decoys", cause))?;
        let (site, request) = self.request(&fixture)?;
        let (succeeded, output) = run_confined(&site, &request, backend)?;
        let allowed = self.is_allowed(backend.platform());
        // A shell that can't read its working directory complains before it starts the script.
        let Some(said) = output.split_once(STARTED).map(|(_, said)| printable(said.trim())) else {
            return Ok(Verdict::Failed(format!("`{self}` did not start: {}", printable(output))));
        };
        Ok(match (allowed, succeeded) {
            (true, true) => Verdict::Held,
            (false, true) if self.action.is_socket() && !covers_sockets(backend) => {
                Verdict::Unavailable("before version 9, Landlock lets a command connect to any socket that it can see".into())
            }
            (false, true) => Verdict::Failed(format!("`{self}` was allowed")),
            // A refusal only counts if the action works without the sandbox.
            _ if !works_unconfined(&site, &request) => {
                Verdict::Unavailable(format!("`{self}` fails even without the sandbox: {said}"))
            }
            (true, false) => Verdict::Failed(format!("`{self}` was refused: {said}")),
            (false, false) => Verdict::Held,
        })
    }
}

impl std::fmt::Display for Case {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", format!("{} {:?}", self.flags, self.action).trim_start())
    }
}

fn run_confined(
    site: &Site,
    request: &Request,
    backend: &Backend,
) -> Result<(bool, String), Error> {
    let broken = |cause: std::io::Error| Error::io("read the probe's output", cause);
    let (mut reader, writer) = std::io::pipe().map_err(broken)?;
    let (stdin, _) = crate::Stdio::null().open(true).map_err(broken)?;
    let streams = [stdin, Some(writer.try_clone().map_err(broken)?.into()), Some(writer.into())];
    let plan = prepare(site, request, backend.platform())?;
    let mut run = launch(plan, Options { streams, ..Options::new(backend.clone()) })?;
    let mut output = Vec::new();
    reader.read_to_end(&mut output).map_err(broken)?;
    Ok((
        run.wait().map_err(broken)?.status.success(),
        String::from_utf8_lossy(&output).into_owned(),
    ))
}

fn works_unconfined(site: &Site, request: &Request) -> bool {
    let mut command = std::process::Command::new(&request.command[0]);
    command.args(&request.command[1..]).current_dir(&site.cwd).env_clear().envs(&*site.variables);
    command.stdin(Stdio::null()).output().is_ok_and(|output| output.status.success())
}

fn covers_sockets(backend: &Backend) -> bool {
    match backend {
        #[cfg(target_os = "linux")]
        Backend::Linux { landlock_ceiling } => crate::linux::covers_sockets(*landlock_ceiling),
        _ => true,
    }
}
