//! One row for each parameter, made from its declaration.

use egui::{Align, Button, DragValue, Layout, Response, RichText, Slider, Ui, vec2};
use glam::DVec3;

use super::{animation, theme};
use crate::scene::{Block, Entry, MOST_ROWS, Param, Type, Value};

const LABEL_WIDTH: f32 = 118.0;
const NUMBER_WIDTH: f32 = 58.0;
const MENU_WIDTH: f32 = 18.0;

/// Three or four significant digits, and `200k` for a large whole number.
pub fn format_number(number: f64) -> String {
    let trim = |text: String| {
        if text.contains('.') {
            text.trim_end_matches('0').trim_end_matches('.').into()
        } else {
            text
        }
    };
    match number.abs() {
        0.0 => "0".into(),
        size if !(1e-4..1e10).contains(&size) => format!("{number:.1e}"),
        size if size >= 1e6 => trim(format!("{:.2}", number / 1e6)) + "M",
        size if size >= 1e4 && number % 100.0 == 0.0 => trim(format!("{:.1}", number / 1e3)) + "k",
        size => trim(format!(
            "{number:.*}",
            (2.0 - size.log10().floor()).clamp(0.0, 5.0) as usize
        )),
    }
}

/// A field to drag, or to click and type in.
pub fn number_field(ui: &mut Ui, number: &mut f64, param: &Param, width: f32) -> Response {
    let before = *number;
    let parse = move |text: &str| match text.trim() {
        // Leaving the field untouched must not round the value to what it shows.
        text if text == format_number(before) => Some(before),
        text => text
            .replace(',', ".")
            .parse()
            .ok()
            .or(crate::scene::parse_count(text).ok().map(f64::from))
            .filter(|number: &f64| number.is_finite()),
    };
    let span = param.range[1] - param.range[0];
    let speed = if param.ty == Type::Integer && span > 1e5 && !param.logarithmic {
        0.1
    } else if param.logarithmic {
        (0.01 * before.abs()).max(span * 1e-5)
    } else {
        span / 300.0
    };
    let field = DragValue::new(number)
        .speed(speed)
        .custom_formatter(|number, _| format_number(number))
        .custom_parser(parse)
        .update_while_editing(false);
    ui.add_sized([width, ui.spacing().interact_size.y], field)
}

pub fn vector_fields(ui: &mut Ui, vector: &mut DVec3, param: &Param, width: f32) {
    for (axis, component) in ["x", "y", "z"].into_iter().zip(vector.as_mut()) {
        number_field(
            ui,
            component,
            param,
            (width - 2.0 * ui.spacing().item_spacing.x) / 3.0,
        )
        .on_hover_text(axis);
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
        options
            .iter()
            .for_each(|option| drop(ui.selectable_value(value, *option, name(*option))))
    };
    egui::ComboBox::from_id_salt(ui.next_auto_id())
        .width(width)
        .selected_text(current)
        .show_ui(ui, items)
        .response
}

/// The name in the left column, with its unit.
pub fn label(ui: &mut Ui, name: &str, unit: &str, color: egui::Color32) -> Response {
    let add = |ui: &mut Ui| {
        ui.set_width(LABEL_WIDTH);
        ui.spacing_mut().item_spacing.x = 4.0;
        let name = ui.add(
            egui::Label::new(RichText::new(name).color(color))
                .truncate()
                .sense(egui::Sense::click()),
        );
        ui.add(egui::Label::new(theme::small(unit)).truncate());
        name
    };
    ui.allocate_ui_with_layout(
        vec2(LABEL_WIDTH, ui.spacing().interact_size.y),
        Layout::left_to_right(Align::Center),
        add,
    )
    .inner
}

/// Returns the widget that the row's label names.
fn control(ui: &mut Ui, value: &mut Value, param: &Param, width: f32) -> Option<Response> {
    match (&param.ty, value) {
        (Type::Integer, Value::Number(number)) if param.range[1] > 1e5 && !param.logarithmic => {
            return Some(number_field(ui, number, param, width));
        }
        (_, Value::Number(number)) => {
            ui.spacing_mut().slider_width = width - NUMBER_WIDTH - ui.spacing().item_spacing.x;
            let [low, high] = param.range;
            // A typed value may lie past the slider's ends, and must survive being shown.
            let mut slid = number.clamp(low, high);
            let slider = Slider::new(&mut slid, low..=high)
                .show_value(false)
                .logarithmic(param.logarithmic)
                .smallest_positive(high * 2e-3);
            let slider = ui.add(slider).on_hover_text(&param.help);
            if slider.changed() {
                *number = slid;
            }
            number_field(ui, number, param, NUMBER_WIDTH);
            return Some(slider);
        }
        (Type::Color, Value::Vector(color)) => {
            ui.spacing_mut().interact_size.x = width;
            color_button(ui, color);
        }
        (_, Value::Vector(vector)) => vector_fields(ui, vector, param, width),
        (_, Value::Flag(flag)) => return Some(ui.checkbox(flag, "")),
        (Type::Choice(choices), Value::Text(text)) => {
            let options: Vec<_> = choices.iter().map(String::as_str).collect();
            let mut chosen = options
                .iter()
                .copied()
                .find(|option| option == text)
                .unwrap_or(options[0]);
            ui.spacing_mut().button_padding.x = 7.0;
            let response = choice(ui, width, &mut chosen, &options, String::from);
            *text = chosen.into();
            return Some(response);
        }
        (_, Value::Text(text)) => return Some(text_field(ui, text, width)),
        (_, Value::Rows(stops)) => gradient(ui, stops, width),
    }
    None
}

/// The text changes when the field is left, so that half a file name is never loaded.
pub fn text_field(ui: &mut Ui, text: &mut String, width: f32) -> Response {
    let id = ui.next_auto_id().with("draft");
    let mut draft = ui
        .data(|data| data.get_temp(id))
        .unwrap_or_else(|| text.clone());
    let response = ui.add_sized(
        [width, ui.spacing().interact_size.y],
        egui::TextEdit::singleline(&mut draft),
    );
    if response.has_focus() {
        ui.data_mut(|data| data.insert_temp(id, draft));
    } else if let Some(_typed) = ui.data_mut(|data| data.remove_temp::<String>(id))
        && !ui.input(|input| input.key_pressed(egui::Key::Escape))
    {
        *text = draft;
    }
    response
}

fn gradient(ui: &mut Ui, stops: &mut Vec<Vec<f64>>, width: f32) {
    const BUTTONS: f32 = 40.0;
    ui.spacing_mut().item_spacing.x = 1.0;
    ui.spacing_mut().button_padding.x = 4.0;
    ui.spacing_mut().interact_size.x = (width - BUTTONS) / stops.len() as f32 - 1.0;
    for stop in stops.iter_mut() {
        let mut color = DVec3::from_slice(stop);
        color_button(ui, &mut color);
        *stop = color.to_array().into();
    }
    ui.spacing_mut().interact_size.x = 19.0;
    if ui
        .add_enabled(stops.len() > 2, Button::new("−"))
        .on_hover_text("Remove the last colour")
        .clicked()
    {
        stops.pop();
    }
    if ui
        .add_enabled(stops.len() < MOST_ROWS, Button::new("+"))
        .on_hover_text("Add a colour")
        .clicked()
    {
        stops.push(vec![1.0; 3]);
    }
}

/// A parameter's label, control and menu, with its animation below if it has one.
pub fn row(ui: &mut Ui, entry: &mut Entry, time: f64) {
    let param = entry.param.clone();
    let mut value = entry.value.clone();
    let add = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        let name = label(
            ui,
            &param.label,
            &param.unit,
            if entry.animation.is_some() {
                theme::ACCENT
            } else {
                theme::TEXT
            },
        );
        let name = name.on_hover_text(format!("{}\n\nDouble-click to reset it.", param.help));
        let width = ui.available_width() - MENU_WIDTH - 4.0;
        let layout = Layout::left_to_right(Align::Center);
        ui.allocate_ui_with_layout(vec2(width, ui.spacing().interact_size.y), layout, |ui| {
            ui.set_width(width);
            ui.spacing_mut().button_padding.x = 2.0;
            control(ui, &mut value, &param, width).map(|response| response.labelled_by(name.id))
        });
        ui.spacing_mut().button_padding.x = 0.0;
        let more = ui.add_sized(
            [MENU_WIDTH, 18.0],
            Button::new(RichText::new("…").color(theme::DIM)).frame_when_inactive(false),
        );
        more.widget_info(|| {
            egui::WidgetInfo::labeled(
                egui::WidgetType::Button,
                true,
                format!("More for {}", param.label),
            )
        });
        let mut reset = name.double_clicked();
        egui::Popup::menu(&more.on_hover_text("Reset, animate or pin")).show(|ui| {
            reset |= ui.button("Reset to default").clicked();
            ui.checkbox(&mut entry.featured, "Pin to the Play tab");
            if param.can_animate() {
                animation::menu(ui, entry, time);
            }
        });
        if reset {
            (value, entry.animation) = (param.default.clone(), None);
        }
    };
    ui.push_id(&param.name, |ui| ui.horizontal(add));
    if value != entry.value {
        entry.value = param.clamp(value);
    }
    if entry.animation.is_some() {
        ui.push_id((&param.name, "animation"), |ui| {
            animation::editor(ui, entry, time)
        });
    }
}

/// The rows of a block that have any effect and that `wanted` picks. With `headings`, under their groups'.
pub fn rows(
    ui: &mut Ui,
    block: &mut Block,
    time: f64,
    headings: bool,
    wanted: impl Fn(&Entry) -> bool,
) {
    let mut group = String::new();
    for index in 0..block.entries.len() {
        let entry = &block.entries[index];
        if !wanted(entry) || !block.uses(&entry.param) || entry.param.ty == Type::Matrix {
            continue;
        }
        if headings && entry.param.group != group {
            group = entry.param.group.clone();
            theme::heading(ui, &group);
        }
        let entry = &mut block.entries[index];
        unless_scrolled_away(ui, ui.id().with(&entry.param.name), |ui| {
            row(ui, entry, time)
        });
    }
}

/// Rows are most of what the panel costs, so one that is out of view only takes up its last height.
fn unless_scrolled_away(ui: &mut Ui, id: egui::Id, add: impl FnOnce(&mut Ui)) {
    let (id, top, seen) = (id.with("height"), ui.cursor().top(), ui.clip_rect());
    // The keyboard's focus and a drag may both be on a row that is out of view.
    let is_in_use =
        ui.memory(|memory| memory.focused().is_some()) || ui.ctx().dragged_id().is_some();
    match ui.data(|data| data.get_temp::<f32>(id)) {
        Some(height) if !is_in_use && (top > seen.bottom() || top + height < seen.top()) => {
            ui.add_space(height);
            ui.skip_ahead_auto_ids(1);
        }
        _ => {
            add(ui);
            let height = ui.cursor().top() - top;
            ui.data_mut(|data| data.insert_temp(id, height));
        }
    }
}
