//! The inspector's rows for a system's model and count.

use egui::Ui;

use super::rows::{RowContext, Tier, row, rows};
use super::{charts, events, life, theme, widgets};
use crate::app::document::{choose_liquid_method, give_needed_bounds, systems};
use crate::scene::params::Particles;
use crate::scene::{Entry, Kind, Scene, Section, SystemView};
use crate::sim::{Conservation, Fluid, Ride, Start, solvers};

pub struct SystemRows<'a> {
    pub scene: &'a mut Scene,
    pub start: &'a Start,
    pub system: usize,
    pub conservation: &'a [Conservation],
}

impl SystemRows<'_> {
    pub fn show(&mut self, ui: &mut Ui, tier: Tier, context: RowContext) {
        ui.push_id("model", |ui| self.model_rows(ui, tier, context));
        ui.push_id("particles", |ui| self.particle_rows(ui, tier, context));
        if tier == Tier::Common {
            return;
        }
        let system = self.scene.system(self.system);
        if solvers::properties(system, false).measures_conservation {
            charts::conservation(ui, self.conservation);
        }
        if life::has_matrix(&system.model) {
            theme::heading(ui, "Attraction of each row to each column");
            life::editor(ui, self.scene, self.system);
        }
    }

    fn model_rows(&mut self, ui: &mut Ui, tier: Tier, context: RowContext) {
        let model = &mut self.scene.systems[self.system].model;
        let before = model.clone();
        if tier == Tier::Common {
            let mut kind = model.kind;
            let kinds: Vec<_> = Section::Model.kinds().iter().collect();
            widgets::labelled_row(ui, "Model", &before.kind.about, |ui, width| {
                widgets::choice(ui, width, &mut kind, &kinds, Kind::label)
            });
            if kind != model.kind {
                model.set_kind(kind);
            }
        }
        rows(ui, model, context, |entry| tier.holds(&entry.param));
        if *model != before {
            if model.kind != before.kind {
                choose_liquid_method(self.scene, self.system);
            }
            give_needed_bounds(self.scene);
        }
    }

    fn particle_rows(&mut self, ui: &mut Ui, tier: Tier, context: RowContext) {
        if tier == Tier::Common {
            self.count_row(ui);
        }
        let other_systems = &events::other_systems(self.scene, Some(self.system));
        let context = RowContext {
            other_systems,
            ..context
        };
        let idle_keys = idle_particle_keys(self.scene.system(self.system));
        let particles = &mut self.scene.systems[self.system].particles;
        rows(ui, particles, context, |entry| {
            let name = entry.param.name.as_str();
            let is_idle = idle_keys.contains(&name) && entry.value == entry.param.default;
            tier.holds(&entry.param) && name != Particles::COUNT.name && !is_idle
        });
    }

    fn count_row(&mut self, ui: &mut Ui) {
        let entry = count_entry(self.scene, self.system);
        let is_editable = !self.start.is_loaded(self.scene, self.system);
        if let Some(count) = count_row(ui, entry, is_editable) {
            let most = self.scene.systems[self.system].count() + systems::room(self.scene);
            self.scene.rescale_system(self.system, count.min(most));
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

pub fn count_entry(scene: &Scene, system: usize) -> Entry {
    let entry = scene.systems[system].particles.entry(Particles::COUNT.name);
    entry.expect("the table has it").clone()
}

/// Returns a new count only when the drag ends, since each one is an allocation.
pub fn count_row(ui: &mut Ui, mut entry: Entry, is_editable: bool) -> Option<u32> {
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
