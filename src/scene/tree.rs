//! The [`Scene`] value: its shared blocks, its systems, and the edits that keep them consistent.

use std::path::PathBuf;
use std::sync::Arc;

use glam::DVec3;

use super::block::{Block, Origin};
use super::cue::{Crossfader, Cue};
use super::entry::Entry;
use super::params::{Bounds, BoundsKind, Emitter, Particles, ParticlesRides, Top};
use super::schema::Section;
use super::system::{MAX_SYSTEMS, System};
use super::value::{Key, ParamValue};

/// The newest scene format that this version reads, and the one that it writes.
pub const FORMAT: i64 = 1;

/// Names one block of a scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    /// `None` for a block that all systems share.
    pub system: Option<usize>,
    pub section: Section,
    pub index: usize,
}

impl Address {
    /// Of the block of a section that a scene has just one of.
    pub const fn of(section: Section) -> Self {
        Self {
            system: None,
            section,
            index: 0,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Scene {
    /// The keys above the first table.
    pub top: Block,
    pub time: Block,
    pub bounds: Block,
    pub camera: Block,
    pub look: Block,
    pub light: Block,
    pub audio: Block,
    /// From one to [`MAX_SYSTEMS`].
    pub systems: Vec<System>,
    pub forces: Vec<Block>,
    pub colliders: Vec<Block>,
    pub cues: Vec<Cue>,
    pub crossfader: Crossfader,
    /// The text that the scene was read from, whose comments saving keeps.
    pub(super) source: Origin<Arc<str>>,
    /// What the paths in it are relative to.
    pub(super) folder: Origin<Arc<PathBuf>>,
}

impl Default for Scene {
    fn default() -> Self {
        let default = |section: Section| Block::new(section.default_kind());
        Self {
            top: default(Section::Top),
            time: default(Section::Time),
            bounds: default(Section::Bounds),
            camera: default(Section::Camera),
            look: default(Section::Look),
            light: default(Section::Light),
            audio: default(Section::Audio),
            systems: vec![System::new(System::default_name(0))],
            forces: Vec::new(),
            colliders: Vec::new(),
            cues: Vec::new(),
            crossfader: Crossfader::default(),
            source: Origin::default(),
            folder: Origin::default(),
        }
    }
}

/// Access by section, for code that serves any block.
impl Scene {
    /// The blocks of a section: a system's, or the shared ones when `system` is `None`.
    pub fn section(&self, system: Option<usize>, section: Section) -> &[Block] {
        if let Some(index) = system {
            return self
                .systems
                .get(index)
                .map_or(&[], |system| system.blocks(section));
        }
        match section {
            Section::Top => std::slice::from_ref(&self.top),
            Section::Time => std::slice::from_ref(&self.time),
            Section::Bounds => std::slice::from_ref(&self.bounds),
            Section::Camera => std::slice::from_ref(&self.camera),
            Section::Look => std::slice::from_ref(&self.look),
            Section::Light => std::slice::from_ref(&self.light),
            Section::Audio => std::slice::from_ref(&self.audio),
            Section::Force => &self.forces,
            Section::Collider => &self.colliders,
            Section::Particles | Section::Model | Section::Emitter => &[],
        }
    }

    pub fn section_mut(&mut self, system: Option<usize>, section: Section) -> &mut [Block] {
        if let Some(index) = system {
            return self
                .systems
                .get_mut(index)
                .map_or(&mut [], |system| system.blocks_mut(section));
        }
        match section {
            Section::Top => std::slice::from_mut(&mut self.top),
            Section::Time => std::slice::from_mut(&mut self.time),
            Section::Bounds => std::slice::from_mut(&mut self.bounds),
            Section::Camera => std::slice::from_mut(&mut self.camera),
            Section::Look => std::slice::from_mut(&mut self.look),
            Section::Light => std::slice::from_mut(&mut self.light),
            Section::Audio => std::slice::from_mut(&mut self.audio),
            Section::Force => &mut self.forces,
            Section::Collider => &mut self.colliders,
            Section::Particles | Section::Model | Section::Emitter => &mut [],
        }
    }

    /// A section that can grow and shrink. The caller keeps its length within [`Section::count`].
    pub fn list_mut(&mut self, system: Option<usize>, section: Section) -> Option<&mut Vec<Block>> {
        match (system, section) {
            (Some(index), Section::Emitter) => Some(&mut self.systems.get_mut(index)?.emitters),
            (None, Section::Force) => Some(&mut self.forces),
            (None, Section::Collider) => Some(&mut self.colliders),
            _ => None,
        }
    }

    /// `None` if the block has gone. Index the scene for one that must be there.
    pub fn block(&self, address: Address) -> Option<&Block> {
        self.section(address.system, address.section)
            .get(address.index)
    }

    pub fn block_mut(&mut self, address: Address) -> Option<&mut Block> {
        self.section_mut(address.system, address.section)
            .get_mut(address.index)
    }

    pub fn for_each_block(&mut self, mut change: impl FnMut(Address, &mut Block)) {
        let owners = std::iter::once(None).chain((0..self.systems.len()).map(Some));
        for system in owners {
            for section in Section::ALL {
                for (index, block) in self.section_mut(system, section).iter_mut().enumerate() {
                    let address = Address {
                        system,
                        section,
                        index,
                    };
                    change(address, block);
                }
            }
        }
    }

    /// Every block, section by section.
    pub fn blocks(&self) -> impl Iterator<Item = (Address, &Block)> {
        let owners = std::iter::once(None).chain((0..self.systems.len()).map(Some));
        let places = Section::ALL
            .into_iter()
            .flat_map(move |section| owners.clone().map(move |system| (system, section)));
        places.flat_map(|(system, section)| {
            let blocks = self.section(system, section).iter().enumerate();
            blocks.map(move |(index, block)| {
                (
                    Address {
                        system,
                        section,
                        index,
                    },
                    block,
                )
            })
        })
    }
}

impl Scene {
    pub fn title(&self) -> String {
        self.top.get(Top::TITLE)
    }

    /// Its title, or else the name of its file or preset.
    pub fn title_or(&self, name: &str) -> String {
        let title = self.title();
        if title.is_empty() { name.into() } else { title }
    }

    pub fn description(&self) -> String {
        self.top.get(Top::DESCRIPTION)
    }

    pub fn seed(&self) -> u32 {
        self.top.get(Top::SEED)
    }

    /// The slots of all the systems together.
    pub fn count(&self) -> u32 {
        self.systems
            .iter()
            .map(System::count)
            .fold(0, u32::saturating_add)
    }

    /// Whether all the particles keep to the plane y = 0.
    pub fn is_flat(&self) -> bool {
        self.systems.iter().all(System::is_flat)
    }

    /// The lower and upper corner, unless the scene is unbounded.
    pub fn extent(&self) -> Option<(DVec3, DVec3)> {
        let bounds = Bounds::of(&self.bounds);
        (bounds.kind != BoundsKind::None).then_some((bounds.min, bounds.max))
    }

    /// The scene's look with a system's own keys over it.
    pub fn look_of(&self, system: usize) -> Block {
        let mut look = self.look.clone();
        let system = &self.systems[system];
        for own in system.look.entries.iter().chain(&system.driven_look.0) {
            if let Some(entry) = look.entry_mut(&own.param.name) {
                *entry = own.clone();
            }
        }
        look
    }

    /// Sets a key for one system: in the scene's look if the system is alone and has no value of its own.
    pub fn set_look_of<T: ParamValue>(&mut self, system: usize, key: Key<T>, value: T) {
        let is_alone = self.systems.len() == 1;
        let own = &mut self.systems[system].look;
        if own.entry(key.name).is_none() {
            if is_alone {
                return self.look.set(key, value);
            }
            let param = Section::Look
                .shared_param(key.name)
                .expect("it is a key of the look");
            own.insert(Entry::new(param.clone()));
        }
        own.set(key, value);
    }

    pub fn system_named(&self, name: &str) -> Option<usize> {
        self.systems.iter().position(|system| system.name == name)
    }

    /// Adds a system under a name that is free, unless the scene is full. Returns its index.
    pub fn add_system(&mut self, mut system: System) -> Option<usize> {
        if self.systems.len() == MAX_SYSTEMS {
            return None;
        }
        let wanted = system.name.clone();
        let mut number = 1;
        while self.system_named(&system.name).is_some() {
            number += 1;
            system.name = format!("{wanted} {number}");
        }
        system.origin = Origin(None);
        self.systems.push(system);
        Some(self.systems.len() - 1)
    }

    /// Removes any system but the only one. Emitters that followed its events are muted, and
    /// systems that named it as their carrier ride nothing.
    pub fn remove_system(&mut self, index: usize) {
        if self.systems.len() == 1 {
            return;
        }
        let removed = self.systems.remove(index).name;
        for names in self.system_filters() {
            names.retain(|name| *name != removed);
        }
        for emitter in self.emitters_following(&removed) {
            emitter.muted |= super::system::is_event_driven(emitter);
            emitter.set(Emitter::SOURCE, String::new());
        }
        for particles in self.particles_riding(&removed) {
            particles.set(Particles::RIDES, ParticlesRides::Nothing);
            particles.set(Particles::CARRIER, String::new());
        }
    }

    /// Renames a system, and every reference to it. Returns false for an empty or taken name.
    pub fn rename_system(&mut self, index: usize, name: &str) -> bool {
        if name.is_empty() || self.system_named(name).is_some_and(|other| other != index) {
            return false;
        }
        let old = std::mem::replace(&mut self.systems[index].name, name.into());
        for reference in self.system_filters().flatten() {
            if *reference == old {
                *reference = name.into();
            }
        }
        for emitter in self.emitters_following(&old) {
            emitter.set(Emitter::SOURCE, name.into());
        }
        for particles in self.particles_riding(&old) {
            particles.set(Particles::CARRIER, name.into());
        }
        true
    }

    /// The `systems` of each force and collider that has them.
    fn system_filters(&mut self) -> impl Iterator<Item = &mut Vec<String>> {
        let blocks = self.forces.iter_mut().chain(&mut self.colliders);
        blocks.filter_map(|block| block.systems.as_mut())
    }

    fn particles_riding(&mut self, carrier: &str) -> impl Iterator<Item = &mut Block> {
        let blocks = self.systems.iter_mut().map(|system| &mut system.particles);
        blocks.filter(move |particles| particles.get(Particles::CARRIER) == carrier)
    }

    fn emitters_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        self.systems
            .iter_mut()
            .flat_map(|system| &mut system.emitters)
    }

    fn emitters_following(&mut self, source: &str) -> impl Iterator<Item = &mut Block> {
        self.emitters_mut()
            .filter(move |emitter| emitter.get(Emitter::SOURCE) == source)
    }
}

impl std::ops::Index<Address> for Scene {
    type Output = Block;

    fn index(&self, address: Address) -> &Block {
        self.block(address).expect("the address names a block")
    }
}
