//! The empty scene. A scene needs a system, so it holds a placeholder until the first real one comes.

use super::SOFTWARE_THINNING;
use crate::scene::params::{Camera, Emitter, EmitterMode, Light, LightMode, Look, Particles};
use crate::scene::{Block, Scene, System};

/// Of a system that begins with a plain emitter.
const FIRST_COUNT: u32 = 60_000;
/// The camera's distance from a shape in open space, in its widths.
const VIEWING_DISTANCE: f64 = 1.7;

/// The light takes most of a software device's frame, so there it is off until a part needs it.
pub fn empty_scene(is_software: bool) -> Scene {
    let template =
        Scene::parse(include_str!("templates/empty.toml"), "empty").expect("it is valid");
    // The template's own text stays behind, since saving would keep its comment.
    let mut scene = Scene::default();
    scene.bounds = template.bounds;
    scene.camera = template.camera;
    scene.look = template.look;
    scene.light = template.light;
    if is_software {
        scene.light.set(Light::MODE, LightMode::Off);
    }
    scene.systems = vec![placeholder()];
    scene
}

pub fn placeholder() -> System {
    let mut system = System::new(System::default_name(0));
    system.particles.set(Particles::COUNT, 1);
    system.emitters[0].muted = true;
    // An emitter that follows events has no handle in the picture.
    system.emitters[0].set(Emitter::MODE, EmitterMode::Death);
    system
}

/// Whether the placeholder is its only system.
pub fn has_no_particles(scene: &Scene) -> bool {
    matches!(&scene.systems[..], [only] if only.count() == 1 && *only == placeholder())
}

/// Makes the placeholder a system of free particles with this emitter.
pub fn start_with_emitter(scene: &mut Scene, emitter: Block, is_software: bool) {
    let thinning = if is_software { SOFTWARE_THINNING } else { 1 };
    let system = &mut scene.systems[0];
    system
        .particles
        .set(Particles::COUNT, FIRST_COUNT / thinning);
    system.emitters = vec![emitter];
}

/// Whether nothing has been added to the empty scene, or changed in its surroundings.
pub(super) fn is_untouched(scene: &Scene) -> bool {
    has_no_particles(scene)
        && scene.colliders.is_empty()
        && scene.bounds == empty_scene(false).bounds
        && has_its_light(scene)
}

/// Whether the light is still the empty scene's.
pub(super) fn has_its_light(scene: &Scene) -> bool {
    [false, true]
        .into_iter()
        .any(|is_software| scene.light == empty_scene(is_software).light)
}

/// For a part that is drawn as smoke, which would glow without the light.
pub(super) fn switch_light_on(scene: &mut Scene) {
    if has_its_light(scene) {
        scene.light.set(Light::MODE, LightMode::Auto);
    }
}

/// Takes away the box and the light, and faces a shape of this width at the origin.
pub(super) fn open_space(scene: &mut Scene, width: f64) {
    let plain = Scene::default();
    scene.bounds = plain.bounds;
    scene.light = plain.light;
    scene
        .look
        .set(Look::BACKGROUND, plain.look.get(Look::BACKGROUND));
    if !scene.camera.is_animated() {
        scene.camera = plain.camera;
        scene.camera.set(Camera::PITCH, 0.0);
        let distance = super::super::new_system::three_digits(VIEWING_DISTANCE * width);
        scene.camera.set(Camera::DISTANCE, distance);
    }
}
