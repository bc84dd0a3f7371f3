//! Small charts: frame times, histograms and series over time.

use egui::{Align2, Color32, FontId, Mesh, Rect, Response, Sense, Stroke, Ui, pos2, vec2};
use glam::DVec2;

use super::history::History;
use super::theme;
use super::widgets::format_number;
use crate::sim::Conservation;

const MAX_BARS: usize = 160;
/// The part of its slot that a bar fills.
const BAR_FILL: f32 = 0.85;
/// Kept free at the top of a chart, for its text.
const TEXT_HEIGHT: f32 = 14.0;
/// The frame graph cuts off bars that are more than this many times a usual frame.
const MAX_SPIKE: f64 = 4.0;
/// A frame that takes more than this many times the median.
const HITCH_FACTOR: f64 = 2.0;
const CONSERVATION_HEIGHT: f32 = 46.0;

/// Paints a chart's background, and returns the area within its margin.
fn plot_area(ui: &mut Ui, height: f32, sense: Sense) -> (Rect, Response) {
    let (area, response) = ui.allocate_exact_size(vec2(ui.available_width(), height), sense);
    ui.painter().rect_filled(area, 4.0, theme::WELL);
    (area.shrink(3.0), response)
}

fn corner_text(ui: &Ui, area: Rect, corner: Align2, text: String) {
    let painter = ui.painter();
    let galley = painter.layout_no_wrap(text, FontId::proportional(10.5), theme::DIM);
    let place = corner.anchor_size(corner.pos_in_rect(&area), galley.size());
    painter.rect_filled(place.expand(1.0), 2.0, theme::WELL.gamma_multiply(0.8));
    painter.galley(place.min, galley, theme::DIM);
}

pub struct FrameGraph {
    pub response: Response,
    /// The number of the frame under the pointer.
    pub hovered_frame: Option<u64>,
}

/// The index, in the history, of the frame that each bar shows. A frozen history is shown whole, each bar
/// being the slowest of its frames, so that no spike is hidden.
fn frames_to_graph(history: &History) -> Vec<usize> {
    let frames = &history.frames;
    let first = if history.frozen {
        0
    } else {
        frames.len().saturating_sub(MAX_BARS)
    };
    let frames_per_bar = (frames.len() - first).div_ceil(MAX_BARS).max(1);
    let slowest_from = |start: usize| {
        let end = frames.len().min(start + frames_per_bar);
        (start..end).max_by(|a, b| frames[*a].frame_ms.total_cmp(&frames[*b].frame_ms))
    };
    let starts = (first..frames.len()).step_by(frames_per_bar);
    starts.filter_map(slowest_from).collect()
}

/// A bar a frame, with each queue's time within it.
pub fn frame_graph(
    ui: &mut Ui,
    history: &History,
    height: f32,
    selected_frame: Option<u64>,
) -> FrameGraph {
    let (area, response) = plot_area(ui, height, Sense::click());
    let bars = frames_to_graph(history);
    let median_ms = history.frame_stats.summary.median;
    let usual_ms = median_ms.max(history.frame_stats.recent_ms).max(1e-3);
    let times = bars.iter().map(|index| history.frames[*index].frame_ms);
    let slowest_ms = times.fold(1e-3, f64::max);
    let top_ms = 1.1 * slowest_ms.min(MAX_SPIKE * usual_ms);
    let width = area.width() / bars.len().max(MAX_BARS / 4) as f32;

    let mut mesh = Mesh::default();
    let mut hovered_frame = None;
    for (slot, &index) in bars.iter().rev().enumerate() {
        let frame = &history.frames[index];
        let right = area.right() - slot as f32 * width;
        let pointer = response.hover_pos();
        let is_hovered = pointer.is_some_and(|at| (right - width..right).contains(&at.x));
        if is_hovered {
            hovered_frame = Some(frame.number);
        }
        let mut add_bar = |ms: f64, color: Color32| {
            let rise = area.height() * (ms / top_ms).min(1.0) as f32;
            let top_left = pos2(right - BAR_FILL * width, area.bottom() - rise);
            let bar = Rect::from_min_max(top_left, pos2(right, area.bottom()));
            mesh.add_colored_rect(bar, color);
        };
        let color = if is_hovered || selected_frame == Some(frame.number) {
            Color32::WHITE
        } else if frame.frame_ms > HITCH_FACTOR * median_ms {
            theme::ERROR
        } else {
            theme::LINE
        };
        add_bar(frame.frame_ms, color);

        // The shorter queue goes in front.
        let queues = history.queue_times[index];
        let mut layers = [
            (queues.graphics_ms, theme::GRAPHICS),
            (queues.compute_ms, theme::COMPUTE),
        ];
        if queues.compute_ms > queues.graphics_ms {
            layers.reverse();
        }
        for (ms, color) in layers {
            add_bar(ms, color.gamma_multiply(0.75));
        }
    }
    ui.painter().add(mesh);
    let scale = format!("{} ms", format_number(top_ms));
    corner_text(ui, area, Align2::LEFT_TOP, scale);
    FrameGraph {
        response,
        hovered_frame,
    }
}

/// Bars from `low` to `high`.
pub fn histogram(
    ui: &mut Ui,
    counts: &[u32],
    [low, high]: [f64; 2],
    unit: &str,
    height: f32,
    color: Color32,
) -> Response {
    let (area, response) = plot_area(ui, height, Sense::hover());
    let largest = counts.iter().copied().max().unwrap_or(0).max(1) as f32;
    let width = area.width() / counts.len().max(1) as f32;
    for (index, &count) in counts.iter().enumerate() {
        if count == 0 {
            continue;
        }
        let left = area.left() + index as f32 * width;
        let rise = ((area.height() - TEXT_HEIGHT) * count as f32 / largest).max(1.5);
        let bottom_right = pos2(left + BAR_FILL * width, area.bottom());
        let bar = Rect::from_min_max(pos2(left, area.bottom() - rise), bottom_right);
        ui.painter().rect_filled(bar, 0.0, color);
    }
    let with_unit = |value| format!("{} {unit}", format_number(value));
    corner_text(ui, area, Align2::LEFT_TOP, with_unit(low));
    corner_text(ui, area, Align2::RIGHT_TOP, with_unit(high));
    response
}

/// A value (y) over simulated time (x), under a line that names it.
pub fn series(
    ui: &mut Ui,
    title: String,
    points: impl Iterator<Item = DVec2>,
    height: f32,
    color: Color32,
) -> Response {
    let (area, response) = plot_area(ui, height, Sense::hover());
    let points: Vec<_> = points.filter(|point| point.y.is_finite()).collect();
    let low = points.iter().copied().fold(DVec2::MAX, DVec2::min);
    let high = points.iter().copied().fold(DVec2::MIN, DVec2::max);
    let span = (high - low).max(DVec2::splat(1e-300));
    let line = points.into_iter().map(|point| {
        let unit = ((point - low) / span).as_vec2();
        let x = area.left() + area.width() * unit.x;
        let y = area.bottom() - (area.height() - TEXT_HEIGHT) * unit.y;
        pos2(x, y)
    });
    ui.painter().line(line.collect(), Stroke::new(1.3, color));
    corner_text(ui, area, Align2::LEFT_TOP, title);
    response
}

pub fn conservation(ui: &mut Ui, samples: &[Conservation]) {
    let Some(first) = samples.first() else { return };
    let last = &samples[samples.len() - 1];
    theme::heading(ui, "Conservation");
    let mut chart = |name: &str, value: fn(&Conservation) -> f64, change: f64, color| {
        // A total near zero has no meaningful percentage.
        let drift = if change.abs() < value(first).abs() {
            format!("{:+.3}%", 100.0 * change / value(first).abs())
        } else {
            format_number(change)
        };
        let title = format!("{name} {}, drift {drift}", format_number(value(last)));
        let point = |sample: &Conservation| DVec2::new(sample.time, value(sample));
        let points = samples.iter().map(point);
        series(ui, title, points, CONSERVATION_HEIGHT, color).on_hover_text(
            "Of self-gravity alone, since the first sample. Other forces and edits change it.",
        );
    };
    let energy = |sample: &Conservation| sample.energy;
    let change = last.energy - first.energy;
    chart("Total energy", energy, change, theme::COMPUTE);
    let momentum = |sample: &Conservation| sample.angular_momentum.length();
    let change = last.angular_momentum.distance(first.angular_momentum);
    chart("Angular momentum", momentum, change, theme::GRAPHICS);

    let error = match last.force_error {
        Some(error) => {
            let [median, p99] = error.map(|part| 100.0 * part);
            format!("Tree force error: median {median:.2}%, 99th percentile {p99:.2}%")
        }
        None => "Every pair is summed exactly.".into(),
    };
    ui.label(theme::small(error))
        .on_hover_text("Measured against the exact sum for 256 bodies.");
}
