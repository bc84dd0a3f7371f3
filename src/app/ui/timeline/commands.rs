//! The timeline's keyboard commands.

use egui::Key;

use super::{camera, jump};
use crate::app::ui::commands::{Command, key};
use crate::app::ui::workspace::Workspace;
use crate::engine::Edits;
use crate::scene::round_time;

const BACK_SECONDS: f64 = 3.0;
/// A new loop is this long.
const LOOP_SECONDS: f64 = 10.0;

pub const TO_START: Command = key("Go to the start", Key::Home, |_, workspace| {
    let start = workspace.playback.history.played.start;
    jump(workspace, start, Edits::Replay);
});
pub const BACK: Command = key("Go back 3 s", Key::Backspace, |_, workspace| {
    nudge(workspace, -BACK_SECONDS);
});
pub const LOOP: Command = key("Loop a range", Key::L, |_, workspace| {
    toggle_loop(workspace)
});
pub const KEY_CAMERA: Command = key("Keyframe the camera", Key::K, |_, workspace| {
    let playback = &workspace.playback;
    camera::key_present_view(&mut workspace.document, &playback.drive, playback.time);
    workspace.timeline.shows_lanes = true;
});

pub const COMMANDS: &[Command] = &[
    TO_START,
    key("Go to the latest moment", Key::End, |_, workspace| {
        let end = workspace.playback.history.played.end;
        jump(workspace, end, Edits::Replay);
    }),
    BACK,
    key("Go back one step", Key::Comma, |_, workspace| {
        workspace.controls.paused = true;
        nudge(workspace, -workspace.playback.dt);
    }),
    LOOP,
    KEY_CAMERA,
];

/// Moves the playhead by so many simulated seconds.
pub fn nudge(workspace: &mut Workspace, seconds: f64) {
    jump(workspace, workspace.playback.time + seconds, Edits::Replay);
}

/// A new loop is the scene's first seconds, or else those that have just been played.
fn toggle_loop(workspace: &mut Workspace) {
    if workspace.timeline.looped.take().is_none() {
        let start = workspace.playback.history.played.start;
        let end = round_time(workspace.playback.time.ceil()).max(start + LOOP_SECONDS);
        workspace.timeline.looped = Some(end - LOOP_SECONDS..end);
    }
}
