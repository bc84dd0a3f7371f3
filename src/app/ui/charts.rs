//! Small charts: frame times, histograms and series over time.

use egui::{Align2, Color32, FontId, Mesh, Rect, Response, Sense, Stroke, Ui, pos2, vec2};

use super::history::History;
use super::theme;
use super::widgets::format_number;
use crate::sim::models::Conservation;

const GRAPH_FRAMES: usize = 160;

fn well(ui: &mut Ui, height: f32, sense: Sense) -> (Rect, Response) {
    let (area, response) = ui.allocate_exact_size(vec2(ui.available_width(), height), sense);
    ui.painter().rect_filled(area, 4.0, theme::WELL);
    (area.shrink(3.0), response)
}

fn note(ui: &Ui, area: Rect, corner: Align2, text: String) {
    let galley = ui
        .painter()
        .layout_no_wrap(text, FontId::proportional(10.5), theme::DIM);
    let place = corner.anchor_size(corner.pos_in_rect(&area), galley.size());
    ui.painter()
        .rect_filled(place.expand(1.0), 2.0, theme::WELL.gamma_multiply(0.8));
    ui.painter().galley(place.min, galley, theme::DIM);
}

/// A bar a frame, with each queue's time within it. Returns the index, in the history, of the frame under the pointer.
/// A frozen history is shown whole, each bar being the slowest of its frames, so that no spike is hidden.
pub fn frame_graph(
    ui: &mut Ui,
    history: &History,
    height: f32,
    selected: Option<u64>,
) -> (Response, Option<usize>) {
    let (area, response) = well(ui, height, Sense::click());
    let frames = &history.frames;
    let first = if history.frozen {
        0
    } else {
        frames.len().saturating_sub(GRAPH_FRAMES)
    };
    let each = (frames.len() - first).div_ceil(GRAPH_FRAMES).max(1);
    let slowest = |start: usize| {
        (start..frames.len().min(start + each))
            .max_by(|a, b| frames[*a].frame_ms.total_cmp(&frames[*b].frame_ms))
    };
    let bars: Vec<_> = (first..frames.len())
        .step_by(each)
        .filter_map(slowest)
        .collect();
    let top = bars
        .iter()
        .map(|index| frames[*index].frame_ms)
        .fold(1e-3, f64::max)
        .min(
            4.0 * history
                .digest
                .summary
                .median
                .max(history.digest.recent_ms)
                .max(1e-3),
        )
        * 1.1;
    let width = area.width() / bars.len().max(GRAPH_FRAMES / 4) as f32;
    let (mut mesh, mut hovered) = (Mesh::default(), None);
    for (place, &index) in bars.iter().rev().enumerate() {
        let (frame, right) = (&frames[index], area.right() - place as f32 * width);
        let is_under = response
            .hover_pos()
            .is_some_and(|at| (right - width..right).contains(&at.x));
        hovered = hovered.or(is_under.then_some(index));
        let color = match () {
            _ if is_under || selected == Some(frame.number) => Color32::WHITE,
            _ if frame.frame_ms > 2.0 * history.digest.summary.median => theme::ERROR,
            _ => theme::LINE,
        };
        let [drawing, stepping] = history.queue_ms[index];
        let mut layers = [(drawing, theme::GRAPHICS), (stepping, theme::COMPUTE)];
        layers.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (time, color) in [(frame.frame_ms, color)]
            .into_iter()
            .chain(layers.map(|(time, color)| (time, color.gamma_multiply(0.75))))
        {
            let rise = area.height() * (time / top).min(1.0) as f32;
            mesh.add_colored_rect(
                Rect::from_min_max(
                    pos2(right - 0.85 * width, area.bottom() - rise),
                    pos2(right, area.bottom()),
                ),
                color,
            );
        }
    }
    ui.painter().add(mesh);
    note(
        ui,
        area,
        Align2::LEFT_TOP,
        format!("{} ms", format_number(top)),
    );
    (response, hovered)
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
    let (area, response) = well(ui, height, Sense::hover());
    let (top, width) = (
        counts.iter().copied().max().unwrap_or(0).max(1) as f32,
        area.width() / counts.len().max(1) as f32,
    );
    for (index, count) in counts.iter().enumerate().filter(|(_, count)| **count > 0) {
        let (left, rise) = (
            area.left() + index as f32 * width,
            ((area.height() - 14.0) * *count as f32 / top).max(1.5),
        );
        ui.painter().rect_filled(
            Rect::from_min_max(
                pos2(left, area.bottom() - rise),
                pos2(left + 0.85 * width, area.bottom()),
            ),
            0.0,
            color,
        );
    }
    note(
        ui,
        area,
        Align2::LEFT_TOP,
        format!("{} {unit}", format_number(low)),
    );
    note(
        ui,
        area,
        Align2::RIGHT_TOP,
        format!("{} {unit}", format_number(high)),
    );
    response
}

/// A value over simulated time, under a line that names it.
pub fn series(
    ui: &mut Ui,
    title: String,
    points: &[[f64; 2]],
    height: f32,
    color: Color32,
) -> Response {
    let (area, response) = well(ui, height, Sense::hover());
    let points: Vec<_> = points.iter().filter(|point| point[1].is_finite()).collect();
    let span = |axis: usize| {
        points
            .iter()
            .fold([f64::MAX, f64::MIN], |[low, high], point| {
                [low.min(point[axis]), high.max(point[axis])]
            })
    };
    let spans = [span(0), span(1)];
    let part = |point: &[f64; 2], axis: usize| {
        ((point[axis] - spans[axis][0]) / (spans[axis][1] - spans[axis][0]).max(1e-300)) as f32
    };
    let line = points.iter().map(|point| {
        pos2(
            area.left() + area.width() * part(point, 0),
            area.bottom() - (area.height() - 14.0) * part(point, 1),
        )
    });
    ui.painter().line(line.collect(), Stroke::new(1.3, color));
    note(ui, area, Align2::LEFT_TOP, title);
    response
}

pub fn conservation(ui: &mut Ui, samples: &[Conservation]) {
    let (Some(first), Some(last)) = (samples.first(), samples.last()) else {
        return;
    };
    theme::heading(ui, "Conservation");
    let mut chart = |name: &str, value: fn(&Conservation) -> f64, change: f64, color| {
        // A total near zero has no meaningful percentage.
        let drift = if change.abs() < value(first).abs() {
            format!("{:+.3}%", 100.0 * change / value(first).abs())
        } else {
            format_number(change)
        };
        let points: Vec<_> = samples
            .iter()
            .map(|sample| [sample.time, value(sample)])
            .collect();
        series(
            ui,
            format!("{name} {}, drift {drift}", format_number(value(last))),
            &points,
            46.0,
            color,
        )
        .on_hover_text(
            "Of self-gravity alone, since the first sample. Other forces and edits change it.",
        );
    };
    chart(
        "Total energy",
        |sample| sample.energy,
        last.energy - first.energy,
        theme::COMPUTE,
    );
    chart(
        "Angular momentum",
        |sample| sample.angular_momentum.length(),
        last.angular_momentum.distance(first.angular_momentum),
        theme::GRAPHICS,
    );
    let error = last
        .force_error
        .map_or("Every pair is summed exactly.".into(), |[median, p99]| {
            format!(
                "Tree force error: median {:.2}%, 99th percentile {:.2}%",
                100.0 * median,
                100.0 * p99
            )
        });
    ui.label(theme::small(error))
        .on_hover_text("Measured against the exact sum for 256 bodies.");
}
