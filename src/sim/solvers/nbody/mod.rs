//! Self-gravity, by all pairs or by a Barnes-Hut tree.

mod conservation;
mod direct;
mod tree;

use anyhow::Result;
use glam::{UVec4, Vec4};

use self::conservation::Diagnostics;
use self::direct::DirectSum;
use self::tree::Tree;
use crate::gpu::{Buffer, Kernel, Purpose, bindings, shader_struct};
use crate::scene::SystemView;
use crate::scene::params::{self, NbodyMethod};
use crate::shader_params;
use crate::sim::emitters;
use crate::sim::encoder::{ParticlePass, StepEncoder};
use crate::sim::forces::PushedForces;
use crate::sim::properties::{Properties, StableStep, WorkgroupSize};
use crate::sim::solver::{Conservation, Solver, SolverContext, SubmittedBatch};

const DIRECT_VARIANT: u32 = 0;
const TREE_VARIANT: u32 = 1;
/// The counts above which the tree is faster than the direct sum.
const TREE_ABOVE_ON_GPU: u32 = 32_000;
const TREE_ABOVE_ON_SOFTWARE: u32 = 4_000;
/// What the drift and the kick each read and write: a particle twice, and one more vector.
const STREAMED_BYTES: u64 = 80;

shader_struct! {
    struct DriftConstants {
        first: u32,
        end: u32,
        row: u32,
    }
}

shader_struct! {
    struct KickConstants {
        first: u32,
        end: u32,
        row: u32,
        _padding: u32,
        forces: PushedForces,
    }
}

shader_struct! {
    struct Plan {
        tree_levels: [UVec4; tree::MAX_LEVELS],
        level_count: u32,
        parts: u32,
        span: u32,
        _padding: u32,
    }
}

bindings! {
    struct BodyBuffers {
        bodies: Buffer<Vec4>,
        fields: Buffer<Vec4>,
    }
}

enum Method {
    Direct(DirectSum),
    Tree(Box<Tree>),
}

pub struct Nbody {
    drift: Kernel<DriftConstants>,
    kick: Kernel<KickConstants>,
    buffers: BodyBuffers,
    plan: Plan,
    method: Method,
    diagnostics: Diagnostics,
}

/// A fiftieth of the shortest time in which an emitter's bodies would fall together.
fn stable_step(system: SystemView, g: f64) -> f64 {
    let mut shortest = f64::INFINITY;
    for (emitter, share) in system.emitters.iter().zip(emitters::shares(&system)) {
        let gravitational_parameter = g * f64::from(share.particle_mass) * f64::from(share.slots);
        let fall_time =
            (emitter.get(params::Emitter::RADIUS).powi(3) / gravitational_parameter).sqrt();
        if fall_time > 0.0 {
            shortest = shortest.min(fall_time);
        }
    }
    0.02 * shortest
}

/// About a direct sum that would take far too long to be what was meant.
fn slowness_warning(count: u32, software: bool) -> Option<String> {
    let pairs_a_second = if software { 5e8 } else { 5e11 };
    let minutes = f64::from(count).powi(2) / pairs_a_second / 60.0;
    (minutes > 1.0).then(|| {
        let minutes = minutes.ceil();
        format!("one `direct` step of {count} bodies may take {minutes:.0} minutes; set model.method = \"tree\"")
    })
}

/// Has a floor, at which mass over distance cubed stays finite for a node of all the bodies.
fn softening_squared(model: &params::Nbody, heaviest: f32, count: u32) -> f32 {
    let floor = (model.g * f64::from(heaviest) * f64::from(count) / 1e37)
        .powf(2.0 / 3.0)
        .max(1e-24);
    model.softening.powi(2).max(floor) as f32
}

impl Solver for Nbody {
    fn properties(system: SystemView, software: bool) -> Properties {
        let model = params::Nbody::of(&system.model);
        let count = system.count();
        let tree_above = if software {
            TREE_ABOVE_ON_SOFTWARE
        } else {
            TREE_ABOVE_ON_GPU
        };
        let uses_tree = match model.method {
            NbodyMethod::Auto => count > tree_above,
            NbodyMethod::Direct => false,
            NbodyMethod::Tree => true,
        };
        Properties {
            interacts: true,
            stable_step: StableStep::Preferred(stable_step(system, model.g)),
            gravitational_constant: model.g,
            variant: if uses_tree {
                TREE_VARIANT
            } else {
                DIRECT_VARIANT
            },
            workgroup_size: WorkgroupSize::Fixed(direct::GROUP),
            // The direct sum's. The tree takes less.
            scratch_bytes: size_of::<Vec4>() as u64 * u64::from(1 + direct::PARTS),
            estimated_ms: if uses_tree {
                1e-4
            } else {
                1e-8 * f64::from(count)
            },
            measures_conservation: true,
            warning: slowness_warning(count, software).filter(|_| !uses_tree),
            ..Default::default()
        }
    }

    fn new(context: &SolverContext) -> Result<Self> {
        let SolverContext {
            gpu, module, count, ..
        } = *context;
        module.check::<Plan>("Plan")?;
        let uses_tree = context.variant == TREE_VARIANT;
        let parts = if uses_tree { 1 } else { direct::PARTS };
        let levels = tree::levels(count);
        let mut tree_levels = [UVec4::ZERO; tree::MAX_LEVELS];
        for (packed, level) in tree_levels.iter_mut().zip(&levels) {
            *packed = UVec4::new(level.first_node, level.node_count, 0, 0);
        }
        let method = if uses_tree {
            Method::Tree(Box::new(Tree::new(context)?))
        } else {
            Method::Direct(DirectSum::new(context)?)
        };
        Ok(Self {
            drift: module.kernel("drift_bodies")?,
            kick: module.kernel("kick_bodies")?,
            buffers: BodyBuffers {
                bodies: Buffer::new(gpu, "bodies", Purpose::Solver, count as usize)?,
                fields: Buffer::new(
                    gpu,
                    "fields",
                    Purpose::Solver,
                    parts as usize * count as usize,
                )?,
            },
            plan: Plan {
                tree_levels,
                level_count: levels.len() as u32,
                parts,
                span: direct::span(count),
                _padding: 0,
            },
            method,
            diagnostics: Diagnostics::new(context, uses_tree)?,
        })
    }

    fn record(&mut self, encoder: &mut StepEncoder) {
        let count = encoder.system.count();
        let heaviest = encoder.heaviest_mass().max(1.0);
        encoder.add_model(|model, time| {
            let model = params::Nbody::at(model, time);
            shader_params::Nbody {
                softening_squared: softening_squared(&model, heaviest, count),
                ..shader_params::Nbody::new(&model)
            }
        });
        encoder.add_uniform("plan", &self.plan);
        let drift = encoder.bind(&self.drift, &[&self.buffers]);
        let kick = encoder.bind(&self.kick, &[&self.buffers]);
        let streaming = |name| ParticlePass {
            bytes: STREAMED_BYTES,
            ..ParticlePass::named(name)
        };
        let forces = encoder.forces;
        let measures = self.diagnostics.plan(encoder.measures);
        for row in 0..encoder.row_count() {
            let is_measured = measures && row + 1 == encoder.row_count();
            encoder.dispatch(&drift, streaming("drift"), |slots| DriftConstants {
                first: slots.start,
                end: slots.end,
                row,
            });
            match &self.method {
                Method::Direct(direct) => direct.record(encoder, &self.buffers, row, is_measured),
                Method::Tree(tree) => tree.record(encoder, &self.buffers, row, is_measured),
            }
            if is_measured {
                self.diagnostics.record(encoder, &self.buffers, row);
            }
            encoder.dispatch(&kick, streaming("kick"), |slots| KickConstants {
                first: slots.start,
                end: slots.end,
                row,
                _padding: 0,
                forces,
            });
        }
    }

    fn batch_submitted(&mut self, batch: &SubmittedBatch) -> Result<Option<Conservation>> {
        self.diagnostics.poll(batch)
    }
}
