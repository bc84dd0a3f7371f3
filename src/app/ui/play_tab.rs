//! The Play tab: the pinned rows, the count and the picture.

use std::sync::Arc;

use egui::Ui;

use super::action::FileOperation;
use super::live::RowLink;
use super::notices::Notices;
use super::rows::{RowContext, rows};
use super::system_rows::{count_entry, count_row};
use super::{blocks, charts, events, life, look, theme, widgets};
use crate::app::document::parts;
use crate::scene::params::{Bounds, Particles, Time};
use crate::scene::{Address, Block, Entry, Scene, Section};
use crate::sim::{Conservation, Start, solvers};

pub struct PlayTab<'a> {
    pub scene: &'a mut Scene,
    pub start: &'a Start,
    /// Changes when another scene is opened.
    pub generation: u64,
    pub notices: &'a mut Notices,
    pub wanted_file: &'a mut Option<FileOperation>,
    pub time: f64,
    pub conservation: &'a [Conservation],
    pub link: &'a RowLink,
}

/// The count has a row of its own, and the inspector checks the corners of the bounds together.
fn is_pinned(entry: &Entry) -> bool {
    entry.featured
        && ![Particles::COUNT.name, Bounds::MIN.name, Bounds::MAX.name]
            .contains(&entry.param.name.as_str())
}

fn is_unpinned(entry: &Entry) -> bool {
    !entry.featured
}

impl<'a> PlayTab<'a> {
    pub fn show(&mut self, ui: &mut Ui) {
        let pinned = self.addresses(|block| block.entries.iter().any(is_pinned));
        for address in &pinned {
            ui.push_id(address, |ui| self.block_rows(ui, *address, is_pinned));
        }
        self.other_forces(ui, !pinned.is_empty());
        self.model_extras(ui);
        theme::heading(ui, "Particles and time");
        self.total_count_row(ui);
        let context = self.context();
        let is_scale = |entry: &Entry| entry.param.name == Time::SCALE.name;
        ui.push_id("time", |ui| {
            rows(ui, &mut self.scene.time, context, is_scale)
        });
        theme::heading(ui, "Picture");
        ui.push_id("picture", |ui| look::picture_rows(ui, self.scene, context));
    }

    fn context(&self) -> RowContext<'a> {
        RowContext {
            time: self.time,
            folds_followers: true,
            link: Some(self.link),
            ..Default::default()
        }
    }

    fn addresses(&self, wanted: impl Fn(&Block) -> bool) -> Vec<Address> {
        let blocks = self.scene.blocks().filter(|(_, block)| wanted(block));
        blocks.map(|(address, _)| address).collect()
    }

    /// The forces' rows that are not pinned. They are folded away in a scene that came with pins,
    /// and stay in view when the user sets the first.
    fn other_forces(&mut self, ui: &mut Ui, has_pins: bool) {
        let forces = self.addresses(|block| {
            block.kind.section == Section::Force && block.entries.iter().any(is_unpinned)
        });
        if forces.is_empty() {
            return;
        }
        let id = ui.id().with(("other forces", self.generation));
        let mut is_open = !has_pins || ui.data(|data| data.get_temp(id)) == Some(true);
        if has_pins {
            widgets::fold(ui, "More of the forces", &mut is_open);
        }
        ui.data_mut(|data| data.insert_temp(id, is_open));
        for address in forces.into_iter().filter(|_| is_open) {
            ui.push_id((address, "unpinned"), |ui| {
                self.block_rows(ui, address, is_unpinned)
            });
        }
    }

    fn block_rows(&mut self, ui: &mut Ui, address: Address, wanted: fn(&Entry) -> bool) {
        let block = &self.scene[address];
        if block.kind.name.is_empty() {
            self.heading(ui, address.section.key(), address.system);
        } else {
            self.heading(ui, &block.title(), address.system);
        }
        let other_systems = &events::other_systems(self.scene, address.system);
        let context = RowContext {
            other_systems,
            ..self.context()
        };
        if address.section == Section::Look
            && let Some(system) = address.system
        {
            return look::pinned_rows(ui, self.scene, system, context);
        }
        let Some(block) = self.scene.block_mut(address) else {
            return;
        };
        blocks::edit(block, other_systems, self.notices, |block| {
            if let Some(entry) = rows(ui, block, context, wanted) {
                *self.wanted_file = Some(blocks::file_operation(address, entry));
            }
        });
    }

    /// Names the system that the rows belong to, when there are several.
    fn heading(&self, ui: &mut Ui, title: &str, system: Option<usize>) {
        let name = system.map(|index| &self.scene.systems[index].name);
        match name {
            Some(name) if self.scene.systems.len() > 1 && name != title => {
                theme::heading(ui, &format!("{title} · {name}"));
            }
            _ => theme::heading(ui, title),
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
        let is_editable =
            matches!(self.start, Start::Emitters) && !parts::has_no_particles(self.scene);
        if let Some(total) = count_row(ui, entry, is_editable) {
            self.scene.rescale(total);
        }
    }

    /// The editors and charts that the systems' models have.
    fn model_extras(&mut self, ui: &mut Ui) {
        let mut measures_conservation = false;
        for index in 0..self.scene.systems.len() {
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
