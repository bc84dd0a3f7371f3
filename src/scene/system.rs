//! One particle system of a scene: its count, model, emitters and look.

use super::block::{Block, Origin};
use super::entry::Entry;
use super::params::{Emitter, EmitterMode, Particles};
use super::schema::Section;

pub const MAX_SYSTEMS: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub struct System {
    /// Unique in its scene, and never empty. `Scene::rename_system` keeps references to it right.
    pub name: String,
    pub particles: Block,
    pub model: Block,
    /// Only the keys in which it differs from the scene's look.
    pub look: Block,
    /// The other keys of the look that are driven for this system alone. Like all that is driven, they are not saved.
    pub driven_look: Origin<Vec<Entry>>,
    pub emitters: Vec<Block>,
    pub origin: Origin<Option<usize>>,
}

impl System {
    pub fn new(name: String) -> Self {
        let default = |section: Section| Block::new(section.default_kind());
        Self {
            name,
            particles: default(Section::Particles),
            model: default(Section::Model),
            look: Block {
                entries: Vec::new(),
                ..default(Section::Look)
            },
            driven_look: Origin::default(),
            emitters: vec![default(Section::Emitter)],
            origin: Origin(None),
        }
    }

    /// The name of a system that its file does not name.
    pub fn default_name(index: usize) -> String {
        match index {
            0 => "Particles".into(),
            _ => format!("Particles {}", index + 1),
        }
    }

    pub fn count(&self) -> u32 {
        self.particles.get(Particles::COUNT)
    }

    /// Whether its particles keep to the plane y = 0.
    pub fn is_flat(&self) -> bool {
        self.particles.get(Particles::FLAT)
    }

    /// The blocks of one of its sections. Empty for a section that belongs to the scene.
    pub fn blocks(&self, section: Section) -> &[Block] {
        match section {
            Section::Particles => std::slice::from_ref(&self.particles),
            Section::Model => std::slice::from_ref(&self.model),
            Section::Look => std::slice::from_ref(&self.look),
            Section::Emitter => &self.emitters,
            _ => &[],
        }
    }

    pub fn blocks_mut(&mut self, section: Section) -> &mut [Block] {
        match section {
            Section::Particles => std::slice::from_mut(&mut self.particles),
            Section::Model => std::slice::from_mut(&mut self.model),
            Section::Look => std::slice::from_mut(&mut self.look),
            Section::Emitter => &mut self.emitters,
            _ => &mut [],
        }
    }

    pub(super) fn rescale(&mut self, count: u32) {
        let ratio = f64::from(count) / f64::from(self.count());
        let is_flat = self.is_flat();
        for section in Section::OF_SYSTEM {
            for block in self.blocks_mut(section) {
                block.rescale(ratio, is_flat);
            }
        }
        self.particles.set(Particles::COUNT, count);
    }
}

/// Whether an emitter's births follow another system's events, and not the clock.
pub fn is_event_driven(emitter: &Block) -> bool {
    matches!(
        emitter.get(Emitter::MODE),
        EmitterMode::Death | EmitterMode::Collision
    )
}
