//! The timeline: which stretch of time it shows, and the gestures and buttons that change that.

mod arrows;
mod bars;
mod layout;
mod picture;
mod tooltip;

use egui::{
    Button, Color32, CursorIcon, Label, Rect, Response, Sense, Stroke, StrokeKind, Ui, Vec2, vec2,
};

pub use self::layout::GUTTER_WIDTH;
use self::layout::{Axes, Lanes};
use self::picture::{Picture, Target};
use crate::app::ui::canvas::{Cached, TextCache};
use crate::app::ui::history::{Capture, History};
use crate::app::ui::status::RunningSystem;
use crate::app::ui::{theme, widgets};
use crate::profile::{Frame, Interval};

/// A live timeline keeps a frame for this long, so that it can be read.
const HOLD_SECONDS: f64 = 2.0;
/// The newest frames lack the neighbours whose work runs beside theirs.
const UNFINISHED_FRAMES: usize = 2;
/// How far back a live timeline looks for a frame that stepped.
const SEARCH_FRAMES: usize = 100;
/// A live timeline keeps its scale while the work fills at least this much of it.
const MIN_FILL: f64 = 0.7;
/// On each side of what is fitted, as a part of its length.
const MARGIN: f64 = 0.04;
const MIN_LENGTH_MS: f64 = 0.002;
/// Scrolling this many points zooms by a factor of e.
const POINTS_PER_ZOOM: f32 = 160.0;
const HELP: &str = "Scroll to zoom, drag to pan, and double-click a bar to fit it.";

#[derive(PartialEq)]
struct Key {
    area: Rect,
    view: Interval,
    focus: u64,
    lanes: Lanes,
}

#[derive(Default)]
pub struct Timeline {
    view: Interval,
    /// The number of the frame that the caption describes and from whose work the axis counts.
    focus: u64,
    caption: String,
    /// When a live timeline took its frame, on egui's clock. `None` while it is frozen.
    held_since: Option<f64>,
    picture: Cached<Key>,
    /// What the picture has to point at.
    targets: Vec<Target>,
}

impl Timeline {
    pub fn view(&self) -> Interval {
        self.view
    }

    /// Shows a frame's whole time, with the frame before it, where the cause of a hitch may lie.
    pub fn inspect(&mut self, capture: &Capture, number: u64) {
        if let Some(index) = capture.index_of(number) {
            self.fit_frames(capture, index, index);
        }
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        texts: &mut TextCache,
        history: &mut History,
        systems: &[RunningSystem],
        height: f32,
    ) {
        let top = ui.cursor().top();
        self.follow(ui, history);
        self.toolbar(ui, history);
        let lanes = lanes_of(history.shown());
        let height = (height - (ui.cursor().top() - top))
            .floor()
            .max(lanes.min_height());
        let size = vec2(ui.available_width(), height);
        let (area, response) = ui.allocate_exact_size(size, Sense::CLICK | Sense::DRAG);
        widgets::name_button(&response, true, "Timeline");
        if !history.shown().frames.is_empty() {
            self.navigate(ui, &response, history);
        }

        let capture = history.shown();
        let key = Key {
            area,
            view: self.view,
            focus: self.focus,
            lanes,
        };
        self.picture.paint(ui, texts, key, |canvas| {
            let picture = Picture {
                axes: Axes::new(area, self.view, lanes),
                capture,
                focus: self.focus,
                systems,
            };
            self.targets = picture.draw(canvas);
        });

        if response.dragged() {
            ui.set_cursor_icon(CursorIcon::Grabbing);
        } else if let Some(target) = self.target_under(&response) {
            let stroke = Stroke::new(1.0, Color32::WHITE);
            ui.painter()
                .rect_stroke(target.area, 0.0, stroke, StrokeKind::Outside);
            response.on_hover_ui_at_pointer(|ui| tooltip::show(ui, target, systems));
        }
        if ui.rect_contains_pointer(area) && self.held_since.is_some() {
            // What is being pointed at must not move away.
            self.held_since = Some(ui.input(|input| input.time));
        }
    }

    fn target_under(&self, response: &Response) -> Option<&Target> {
        let pointer = response.hover_pos()?;
        let is_hit = |target: &&Target| target.area.expand2(vec2(1.0, 0.0)).contains(pointer);
        self.targets.iter().rfind(is_hit)
    }

    /// While live, moves on to a new frame now and then.
    fn follow(&mut self, ui: &Ui, history: &History) {
        let capture = history.shown();
        let has_focus = !self.caption.is_empty() && capture.index_of(self.focus).is_some();
        if history.is_frozen() && has_focus {
            self.held_since = None;
            return;
        }
        let now = ui.input(|input| input.time);
        if has_focus
            && self
                .held_since
                .is_some_and(|since| now - since < HOLD_SECONDS)
        {
            return;
        }
        let Some(index) = typical_frame(capture) else {
            return;
        };
        let old_length = self.view.length();
        self.fit_work(capture, index);
        if (MIN_FILL * old_length..old_length).contains(&self.view.length()) {
            self.view.end = self.view.start + old_length;
        }
        self.held_since = Some(now);
    }

    fn toolbar(&mut self, ui: &mut Ui, history: &mut History) {
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 3.0;
            ui.style_mut().override_text_style = Some(egui::TextStyle::Small);
            self.buttons(ui, history);
            ui.add_space(6.0);
            ui.label(theme::small(&self.caption)).on_hover_text(HELP);
        });
    }

    fn buttons(&mut self, ui: &mut Ui, history: &mut History) {
        let size = vec2(GUTTER_WIDTH - 3.0, ui.spacing().interact_size.y);
        if history.is_frozen() {
            let button = ui.add_sized(size, Button::new("Go live").selected(true));
            let help = "The profiler is frozen. This follows the new frames again.";
            if button.on_hover_text(help).clicked() {
                history.resume();
            }
        } else {
            let label = Label::new(theme::small("Live").color(theme::GOOD));
            ui.add_sized(size, label).on_hover_text(HELP);
        }

        let mut button = |face: &str, name: &str| {
            let response = ui.button(face).on_hover_text(name);
            widgets::name_button(&response, true, name);
            response.clicked()
        };
        let previous = button("⏴", "Previous frame");
        let next = button("⏵", "Next frame");
        let work = button("Fit", "Fit the frame's work");
        let three = button("3 frames", "Fit the frames before and after too");
        let Some(index) = history.shown().index_of(self.focus) else {
            return;
        };
        if previous || next || work || three {
            history.freeze();
        }
        let capture = history.shown();
        let after = (index + 1).min(capture.frames.len() - 1);
        if previous {
            self.fit_work(capture, index.saturating_sub(1));
        } else if next {
            self.fit_work(capture, after);
        } else if work {
            self.fit_work(capture, index);
        } else if three {
            self.fit_frames(capture, index, after);
        }
    }

    fn navigate(&mut self, ui: &Ui, response: &Response, history: &mut History) {
        let Some(pointer) = response.interact_pointer_pos().or(response.hover_pos()) else {
            return;
        };
        // Taken, so that the panel does not scroll too.
        let scroll =
            ui.input_mut(|input| std::mem::replace(&mut input.smooth_scroll_delta, Vec2::ZERO));
        let zoom = ui.input(|input| input.zoom_delta()) * (scroll.y / POINTS_PER_ZOOM).exp();
        let pan = response.drag_delta().x + scroll.x;
        let is_moved = zoom != 1.0 || pan != 0.0;
        if is_moved || response.clicked() {
            history.freeze();
        }
        let capture = history.shown();
        let axes = Axes::new(response.rect, self.view, lanes_of(capture));
        if response.double_clicked() {
            match self.target_under(response) {
                Some(target) => self.fit(target.time),
                None => self.fit_work(capture, capture.index_at(axes.time_at(pointer.x))),
            }
            self.keep_focus_in_view(capture);
        } else if is_moved {
            let kept = Interval {
                start: capture.frames[0].start,
                end: end_of(&capture.frames[capture.frames.len() - 1]),
            };
            let max_length = kept.length().max(self.view.length()).max(MIN_LENGTH_MS);
            let length = (self.view.length() / f64::from(zoom)).clamp(MIN_LENGTH_MS, max_length);
            // The time that was under the pointer stays under it.
            let start = axes.time_at(pointer.x - pan) - axes.fraction_at(pointer.x) * length;
            let start = start
                .min(kept.end - 0.5 * length)
                .max(kept.start - 0.5 * length);
            self.view = Interval {
                start,
                end: start + length,
            };
            self.keep_focus_in_view(capture);
        }
    }

    fn keep_focus_in_view(&mut self, capture: &Capture) {
        let is_visible = capture.index_of(self.focus).is_some_and(|index| {
            let frame = &capture.frames[index];
            frame.start < self.view.end && end_of(frame) > self.view.start
        });
        if !is_visible {
            let middle = self.view.start + 0.5 * self.view.length();
            self.set_focus(capture, capture.index_at(middle));
        }
    }

    fn fit(&mut self, time: Interval) {
        let margin = (MARGIN * time.length()).max(0.5 * MIN_LENGTH_MS);
        self.view = Interval {
            start: time.start - margin,
            end: time.end + margin,
        };
    }

    fn fit_work(&mut self, capture: &Capture, index: usize) {
        self.set_focus(capture, index);
        self.fit(capture.frames[index].busiest_stretch());
    }

    /// From the frame before the one at `index` to the one at `last`.
    fn fit_frames(&mut self, capture: &Capture, index: usize, last: usize) {
        self.set_focus(capture, index);
        self.fit(Interval {
            start: capture.frames[index.saturating_sub(1)]
                .busiest_stretch()
                .start,
            end: end_of(&capture.frames[last]),
        });
    }

    fn set_focus(&mut self, capture: &Capture, index: usize) {
        let frame = &capture.frames[index];
        self.focus = frame.number;
        let steps = match frame.steps {
            1 => "1 step".into(),
            count => format!("{count} steps"),
        };
        self.caption = format!("Frame {}: {:.2} ms, {steps}", frame.number, frame.frame_ms);
        match capture.overlap_ms(index) {
            Some(ms) if ms > 0.0 => self.caption += &format!(", {ms:.2} ms on both queues"),
            Some(_) => {}
            None => self.caption += ". The lanes share no clock.",
        }
    }
}

fn lanes_of(capture: &Capture) -> Lanes {
    let mut points = capture.trend.points.iter();
    Lanes {
        has_compute: points.any(|point| point.busy.compute_queue_ms > 0.0),
    }
}

fn end_of(frame: &Frame) -> f64 {
    let ends = frame.spans.iter().map(|span| span.end);
    ends.fold(frame.start, f64::max)
}

/// The index of a recent frame, and of one that stepped if there is one near.
fn typical_frame(capture: &Capture) -> Option<usize> {
    let frames = &capture.frames;
    let newest = frames
        .len()
        .checked_sub(1)?
        .saturating_sub(UNFINISHED_FRAMES);
    let mut nearby = (0..=newest).rev().take(SEARCH_FRAMES);
    Some(
        nearby
            .find(|index| frames[*index].steps > 0)
            .unwrap_or(newest),
    )
}
