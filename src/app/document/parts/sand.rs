//! A heap of sand, and the bank that keeps it out of the water.

use glam::DVec3;

use super::super::new_system::three_digits;
use super::joining::{self, Weight};
use super::stage::{self, Stage, rounded_finely};
use super::{Setting, water};
use crate::scene::params::{Bounds, Collider, Emitter, EmitterKind, ModelKind};
use crate::scene::{Address, Scene};

/// Bounds with less friction than this cannot hold a heap.
const HEAP_FRICTION: f64 = 0.6;
/// A bank's height, in depths of the water, and its width, in the heap's radii.
const BANK_HEIGHT: f64 = 1.6;
const BANK_WIDTH: f64 = 2.2;

pub fn add_sand(scene: &mut Scene, stage: Stage, setting: &Setting) -> Address {
    let mut part = stage.place(include_str!("templates/sand.toml"));
    if scene.bounds.get(Bounds::FRICTION) >= HEAP_FRICTION {
        part.colliders.clear();
    }
    // Heaps are systems of their own, which would pass through each other.
    let heap = &mut part.systems[0].emitters[0];
    let offset = heap.get(Emitter::POSITION) - stage.floor;
    let quarter_turns = stage::copies_of(scene, heap) as f64;
    let turn = glam::DQuat::from_rotation_y(-quarter_turns * std::f64::consts::FRAC_PI_2);
    heap.set(
        Emitter::POSITION,
        stage::rounded(stage.floor + turn * offset, stage.scale),
    );
    for ground in &mut part.colliders {
        ground.set(Collider::POSITION, stage.floor);
    }
    let heap = joining::add_system(scene, part, Weight::Falls, setting);
    if water::liquid(scene, setting.start).is_some() {
        move_to_a_bank(scene, heap, stage);
    }
    heap
}

/// For when the first water joins a scene.
pub fn move_heaps_to_banks(scene: &mut Scene, stage: Stage) {
    let is_heap = |address: &Address| {
        address
            .system
            .is_some_and(|system| ModelKind::of(&scene.systems[system].model) == ModelKind::Grains)
    };
    let cones = scene
        .blocks()
        .filter(|(_, block)| block.kind == EmitterKind::Cone.kind() && block.name == "Heap");
    let heaps: Vec<_> = cones.map(|(address, _)| address).filter(is_heap).collect();
    for heap in heaps {
        move_to_a_bank(scene, heap, stage);
    }
}

/// The bounds grow to the left and the bank fills what they gain, so the water keeps its floor and its depth.
fn move_to_a_bank(scene: &mut Scene, heap: Address, stage: Stage) {
    let (min, max) = scene.extent().expect("the part has a box");
    let depth = water::depth(scene).max(water::POOL_DEPTH * stage.scale);
    let heap = scene.block_mut(heap).expect("it is the scene's");
    let width = three_digits(BANK_WIDTH * heap.get(Emitter::RADIUS));
    let height = three_digits(BANK_HEIGHT * depth);
    let middle = DVec3::new(min.x - 0.5 * width, stage.floor.y, min.z.midpoint(max.z));
    let raised = heap.get(Emitter::POSITION).y + height;
    heap.set(Emitter::POSITION, rounded_finely(middle.with_y(raised)));

    let mut part = stage.place(include_str!("templates/bank.toml"));
    let bank = &mut part.colliders[0];
    bank.set(
        Collider::POSITION,
        rounded_finely(middle + 0.5 * height * DVec3::Y),
    );
    bank.set(
        Collider::SIZE,
        rounded_finely(DVec3::new(width, height, max.z - min.z)),
    );
    joining::add_colliders(scene, part);
    scene
        .bounds
        .set(Bounds::MIN, rounded_finely(min - width * DVec3::X));
}
