//! Self-gravity, by all pairs or by the fast multipole method.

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
use crate::scene::params::{self, BoundsKind, NbodyMethod};
use crate::shader_params;
use crate::sim::encoder::{ParticlePass, StepEncoder};
use crate::sim::forces::PushedForces;
use crate::sim::load::{Load, orbits};
use crate::sim::properties::{Properties, StableStep, WorkgroupSize};
use crate::sim::rounded::{short, short_below};
use crate::sim::solver::{Conditions, Conservation, Solver, SolverContext, SubmittedBatch};

/// The direct sum's tiles and the tree's cells have this many bodies. The order of the sums follows
/// them, so it is not tuned.
const GROUP: u32 = 128;
const DIRECT_VARIANT: u32 = 0;
const TREE_VARIANT: u32 = 1;
/// The counts above which the tree is faster than the direct sum.
const TREE_ABOVE_ON_GPU: u32 = 32_000;
const TREE_ABOVE_ON_SOFTWARE: u32 = 4_000;
/// What the drift reads and writes: a particle twice, and one more vector.
const DRIFT_BYTES: u64 = 80;
/// The kick also reads and writes the last acceleration.
const KICK_BYTES: u64 = DRIFT_BYTES + 32;
/// The part of the shortest dynamical time that one step takes.
const STEP_FRACTION: f64 = 0.02;
/// Past this part of it, a step cannot follow the orbits at all.
const MAX_STEP_FRACTION: f64 = 0.5;
/// One frame, in seconds. It is the step where no orbit asks for a shorter one.
const DEFAULT_STEP: f64 = 1.0 / 60.0;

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
        near_list_length: u32,
        parts: u32,
        span: u32,
        inverse_length_unit: f32,
        inverse_mass_unit: f32,
        _padding: [u32; 2],
    }
}

bindings! {
    struct BodyBuffers {
        bodies: Buffer<Vec4>,
        fields: Buffer<Vec4>,
        last_accelerations: Buffer<UVec4>,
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

fn dynamical_time(system: SystemView, load: &Load) -> f64 {
    let g = system.model.peak(params::Nbody::G);
    orbits::shortest_time(&load.clumps, g, system.model.get(params::Nbody::SOFTENING))
}

fn uses_tree(system: SystemView, software: bool) -> bool {
    let tree_above = if software {
        TREE_ABOVE_ON_SOFTWARE
    } else {
        TREE_ABOVE_ON_GPU
    };
    match system.model.get(params::Nbody::METHOD) {
        NbodyMethod::Auto => system.count() > tree_above,
        NbodyMethod::Direct => false,
        NbodyMethod::Tree => true,
    }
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

/// About a few bodies of which two are so close that the softening weakens their pull by 6% or more.
fn softening_warning(system: SystemView, load: &Load) -> Option<String> {
    if load.clumps.iter().any(|clump| clump.is_cloud) {
        return None;
    }
    let mut closest = f64::INFINITY;
    for (index, own) in load.clumps.iter().enumerate() {
        for other in &load.clumps[..index] {
            closest = closest.min(own.position.distance(other.position));
        }
    }
    let is_weakened = closest > 0.0 && closest < 5.0 * system.model.get(params::Nbody::SOFTENING);
    is_weakened.then(|| {
        format!(
            "two bodies are only {} apart, where the softening weakens their pull; \
             set model.softening = {} or less",
            short(closest),
            short_below(0.02 * closest)
        )
    })
}

/// In length units. It has a floor, at which mass over distance cubed stays finite for a node of
/// all the bodies.
fn softening_squared(model: &params::Nbody, load: &Load, count: u32) -> f32 {
    const MAX_MASS_OVER_DISTANCE_CUBED: f64 = 1e37;
    /// Keeps the powers of the inverse distance finite, however light the bodies are.
    const LOWEST_FLOOR: f64 = 1e-24;
    let unit_area = load.length_unit().powi(2);
    let attraction = model.g * load.masses.heaviest * f64::from(count) / unit_area;
    let floor = (attraction / MAX_MASS_OVER_DISTANCE_CUBED)
        .powf(2.0 / 3.0)
        .max(LOWEST_FLOOR);
    (model.softening.powi(2) / unit_area).max(floor) as f32
}

impl Solver for Nbody {
    fn properties(system: SystemView, software: bool) -> Properties {
        let model = params::Nbody::of(&system.model);
        let count = system.count();
        let uses_tree = uses_tree(system, software);
        Properties {
            interacts: true,
            gravitational_constant: model.g,
            variant: if uses_tree {
                TREE_VARIANT
            } else {
                DIRECT_VARIANT
            },
            workgroup_size: WorkgroupSize::Fixed(GROUP),
            // The direct sum's. The tree takes less.
            scratch_bytes: size_of::<Vec4>() as u64 * u64::from(2 + direct::PARTS),
            estimated_ms: if uses_tree {
                1e-4
            } else {
                1e-8 * f64::from(count)
            },
            measures_conservation: true,
            ..Default::default()
        }
    }

    fn stable_step(system: SystemView, load: &Load) -> StableStep {
        let time = dynamical_time(system, load);
        // Bodies that are too fast to be bound must still be followed across the scene.
        let crossing_time = (load.high - load.low).max_element() / load.speed;
        let step = if time.is_finite() {
            (STEP_FRACTION * time).min((STEP_FRACTION * crossing_time).max(DEFAULT_STEP))
        } else {
            DEFAULT_STEP
        };
        StableStep::Preferred(step)
    }

    fn warnings(conditions: &Conditions) -> Vec<String> {
        let Conditions {
            system,
            load,
            dt,
            is_software,
        } = *conditions;
        let mut warnings = Vec::new();
        if !uses_tree(system, is_software) {
            warnings.extend(slowness_warning(system.count(), is_software));
        }
        let time = dynamical_time(system, load);
        if dt > MAX_STEP_FRACTION * time {
            warnings.push(format!(
                "the step is too long for the closest orbits; set time.dt = 0, or to about {}",
                short_below(STEP_FRACTION * time)
            ));
        }
        warnings.extend(softening_warning(system, load));
        if BoundsKind::of(&system.scene.bounds) == BoundsKind::Wrap {
            warnings.push(
                "with bounds.kind = \"wrap\", each body is pulled by the nearest copy of each other, \
                 and not by the further ones"
                    .into(),
            );
        }
        warnings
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
                last_accelerations: Buffer::new(
                    gpu,
                    "last accelerations",
                    Purpose::Solver,
                    count as usize,
                )?,
            },
            plan: Plan {
                tree_levels,
                level_count: levels.len() as u32,
                near_list_length: tree::near_list_length(context),
                parts,
                span: direct::span(count),
                ..bytemuck::Zeroable::zeroed()
            },
            method,
            diagnostics: Diagnostics::new(context, uses_tree)?,
        })
    }

    fn record(&mut self, encoder: &mut StepEncoder) {
        let count = encoder.system.count();
        let load = encoder.load;
        encoder.add_model(|model, time| {
            let model = params::Nbody::at(model, time);
            shader_params::Nbody {
                softening_squared: softening_squared(&model, load, count),
                ..shader_params::Nbody::new(&model)
            }
        });
        let plan = Plan {
            inverse_length_unit: load.length_unit().recip() as f32,
            inverse_mass_unit: load.mass_unit().recip() as f32,
            ..self.plan
        };
        encoder.add_uniform("plan", &plan);
        let drift = encoder.bind(&self.drift, &[&self.buffers]);
        let kick = encoder.bind(&self.kick, &[&self.buffers]);
        let streaming = |name, bytes| ParticlePass {
            bytes,
            ..ParticlePass::named(name)
        };
        let forces = encoder.forces;
        let measures = self.diagnostics.plan(encoder.measures, load);
        for row in 0..encoder.row_count() {
            encoder.begin_row(row);
            let is_measured = measures && row + 1 == encoder.row_count();
            encoder.dispatch(&drift, streaming("drift", DRIFT_BYTES), |slots| {
                DriftConstants {
                    first: slots.start,
                    end: slots.end,
                    row,
                }
            });
            match &self.method {
                Method::Direct(direct) => direct.record(encoder, &self.buffers, row, is_measured),
                Method::Tree(tree) => tree.record(encoder, &self.buffers, row, is_measured),
            }
            if is_measured {
                self.diagnostics.record(encoder, &self.buffers, row);
            }
            encoder.dispatch(&kick, streaming("kick", KICK_BYTES), |slots| {
                KickConstants {
                    first: slots.start,
                    end: slots.end,
                    row,
                    _padding: 0,
                    forces,
                }
            });
        }
    }

    fn batch_submitted(&mut self, batch: &SubmittedBatch) -> Result<Option<Conservation>> {
        self.diagnostics.poll(batch)
    }
}
