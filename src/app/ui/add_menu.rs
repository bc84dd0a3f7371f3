//! The Add menu: ready-made parts first, then plain emitters, forces, colliders and systems.

use egui::{Button, RichText, Ui};

use super::edits::{self, Edit};
use super::{theme, widgets};
use crate::app::document::parts::Part;
use crate::app::document::systems;
use crate::scene::params::{EmitterKind, ForceKind};
use crate::scene::{Kind, Scene, Section};
use crate::sim::Start;

const MENU_WIDTH: f32 = 170.0;
const INVITATION_COLUMNS: usize = 3;
/// The forces that these leave out follow them, under [`OTHER_FORCES`].
const FORCE_GROUPS: [(&str, &[ForceKind]); 4] = [
    (
        "Everyday",
        &[
            ForceKind::Gravity,
            ForceKind::Wind,
            ForceKind::Drag,
            ForceKind::Turbulence,
        ],
    ),
    ("Into a shape", &[ForceKind::Morph, ForceKind::Home]),
    (
        "Round a point",
        &[
            ForceKind::Attractor,
            ForceKind::Vortex,
            ForceKind::Spring,
            ForceKind::Magnetic,
        ],
    ),
    (
        "Chaotic flows",
        &[
            ForceKind::Lorenz,
            ForceKind::Aizawa,
            ForceKind::Halvorsen,
            ForceKind::Thomas,
        ],
    ),
];
const OTHER_FORCES: &str = "Other";

/// A new emitter goes to `system`.
pub fn button(ui: &mut Ui, scene: &Scene, start: &Start, system: usize) -> Option<Edit> {
    let mut menu = Menu {
        scene,
        start,
        system,
        picked: None,
    };
    let response = ui.menu_button("➕ Add", |ui| menu.show(ui)).response;
    widgets::name_button(&response, true, "Add");
    menu.picked
}

/// Takes the inspector's place while the scene has no particles.
pub fn invitation(ui: &mut Ui, scene: &Scene, start: &Start) -> Option<Edit> {
    ui.add_space(4.0);
    ui.label(RichText::new("Start with a part").size(15.0).strong());
    ui.label(theme::small(
        "Each comes out right for the scene that it joins. Add, above, has these and much more.",
    ));
    let gap = ui.spacing().item_spacing.x;
    let width = (ui.available_width() + gap) / INVITATION_COLUMNS as f32 - gap;
    let mut picked = None;
    for row in Part::ALL.chunks(INVITATION_COLUMNS) {
        ui.horizontal(|ui| {
            for part in row {
                let button = Button::new(part.label()).min_size(egui::vec2(width.floor(), 34.0));
                let response = widgets::checked_button(ui, part.check(scene, start), button);
                if response.on_hover_text(part.about()).clicked() {
                    picked = Some(Edit::AddPart(*part));
                }
            }
        });
    }
    picked
}

struct Menu<'a> {
    scene: &'a Scene,
    start: &'a Start,
    system: usize,
    picked: Option<Edit>,
}

impl Menu<'_> {
    fn show(&mut self, ui: &mut Ui) {
        ui.set_min_width(MENU_WIDTH);
        ui.spacing_mut().item_spacing.y = 1.0;
        ui.label(theme::small("Ready-made parts"));
        for part in Part::ALL {
            let check = part.check(self.scene, self.start);
            self.item(ui, part.label(), part.about(), check, Edit::AddPart(part));
        }
        ui.separator();
        ui.menu_button("Emitter", |ui| self.blocks(ui, Section::Emitter.kinds()));
        ui.menu_button("Force", |ui| self.forces(ui));
        ui.menu_button("Collider", |ui| self.blocks(ui, Section::Collider.kinds()));
        ui.menu_button("System", |ui| self.systems(ui));
    }

    fn item(
        &mut self,
        ui: &mut Ui,
        label: &str,
        about: &str,
        check: Result<(), systems::Refusal>,
        edit: Edit,
    ) {
        let response = widgets::checked_button(ui, check, Button::new(label));
        if response.on_hover_text(about).clicked() {
            self.picked = Some(edit);
        }
    }

    fn blocks(&mut self, ui: &mut Ui, kinds: impl IntoIterator<Item = &'static Kind>) {
        ui.spacing_mut().item_spacing.y = 1.0;
        for kind in kinds {
            let check = edits::check_block(self.scene, self.start, self.system, kind.section);
            self.item(ui, &kind.label(), &kind.about, check, Edit::AddBlock(kind));
        }
    }

    fn forces(&mut self, ui: &mut Ui) {
        let mut others: Vec<_> = Section::Force.kinds().iter().collect();
        for (title, group) in FORCE_GROUPS {
            let kinds: Vec<_> = group.iter().map(|force| force.kind()).collect();
            others.retain(|kind| !kinds.contains(kind));
            theme::heading(ui, title);
            self.blocks(ui, kinds);
        }
        theme::heading(ui, OTHER_FORCES);
        self.blocks(ui, others);
    }

    fn systems(&mut self, ui: &mut Ui) {
        ui.spacing_mut().item_spacing.y = 1.0;
        let check = systems::check_addition(self.scene, self.start);
        for model in Section::Model.kinds() {
            self.item(
                ui,
                &model.label(),
                &model.about,
                check,
                Edit::AddSystem(model),
            );
        }
        let has_liquid = systems::takes_whitewater(self.scene).then_some(());
        self.item(
            ui,
            &EmitterKind::Whitewater.kind().label(),
            "Spray, foam and bubbles, where the liquid traps air or breaks.",
            check.and(has_liquid.ok_or("It needs a liquid whose method is FLIP.")),
            Edit::AddWhitewater,
        );
    }
}
