//! A tap, a pool and a floating ball. They share one liquid, whose spacing they never change.

use std::f64::consts::PI;

use glam::DVec3;

use super::super::new_system::three_digits;
use super::super::systems::total_share;
use super::Setting;
use super::joining::{self, Weight};
use super::stage::{self, Stage, rounded, rounded_finely};
use crate::scene::params::{
    Collider, Emitter, EmitterKind, EmitterMode, Liquid, LiquidMethod, Look, ModelKind, Particles,
};
use crate::scene::{Address, Block, Entry, Scene, Section, System};
use crate::sim::Start;

const COLOR: DVec3 = DVec3::new(70.0, 190.0, 230.0);
/// The particles of a pool in a new liquid, from which its spacing follows.
const POOL_COUNT: u32 = 130_000;
const MIN_POOL_LAYERS: f64 = 3.0;
/// In a template's metres.
pub const POOL_DEPTH: f64 = 0.16;
const TAP_HEIGHT: f64 = 1.05;
const TAP_RADIUS: f64 = 0.05;
/// A thinner stream breaks into drops.
const MIN_TAP_RADIUS_IN_SPACINGS: f64 = 2.0;
/// In m/s, at a template's scale.
const TAP_SPEED: f64 = 1.2;
/// The share of what would fill the spout that is released, so that each birth finds room.
const TAP_FILL: f64 = 0.85;
/// A tap has slots for this long. It then reuses its oldest water, so nothing overflows.
const TAP_SECONDS: f64 = 8.0;
/// A thinner body floats too high.
const MIN_BALL_RADIUS_IN_SPACINGS: f64 = 3.0;
/// In 1/m, at a template's scale.
const MURK: f64 = 2.4;
const STREAK_SECONDS: f64 = 0.008;

/// The first liquid that more particles can join.
pub fn liquid(scene: &Scene, start: &Start) -> Option<usize> {
    scene.system_views().position(|system| {
        ModelKind::of(&system.model) == ModelKind::Liquid && !start.is_loaded(scene, system.index)
    })
}

fn floor_area(scene: &Scene) -> Option<f64> {
    scene
        .extent()
        .map(|(min, max)| (max.x - min.x) * (max.z - min.z))
}

/// How deep the liquid that the scene starts with stands, once it has settled.
pub fn depth(scene: &Scene) -> f64 {
    let mut volume = 0.0;
    for system in &scene.systems {
        if ModelKind::of(&system.model) != ModelKind::Liquid {
            continue;
        }
        let is_standing = |emitter: &Block| emitter.get(Emitter::MODE) == EmitterMode::Steady;
        let standing = total_share(
            system
                .emitters
                .iter()
                .filter(|emitter| is_standing(emitter)),
        );
        if standing > 0.0 {
            let count = f64::from(system.count()) * standing / total_share(&system.emitters);
            volume += count * system.model.get(Liquid::SPACING).powi(3);
        }
    }
    floor_area(scene).map_or(0.0, |area| three_digits(volume / area))
}

/// The spacing of the scene's liquid, or of the one that a part would bring.
fn spacing(scene: &Scene, stage: Stage, setting: &Setting) -> f64 {
    if let Some(index) = liquid(scene, setting.start) {
        return scene.systems[index].model.get(Liquid::SPACING);
    }
    let volume = floor_area(scene).expect("the part has a box") * POOL_DEPTH * stage.scale;
    three_digits((volume / f64::from(setting.count(POOL_COUNT))).cbrt())
}

pub fn add_pool(scene: &mut Scene, stage: Stage, setting: &Setting) -> Address {
    let (min, max) = scene.extent().expect("the part has a box");
    let spacing = spacing(scene, stage, setting);
    let size = max - min;
    let per_layer = (size.x / spacing).round() * (size.z / spacing).round();
    // A fine liquid gets a shallow pool, which keeps the scene's speed.
    let affordable = 2.0 * f64::from(setting.count(POOL_COUNT)) / per_layer;
    let layers = (POOL_DEPTH * stage.scale / spacing).min(affordable);
    let layers = layers.round().max(MIN_POOL_LAYERS);
    let height = three_digits(layers * spacing);
    let centre = (0.5 * (min + max)).with_y(stage.floor.y + depth(scene) + 0.5 * height);

    let mut pool = Block::new(EmitterKind::Block.kind());
    pool.name = "Pool".into();
    pool.set(Emitter::POSITION, rounded_finely(centre));
    pool.set(Emitter::SIZE, rounded_finely(size.with_y(height)));
    add_emitter(scene, pool, layers * per_layer, stage, setting)
}

pub fn add_tap(scene: &mut Scene, stage: Stage, setting: &Setting) -> Address {
    let spacing = spacing(scene, stage, setting);
    let radius = (TAP_RADIUS * stage.scale).max(MIN_TAP_RADIUS_IN_SPACINGS * spacing);
    // Speeds under gravity go with the root of the size.
    let speed = TAP_SPEED * stage.scale.sqrt();
    let rate = TAP_FILL * PI * radius * radius * speed / spacing.powi(3);

    let mut tap = Block::new(EmitterKind::Disc.kind());
    tap.name = "Tap".into();
    let floor = stage.beside(stage::copies_of(scene, &tap)).floor;
    let position = floor + TAP_HEIGHT * stage.scale * DVec3::Y;
    tap.set(Emitter::POSITION, rounded(position, stage.scale));
    tap.set(Emitter::ROTATION, 180.0 * DVec3::X);
    tap.set(Emitter::RADIUS, three_digits(radius));
    tap.set(Emitter::SPEED, three_digits(speed));
    tap.set(Emitter::MODE, EmitterMode::Rate);
    tap.set(Emitter::RATE, three_digits(rate));
    add_emitter(scene, tap, rate * TAP_SECONDS, stage, setting)
}

pub fn add_ball(scene: &mut Scene, stage: Stage, setting: &Setting) -> Address {
    if liquid(scene, setting.start).is_none() || depth(scene) == 0.0 {
        add_pool(scene, stage, setting);
    }
    let water = liquid(scene, setting.start).expect("there is a pool");
    joining::give_gravity(scene, water);
    let mut part = stage.place(include_str!("templates/ball.toml"));
    let ball = &mut part.colliders[0];
    let least_radius = MIN_BALL_RADIUS_IN_SPACINGS * spacing(scene, stage, setting);
    let radius = ball.get(Collider::RADIUS).max(three_digits(least_radius));
    let turn = glam::DQuat::from_rotation_y(stage::copies_of(scene, ball) as f64);
    let place = stage.floor + turn * (ball.get(Collider::POSITION) - stage.floor);
    let height = stage.floor.y + depth(scene) + 1.5 * radius;
    ball.set(Collider::RADIUS, radius);
    ball.set(
        Collider::POSITION,
        rounded(place.with_y(height), stage.scale),
    );
    // It must meet no system that the water's gravity leaves out, or it would feel none.
    let gravity = (scene.system(water).forces()).find(|force| force.is_gravity());
    ball.systems = gravity.and_then(|gravity| gravity.systems.clone());
    joining::add_colliders(scene, part)
}

/// Gives an emitter about `slots` particles of its own, in the scene's liquid or in a new one.
fn add_emitter(
    scene: &mut Scene,
    mut emitter: Block,
    slots: f64,
    stage: Stage,
    setting: &Setting,
) -> Address {
    let index = if let Some(index) = liquid(scene, setting.start) {
        let system = &mut scene.systems[index];
        emitter.set(Emitter::COLOR, system.emitters[0].get(Emitter::COLOR));
        let count = f64::from(system.count());
        let others = total_share(&system.emitters);
        let mut grown = slots;
        if others > 0.0 {
            // The count follows the rounded share, so the others keep just what they have.
            let share = four_digits_below(others * slots / count);
            emitter.set(Emitter::SHARE, share);
            grown = count * (others + share) / others;
        }
        system.particles.set(Particles::COUNT, grown.round() as u32);
        system.emitters.push(emitter);
        index
    } else {
        emitter.set(Emitter::COLOR, COLOR / 255.0);
        let mut system = new_liquid(spacing(scene, stage, setting), stage);
        system.particles.set(Particles::COUNT, slots.round() as u32);
        system.emitters = vec![emitter];
        joining::add_bare_system(scene, system, Weight::Falls)
    };
    Address {
        system: Some(index),
        section: Section::Emitter,
        index: scene.systems[index].emitters.len() - 1,
    }
}

/// Rounding down never starts another layer of a pool.
fn four_digits_below(number: f64) -> f64 {
    let steps = 10f64.powf(3.0 - number.log10().floor());
    (number * steps).floor() / steps
}

fn new_liquid(spacing: f64, stage: Stage) -> System {
    let mut system = System::new("Water".into());
    system.model = Block::new(ModelKind::Liquid.kind());
    system.model.set(Liquid::METHOD, LiquidMethod::Flip);
    system.model.set(Liquid::SPACING, spacing);
    let murk = three_digits(MURK / stage.scale);
    for (key, value) in [(Look::MURK, murk), (Look::STREAK, STREAK_SECONDS)] {
        let params = Section::Look.shared_params();
        let param = params.iter().find(|param| param.name == key.name);
        system
            .look
            .insert(Entry::new(param.expect("the look has it").clone()));
        system.look.set(key, value);
    }
    system
}
