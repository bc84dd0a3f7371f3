//! The frame guide: the part of the picture that an export shows.

use egui::{Color32, Rect, Stroke, StrokeKind, Ui, lerp, pos2, vec2};

use crate::app::ui::viewport::Viewport;

const OUTSIDE: Color32 = Color32::from_black_alpha(170);

/// The camera's field of view spans the frame's height, in the window as in a file.
fn frame(window: Rect, viewport: &Viewport, aspect: f64) -> Rect {
    let centre = viewport.centre.as_vec2();
    let height = window.height() * viewport.zoom as f32;
    Rect::from_center_size(
        pos2(centre.x * window.width(), centre.y * window.height()),
        vec2(height * aspect as f32, height),
    )
}

pub fn paint(ui: &Ui, area: Rect, viewport: &Viewport) {
    let Some(aspect) = viewport.frame_aspect else {
        return;
    };
    let frame = frame(ui.ctx().content_rect(), viewport, aspect);
    let painter = ui.painter_at(area);
    let beside = Rect::from_x_y_ranges(area.x_range(), frame.y_range());
    for outside in [
        area.with_max_y(frame.top()),
        area.with_min_y(frame.bottom()),
        beside.with_max_x(frame.left()),
        beside.with_min_x(frame.right()),
    ] {
        painter.rect_filled(outside, 0.0, OUTSIDE);
    }
    let faint = Stroke::new(1.0, Color32::from_white_alpha(14));
    for third in [1.0 / 3.0, 2.0 / 3.0] {
        painter.vline(lerp(frame.x_range(), third), frame.y_range(), faint);
        painter.hline(frame.x_range(), lerp(frame.y_range(), third), faint);
    }
    let edge = Stroke::new(1.0, Color32::from_white_alpha(150));
    painter.rect_stroke(frame, 0.0, edge, StrokeKind::Outside);
}
