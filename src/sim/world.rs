//! The running scene: its systems, their one clock,
//! and the batches that step them on the compute queue.

use std::sync::Arc;

use anyhow::{Context, Result};
use bytemuck::Pod;
use glam::DVec3;

use super::batch::{Batch, CostModel};
use super::clock::Clock;
use super::colliders::bodies::Bodies;
use super::colliders::mesh::Meshes;
use super::colliders::shown_bodies::ShownBodies;
use super::pointer::Pointer;
use super::properties::DefaultLook;
use super::ring::Ring;
use super::schedule;
use super::shapes::Remark;
use super::solver::{Conservation, SubmittedBatch};
use super::start::Start;
use super::state::Slot;
use super::system::{BatchInputs, System};
use super::timestep::{self, MAX_AUTOMATIC_STEP};
use super::unsort::Unsort;
use crate::gpu::{Buffer, Gpu, Op, QueueId, Ticket, Timing};
use crate::inputs::Drive;
use crate::scene::params::Time;
use crate::scene::{Block, Scene};

/// Keeps a batch's list of ops, and the time to record it, within bounds.
const MAX_SUBSTEPS_PER_BATCH: u32 = 4096;

/// A finished state, for a reader on another queue.
/// The reader reports its ticket to [`World::read_submitted`].
#[derive(Clone)]
pub struct Shown {
    pub systems: Vec<ShownSystem>,
    pub meshes: Meshes,
    pub bodies: Option<ShownBodies>,
    pub written: Ticket,
    /// The world's step that made it.
    pub step: u64,
    pub time: f64,
    slot_index: usize,
}

#[derive(Clone)]
pub struct ShownSystem {
    pub slot: Slot,
    /// The number and the length of the system's ticks,
    /// in which its particles' ages are counted.
    pub step: u64,
    pub dt: f64,
    /// Changes whenever its particles start again or change in number.
    pub generation: u64,
    pub default_look: DefaultLook,
    /// Whether the order of its slots may differ between runs.
    pub is_shuffled: bool,
}

pub struct World {
    pub(super) gpu: Arc<Gpu>,
    /// With the drive laid over it.
    pub(super) scene: Scene,
    pub(super) drive: Drive,
    pub(super) start: Start,
    /// Positions on the GPU are relative to this.
    pub(super) origin: DVec3,
    /// One for each of the scene's. There are none until the first scene arrives.
    pub(super) systems: Vec<System>,
    pub(super) meshes: Meshes,
    pub(super) bodies: Option<Bodies>,
    pub(super) ring: Ring,
    /// As it stands at the front slots.
    pub(super) clock: Clock,
    /// A batch whose slices are not all submitted.
    pub(super) pending: Option<Batch>,
    pub(super) costs: CostModel,
    /// The last generation that any system was given.
    pub(super) generation: u64,
    /// `None` without a window.
    pub(super) pointer: Option<Pointer>,
    pub(super) unsort: Unsort,
    /// The step at which the systems' limit counts were last cleared.
    pub(super) limits_counted_from: u64,
    pub queue: QueueId,
    /// Measurements of conserved quantities that nobody has taken yet.
    pub conservation: Vec<Conservation>,
}

impl World {
    /// It has no particles until [`Self::reconfigure`] is given a start.
    pub fn new(gpu: &Arc<Gpu>, interactive: bool) -> Self {
        Self {
            gpu: gpu.clone(),
            scene: Scene::default(),
            drive: Drive::default(),
            start: Start::Emitters,
            origin: DVec3::ZERO,
            systems: Vec::new(),
            meshes: Meshes::default(),
            bodies: None,
            ring: Ring::default(),
            clock: Clock::default(),
            pending: None,
            costs: CostModel::default(),
            generation: 0,
            pointer: interactive.then(Pointer::default),
            unsort: Unsort::default(),
            limits_counted_from: 0,
            queue: gpu.queue_for(QueueId::Compute),
            conservation: Vec::new(),
        }
    }

    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// What the user should know of the files and the text that the scene has loaded.
    pub fn shape_remarks(&self) -> Vec<Remark> {
        let mut all: Vec<_> = self.meshes.remarks().collect();
        for (system, view) in self.systems.iter().zip(self.scene.system_views()) {
            let remarks = system.state.files.remarks.iter();
            all.extend(remarks.map(|remark| remark.clone().about(view)));
        }
        all
    }

    pub fn start(&self) -> &Start {
        &self.start
    }

    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    /// Positions on the GPU are relative to this.
    pub fn origin(&self) -> DVec3 {
        self.origin
    }

    /// Shortens an automatic step that is longer than a frame, so that whole steps make `seconds`.
    pub fn fit_step_to(&mut self, seconds: f64) {
        let is_automatic = self.scene.time.get(Time::DT) == 0.0;
        if is_automatic && self.clock.dt > MAX_AUTOMATIC_STEP && seconds > 0.0 {
            self.clock
                .set_dt(seconds / (seconds / self.clock.dt).ceil());
        }
    }

    /// No step depends on the camera, so it needs no reconfiguration.
    pub fn set_camera(&mut self, mut camera: Block) {
        self.drive.apply_to_camera(&mut camera, &self.scene);
        self.scene.camera = camera;
    }

    pub fn set_pointer(&mut self, pointer: Pointer) {
        if let Some(own) = &mut self.pointer {
            *own = pointer;
        }
    }

    pub fn is_interactive(&self) -> bool {
        self.pointer.is_some()
    }

    pub fn is_busy(&self) -> bool {
        self.pending.is_some()
    }

    /// The simulated time of the first step that is not recorded yet.
    pub fn next_batch_time(&self) -> f64 {
        let pending = self.pending.as_ref();
        pending.map_or(&self.clock, |batch| &batch.clock).time()
    }

    /// The GPU time of one step, as the timestamps of recent ones predict it.
    pub fn step_ms(&self) -> f64 {
        let mut step_ms = 0.0;
        for (System { state, .. }, ms_per_work) in self.systems.iter().zip(&self.costs.ms_per_work)
        {
            step_ms += ms_per_work * f64::from(state.slots[0].count()) * f64::from(state.substeps);
        }
        step_ms
    }

    /// The steps, at least one, that one batch can take in so much GPU time.
    pub fn steps_within(&self, milliseconds: f64) -> u32 {
        let step_ms = self.step_ms();
        let systems = self.systems.iter();
        let substeps: u32 = systems.map(|system| system.state.substeps).sum();
        let substeps = substeps.max(self.body_substeps());
        let max_steps = MAX_SUBSTEPS_PER_BATCH / substeps.max(1);
        let affordable = ((milliseconds / step_ms) as u32).min(max_steps);
        affordable.min(self.steps_until_new_collider()).max(1)
    }

    fn body_substeps(&self) -> u32 {
        let substeps = self.systems.iter().map(|system| system.state.substeps);
        timestep::body_substeps(&self.scene, self.clock.dt, substeps)
    }

    /// For ops that take no step, and so see the front slots.
    pub(super) fn inputs_for(&self, system: usize, op_ms: f64) -> BatchInputs<'_> {
        BatchInputs {
            system: self.scene.system(system),
            meshes: &self.meshes,
            front: self.ring.front(),
            origin: self.origin,
            pointer: self.pointer,
            max_work_per_op: op_ms / self.costs.ms_per_work[system],
            bodies: self
                .bodies
                .as_ref()
                .map(|bodies| &bodies.slots[self.ring.front()]),
            body_substeps: 1,
        }
    }

    /// Records a batch, in ops of at most about `op_ms`. [`Self::submit_slice`] submits it.
    pub fn begin_batch(&mut self, steps: u32, op_ms: f64, measures: bool) -> Result<()> {
        self.measure_new_colliders()?;
        let bodies = self.bodies.as_ref();
        let body_substeps = self.body_substeps();
        let mut inputs = Vec::new();
        for system in self.scene.system_views() {
            inputs.push(BatchInputs {
                system,
                meshes: &self.meshes,
                front: self.ring.front(),
                origin: self.origin,
                pointer: self.pointer,
                max_work_per_op: op_ms / self.costs.ms_per_work[system.index],
                bodies: bodies.map(|bodies| &bodies.slots[self.ring.back()]),
                body_substeps,
            });
        }
        let mut batch = schedule::record_batch(
            &mut self.systems,
            bodies,
            &inputs,
            &self.clock,
            steps,
            measures,
        );
        batch.repeat(self.gpu.injected_slowdown());
        self.pending = Some(batch);
        Ok(())
    }

    /// Submits ops that read the front slots and write the back ones, after the back ones' readers.
    pub(super) fn submit(&mut self, ops: &[Op]) -> Result<Ticket> {
        let ticket = self
            .gpu
            .submit(self.queue, ops, &self.ring.batch_waits())
            .context("cannot step the particles")?;
        self.ring.batch_submitted(ticket);
        Ok(ticket)
    }

    /// Submits such ops, and waits for what they leave in a small buffer.
    pub(super) fn submit_and_read<T: Pod>(
        &mut self,
        ops: &[Op],
        result: &Buffer<T>,
    ) -> Result<Vec<T>> {
        let ticket = self.submit(ops)?;
        let download = self
            .gpu
            .download(self.queue, result, 0..result.len(), ticket)?;
        Ok(download.wait()?.to_vec())
    }

    /// Submits about `budget_ms` of the batch.
    /// Once all of it is in, the slots swap, and this returns its steps.
    pub fn submit_slice(&mut self, budget_ms: f64) -> Result<u32> {
        let Some(mut batch) = self.pending.take() else {
            return Ok(0);
        };
        let slice = batch.next_slice(budget_ms, &self.costs);
        let ticket = self.submit(&slice.ops)?;
        self.costs.expect(ticket, slice.work);
        if !batch.is_empty() {
            self.pending = Some(batch);
            return Ok(0);
        }
        let steps = batch.steps;
        self.finish_batch(batch, ticket)?;
        Ok(steps)
    }

    fn finish_batch(&mut self, batch: Batch, ticket: Ticket) -> Result<()> {
        self.ring.swap();
        // The scene may have changed its step while the batch was under way.
        let dt = self.clock.dt;
        let batch_dt = batch.clock.dt;
        self.clock = batch.clock;
        self.clock.set_dt(dt);
        if let (Some(bodies), Some(clock)) = (&mut self.bodies, batch.body_clock) {
            bodies.clock = clock;
        }
        for (system, clock) in self.systems.iter_mut().zip(batch.system_clocks) {
            system.state.clock = clock;
            system.has_stale_events = false;
        }
        for system in &mut self.systems {
            let time = self.clock.time() - 0.5 * batch_dt / f64::from(system.state.substeps);
            let submitted = SubmittedBatch {
                gpu: &self.gpu,
                ticket,
                time,
            };
            self.conservation
                .extend(system.compiled.solver.batch_submitted(&submitted)?);
        }
        Ok(())
    }

    /// Returns whether the timing is of steps. They ran beside up to `shared_ms` of other work.
    pub fn learn(&mut self, timing: &Timing, shared_ms: f64) -> bool {
        self.costs.learn(timing, shared_ms)
    }

    /// The newest whole state.
    pub fn front(&self) -> Shown {
        let slot_index = self.ring.front();
        let show = |System { state, .. }: &System| ShownSystem {
            slot: state.slots[slot_index].clone(),
            step: state.clock.step,
            dt: state.clock.tick,
            generation: state.generation,
            default_look: state.properties.default_look,
            is_shuffled: state.properties.shuffles,
        };
        Shown {
            systems: self.systems.iter().map(show).collect(),
            meshes: self.meshes.clone(),
            bodies: self.bodies.as_ref().map(|bodies| bodies.shown(slot_index)),
            written: self.ring.read_wait(slot_index),
            step: self.clock.step,
            time: self.clock.time(),
            slot_index,
        }
    }

    pub fn read_submitted(&mut self, shown: &Shown, ticket: Ticket) {
        self.ring.read_submitted(shown.slot_index, ticket);
    }
}
