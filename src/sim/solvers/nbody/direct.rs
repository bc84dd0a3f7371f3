//! The sum over all pairs. `shaders/sim/solvers/nbody/direct.wgsl` has the method.

use anyhow::Result;

use super::GROUP;
use crate::gpu::{Bindings, Kernel, shader_struct};
use crate::sim::encoder::StepEncoder;
use crate::sim::solver::SolverContext;

/// Each body's field is summed in this many parts.
pub const PARTS: u32 = 8;
const BODIES_A_THREAD: u32 = 4;
/// The most sources that a workgroup takes in one dispatch.
const MAX_SPAN: u32 = 1 << 15;

shader_struct! {
    struct DirectConstants {
        first_job: u32,
        end_job: u32,
        round: u32,
        row: u32,
    }
}

/// The sources that one workgroup takes in one round.
pub fn span(count: u32) -> u32 {
    let rounds = count.div_ceil(PARTS * MAX_SPAN);
    count.div_ceil(PARTS * rounds).next_multiple_of(GROUP)
}

pub struct DirectSum {
    forces_only: Kernel<DirectConstants>,
    with_potential: Kernel<DirectConstants>,
}

impl DirectSum {
    pub fn new(context: &SolverContext) -> Result<Self> {
        Ok(Self {
            forces_only: context.module.kernel("direct_sum")?,
            with_potential: context.module.kernel("direct_sum_with_potential")?,
        })
    }

    pub fn record(
        &self,
        encoder: &mut StepEncoder,
        bodies: &dyn Bindings,
        row: u32,
        with_potential: bool,
    ) {
        let (kernel, name) = if with_potential {
            (&self.with_potential, "direct sum, potential")
        } else {
            (&self.forces_only, "direct sum")
        };
        let kernel = encoder.bind(kernel, &[bodies]);
        let count = encoder.system.count();
        let jobs = count.div_ceil(GROUP * BODIES_A_THREAD) * PARTS;
        let rounds = count.div_ceil(PARTS * span(count));
        let work_a_job = f64::from(count) / f64::from(jobs * rounds);
        let jobs_an_op = (encoder.max_work_per_op / work_a_job).clamp(2.0, jobs.into()) as u32;
        for round in 0..rounds {
            for first_job in (0..jobs).step_by(jobs_an_op as usize) {
                let end_job = jobs.min(first_job + jobs_an_op);
                let constants = DirectConstants {
                    first_job,
                    end_job,
                    round,
                    row,
                };
                let op = kernel.over_groups(end_job - first_job, &constants);
                let work = work_a_job * f64::from(end_job - first_job);
                encoder.push_work(op.named(name).independent(first_job > 0), work);
            }
        }
    }
}
