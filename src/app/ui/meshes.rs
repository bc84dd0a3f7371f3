//! Bringing a mesh into the scene: the question after a drop, and a mesh collider's choice of file.

use std::path::{Path, PathBuf};

use egui::{Button, Context, Modal, Ui};

use super::action::{Action, FileOperation};
use super::workspace::Workspace;
use super::{blocks, edits, theme, widgets};
use crate::app::document::parts;
use crate::files::paths;
use crate::scene::params::{
    Camera, Collider, ColliderKind, Emitter, EmitterKind, ForceKind, Morph,
};
use crate::scene::{Address, Block, Scene, Section, Type, names};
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

/// Our own meshes, as a list to pick a collider's from.
pub fn builtin_row(ui: &mut Ui, collider: &mut Block) {
    let path = collider.get(Collider::PATH);
    let current = Builtin::ALL.iter().position(|mesh| mesh.path() == path);
    let mut chosen = current;
    let help = "One of our own meshes. Yours can be dropped on the window, or chosen below.";
    widgets::labelled_row(ui, "Built-in", help, |ui, width| {
        let options: Vec<_> = (0..Builtin::ALL.len()).map(Some).collect();
        widgets::choice(ui, width, &mut chosen, &options, |index| match index {
            Some(index) => names::label(Builtin::ALL[index].name()),
            None => "None".into(),
        })
    });
    if let Some(index) = chosen.filter(|_| chosen != current) {
        collider.set(Collider::PATH, Builtin::ALL[index].path());
    }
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

    /// Takes the answer to [`FileOperation::ChooseFile`], unless an undo or a reload has removed
    /// the entry meanwhile.
    pub fn set_file(&mut self, address: Address, entry: usize, file: &Path) {
        if let Some(block) = self.document.scene.block_mut(address)
            && let Some(entry) = block.entries.get_mut(entry)
            && entry.param.ty == Type::File
        {
            entry.value = scene_path(file).as_str().into();
        }
        // A word's width may run a square logo out of the picture.
        let fitting = parts::shape_width(&self.document.scene);
        if let Some(block) = self.document.scene.block_mut(address)
            && block.kind == ForceKind::Morph.kind()
        {
            block.set(Morph::WIDTH, block.get(Morph::WIDTH).min(fitting));
        }
    }

    fn add_dropped(&mut self, mut block: Block, file: &Path) {
        block.name = file.file_stem().unwrap_or_default().display().to_string();
        self.add_block(block);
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
        Some(answer) => {
            workspace.with_driven_camera(|workspace| workspace.take_answer(answer, file))
        }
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
        let document = &workspace.document;
        let system = workspace.selection.system();
        let hindrance =
            edits::check_block(&document.scene, document.start(), system, section).err();
        ui.horizontal(|ui| {
            let button = Button::new(label).min_size(egui::vec2(96.0, 30.0));
            if ui.add_enabled(hindrance.is_none(), button).clicked() {
                answer = Some(choice);
            }
            ui.label(theme::small(hindrance.unwrap_or(about)));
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
