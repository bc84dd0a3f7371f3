//! Particles that feel the forces but not each other. All the steps of a run are one dispatch.

use anyhow::Result;

use crate::gpu::{Kernel, shader_struct};
use crate::scene::SystemView;
use crate::sim::encoder::{ParticlePass, StepEncoder};
use crate::sim::forces::PushedForces;
use crate::sim::load::Load;
use crate::sim::properties::{Properties, StableStep};
use crate::sim::solver::{Solver, SolverContext};

shader_struct! {
    /// All 128 bytes of push constants that Vulkan promises.
    struct IntegrateConstants {
        first: u32,
        end: u32,
        first_id: u32,
        _padding: u32,
        forces: PushedForces,
    }
}

pub struct Free {
    integrate: Kernel<IntegrateConstants>,
}

impl Solver for Free {
    fn properties(_: SystemView, _: bool) -> Properties {
        Properties::default()
    }

    fn stable_step(_: SystemView, _: &Load) -> StableStep {
        StableStep::Preferred(1.0 / 120.0)
    }

    fn new(context: &SolverContext) -> Result<Self> {
        Ok(Self {
            integrate: context.module.kernel("integrate")?,
        })
    }

    fn record(&mut self, encoder: &mut StepEncoder) {
        let forces = encoder.forces;
        let back = encoder.back;
        for (index, chunk) in back.chunks.iter().enumerate() {
            let integrate = encoder.bind_chunk(&self.integrate, index, &[]);
            let pass = ParticlePass {
                name: "integrate",
                chunk: index,
                work: encoder.row_count().into(),
                // Each particle is read once and written once.
                bytes: 2 * back.storage.bytes(),
            };
            encoder.dispatch(&integrate, pass, |slots| IntegrateConstants {
                first: slots.start,
                end: slots.end,
                first_id: chunk.first_id,
                _padding: 0,
                forces,
            });
        }
    }
}
