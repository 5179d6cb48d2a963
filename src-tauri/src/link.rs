//! Listens to runs on the app's socket.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use leash_denials::link::{self, FromApp, FromRun, MAX_LINE, WireError};
use leash_denials::{Event, journal};
use leash_policy::text::short_path;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::OwnedReadHalf;
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use crate::activity::QuestionId;
use crate::app::App;
use crate::notices;

/// The socket exists when this returns, so that no run started afterwards is missed.
pub fn start(app: &Arc<App>) {
    raise_descriptor_limit();
    let listener = link::listen(&app.state_dir());
    let app = Arc::clone(app);
    tauri::async_runtime::spawn(async move {
        let Err(error) = async { accept(&app, listener?).await }.await;
        let folder = short_path(&app.state_dir(), app.home());
        let cause = format!(
            "Runs can't reach the app, so their denials and questions won't show here. Listening \
             in {folder} failed: {error}. Check that folder, then open Leash again."
        );
        report(&app, cause);
    });
}

/// Each run holds a connection, and macOS starts an app with room for 256 descriptors.
fn raise_descriptor_limit() {
    use nix::sys::resource::{Resource, getrlimit, setrlimit};
    if let Ok((soft, hard)) = getrlimit(Resource::RLIMIT_NOFILE) {
        let _ = setrlimit(Resource::RLIMIT_NOFILE, soft.max(hard.min(4096)), hard);
    }
}

fn report(app: &App, cause: String) {
    log::error!("{cause}");
    app.troubles.lock().link = Some(cause);
    app.activity_changed();
}

async fn accept(
    app: &Arc<App>,
    listener: std::os::unix::net::UnixListener,
) -> io::Result<std::convert::Infallible> {
    listener.set_nonblocking(true)?;
    let listener = UnixListener::from_std(listener)?;
    let mut connection = 0;
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                connection += 1;
                tokio::spawn(serve(Arc::clone(app), connection, stream));
            }
            Err(error) => {
                // Usually out of descriptors, which passes when some runs end.
                log::warn!("could not accept a run: {error}");
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        }
    }
}

async fn serve(app: Arc<App>, connection: u64, stream: UnixStream) {
    let (reader, mut writer) = stream.into_split();
    let (replies, mut outgoing) = unbounded_channel::<FromApp>();
    tokio::spawn(async move {
        while let Some(reply) = outgoing.recv().await {
            if writer.write_all(&link::encode(&reply)).await.is_err() {
                break;
            }
        }
    });
    let mut reader = BufReader::new(reader);
    while let Some(line) = next_line(&mut reader).await {
        match link::decode::<FromRun>(&line) {
            Ok(message) => receive(&app, connection, message, &replies),
            Err(WireError::Version(_)) => {
                let cause = "A run was started by another version of leash, so the app can't \
                             follow it. Install the same version of both.";
                report(&app, cause.to_owned());
                break;
            }
            Err(error) => log::warn!("skipped a message from a run: {error}"),
        }
    }
    catch_up_from_journal(&app, connection);
    app.activity.lock().disconnect(connection);
    app.activity_changed();
}

/// `None` at the end of the stream, and for a line that is torn or too long.
async fn next_line(reader: &mut BufReader<OwnedReadHalf>) -> Option<Vec<u8>> {
    let mut line = Vec::new();
    reader.take(MAX_LINE as u64 + 1).read_until(b'\n', &mut line).await.ok()?;
    line.ends_with(b"\n").then_some(line)
}

fn receive(app: &Arc<App>, connection: u64, message: FromRun, replies: &UnboundedSender<FromApp>) {
    let question = |number| QuestionId { connection, number };
    match message {
        FromRun::Event(Event::Started(info)) => {
            app.reload_mutes();
            app.activity.lock().connect(connection, info, replies.clone());
        }
        FromRun::Event(event) => record(app, connection, event),
        FromRun::Ask { id, question: asked } => app.activity.lock().ask(question(id), asked),
        FromRun::Withdraw { id } => app.activity.lock().withdraw(question(id)),
        FromRun::CaughtUp => {}
        FromRun::AskVersion => {
            let _ = replies.send(FromApp::Version { version: env!("CARGO_PKG_VERSION").into() });
        }
    }
    app.activity_changed();
}

fn record(app: &Arc<App>, connection: u64, event: Event) {
    let denial = match &event {
        Event::Denied(denial) => Some(denial.clone()),
        _ => None,
    };
    let mutes = app.mutes();
    let mut activity = app.activity.lock();
    let is_new = activity.apply(connection, event);
    let (true, Some(denial), Some(run)) = (is_new, denial, activity.run_on(connection)) else {
        return;
    };
    let info = run.info.clone();
    if mutes.find(&info.project, &denial).is_some() {
        return;
    }
    activity.remember(info.clone(), denial.clone());
    drop(activity);
    // Judged by time, since a quick run can be denied before it has caught the app up.
    if denial.last_ms >= app.started_ms {
        notices::announce(app, info, denial);
    }
}

/// A run never waits for the app, so its last words may be in its journal alone.
fn catch_up_from_journal(app: &Arc<App>, connection: u64) {
    let unfinished = |run: &leash_denials::Run| run.ended.is_none().then(|| run.info.id.clone());
    let Some(id) = app.activity.lock().run_on(connection).and_then(unfinished) else { return };
    let Ok(run) = journal::read(&app.state_dir(), &id) else { return };
    let denials = run.denials().iter().cloned().map(Event::Denied);
    let hosts = run.hosts().iter().cloned().map(Event::Contacted);
    let end =
        [Event::Dropped { count: run.dropped }].into_iter().chain(run.ended.map(Event::Ended));
    denials.chain(hosts).chain(end).for_each(|event| record(app, connection, event));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_line_may_reach_the_limit_and_not_pass_it() {
        let (ours, mut theirs) = UnixStream::pair().unwrap();
        let lines = [MAX_LINE, MAX_LINE + 1].map(|size| " ".repeat(size) + "\n").concat();
        tokio::spawn(async move { theirs.write_all(lines.as_bytes()).await });
        let mut reader = BufReader::new(ours.into_split().0);
        assert_eq!(next_line(&mut reader).await.map(|line| line.len()), Some(MAX_LINE + 1));
        assert_eq!(next_line(&mut reader).await, None);
    }
}
