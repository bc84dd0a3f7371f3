//! A flame, smoke, sparks and logs, which make one fire in whatever order they come.

use glam::DVec3;

use super::joining::{self, Weight};
use super::stage::{Stage, TEMPLATE_SIDE, rounded_finely};
use super::{Setting, empty, water};
use crate::scene::params::{Emitter, Look, LookColor, ModelKind, Particles, ParticlesRides, Smoke};
use crate::scene::{Address, Block, Scene, SystemView};
use crate::sim::solvers;

/// The names of the templates' emitters, by which a later part knows them.
const PLUME: &str = "Plume";
const EMBERS: &str = "Embers";
/// In a template's metres: how far from a flame its draught reaches, and how much higher than on
/// its own the smoke then begins.
const DRAUGHT_RADIUS: f64 = 0.3;
const SMOKE_LIFT: f64 = 0.35;
const SMOKE_GRIP: f64 = 100.0;
const SPARK_GRIP: f64 = 4.0;
/// The most by which a large box raises the air's resolution.
const MAX_REFINEMENT: f64 = 1.4;
/// The cells cost a software device more than the particles do, so they are thinned further.
const SOFTWARE_REFINEMENT: f64 = 0.7;

pub fn add_flame(scene: &mut Scene, stage: Stage, setting: &Setting) -> Address {
    let template = include_str!("templates/flame.toml");
    let stage = above_water(scene, stage).beside_copies(scene, template);
    let mut part = stage.place(template);
    // Night suits a fire, but would hide water and sand.
    let has_solids = |system| solvers::properties(system, false).packing.is_some();
    if empty::has_its_light(scene) && !scene.system_views().any(has_solids) {
        scene.light = part.light.clone();
    }
    refine_air(&mut part, scene, stage, setting);
    add_to_fire(scene, part, stage, setting)
}

pub fn add_smoke(scene: &mut Scene, stage: Stage, setting: &Setting) -> Address {
    let stage = at_fire(scene, stage);
    let mut part = stage.place(include_str!("templates/smoke.toml"));
    refine_air(&mut part, scene, stage, setting);
    add_to_fire(scene, part, stage, setting)
}

pub fn add_sparks(scene: &mut Scene, stage: Stage, setting: &Setting) -> Address {
    let stage = at_fire(scene, stage);
    let part = stage.place(include_str!("templates/sparks.toml"));
    add_to_fire(scene, part, stage, setting)
}

pub fn add_logs(scene: &mut Scene, stage: Stage) -> Address {
    let part = at_fire(scene, stage).place(include_str!("templates/logs.toml"));
    joining::add_colliders(scene, part)
}

fn above_water(scene: &Scene, stage: Stage) -> Stage {
    stage.moved_to(stage.floor + water::depth(scene) * DVec3::Y)
}

/// The newest system that burns.
fn fire(scene: &Scene) -> Option<SystemView<'_>> {
    let burns = |system: &SystemView| {
        ModelKind::of(&system.model) == ModelKind::Smoke
            && system.model.get(Smoke::BUOYANCY) > 0.0
            && scene.look_of(system.index).get(Look::COLOR) == LookColor::Heat
    };
    scene.system_views().filter(burns).last()
}

/// Under the scene's fire, wherever the user has moved it.
fn at_fire(scene: &Scene, stage: Stage) -> Stage {
    let stage = above_water(scene, stage);
    fire(scene).map_or(stage, |fire| {
        let fuel = fire.emitters[0].get(Emitter::POSITION);
        stage.moved_to(fuel.with_y(stage.floor.y))
    })
}

/// The air's cells fill the whole box, which may be much larger than the part.
fn refine_air(part: &mut Scene, scene: &Scene, stage: Stage, setting: &Setting) {
    let Some((min, max)) = scene.extent() else {
        return;
    };
    let refinement = (max - min).max_element() / (TEMPLATE_SIDE * stage.scale);
    let refinement = if setting.is_software {
        SOFTWARE_REFINEMENT
    } else {
        refinement.clamp(1.0, MAX_REFINEMENT)
    };
    let air = &mut part.systems[0].model;
    let cells = f64::from(air.get(Smoke::RESOLUTION)) * refinement;
    air.set(Smoke::RESOLUTION, cells.round() as u32);
}

fn add_to_fire(scene: &mut Scene, part: Scene, stage: Stage, setting: &Setting) -> Address {
    empty::switch_light_on(scene);
    let address = joining::add_system(scene, part, Weight::None, setting);
    ride_the_draught(scene, stage);
    address
}

/// Smoke and sparks that stand at a flame, and ride nothing yet, come to ride its air.
fn ride_the_draught(scene: &mut Scene, stage: Stage) {
    let Some(fire) = fire(scene) else {
        return;
    };
    let carrier = fire.name.clone();
    let fuel = fire.emitters[0].get(Emitter::POSITION);
    for system in &mut scene.systems {
        let emitter = &mut system.emitters[0];
        let position = emitter.get(Emitter::POSITION);
        let is_near = position.with_y(fuel.y).distance(fuel) < DRAUGHT_RADIUS * stage.scale;
        let is_free = system.particles.get(Particles::RIDES) == ParticlesRides::Auto;
        if !is_near || !is_free || system.name == carrier {
            continue;
        }
        let grip = match emitter.name.as_str() {
            EMBERS => SPARK_GRIP,
            PLUME => {
                let lifted = position + SMOKE_LIFT * stage.scale * DVec3::Y;
                emitter.set(Emitter::POSITION, rounded_finely(lifted));
                system.model = Block::new(ModelKind::Free.kind());
                SMOKE_GRIP
            }
            _ => continue,
        };
        system.particles.set(Particles::RIDES, ParticlesRides::Air);
        system.particles.set(Particles::CARRIER, carrier.clone());
        system.particles.set(Particles::GRIP, grip);
    }
}
