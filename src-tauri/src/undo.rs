//! The latest changes, and how to take each back.

use std::collections::VecDeque;

use leash_denials::{Mute, Mutes};
use parking_lot::Mutex;
use serde::Serialize;
use ts_rs::TS;

use crate::app::App;
use crate::failure::Failure;

const KEPT: usize = 32;

/// What a change did, as a sentence.
#[derive(Serialize, TS)]
pub struct Saved {
    pub message: String,
    /// Absent when things were so already.
    pub undo: Option<u32>,
}

pub enum Reversal {
    Config(leash_config::Undo),
    Mute(Mute),
    Unmute(Mute),
}

#[derive(Default)]
pub struct Undos(Mutex<VecDeque<(u32, Option<Reversal>)>>);

/// Records a change that has just been written.
pub fn saved(app: &App, message: String, reversal: Option<Reversal>) -> Saved {
    app.settings_changed();
    let undo = reversal.map(|reversal| {
        let mut undos = app.undos.0.lock();
        let id = undos.front().map_or(0, |(id, _)| id + 1);
        undos.push_front((id, Some(reversal)));
        undos.truncate(KEPT);
        id
    });
    Saved { message, undo }
}

pub fn revert(app: &App, id: u32) -> Result<(), Failure> {
    let mut undos = app.undos.0.lock();
    let slot = undos.iter_mut().find(|(kept, reversal)| *kept == id && reversal.is_some());
    let Some((_, slot)) = slot else {
        return Err(Failure::new("That change can no longer be undone. Edit it in the window."));
    };
    match &*slot {
        Some(Reversal::Config(undo)) => undo.revert(&app.context)?,
        Some(Reversal::Mute(mute)) => drop(Mutes::add(&app.state_dir(), mute.clone())?),
        Some(Reversal::Unmute(mute)) => drop(Mutes::remove(&app.state_dir(), mute)?),
        None => {}
    }
    // The slot stays, so that its number is never given to another change.
    *slot = None;
    drop(undos);
    app.settings_changed();
    Ok(())
}
