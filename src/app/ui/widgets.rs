//! Small controls that the panels share.

use std::path::Path;

use egui::{
    Align, Align2, Button, Color32, ComboBox, DragValue, Key, Label, Layout, Response, RichText,
    ScrollArea, Sense, Shape, Slider, Stroke, TextEdit, TextStyle, TextWrapMode, Ui, Vec2,
    WidgetInfo, WidgetText, WidgetType, vec2,
};
use glam::DVec3;

use super::theme;
use crate::scene::{Param, Type, parse_count};

const LABEL_WIDTH: f32 = 114.0;
/// What the key and the menu take at the end of a row.
pub const ROW_BUTTONS_WIDTH: f32 = 34.0;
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

/// Names a field that has no label beside it, for screen readers.
pub fn set_name(response: &Response, name: &str) {
    response
        .ctx
        .accesskit_node_builder(response.id, |node| node.set_label(name));
}

/// A button that is off, and says why, if the check has failed.
pub fn checked_button(ui: &mut Ui, check: Result<(), &str>, button: Button) -> Response {
    let response = ui.add_enabled(check.is_ok(), button);
    match check {
        Ok(()) => response,
        Err(refusal) => response.on_disabled_hover_text(refusal),
    }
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
    let size = [width, ui.spacing().interact_size.y];
    ui.add_sized(size, drag_value(number, param))
}

pub fn drag_value<'a>(number: &'a mut f64, param: &Param) -> DragValue<'a> {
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
    DragValue::new(number)
        .speed(speed)
        .custom_formatter(|number, _| format_number(number))
        .custom_parser(parse)
        .update_while_editing(false)
}

/// A slider without its number, that also takes a click whose press and release come in one frame.
pub fn slider(ui: &mut Ui, slider: Slider) -> Response {
    let response = ui.add(slider.show_value(false));
    // egui's slider senses only drags, and such a click is never one.
    let _ = response.interact(Sense::CLICK);
    response
}

pub fn vector_fields(ui: &mut Ui, vector: &mut DVec3, param: &Param, width: f32) {
    const GAP: f32 = 2.0;
    let field_width = ((width - 2.0 * GAP) / 3.0).floor();
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.x = GAP;
        ui.spacing_mut().button_padding.x = 1.0;
        ui.style_mut().drag_value_text_style = TextStyle::Small;
        for ((axis, color), component) in theme::AXES.into_iter().zip(vector.as_mut()) {
            let letter = RichText::new(format!("{axis} ")).small().color(color);
            let field = drag_value(component, param).prefix(letter);
            let response = ui.add_sized([field_width, ui.spacing().interact_size.y], field);
            set_name(&response, &format!("{} {axis}", param.label));
        }
    });
}

/// A swatch that opens the picker, and the colour as `#rrggbb`. Returns the text field.
pub fn color_fields(ui: &mut Ui, color: &mut DVec3, width: f32) -> Response {
    const HEX_WIDTH: f32 = 72.0;
    ui.spacing_mut().interact_size.x = width - HEX_WIDTH - ui.spacing().item_spacing.x;
    color_button(ui, color);
    let [red, green, blue, _] = theme::color32(*color).to_array();
    let shown = format!("#{red:02x}{green:02x}{blue:02x}");
    let mut text = shown.clone();
    let response = text_field(ui, &mut text, HEX_WIDTH);
    if text != shown
        && let Some(typed) = parse_hex(&text)
    {
        *color = typed;
    }
    response
}

/// Takes `#rrggbb` and `#rgb`, with or without the `#`.
fn parse_hex(text: &str) -> Option<DVec3> {
    let digits = text.trim().trim_start_matches('#');
    if !matches!(digits.len(), 3 | 6) || !digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    let [red, green, blue, _] = Color32::from_hex(&format!("#{digits}")).ok()?.to_array();
    Some(DVec3::from([red, green, blue].map(f64::from)) / 255.0)
}

/// A scroll area whose contents keep their width when its bar appears.
pub fn scrolled<R>(ui: &mut Ui, id: impl egui::AsIdSalt, add: impl FnOnce(&mut Ui) -> R) -> R {
    let width = ui.available_width() - ui.spacing().scroll.allocated_width();
    let area = ScrollArea::vertical().id_salt(id).auto_shrink(false);
    let output = area.min_scrolled_height(0.0).show(ui, |ui| {
        ui.set_width(width);
        add(ui)
    });
    output.inner
}

/// A line that opens and closes what follows it.
pub fn fold(ui: &mut Ui, title: &str, is_open: &mut bool) {
    const ICON_SIZE: f32 = 10.0;
    let size = vec2(ui.available_width(), ui.spacing().interact_size.y);
    let (rect, response) = ui.allocate_exact_size(size, Sense::click());
    name_button(&response, true, title);
    *is_open ^= response.clicked();
    let color = if response.hovered() || response.has_focus() {
        theme::TEXT
    } else {
        theme::DIM
    };
    let centre = rect.left_center() + vec2(0.5 * ICON_SIZE, 0.0);
    let corners = [vec2(-0.3, -0.4), vec2(0.4, 0.0), vec2(-0.3, 0.4)];
    let turn = |corner: Vec2| if *is_open { -corner.rot90() } else { corner };
    let points = corners.map(|corner| centre + ICON_SIZE * turn(corner));
    let painter = ui.painter();
    painter.add(Shape::convex_polygon(points.into(), color, Stroke::NONE));
    let font = TextStyle::Body.resolve(ui.style());
    let start = centre + vec2(ICON_SIZE, 0.0);
    let text = painter.text(start, Align2::LEFT_CENTER, title, font, color);
    let line = text.right() + 8.0..=rect.right();
    painter.hline(line, centre.y, Stroke::new(1.0, theme::LINE));
}

/// A label, and whatever `add` puts in the width that is left.
pub fn labelled_row(
    ui: &mut Ui,
    name: &str,
    help: &str,
    add: impl FnOnce(&mut Ui, f32) -> Response,
) {
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        let name = label(ui, name, "", theme::TEXT).on_hover_text(help);
        add(ui, ui.available_width() - ROW_BUTTONS_WIDTH).labelled_by(name.id);
    });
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
    field_with_summary(ui, text, text.clone(), width)
}

/// Shows the file's name, since a path seldom fits. The whole path is there to edit, and in the tooltip.
pub fn path_field(ui: &mut Ui, path: &mut String, width: f32) -> Response {
    const MARGINS: f32 = 8.0;
    let name = Path::new(path).file_name().unwrap_or_default();
    let name = WidgetText::from(name.to_string_lossy());
    let truncate = Some(TextWrapMode::Truncate);
    let fitted = name.into_galley(ui, truncate, width - MARGINS, TextStyle::Body);
    let summary = fitted.rows.iter().map(|row| row.text()).collect();
    let response = field_with_summary(ui, path, summary, width);
    if path.is_empty() {
        return response;
    }
    response.on_hover_text(path.as_str())
}

/// Shows `summary` until the field has the focus.
fn field_with_summary(ui: &mut Ui, text: &mut String, summary: String, width: f32) -> Response {
    let id = ui.next_auto_id().with("draft");
    let stored = ui.data(|data| data.get_temp::<String>(id));
    let was_editing = stored.is_some();
    let mut draft = stored.unwrap_or_else(|| summary.clone());
    let size = [width, ui.spacing().interact_size.y];
    let response = ui.add_sized(size, TextEdit::singleline(&mut draft));
    if response.has_focus() {
        if !was_editing && draft == summary {
            draft.clone_from(text);
        }
        ui.data_mut(|data| data.insert_temp(id, draft));
    } else if was_editing {
        ui.data_mut(|data| data.remove::<String>(id));
        if !ui.input(|input| input.key_pressed(Key::Escape)) {
            *text = draft;
        }
    }
    response
}
