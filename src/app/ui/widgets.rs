//! Small controls that the panels share.

use egui::{
    Align, Button, Color32, ComboBox, DragValue, Key, Label, Layout, Response, RichText, Sense,
    TextEdit, Ui, WidgetInfo, WidgetType, vec2,
};
use glam::DVec3;

use super::theme;
use crate::scene::{Param, Type, parse_count};

const LABEL_WIDTH: f32 = 118.0;
/// A drag of this many points crosses a linear parameter's range.
const POINTS_PER_RANGE: f64 = 300.0;
/// A range of whole numbers that is wider than this is one of seeds or the like.
const WIDE_INTEGER_RANGE: f64 = 1e5;

pub fn mebibytes(bytes: u64) -> f64 {
    bytes as f64 / (1024.0 * 1024.0)
}

/// Three or four significant digits, and `200k` for a large whole number.
pub fn format_number(number: f64) -> String {
    let size = number.abs();
    if size == 0.0 {
        "0".into()
    } else if !(1e-4..1e10).contains(&size) {
        format!("{number:.1e}")
    } else if size >= 1e6 {
        with_decimals(number / 1e6, 2) + "M"
    } else if size >= 1e4 && number % 100.0 == 0.0 {
        with_decimals(number / 1e3, 1) + "k"
    } else {
        let decimals = (2.0 - size.log10().floor()).clamp(0.0, 5.0);
        with_decimals(number, decimals as usize)
    }
}

/// Without trailing zeros.
fn with_decimals(number: f64, decimals: usize) -> String {
    let text = format!("{number:.decimals$}");
    if text.contains('.') {
        text.trim_end_matches('0').trim_end_matches('.').into()
    } else {
        text
    }
}

/// Takes a decimal comma, and counts such as `200k`.
fn parse_number(text: &str) -> Option<f64> {
    let number = match text.replace(',', ".").parse() {
        Ok(number) => number,
        Err(_) => f64::from(parse_count(text).ok()?),
    };
    number.is_finite().then_some(number)
}

/// Names a button for screen readers, when its face is an icon or a picture.
pub fn name_button(response: &Response, enabled: bool, name: impl std::fmt::Display) {
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Button, enabled, &name));
}

pub fn icon_button(ui: &mut Ui, enabled: bool, face: &str, help: &str) -> Response {
    let button = Button::new(face).frame_when_inactive(false);
    let response = ui.add_enabled(enabled, button).on_hover_text(help);
    name_button(&response, enabled, help);
    response
}

pub fn has_no_slider(param: &Param) -> bool {
    let [_, high] = param.range;
    param.ty == Type::Integer && high > WIDE_INTEGER_RANGE && !param.logarithmic
}

/// A field to drag, or to click and type in.
pub fn number_field(ui: &mut Ui, number: &mut f64, param: &Param, width: f32) -> Response {
    let before = *number;
    let parse = move |text: &str| {
        let text = text.trim();
        // Leaving the field untouched must not round the value to what it shows.
        if text == format_number(before) {
            Some(before)
        } else {
            parse_number(text)
        }
    };
    let [low, high] = param.range;
    let span = high - low;
    let speed = if param.logarithmic {
        (0.01 * before.abs()).max(span * 1e-5)
    } else if param.ty == Type::Integer && span > WIDE_INTEGER_RANGE {
        0.1
    } else {
        span / POINTS_PER_RANGE
    };
    let field = DragValue::new(number)
        .speed(speed)
        .custom_formatter(|number, _| format_number(number))
        .custom_parser(parse)
        .update_while_editing(false);
    ui.add_sized([width, ui.spacing().interact_size.y], field)
}

pub fn vector_fields(ui: &mut Ui, vector: &mut DVec3, param: &Param, width: f32) {
    let field_width = (width - 2.0 * ui.spacing().item_spacing.x) / 3.0;
    for (axis, component) in ["x", "y", "z"].into_iter().zip(vector.as_mut()) {
        number_field(ui, component, param, field_width).on_hover_text(axis);
    }
}

pub fn color_button(ui: &mut Ui, color: &mut DVec3) {
    let mut bytes = (*color * 255.0).round().to_array().map(|byte| byte as u8);
    if ui.color_edit_button_srgb(&mut bytes).changed() {
        *color = DVec3::from(bytes.map(f64::from)) / 255.0;
    }
}

pub fn choice<T: PartialEq + Copy>(
    ui: &mut Ui,
    width: f32,
    value: &mut T,
    options: &[T],
    name: impl Fn(T) -> String,
) -> Response {
    let current = name(*value);
    let items = |ui: &mut Ui| {
        for option in options {
            ui.selectable_value(value, *option, name(*option));
        }
    };
    ComboBox::from_id_salt(ui.next_auto_id())
        .width(width)
        .truncate()
        .selected_text(current)
        .show_ui(ui, items)
        .response
}

/// The name in the left column, with its unit.
pub fn label(ui: &mut Ui, name: &str, unit: &str, color: Color32) -> Response {
    let size = vec2(LABEL_WIDTH, ui.spacing().interact_size.y);
    let cell = ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
        ui.set_width(LABEL_WIDTH);
        ui.spacing_mut().item_spacing.x = 4.0;
        let text = RichText::new(name).color(color);
        let response = ui.add(Label::new(text).truncate().sense(Sense::click()));
        ui.add(Label::new(theme::small(unit)).truncate());
        response
    });
    cell.inner
}

/// The text changes when the field is left, so that half a file name is never loaded.
pub fn text_field(ui: &mut Ui, text: &mut String, width: f32) -> Response {
    let id = ui.next_auto_id().with("draft");
    let stored = ui.data(|data| data.get_temp::<String>(id));
    let was_editing = stored.is_some();
    let mut draft = stored.unwrap_or_else(|| text.clone());
    let size = [width, ui.spacing().interact_size.y];
    let response = ui.add_sized(size, TextEdit::singleline(&mut draft));
    if response.has_focus() {
        ui.data_mut(|data| data.insert_temp(id, draft));
    } else if was_editing {
        ui.data_mut(|data| data.remove::<String>(id));
        if !ui.input(|input| input.key_pressed(Key::Escape)) {
            *text = draft;
        }
    }
    response
}
