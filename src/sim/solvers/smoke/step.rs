//! The passes of one step of smoke. `shaders/sim/solvers/smoke` has their kernels.

use anyhow::Result;
use glam::Vec3;

use super::Smoke;
use crate::gpu::{Bindings, BoundKernel, Kernel, Module, Op, shader_struct};
use crate::scene::params;
use crate::sim::encoder::StepEncoder;
use crate::sim::forces::PushedForces;
use crate::sim::load;

const ADVECT_PASS: &str = "advect air";
const EMIT_PASS: &str = "emit into air";
/// The parts of a step's time that the long passes take, by which a slow step is sliced.
const ADVECTION_WORK: f64 = 0.3;
const PRESSURE_WORK: f64 = 0.5;
const PARTICLE_WORK: f64 = 0.2;

shader_struct! {
    struct NodeConstants {
        row: u32,
    }
}

shader_struct! {
    struct ForceConstants {
        gravity: Vec3,
        row: u32,
        forces: PushedForces,
    }
}

shader_struct! {
    struct EmissionConstants {
        count: u32,
        first_id: u32,
        row: u32,
        are_claims_made: u32,
    }
}

shader_struct! {
    struct CarryConstants {
        count: u32,
        first_id: u32,
        row: u32,
        _padding: u32,
        forces: PushedForces,
    }
}

pub struct Kernels {
    publish_air: Kernel<()>,
    find_curl: Kernel<()>,
    push_air: Kernel<ForceConstants>,
    advect: Kernel<()>,
    correct_advection: Kernel<NodeConstants>,
    emit_into_air: Kernel<EmissionConstants>,
    find_divergence: Kernel<NodeConstants>,
    project: Kernel<NodeConstants>,
    carry_particles: Kernel<CarryConstants>,
}

impl Kernels {
    pub fn new(module: &Module) -> Result<Self> {
        Ok(Self {
            publish_air: module.kernel("publish_air")?,
            find_curl: module.kernel("find_curl")?,
            push_air: module.kernel("push_air")?,
            advect: module.kernel("advect")?,
            correct_advection: module.kernel("correct_advection")?,
            emit_into_air: module.kernel("emit_into_air")?,
            find_divergence: module.kernel("find_divergence")?,
            project: module.kernel("project")?,
            carry_particles: module.kernel("carry_particles")?,
        })
    }
}

/// The kernels, bound for one run of steps. Those that are the same in every step are ops already.
pub struct Passes {
    node_threads: u32,
    cell_threads: u32,
    publish_air: Op,
    find_curl: Op,
    push_air: BoundKernel<ForceConstants>,
    advect: Op,
    correct_advection: BoundKernel<NodeConstants>,
    clear_claims: Op,
    /// For each chunk.
    emit_into_air: Vec<BoundKernel<EmissionConstants>>,
    find_divergence: BoundKernel<NodeConstants>,
    solve_pressure: Vec<Op>,
    project: BoundKernel<NodeConstants>,
    /// For each chunk.
    carry_particles: Vec<BoundKernel<CarryConstants>>,
}

impl Passes {
    pub fn new(smoke: &Smoke, encoder: &StepEncoder) -> Self {
        let Smoke { shape, kernels, .. } = smoke;
        let own: &[&dyn Bindings] = &[&smoke.scratch, &smoke.field, &smoke.pressure.buffers];
        let node_threads = shape.threads_over(shape.nodes());
        let cell_threads = shape.threads_over(shape.cells);
        let whole = |kernel, threads| encoder.bind(kernel, own).over(threads, &());
        let chunks = 0..encoder.back.chunks.len();
        let iterations = encoder.system.model.get(params::Smoke::ITERATIONS);
        let tiles = shape.tile_layout();
        Self {
            node_threads,
            cell_threads,
            publish_air: whole(&kernels.publish_air, node_threads).named("publish air"),
            find_curl: whole(&kernels.find_curl, cell_threads).named("push air"),
            push_air: encoder.bind(&kernels.push_air, own),
            advect: whole(&kernels.advect, node_threads).named(ADVECT_PASS),
            correct_advection: encoder.bind(&kernels.correct_advection, own),
            clear_claims: Op::fill(EMIT_PASS, &smoke.scratch.claims, 0),
            emit_into_air: (chunks.clone())
                .map(|chunk| encoder.bind_chunk(&kernels.emit_into_air, chunk, own))
                .collect(),
            find_divergence: encoder.bind(&kernels.find_divergence, own),
            solve_pressure: (smoke.pressure).solve(&smoke.tiles.buffers, &tiles, iterations, None),
            project: encoder.bind(&kernels.project, own),
            carry_particles: chunks
                .map(|chunk| encoder.bind_chunk(&kernels.carry_particles, chunk, own))
                .collect(),
        }
    }

    pub fn publish(&self, encoder: &mut StepEncoder) {
        encoder.push(self.publish_air.clone());
    }

    pub fn step(&self, encoder: &mut StepEncoder, row: u32) {
        self.push_and_advect(encoder, row);
        self.emit(encoder, row);
        self.project(encoder, row);
        self.publish(encoder);
        self.carry(encoder, row);
    }

    fn push_and_advect(&self, encoder: &mut StepEncoder, row: u32) {
        let constants = ForceConstants {
            gravity: load::gravity_at(encoder.system, encoder.time_of(row)).as_vec3(),
            row,
            forces: encoder.forces,
        };
        let push = self.push_air.over(self.cell_threads, &constants);
        let correct = (self.correct_advection).over(self.node_threads, &NodeConstants { row });
        let ops = [
            self.find_curl.clone(),
            push.named("push air"),
            self.advect.clone(),
            correct.named(ADVECT_PASS),
        ];
        push_sharing(encoder, &ops, ADVECTION_WORK);
    }

    fn emit(&self, encoder: &mut StepEncoder, row: u32) {
        encoder.push(self.clear_claims.clone());
        for are_claims_made in [0, 1] {
            for (chunk, kernel) in encoder.back.chunks.iter().zip(&self.emit_into_air) {
                let constants = EmissionConstants {
                    count: chunk.len(),
                    first_id: chunk.first_id,
                    row,
                    are_claims_made,
                };
                encoder.push(kernel.over(chunk.len(), &constants).named(EMIT_PASS));
            }
        }
    }

    fn project(&self, encoder: &mut StepEncoder, row: u32) {
        let constants = NodeConstants { row };
        let divergence = self.find_divergence.over(self.cell_threads, &constants);
        encoder.push(divergence.named("find divergence"));
        push_sharing(encoder, &self.solve_pressure, PRESSURE_WORK);
        encoder.push(self.project.over(self.node_threads, &constants));
    }

    fn carry(&self, encoder: &mut StepEncoder, row: u32) {
        for (chunk, kernel) in encoder.back.chunks.iter().zip(&self.carry_particles) {
            let constants = CarryConstants {
                count: chunk.len(),
                first_id: chunk.first_id,
                row,
                _padding: 0,
                forces: encoder.forces,
            };
            let op = kernel
                .over(chunk.len(), &constants)
                .named("carry particles");
            encoder.push_work(op, PARTICLE_WORK * f64::from(chunk.len()));
        }
    }
}

/// Adds ops that together take a part of a step's time.
fn push_sharing(encoder: &mut StepEncoder, ops: &[Op], part: f64) {
    let work = part * f64::from(encoder.back.count()) / ops.len() as f64;
    for op in ops {
        encoder.push_work(op.clone(), work);
    }
}
