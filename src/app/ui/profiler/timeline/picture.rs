//! Draws the timeline for one view.

use egui::{Align2, Color32, Rangef, Rect, pos2, vec2};

use super::arrows;
use super::bars::{self, Bar, Content};
use super::layout::{Axes, GUTTER_WIDTH, Level, round_step};
use crate::app::ui::canvas::Canvas;
use crate::app::ui::history::Capture;
use crate::app::ui::status::RunningSystem;
use crate::app::ui::theme;
use crate::profile::{Activity, Frame, Interval, Lane, SemaphoreWait};

/// The GPU's work, and the arrows, can lie this many frames from their own.
const FRAMES_OF_LAG: usize = 4;
/// Frames that are narrower than this many points are drawn as one bar a lane.
const MIN_DETAILED_WIDTH: f32 = 12.0;
/// Of frames that are narrower than this, only a sample is drawn.
const MIN_SAMPLED_WIDTH: f32 = 3.0;
const MIN_TICK_SPACING: f64 = 80.0;
/// No label is narrower than this.
const MIN_LABELLED_WIDTH: f32 = 14.0;

pub enum Subject {
    Frame { number: u64, frame_ms: f64 },
    Bar(Bar),
    Wait(SemaphoreWait),
    Overlap,
}

/// Something in the picture that can be pointed at.
pub struct Target {
    pub area: Rect,
    pub time: Interval,
    pub subject: Subject,
}

pub struct Picture<'a> {
    pub axes: Axes,
    pub capture: &'a Capture,
    pub focus: u64,
    pub systems: &'a [RunningSystem],
}

impl Picture<'_> {
    pub fn draw(&self, canvas: &mut Canvas) -> Vec<Target> {
        let axes = &self.axes;
        let mut targets = Vec::new();
        self.draw_lanes(canvas);
        let Some(focus) = self.capture.index_of(self.focus) else {
            return targets;
        };
        let origin = self.capture.frames[focus].busiest_stretch().start;
        self.draw_axis(canvas, origin);

        let all = &self.capture.frames;
        let first = self.capture.index_at(axes.view.start);
        let end = self.capture.index_at(axes.view.end) + 1;
        let frame_width = axes.area.width() / (end - first) as f32;
        let stride = (MIN_SAMPLED_WIDTH / frame_width).ceil().max(1.0) as usize;
        // The same frames are sampled wherever the view starts, so that panning does not flicker.
        let first = first.saturating_sub(FRAMES_OF_LAG) / stride * stride;
        let end = all.len().min(end + FRAMES_OF_LAG);
        let frames: Vec<&Frame> = all.range(first..end).step_by(stride).collect();

        if frame_width < MIN_DETAILED_WIDTH {
            for lane in axes.lanes.shown() {
                for bar in bars::overview(axes, &frames, lane, stride) {
                    targets.push(self.draw_bar(canvas, bar, axes.lane(lane), Level::Pass));
                }
            }
            return targets;
        }
        self.draw_frames(canvas, &frames, &mut targets);
        self.draw_overlap(canvas, &frames, &mut targets);
        for lane in axes.lanes.shown() {
            for level in [Level::System, Level::Step, Level::Pass] {
                if lane == Lane::Cpu && level != Level::Pass {
                    continue;
                }
                for bar in bars::row(axes, &frames, lane, level) {
                    targets.push(self.draw_bar(canvas, bar, axes.row(lane, level), level));
                }
            }
        }
        for wait in frames.iter().flat_map(|frame| &frame.waits) {
            if axes.lanes.shows(wait.signaller) && axes.lanes.shows(wait.waiter) {
                arrows::draw(canvas, axes, wait, &mut targets);
            }
        }
        targets
    }

    fn draw_lanes(&self, canvas: &mut Canvas) {
        let axes = &self.axes;
        let left = axes.area.left() - GUTTER_WIDTH;
        let mut lanes = vec![
            ("frame", theme::DIM, axes.frames_row()),
            ("CPU", theme::CPU, axes.lane(Lane::Cpu)),
        ];
        if axes.lanes.has_compute {
            lanes.push(("compute", theme::COMPUTE, axes.lane(Lane::Compute)));
            lanes.push(("graphics", theme::GRAPHICS, axes.lane(Lane::Graphics)));
        } else {
            lanes.push(("one queue", theme::TEXT, axes.lane(Lane::Graphics)));
        }
        for (name, color, y_range) in lanes {
            canvas.fill(
                Rect::from_x_y_ranges(axes.area.x_range(), y_range),
                theme::WELL,
            );
            canvas.text(
                pos2(left, y_range.center()),
                Align2::LEFT_CENTER,
                name,
                color,
            );
        }
    }

    /// Round times, counted from `origin`.
    fn draw_axis(&self, canvas: &mut Canvas, origin: f64) {
        let axes = &self.axes;
        let area = axes.area;
        let step_ms = round_step(MIN_TICK_SPACING / axes.points_per_ms());
        let (unit, unit_ms) = if step_ms >= 100.0 {
            ("s", 1000.0)
        } else {
            ("ms", 1.0)
        };
        let decimals = (-(step_ms / unit_ms).log10() - 1e-6).ceil().max(0.0) as usize;
        let first = ((axes.view.start - origin) / step_ms).ceil() as i64;
        let last = ((axes.view.end - origin) / step_ms).floor() as i64;
        for tick in first..=last {
            let ms = tick as f64 * step_ms;
            let x = axes.x(origin + ms);
            canvas.rule(
                pos2(x, axes.lane(Lane::Cpu).min),
                pos2(x, area.bottom() + 1.0),
                theme::CARD,
            );
            let label = format!("{:.decimals$} {unit}", ms / unit_ms).replace('-', "−");
            if x + 0.5 * canvas.text_width(&label) <= area.right() {
                canvas.text(
                    pos2(x, area.bottom() + 1.0),
                    Align2::CENTER_TOP,
                    &label,
                    theme::DIM,
                );
            }
        }
    }

    /// A frame lasts from when the CPU began it until the CPU's last span in it.
    fn draw_frames(&self, canvas: &mut Canvas, frames: &[&Frame], targets: &mut Vec<Target>) {
        let axes = &self.axes;
        for frame in frames {
            let last_on_cpu = frame.spans.iter().rfind(|span| span.lane == Lane::Cpu);
            let time = Interval {
                start: frame.start,
                end: last_on_cpu.map_or(frame.start, |span| span.end),
            };
            if !axes.shows(time) {
                continue;
            }
            let area = Rect::from_x_y_ranges(axes.x_range(time), axes.frames_row());
            let (fill, color) = if frame.number == self.focus {
                (theme::LINE, Color32::WHITE)
            } else {
                (theme::CARD, theme::DIM)
            };
            canvas.fill(area, fill);
            if time.start >= axes.view.start {
                let foot = pos2(area.left(), axes.area.bottom());
                canvas.rule(area.left_top(), foot, theme::DIM.gamma_multiply(0.5));
            }
            let number = frame.number;
            draw_number(canvas, area, "frame", number, color);
            let frame_ms = frame.frame_ms;
            let subject = Subject::Frame { number, frame_ms };
            targets.push(Target {
                area,
                time,
                subject,
            });
        }
    }

    /// Fills the gap between the queues' lanes wherever both are busy.
    fn draw_overlap(&self, canvas: &mut Canvas, frames: &[&Frame], targets: &mut Vec<Target>) {
        let axes = &self.axes;
        let busy = |lane| {
            let aligned = frames.iter().filter(|frame| frame.aligned);
            let intervals = aligned.flat_map(|frame| frame.busy_intervals(lane));
            intervals
                .filter(|time| axes.shows(*time))
                .collect::<Vec<_>>()
        };
        let gap = Rangef::new(
            axes.lane(Lane::Compute).max - 1.0,
            axes.lane(Lane::Graphics).min,
        );
        let drawing = busy(Lane::Graphics);
        for step in busy(Lane::Compute) {
            for draw in &drawing {
                let time = Interval {
                    start: step.start.max(draw.start),
                    end: step.end.min(draw.end),
                };
                if time.length() > 0.0 && axes.shows(time) {
                    let area = Rect::from_x_y_ranges(axes.x_range(time), gap);
                    canvas.fill(area, theme::WELL.lerp_to_gamma(theme::OVERLAP, 0.3));
                    let subject = Subject::Overlap;
                    targets.push(Target {
                        area,
                        time,
                        subject,
                    });
                }
            }
        }
    }

    fn draw_bar(&self, canvas: &mut Canvas, bar: Bar, y_range: Rangef, level: Level) -> Target {
        let mut area = Rect::from_x_y_ranges(self.axes.x_range(bar.time), y_range);
        if area.width() > 2.0 {
            // A line of background parts it from the next.
            area.max -= vec2(1.0, 0.0);
        }
        let color = theme::activity_color(bar.activity);
        let shade = |strength| theme::WELL.lerp_to_gamma(color, strength);
        let (fill, text_color) = match (level, bar.content) {
            _ if bar.activity == Activity::Waiting => (shade(0.6), theme::DIM),
            (Level::System, _) => (shade(0.25), theme::TEXT),
            (Level::Step, _) => (shade(0.5), Color32::WHITE),
            (Level::Pass, Content::Merged(_)) => (shade(0.75), Color32::BLACK),
            (Level::Pass, _) => (color, Color32::BLACK),
        };
        canvas.fill(area, fill);
        if area.width() >= MIN_LABELLED_WIDTH {
            self.draw_label(canvas, area, bar.content, text_color);
        }
        Target {
            area,
            time: bar.time,
            subject: Subject::Bar(bar),
        }
    }

    fn draw_label(&self, canvas: &mut Canvas, area: Rect, content: Content, color: Color32) {
        match content {
            Content::Step { step, .. } => draw_number(canvas, area, "step", step, color),
            Content::Draw(step) => draw_number(canvas, area, "draw", step, color),
            Content::System(system) => {
                draw_name(canvas, area, system_name(self.systems, system), color)
            }
            Content::Span { name, .. } => draw_name(canvas, area, name, color),
            Content::Merged(_) => {}
        }
    }
}

/// The longest that fits of "step 412", "412" and "…12".
fn draw_number(canvas: &mut Canvas, area: Rect, word: &str, number: u64, color: Color32) {
    let last_digits = format!("…{:02}", number % 100);
    for label in [format!("{word} {number}"), number.to_string(), last_digits] {
        if canvas.text_within(area, &label, color) {
            return;
        }
    }
}

/// A name that does not fit is shortened, or else left to the tooltip.
fn draw_name(canvas: &mut Canvas, area: Rect, name: &str, color: Color32) {
    const LETTER_WIDTH: f32 = 6.0;
    /// The ellipsis and the padding.
    const SPARE_WIDTH: f32 = 16.0;
    const MIN_LETTERS: usize = 4;
    let letters = ((area.width() - SPARE_WIDTH) / LETTER_WIDTH) as usize;
    if !canvas.text_within(area, name, color) && letters >= MIN_LETTERS {
        let start: String = name.chars().take(letters).collect();
        canvas.text_within(area, &format!("{}…", start.trim_end()), color);
    }
}

/// A kept frame may have a system that has since been removed.
pub fn system_name(systems: &[RunningSystem], system: u8) -> &str {
    let running = systems.get(usize::from(system));
    running.map_or("system", |system| &system.name)
}
