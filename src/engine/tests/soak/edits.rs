//! Random changes to a scene, of the kinds that the panel makes.

use std::path::Path;

use glam::DVec3;

use crate::scene::params::{
    BoundsKind, Collider, ColliderKind, Emitter, EmitterMode, ModelKind, Particles, Smoke, Time,
};
use crate::scene::{Block, Entry, Scene, Section, System, Type, Value};
use crate::testing::Dice;

const LISTS: [Section; 3] = [Section::Force, Section::Emitter, Section::Collider];
/// A jump takes the whole warm-up at once.
const MAX_WARMUP_SECONDS: f64 = 0.1;
const MAX_CUES: usize = 4;

/// Throws a control to one of its ends, or to somewhere between.
pub fn move_a_control(scene: &mut Scene, dice: &mut Dice) {
    let editable = scene
        .blocks()
        .filter(|(at, block)| !block.entries.is_empty() && at.section != Section::Particles);
    let addresses: Vec<_> = editable.map(|(address, _)| address).collect();
    let entries = &mut scene.block_mut(*dice.choose(&addresses)).unwrap().entries;
    let index = dice.pick(entries.len());
    let Entry { param, value, .. } = &mut entries[index];
    let between = dice.fraction();
    let along = *dice.choose(&[0.0, 1.0, between]);
    let slid = DVec3::splat(param.range[0] + along * (param.range[1] - param.range[0]));
    *value = match (&param.ty, &*value) {
        (Type::Choice(choices), _) => dice.choose(choices).as_str().into(),
        (_, Value::Flag(flag)) => (!flag).into(),
        (_, Value::Number(_) | Value::Vector(_)) => param.clamp(value.with_vector(slid)),
        _ => value.clone(),
    };
}

pub fn edit_a_list(scene: &mut Scene, dice: &mut Dice) {
    let section = *dice.choose(&LISTS);
    let system = section
        .belongs_to_system()
        .then(|| dice.pick(scene.systems.len()));
    let blocks = scene.list_mut(system, section).unwrap();
    let index = dice.pick(blocks.len().max(1));
    match dice.pick(3) {
        0 if blocks.len() > *section.count().start() => drop(blocks.remove(index)),
        1 if !blocks.is_empty() => blocks[index].muted ^= true,
        _ if blocks.len() < *section.count().end() => {
            blocks.push(Block::new(dice.choose(section.kinds())));
        }
        _ => {}
    }
}

/// Which systems, bodies and meshes to add.
#[derive(Clone, Copy, PartialEq)]
pub enum Parts {
    Any,
    /// Free particles, balls, and meshes that stand still. They have few kernels to compile.
    Simplest,
}

impl Parts {
    /// The simplest choice comes first.
    fn choose<'a, T>(self, choices: &'a [T], dice: &mut Dice) -> &'a T {
        match self {
            Self::Any => dice.choose(choices),
            Self::Simplest => &choices[0],
        }
    }
}

pub fn add_a_system(scene: &mut Scene, parts: Parts, dice: &mut Dice) {
    let mut system = System::new("Added".into());
    if parts == Parts::Any {
        system.model = Block::new(dice.choose(Section::Model.kinds()));
    }
    let count = 1 + dice.pick(100) as u32;
    system.particles.set(Particles::COUNT, count);
    let modes = [
        EmitterMode::Steady,
        EmitterMode::Death,
        EmitterMode::Collision,
    ];
    system.emitters[0].set(Emitter::MODE, *parts.choose(&modes, dice));
    system.emitters[0].set(Emitter::SOURCE, scene.systems[0].name.clone());
    if ModelKind::of(&system.model) == ModelKind::Smoke {
        system.model.set(Smoke::RESOLUTION, 8);
        scene.bounds.set_kind(BoundsKind::Box.kind());
    }
    scene.add_system(system);
}

pub fn is_mesh(collider: &Block) -> bool {
    ColliderKind::of(collider) == ColliderKind::Mesh
}

pub fn add_a_body(scene: &mut Scene, parts: Parts, dice: &mut Dice) {
    let kinds = [
        ColliderKind::Sphere,
        ColliderKind::Box,
        ColliderKind::Capsule,
        ColliderKind::Torus,
    ];
    let mut body = Block::new(parts.choose(&kinds, dice).kind());
    body.set(Collider::DENSITY, 100.0 + 2000.0 * dice.fraction());
    add_a_collider(scene, body, dice);
}

/// It is an obstacle or a rigid body.
pub fn add_a_mesh(scene: &mut Scene, file: &Path, parts: Parts, dice: &mut Dice) {
    let mut mesh = Block::new(ColliderKind::Mesh.kind());
    mesh.set(Collider::PATH, file.display().to_string());
    mesh.set(Collider::DENSITY, *parts.choose(&[0.0, 500.0], dice));
    add_a_collider(scene, mesh, dice);
}

fn add_a_collider(scene: &mut Scene, mut collider: Block, dice: &mut Dice) {
    if scene.colliders.len() < *Section::Collider.count().end() {
        let position = DVec3::from_array([(); 3].map(|()| dice.fraction() - 0.5));
        collider.set(Collider::POSITION, position);
        let index = dice.pick(scene.colliders.len() + 1);
        scene.colliders.insert(index, collider);
    }
}

pub fn remove_a_collider(scene: &mut Scene, is_wanted: fn(&Block) -> bool, dice: &mut Dice) {
    let mut indices: Vec<_> = (0..scene.colliders.len()).collect();
    indices.retain(|index| is_wanted(&scene.colliders[*index]));
    if !indices.is_empty() {
        scene.colliders.remove(*dice.choose(&indices));
    }
}

/// Keeps the scene as a cue, and then moves on from it. A long list loses one of its cues.
pub fn add_a_cue(scene: &mut Scene, dice: &mut Dice) {
    if scene.cues.len() >= MAX_CUES {
        scene.remove_cue(dice.pick(scene.cues.len()));
    }
    let cue = scene.add_cue().unwrap();
    scene.cues[cue].blend = *dice.choose(&[0.0, 0.05]);
    move_a_control(scene, dice);
}

/// Mends what the panel would not let a user do. Returns whether the scene can run.
pub fn make_runnable(scene: &mut Scene) -> bool {
    for collider in &mut scene.colliders {
        if collider.body_problem().is_some() {
            collider.set(Collider::DENSITY, 0.0);
        }
    }
    if scene.time.get(Time::WARMUP) > MAX_WARMUP_SECONDS {
        scene.time.set(Time::WARMUP, MAX_WARMUP_SECONDS);
    }
    let has_room = scene.extent().is_none_or(|(min, max)| min.cmplt(max).all());
    has_room && crate::sim::solvers::check(scene).is_ok()
}
