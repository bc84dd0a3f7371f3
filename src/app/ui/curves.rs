//! Editors for curves over a particle's life: a graph whose keys can be dragged, and a row for each key.

use egui::{
    Align, Button, Color32, CursorIcon, Layout, Mesh, Pos2, Rect, Sense, Stroke, Ui, Vec2, vec2,
};
use glam::DVec3;

use super::{theme, widgets};
use crate::scene::curve::{COLOR_AMOUNT, color_at, factor_at};
use crate::scene::{MAX_ROWS, Param, Type};

const GRAPH_HEIGHT: f32 = 64.0;
const GRAPH_SLICES: u8 = 64;
const KEY_RADIUS: f32 = 4.5;
const KEY_REACH: f32 = 8.0;
const FIELD_WIDTH: f32 = 52.0;
/// A key's row starts with its age.
const AGE: usize = 0;
const FACTOR: usize = 1;

type Keys = Vec<Vec<f64>>;

pub fn is_curve(param: &Param) -> bool {
    matches!(param.ty, Type::Curve | Type::ColorCurve)
}

fn has_colors(param: &Param) -> bool {
    param.ty == Type::ColorCurve
}

/// The column of a key that the graph shows as height.
fn height_column(param: &Param) -> usize {
    if has_colors(param) {
        COLOR_AMOUNT
    } else {
        FACTOR
    }
}

fn key_color(key: &[f64]) -> DVec3 {
    DVec3::from_slice(&key[1..])
}

fn two_decimals(number: f64) -> f64 {
    (number * 100.0).round() / 100.0
}

/// The buttons in the parameter's own row.
pub fn buttons(ui: &mut Ui, keys: &mut Keys, param: &Param, width: f32) {
    let button = |ui: &mut Ui, face: &str, enabled: bool, width: f32| {
        let button = Button::new(face).min_size(vec2(width, 0.0));
        let response = ui.add_enabled(enabled, button);
        widgets::name_button(&response, enabled, format_args!("{face}: {}", param.label));
        response.clicked()
    };
    if keys.is_empty() {
        if button(ui, "Add a curve", true, width) {
            *keys = starter(param);
        }
        return;
    }
    let half = 0.5 * (width - ui.spacing().item_spacing.x);
    if button(ui, "Add a key", keys.len() < MAX_ROWS, half) {
        add_key(keys, param);
    }
    if button(ui, "Clear", true, half) {
        keys.clear();
    }
}

/// A curve whose effect shows at once: from white to red, or from full size to a quarter.
fn starter(param: &Param) -> Keys {
    if has_colors(param) {
        vec![vec![0.0, 1.0, 1.0, 1.0, 1.0], vec![1.0, 1.0, 0.2, 0.0, 1.0]]
    } else {
        vec![vec![0.0, 1.0], vec![1.0, 0.25]]
    }
}

/// On the curve, in the middle of the widest gap between its keys.
fn add_key(keys: &mut Keys, param: &Param) {
    let mut ages = vec![0.0];
    ages.extend(keys.iter().map(|key| key[AGE]));
    ages.push(1.0);
    let gap = |index: &usize| ages[index + 1] - ages[*index];
    let widest = (0..=keys.len()).max_by(|a, b| gap(a).total_cmp(&gap(b)));
    let index = widest.expect("the range is not empty");
    let age = two_decimals(ages[index] + 0.5 * gap(&index));
    let key = if has_colors(param) {
        let (color, amount) = color_at(keys, age);
        let color = (color * 255.0).round() / 255.0;
        vec![age, color.x, color.y, color.z, two_decimals(amount)]
    } else {
        vec![age, two_decimals(factor_at(keys, age))]
    };
    keys.insert(index, key);
}

/// The graph and the keys' rows, below the parameter's own row.
pub fn editor(ui: &mut Ui, keys: &mut Keys, param: &Param) {
    let card = theme::card().fill(theme::WELL).inner_margin(5);
    card.show(ui, |ui| {
        ui.spacing_mut().button_padding.x = 2.0;
        graph(ui, keys, param);
        let mut removed = None;
        for index in 0..keys.len() {
            if ui.horizontal(|ui| key_row(ui, keys, index, param)).inner {
                removed = Some(index);
            }
        }
        if let Some(index) = removed {
            keys.remove(index);
        }
    });
}

/// Keeps a key between its neighbours, and its value within the parameter's limit.
fn constrain(keys: &mut Keys, index: usize, param: &Param) {
    let earliest = keys[..index].last().map_or(0.0, |key| key[AGE]);
    let latest = keys.get(index + 1).map_or(1.0, |key| key[AGE]);
    let [low, high] = param.limit;
    let column = height_column(param);
    let key = &mut keys[index];
    key[AGE] = key[AGE].clamp(earliest, latest);
    key[column] = key[column].clamp(low, high);
}

/// Maps ages and heights to the screen.
struct Plot {
    area: Rect,
    /// The height at the top edge.
    top: f64,
}

impl Plot {
    fn to_screen(&self, age: f64, height: f64) -> Pos2 {
        let down = 1.0 - height / self.top;
        self.area.lerp_inside(vec2(age as f32, down as f32))
    }

    /// The age and the height at the nearest place in the plot.
    fn values_at(&self, point: Pos2) -> (f64, f64) {
        let unit = (self.area.clamp(point) - self.area.min) / self.area.size();
        (unit.x.into(), self.top * f64::from(1.0 - unit.y))
    }
}

fn graph(ui: &mut Ui, keys: &mut Keys, param: &Param) {
    let size = vec2(ui.available_width(), GRAPH_HEIGHT);
    let (area, _) = ui.allocate_exact_size(size, Sense::hover());
    let column = height_column(param);
    let plot = Plot {
        area: area.shrink(KEY_RADIUS + 1.0),
        top: keys
            .iter()
            .map(|key| key[column])
            .fold(param.range[1], f64::max),
    };
    ui.painter().rect_filled(plot.area, 0.0, theme::CARD);
    if has_colors(param) {
        paint_colors(ui, &plot, keys);
    } else {
        let y = plot.to_screen(0.0, 1.0).y;
        ui.painter()
            .hline(plot.area.x_range(), y, Stroke::new(1.0, theme::LINE));
    }
    let mut line = vec![plot.to_screen(0.0, keys[0][column])];
    line.extend(keys.iter().map(|key| plot.to_screen(key[AGE], key[column])));
    line.push(plot.to_screen(1.0, keys[keys.len() - 1][column]));
    line.dedup();
    ui.painter().line(line, Stroke::new(1.3, theme::TEXT));
    for index in 0..keys.len() {
        key_handle(ui, &plot, keys, index, param);
    }
}

/// Fills the area under the curve with the colour at each age.
fn paint_colors(ui: &Ui, plot: &Plot, keys: &Keys) {
    let mut mesh = Mesh::default();
    for slice in 0..=u32::from(GRAPH_SLICES) {
        let age = f64::from(slice) / f64::from(GRAPH_SLICES);
        let (color, amount) = color_at(keys, age);
        mesh.colored_vertex(plot.to_screen(age, amount), theme::color32(color));
        mesh.colored_vertex(plot.to_screen(age, 0.0), theme::color32(color));
        if slice > 0 {
            let top = 2 * slice;
            mesh.add_triangle(top - 2, top - 1, top);
            mesh.add_triangle(top - 1, top, top + 1);
        }
    }
    ui.painter().add(mesh);
}

fn key_handle(ui: &Ui, plot: &Plot, keys: &mut Keys, index: usize, param: &Param) {
    let column = height_column(param);
    let centre = plot.to_screen(keys[index][AGE], keys[index][column]);
    let target = Rect::from_center_size(centre, Vec2::splat(2.0 * KEY_REACH));
    let response = ui.interact(target, ui.id().with(index), Sense::DRAG);
    widgets::name_button(&response, true, format_args!("Key {}", index + 1));
    if response.drag_delta() != Vec2::ZERO
        && let Some(pointer) = response.interact_pointer_pos()
    {
        let (age, height) = plot.values_at(pointer);
        keys[index][AGE] = two_decimals(age);
        keys[index][column] = two_decimals(height);
        constrain(keys, index, param);
    }
    let fill = if has_colors(param) {
        theme::color32(key_color(&keys[index]))
    } else {
        theme::ACCENT
    };
    let is_lit = response.hovered() || response.dragged();
    let rim = if is_lit { Color32::WHITE } else { theme::WELL };
    ui.painter()
        .circle(centre, KEY_RADIUS, fill, Stroke::new(1.5, rim));
    response.on_hover_cursor(CursorIcon::Grab);
}

/// Returns whether the user asked to remove the key.
fn key_row(ui: &mut Ui, keys: &mut Keys, index: usize, param: &Param) -> bool {
    let key = &mut keys[index];
    let fraction = Param::plain("", 0.0.into());
    ui.add_space(KEY_RADIUS);
    let label = ui.label(theme::small("Age"));
    widgets::number_field(ui, &mut key[AGE], &fraction, FIELD_WIDTH)
        .labelled_by(label.id)
        .on_hover_text("From 0 at birth to 1 at death");
    let (name, help) = if has_colors(param) {
        ui.spacing_mut().interact_size.x = FIELD_WIDTH;
        let mut color = key_color(key);
        widgets::color_button(ui, &mut color);
        color.write_to_slice(&mut key[1..]);
        (
            "Amount",
            "How much of the particle's own colour it replaces",
        )
    } else {
        ("Factor", "What the size is multiplied by")
    };
    let label = ui.label(theme::small(name));
    widgets::number_field(ui, &mut key[height_column(param)], param, FIELD_WIDTH)
        .labelled_by(label.id)
        .on_hover_text(help);
    constrain(keys, index, param);
    let help = format!("Remove key {}", index + 1);
    let remove = |ui: &mut Ui| widgets::icon_button(ui, true, "🗙", &help).clicked();
    ui.with_layout(Layout::right_to_left(Align::Center), remove)
        .inner
}
