//! The inspector's rows for the light.

use std::path::Path;

use egui::Ui;

use super::rows::{RowContext, Tier, rows};
use super::workspace::Workspace;
use super::{meshes, theme};
use crate::scene::params::{BoundsKind, Light, LightMode};
use crate::scene::{Entry, Scene};

/// The heading of the keys that need box bounds.
const FLOOR_GROUP: &str = "Floor";

/// Returns whether the user asked to choose a picture of the sky.
pub fn show(ui: &mut Ui, scene: &mut Scene, tier: Tier, context: RowContext) -> bool {
    let has_box = BoundsKind::of(&scene.bounds) == BoundsKind::Box;
    let has_picture = !scene.light.get(Light::ENVIRONMENT).is_empty();
    let is_idle = |entry: &Entry| match entry.param.name.as_str() {
        name if name == Light::SKY.name || name == Light::CLOUDS.name => has_picture,
        name if name == Light::ROTATION.name => !has_picture,
        _ => entry.param.group == FLOOR_GROUP && !has_box,
    };
    let wanted = |entry: &Entry| tier.holds(&entry.param) && !is_idle(entry);
    let browsed = rows(ui, &mut scene.light, context, wanted);
    if tier == Tier::Common {
        ui.label(theme::small(status(scene)));
    }
    browsed.is_some()
}

fn status(scene: &Scene) -> &'static str {
    match scene.light.get(Light::MODE) {
        LightMode::Off => "Solids stand in a basic light, and smoke glows.",
        _ if scene.is_lit() => "The scene is lit. Each collider has its own material.",
        _ => "Change anything here to light the scene.",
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
