//! One system together with the parts of its scene that act on it.

use super::block::Block;
use super::params::{Emitter, EmitterMode, ForceKind};
use super::system::{System, is_event_driven};
use super::tree::Scene;

#[derive(Clone, Copy)]
pub struct SystemView<'a> {
    pub scene: &'a Scene,
    pub index: usize,
    system: &'a System,
}

impl std::ops::Deref for SystemView<'_> {
    type Target = System;
    fn deref(&self) -> &System {
        self.system
    }
}

/// An emitter that follows a system's events.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EventLink {
    pub emitter: usize,
    pub source: usize,
    pub mode: EmitterMode,
}

impl Scene {
    pub fn system(&self, index: usize) -> SystemView<'_> {
        SystemView {
            scene: self,
            index,
            system: &self.systems[index],
        }
    }

    pub fn system_views(&self) -> impl Iterator<Item = SystemView<'_>> {
        (0..self.systems.len()).map(|index| self.system(index))
    }

    /// For each system, the one of an earlier version of the scene that it continues:
    /// the one of its name, or else the one in its place if that has lost its own name.
    pub fn predecessors_in(&self, earlier: &Scene) -> Vec<Option<usize>> {
        let predecessor = |system: SystemView| {
            let in_place = earlier.systems.get(system.index);
            let is_renamed = in_place.is_some_and(|old| self.system_named(&old.name).is_none());
            earlier
                .system_named(&system.name)
                .or(is_renamed.then_some(system.index))
        };
        self.system_views().map(predecessor).collect()
    }
}

impl<'a> SystemView<'a> {
    /// Puts the system's name before a message, if the scene has several.
    pub fn label(self, message: String) -> String {
        match self.scene.systems.len() {
            1 => message,
            _ => format!("{}: {message}", self.name),
        }
    }

    pub fn forces(self) -> impl Iterator<Item = &'a Block> + Clone {
        self.scene
            .forces
            .iter()
            .filter(|force| force.acts_on(&self.system.name))
    }

    pub fn colliders(self) -> impl Iterator<Item = &'a Block> + Clone {
        self.scene
            .colliders
            .iter()
            .filter(|collider| collider.acts_on(&self.system.name))
    }

    /// The scene's seed for the first system, and others for the rest, so that like systems differ.
    pub fn seed(self) -> u32 {
        const GOLDEN_BITS: u32 = 0x9e37_79b9;
        self.scene
            .seed()
            .wrapping_add(GOLDEN_BITS.wrapping_mul(self.index as u32))
    }

    /// Whether a force needs to know where each particle began.
    pub fn needs_homes(self) -> bool {
        self.forces()
            .any(|force| ForceKind::of(force) == ForceKind::Home)
    }

    /// Its emitters that follow events.
    pub fn event_links(self) -> impl Iterator<Item = EventLink> {
        let emitters = self.system.emitters.iter().enumerate();
        let following = emitters.filter(|(_, emitter)| !emitter.muted && is_event_driven(emitter));
        following.map(move |(index, emitter)| EventLink {
            emitter: index,
            source: self
                .scene
                .system_named(&emitter.get(Emitter::SOURCE))
                .unwrap_or(self.index),
            mode: emitter.get(Emitter::MODE),
        })
    }

    /// The emitters, of any system, that follow its events.
    pub fn followers(self) -> impl Iterator<Item = EventLink> {
        let links = self.scene.system_views().flat_map(SystemView::event_links);
        links.filter(move |link| link.source == self.index)
    }
}
