//! Pairs each system of a wanted scene with the running one that it replaces.

use anyhow::Result;
use glam::DVec3;

use super::load::Load;
use super::program::ProgramOptions;
use super::properties::Properties;
use super::start::{Start, SystemStart};
use super::state::{SlotLayout, Storage};
use super::world::World;
use super::{origin, placement, solvers, timestep};
use crate::error::refuse;
use crate::scene::params::Time;
use crate::scene::{Scene, SystemView};

/// One system of the new scene, and where it comes from.
pub struct Target<'a> {
    pub system: SystemView<'a>,
    pub properties: Properties,
    pub load: Load,
    pub layout: SlotLayout,
    pub start: SystemStart,
    /// The running system whose kernels and buffers it may take over.
    pub predecessor: Option<usize>,
    /// Whether that system's particles and clock carry on in it.
    pub continues: bool,
}

impl Target<'_> {
    pub fn program_options(&self, has_pointer: bool) -> ProgramOptions {
        let may_lack_room = |packing| {
            // The pointer can spray particles anywhere.
            has_pointer || !placement::always_has_room(self.system, packing, &self.load)
        };
        let is_imported = self.start.points().is_some();
        let packing = self.properties.packing;
        ProgramOptions {
            has_pointer,
            has_masses: self.start.has_masses(),
            has_unequal_masses: packing.is_some() && !self.load.masses.are_equal(),
            admits_births: !is_imported && packing.is_some_and(may_lack_room),
        }
    }

    /// Refuses a file's particles in a slot that cannot hold them as they are.
    pub fn check_start(&self) -> Result<()> {
        let Some(words) = self.start.words() else {
            return Ok(());
        };
        let is_saved_compact = match &self.start {
            SystemStart::Saved { scene, index, .. } => {
                solvers::storage_of(scene.system(*index)) == Storage::Compact
            }
            _ => false,
        };
        if is_saved_compact != (self.layout.storage == Storage::Compact) {
            refuse!("these particles came from a file, so `particles.compact` cannot change");
        }
        let count = words.positions.len();
        if count != self.layout.count as usize {
            refuse!("these {count} particles came from a file, so their count cannot change");
        }
        Ok(())
    }
}

impl World {
    pub(super) fn targets<'a>(&self, scene: &'a Scene, start: Option<&Start>) -> Vec<Target<'a>> {
        let restarts = start.map(|start| start.of_systems(scene));
        let predecessors = scene.predecessors_in(&self.scene);
        let predecessor_of =
            |index: usize| predecessors[index].filter(|old| *old < self.systems.len());
        let start_of = |index: usize| match (&restarts, predecessor_of(index)) {
            (Some(starts), _) => starts[index].clone(),
            (None, Some(old)) => self.systems[old].state.start.clone(),
            (None, None) => SystemStart::Emitters,
        };
        let starts: Vec<_> = (0..scene.systems.len()).map(start_of).collect();
        let loads = timestep::loads_from(scene, &starts);
        let mut targets = Vec::new();
        for ((system, start), load) in scene.system_views().zip(starts).zip(loads) {
            let properties = solvers::properties(system, self.gpu.adapter.is_software());
            let predecessor = predecessor_of(system.index);
            targets.push(Target {
                system,
                layout: SlotLayout::of(&system, &properties),
                properties,
                load,
                start,
                predecessor,
                continues: restarts.is_none() && predecessor.is_some(),
            });
        }
        targets
    }

    pub(super) fn origin_for(&self, scene: &Scene, start: Option<&Start>) -> DVec3 {
        start.map_or(self.origin, |start| origin::choose(scene, start))
    }

    /// Whether the running particles make no sense in the edited scene.
    pub fn must_restart_for(&self, scene: &Scene) -> bool {
        let has_changed = |target: &Target| {
            let Some(index) = target.predecessor else {
                return false;
            };
            let old = self.scene.system(index);
            let new = target.system;
            solvers::registered_for(old) != solvers::registered_for(new)
                || old.is_flat() != new.is_flat()
                || self.systems[index].state.slots[0].storage != target.layout.storage
                || self.systems[index].state.slots[0].grid != target.layout.grid
                || (target.properties.interacts && old.count() != new.count())
        };
        scene.seed() != self.scene.seed()
            || scene.time.get(Time::START) != self.scene.time.get(Time::START)
            || self.targets(scene, None).iter().any(has_changed)
    }
}
