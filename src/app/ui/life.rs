//! Particle life's attraction matrix, as a grid to paint.

use egui::{Color32, Rect, Response, Sense, Ui, Vec2, vec2};

use super::{theme, widgets};
use crate::render::palette;
use crate::scene::params::{Life, LifePattern, Look};
use crate::scene::{Block, Scene, Type};
use crate::sim::solvers::life;

const MAX_CELL_SIZE: f32 = 30.0;
const CHANGE_PER_POINT: f64 = 0.01;
const CHANGE_PER_CLICK: f64 = 0.25;
const ATTRACTION_COLOR: Color32 = Color32::from_rgb(60, 210, 130);
const REPULSION_COLOR: Color32 = Color32::from_rgb(240, 80, 90);
/// A large prime, which scatters the time of a click over the seeds.
const SEEDS_PER_SECOND: f64 = 7_919_003.0;
const SEED_COUNT: f64 = 1e6;

/// Whether a model has a matrix to paint.
pub fn has_matrix(model: &Block) -> bool {
    model
        .entries
        .iter()
        .any(|entry| entry.param.ty == Type::Matrix)
}

pub fn editor(ui: &mut Ui, scene: &mut Scene, system: usize) {
    let mut matrix = life::matrix(&scene.systems[system].model);
    let look = Look::of(&scene.look_of(system));
    let species = matrix.len();
    // The first row and column hold the species' colours.
    let side = (species + 1) as f32;
    let cell_size = (ui.available_width() / side).min(MAX_CELL_SIZE).floor();
    let (area, _) = ui.allocate_exact_size(Vec2::splat(cell_size * side), Sense::hover());
    let cell = |row: usize, column: usize| {
        let corner = area.min + vec2(column as f32, row as f32) * cell_size;
        Rect::from_min_size(corner, Vec2::splat(cell_size)).shrink(1.0)
    };
    let mut edited = false;
    for (row, attractions) in matrix.iter_mut().enumerate() {
        let color = theme::color32(palette::species_color(&look, row, species));
        for header in [cell(row + 1, 0), cell(0, row + 1)] {
            let radius = 0.28 * cell_size;
            ui.painter().circle_filled(header.center(), radius, color);
        }
        for (column, attraction) in attractions.iter_mut().enumerate() {
            let id = ui.id().with((row, column));
            let response = ui.interact(cell(row + 1, column + 1), id, Sense::click_and_drag());
            let name = format_args!("Species {} to {}", row + 1, column + 1);
            widgets::name_button(&response, true, name);
            edited |= attraction_cell(ui, response, attraction);
        }
    }
    let model = &mut scene.systems[system].model;
    if edited {
        model.set(Life::MATRIX, matrix);
    }
    ui.horizontal(|ui| {
        pattern_button(ui, model, "Randomise", LifePattern::Random);
        pattern_button(ui, model, "Symmetric", LifePattern::Symmetric);
        pattern_button(ui, model, "Chain", LifePattern::Chain);
    });
}

/// Returns whether it was edited.
fn attraction_cell(ui: &Ui, response: Response, attraction: &mut f64) -> bool {
    let drag = response.drag_delta();
    let mut change = f64::from(drag.x - drag.y) * CHANGE_PER_POINT;
    if response.clicked() {
        change += CHANGE_PER_CLICK;
    }
    if response.secondary_clicked() {
        change -= CHANGE_PER_CLICK;
    }
    if change != 0.0 {
        let rounded = ((*attraction + change) * 100.0).round() / 100.0;
        *attraction = rounded.clamp(-1.0, 1.0);
    }
    let full = if *attraction > 0.0 {
        ATTRACTION_COLOR
    } else {
        REPULSION_COLOR
    };
    let color = theme::WELL.lerp_to_gamma(full, attraction.abs() as f32);
    ui.painter().rect_filled(response.rect, 3.0, color);
    response.on_hover_text(format!(
        "{attraction:+.2}\nClick to attract more, right-click to repel more, or drag."
    ));
    change != 0.0
}

fn pattern_button(ui: &mut Ui, model: &mut Block, face: &str, pattern: LifePattern) {
    let help = "Fills the matrix from a new seed";
    if ui.button(face).on_hover_text(help).clicked() {
        let now = ui.input(|input| input.time);
        let seed =
            (now * SEEDS_PER_SECOND + f64::from(model.get(Life::MATRIX_SEED))).floor() % SEED_COUNT;
        model.set(Life::PATTERN, pattern);
        model.set(Life::MATRIX_SEED, seed as u32);
        model.set(Life::MATRIX, Vec::new());
    }
}
