//! An edge that is dragged to resize what lies below it, or to its right.
//! Unlike an egui panel's, it tells a size that the user chose from one that follows the window.

use std::ops::RangeInclusive;

use egui::{CursorIcon, Id, Pos2, Rect, Sense, Ui, Vec2, pos2, vec2};

use crate::app::ui::{theme, widgets};

const GRIP_LENGTH: f32 = 36.0;
const GRIP_THICKNESS: f32 = 3.0;
/// How far from the top edge it can be grabbed.
const REACH: f32 = 8.0;

pub struct Splitter<'a> {
    pub name: &'static str,
    pub chosen: &'a mut Option<f32>,
    pub default: f32,
    pub range: RangeInclusive<f32>,
}

impl Splitter<'_> {
    pub fn size(&self) -> f32 {
        self.limit(self.chosen.unwrap_or(self.default))
    }

    /// The upper limit wins, in a window that is too small for the lower.
    fn limit(&self, size: f32) -> f32 {
        size.max(*self.range.start()).min(*self.range.end()).floor()
    }

    pub fn along_top(self, ui: &Ui, area: Rect) {
        let handle = area.with_max_y(area.top() + REACH);
        let grip = vec2(GRIP_LENGTH, GRIP_THICKNESS);
        let size_at = |pointer: Pos2| area.bottom() - pointer.y + 0.5 * REACH;
        self.show(ui, handle, grip, CursorIcon::ResizeVertical, size_at);
    }

    pub fn along_left(self, ui: &Ui, area: Rect, gap: f32) {
        let handle = Rect::from_min_max(pos2(area.left() - gap, area.top()), area.left_bottom());
        let grip = vec2(GRIP_THICKNESS, GRIP_LENGTH);
        let size_at = |pointer: Pos2| area.right() - pointer.x - 0.5 * gap;
        self.show(ui, handle, grip, CursorIcon::ResizeHorizontal, size_at);
    }

    fn show(
        self,
        ui: &Ui,
        handle: Rect,
        grip: Vec2,
        cursor: CursorIcon,
        size_at: impl Fn(Pos2) -> f32,
    ) {
        let response = ui.interact(handle, Id::new(self.name), Sense::CLICK | Sense::DRAG);
        widgets::name_button(&response, true, self.name);
        if response.double_clicked() {
            *self.chosen = None;
        } else if response.dragged()
            && let Some(pointer) = response.interact_pointer_pos()
        {
            *self.chosen = Some(self.limit(size_at(pointer)));
        }
        let is_active = response.hovered() || response.dragged();
        let color = if is_active { theme::TEXT } else { theme::LINE };
        let grip = Rect::from_center_size(handle.center(), grip);
        ui.painter().rect_filled(grip, 1.0, color);
        response.on_hover_and_drag_cursor(cursor);
    }
}
