//! The Light tab.

use std::path::Path;

use egui::{Button, Ui};

use super::action::FileOperation;
use super::rows::{RowContext, grouped_rows};
use super::view_state::Selection;
use super::workspace::Workspace;
use super::{meshes, theme, widgets};
use crate::scene::params::{BoundsKind, Light, LightMode};
use crate::scene::{Entry, Scene};

/// The headings of the light's keys.
const SUN_GROUP: &str = "Sun";
const SKY_GROUP: &str = "Sky";
const AIR_GROUP: &str = "Air";
const FLOOR_GROUP: &str = "Floor";

pub fn tab(ui: &mut Ui, scene: &mut Scene, selection: &mut Selection, time: f64) {
    let context = RowContext {
        time,
        ..Default::default()
    };
    let has_box = BoundsKind::of(&scene.bounds) == BoundsKind::Box;
    let has_picture = !scene.light.get(Light::ENVIRONMENT).is_empty();
    let is_idle = |entry: &Entry| match entry.param.name.as_str() {
        name if name == Light::SKY.name || name == Light::CLOUDS.name => has_picture,
        name if name == Light::ROTATION.name => !has_picture,
        _ => entry.param.group == FLOOR_GROUP && !has_box,
    };

    grouped_rows(ui, &mut scene.light, context, |entry| {
        entry.param.group.is_empty()
    });
    ui.label(theme::small(status(scene)));
    for groups in [[SUN_GROUP, SKY_GROUP], [AIR_GROUP, FLOOR_GROUP]] {
        grouped_rows(ui, &mut scene.light, context, |entry| {
            groups.contains(&entry.param.group.as_str()) && !is_idle(entry)
        });
        if groups.contains(&SKY_GROUP) && scene.light.get(Light::MODE) != LightMode::Off {
            ui.horizontal(|ui| picture_buttons(ui, scene, selection, has_picture));
        }
    }
}

fn status(scene: &Scene) -> &'static str {
    match scene.light.get(Light::MODE) {
        LightMode::Off => "Solids stand in a basic light, and smoke glows.",
        _ if scene.is_lit() => "The scene is lit. Each collider has its own material.",
        _ => "Change anything here to light the scene.",
    }
}

fn picture_buttons(ui: &mut Ui, scene: &mut Scene, selection: &mut Selection, has_picture: bool) {
    ui.spacing_mut().item_spacing.x = 4.0;
    widgets::label(ui, "Your own sky", "", theme::TEXT)
        .on_hover_text("An .hdr or .exr panorama. One can also be dropped on the window.");
    if ui.button("File…").clicked() {
        selection.wanted_file = Some(FileOperation::ChooseEnvironment);
    }
    if ui.add_enabled(has_picture, Button::new("Remove")).clicked() {
        scene.light.set(Light::ENVIRONMENT, String::new());
    }
}

impl Workspace {
    pub fn set_environment_file(&mut self, file: &Path) {
        let light = &mut self.document.scene.light;
        light.set(Light::ENVIRONMENT, meshes::scene_path(file));
        if light.get(Light::MODE) == LightMode::Off {
            light.set(Light::MODE, LightMode::Auto);
        }
    }
}
