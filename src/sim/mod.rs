//! The simulation: two slots of particles, and the batches that step from one to the other.

mod batch;
mod capacity;
mod changes;
mod clock;
mod emitters;
mod forces;
mod frozen;
mod import;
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
pub use capacity::largest_count;
pub use changes::{Needs, Prepared};
pub use clock::{Clock, Lead, whole_steps};
pub use frozen::Frozen;
use glam::DVec3;
use models::{Conservation, Solver};
use program::{Kernels, Program, Surroundings, VALUE_VECTORS};
use ring::Ring;
pub use shapes::Shapes;
use sources::Sources;
pub use sources::Start;
pub use state::{Slot, Storage};
pub use statistics::{Statistics, Survey};

use crate::formats::Word;
use crate::gpu::{Bindings, Buffer, Gpu, Op, Purpose, QueueId, Ticket, Timing};
use crate::scene::Scene;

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
            around: Surroundings {
                pointer: interactive.then(Pointer::default),
                tree_above,
                ..Default::default()
            },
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

    pub fn is_interactive(&self) -> bool {
        self.around.pointer.is_some()
    }

    fn submit(&mut self, ops: &[Op]) -> Result<Ticket> {
        let ticket = self
            .gpu
            .submit(self.queue, ops, &self.ring.batch_waits())
            .context("cannot step the particles")?;
        self.ring.batch_submitted(ticket);
        Ok(ticket)
    }

    pub fn is_busy(&self) -> bool {
        self.pending.is_some()
    }

    /// The steps, at least one, that one batch can take in so much GPU time.
    pub fn steps_within(&self, milliseconds: f64) -> u32 {
        let most = self
            .code
            .as_ref()
            .map_or(1, |(program, _)| program.most_steps);
        ((self.pace.work_in(milliseconds) / f64::from(self.scene.count())) as u32).clamp(1, most)
    }

    /// Plans a batch, in ops of about `piece_ms`. [`Self::pump`] submits it.
    pub fn begin(&mut self, steps: u32, piece_ms: f64, measure: bool) {
        let (program, kernels) = self.code.as_ref().expect("a scene comes with its code");
        let mut clock = self.clock.clone();
        let (values, constants) = program.pack(&self.scene, &self.around, &mut clock, steps);
        let common: &Bindings = &[
            ("values", &self.values),
            ("sources", &self.sources.points),
            ("masses", &self.sources.masses),
        ];
        let (front, back) = (
            &self.slots[self.ring.front()],
            &self.slots[self.ring.back()],
        );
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
        self.pending = Some(Batch {
            ops: planner.ops,
            steps,
            clock,
        });
    }

    /// Submits about `budget_ms` of the planned batch. Returns its steps once all of it is in, when it becomes front.
    pub fn pump(&mut self, budget_ms: f64) -> Result<u32> {
        let Some(mut batch) = self.pending.take() else {
            return Ok(0);
        };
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
        Shown {
            slot,
            written,
            step: clock.step,
            time: clock.time(),
            dt: clock.dt,
            generation: self.generation,
            index,
        }
    }

    pub fn read_submitted(&mut self, shown: &Shown, ticket: Ticket) {
        self.ring.read_submitted(shown.index, ticket);
    }

    /// What [`Survey`] weighs particles with: each emitter's mass, and imported particles' own.
    fn weights(&self) -> (Vec<f32>, Option<&Buffer<f32>>) {
        (
            emitters::particle_masses(&self.scene),
            self.around.has_masses.then_some(&self.sources.masses),
        )
    }
}
