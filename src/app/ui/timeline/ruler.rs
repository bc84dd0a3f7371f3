//! The ruler: its marks, what has been played, the loop's ends and the playhead.

use std::ops::Range;

use egui::{
    Align2, Color32, CursorIcon, FontId, Painter, Rect, Sense, Shape, Stroke, Ui, pos2, vec2,
};

use super::axis::Axis;
use super::jump;
use crate::app::ui::workspace::Workspace;
use crate::app::ui::{theme, widgets};
use crate::engine::{Edits, HistoryStatus};

/// Numbers stand at most this far apart, and marks at most a fifth of it.
const LABEL_POINTS: f32 = 170.0;
const WARMUP_NAME_WIDTH: f32 = 44.0;
const PLAYED_HEIGHT: f32 = 3.0;
const GRIP_WIDTH: f32 = 9.0;
const MIN_RANGE_SECONDS: f64 = 0.1;

pub fn show(ui: &Ui, row: Rect, axis: &Axis, workspace: &mut Workspace) {
    let area = Rect::from_x_y_ranges(axis.pixels, row.y_range());
    let painter = ui.painter_at(area);
    painter.rect_filled(area, 4.0, theme::WELL);
    paint_played(&painter, area, axis, &workspace.playback.history);
    scrub(ui, area, axis, workspace);
    let earliest = workspace.playback.history.played.start;
    let exported = workspace.export.range_mut();
    if let Some(times) = exported.or(workspace.timeline.looped.as_mut()) {
        edit_range(ui, area, axis, times, earliest);
    }
    paint_marks(
        &painter,
        area,
        axis,
        workspace.playback.history.played.start,
    );
}

fn scrub(ui: &Ui, area: Rect, axis: &Axis, workspace: &mut Workspace) {
    let response = ui.interact(area, ui.id().with("ruler"), Sense::CLICK | Sense::DRAG);
    widgets::name_button(&response, true, "Time ruler");
    let is_down = response.is_pointer_button_down_on() && ui.input(|i| i.pointer.primary_down());
    workspace.timeline.is_scrubbing = is_down;
    // On a slow device the press and the release come in one frame.
    if (is_down || response.clicked() || response.drag_stopped_by(egui::PointerButton::Primary))
        && let Some(pointer) = response.interact_pointer_pos()
    {
        let earliest = workspace.playback.history.played.start;
        let time = axis.snapped_time(ui, pointer.x).max(earliest);
        if (time - workspace.playback.time).abs() > 1e-6 {
            jump(workspace, time, Edits::Replay);
        }
    }
    if response.secondary_clicked() {
        workspace.timeline.view.is_zoomed = false;
    }
    response.on_hover_text(
        "Click or drag to go to a time. The wheel zooms, and a right click shows it all again.",
    );
}

fn paint_played(painter: &Painter, area: Rect, axis: &Axis, history: &HistoryStatus) {
    let strip = area.bottom() - PLAYED_HEIGHT..=area.bottom();
    let bar = |times: &Range<f64>, color: Color32| {
        let left = axis.x(times.start);
        let pixels = left..=axis.x(times.end).max(left + 2.0);
        painter.rect_filled(Rect::from_x_y_ranges(pixels, strip.clone()), 0.0, color);
    };
    bar(&history.played, theme::GRAPHICS.gamma_multiply(0.6));
    for times in &history.activity {
        bar(times, theme::ACCENT);
    }
    let warmup = area.with_max_x(axis.x(history.played.start));
    if warmup.width() > 0.0 {
        painter.rect_filled(warmup, 4.0, theme::CARD);
    }
    if warmup.width() > WARMUP_NAME_WIDTH {
        let at = warmup.right_bottom() - vec2(3.0, 0.0);
        painter.text(
            at,
            Align2::RIGHT_BOTTOM,
            "warm-up",
            FontId::proportional(10.0),
            theme::DIM,
        );
    }
}

/// The warm-up has its name in place of the small marks.
fn paint_marks(painter: &Painter, area: Rect, axis: &Axis, warmup_end: f64) {
    let label_step = axis.round_step(LABEL_POINTS);
    let step = label_step / 5.0;
    let first = (axis.times.start / step).ceil() as i64;
    for index in first..=(axis.times.end / step) as i64 {
        let time = index as f64 * step;
        let x = axis.x(time);
        let has_label = index % 5 == 0;
        if time < warmup_end && !has_label {
            continue;
        }
        let height = if has_label { 15.0 } else { 4.0 };
        let bottom = area.bottom() - PLAYED_HEIGHT;
        painter.vline(x, bottom - height..=bottom, Stroke::new(1.0, theme::LINE));
        if has_label && x < area.right() - 20.0 {
            let text = format!("{}", crate::scene::round_time(time));
            let at = pos2(x + 3.0, area.top() + 3.0);
            painter.text(
                at,
                Align2::LEFT_TOP,
                text,
                FontId::proportional(11.0),
                theme::DIM,
            );
        }
    }
}

/// The loop, or what an export covers. Its ends are dragged.
fn edit_range(ui: &Ui, area: Rect, axis: &Axis, times: &mut Range<f64>, earliest: f64) {
    let painter = ui.painter_at(area);
    let inside = Rect::from_x_y_ranges(axis.x(times.start)..=axis.x(times.end), area.y_range());
    painter.rect_filled(inside, 0.0, theme::GOOD.gamma_multiply(0.13));
    let grip = |name: &str, time: f64| {
        if !axis.shows(time) {
            return None;
        }
        let rect = Rect::from_center_size(
            pos2(axis.x(time), area.center().y),
            vec2(GRIP_WIDTH, area.height()),
        );
        let response = ui.interact(rect, ui.id().with(name), Sense::DRAG);
        widgets::name_button(&response, true, name);
        let bar = rect.shrink2(vec2(if response.hovered() { 2.0 } else { 3.0 }, 0.0));
        ui.painter().rect_filled(bar, 2.0, theme::GOOD);
        let response = response.on_hover_and_drag_cursor(CursorIcon::ResizeHorizontal);
        Some(axis.snapped_time(ui, response.interact_pointer_pos()?.x))
    };
    if let Some(time) = grip("Start of the range", times.start) {
        times.start = time.min(times.end - MIN_RANGE_SECONDS).max(earliest);
    }
    if let Some(time) = grip("End of the range", times.end) {
        times.end = time.max(times.start + MIN_RANGE_SECONDS);
    }
}

pub fn paint_playhead(ui: &Ui, whole: Rect, axis: &Axis, time: f64) {
    if !axis.shows(time) {
        return;
    }
    let tip = pos2(axis.x(time), whole.top() + 6.0);
    let painter = ui.painter();
    painter.vline(
        tip.x,
        tip.y..=whole.bottom(),
        Stroke::new(1.5, Color32::WHITE),
    );
    let corners = vec![
        tip + vec2(-5.0, -7.0),
        tip + vec2(5.0, -7.0),
        tip + vec2(0.0, 1.0),
    ];
    painter.add(Shape::convex_polygon(corners, Color32::WHITE, Stroke::NONE));
}
