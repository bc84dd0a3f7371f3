//! What the panel does for emitters that follow a system's events.

use glam::DVec3;

use crate::scene::params::Emitter;
use crate::scene::{Block, Scene, Section, is_event_driven};

/// The names of the systems other than `owner`, starting with the one before it.
pub fn other_systems(scene: &Scene, owner: Option<usize>) -> Vec<String> {
    let Some(owner) = owner else {
        return Vec::new();
    };
    let earlier = scene.systems[..owner].iter().rev();
    let others = earlier.chain(&scene.systems[owner + 1..]);
    others.map(|system| system.name.clone()).collect()
}

/// Runs an edit of any block. An emitter that it turns to events follows the first of `others`,
/// and loses its position, which would now be an offset from each event.
pub fn edit_block(block: &mut Block, others: &[String], edit: impl FnOnce(&mut Block)) {
    let is_emitter = block.kind.section == Section::Emitter;
    let followed_clock = is_emitter && !is_event_driven(block);
    edit(block);
    if is_emitter && !followed_clock && !is_event_driven(block) {
        // Its row is now hidden, and a source without events draws a warning.
        block.set(Emitter::SOURCE, String::new());
    }
    if !followed_clock || !is_event_driven(block) {
        return;
    }
    block.set(Emitter::POSITION, DVec3::ZERO);
    if let Some(position) = block.entry_mut(Emitter::POSITION.name) {
        position.animation = None;
    }
    if block.get(Emitter::SOURCE).is_empty()
        && let Some(other) = others.first()
    {
        block.set(Emitter::SOURCE, other.clone());
    }
}
