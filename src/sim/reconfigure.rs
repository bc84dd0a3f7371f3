//! Moves a running world to another scene.
//! It builds first and swaps last, so an error changes nothing.
//!
//! 1. [`World::needs`] lists the slow work: kernels to compile and files to upload.
//! 2. [`super::Needs::prepare`] does that on any thread, while the old scene runs on.
//! 3. [`World::reconfigure`] allocates the new state, submits the ops that fill it,
//!    and only then swaps.

use anyhow::Result;
use glam::DVec3;

use super::clock::{Clock, SystemClock};
use super::colliders::bodies::BuiltBodies;
use super::colliders::body_state::BodySlot;
use super::colliders::mesh::{MeshList, Meshes};
use super::import::FileData;
use super::needs::{Prepared, PreparedSystem};
use super::parameter_buffer::ParameterBuffer;
use super::program::Compiled;
use super::start::{Start, SystemStart};
use super::state::Slot;
use super::system::{BatchInputs, Outputs, POPULATE_PASS, Survivors, System, SystemState};
use super::target::Target;
use super::timestep::Timestep;
use super::world::World;
use super::{capacity, easing, emitters, placement, tables};
use crate::gpu::Op;
use crate::inputs::Drive;
use crate::scene::Scene;
use crate::scene::params::Time;

/// The rounds of looking for room between two checks of whether any newborn still waits.
const PLACEMENT_ROUNDS: u32 = 4;

/// A system of the new scene that is built, but not swapped in.
struct Built {
    state: SystemState,
    /// `None` when its predecessor's serves.
    compiled: Option<Compiled>,
    /// The ops that fill its back slot. `None` when its front slot is right as it is.
    fill: Option<Vec<Op>>,
    /// The ops to repeat after those, until every newborn has found room.
    placement: Option<Vec<Op>>,
}

/// What all the systems of the new scene share.
#[derive(Clone, Copy)]
struct Shared<'a> {
    clock: &'a Clock,
    origin: DVec3,
    meshes: &'a Meshes,
    /// The rigid bodies' back slot, which is filled before any system's.
    bodies: Option<&'a BodySlot>,
}

impl World {
    /// Moves to a scene, from `start` if there is one. `prepared` meets its [`Self::needs`].
    pub fn reconfigure(
        &mut self,
        scene: &Scene,
        start: Option<&Start>,
        prepared: Prepared,
    ) -> Result<()> {
        // A run begins with nothing live, so that its scene alone says how it begins.
        let drive = match start {
            Some(_) => Drive {
                track: self.drive.track.clone(),
                ..Drive::default()
            },
            None => self.drive.clone(),
        };
        self.reconfigure_driven(scene.clone(), start, prepared, drive)
    }

    pub(super) fn reconfigure_driven(
        &mut self,
        mut driven_scene: Scene,
        start: Option<&Start>,
        prepared: Prepared,
        drive: Drive,
    ) -> Result<()> {
        Drive::of_values(drive.values.clone()).apply_to(&mut driven_scene);
        let scene = &driven_scene;
        let targets = self.targets(scene, start);
        let old_counts = self.scene.systems.iter().map(|old| old.count());
        if old_counts.ne(scene.systems.iter().map(|new| new.count())) {
            capacity::refuse_unless_it_fits(&self.gpu, scene)?;
        }
        let loads: Vec<_> = targets.iter().map(|target| target.load.clone()).collect();
        let timestep = Timestep::for_loads(scene, &loads);
        let origin = self.origin_for(scene, start);
        let clock = self.clock_for(scene, start, timestep.dt);
        let mesh_list = MeshList::of(scene, start.unwrap_or(&self.start))?;
        let meshes = self.meshes.succeeded_by(mesh_list, prepared.meshes);
        let bodies = self.build_bodies(scene, start, prepared.bodies, &clock, origin, &meshes)?;
        let shared = Shared {
            clock: &clock,
            origin,
            meshes: &meshes,
            bodies: bodies
                .as_ref()
                .map(|built| &built.bodies.slots[self.ring.back()]),
        };
        let mut prepared = prepared.systems.into_iter();
        let mut built = Vec::new();
        for target in &targets {
            let substeps = timestep.substeps[target.system.index];
            let system = self.build(
                target,
                prepared.next().unwrap_or_default(),
                start,
                shared,
                substeps,
            );
            built.push(system.map_err(|error| capacity::say_what_fits(&self.gpu, scene, error))?);
        }
        let refills = built.iter().any(|system| system.fill.is_some())
            || bodies.as_ref().is_some_and(|bodies| bodies.fill.is_some());
        if refills {
            self.submit_fills(&mut built, bodies.as_ref())?;
            self.place_newborn(&built)?;
        }

        // Nothing fails from here on.
        let keeps_systems = targets.len() == self.systems.len()
            && targets
                .iter()
                .all(|target| target.predecessor == Some(target.system.index))
            && built.iter().all(|system| system.compiled.is_none());
        if refills || !keeps_systems {
            self.pending = None;
            self.costs.reset(self.costs_for(&targets));
        }
        // A batch that is under way would end by putting back its own copy of the easings.
        if scene.colliders != self.scene.colliders {
            self.pending = None;
        }
        self.swap_in(&targets, built);
        self.bodies = bodies.map(|built| built.bodies);
        if refills {
            self.ring.swap();
        }
        if let Some(start) = start {
            self.start = start.clone();
            self.origin = origin;
            self.limits_counted_from = clock.step;
            self.conservation.clear();
        }
        self.scene = driven_scene;
        self.set_drive(drive);
        self.meshes = meshes;
        self.clock = clock;
        Ok(())
    }

    fn clock_for(&self, scene: &Scene, start: Option<&Start>, dt: f64) -> Clock {
        let fresh = || Clock::new(scene.time.get(Time::START), dt);
        let mut clock = match start {
            None => self.clock.clone(),
            Some(Start::Snapshot { state, .. }) => {
                let saved = serde_json::from_value(state.clock.clone()).ok();
                saved.filter(Clock::is_valid).unwrap_or_else(fresh)
            }
            Some(_) => fresh(),
        };
        clock.set_dt(dt);
        clock
    }

    /// Keeps what has been measured of a system that carries on with the same method.
    fn costs_for(&self, targets: &[Target]) -> Vec<f64> {
        let is_software = self.gpu.adapter.is_software();
        let cost = |target: &Target| match target.predecessor.filter(|_| target.continues) {
            Some(old)
                if self.systems[old].state.properties.variant == target.properties.variant =>
            {
                self.costs.ms_per_work[old]
            }
            _ => target.properties.estimated_ms_on(is_software),
        };
        targets.iter().map(cost).collect()
    }

    /// Allocates a system's state, and records how to fill it.
    /// The running systems stay as they are.
    fn build(
        &self,
        target: &Target,
        prepared: PreparedSystem,
        start: Option<&Start>,
        shared: Shared,
        substeps: u32,
    ) -> Result<Built> {
        const UNPREPARED: &str = "a system with no predecessor has everything prepared";
        let gpu = &self.gpu;
        let old = target.predecessor.map(|index| &self.systems[index]);
        let old_state = old.map(|old| &old.state);
        let continued = old_state.filter(|_| target.continues);
        let compiled = prepared
            .compiled
            .as_ref()
            .or(old.map(|old| &old.compiled))
            .expect(UNPREPARED);
        let slot = |index: usize| match (&prepared.slot, old_state) {
            (Some(imported), _) if index == self.ring.back() => Ok(imported.clone()),
            (_, Some(old)) => old.slots[index].resized(gpu, target.layout),
            (_, None) => Slot::new(gpu, target.layout),
        };
        let state = SystemState {
            slots: [slot(0)?, slot(1)?],
            clock: self.system_clock_for(target, start, shared.clock, substeps),
            substeps,
            generation: continued.map_or(0, |old| old.generation),
            properties: target.properties.clone(),
            load: target.load.clone(),
            start: target.start.clone(),
            files: prepared
                .files
                .or(old_state.map(|old| old.files.clone()))
                .expect(UNPREPARED),
            parameters: old_state.map_or_else(
                || ParameterBuffer::new(gpu),
                |old| Ok(old.parameters.clone()),
            )?,
            outputs: Outputs::new(
                gpu,
                old_state.map(|old| &old.outputs),
                compiled.events.clone(),
            )?,
        };

        let inputs = BatchInputs {
            system: target.system,
            meshes: shared.meshes,
            front: self.ring.front(),
            origin: shared.origin,
            pointer: self.pointer.map(|_| Default::default()),
            max_work_per_op: f64::INFINITY,
            bodies: shared.bodies,
            body_substeps: 1,
        };
        let next_step = shared.clock.substeps(1, substeps)[0];
        let populate =
            |survivors: Survivors| state.populate(&compiled.populate, inputs, survivors, next_step);
        let fill = if let Some(index) = target.predecessor.filter(|_| target.continues) {
            self.survivors_of(index, target, &state.files).map(populate)
        } else {
            let mut ops = vec![Op::fill(POPULATE_PASS, &state.outputs.limit_counts, 0)];
            if prepared.slot.is_none() {
                ops.extend(populate(Survivors {
                    slot: &Slot::default(),
                    renewed_emitters: 0,
                }));
            }
            Some(ops)
        };
        let has_newborn = fill.is_some() && prepared.slot.is_none();
        let placement = (has_newborn && compiled.program.admits_births()).then(|| {
            state.record_before(&state.encoder_context(inputs), next_step, |encoder| {
                encoder.push(Op::fill(POPULATE_PASS, &state.outputs.waiting_count, 0));
                compiled.solver.record_placement(encoder, PLACEMENT_ROUNDS);
            })
        });
        Ok(Built {
            state,
            compiled: prepared.compiled,
            fill,
            placement,
        })
    }

    /// What carries on of a running system. `None` when its front slot is right as it is.
    fn survivors_of(
        &self,
        index: usize,
        target: &Target,
        files: &FileData,
    ) -> Option<Survivors<'_>> {
        let old = &self.systems[index].state;
        let before =
            old.files
                .with_equivalent_paths(&self.scene.systems[index], &target.system, files);
        Some(Survivors {
            slot: &old.slots[self.ring.front()],
            renewed_emitters: emitters::renewed_by(&before, target.system, &files.point_ranges)?,
        })
    }

    fn system_clock_for(
        &self,
        target: &Target,
        start: Option<&Start>,
        world: &Clock,
        substeps: u32,
    ) -> SystemClock {
        let earlier = match (&target.start, target.predecessor) {
            (_, Some(index)) if target.continues => Some((
                self.systems[index].state.clock.clone(),
                self.scene.system(index),
            )),
            (
                SystemStart::Saved {
                    state,
                    scene,
                    index,
                },
                _,
            ) => {
                let saved = serde_json::from_value::<SystemClock>(state.clock.clone());
                saved.ok().map(|clock| (clock, scene.system(*index)))
            }
            _ => None,
        };
        let packing = target.properties.packing;
        let mut clock = if let Some((mut clock, old)) = earlier {
            let max_speed = packing.map_or(f64::INFINITY, |_| target.load.speed);
            clock.easings = easing::carried_over(old, &clock.easings, target.system, max_speed);
            clock.suit_tick_to(world.dt / f64::from(substeps));
            clock
        } else {
            let mut clock = match start {
                None | Some(Start::Snapshot { .. }) => SystemClock::joining(world, substeps),
                Some(_) => SystemClock::new(world, substeps),
            };
            let is_imported = target.start.words().is_some();
            clock.easings = easing::at_start(target.system, world.time(), is_imported);
            clock
        };
        if !tables::eases_colliders(&target.properties, self.pointer.is_some()) {
            clock.easings.clear();
        }
        clock
    }

    /// Finds room for the grains and the liquid in the back slots. It waits for the GPU.
    fn place_newborn(&mut self, built: &[Built]) -> Result<()> {
        for system in built {
            let Some(ops) = &system.placement else {
                continue;
            };
            for _ in 0..placement::MAX_ATTEMPTS.div_ceil(PLACEMENT_ROUNDS) {
                if self.submit_and_read(ops, &system.state.outputs.waiting_count)? == [0] {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Fills every system's back slot, since the ring swaps them all together.
    fn submit_fills(&mut self, built: &mut [Built], bodies: Option<&BuiltBodies>) -> Result<()> {
        let mut ops = Vec::new();
        if let Some(BuiltBodies { bodies, fill }) = bodies {
            let front = &bodies.slots[self.ring.front()];
            let copy = || front.copy_to(&bodies.slots[self.ring.back()], POPULATE_PASS);
            ops.push(fill.clone().unwrap_or_else(copy));
        }
        for system in built {
            let slots = &system.state.slots;
            match &mut system.fill {
                Some(fill) => ops.append(fill),
                None => ops.extend(
                    slots[self.ring.front()].copy_to(&slots[self.ring.back()], POPULATE_PASS),
                ),
            }
        }
        self.submit(&ops).map(drop)
    }

    fn swap_in(&mut self, targets: &[Target], built: Vec<Built>) {
        let mut old: Vec<_> = self.systems.drain(..).map(Some).collect();
        for (target, built) in targets.iter().zip(built) {
            let Built {
                mut state,
                compiled,
                fill,
                ..
            } = built;
            let old = target.predecessor.and_then(|index| old[index].take());
            let has_stale_events = compiled.is_some()
                || !target.continues
                || old.as_ref().is_none_or(|old| old.has_stale_events);
            let compiled = compiled
                .or(old.map(|old| old.compiled))
                .expect("`build` has used one of the two");
            if fill.is_some() {
                self.generation += 1;
                state.generation = self.generation;
            }
            self.systems.push(System {
                state,
                compiled,
                has_stale_events,
            });
        }
    }
}
