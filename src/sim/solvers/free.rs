//! Particles that feel the forces but not each other. All the steps of a run are one dispatch.

use anyhow::Result;

use crate::gpu::{Kernel, shader_struct};
use crate::scene::params::{Attractor, ForceKind};
use crate::scene::{Block, SystemView};
use crate::sim::encoder::{ParticlePass, StepEncoder};
use crate::sim::forces::PushedForces;
use crate::sim::load::Load;
use crate::sim::load::orbits::Clump;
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
        Properties {
            feels_liquid: true,
            ..Default::default()
        }
    }

    fn stable_step(system: SystemView, load: &Load) -> StableStep {
        /// Satellites this far out lose the motion of a short step to rounding.
        const WIDE_ORBIT: f64 = 1e4;
        let is_far_from = |force: &Block| {
            let is_far = |clump: &Clump| {
                let distance = clump.position.distance(force.get(Attractor::POSITION));
                distance.max(clump.radius) > WIDE_ORBIT
            };
            ForceKind::of(force) == ForceKind::Attractor && load.clumps.iter().all(is_far)
        };
        if load.longest_step.is_finite() && system.forces().any(is_far_from) {
            return StableStep::Preferred(load.longest_step);
        }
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
        // One pass takes all the rows.
        encoder.begin_row(encoder.row_count() - 1);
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
