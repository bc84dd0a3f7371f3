//! One row for each parameter, made from its declaration.

use egui::{
    Align, Button, Id, Layout, Popup, Rect, Response, RichText, Slider, Ui, UiBuilder, vec2,
};
use glam::DVec3;

use super::live::{self, RowLink};
use super::widgets::{
    self, ROW_BUTTONS_WIDTH, choice, color_button, color_fields, has_no_slider, label, name_button,
    number_field, path_field, text_field, vector_fields,
};
use super::{animation, curves, text_editors, theme};
use crate::scene::params::Particles;
use crate::scene::{Block, Entry, MAX_ROWS, Param, TextEditor, Type, Value, names};

const NUMBER_WIDTH: f32 = 54.0;
const MENU_WIDTH: f32 = 16.0;
const KEY_WIDTH: f32 = ROW_BUTTONS_WIDTH - MENU_WIDTH;
const BROWSE_WIDTH: f32 = 62.0;
const GAP: f32 = 4.0;

/// What a row needs to know beyond its own entry.
#[derive(Clone, Copy, Default)]
pub struct RowContext<'a> {
    pub time: f64,
    /// The names that a parameter of [`Type::System`] may take.
    pub other_systems: &'a [String],
    /// Whether the entry is a system's own, over the scene's look.
    pub is_override: bool,
    /// Whether rows stand under the headings of their groups.
    pub has_headings: bool,
    /// Whether a value that follows a signal shows only a meter, until that is clicked.
    pub folds_followers: bool,
    pub link: Option<&'a RowLink>,
}

/// What the user asked of a row, that its caller must carry out.
#[derive(Clone, Copy, Default)]
pub struct RowResponse {
    /// The system should take the scene's value again.
    pub drops_override: bool,
    /// Its Browse button was pressed.
    pub wants_file: bool,
}

/// The two parts of an inspector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tier {
    Common,
    Advanced,
}

impl Tier {
    pub fn holds(self, param: &Param) -> bool {
        param.advanced == (self == Self::Advanced)
    }
}

/// Adds a heading wherever the group changes.
#[derive(Default)]
pub struct Headings {
    group: String,
}

impl Headings {
    pub fn show_before(&mut self, ui: &mut Ui, param: &Param) {
        if param.group != self.group {
            self.group.clone_from(&param.group);
            theme::heading(ui, &self.group);
        }
    }
}

/// The rows of a block that have any effect and that `wanted` picks.
/// Returns the index of the entry whose Browse button was pressed.
pub fn rows(
    ui: &mut Ui,
    block: &mut Block,
    context: RowContext,
    wanted: impl Fn(&Entry) -> bool,
) -> Option<usize> {
    let mut headings = Headings::default();
    let mut browsed = None;
    for index in 0..block.entries.len() {
        if !has_row(block, index) || !wanted(&block.entries[index]) {
            continue;
        }
        let entry = &mut block.entries[index];
        if context.has_headings {
            headings.show_before(ui, &entry.param);
        }
        if culled_row(ui, entry, context).wants_file {
            browsed = Some(index);
        }
    }
    browsed
}

fn has_row(block: &Block, index: usize) -> bool {
    let param = &block.entries[index].param;
    block.uses(param) && param.ty != Type::Matrix
}

/// Rows are most of what the panel costs, so one that is out of view only takes up its last height.
pub fn culled_row(ui: &mut Ui, entry: &mut Entry, context: RowContext) -> RowResponse {
    let height_id = ui.id().with(&entry.param.name).with("height");
    let top = ui.cursor().top();
    let view = ui.clip_rect();
    // The keyboard's focus and a drag may both be on a row that is out of view.
    let is_in_use =
        ui.memory(|memory| memory.focused().is_some()) || ui.ctx().dragged_id().is_some();
    if !is_in_use
        && let Some(height) = ui.data(|data| data.get_temp::<f32>(height_id))
        && (top > view.bottom() || top + height < view.top())
    {
        ui.add_space(height);
        ui.skip_ahead_auto_ids(1);
        return RowResponse::default();
    }
    let response = row(ui, entry, context);
    let height = ui.cursor().top() - top;
    ui.data_mut(|data| data.insert_temp(height_id, height));
    response
}

/// A parameter's label, control, key and menu. The control has the value of the present time.
pub fn row(ui: &mut Ui, entry: &mut Entry, context: RowContext) -> RowResponse {
    let mut response = RowResponse::default();
    let param = entry.param.clone();
    let editor_id = ui
        .id()
        .with((&param.name, "shows editor", entry.is_keyed()));
    let was_following = entry.follower().is_some();
    let is_open_at_first = was_following && !context.folds_followers;
    let showed_editor = ui.data(|data| data.get_temp(editor_id));
    let showed_editor = showed_editor.unwrap_or(is_open_at_first);
    let mut shows_editor = showed_editor;
    let contents = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.x = GAP;
        let is_held = entry.live.held.is_some();
        let color = match entry.animation {
            _ if is_held => theme::LIVE,
            Some(_) => theme::ACCENT,
            None if context.is_override => theme::OVERRIDE,
            None => theme::TEXT,
        };
        let hint = if is_held {
            "A cue or OSC holds it. Move it to take it back."
        } else if context.is_override {
            "This system has its own value. Double-click to use the scene's."
        } else {
            "Double-click to reset it."
        };
        let name = label(ui, &param.label, &param.unit, color).on_hover_ui(|ui| {
            ui.label(format!("{}\n\n{hint}", param.help));
            if let Some(address) = context.link.and_then(|link| link.osc_address(entry)) {
                ui.label(RichText::new(address).monospace().color(theme::LIVE));
            }
        });

        // A slider that jumped about with a signal could not be dragged.
        let shown = match entry.follower() {
            Some(_) => entry.steady_value().into_owned(),
            None => entry.value_at(context.time).into_owned(),
        };
        let mut value = shown.clone();
        ui.spacing_mut().item_spacing.x = 0.0;
        response.wants_file = control_cell(ui, &mut value, &param, name.id, context);
        if value != shown {
            match entry.follower() {
                Some(_) => entry.set_steady(value),
                None => entry.set_at(context.time, value),
            }
        }
        if was_following {
            shows_editor ^= live::follower_button(ui, entry, context.time, KEY_WIDTH).clicked();
        } else {
            animation::key_button(ui, entry, context.time, KEY_WIDTH);
        }
        let reset_in_menu = menu(ui, entry, context, &mut response, &mut shows_editor);
        if context.is_override && name.double_clicked() {
            response.drops_override = true;
        } else if reset_in_menu || name.double_clicked() {
            entry.set_steady(param.default.clone());
            entry.animation = None;
        }
        let was_taken_back = is_held && entry.live.held.is_none();
        if was_taken_back && let Some(link) = context.link {
            link.release(entry);
        }
    };
    ui.push_id(&param.name, |ui| ui.horizontal(contents));
    if let Some(link) = context.link {
        link.address_line(ui, entry);
    }
    shows_editor |= entry.follower().is_some() && !was_following;
    if shows_editor != showed_editor {
        ui.data_mut(|data| data.insert_temp(editor_id, shows_editor));
    }
    if let Value::Rows(keys) = &mut entry.value
        && curves::is_curve(&param)
        && !keys.is_empty()
    {
        ui.push_id((&param.name, "curve"), |ui| {
            curves::editor(ui, keys, &param)
        });
    }
    let can_fold = entry.is_keyed() || entry.follower().is_some();
    if entry.animation.is_some() && (shows_editor || !can_fold) {
        let editor = ui.push_id((&param.name, "animation"), |ui| {
            animation::editor(ui, entry, context);
        });
        if shows_editor && !showed_editor {
            editor.response.scroll_to_me(None);
        }
    }
    response
}

/// Returns whether the user asked for a reset.
fn menu(
    ui: &mut Ui,
    entry: &mut Entry,
    context: RowContext,
    row: &mut RowResponse,
    shows_keys: &mut bool,
) -> bool {
    ui.spacing_mut().button_padding.x = 0.0;
    ui.spacing_mut().interact_size.x = MENU_WIDTH;
    let face = if context.is_override {
        RichText::new("⏺").size(10.0).color(theme::OVERRIDE)
    } else {
        RichText::new("…").color(theme::DIM)
    };
    let button = Button::new(face).frame_when_inactive(false);
    let response = ui.add_sized([MENU_WIDTH, 18.0], button);
    name_button(
        &response,
        true,
        format_args!("More for {}", entry.param.label),
    );
    let mut reset = false;
    Popup::menu(&response.on_hover_text("Reset, pin, animate or play live")).show(|ui| {
        if context.is_override {
            row.drops_override = ui.button("Use the scene's value").clicked();
        }
        reset = ui.button("Reset to default").clicked();
        ui.checkbox(&mut entry.featured, "Pin to the Play tab");
        if entry.is_keyed() {
            ui.checkbox(shows_keys, "List the keyframes");
        }
        if entry.param.can_animate() {
            animation::menu(ui, entry, context.time);
        }
        if let Some(link) = context.link {
            link.menu(ui, entry, context.time);
        }
    });
    reset
}

/// Fills the room between the label and the key. Returns whether Browse was pressed.
fn control_cell(
    ui: &mut Ui,
    value: &mut Value,
    param: &Param,
    label: Id,
    context: RowContext,
) -> bool {
    let width = ui.available_width() - ROW_BUTTONS_WIDTH;
    let size = vec2(width, ui.spacing().interact_size.y);
    let place = Rect::from_min_size(ui.cursor().min, size);
    let layout = Layout::left_to_right(Align::Center);
    let mut cell = ui.new_child(UiBuilder::new().max_rect(place).layout(layout));
    cell.spacing_mut().item_spacing.x = GAP;
    cell.spacing_mut().button_padding.x = 2.0;
    let is_file = param.ty == Type::File;
    let browse_width = if is_file { BROWSE_WIDTH + GAP } else { 0.0 };
    if let Some(response) = control(&mut cell, value, param, width - browse_width, context) {
        response.labelled_by(label);
    }
    let wants_file = is_file && browse_button(&mut cell, param);
    // A long number may widen its field, which must not move the row's buttons.
    ui.advance_cursor_after_rect(place.with_max_y(cell.min_rect().bottom().max(place.bottom())));
    wants_file
}

fn browse_button(ui: &mut Ui, param: &Param) -> bool {
    let size = [BROWSE_WIDTH, ui.spacing().interact_size.y];
    let response = ui.add_sized(size, Button::new("Browse…"));
    name_button(&response, true, format_args!("Browse for {}", param.label));
    response.clicked()
}

/// Returns the widget that the row's label names, if there is just one.
fn control(
    ui: &mut Ui,
    value: &mut Value,
    param: &Param,
    width: f32,
    context: RowContext,
) -> Option<Response> {
    match value {
        Value::Number(number) if has_no_slider(param) => {
            Some(number_field(ui, number, param, width))
        }
        Value::Number(number) => Some(slider(ui, number, param, width)),
        Value::Flag(flag) => Some(ui.checkbox(flag, "")),
        Value::Text(text) => match &param.ty {
            Type::Choice(choices) => Some(text_choice(ui, text, choices, width)),
            Type::System => Some(system_choice(ui, text, param, context.other_systems, width)),
            Type::File => Some(path_field(ui, text, width)),
            _ => Some(match param.editor {
                TextEditor::OneLine => text_field(ui, text, width),
                TextEditor::Lines => text_editors::lines_field(ui, text, width),
                TextEditor::Font => text_editors::font_choice(ui, text, width),
            }),
        },
        Value::Vector(color) if param.ty == Type::Color => Some(color_fields(ui, color, width)),
        Value::Vector(vector) => {
            vector_fields(ui, vector, param, width);
            None
        }
        Value::Rows(keys) if curves::is_curve(param) => {
            curves::buttons(ui, keys, param, width);
            None
        }
        Value::Rows(stops) => {
            gradient(ui, stops, width);
            None
        }
    }
}

/// With a number field beside it.
fn slider(ui: &mut Ui, number: &mut f64, param: &Param, width: f32) -> Response {
    ui.spacing_mut().slider_width = width - NUMBER_WIDTH - ui.spacing().item_spacing.x;
    let [low, high] = param.range;
    // A typed value may lie past the slider's ends, and must survive being shown.
    let mut clamped = number.clamp(low, high);
    let slider = Slider::new(&mut clamped, low..=high)
        .logarithmic(param.logarithmic)
        .smallest_positive(high * 2e-3);
    let response = widgets::slider(ui, slider).on_hover_text(&param.help);
    if response.changed() {
        *number = clamped;
    }
    number_field(ui, number, param, NUMBER_WIDTH);
    response
}

fn text_choice(ui: &mut Ui, text: &mut String, choices: &[String], width: f32) -> Response {
    let options: Vec<_> = choices.iter().map(String::as_str).collect();
    let current = choices.iter().position(|choice| choice == text);
    let mut chosen = options[current.unwrap_or(0)];
    ui.spacing_mut().button_padding.x = 7.0;
    let response = choice(ui, width, &mut chosen, &options, names::label);
    *text = chosen.into();
    response
}

/// An empty name stands for the block's own system, or for any carrier.
fn system_choice(
    ui: &mut Ui,
    name: &mut String,
    param: &Param,
    others: &[String],
    width: f32,
) -> Response {
    let mut options = vec![""];
    options.extend(others.iter().map(String::as_str));
    let mut chosen = name.as_str();
    let face = |name: &str| match name {
        "" if param.name == Particles::CARRIER.name => "The first that can".to_owned(),
        "" => "Its own system".to_owned(),
        _ => name.to_owned(),
    };
    ui.spacing_mut().button_padding.x = 7.0;
    let response = choice(ui, width, &mut chosen, &options, face);
    *name = chosen.to_owned();
    response
}

fn gradient(ui: &mut Ui, stops: &mut Vec<Vec<f64>>, width: f32) {
    const BUTTONS_WIDTH: f32 = 40.0;
    ui.spacing_mut().item_spacing.x = 1.0;
    ui.spacing_mut().button_padding.x = 4.0;
    ui.spacing_mut().interact_size.x = (width - BUTTONS_WIDTH) / stops.len() as f32 - 1.0;
    for stop in stops.iter_mut() {
        let mut color = DVec3::from_slice(stop);
        color_button(ui, &mut color);
        *stop = color.to_array().into();
    }
    ui.spacing_mut().interact_size.x = 19.0;
    let remove = ui.add_enabled(stops.len() > 2, Button::new("−"));
    if remove.on_hover_text("Remove the last colour").clicked() {
        stops.pop();
    }
    let add = ui.add_enabled(stops.len() < MAX_ROWS, Button::new("+"));
    if add.on_hover_text("Add a colour").clicked() {
        stops.push(vec![1.0; 3]);
    }
}
