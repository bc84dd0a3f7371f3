//! The timeline under the picture: a ruler to scrub, and below it the keyframes and spans of the scene.

mod axis;
mod camera;
mod commands;
mod curve;
mod hints;
mod key_track;
mod lanes;
mod ruler;
mod waveform;

use std::ops::Range;

use axis::View;
pub use axis::last_event;
pub use commands::{COMMANDS, nudge};
use egui::{
    Align, Button, Context, Frame, Layout, Margin, Panel, Rect, Sense, Ui, UiBuilder, vec2,
};
use key_track::KeyTrack;

use super::action::Action;
use super::workspace::Workspace;
use super::{export, theme};
use crate::engine::Edits;
use crate::scene::{Address, Animation, Block, Scene};

/// The column of names, and the room on the right of the time axis.
const NAMES_WIDTH: f32 = 168.0;
const END_WIDTH: f32 = 104.0;
const RULER_HEIGHT: f32 = 26.0;
/// The lanes take this part of a window's height, within these many points.
const LANES_SHARE: f32 = 0.125;
const LANES_HEIGHTS: egui::Rangef = egui::Rangef {
    min: 90.0,
    max: 190.0,
};
const CURVE_HEIGHT: f32 = 112.0;
/// A narrower picture has no timeline, and a lower one has only the ruler. The shortcuts still work.
const MIN_WIDTH: f32 = 420.0;
const MIN_HEIGHT_FOR_LANES: f32 = 400.0;

/// What the timeline and the export dialog ask of the window.
#[derive(Clone, Debug, PartialEq)]
pub enum TimeAction {
    Jump { time: f64, edits: Edits },
    StopJump,
    Export(export::Request),
    CancelExport,
}

/// The key that was clicked last. Its track's curve is shown.
#[derive(Clone, PartialEq)]
struct SelectedKey {
    track: KeyTrack,
    time: f64,
}

/// What the last pass left, to tell what the user has done since.
#[derive(Default)]
struct LastPass {
    generation: u64,
    was_paused: bool,
    was_editing: bool,
    block: Option<Address>,
    camera: Option<Block>,
    key_counts: Vec<usize>,
}

#[derive(Default)]
pub struct Timeline {
    /// The simulated times that play over and over.
    pub looped: Option<Range<f64>>,
    /// While the playhead is held. The scene does not run on meanwhile.
    pub is_scrubbing: bool,
    /// The time at which a drag began to set a key. The panels see it until the drag ends.
    pub held_time: Option<f64>,
    view: View,
    shows_lanes: bool,
    selected_key: Option<SelectedKey>,
    /// Which of a track's values the curve shows.
    curve_entry: usize,
    last_pass: LastPass,
}

/// Asks for a simulated time.
fn jump(workspace: &mut Workspace, time: f64, edits: Edits) {
    let time = time.max(workspace.playback.history.played.start);
    workspace.document.free_view = None;
    // Another key press in the same frame goes on from here.
    workspace.playback.time = time;
    let action = TimeAction::Jump { time, edits };
    workspace.actions.push(Action::Time(action));
}

pub fn show(root: &mut Ui, workspace: &mut Workspace) {
    if root.available_width() < MIN_WIDTH {
        return;
    }
    follow_selection(workspace);
    let timeline = &workspace.timeline;
    let has_lanes = timeline.shows_lanes
        && root.available_height() >= MIN_HEIGHT_FOR_LANES
        && !workspace.export.is_open();
    let has_curve = has_lanes && timeline.selected_key.is_some();
    let lanes_height = if has_lanes {
        LANES_HEIGHTS.clamp(LANES_SHARE * root.available_height())
    } else {
        0.0
    };
    let curve_height = if has_curve { CURVE_HEIGHT } else { 0.0 };
    let drive = workspace.playback.drive.clone();
    let track = drive.timing_in(&workspace.document.scene);
    let track_height = track.map_or(0.0, |_| waveform::HEIGHT);
    let margin = Margin::symmetric(8, 4);
    let height = RULER_HEIGHT + track_height + lanes_height + curve_height + margin.sum().y;
    let frame = Frame::new().fill(theme::PANEL).inner_margin(margin);
    let panel = Panel::bottom("timeline")
        .exact_size(height)
        .resizable(false);
    panel.frame(frame).show(root, |ui| {
        let (whole, _) = ui.allocate_exact_size(ui.available_size(), Sense::hover());
        let (top, below) = whole.split_top_bottom_at_y(whole.top() + RULER_HEIGHT);
        let (track_row, below) = below.split_top_bottom_at_y(below.top() + track_height);
        let (lanes, curve) = below.split_top_bottom_at_y(below.top() + lanes_height);
        let pixels = whole.left() + NAMES_WIDTH..=whole.right() - END_WIDTH;
        let axis = axis::update(ui, workspace, pixels.into(), top);
        in_rect(ui, top.with_max_x(axis.pixels.min), |ui| {
            transport(ui, workspace)
        });
        in_rect(ui, top.with_min_x(axis.pixels.max), |ui| {
            end_buttons(ui, workspace)
        });
        ruler::show(ui, top, &axis, workspace);
        if let Some((track, timing)) = track {
            waveform::paint(ui, track_row, &axis, track, timing);
        }
        if has_lanes {
            in_rect(ui, lanes, |ui| lanes::show(ui, &axis, workspace));
        }
        if has_curve {
            in_rect(ui, curve, |ui| curve::show(ui, &axis, workspace));
        }
        ruler::paint_playhead(ui, whole, &axis, workspace.playback.time);
    });
    hints::show(root, workspace);
}

fn in_rect(ui: &mut Ui, rect: Rect, add: impl FnOnce(&mut Ui)) {
    let builder = UiBuilder::new().id_salt(ui.next_auto_id()).max_rect(rect);
    add(&mut ui.new_child(builder));
}

/// The lanes open with the Edit tab, and a key that is gone is no longer selected.
fn follow_selection(workspace: &mut Workspace) {
    let timeline = &mut workspace.timeline;
    let is_editing = workspace.selection.is_editing();
    if std::mem::replace(&mut timeline.last_pass.was_editing, is_editing) != is_editing {
        timeline.shows_lanes = is_editing;
    }
    let block = workspace.selection.block;
    if std::mem::replace(&mut timeline.last_pass.block, block) != block {
        // Delete then removes what was selected last.
        timeline.selected_key = None;
    }
    let scene = &workspace.document.scene;
    timeline
        .selected_key
        .take_if(|key| key.track.times(scene).is_empty());
}

fn transport(ui: &mut Ui, workspace: &mut Workspace) {
    ui.horizontal_centered(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        let is_looping = workspace.timeline.looped.is_some();
        commands::TO_START.button(ui, Button::new("⏮").min_size(vec2(28.0, 0.0)), workspace);
        commands::BACK.button(ui, Button::new("⏪ 3 s"), workspace);
        commands::LOOP.button(ui, Button::new("🔁 Loop").selected(is_looping), workspace);
    });
}

fn end_buttons(ui: &mut Ui, workspace: &mut Workspace) {
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        let shows_lanes = &mut workspace.timeline.shows_lanes;
        let (face, help) = if *shows_lanes {
            ("⏷", "Hide the keyframes and spans")
        } else {
            ("⏶", "Show the keyframes and spans")
        };
        *shows_lanes ^= super::widgets::icon_button(ui, true, face, help).clicked();
        let button = ui.button("Export…");
        if button.on_hover_text("Make a video or pictures").clicked() {
            export::open(workspace);
        }
    });
}

/// Returns whether a key's curve is open. If so, Delete is for its keys alone.
pub fn remove_selected_key(workspace: &mut Workspace) -> bool {
    let timeline = &workspace.timeline;
    if timeline.shows_lanes
        && let Some(key) = &timeline.selected_key
    {
        key.track.remove(&mut workspace.document.scene, key.time);
        return true;
    }
    false
}

fn key_counts(scene: &Scene) -> Vec<usize> {
    let entries = scene.blocks().flat_map(|(_, block)| &block.entries);
    let counts = entries.map(|entry| match &entry.animation {
        Some(Animation::Keyframes { keys, .. }) => keys.len(),
        _ => 0,
    });
    counts.collect()
}

/// After all the panels, whose edits it follows.
pub fn end_pass(context: &Context, workspace: &mut Workspace) {
    let generation = workspace.document.generation();
    let timeline = &mut workspace.timeline;
    // The ruler may have been hidden in the middle of a drag.
    timeline.is_scrubbing &= context.input(|input| input.pointer.primary_down());
    if timeline.last_pass.generation != generation {
        *timeline = Timeline {
            shows_lanes: timeline.shows_lanes,
            last_pass: LastPass {
                generation,
                was_editing: timeline.last_pass.was_editing,
                ..Default::default()
            },
            ..Default::default()
        };
    }
    pause_for_new_keys(workspace);
    end_free_view(workspace);
}

/// A drag that sets a key stops the clock, or it would leave a key in every frame.
fn pause_for_new_keys(workspace: &mut Workspace) {
    let timeline = &mut workspace.timeline;
    let counts = key_counts(&workspace.document.scene);
    let before = std::mem::replace(&mut timeline.last_pass.key_counts, counts);
    let counts = &timeline.last_pass.key_counts;
    let has_new_key = counts.len() == before.len()
        && counts.iter().zip(&before).any(|(now, before)| now > before);
    if has_new_key && !workspace.controls.paused {
        workspace.controls.paused = true;
        timeline.held_time = Some(workspace.playback.time);
    }
}

/// The view returns to the camera when the scene plays on, or when the camera itself is changed.
fn end_free_view(workspace: &mut Workspace) {
    let document = &mut workspace.document;
    let last = &mut workspace.timeline.last_pass;
    let is_paused = workspace.controls.paused;
    let starts_playing = std::mem::replace(&mut last.was_paused, is_paused) && !is_paused;
    if starts_playing || last.camera.as_ref() != Some(&document.scene.camera) {
        document.free_view = None;
        last.camera = Some(document.scene.camera.clone());
    }
}
