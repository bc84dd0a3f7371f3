//! The time axis: which simulated times the timeline shows, and where.

use std::ops::Range;

use egui::{Rangef, Rect, Ui};

use crate::app::ui::workspace::Workspace;
use crate::scene::params::Time;
use crate::scene::{Animation, Scene, round_time};

/// What the view shows by itself, in seconds. It grows in steps, so that it mostly stands still.
const MIN_LENGTH: f64 = 10.0;
const MAX_LENGTH: f64 = 60.0;
const GROWTH: f64 = 5.0;
/// What the wheel can make of it.
const ZOOMED_LENGTHS: Range<f64> = 0.5..3600.0;
const ZOOM_PER_POINT: f64 = 0.004;
/// A dragged time moves in round steps of at most this many points.
const SNAP_POINTS: f32 = 10.0;

#[derive(Clone)]
pub struct View {
    times: Range<f64>,
    /// Whether the user has chosen the times.
    pub is_zoomed: bool,
}

impl Default for View {
    fn default() -> Self {
        Self {
            times: 0.0..MIN_LENGTH,
            is_zoomed: false,
        }
    }
}

pub struct Axis {
    pub times: Range<f64>,
    pub pixels: Rangef,
}

impl Axis {
    fn points_per_second(&self) -> f64 {
        f64::from(self.pixels.span()) / (self.times.end - self.times.start)
    }

    pub fn x(&self, time: f64) -> f32 {
        let offset = (time - self.times.start) * self.points_per_second();
        self.pixels.min + offset.clamp(-1e6, 1e6) as f32
    }

    pub fn time(&self, x: f32) -> f64 {
        self.times.start + f64::from(x - self.pixels.min) / self.points_per_second()
    }

    pub fn shows(&self, time: f64) -> bool {
        self.pixels.expand(0.5).contains(self.x(time))
    }

    /// The largest of 1, 5, 10, 50 and so on, or of their hundredths, that takes at most so many points.
    pub fn round_step(&self, points: f32) -> f64 {
        let longest = f64::from(points) / self.points_per_second();
        let decade = 10_f64.powf(longest.log10().floor());
        let step = if 5.0 * decade <= longest {
            5.0 * decade
        } else {
            decade
        };
        step.max(0.01)
    }

    /// A round time near this one, or with Shift the nearest hundredth.
    pub fn snap(&self, ui: &Ui, time: f64) -> f64 {
        if ui.input(|input| input.modifiers.shift) {
            return round_time(time);
        }
        let step = self.round_step(SNAP_POINTS);
        round_time((time / step).round() * step)
    }

    /// The round time under the pointer, within the view.
    pub fn snapped_time(&self, ui: &Ui, x: f32) -> f64 {
        self.snap(ui, self.time(self.pixels.clamp(x)))
    }
}

/// The last time at which a key or a span does anything new.
pub fn last_event(scene: &Scene) -> f64 {
    let mut last: f64 = 0.0;
    for (_, block) in scene.blocks() {
        last = last.max(block.span.stop.unwrap_or(block.span.start));
        for entry in &block.entries {
            if let Some(Animation::Keyframes { keys, .. }) = &entry.animation {
                last = keys.iter().fold(last, |last, key| last.max(key.time));
            }
        }
    }
    last
}

fn automatic_times(workspace: &Workspace) -> Range<f64> {
    let scene = &workspace.document.scene;
    let time = workspace.playback.time;
    let played = &workspace.playback.history.played;
    let looped = workspace.timeline.looped.clone().unwrap_or_default();
    let range_end = workspace.export.end_time().unwrap_or(looped.end);
    let start = scene.time.get(Time::START).min(time);
    let track = workspace.playback.drive.timing_in(scene);
    // Enough of a track to see what is coming.
    let track_end = track.map_or(0.0, |(_, timing)| timing.end().min(time + MIN_LENGTH));
    let wanted = played
        .end
        .max(last_event(scene))
        .max(range_end)
        .max(track_end);
    let last = wanted.clamp(time, time + 0.5 * MAX_LENGTH);
    // A little more, so that what lies at the very end can be dragged on.
    let end = (((last - 1e-6) / GROWTH).ceil() * GROWTH).max(played.start + MIN_LENGTH);
    let start = start.max(end - MAX_LENGTH);
    start..end + 0.03 * (end - start)
}

/// Brings the view up to date. The wheel over `ruler` zooms it, and a sideways swipe moves it.
pub fn update(ui: &Ui, workspace: &mut Workspace, pixels: Rangef, ruler: Rect) -> Axis {
    // What is being dragged must not slide from under the pointer.
    let is_held = ui.input(|input| input.pointer.any_down() || input.pointer.any_released())
        && ui.ctx().dragged_id().is_some();
    if !workspace.timeline.view.is_zoomed && !is_held {
        workspace.timeline.view.times = automatic_times(workspace);
    }
    let view = &mut workspace.timeline.view;
    let mut axis = Axis {
        times: view.times.clone(),
        pixels,
    };
    let length = axis.times.end - axis.times.start;
    let time = workspace.playback.time;
    let scroll = ui.input(|input| input.smooth_scroll_delta());
    if let Some(pointer) = ui.ctx().pointer_hover_pos()
        && ui.rect_contains_pointer(ruler)
        && scroll != egui::Vec2::ZERO
    {
        let zoomed = length * (-f64::from(scroll.y) * ZOOM_PER_POINT).exp();
        let zoomed = zoomed.clamp(ZOOMED_LENGTHS.start, ZOOMED_LENGTHS.end);
        let anchor = axis.time(pointer.x - scroll.x);
        let before = f64::from((pointer.x - pixels.min) / pixels.span()) * zoomed;
        let start = (anchor - before).max(0.0);
        axis.times = start..start + zoomed;
        view.is_zoomed = true;
    } else if view.is_zoomed && !workspace.controls.paused && !is_held && !axis.shows(time) {
        axis.times = time..time + length;
    }
    view.times = axis.times.clone();
    axis
}
