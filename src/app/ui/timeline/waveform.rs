//! The track under the ruler: its loudness, its bass and its beats.

use egui::{Align2, Color32, FontId, Mesh, Rect, Stroke, Ui, pos2};

use super::axis::Axis;
use crate::app::ui::theme;
use crate::inputs::sound::Track;
use crate::scene::{SoundSignal, TrackTiming};

pub const HEIGHT: f32 = 30.0;
/// In points. Each shows the highest of so many samples.
const COLUMN_WIDTH: f32 = 2.0;
const SAMPLES_A_COLUMN: u8 = 4;
const BEAT_HEIGHT: f32 = 5.0;
/// Beats that would lie closer than this, in points, are left out.
const MIN_BEAT_GAP: f32 = 3.0;

pub fn paint(ui: &Ui, row: Rect, axis: &Axis, track: &Track, timing: TrackTiming) {
    let name = track.path.file_name().unwrap_or_default().to_string_lossy();
    let names = ui.painter_at(row.with_max_x(axis.pixels.min - 6.0));
    let font = FontId::proportional(11.5);
    names.text(
        row.left_center(),
        Align2::LEFT_CENTER,
        format!("🎵 {name}"),
        font,
        theme::DIM,
    );

    let area = Rect::from_x_y_ranges(axis.pixels, row.top() + 2.0..=row.bottom());
    let painter = ui.painter_at(area);
    painter.rect_filled(area, 4.0, theme::WELL);
    let wave = area.with_min_y(area.top() + BEAT_HEIGHT);
    let mut mesh = Mesh::default();
    for (signal, strength) in [(SoundSignal::Level, 0.35), (SoundSignal::Bass, 0.5)] {
        let color = theme::LIVE.gamma_multiply(strength);
        let curve = track.signal(signal);
        for column in 0..(area.width() / COLUMN_WIDTH) as u32 {
            let left = area.left() + column as f32 * COLUMN_WIDTH;
            let level_at = |sample: u8| {
                let x = left + COLUMN_WIDTH * f32::from(sample) / f32::from(SAMPLES_A_COLUMN);
                Some(curve.at(timing.position(axis.time(x))?))
            };
            if let Some(level) = (0..SAMPLES_A_COLUMN).filter_map(level_at).reduce(f64::max) {
                let reach = (0.5 * wave.height() * level as f32).max(0.5);
                let heights = wave.center().y - reach..=wave.center().y + reach;
                mesh.add_colored_rect(
                    Rect::from_x_y_ranges(left..=left + COLUMN_WIDTH, heights),
                    color,
                );
            }
        }
    }
    painter.add(mesh);

    let mut last_x = f32::NEG_INFINITY;
    for time in timing.times_within(&track.beats, axis.times.clone()) {
        let x = axis.x(time);
        if x - last_x >= MIN_BEAT_GAP {
            let ends = [pos2(x, area.top()), pos2(x, wave.top())];
            painter.line_segment(ends, Stroke::new(1.5, Color32::from_white_alpha(190)));
            last_x = x;
        }
    }
}
