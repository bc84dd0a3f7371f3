//! Bringing a mesh into the scene: the question after a drop, and a mesh collider's choice of file.

use std::path::{Path, PathBuf};

use egui::{Button, Context, Modal, Ui};

use super::action::{Action, FileOperation};
use super::workspace::Workspace;
use super::{blocks, theme, widgets};
use crate::files::paths;
use crate::scene::params::{Camera, Collider, ColliderKind, Emitter, EmitterKind};
use crate::scene::{Address, Block, Scene, Section, names};
use crate::sim::colliders::mesh::Builtin;

const WIDTH: f32 = 380.0;

#[derive(Clone, Copy)]
enum Answer {
    Obstacle,
    Particles,
    OpenAlone,
    Cancel,
}

/// A width at which a new mesh is easy to see, and fits within the bounds.
pub fn fitting_width(scene: &Scene) -> f64 {
    let in_view = 0.25 * scene.camera.get(Camera::DISTANCE);
    let room = |(low, high): (glam::DVec3, glam::DVec3)| {
        let size = high - low;
        let height = if scene.is_flat() { size.x } else { size.y };
        0.7 * size.with_y(height).min_element()
    };
    let width = in_view.min(scene.extent().map_or(f64::INFINITY, room));
    let two_digits = 10f64.powf(1.0 - width.log10().floor());
    (width * two_digits).round() / two_digits
}

/// Saving the scene makes it relative.
pub(super) fn scene_path(file: &Path) -> String {
    paths::with_forward_slashes(&paths::absolute(file))
}

/// Returns whether the user asked to choose a file.
pub fn picker_row(ui: &mut Ui, collider: &mut Block) -> bool {
    let row = ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        widgets::label(ui, "Mesh", "", theme::TEXT)
            .on_hover_text("Sets the path. A mesh can also be dropped on the window.");
        let wants_file = ui.button("File…").clicked();
        ui.menu_button("Built-in", |ui| {
            for mesh in Builtin::ALL {
                if ui.button(names::label(mesh.name())).clicked() {
                    collider.set(Collider::PATH, mesh.path());
                }
            }
        });
        wants_file
    });
    row.inner
}

impl Workspace {
    /// Does nothing if an undo or a reload has removed the collider meanwhile.
    pub fn set_collider_file(&mut self, index: usize, file: &Path) {
        if let Some(collider) = self.document.scene.colliders.get_mut(index)
            && ColliderKind::of(collider) == ColliderKind::Mesh
        {
            collider.set(Collider::PATH, scene_path(file));
        }
    }

    fn next_address(&self, section: Section) -> Address {
        let system = self.selection.owner_of(section);
        Address {
            system,
            section,
            index: self.document.scene.section(system, section).len(),
        }
    }

    /// Why a section cannot take another block, if it cannot.
    fn hindrance(&self, section: Section) -> Option<String> {
        let most = *section.count().end();
        let document = &self.document;
        let is_imported = document.start().points().is_some() && self.selection.system() == 0;
        if self.next_address(section).index >= most {
            Some(format!("There are {most} {}s already.", section.key()))
        } else if section == Section::Emitter && is_imported {
            Some("These particles came from a file, and have no emitters.".into())
        } else {
            None
        }
    }

    fn add_dropped(&mut self, mut block: Block, file: &Path) {
        block.name = file.file_stem().unwrap_or_default().display().to_string();
        let address = self.next_address(block.kind.section);
        let scene = &mut self.document.scene;
        blocks::insert(scene, &mut self.selection, address, block);
        self.selection.select_block(scene, address);
    }

    fn take_answer(&mut self, answer: Answer, file: PathBuf) {
        let scene = &self.document.scene;
        let system = self.selection.system();
        match answer {
            Answer::Obstacle => {
                let mut collider = blocks::new_block(ColliderKind::Mesh.kind(), scene, system);
                collider.set(Collider::PATH, scene_path(&file));
                self.add_dropped(collider, &file);
            }
            Answer::Particles => {
                let mut emitter = blocks::new_block(EmitterKind::File.kind(), scene, system);
                emitter.set(Emitter::PATH, scene_path(&file));
                emitter.set(Emitter::WIDTH, fitting_width(scene));
                emitter.set(Emitter::SURFACE, true);
                self.add_dropped(emitter, &file);
            }
            Answer::OpenAlone => self.actions.push(Action::File(FileOperation::Open, file)),
            Answer::Cancel => {}
        }
    }
}

/// Asks what a dropped mesh is to be.
pub fn show_question(context: &Context, workspace: &mut Workspace) {
    let Some(file) = workspace.dropped_mesh.take() else {
        return;
    };
    let modal = Modal::new("dropped mesh".into()).frame(theme::dialog());
    let response = modal.show(context, |ui| question(ui, workspace, &file));
    match response.inner {
        Some(answer) => workspace.take_answer(answer, file),
        None if response.should_close() => {}
        None => workspace.dropped_mesh = Some(file),
    }
}

fn question(ui: &mut Ui, workspace: &Workspace, file: &Path) -> Option<Answer> {
    ui.set_width(WIDTH.min(ui.ctx().content_rect().width() - 60.0));
    let name = file.file_name().unwrap_or_default().display();
    ui.heading(format!("Add {name} as…"));
    ui.add_space(4.0);
    let mut answer = None;
    let choices = [
        (
            Answer::Obstacle,
            Section::Collider,
            "Obstacle",
            "A solid that the particles collide with.",
        ),
        (
            Answer::Particles,
            Section::Emitter,
            "Particles",
            "An emitter in the shape of its surface.",
        ),
    ];
    for (choice, section, label, about) in choices {
        let hindrance = workspace.hindrance(section);
        ui.horizontal(|ui| {
            let button = Button::new(label).min_size(egui::vec2(96.0, 30.0));
            if ui.add_enabled(hindrance.is_none(), button).clicked() {
                answer = Some(choice);
            }
            ui.label(theme::small(hindrance.unwrap_or(about.into())));
        });
    }
    ui.separator();
    ui.horizontal(|ui| {
        let alone = ui.button("Open on its own");
        if alone
            .on_hover_text("Replaces the scene with the mesh's points.")
            .clicked()
        {
            answer = Some(Answer::OpenAlone);
        }
        if ui.button("Cancel").clicked() {
            answer = Some(Answer::Cancel);
        }
    });
    answer
}
