//! Edits to the list of systems. They keep the total count within its limit, and loaded particles in their system.

#[cfg(test)]
mod tests;

use super::{new_system, new_whitewater, parts};
use crate::scene::params::{Emitter, Particles};
use crate::scene::{Block, Kind, MAX_COUNT, MAX_SYSTEMS, Scene, System};
use crate::sim::{Start, solvers};

/// Why an edit cannot be made, as a sentence for the user.
pub type Refusal = &'static str;

const MOVES_PARTICLES: Refusal =
    "The particles that were loaded from a file would move to another system.";

/// For each system, the number of the loaded set of particles that it starts from.
pub(super) fn loaded_sets(scene: &Scene, start: &Start) -> Vec<Option<usize>> {
    let mut sets = vec![None; scene.systems.len()];
    match start {
        Start::Emitters => {}
        Start::Points(_) => sets[0] = Some(0),
        Start::Snapshot { scene: saved, .. } => sets = scene.predecessors_in(saved),
    }
    sets
}

/// How many more particles the scene may have.
pub fn room(scene: &Scene) -> u32 {
    MAX_COUNT.saturating_sub(scene.count())
}

pub(super) fn is_overfull(scene: &Scene) -> bool {
    scene.count() > MAX_COUNT
}

pub fn check_addition(scene: &Scene, start: &Start) -> Result<(), Refusal> {
    if scene.systems.len() == MAX_SYSTEMS {
        return Err("The scene has as many systems as it can.");
    }
    if room(scene) == 0 {
        return Err("The scene has as many particles as it can.");
    }
    if let Start::Snapshot { .. } = start {
        let mut grown = scene.clone();
        let added = grown.add_system(System::new("New".into()));
        if added.is_some_and(|index| start.is_loaded(&grown, index)) {
            return Err("A new system would take the loaded particles of one that was removed.");
        }
    }
    Ok(())
}

/// Returns the new system's index.
pub fn add(scene: &mut Scene, start: &Start, model: &'static Kind) -> Option<usize> {
    check_addition(scene, start).ok()?;
    replacing_placeholder(scene, |scene| new_system::add(scene, model, room(scene)))
}

/// Runs `add`, which returns a new system's index. The first system of an empty scene is then its only one.
pub(super) fn replacing_placeholder(
    scene: &mut Scene,
    add: impl FnOnce(&mut Scene) -> Option<usize>,
) -> Option<usize> {
    let was_empty = parts::has_no_particles(scene);
    let index = add(scene)?;
    if !was_empty {
        return Some(index);
    }
    scene.remove_system(0);
    Some(0)
}

/// Removing the only system leaves an empty scene.
pub fn remove(scene: &mut Scene, index: usize) {
    let is_only = scene.systems.len() == 1;
    if is_only {
        scene.add_system(parts::placeholder());
    }
    scene.remove_system(index);
    if is_only {
        // It may have had to take another name.
        scene.systems[0] = parts::placeholder();
    }
}

/// The sum of the shares of those that are not muted.
pub(super) fn total_share<'a>(emitters: impl IntoIterator<Item = &'a Block>) -> f64 {
    let active = emitters.into_iter().filter(|emitter| !emitter.muted);
    active.map(|emitter| emitter.get(Emitter::SHARE)).sum()
}

/// Adds, removes or mutes emitters. Liquid and sand are a volume, so there the count follows, and
/// the other emitters keep their particles.
pub fn edit_emitters(
    scene: &mut Scene,
    start: &Start,
    index: usize,
    change: impl FnOnce(&mut Vec<Block>),
) {
    let is_volume = solvers::properties(scene.system(index), false)
        .packing
        .is_some();
    let follows = is_volume && !start.is_loaded(scene, index);
    let most = scene.systems[index].count() + room(scene);
    let system = &mut scene.systems[index];
    let before = total_share(&system.emitters);
    change(&mut system.emitters);
    let after = total_share(&system.emitters);
    if follows && before > 0.0 && after > 0.0 {
        let count = (f64::from(system.count()) * after / before).round() as u32;
        system.particles.set(Particles::COUNT, count.min(most));
    }
}

/// Whether the scene has a liquid that can make whitewater.
pub fn takes_whitewater(scene: &Scene) -> bool {
    new_whitewater::source_in(scene).is_some()
}

/// Returns the new system's index.
pub fn add_whitewater(scene: &mut Scene, start: &Start) -> Option<usize> {
    check_addition(scene, start).ok()?;
    new_whitewater::add(scene, room(scene))
}

/// The copy feels the same forces and colliders as its original. Returns its index.
pub fn duplicate(scene: &mut Scene, start: &Start, original: usize) -> Option<usize> {
    check_addition(scene, start).ok()?;
    let room = room(scene);
    let copy = scene.add_system(scene.systems[original].clone())?;
    if scene.systems[copy].count() > room {
        scene.rescale_system(copy, room);
    }
    for block in scene.forces.iter_mut().chain(&mut scene.colliders) {
        if let Some(names) = &mut block.systems
            && names.contains(&scene.systems[original].name)
        {
            names.push(scene.systems[copy].name.clone());
        }
    }
    Some(copy)
}

pub fn check_removal(scene: &Scene, start: &Start, index: usize) -> Result<(), Refusal> {
    if let Start::Emitters = start {
        return Ok(());
    }
    if scene.systems.len() == 1 {
        return Err("Its particles were loaded from a file, and are all that the scene has.");
    }
    let mut kept = loaded_sets(scene, start);
    kept.remove(index);
    let mut shrunk = scene.clone();
    shrunk.remove_system(index);
    if loaded_sets(&shrunk, start) != kept {
        return Err(MOVES_PARTICLES);
    }
    Ok(())
}

pub fn rename(scene: &mut Scene, start: &Start, index: usize, name: &str) -> Result<(), Refusal> {
    let mut renamed = scene.clone();
    if !renamed.rename_system(index, name.trim()) {
        return Err("Each system needs a name of its own.");
    }
    if loaded_sets(&renamed, start) != loaded_sets(scene, start) {
        return Err(MOVES_PARTICLES);
    }
    *scene = renamed;
    Ok(())
}
