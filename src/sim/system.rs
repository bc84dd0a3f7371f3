//! One running particle system: its two slots, its solver and its buffers.

use std::sync::Arc;

use anyhow::Result;
use glam::DVec3;

use super::clock::{Substep, SystemClock};
use super::colliders::body_state::BodySlot;
use super::colliders::mesh::Meshes;
use super::encoder::{EncoderContext, Run, StepEncoder};
use super::events::Event;
use super::import::FileData;
use super::limits::LimitCounts;
use super::load::Load;
use super::parameter_buffer::ParameterBuffer;
use super::pointer::Pointer;
use super::program::{Compiled, PopulateConstants};
use super::properties::Properties;
use super::start::SystemStart;
use super::state::Slot;
use super::tables::Tables;
use crate::gpu::{Bindings, Buffer, Gpu, Kernel, Op, Purpose, bindings};
use crate::scene::SystemView;

pub const POPULATE_PASS: &str = "populate";

pub struct System {
    pub state: SystemState,
    pub compiled: Compiled,
    /// Whether its event records may hold stamps of steps that are still to come.
    pub has_stale_events: bool,
}

bindings! {
    /// What a system's kernels write besides its particles.
    #[derive(Clone)]
    pub struct Outputs {
        limit_counts: Buffer<LimitCounts>,
        waiting_count: Buffer<u32>,
        events: Buffer<Event>,
    }
}

impl Outputs {
    /// It keeps the counters of the outputs before it, if there were any.
    pub fn new(gpu: &Arc<Gpu>, before: Option<&Self>, events: Buffer<Event>) -> Result<Self> {
        Ok(match before {
            Some(before) => Self {
                events,
                ..before.clone()
            },
            None => Self {
                limit_counts: Buffer::new(gpu, "limit counts", Purpose::Other, 1)?,
                waiting_count: Buffer::new(gpu, "waiting count", Purpose::Other, 1)?,
                events,
            },
        })
    }
}

/// All of a system but its kernels. A reconfiguration builds a whole new one before it swaps.
#[derive(Clone)]
pub struct SystemState {
    /// The ping-pong pair. The world's ring says which is in front.
    pub slots: [Slot; 2],
    /// As it stands at the front slot.
    pub clock: SystemClock,
    /// Its steps in each of the world's.
    pub substeps: u32,
    /// Changes whenever its particles start again or change in number.
    pub generation: u64,
    pub properties: Properties,
    pub load: Load,
    pub start: SystemStart,
    pub files: FileData,
    pub parameters: ParameterBuffer,
    pub outputs: Outputs,
}

/// What the world tells a system about a batch.
#[derive(Clone, Copy)]
pub struct BatchInputs<'a> {
    pub system: SystemView<'a>,
    pub meshes: &'a Meshes,
    /// The index of the slot that the batch reads.
    pub front: usize,
    pub origin: DVec3,
    /// `None` without a window.
    pub pointer: Option<Pointer>,
    pub max_work_per_op: f64,
    /// The rigid bodies that its kernels see, and their steps in one of the world's.
    pub bodies: Option<&'a BodySlot>,
    pub body_substeps: u32,
}

/// Which particles survive when a system is populated again.
pub struct Survivors<'a> {
    /// Where they are now. It is empty when there are none.
    pub slot: &'a Slot,
    /// A bit for each emitter whose particles are born again all the same.
    pub renewed_emitters: u32,
}

impl SystemState {
    pub fn encoder_context<'a>(&'a self, inputs: BatchInputs<'a>) -> EncoderContext<'a> {
        let ranges = &self.files.point_ranges;
        let mut shared = vec![
            &self.files.buffers as &dyn Bindings,
            &self.outputs,
            inputs.meshes,
        ];
        shared.extend(inputs.bodies.map(|bodies| bodies as &dyn Bindings));
        EncoderContext {
            tables: Tables::new(
                inputs.system,
                &self.properties,
                &self.load,
                ranges,
                inputs.meshes,
                inputs.origin,
                inputs.pointer,
            )
            .with_morph_shapes(&self.files.morph_shapes),
            parameters: &self.parameters,
            front: &self.slots[inputs.front],
            back: &self.slots[1 - inputs.front],
            shared,
            max_work_per_op: inputs.max_work_per_op,
        }
    }

    /// Ops that see the tables of `next_step`, but take no step.
    pub fn record_before(
        &self,
        context: &EncoderContext,
        next_step: Substep,
        record: impl FnOnce(&mut StepEncoder),
    ) -> Vec<Op> {
        let run = Run {
            steps: &[next_step],
            resumes: false,
            measures: false,
        };
        let mut encoder = StepEncoder::new(context, &mut self.clock.clone(), run);
        record(&mut encoder);
        encoder.take_ops().map(|weighted| weighted.op).collect()
    }

    /// The ops that fill the back slot from the survivors and the emitters,
    /// just before `next_step`.
    pub fn populate(
        &self,
        kernel: &Kernel<PopulateConstants>,
        inputs: BatchInputs,
        survivors: Survivors,
        next_step: Substep,
    ) -> Vec<Op> {
        let context = EncoderContext {
            front: survivors.slot,
            ..self.encoder_context(inputs)
        };
        self.record_before(&context, next_step, |encoder| {
            for op in survivors
                .slot
                .copy_attributes_to(context.back, POPULATE_PASS)
            {
                encoder.push(op);
            }
            for (index, chunk) in context.back.chunks.iter().enumerate() {
                let constants = PopulateConstants {
                    count: chunk.len(),
                    first_id: chunk.first_id,
                    kept_count: survivors.slot.count(),
                    renewed_emitters: survivors.renewed_emitters,
                    forces: encoder.forces,
                };
                let op = encoder
                    .bind_chunk(kernel, index, &[])
                    .over(chunk.len(), &constants);
                encoder.push(op.named(POPULATE_PASS).independent(index > 0));
            }
        })
    }
}
