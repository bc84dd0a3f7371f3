//! The Play, World and Look tabs. The tabs that list blocks are in `blocks.rs`.

use egui::{RichText, Ui};

use super::rows::{grouped_rows, row, rows};
use super::{blocks, charts, life, theme, widgets};
use crate::render::Style;
use crate::scene::params::{Bounds, Look, Particles, Time};
use crate::scene::{Entry, Scene, Section, Type};
use crate::sim::Conservation;
use crate::sim::solvers;

/// The scene that the tabs edit, and what they show beside it.
pub struct Tabs<'a> {
    pub scene: &'a mut Scene,
    pub has_loaded_particles: bool,
    pub time: f64,
    pub dt: f64,
    pub warnings: &'a [String],
    pub conservation: &'a [Conservation],
}

/// The count has a row of its own, and the corners of the bounds are checked together on the World tab.
fn is_pinned(entry: &Entry) -> bool {
    entry.featured
        && ![Particles::COUNT.name, Bounds::MIN.name, Bounds::MAX.name]
            .contains(&entry.param.name.as_str())
}

impl Tabs<'_> {
    pub fn play(&mut self, ui: &mut Ui) {
        self.pinned_rows(ui);
        self.model_extras(ui);
        theme::heading(ui, "Particles and time");
        self.count_row(ui);
        self.named_rows(ui, Section::Time, &[Time::SCALE.name]);
        theme::heading(ui, "Picture");
        let picture = [
            Look::COLOR.name,
            Look::PALETTE.name,
            Look::EXPOSURE.name,
            Look::BLOOM.name,
        ];
        self.named_rows(ui, Section::Look, &picture);
    }

    pub fn world(&mut self, ui: &mut Ui) {
        self.section(ui, Section::Model, "Model");
        self.model_extras(ui);
        self.section(ui, Section::Particles, "Particles");
        self.count_row(ui);
        self.section(ui, Section::Bounds, "Bounds");
        self.section(ui, Section::Time, "Time");
        let dt = widgets::format_number(self.dt);
        ui.label(theme::small(format!("The step in use is {dt} s.")));
        self.section(ui, Section::Top, "About");
    }

    pub fn look(&mut self, ui: &mut Ui) {
        // `auto` has every style's rows; show only those of the style that it stands for.
        let model = solvers::properties(self.scene.system(0), false).default_look;
        let style = Style::resolve(self.scene.look.get(Look::STYLE), &model)
            .name()
            .to_owned();
        let suits_style = |entry: &Entry| {
            let mut conditions = entry.param.when.iter();
            conditions.all(|(name, values)| name != Look::STYLE.name || values.contains(&style))
        };
        grouped_rows(ui, &mut self.scene.look, self.time, suits_style);
        theme::heading(ui, "Camera");
        ui.push_id("camera", |ui| {
            rows(ui, &mut self.scene.camera, self.time, |_| true);
        });
    }

    /// A scene that pins nothing shows all its forces.
    fn pinned_rows(&mut self, ui: &mut Ui) {
        let mut pinned = Vec::new();
        let mut forces = Vec::new();
        for (address, block) in self.scene.blocks() {
            if block.entries.iter().any(is_pinned) {
                pinned.push(address);
            }
            if address.section == Section::Force {
                forces.push(address);
            }
        }
        let shows_all_rows = pinned.is_empty();
        let shown = if shows_all_rows { forces } else { pinned };
        for address in shown {
            let Some(block) = self.scene.block_mut(address) else {
                continue;
            };
            if block.kind.name.is_empty() {
                theme::heading(ui, address.section.key());
            } else {
                theme::heading(ui, &block.title());
            }
            let wanted = |entry: &Entry| shows_all_rows || is_pinned(entry);
            ui.push_id(address, |ui| rows(ui, block, self.time, wanted));
        }
    }

    fn named_rows(&mut self, ui: &mut Ui, section: Section, names: &[&str]) {
        let block = &mut self
            .scene
            .section_mut(section.belongs_to_system().then_some(0), section)[0];
        let wanted = |entry: &Entry| names.contains(&entry.param.name.as_str());
        ui.push_id(section, |ui| rows(ui, block, self.time, wanted));
    }

    fn section(&mut self, ui: &mut Ui, section: Section, heading: &str) {
        theme::heading(ui, heading);
        let block = &mut self
            .scene
            .section_mut(section.belongs_to_system().then_some(0), section)[0];
        let before = block.clone();
        ui.push_id(section, |ui| {
            if section.has_kinds() {
                blocks::kind_row(ui, block, "Kind");
            }
            rows(ui, block, self.time, |entry| {
                entry.param.name != Particles::COUNT.name
            });
        });
        if section == Section::Bounds && block.get(Bounds::MIN).cmpge(block.get(Bounds::MAX)).any()
        {
            *block = before;
        }
    }

    /// The count applies when the drag ends, since each new count is an allocation.
    fn count_row(&mut self, ui: &mut Ui) {
        let draft_id = ui.id().with("count");
        let particles = &self.scene.systems[0].particles;
        let mut entry = particles
            .entry(Particles::COUNT.name)
            .expect("the table has it")
            .clone();
        if let Some(draft) = ui.data(|data| data.get_temp::<f64>(draft_id)) {
            entry.value = draft.into();
        }
        let is_editable = !self.has_loaded_particles;
        ui.add_enabled_ui(is_editable, |ui| row(ui, &mut entry, 0.0));
        let count = entry.value.vector().x;
        let has_changed = count != f64::from(self.scene.count());
        if has_changed && ui.input(|input| input.pointer.any_down()) {
            ui.data_mut(|data| data.insert_temp(draft_id, count));
            return;
        }
        ui.data_mut(|data| data.remove::<f64>(draft_id));
        if has_changed {
            self.scene.rescale(count as u32);
        }
    }

    fn model_extras(&mut self, ui: &mut Ui) {
        for warning in self.warnings {
            ui.label(RichText::new(warning).color(theme::ERROR));
        }
        let mut entries = self.scene.systems[0].model.entries.iter();
        if entries.any(|entry| entry.param.ty == Type::Matrix) {
            life::editor(ui, self.scene, 0);
        }
        if solvers::properties(self.scene.system(0), false).measures_conservation {
            charts::conservation(ui, self.conservation);
        }
    }
}
