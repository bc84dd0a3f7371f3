//! The bar that selects, adds, renames, duplicates and removes systems.

use egui::{Align, Atom, AtomExt, Button, Id, Layout, Popup, Response, RichText, Ui, vec2};

use super::notices::Notices;
use super::view_state::Selection;
use super::{theme, widgets};
use crate::app::document::systems::{self, Refusal};
use crate::scene::params::{Emitter, EmitterKind};
use crate::scene::{Scene, Section, System};
use crate::sim::Start;

const CHIP_GAP: f32 = 4.0;
const CHIP_HEIGHT: f32 = 22.0;

pub struct SystemBar<'a> {
    pub scene: &'a mut Scene,
    pub start: &'a Start,
    pub selection: &'a mut Selection,
    pub notices: &'a mut Notices,
}

impl SystemBar<'_> {
    pub fn show(&mut self, ui: &mut Ui) {
        // A name that is being typed belongs to the system that was selected before any click.
        let index = self.selection.system();
        if self.scene.systems.len() > 1 {
            self.chips(ui);
        }
        ui.horizontal(|ui| {
            let label = ui.label(theme::small("System"));
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                self.controls(ui, index, label.id);
            });
        });
        self.selection.follow(self.scene);
    }

    fn chips(&mut self, ui: &mut Ui) {
        let count = self.scene.systems.len();
        let columns = if matches!(count, 2 | 4) { 2 } else { 3 };
        let width = (ui.available_width() + CHIP_GAP) / columns as f32 - CHIP_GAP;
        for first in (0..count).step_by(columns) {
            ui.horizontal(|ui| {
                ui.spacing_mut().item_spacing.x = CHIP_GAP;
                for index in first..count.min(first + columns) {
                    let is_selected = index == self.selection.system();
                    if chip(ui, &self.scene.systems[index], is_selected, width.floor()) {
                        self.selection.select_system(self.scene, index);
                    }
                }
            });
        }
    }

    /// From right to left.
    fn controls(&mut self, ui: &mut Ui, index: usize, label: Id) {
        ui.spacing_mut().item_spacing.x = 2.0;
        let removal = systems::check_removal(self.scene, self.start, index);
        let addition = systems::check_addition(self.scene, self.start);
        let remove = icon_button(ui, removal, "🗑", "Remove the system");
        let duplicate = icon_button(ui, addition, "🗐", "Duplicate the system");
        let add = icon_button(ui, addition, "➕", "Add a system");
        ui.add_space(4.0);
        ui.push_id(index, |ui| self.name_field(ui, index, label));

        Popup::menu(&add).show(|ui| self.add_menu(ui));
        if duplicate.clicked()
            && let Some(copy) = systems::duplicate(self.scene, self.start, index)
        {
            self.selection.select_system(self.scene, copy);
        }
        if remove.clicked() {
            self.scene.remove_system(index);
            self.selection.block = None;
        }
    }

    fn name_field(&mut self, ui: &mut Ui, index: usize, label: Id) {
        let mut name = self.scene.systems[index].name.clone();
        widgets::text_field(ui, &mut name, ui.available_width()).labelled_by(label);
        if name != self.scene.systems[index].name
            && let Err(refusal) = systems::rename(self.scene, self.start, index, &name)
        {
            self.notices.info(refusal);
        }
    }

    fn add_menu(&mut self, ui: &mut Ui) {
        ui.label(theme::small("Add a system of"));
        for model in Section::Model.kinds() {
            let item = ui.button(model.label()).on_hover_text(&model.about);
            if item.clicked()
                && let Some(index) = systems::add(self.scene, self.start, model)
            {
                self.selection.select_system(self.scene, index);
            }
        }
        let kind = EmitterKind::Whitewater.kind();
        let item = ui
            .add_enabled(
                systems::takes_whitewater(self.scene),
                Button::new(kind.label()),
            )
            .on_hover_text("Spray, foam and bubbles, where the liquid traps air or breaks.")
            .on_disabled_hover_text("It needs a liquid whose method is flip.");
        if item.clicked()
            && let Some(index) = systems::add_whitewater(self.scene, self.start)
        {
            self.selection.select_system(self.scene, index);
        }
    }
}

/// Returns whether it was clicked.
fn chip(ui: &mut Ui, system: &System, is_selected: bool, width: f32) -> bool {
    let color = theme::color32(system.emitters[0].get(Emitter::COLOR));
    let dot = RichText::new("⏺").size(10.0).color(color);
    let name = RichText::new(&system.name).atom_shrink(true);
    let button = Button::new((dot, name, Atom::grow())).selected(is_selected);
    let response = ui.add_sized(vec2(width, CHIP_HEIGHT), button.truncate());
    widgets::name_button(&response, true, format_args!("Select {}", system.name));
    let count = widgets::format_number(system.count().into());
    let model = system.model.kind.label();
    let help = format!("{}\n{model}, {count} particles", system.name);
    response.on_hover_text(help).clicked()
}

fn icon_button(ui: &mut Ui, check: Result<(), Refusal>, face: &str, help: &str) -> Response {
    let response = widgets::icon_button(ui, check.is_ok(), face, help);
    match check {
        Ok(()) => response,
        Err(refusal) => response.on_disabled_hover_text(refusal),
    }
}
