//! Changes to the list of what is in the scene. The panel asks for one, which is made after its pass.

use super::blocks;
use super::view_state::Item;
use super::workspace::Workspace;
use crate::app::document::parts::{self, Part};
use crate::app::document::systems::{self, Refusal};
use crate::scene::params::ForceKind;
use crate::scene::{Address, Block, Kind, Origin, Scene, Section};
use crate::sim::Start;

/// A playing scene runs on while a new force is compiled, and would miss one that began at once.
const LEAD_SECONDS: f64 = 1.0;

#[derive(Clone, Copy)]
pub enum Edit {
    Select(Item),
    ToggleMute(Item),
    Duplicate(Item),
    Remove(Item),
    AddPart(Part),
    AddBlock(&'static Kind),
    AddSystem(&'static Kind),
    AddWhitewater,
}

/// A system is muted when all its emitters are.
pub fn is_muted(scene: &Scene, item: Item) -> bool {
    match item {
        Item::System(index) => (scene.systems[index].emitters.iter()).all(|emitter| emitter.muted),
        Item::Block(address) => scene[address].muted,
        Item::Page(_) => false,
    }
}

/// Whether a section can take another block. An emitter would go to `system`.
pub fn check_block(
    scene: &Scene,
    start: &Start,
    system: usize,
    section: Section,
) -> Result<(), Refusal> {
    let owner = section.belongs_to_system().then_some(system);
    if scene.section(owner, section).len() >= *section.count().end() {
        Err("There are as many of these as there can be.")
    } else if owner == Some(0) && start.points().is_some() {
        Err("These particles came from a file, and have no emitters.")
    } else {
        Ok(())
    }
}

pub fn check_duplication(scene: &Scene, start: &Start, item: Item) -> Result<(), Refusal> {
    match item {
        Item::System(_) => systems::check_addition(scene, start),
        Item::Block(address) => {
            check_block(scene, start, address.system.unwrap_or(0), address.section)
        }
        Item::Page(_) => Err("A scene has just one."),
    }
}

pub fn check_removal(scene: &Scene, start: &Start, item: Item) -> Result<(), Refusal> {
    match with_its_system(scene, item) {
        Item::System(index) => systems::check_removal(scene, start, index),
        Item::Block(_) => Ok(()),
        Item::Page(_) => Err("Every scene has one."),
    }
}

/// A system needs an emitter, so it goes with its last.
fn with_its_system(scene: &Scene, item: Item) -> Item {
    match item {
        Item::Block(Address {
            system: Some(index),
            ..
        }) if scene.systems[index].emitters.len() == 1 => Item::System(index),
        _ => item,
    }
}

impl Workspace {
    pub(super) fn apply(&mut self, edit: Edit) {
        let was_empty = parts::has_no_particles(&self.document.scene);
        self.with_driven_camera(|workspace| workspace.carry_out(edit));
        // The clock starts with the first particles.
        if was_empty && !parts::has_no_particles(&self.document.scene) {
            self.document.restart();
        }
    }

    fn carry_out(&mut self, edit: Edit) {
        let start = self.document.start().clone();
        let scene = &mut self.document.scene;
        let made = match edit {
            Edit::Select(item) => Some(item),
            Edit::ToggleMute(item) => return self.toggle_mute(item),
            Edit::Remove(item) => return self.remove(item),
            Edit::Duplicate(Item::System(index)) => {
                systems::duplicate(scene, &start, index).map(Item::System)
            }
            Edit::Duplicate(Item::Block(address)) => {
                let copy = scene[address].clone();
                let index = address.index + 1;
                return self.insert_block(Address { index, ..address }, copy);
            }
            Edit::Duplicate(Item::Page(_)) => None,
            Edit::AddPart(part) => return self.add_part(part),
            Edit::AddBlock(kind) if kind == ForceKind::Morph.kind() => {
                let morph = parts::new_morph(&self.document.scene, self.next_cue());
                return self.add_block(morph);
            }
            Edit::AddBlock(kind) => {
                let block = blocks::new_block(kind, scene, self.selection.system());
                return self.add_block(block);
            }
            Edit::AddSystem(model) => systems::add(scene, &start, model).map(Item::System),
            Edit::AddWhitewater => systems::add_whitewater(scene, &start).map(Item::System),
        };
        if let Some(item) = made {
            self.selection.select(scene, item);
        }
    }

    /// When something that is added now should begin.
    fn next_cue(&self) -> f64 {
        let lead = if self.controls.paused {
            0.0
        } else {
            LEAD_SECONDS
        };
        self.playback.time + lead
    }

    fn add_part(&mut self, part: Part) {
        let setting = parts::Setting {
            start: &self.document.start().clone(),
            time: self.next_cue(),
            is_software: self.device.adapter.is_software(),
        };
        let scene = &mut self.document.scene;
        match part.add_to(scene, &setting) {
            Ok(address) => self.selection.select_block(scene, address),
            Err(refusal) => self.notices.info(refusal),
        }
    }

    /// At the end of its section. An emitter goes to the selected system, or starts the first.
    pub(super) fn add_block(&mut self, block: Block) {
        let section = block.kind.section;
        let scene = &mut self.document.scene;
        let system = self.selection.owner_of(section);
        let mut address = Address {
            system,
            section,
            index: scene.section(system, section).len(),
        };
        if section == Section::Emitter && parts::has_no_particles(scene) {
            parts::start_with_emitter(scene, block, self.device.adapter.is_software());
            address.index = 0;
            return self.selection.select_block(scene, address);
        }
        self.insert_block(address, block);
    }

    fn insert_block(&mut self, address: Address, mut block: Block) {
        block.origin = Origin(None);
        self.edit_list(address, |blocks| blocks.insert(address.index, block));
        self.selection.select_block(&self.document.scene, address);
    }

    fn toggle_mute(&mut self, item: Item) {
        let muted = !is_muted(&self.document.scene, item);
        match item {
            Item::System(index) => {
                for emitter in &mut self.document.scene.systems[index].emitters {
                    emitter.muted = muted;
                }
            }
            Item::Block(address) => {
                self.edit_list(address, |blocks| blocks[address.index].muted = muted);
            }
            Item::Page(_) => {}
        }
    }

    /// Does nothing if the scene cannot do without it.
    pub(super) fn remove(&mut self, item: Item) {
        if check_removal(&self.document.scene, self.document.start(), item).is_err() {
            return;
        }
        match with_its_system(&self.document.scene, item) {
            Item::System(index) => systems::remove(&mut self.document.scene, index),
            Item::Block(address) => self.edit_list(address, |blocks| {
                blocks.remove(address.index);
            }),
            Item::Page(_) => {}
        }
        self.selection.block = None;
        self.selection.follow(&self.document.scene);
    }

    /// Changes the list that a block is in.
    fn edit_list(&mut self, address: Address, change: impl FnOnce(&mut Vec<Block>)) {
        let start = self.document.start().clone();
        let scene = &mut self.document.scene;
        if let Some(system) = address.system {
            systems::edit_emitters(scene, &start, system, change);
        } else if let Some(blocks) = scene.list_mut(None, address.section) {
            change(blocks);
        }
    }
}
