//! The Play and World tabs. The Look tab is in `look.rs`, and those that list blocks are in `blocks.rs`.

use std::ops::Range;
use std::sync::Arc;

use egui::Ui;

use super::rows::{RowContext, row, rows};
use super::{blocks, charts, events, life, look, theme, widgets};
use crate::app::document::{choose_liquid_method, give_needed_bounds, systems};
use crate::scene::params::{Bounds, Particles, Time};
use crate::scene::{Address, Entry, Scene, Section, SystemView};
use crate::sim::solvers;
use crate::sim::{Conservation, Fluid, Ride, Start};

/// The scene that the tabs edit, and what they show beside it.
pub struct Tabs<'a> {
    pub scene: &'a mut Scene,
    pub start: &'a Start,
    /// The selected one.
    pub system: usize,
    pub time: f64,
    pub dt: f64,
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
        self.model_extras(ui, 0..self.scene.systems.len());
        theme::heading(ui, "Particles and time");
        self.total_count_row(ui);
        self.time_scale_row(ui);
        theme::heading(ui, "Picture");
        let context = self.context();
        ui.push_id("picture", |ui| look::picture_rows(ui, self.scene, context));
    }

    pub fn world(&mut self, ui: &mut Ui) {
        self.section(ui, Section::Model, "Model");
        self.model_extras(ui, self.system..self.system + 1);
        self.section(ui, Section::Particles, "Particles");
        self.system_count_row(ui);
        self.section(ui, Section::Bounds, "Bounds");
        self.section(ui, Section::Time, "Time");
        let dt = widgets::format_number(self.dt);
        ui.label(theme::small(format!("The step in use is {dt} s.")));
        self.section(ui, Section::Top, "About");
    }

    fn context(&self) -> RowContext<'static> {
        RowContext {
            time: self.time,
            ..Default::default()
        }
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
            self.block_heading(ui, address);
            let other_systems = &events::other_systems(self.scene, address.system);
            let context = RowContext {
                other_systems,
                ..self.context()
            };
            if address.section == Section::Look
                && let Some(system) = address.system
            {
                ui.push_id(address, |ui| {
                    look::pinned_rows(ui, self.scene, system, context)
                });
                continue;
            }
            let Some(block) = self.scene.block_mut(address) else {
                continue;
            };
            let wanted = |entry: &Entry| shows_all_rows || is_pinned(entry);
            events::edit_block(block, other_systems, |block| {
                ui.push_id(address, |ui| rows(ui, block, context, wanted));
            });
        }
    }

    fn block_heading(&self, ui: &mut Ui, address: Address) {
        let block = &self.scene.section(address.system, address.section)[address.index];
        if block.kind.name.is_empty() {
            self.heading(ui, address.section.key(), address.system);
        } else {
            self.heading(ui, &block.title(), address.system);
        }
    }

    /// Names the system that the rows belong to, when there are several.
    fn heading(&self, ui: &mut Ui, title: &str, system: Option<usize>) {
        match system {
            Some(index) if self.scene.systems.len() > 1 => {
                let name = &self.scene.systems[index].name;
                theme::heading(ui, &format!("{title} · {name}"));
            }
            _ => theme::heading(ui, title),
        }
    }

    fn time_scale_row(&mut self, ui: &mut Ui) {
        let context = self.context();
        let wanted = |entry: &Entry| entry.param.name == Time::SCALE.name;
        ui.push_id("time", |ui| rows(ui, &mut self.scene.time, context, wanted));
    }

    fn section(&mut self, ui: &mut Ui, section: Section, heading: &str) {
        let owner = section.belongs_to_system().then_some(self.system);
        let other_systems = &events::other_systems(self.scene, owner);
        let context = RowContext {
            other_systems,
            ..self.context()
        };
        let idle_keys = match section {
            Section::Particles => idle_particle_keys(self.scene.system(self.system)),
            _ => Vec::new(),
        };
        self.heading(ui, heading, owner);
        let block = &mut self.scene.section_mut(owner, section)[0];
        let before = block.clone();
        ui.push_id((owner, section), |ui| {
            if section.has_kinds() {
                blocks::kind_row(ui, block, "Kind");
            }
            rows(ui, block, context, |entry| {
                let name = entry.param.name.as_str();
                let is_idle = idle_keys.contains(&name) && entry.value == entry.param.default;
                name != Particles::COUNT.name && !is_idle
            });
        });
        if section == Section::Bounds && block.get(Bounds::MIN).cmpge(block.get(Bounds::MAX)).any()
        {
            *block = before;
        } else if section == Section::Model && *block != before {
            if block.kind != before.kind {
                choose_liquid_method(self.scene, self.system);
            }
            give_needed_bounds(self.scene);
        }
    }

    fn total_count_row(&mut self, ui: &mut Ui) {
        let mut entry = count_entry(self.scene, 0);
        entry.value = f64::from(self.scene.count()).into();
        if self.scene.systems.len() > 1 {
            let param = Arc::make_mut(&mut entry.param);
            param.label = "Total count".into();
            param.help = "Slots in all the systems together. Each keeps its share.".into();
        }
        let is_editable = matches!(self.start, Start::Emitters);
        if let Some(total) = count_row(ui, entry, is_editable) {
            self.scene.rescale(total);
        }
    }

    fn system_count_row(&mut self, ui: &mut Ui) {
        let entry = count_entry(self.scene, self.system);
        let is_editable = !self.start.is_loaded(self.scene, self.system);
        if let Some(count) = count_row(ui, entry, is_editable) {
            let most = self.scene.systems[self.system].count() + systems::room(self.scene);
            self.scene.rescale_system(self.system, count.min(most));
        }
    }

    /// The editors and charts that these systems' models have.
    fn model_extras(&mut self, ui: &mut Ui, systems: Range<usize>) {
        let mut measures_conservation = false;
        for index in systems {
            let system = self.scene.system(index);
            measures_conservation |= solvers::properties(system, false).measures_conservation;
            if life::has_matrix(&system.model) {
                let title = match self.scene.systems.len() {
                    1 => "Attraction of each row to each column",
                    _ => "Attraction of row to column",
                };
                self.heading(ui, title, Some(index));
                ui.push_id(("matrix", index), |ui| life::editor(ui, self.scene, index));
            }
        }
        if measures_conservation {
            charts::conservation(ui, self.conservation);
        }
    }
}

/// The keys of `particles` that can do nothing for a system in its scene.
fn idle_particle_keys(system: SystemView) -> Vec<&'static str> {
    let carries = |system| solvers::properties(system, false).carrier.is_some();
    let mut keys = Vec::new();
    if carries(system) || !system.scene.system_views().any(carries) {
        keys.extend([Particles::RIDES.name, Particles::CARRIER.name]);
    }
    if solvers::properties(system, false).interacts {
        keys.push(Particles::COMPACT.name);
    }
    let ride = Ride::of(system);
    if ride.is_none() {
        keys.push(Particles::GRIP.name);
    }
    let has_own_density = solvers::properties(system, false).density.is_some();
    if has_own_density || ride.is_none_or(|ride| ride.carrier.fluid == Fluid::Air) {
        keys.push(Particles::DENSITY.name);
    }
    keys
}

fn count_entry(scene: &Scene, system: usize) -> Entry {
    let entry = scene.systems[system].particles.entry(Particles::COUNT.name);
    entry.expect("the table has it").clone()
}

/// Returns a new count only when the drag ends, since each one is an allocation.
fn count_row(ui: &mut Ui, mut entry: Entry, is_editable: bool) -> Option<u32> {
    let draft_id = ui.id().with("count");
    let before = entry.value.vector().x;
    if let Some(draft) = ui.data(|data| data.get_temp::<f64>(draft_id)) {
        entry.value = draft.into();
    }
    ui.add_enabled_ui(is_editable, |ui| row(ui, &mut entry, RowContext::default()));
    let count = entry.value.vector().x;
    let has_changed = count != before;
    if has_changed && ui.input(|input| input.pointer.any_down()) {
        ui.data_mut(|data| data.insert_temp(draft_id, count));
        return None;
    }
    ui.data_mut(|data| data.remove::<f64>(draft_id));
    has_changed.then_some(count as u32)
}
