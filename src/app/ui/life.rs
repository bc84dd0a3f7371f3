//! Particle life's attraction matrix, as a grid to paint.

use egui::{Color32, Rect, Sense, Ui, vec2};

use super::{overlays, theme};
use crate::render::palette;
use crate::scene::{Scene, Section, Value};
use crate::sim::models::life;

pub fn editor(ui: &mut Ui, scene: &mut Scene) {
    let mut matrix = life::matrix(&scene[Section::Model]);
    let species = matrix.len();
    theme::heading(ui, "Attraction of each row to each column");
    let cell = (ui.available_width() / (species + 1) as f32)
        .min(30.0)
        .floor();
    let (area, _) = ui.allocate_exact_size(vec2(cell, cell) * (species + 1) as f32, Sense::hover());
    let square = |row: usize, column: usize| {
        Rect::from_min_size(
            area.min + vec2(column as f32, row as f32) * cell,
            vec2(cell, cell),
        )
        .shrink(1.0)
    };
    let mut edited = false;
    for (row, entries) in matrix.iter_mut().enumerate() {
        let color = overlays::color32(palette::species_color(&scene[Section::Look], row, species));
        [square(row + 1, 0), square(0, row + 1)]
            .into_iter()
            .for_each(|place| {
                _ = ui
                    .painter()
                    .circle_filled(place.center(), 0.28 * cell, color)
            });
        for (column, entry) in entries.iter_mut().enumerate() {
            let response = ui.interact(
                square(row + 1, column + 1),
                ui.id().with((row, column)),
                Sense::click_and_drag(),
            );
            let change = f64::from(response.drag_delta().x - response.drag_delta().y) * 0.01
                + 0.25 * (f64::from(response.clicked()) - f64::from(response.secondary_clicked()));
            if change != 0.0 {
                (*entry, edited) = (
                    (((*entry + change) * 100.0).round() / 100.0).clamp(-1.0, 1.0),
                    true,
                );
            }
            let full = if *entry > 0.0 {
                Color32::from_rgb(60, 210, 130)
            } else {
                Color32::from_rgb(240, 80, 90)
            };
            ui.painter().rect_filled(
                response.rect,
                3.0,
                theme::WELL.lerp_to_gamma(full, entry.abs() as f32),
            );
            response.widget_info(|| {
                egui::WidgetInfo::labeled(
                    egui::WidgetType::Button,
                    true,
                    format!("Species {} to {}", row + 1, column + 1),
                )
            });
            response.on_hover_text(format!(
                "{entry:+.2}\nClick to attract more, right-click to repel more, or drag."
            ));
        }
    }
    let model = &mut scene[Section::Model];
    if edited {
        model.set("matrix", Value::Rows(matrix));
    }
    ui.horizontal(|ui| {
        for (face, pattern) in [
            ("Randomise", "random"),
            ("Symmetric", "symmetric"),
            ("Chain", "chain"),
        ] {
            if ui
                .button(face)
                .on_hover_text("Fills the matrix from a new seed")
                .clicked()
            {
                model.set("pattern", pattern);
                model.set(
                    "matrix_seed",
                    (ui.input(|input| input.time) * 7_919_003.0 + model.number("matrix_seed"))
                        .floor()
                        % 1e6,
                );
                model.set("matrix", Value::Rows(Vec::new()));
            }
        }
    });
}
