//! The parts of a title sequence: a word, a burst that scatters it, and a morph that gathers it again.

use glam::DVec3;

use super::super::new_system::{three_digits, view_height};
use super::joining::{self, Weight};
use super::stage::{self, Stage};
use super::{Setting, empty};
use crate::math::wrap_degrees;
use crate::scene::params::{Camera, Emitter, EmitterKind, ForceKind, Morph};
use crate::scene::{Address, Block, Scene, Section, TimeSpan, round_time};

const BURST_SECONDS: f64 = 0.5;
/// The width of a new shape, as a part of the view's height and of the bounds' width.
const PART_OF_VIEW: f64 = 0.8;
const PART_OF_BOUNDS: f64 = 0.9;
/// The speed with which the ready-made morph first throws the particles, in its widths a second.
const MORPH_BURST: f64 = 1.0;

/// On its own it hangs in open space, and is seen from the front.
pub fn add_word(scene: &mut Scene, stage: Stage, setting: &Setting) -> Address {
    let mut part = stage.place(include_str!("templates/word.toml"));
    let text = &mut part.systems[0].emitters[0];
    if empty::is_untouched(scene) {
        empty::open_space(scene, text.get(Emitter::WIDTH));
        text.set(Emitter::POSITION, DVec3::ZERO);
    } else {
        let camera = Camera::of(&scene.camera.at(setting.time));
        text.set(Emitter::ROTATION, facing(&camera, setting.time));
    }
    joining::add_system(scene, part, Weight::None, setting)
}

pub fn add_burst(scene: &mut Scene, stage: Stage, time: f64) -> Address {
    let mut burst = stage
        .place(include_str!("templates/burst.toml"))
        .forces
        .remove(0);
    // A custom force's parameters have no units, by which the stage would scale them.
    for entry in &mut burst.entries {
        let scaled = match entry.param.name.as_str() {
            "centre" => scene.camera.get_at(Camera::TARGET, Some(time)),
            "strength" | "size" => stage.scale * entry.value.vector(),
            _ => continue,
        };
        entry.value = entry.value.with_vector(stage::rounded(scaled, stage.scale));
    }
    burst.span = TimeSpan {
        start: round_time(time),
        stop: Some(round_time(time + BURST_SECONDS)),
    };
    add_force(scene, burst)
}

/// A width at which a word or a picture fills the view, and fits within the bounds.
pub fn shape_width(scene: &Scene) -> f64 {
    let in_view = PART_OF_VIEW * view_height(&Camera::of(&scene.camera));
    let room = |(min, max): (DVec3, DVec3)| PART_OF_BOUNDS * (max.x - min.x);
    three_digits(in_view.min(scene.extent().map_or(f64::INFINITY, room)))
}

/// A morph that begins now, where the scene's word or picture is, or else facing the camera.
pub fn new_morph(scene: &Scene, time: f64) -> Block {
    let mut morph = Block::new(ForceKind::Morph.kind());
    morph.span.start = round_time(time);
    let mut emitters = scene.systems.iter().flat_map(|system| &system.emitters);
    let is_shape = |emitter: &&Block| {
        matches!(
            EmitterKind::of(emitter),
            EmitterKind::Text | EmitterKind::File
        )
    };
    if let Some(shape) = emitters.find(is_shape).map(Emitter::of) {
        morph.set(Morph::POSITION, shape.position);
        morph.set(Morph::ROTATION, shape.rotation);
        morph.set(Morph::WIDTH, shape.width);
        if shape.text == morph.get(Morph::TEXT) {
            morph.set(Morph::TEXT, "Hello".into());
        }
        return morph;
    }
    let camera = Camera::of(&scene.camera.at(time));
    let width = shape_width(scene);
    let rotation = if scene.is_flat() {
        -90.0 * DVec3::X
    } else {
        facing(&camera, time)
    };
    morph.set(Morph::POSITION, stage::rounded(camera.target, width));
    morph.set(Morph::ROTATION, rotation);
    morph.set(Morph::WIDTH, width);
    morph
}

/// The rotation that turns an upright shape to the camera.
fn facing(camera: &Camera, time: f64) -> DVec3 {
    let yaw = camera.yaw + camera.orbit * time;
    DVec3::new(0.0, wrap_degrees(yaw).round(), 0.0)
}

pub fn add_morph(scene: &mut Scene, time: f64) -> Address {
    let mut morph = new_morph(scene, time);
    morph.set(
        Morph::BURST,
        three_digits(MORPH_BURST * morph.get(Morph::WIDTH)),
    );
    add_force(scene, morph)
}

fn add_force(scene: &mut Scene, force: Block) -> Address {
    scene.forces.push(force);
    Address {
        system: None,
        section: Section::Force,
        index: scene.forces.len() - 1,
    }
}
