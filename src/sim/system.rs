//! One running particle system: its two slots, its solver and its buffers.

use std::sync::Arc;

use anyhow::Result;
use glam::DVec3;

use super::clock::{Substep, SystemClock};
use super::encoder::{EncoderContext, Run, StepEncoder};
use super::events::Event;
use super::import::FileData;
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
        non_finite_count: Buffer<u32>,
        events: Buffer<Event>,
    }
}

impl Outputs {
    pub fn new_counter(gpu: &Arc<Gpu>) -> Result<Buffer<u32>> {
        Buffer::new(gpu, "non-finite count", Purpose::Other, 1)
    }
}

/// All of a system but its kernels. A reconfiguration builds a whole new one before it swaps.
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
    pub start: SystemStart,
    pub files: FileData,
    pub parameters: ParameterBuffer,
    pub outputs: Outputs,
}

/// What the world tells a system about a batch.
#[derive(Clone, Copy)]
pub struct BatchInputs<'a> {
    pub system: SystemView<'a>,
    /// The index of the slot that the batch reads.
    pub front: usize,
    pub origin: DVec3,
    pub pointer: Pointer,
    pub max_work_per_op: f64,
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
        EncoderContext {
            tables: Tables::new(
                inputs.system,
                &self.properties,
                ranges,
                inputs.origin,
                inputs.pointer,
            ),
            parameters: &self.parameters,
            front: &self.slots[inputs.front],
            back: &self.slots[1 - inputs.front],
            shared: vec![&self.files.buffers as &dyn Bindings, &self.outputs],
            heaviest_import: self.files.heaviest,
            max_work_per_op: inputs.max_work_per_op,
        }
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
        let run = Run {
            steps: &[next_step],
            resumes: false,
            measures: false,
        };
        let mut encoder = StepEncoder::new(&context, &mut self.clock.clone(), run);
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
        encoder.take_ops().map(|weighted| weighted.op).collect()
    }
}
