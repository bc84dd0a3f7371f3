//! A checkpoint: a copy of the whole world on the GPU, from which it can run on bit for bit.
//!
//! It holds no kernels and no scratch buffers. Those follow from the scene, and nothing in them
//! outlasts a batch.

use anyhow::Result;
use glam::DVec3;

use super::clock::Clock;
use super::colliders::bodies::Bodies;
use super::colliders::body_state::BodySlot;
use super::colliders::mesh::Meshes;
use super::program::{Compiled, Program};
use super::start::Start;
use super::state::{Slot, SlotLayout};
use super::system::{Outputs, System, SystemState};
use super::world::World;
use crate::gpu::{Op, Purpose};
use crate::inputs::Drive;
use crate::scene::Scene;

pub const CHECKPOINT_PASS: &str = "checkpoint";
const RESTORE_PASS: &str = "rewind";

struct SavedSystem {
    /// Both of its slots are the copy.
    state: SystemState,
    layout: SlotLayout,
    program: Program,
}

struct SavedBodies {
    bodies: Bodies,
    copy: BodySlot,
}

pub struct Checkpoint {
    scene: Scene,
    drive: Drive,
    start: Start,
    origin: DVec3,
    clock: Clock,
    meshes: Meshes,
    systems: Vec<SavedSystem>,
    bodies: Option<SavedBodies>,
}

/// Buffers for a checkpoint to fill. Any that do not fit it are replaced.
#[derive(Default)]
pub struct CheckpointBuffers {
    slots: Vec<Slot>,
    bodies: Option<BodySlot>,
}

impl Checkpoint {
    /// So that a steady run allocates nothing.
    pub fn into_buffers(self) -> CheckpointBuffers {
        let slot = |system: SavedSystem| system.state.slots[0].clone();
        CheckpointBuffers {
            slots: self.systems.into_iter().map(slot).collect(),
            bodies: self.bodies.map(|saved| saved.copy),
        }
    }

    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    /// The GPU memory of its copies.
    pub fn bytes(&self) -> u64 {
        let systems = self.systems.iter();
        systems.map(|system| system.layout.bytes()).sum()
    }
}

impl World {
    fn layouts(&self) -> impl Iterator<Item = SlotLayout> {
        let systems = self.scene.systems.iter().zip(&self.systems);
        systems.map(|(system, running)| SlotLayout::of(system, &running.state.properties))
    }

    /// The GPU memory that a checkpoint would take.
    pub fn checkpoint_bytes(&self) -> u64 {
        self.layouts().map(|layout| layout.bytes()).sum()
    }

    /// Returns the work of allocating a checkpoint's buffers, for any thread.
    pub fn checkpoint_allocation(&self) -> impl FnOnce() -> Result<CheckpointBuffers> + use<> {
        let gpu = self.gpu.clone();
        let layouts: Vec<_> = self.layouts().collect();
        move || {
            let slot = |layout| Slot::default().resized_for(Purpose::History, &gpu, layout);
            Ok(CheckpointBuffers {
                slots: layouts.into_iter().map(slot).collect::<Result<_>>()?,
                bodies: None,
            })
        }
    }

    /// Copies the front slots, between two batches.
    pub fn checkpoint(&mut self, buffers: CheckpointBuffers) -> Result<Checkpoint> {
        let mut spare_slots = buffers.slots.into_iter();
        let front = self.ring.front();
        let mut ops = Vec::new();
        let mut systems = Vec::new();
        for (running, layout) in self.systems.iter().zip(self.layouts()) {
            let spare = spare_slots.next().unwrap_or_default();
            let copy = spare.resized_for(Purpose::History, &self.gpu, layout)?;
            ops.extend(running.state.slots[front].copy_to(&copy, CHECKPOINT_PASS));
            systems.push(SavedSystem {
                state: SystemState {
                    slots: [copy.clone(), copy],
                    ..running.state.clone()
                },
                layout,
                program: running.compiled.program.clone(),
            });
        }
        let mut bodies = None;
        if let Some(running) = &self.bodies {
            let copy = match buffers.bodies {
                Some(spare) => spare,
                None => BodySlot::new(&self.gpu)?,
            };
            ops.push(running.slots[front].copy_to(&copy, CHECKPOINT_PASS));
            bodies = Some(SavedBodies {
                bodies: running.clone(),
                copy,
            });
        }
        self.submit_copies(ops)?;
        Ok(Checkpoint {
            scene: self.scene.clone(),
            drive: self.drive.clone(),
            start: self.start.clone(),
            origin: self.origin,
            clock: self.clock.clone(),
            meshes: self.meshes.clone(),
            systems,
            bodies,
        })
    }

    /// Returns to a checkpoint, but for the camera. Like a reconfiguration, it builds first and swaps last.
    /// It waits for the compiler if the scene's structure has changed since.
    pub fn restore(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        let back = self.ring.back();
        let mut ops = Vec::new();
        let mut built: Vec<(SystemState, Option<Compiled>)> = Vec::new();
        for (index, saved) in checkpoint.systems.iter().enumerate() {
            let running = self.systems.get(index);
            let slot = |side: usize| match running {
                Some(running) => running.state.slots[side].resized(&self.gpu, saved.layout),
                None => Slot::new(&self.gpu, saved.layout),
            };
            let mut state = SystemState {
                slots: [slot(0)?, slot(1)?],
                ..saved.state.clone()
            };
            let (compiled, events) = match running {
                Some(running) if running.compiled.program == saved.program => {
                    (None, running.compiled.events.clone())
                }
                _ => {
                    let compiled = saved.program.clone().compile(&self.gpu)?;
                    let events = compiled.events.clone();
                    (Some(compiled), events)
                }
            };
            state.outputs = Outputs::new(&self.gpu, Some(&saved.state.outputs), events)?;
            ops.extend(saved.state.slots[0].copy_to(&state.slots[back], RESTORE_PASS));
            ops.push(Op::fill(RESTORE_PASS, &state.outputs.limit_counts, 0));
            built.push((state, compiled));
        }
        if let Some(SavedBodies { bodies, copy }) = &checkpoint.bodies {
            ops.push(copy.copy_to(&bodies.slots[back], RESTORE_PASS));
        }
        self.submit_copies(ops)?;

        // Nothing fails from here on.
        self.swap_in_restored(built);
        self.ring.swap();
        self.pending = None;
        self.bodies = checkpoint.bodies.as_ref().map(|saved| saved.bodies.clone());
        let camera = self.scene.camera.clone();
        self.scene = checkpoint.scene.clone();
        self.drive = checkpoint.drive.clone();
        self.set_camera(camera);
        self.start = checkpoint.start.clone();
        self.origin = checkpoint.origin;
        self.clock = checkpoint.clock.clone();
        self.meshes = checkpoint.meshes.clone();
        self.limits_counted_from = self.clock.step;
        self.conservation.clear();
        Ok(())
    }

    fn swap_in_restored(&mut self, built: Vec<(SystemState, Option<Compiled>)>) {
        let is_software = self.gpu.adapter.is_software();
        let mut running = std::mem::take(&mut self.systems).into_iter();
        let mut costs = Vec::new();
        for (index, (mut state, compiled)) in built.into_iter().enumerate() {
            let old = running.next();
            let has_same_method =
                |old: &System| old.state.properties.variant == state.properties.variant;
            costs.push(match &old {
                Some(old) if has_same_method(old) => self.costs.ms_per_work[index],
                _ => state.properties.estimated_ms_on(is_software),
            });
            self.generation += 1;
            state.generation = self.generation;
            let compiled = compiled.or(old.map(|old| old.compiled));
            self.systems.push(System {
                state,
                compiled: compiled.expect("`restore` has used one of the two"),
                has_stale_events: true,
            });
        }
        self.costs.reset(costs);
    }

    /// The profiler counts them with the steps, and the cost model learns nothing from them.
    fn submit_copies(&mut self, ops: Vec<Op>) -> Result<()> {
        let ops = ops.into_iter().enumerate();
        let ops: Vec<_> = ops.map(|(index, op)| op.independent(index > 0)).collect();
        let ticket = self.submit(&ops)?;
        self.costs.expect(ticket, Vec::new());
        Ok(())
    }
}
