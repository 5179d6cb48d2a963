//! `leash denials`.

mod arguments;
mod listing;
mod review;
mod saved_log;

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use leash_config::{Config, Settings};
use leash_denials::{MuteError, Mutes, Run, journal, now_ms};
use leash_policy::text::{printable, shell_word, short_path};
use leash_policy::{HostError, Platform};
use leash_sandbox::internal::{Request, Site, resolve, watch};

use crate::failure::Failure;
use crate::{output, request};
use arguments::{Arguments, Form, HELP};
pub use listing::Listing;
use review::Review;

/// The most characters of a command that head a listing.
const COMMAND_WIDTH: usize = 60;

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("cannot read {}: {cause}", printable(.path))]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{} holds no log records, one to a line in UTF-8. Save it with: log show --style ndjson", printable(.0))]
    NotALog(PathBuf),
    #[error("cannot go on with the review: {0}")]
    Terminal(#[from] io::Error),
    #[error(transparent)]
    Config(#[from] leash_config::Error),
    #[error(transparent)]
    Host(#[from] HostError),
    #[error(transparent)]
    Journal(#[from] journal::Error),
    #[error(transparent)]
    Mutes(#[from] MuteError),
    #[error(transparent)]
    Sandbox(#[from] leash_sandbox::Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::failed(error)
    }
}

pub fn main(words: &[OsString]) -> Result<i32, Failure> {
    let Some(Arguments { form, from }) = Arguments::parse(words)? else {
        return output::print(HELP).map(|()| 0);
    };
    let site = request::site_outside_runs()?;
    let context = site.context();
    let settings = Config::load(&context)?.settings(&site.place())?;
    let project = settings.project_folder.clone();
    let (denials, title, is_complete) = match from {
        Some(path) => (read_saved_log(&path, &site, settings)?, printable(&path), true),
        None => match latest_run(&site, &project)? {
            Some(run) => {
                gaps(&run).for_each(output::say);
                (run.denials().to_vec(), title(&run, &site), gaps(&run).count() == 0)
            }
            None => {
                output::say(format!(
                    "no run in {} has been watched. Run the command with leash-trace, or while \
                     the app is open",
                    short_path(&project, &site.home)
                ));
                return output::print(if form == Form::Json { "[]\n" } else { "" }).map(|()| 0);
            }
        },
    };
    let mutes = Mutes::load(&context.state_dir()).map_err(Error::from)?;
    let listing = Listing::new(&denials, &mutes, &project, &site.home);
    let heading = match (denials.is_empty(), is_complete) {
        (true, true) => format!("{title}: nothing was denied\n"),
        (true, false) => format!("{title}: denials are unavailable\n"),
        (false, _) => format!("{title}: {}\n", listing.headline()),
    };
    match form {
        Form::Json => output::print(&format!("{}\n", listing.json()))?,
        Form::List => output::print(&(heading + &listing.body(usize::MAX, true)))?,
        Form::Review => {
            output::print(&heading)?;
            let (input, output) = (io::stdin().lock(), io::stdout().lock());
            Review { listing: &listing, context: &context, project: &project, input, output }
                .run()?;
        }
    }
    Ok(0)
}

/// What is missing from a run's denials, in words.
pub fn gaps(run: &Run) -> impl Iterator<Item = String> {
    let which = if run.denials().is_empty() { "denials" } else { "further denials" };
    let unavailable =
        run.unavailable.as_ref().map(|why| format!("{which} are unavailable: {}", printable(why)));
    let dropped =
        (run.dropped > 0).then(|| format!("{} more denials were too many to keep", run.dropped));
    unavailable.into_iter().chain(dropped)
}

fn read_saved_log(
    path: &Path,
    site: &Site,
    settings: Settings,
) -> Result<Vec<leash_denials::Denial>, Error> {
    let plan = resolve(site, &Request { settings, ..Request::default() }, Platform::MacOs)?;
    saved_log::read(path, &watch::adviser(&plan))
}

/// A run with `--no-config` knew of no entry, and so may have named another folder as its project.
fn latest_run(site: &Site, project: &Path) -> Result<Option<Run>, Error> {
    let context = site.context();
    let unconfigured = Config::empty(&context).project_folder(&site.place());
    let mut runs = Vec::from_iter(journal::latest(&context.state_dir(), project)?);
    if unconfigured != project {
        runs.extend(journal::latest(&context.state_dir(), &unconfigured)?);
    }
    Ok(runs.into_iter().max_by(|a, b| a.info.id.cmp(&b.info.id)))
}

/// `make in ~/src/app, 5 minutes ago, exit status 2`.
fn title(run: &Run, site: &Site) -> String {
    let mut command = run.info.command.iter().map(shell_word).collect::<Vec<_>>().join(" ");
    if let Some((end, _)) = command.char_indices().nth(COMMAND_WIDTH) {
        command.replace_range(end.., "…");
    }
    let ending = match run.ended {
        Some(ended) => format!("exit status {}", ended.status),
        None if journal::is_live(&site.context().state_dir(), &run.info.id) => {
            "still running".into()
        }
        None => "killed".into(),
    };
    let when = age(now_ms().saturating_sub(run.info.started_ms) / 60_000);
    format!("{command} in {}, {when}, {ending}", short_path(&run.info.project, &site.home))
}

fn age(minutes: u64) -> String {
    match minutes {
        0..2 => "just now".to_owned(),
        2..120 => format!("{minutes} minutes ago"),
        120..2880 => format!("{} hours ago", minutes / 60),
        _ => format!("{} days ago", minutes / 1440),
    }
}
