//! What a solver records its passes into: one run of steps of one system.

use std::ops::Range;

use bytemuck::Pod;
use glam::DVec3;

use super::clock::{Moment, Substep, SystemClock};
use super::forces::PushedForces;
use super::load::Load;
use super::parameter_buffer::{ParameterBuffer, ParameterUpload};
use super::state::{Chunk, Slot};
use super::tables::Tables;
use crate::gpu::{Bindings, BoundKernel, Buffer, Kernel, Op, Resource, ShaderStruct, bindings};
use crate::particle::Uint4;
use crate::scene::{Block, SystemView};

/// Fewer threads than this would leave a large GPU idle, so no dispatch is cut finer.
const MIN_THREADS: u32 = 1 << 12;

bindings! {
    /// One chunk of both slots, as `shaders/sim/state.wgsl` declares them.
    struct SlotBindings<'a> {
        front_positions: &'a Buffer<Uint4>,
        front_velocities: &'a Buffer<Uint4>,
        front_ids: Resource,
        back_positions: &'a Buffer<Uint4>,
        back_velocities: &'a Buffer<Uint4>,
        back_ids: Resource,
    }
}

impl<'a> SlotBindings<'a> {
    fn new(front: &'a Chunk, back: &'a Chunk) -> Self {
        Self {
            front_positions: &front.positions,
            front_velocities: &front.velocities,
            front_ids: front.ids_or_stand_in(),
            back_positions: &back.positions,
            back_velocities: &back.velocities,
            back_ids: back.ids_or_stand_in(),
        }
    }
}

/// An op, with its cost in particle-steps: whole steps of one particle.
pub struct WeightedOp {
    pub op: Op,
    pub work: f64,
    pub moment: Moment,
}

/// A dispatch of one thread for each slot of a chunk.
#[derive(Clone, Copy)]
pub struct ParticlePass {
    pub name: &'static str,
    pub chunk: usize,
    /// The steps' worth of time that it takes for each particle.
    /// 0 for a pass that is short beside the others.
    pub work: f64,
    /// What a streaming pass reads and writes for each particle, for the profiler. Otherwise 0.
    pub bytes: u64,
}

impl ParticlePass {
    pub fn named(name: &'static str) -> Self {
        Self {
            name,
            chunk: 0,
            work: 0.0,
            bytes: 0,
        }
    }
}

/// What all the runs of one system in one batch have in common.
pub struct EncoderContext<'a> {
    pub tables: Tables<'a>,
    pub parameters: &'a ParameterBuffer,
    pub front: &'a Slot,
    pub back: &'a Slot,
    /// The system's other buffers, which any of its kernels may use.
    pub shared: Vec<&'a dyn Bindings>,
    pub max_work_per_op: f64,
}

/// The steps of one run.
pub struct Run<'a> {
    pub steps: &'a [Substep],
    /// Whether an earlier run of the batch has left the state in the back slot.
    pub resumes: bool,
    /// Whether a solver that can measure itself is to do so in the last step.
    pub measures: bool,
}

pub struct StepEncoder<'a> {
    pub system: SystemView<'a>,
    pub load: &'a Load,
    /// The length of each step.
    pub dt: f64,
    /// For the push constants of every kernel that evaluates forces.
    pub forces: PushedForces,
    /// Positions on the GPU are relative to this.
    pub origin: DVec3,
    pub front: &'a Slot,
    pub back: &'a Slot,
    pub resumes: bool,
    pub measures: bool,
    /// A longer op should be cut into several, so that a long step can be spread over frames.
    pub max_work_per_op: f64,
    context: &'a EncoderContext<'a>,
    steps: Vec<Substep>,
    /// The world's step that the ops being added work towards, for the profiler.
    current_step: Option<u64>,
    /// Where those ops go among the rigid bodies' steps.
    pub(super) moment: Moment,
    upload: ParameterUpload,
    ops: Vec<WeightedOp>,
    is_uploaded: bool,
}

impl<'a> StepEncoder<'a> {
    /// Evaluates the system's tables, and moves its clock through the run.
    pub fn new(context: &'a EncoderContext<'a>, clock: &mut SystemClock, run: Run) -> Self {
        let tables = &context.tables;
        let mut upload = context.parameters.begin_upload();
        tables.fill(&mut upload, clock, run.steps, run.resumes);
        Self {
            system: tables.system,
            load: tables.load,
            dt: run.steps[0].dt,
            forces: tables.forces.push_constants(tables.origin),
            origin: tables.origin,
            front: context.front,
            back: context.back,
            resumes: run.resumes,
            measures: run.measures,
            max_work_per_op: context.max_work_per_op,
            context,
            steps: run.steps.to_vec(),
            current_step: None,
            moment: run.steps[0].moment(),
            upload,
            ops: Vec::new(),
            is_uploaded: false,
        }
    }

    /// The steps to take. Kernels know them as rows of the parameter tables.
    pub fn row_count(&self) -> u32 {
        self.steps.len() as u32
    }

    /// Says which row the next ops belong to, so that the profiler can group them by step, and
    /// the rigid bodies can move between one row and the next.
    pub fn begin_row(&mut self, row: u32) {
        self.current_step = Some(self.steps[row as usize].world_step + 1);
        self.moment = self.steps[row as usize].moment();
    }

    /// The simulated time in the middle of a row's step.
    pub fn time_of(&self, row: u32) -> f64 {
        self.steps[row as usize].middle()
    }

    pub fn emitter_slots(&self, emitter: usize) -> u32 {
        self.context.tables.shares[emitter].slots
    }

    /// Fills the shader's `model` table. `evaluate` gives the model's struct at a time.
    pub fn add_model<T: Pod>(&mut self, evaluate: impl Fn(&Block, f64) -> T) {
        let shape = self.context.tables.layout.model;
        let table = shape.fill(self.steps.len(), |_, row| {
            evaluate(&self.system.model, self.steps[row].middle())
        });
        self.upload.add("model", &table);
    }

    /// Fills the one uniform that a solver may have of its own, which holds for the whole run.
    pub fn add_uniform<T: ShaderStruct>(&mut self, name: &'static str, value: &T) {
        self.upload.add(name, std::slice::from_ref(value));
    }

    /// Binds the solver's `own` buffers, both slots, the attributes and the tables added so far.
    pub fn bind<C: ShaderStruct>(
        &self,
        kernel: &Kernel<C>,
        own: &[&dyn Bindings],
    ) -> BoundKernel<C> {
        self.bind_chunk(kernel, 0, own)
    }

    /// The same for a solver whose particles may lie in several chunks.
    pub fn bind_chunk<C: ShaderStruct>(
        &self,
        kernel: &Kernel<C>,
        chunk: usize,
        own: &[&dyn Bindings],
    ) -> BoundKernel<C> {
        let back = &self.back.chunks[chunk];
        // A chunk that is being populated may have none in front of it, and then reads none.
        let front = self.context.front.chunks.get(chunk).unwrap_or(back);
        let slots = SlotBindings::new(front, back);
        let common: [&dyn Bindings; 4] = [
            &slots,
            &back.attributes,
            &self.back.grid_columns,
            &self.upload,
        ];
        kernel.bind(&[own, &common, &self.context.shared].concat())
    }

    /// Adds an op that is short beside the solver's main passes.
    pub fn push(&mut self, op: Op) {
        self.push_work(op, 0.0);
    }

    /// `work` counts particle-steps.
    pub fn push_work(&mut self, op: Op, work: f64) {
        let op = op.in_iteration(self.current_step);
        self.ops.push(WeightedOp {
            op,
            work,
            moment: self.moment,
        });
    }

    /// Runs a kernel over a chunk's slots, in several ops if it is long. `constants` gives the push
    /// constants for a range of slots.
    pub fn dispatch<C: ShaderStruct>(
        &mut self,
        kernel: &BoundKernel<C>,
        pass: ParticlePass,
        constants: impl Fn(Range<u32>) -> C,
    ) {
        let len = self.back.chunks[pass.chunk].len();
        let op_count = (f64::from(len) * pass.work / self.max_work_per_op)
            .ceil()
            .max(1.0) as u32;
        let slots_an_op = len.div_ceil(op_count).next_multiple_of(MIN_THREADS);
        for first in (0..len).step_by(slots_an_op as usize) {
            let threads = slots_an_op.min(len - first);
            let op = kernel
                .over(threads, &constants(first..first + threads))
                .named(pass.name)
                .moving(pass.bytes * u64::from(threads))
                .independent(pass.chunk > 0 || first > 0);
            self.push_work(op, pass.work * f64::from(threads));
        }
    }

    /// Takes the ops recorded so far. The first call puts the upload of the tables before them.
    pub fn take_ops(&mut self) -> impl Iterator<Item = WeightedOp> + use<> {
        let upload = (!self.is_uploaded).then(|| WeightedOp {
            op: self.upload.op(),
            moment: self.steps[0].moment(),
            work: 0.0,
        });
        self.is_uploaded = true;
        upload.into_iter().chain(std::mem::take(&mut self.ops))
    }
}
