//! The simulation: two slots of particles, and the batches that step from one to the other.

mod batch;
mod clock;
mod emitters;
mod forces;
mod frozen;
pub mod models;
mod program;
mod ring;
mod scan;
mod shapes;
mod sources;
mod state;
mod statistics;

use std::sync::Arc;

use anyhow::{Context, Result};
use batch::{Batch, Pace, Planner};
pub use clock::{Clock, Lead, whole_steps};
pub use frozen::Frozen;
use glam::DVec3;
use models::{Conservation, Model, Solver};
use program::{Kernels, Program, Surroundings, VALUE_VECTORS};
use ring::Ring;
pub use shapes::Shapes;
use sources::Sources;
pub use sources::Start;
use state::{BACK, FRONT};
pub use state::{Slot, Storage};
pub use statistics::{Statistics, Survey};

use crate::error::{refusal, refuse};
use crate::formats::Word;
use crate::gpu::{self, Bindings, Buffer, Gpu, Module, Op, Purpose, QueueId, Ticket, Timing};
use crate::scene::{Scene, Section};

/// What the pointer does to the particles. Accelerations are those near its position.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pointer {
    pub position: DVec3,
    /// The line of sight.
    pub axis: DVec3,
    pub radius: f64,
    pub pull: f64,
    pub swirl: f64,
    pub damping: f64,
    /// The share of all particles that it releases each second.
    pub spray: f64,
    /// Over the scene with no tool in use, which a flock takes for a predator.
    pub hovers: bool,
}

/// A finished state, for a reader on another queue. The reader reports its ticket to [`Simulation::read_submitted`].
#[derive(Clone)]
pub struct Shown {
    pub slot: Slot,
    pub written: Ticket,
    pub step: u64,
    pub time: f64,
    pub dt: f64,
    /// Changes whenever the particles start again or change in number.
    pub generation: u64,
    index: usize,
}

/// The most particles of a scene that fit in so much device memory.
pub fn largest_count(scene: &Scene, memory: u64, binding_range: u64) -> u32 {
    let model = Model::of(scene);
    // Leaves room for the picture, the driver and the desktop.
    let spare = (memory / 16).clamp((64 << 20).min(memory / 2), 1 << 30);
    let by_memory = (memory - spare) / (2 * Storage::of(scene).bytes() + model.scratch_bytes());
    let by_binding = if model.interacts() { binding_range / size_of::<Word>() as u64 } else { u64::MAX };
    by_memory.min(by_binding).min(4_000_000_000) as u32
}

/// The slow work that stands between the running scene and another.
#[derive(Clone, PartialEq)]
pub struct Needs {
    program: Option<Program>,
    shapes: Option<Shapes>,
}

/// That work, done.
#[derive(Default)]
pub struct Prepared {
    code: Option<(Program, Kernels)>,
    shapes: Option<shapes::Loaded>,
}

impl Needs {
    pub fn is_met(&self) -> bool {
        self.program.is_none() && self.shapes.is_none()
    }

    /// For any thread.
    pub fn prepare(self, gpu: &Arc<Gpu>) -> Result<Prepared> {
        let shapes = self.shapes.map(|shapes| shapes.load()).transpose()?;
        Ok(Prepared {
            code: self.program.map(|program| program.compile(gpu).map(|kernels| (program, kernels))).transpose()?,
            shapes,
        })
    }
}

pub struct Simulation {
    gpu: Arc<Gpu>,
    scene: Scene,
    start: Start,
    around: Surroundings,
    shapes: shapes::Loaded,
    sources: Sources,
    /// `None` until the first scene arrives.
    code: Option<(Program, Kernels)>,
    solver: Solver,
    slots: [Slot; 2],
    ring: Ring,
    values: Buffer<Word>,
    /// The front slot's.
    clock: Clock,
    /// A batch whose slices are not all submitted.
    pending: Option<Batch>,
    pace: Pace,
    generation: u64,
    pub queue: QueueId,
    /// Measurements of gravity's conserved quantities that nobody has taken yet.
    pub conservation: Vec<Conservation>,
}

impl Simulation {
    /// It has no particles until [`Self::apply`] is given a start.
    pub fn new(gpu: &Arc<Gpu>, interactive: bool) -> Result<Self> {
        let scene = Scene::default();
        let tree_above = models::tree_above(gpu.adapter.is_software());
        Ok(Self {
            gpu: gpu.clone(),
            shapes: Default::default(),
            sources: Sources::new(gpu, &scene, &Start::Emitters, &[])?,
            scene,
            start: Start::Emitters,
            around: Surroundings { pointer: interactive.then(Pointer::default), tree_above, ..Default::default() },
            code: None,
            solver: Solver::Free,
            slots: Default::default(),
            ring: Ring::default(),
            values: Buffer::new(gpu, "batch values", Purpose::Other, VALUE_VECTORS)?,
            clock: Clock::default(),
            pending: None,
            pace: Pace::new(1.0),
            generation: 0,
            queue: gpu.queue_for(QueueId::Compute),
            conservation: Vec::new(),
        })
    }

    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    pub fn start(&self) -> &Start {
        &self.start
    }

    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    pub fn set_pointer(&mut self, pointer: Pointer) {
        self.around.pointer = self.around.pointer.map(|_| pointer);
    }

    fn surroundings(&self, start: Option<&Start>) -> Surroundings {
        let Some(start) = start else { return self.around.clone() };
        Surroundings {
            origin: start.origin(),
            heaviest: start.points().and_then(|points| points.heaviest()),
            ..self.around.clone()
        }
    }

    pub fn is_interactive(&self) -> bool {
        self.around.pointer.is_some()
    }

    pub fn needs(&self, scene: &Scene, start: Option<&Start>) -> Needs {
        let program = Some(Program::new(scene, &self.surroundings(start)))
            .filter(|program| self.code.as_ref().is_none_or(|(running, _)| running != program));
        Needs { program, shapes: Some(Shapes::of(scene)).filter(|shapes| *shapes != self.shapes.shapes) }
    }

    /// Whether the running particles make no sense in the edited scene.
    pub fn must_restart_for(&self, scene: &Scene) -> bool {
        let beginning = |scene: &Scene| {
            (scene.model(), scene.seed(), scene.is_flat(), scene.is_compact(), scene[Section::Time].number("start"))
        };
        beginning(scene) != beginning(&self.scene)
            || (Model::of(scene).interacts() && scene.count() != self.scene.count())
    }

    /// Moves to a scene, from `start` if there is one. `prepared` meets its [`Self::needs`].
    /// On an error nothing has changed.
    pub fn apply(&mut self, scene: &Scene, start: Option<&Start>, prepared: Prepared) -> Result<()> {
        let shapes = prepared.shapes.unwrap_or_else(|| self.shapes.clone());
        let is_imported = start.unwrap_or(&self.start).points().is_some();
        let around = Surroundings {
            sources: if is_imported { Vec::new() } else { shapes.ranges.clone() },
            ..self.surroundings(start)
        };
        let (slots, solver, sources) = self.allocate(scene, start, &around, &shapes)?;
        let renewed = if start.is_some() { Some(0) } else { emitters::renewed_by(&self.scene, scene) };

        if start.is_some() || solver.is_some() || renewed.is_some() {
            self.pending = None;
        }
        if solver.is_some() || start.is_some() {
            self.solver = solver.unwrap_or(std::mem::replace(&mut self.solver, Solver::Free));
            self.pace = Pace::new(
                self.solver.guess_ms(scene.count()) * if self.gpu.adapter.is_software() { 100.0 } else { 1.0 },
            );
        }
        (self.code, self.shapes) = (prepared.code.or(self.code.take()), shapes);
        (self.scene, self.around, self.sources) = (scene.clone(), around, sources);
        let dt = Model::of(scene).dt(scene);
        self.clock.set_dt(dt);
        if let Some(start) = start {
            self.start = start.clone();
            self.conservation.clear();
            self.clock = Clock::new(scene[Section::Time].number("start"), dt);
            if let Start::Snapshot(snapshot) = start {
                self.clock = serde_json::from_value(snapshot.clock.clone())
                    .ok()
                    .filter(Clock::is_valid)
                    .unwrap_or(self.clock.clone());
                self.clock.set_dt(dt);
            }
        }
        match (start.and_then(Start::state), renewed) {
            (Some(state), _) => self.upload(slots, state),
            (None, Some(renewed)) => {
                self.populate(slots, if start.is_some() { 0 } else { self.slots[0].count() }, renewed)
            }
            (None, None) => Ok(()),
        }
    }

    /// Everything that can run out of memory, before anything changes.
    fn allocate(
        &self,
        scene: &Scene,
        start: Option<&Start>,
        around: &Surroundings,
        shapes: &shapes::Loaded,
    ) -> Result<([Slot; 2], Option<Solver>, Sources)> {
        let (storage, count) = (Storage::of(scene), scene.count());
        if start.is_some_and(|start| !start.can_be_stored(storage)) {
            refuse!("these particles came from a file, so `particles.compact` cannot change");
        }
        if let Some((positions, _)) =
            start.unwrap_or(&self.start).state().filter(|state| state.0.len() != count as usize)
        {
            refuse!("these {} particles came from a file, so their count cannot change", positions.len());
        }
        let resized = count != self.slots[0].count() || storage != self.slots[0].storage;
        let gpu = &self.gpu;
        let largest = || largest_count(scene, gpu.memory_budget(), gpu.adapter.limits.binding_range);
        if resized && count > largest() {
            refuse!(
                "{count} particles do not fit on {}; the largest count for `{}` is {}",
                gpu.adapter.name,
                scene.model(),
                largest()
            );
        }
        let allocate = || {
            let slot = |index: usize| self.slots[index].resized(gpu, count, storage);
            let solver =
                (resized || !self.solver.suits(scene, around)).then(|| Solver::new(gpu, scene, around)).transpose()?;
            let sources = match start {
                None if self.sources.suits(scene) && shapes.shapes == self.shapes.shapes => self.sources.clone(),
                _ => Sources::new(gpu, scene, start.unwrap_or(&self.start), &shapes.points)?,
            };
            Ok(([slot(0)?, slot(1)?], solver, sources))
        };
        allocate().map_err(|error: anyhow::Error| {
            if !gpu::is_out_of_memory(&error) {
                return error;
            }
            let _ = gpu.finish();
            let held: u64 = Purpose::ALL.into_iter().map(|purpose| gpu.memory_used(purpose)).sum();
            let fits = largest_count(scene, gpu.memory_budget().saturating_sub(held), gpu.adapter.limits.binding_range)
                .min(count / 4 * 3);
            refusal!("the GPU ran out of memory for {count} particles; a count of {} should fit", fits.max(1))
        })
    }

    /// Fills the new back slot from the old front and the emitters, and makes it front.
    fn populate(&mut self, slots: [Slot; 2], kept: u32, renewed: u32) -> Result<()> {
        let around = Surroundings { kept, renewed, ..self.around.clone() };
        let (front, back) = (&self.slots[self.ring.front()], &slots[self.ring.back()]);
        let front = if kept > 0 { front } else { &slots[self.ring.front()] };
        let (program, kernels) = self.code.as_ref().expect("a scene comes with its code");
        let (values, constants) = program.pack(&self.scene, &around, &mut self.clock.clone(), 1);
        let common: &Bindings = &[("values", &self.values), ("sources", &self.sources.points)];
        let mut planner =
            Planner { kernels, constants, front, back, common, piece: f64::INFINITY, ops: Default::default() };
        planner.light(Op::write("settings", &self.values, &values));
        (0..back.chunks.len())
            .for_each(|chunk| planner.each_particle("populate", chunk, 0, 0.0, back.storage.bytes(), &[]));
        let ops: Vec<_> = planner.ops.into_iter().map(|(op, _)| op).collect();
        self.submit(&ops)?;
        self.adopt(slots);
        Ok(())
    }

    fn upload(&mut self, slots: [Slot; 2], (positions, velocities): (&[Word], &[Word])) -> Result<()> {
        self.ring.batch_waits().into_iter().try_for_each(|ticket| self.gpu.wait(ticket))?;
        let back = &slots[self.ring.back()];
        for chunk in &back.chunks {
            let range = chunk.base as usize..(chunk.base + chunk.len()) as usize;
            self.gpu.upload(&chunk.positions, &positions[range.clone()])?;
            self.ring.batch_submitted(self.gpu.upload(&chunk.velocities, &velocities[range])?);
        }
        if let Some(ids) = &back.ids {
            self.ring.batch_submitted(self.gpu.upload(ids, &(0..back.count()).collect::<Vec<_>>())?);
        }
        self.adopt(slots);
        Ok(())
    }

    fn adopt(&mut self, slots: [Slot; 2]) {
        self.slots = slots;
        self.ring.swap();
        self.generation += 1;
    }

    fn submit(&mut self, ops: &[Op]) -> Result<Ticket> {
        let waits = [&self.ring.batch_waits()[..], &[self.sources.uploaded]].concat();
        let ticket = self.gpu.submit(self.queue, ops, &waits).context("cannot step the particles")?;
        self.ring.batch_submitted(ticket);
        Ok(ticket)
    }

    pub fn is_busy(&self) -> bool {
        self.pending.is_some()
    }

    /// The steps, at least one, that one batch can take in so much GPU time.
    pub fn steps_within(&self, milliseconds: f64) -> u32 {
        let most = self.code.as_ref().map_or(1, |(program, _)| program.most_steps);
        ((self.pace.work_in(milliseconds) / f64::from(self.scene.count())) as u32).clamp(1, most)
    }

    /// Plans a batch, in ops of about `piece_ms`. [`Self::pump`] submits it.
    pub fn begin(&mut self, steps: u32, piece_ms: f64, measure: bool) {
        let (program, kernels) = self.code.as_ref().expect("a scene comes with its code");
        let mut clock = self.clock.clone();
        let (values, constants) = program.pack(&self.scene, &self.around, &mut clock, steps);
        let common: &Bindings =
            &[("values", &self.values), ("sources", &self.sources.points), ("masses", &self.sources.masses)];
        let (front, back) = (&self.slots[self.ring.front()], &self.slots[self.ring.back()]);
        let mut planner = Planner {
            kernels,
            constants,
            front,
            back,
            common,
            piece: self.pace.work_in(piece_ms),
            ops: Default::default(),
        };
        planner.light(Op::write("settings", &self.values, &values));
        self.solver.plan(&mut planner, &self.scene, steps, measure);
        self.pending = Some(Batch { ops: planner.ops, steps, clock });
    }

    /// Submits about `budget_ms` of the planned batch. Returns its steps once all of it is in, when it becomes front.
    pub fn pump(&mut self, budget_ms: f64) -> Result<u32> {
        let Some(mut batch) = self.pending.take() else { return Ok(0) };
        let (ops, work) = batch.slice(self.pace.work_in(budget_ms));
        let ticket = self.submit(&ops)?;
        self.pace.expect(ticket, work);
        if !batch.ops.is_empty() {
            self.pending = Some(batch);
            return Ok(0);
        }
        self.ring.swap();
        let dt = self.clock.dt;
        self.clock = batch.clock;
        self.conservation.extend(self.solver.batch_submitted(
            &self.gpu,
            ticket,
            self.clock.time() - 0.5 * self.clock.dt,
        )?);
        // The scene may have changed its step while the batch was under way.
        self.clock.set_dt(dt);
        Ok(batch.steps)
    }

    /// Returns whether the timing is of steps.
    pub fn learn(&mut self, timing: &Timing) -> bool {
        self.pace.learn(timing)
    }

    /// The newest whole state.
    pub fn front(&self) -> Shown {
        let (index, clock) = (self.ring.front(), &self.clock);
        let (slot, written) = (self.slots[index].clone(), self.ring.read_wait(index));
        Shown { slot, written, step: clock.step, time: clock.time(), dt: clock.dt, generation: self.generation, index }
    }

    pub fn read_submitted(&mut self, shown: &Shown, ticket: Ticket) {
        self.ring.read_submitted(shown.index, ticket);
    }

    /// The buffers that [`Survey`] weighs particles with, and the ticket of their upload.
    fn weights(&self) -> (Vec<f32>, Option<&Buffer<f32>>, Ticket) {
        (
            emitters::particle_masses(&self.scene),
            self.around.heaviest.map(|_| &self.sources.masses),
            self.sources.uploaded,
        )
    }

    /// The front slot in id order. Without `copy` it may be the slot itself, and must be read before the next batch.
    pub fn freeze(&mut self, copy: bool) -> Result<Frozen> {
        let front = self.front();
        let (mut slot, mut written) = (front.slot.clone(), front.written);
        if copy || slot.ids.is_some() {
            slot = Slot::default().resized(&self.gpu, slot.count(), slot.storage)?;
            let ops = if slot.ids.take().is_some() {
                let unsort = Module::new(&self.gpu, 128, "#include sim/unsort")?.kernel("unsort")?;
                vec![unsort.over(slot.count(), &(), &[front.slot.bindings(0, FRONT), slot.bindings(0, BACK)].concat())]
            } else {
                let pairs = front.slot.chunks.iter().zip(&slot.chunks);
                pairs
                    .flat_map(|(from, to)| {
                        [
                            Op::copy("freeze", &from.positions, &to.positions),
                            Op::copy("freeze", &from.velocities, &to.velocities),
                        ]
                    })
                    .collect()
            };
            written = self.gpu.submit(self.queue, &ops, &[written])?;
            self.read_submitted(&front, written);
        }
        Ok(Frozen {
            gpu: self.gpu.clone(),
            slot,
            written,
            emitter_masses: emitters::particle_masses(&self.scene),
            emitter_colors: self.scene.list(Section::Emitter).iter().map(crate::table::packed_color).collect(),
            origin: self.around.origin,
            imported: self.start.points().cloned(),
            clock: self.clock.clone(),
        })
    }
}
