//! Small charts: histograms and series over time.

use egui::{Align2, Color32, FontId, Rect, Response, Sense, Stroke, Ui, pos2, vec2};
use glam::DVec2;

use super::theme;
use super::widgets::format_number;
use crate::sim::Conservation;

/// The part of its slot that a bar fills.
const BAR_FILL: f32 = 0.85;
/// Kept free at the top of a chart, for its text.
const TEXT_HEIGHT: f32 = 14.0;
const CONSERVATION_HEIGHT: f32 = 46.0;

/// Paints a chart's background, and returns the area within its margin.
fn plot_area(ui: &mut Ui, height: f32) -> (Rect, Response) {
    let (area, response) =
        ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::hover());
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

/// Bars from `low` to `high`.
pub fn histogram(
    ui: &mut Ui,
    counts: &[u32],
    [low, high]: [f64; 2],
    unit: &str,
    height: f32,
    color: Color32,
) -> Response {
    let (area, response) = plot_area(ui, height);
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
    let (area, response) = plot_area(ui, height);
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
