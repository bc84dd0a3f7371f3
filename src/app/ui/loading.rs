//! What the window shows while the first scene's kernels are built.

use egui::{Align, Color32, Layout, RichText, Ui, UiBuilder, vec2};

use super::theme;
use crate::engine::LoadedScene;

const MAX_TEXT_WIDTH: f32 = 560.0;
/// Where the title stands, as a part of the window's height.
const TITLE_HEIGHT: f32 = 0.4;

pub fn loading_screen(root: &mut Ui, loaded: &LoadedScene) {
    let window = root.max_rect();
    root.painter()
        .rect_filled(window, 0.0, theme::PANEL.to_opaque());
    let margin = 0.5 * (window.width() - MAX_TEXT_WIDTH).max(0.0);
    let mut area = window.shrink2(vec2(margin, 0.0));
    area.min.y += TITLE_HEIGHT * window.height();
    let centred = UiBuilder::new()
        .max_rect(area)
        .layout(Layout::top_down(Align::Center));
    root.scope_builder(centred, |ui| {
        let title = RichText::new(loaded.title()).size(34.0);
        ui.label(title.color(Color32::WHITE));
        let description = RichText::new(loaded.scene.description()).size(15.0);
        ui.label(description.color(theme::DIM));
        ui.add_space(18.0);
        ui.label(RichText::new("Preparing…").size(13.5).color(theme::ACCENT));
    });
}
