//! Joins the proxy to the run's recorder: what it refused and reached, and its questions.

use std::io::Write;
use std::sync::Arc;

use leash_denials::{
    Denial, HostAnswer, Recorder, Suggestion, Withheld, WithheldKind, spawn_thread,
};
use leash_policy::{Endpoint, HostPattern, NetworkPolicy};
use leash_proxy::{Answer, Event, Question, Reply};

use super::reload::Source;

pub(super) fn report(recorder: &Recorder, event: Event) {
    match event {
        Event::Contacted(endpoint) => recorder.contacted(&endpoint),
        Event::Refused { endpoint, reason, suggestion } => {
            recorder.record(denial(&endpoint, reason, suggestion));
        }
    }
}

/// Only the proxy knows the rules of the moment, and the address that a name had.
fn denial(endpoint: &Endpoint, reason: String, suggestion: Option<HostPattern>) -> Denial {
    let withheld = suggestion.is_none().then(|| {
        let text =
            format!("It stays blocked while {reason}. Allowing the host won't override that.");
        Withheld::new(WithheldKind::Denied, text)
    });
    Denial {
        rule: reason,
        suggestion: suggestion.map(|host| Suggestion::Host { host: host.to_string() }),
        withheld,
        ..Denial::host(endpoint, &NetworkPolicy::default())
    }
}

pub(super) fn ask(
    recorder: &Recorder,
    source: &Arc<Source>,
    endpoint: &Endpoint,
    reply: Reply,
) -> Question {
    let (source, host) = (Arc::clone(source), endpoint.suggestion());
    Box::new(recorder.ask_host(endpoint, move |answer| match answer {
        None => {}
        Some(HostAnswer::Deny) => reply(Answer::Deny),
        Some(HostAnswer::Run) => reply(Answer::Allow),
        // Saved before the connection goes on, since the run may end right after it.
        Some(HostAnswer::Always) => drop(spawn_thread("leash-save", move || {
            if let Err(error) = source.save(host.clone()) {
                let _ = writeln!(
                    std::io::stderr(),
                    "leash: {host} is allowed for this run only: {error}"
                );
            }
            reply(Answer::Allow);
        })),
    }))
}
