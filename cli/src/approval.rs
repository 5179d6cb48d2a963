//! Asks whether an agent may use its own folders, on the terminal and in the app at once.

use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;
use std::sync::mpsc::{self, Receiver};

use leash_config::{Edit, Scope};
use leash_denials::{FolderAnswer, Recorder};
use leash_policy::Platform;
use leash_policy::text::short_path;
use leash_sandbox::internal::agents::{self, Choice, Offer};
use leash_sandbox::internal::{Request, Site, search_path};
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::termios::{FlushArg, tcflush};

use crate::args::Arguments;
use crate::failure::Failure;
use crate::output;

/// Asks only on a terminal, and only if no decision is saved. The first answer wins.
pub fn settle(
    site: &Site,
    arguments: &Arguments,
    request: &mut Request,
    recorder: &Recorder,
) -> Result<(), Failure> {
    if !arguments.no_interactive {
        request.agent = ask(site, request, recorder);
    }
    Ok(())
}

fn ask(site: &Site, request: &Request, recorder: &Recorder) -> Choice {
    let undecided = agents::name_of(&request.command)
        .filter(|name| !request.settings.agents.contains_key(*name))
        .filter(|_| io::stdin().is_terminal() && io::stdout().is_terminal())
        .filter(|_| io::stderr().is_terminal() && is_installed(site, request));
    let offer = |name| agents::offer(&agents::relocated(site, request), name, Platform::HOST?);
    let Some(offer) = undecided.and_then(offer) else { return Choice::Saved };
    let project = &request.settings.project_folder;
    let scope = match converse(site, &offer, request, recorder).unwrap_or(FolderAnswer::No) {
        FolderAnswer::No => return Choice::Saved,
        FolderAnswer::Once => return Choice::Approved,
        FolderAnswer::Everywhere => Scope::Global,
        FolderAnswer::Project => Scope::Project(project.clone()),
    };
    let edit = Edit::SetAgent { name: offer.name.to_owned(), allow: Some(true) };
    if let Err(error) = leash_config::apply(&site.context(), &scope, &[edit]) {
        output::warn(format!("approved for this run only, as saving failed: {error}"));
    }
    Choice::Approved
}

/// A mistyped or missing program is about to be reported, and needs no folders.
fn is_installed(site: &Site, request: &Request) -> bool {
    let Some(program) = request.command.first() else { return false };
    let path = request.variables.iter().rfind(|(name, _)| name == "PATH").map(|(_, path)| &**path);
    let configured = request.settings.variables.get("PATH").map(|path| path.value.as_ref());
    site.cwd.join(program).is_file()
        || search_path(program, path.or(configured).or(site.variable("PATH"))).is_some()
}

fn converse(
    site: &Site,
    offer: &Offer,
    request: &Request,
    recorder: &Recorder,
) -> io::Result<FolderAnswer> {
    let ((wake, mut waker), (sender, answers)) = (io::pipe()?, mpsc::channel());
    // Keeps the pipe from reading as closed if the question is dropped unanswered.
    let _open = waker.try_clone()?;
    let _asked = recorder.ask_folders(offer.name, &offer.folders, move |answer| {
        let _ = sender.send(answer);
        let _ = waker.write_all(b"!");
    });
    let prompt = Prompt { wake, answers };

    let Offer { name, folders, keychain, .. } = offer;
    let folders: Vec<_> = folders.iter().map(|path| short_path(path, &site.home)).collect();
    let keychain = if *keychain { " It also lets it use your Keychain." } else { "" };
    let question = format!(
        "leash: with its own folders, {name} keeps its log-in and history.{keychain}\n\
         Mount {} into the sandbox? [y/N] ",
        folders.join(", ")
    );
    match prompt.read(&question)? {
        Reply::App(answer) => return Ok(answer),
        Reply::Line(line) if line == "y" || line == "yes" => {}
        Reply::Line(_) => return Ok(FolderAnswer::No),
    }
    // A saved answer would change a file that this run was told to leave alone.
    if !request.uses_config {
        return Ok(FolderAnswer::Once);
    }
    let project = short_path(&request.settings.project_folder, &site.home);
    show(&format!("  1) everywhere\n  2) this project, {project}\n  3) just this once\n"));
    loop {
        match prompt.read("Choose 1, 2 or 3 [3]: ")? {
            Reply::App(answer) => return Ok(answer),
            Reply::Line(line) => match line.as_str() {
                "1" => return Ok(FolderAnswer::Everywhere),
                "2" => return Ok(FolderAnswer::Project),
                "3" | "" => return Ok(FolderAnswer::Once),
                _ => {}
            },
        }
    }
}

struct Prompt {
    /// Becomes readable when `answers` has the app's answer.
    wake: io::PipeReader,
    answers: Receiver<FolderAnswer>,
}

enum Reply {
    /// Trimmed, in lower case.
    Line(String),
    App(FolderAnswer),
}

impl Prompt {
    /// Reads byte by byte, so that what is typed ahead stays for the agent.
    fn read(&self, question: &str) -> io::Result<Reply> {
        show(question);
        let (stdin, mut line) = (io::stdin(), Vec::new());
        loop {
            let mut sources =
                [stdin.as_fd(), self.wake.as_fd()].map(|fd| PollFd::new(fd, PollFlags::POLLIN));
            match poll(&mut sources, PollTimeout::NONE) {
                Err(Errno::EINTR) => continue,
                ready => ready?,
            };
            if let Ok(answer) = self.answers.try_recv() {
                // A half-typed answer must not reach the agent.
                let _ = tcflush(&stdin, FlushArg::TCIFLUSH);
                show("\nleash: answered in the app\n");
                return Ok(Reply::App(answer));
            }
            let mut byte = [0];
            match (nix::unistd::read(&stdin, &mut byte)?, byte) {
                (0, _) => {
                    show("\n");
                    return Err(io::ErrorKind::UnexpectedEof.into());
                }
                (_, [b'\n' | b'\r']) => {
                    return Ok(Reply::Line(String::from_utf8_lossy(&line).trim().to_lowercase()));
                }
                _ => line.extend(byte),
            }
        }
    }
}

fn show(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}
