//! Adds a part to a scene, so that it feels only its own forces and changes no other system.

use super::super::systems;
use super::{Setting, has_no_particles};
use crate::scene::params::{Collider, ColliderMode, ForceKind, Gravity};
use crate::scene::{Address, Block, Entry, Scene, Section, System};

#[derive(Clone, Copy, PartialEq)]
pub enum Weight {
    None,
    /// It needs the Earth's gravity.
    Falls,
}

/// Adds the part's system, with forces and colliders that act on it alone. Returns its first emitter.
pub fn add_system(
    scene: &mut Scene,
    mut part: Scene,
    weight: Weight,
    setting: &Setting,
) -> Address {
    part.rescale(setting.count(part.count()));
    let index = add_bare_system(scene, part.systems.remove(0), weight);
    let name = &scene.systems[index].name;
    for block in part.forces.iter_mut().chain(&mut part.colliders) {
        block.systems = Some(vec![name.clone()]);
    }
    scene.forces.append(&mut part.forces);
    scene.colliders.append(&mut part.colliders);
    Address {
        system: Some(index),
        section: Section::Emitter,
        index: 0,
    }
}

/// Returns the first of them.
pub fn add_colliders(scene: &mut Scene, mut part: Scene) -> Address {
    let index = scene.colliders.len();
    scene.colliders.append(&mut part.colliders);
    Address {
        system: None,
        section: Section::Collider,
        index,
    }
}

/// The scene must have room for a system. Returns its index.
pub fn add_bare_system(scene: &mut Scene, mut system: System, weight: Weight) -> usize {
    // The scene's look was chosen for other particles.
    for entry in &scene.look.entries {
        let plain = Entry::new(entry.param.clone());
        let is_chosen = entry.value != plain.value || entry.animation.is_some();
        if is_chosen && !entry.param.shared && system.look.entry(&entry.param.name).is_none() {
            system.look.insert(plain);
        }
    }
    // What the user has put into an empty scene is meant for the first system.
    if !has_no_particles(scene) {
        confine_to_present_systems(scene, weight);
    }
    let index = systems::replacing_placeholder(scene, |scene| scene.add_system(system));
    let index = index.expect("the part has checked that there is room");
    if weight == Weight::Falls {
        give_gravity(scene, index);
    }
    index
}

/// Whether a force is about the Earth's gravity, at all times.
fn is_plain_gravity(force: &Block) -> bool {
    const TOLERANCE: f64 = 2.0;
    let is_usual = || {
        let usual = Block::new(force.kind).get(Gravity::ACCELERATION);
        force.get(Gravity::ACCELERATION).distance(usual) < TOLERANCE
    };
    force.is_gravity()
        && !force.muted
        && !force.is_animated()
        && force.span.is_always()
        && is_usual()
}

/// Forces, containers and sinks that act on every system come to name them, and so spare the next.
fn confine_to_present_systems(scene: &mut Scene, weight: Weight) {
    let names: Vec<_> = (scene.systems.iter())
        .map(|system| system.name.clone())
        .collect();
    let mut has_confined_force = false;
    for force in &mut scene.forces {
        let is_shared = weight == Weight::Falls && is_plain_gravity(force);
        if force.systems.is_none() && !is_shared {
            force.systems = Some(names.clone());
            has_confined_force = true;
        }
    }
    for collider in &mut scene.colliders {
        // A body feels only the forces that act on all the systems that it meets.
        let would_lose_force = has_confined_force && collider.is_body();
        let is_solid = collider.get(Collider::MODE) == ColliderMode::Solid;
        if collider.systems.is_none() && (would_lose_force || !is_solid) {
            collider.systems = Some(names.clone());
        }
    }
}

/// Shares the scene's gravity with a system, or gives it its own.
pub fn give_gravity(scene: &mut Scene, system: usize) {
    if scene.system(system).forces().any(Block::is_gravity) {
        return;
    }
    let name = scene.systems[system].name.clone();
    if let Some(gravity) = scene
        .forces
        .iter_mut()
        .find(|force| is_plain_gravity(force))
    {
        gravity.systems.get_or_insert_default().push(name.clone());
        return meet_bodies(scene, &name);
    }
    let mut gravity = Block::new(ForceKind::Gravity.kind());
    gravity.systems = (scene.systems.len() > 1).then(|| vec![name]);
    scene.forces.push(gravity);
}

/// Lets a system meet each rigid body that then still feels the same forces.
fn meet_bodies(scene: &mut Scene, system: &str) {
    let bodies: Vec<_> = scene.bodies().map(|(index, _)| index).collect();
    for index in bodies {
        let body = &scene.colliders[index];
        let mut wider = body.clone();
        let Some(names) = wider.systems.as_mut().filter(|names| !names.is_empty()) else {
            continue;
        };
        names.push(system.into());
        let is_kept = |force| scene.force_moves(force, body) == scene.force_moves(force, &wider);
        if scene.forces.iter().all(is_kept) {
            scene.colliders[index] = wider;
        }
    }
}
