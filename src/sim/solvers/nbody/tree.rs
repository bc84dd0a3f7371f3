//! The fast multipole method. In `shaders/sim/solvers/nbody/`, `hilbert` orders the bodies, `tree`
//! groups them, and `far_field` and `near_field` find their forces.

use std::ops::Range;

use anyhow::Result;
use glam::{Vec3, Vec4};

use super::GROUP;
use crate::gpu::{Bindings, Buffer, Kernel, Purpose, bindings, shader_struct};
use crate::particle::Uint4;
use crate::sim::encoder::{ParticlePass, StepEncoder};
use crate::sim::parts::sort::RadixSort;
use crate::sim::solver::SolverContext;

pub const MAX_LEVELS: usize = 16;
/// The bodies in a leaf, and the children of a node.
const LEAF: u32 = 8;
const FAN: u32 = 4;
/// The most nodes on the top level, where every cell's search begins.
const MAX_TOP_NODES: u32 = 256;
/// A cell has about 300 near nodes. One that has more than its list holds takes a slower path.
const MAX_NEAR_LIST_LENGTH: u64 = 1024;
/// The far field's part of a step's time. The near field has the rest.
const FAR_FIELD_WORK: f64 = 0.3;
/// A body is read, and a key written.
const KEY_PASS_BYTES: u64 = 32;

shader_struct! {
    struct KeyConstants {
        first: u32,
        end: u32,
    }
}

shader_struct! {
    struct ReorderConstants {
        padded_count: u32,
    }
}

shader_struct! {
    struct BuildConstants {
        level: u32,
        node_count: u32,
    }
}

shader_struct! {
    struct CellConstants {
        first: u32,
        end: u32,
        row: u32,
    }
}

shader_struct! {
    /// What the far field leaves for each workgroup of bodies.
    struct Cell {
        expansion: [Vec4; 11],
        centre: Vec3,
        radius: f32,
        allowed_error: f32,
        near_count: u32,
        _padding: [u32; 2],
    }
}

bindings! {
    struct TreeBuffers {
        key_bounds: Buffer<Vec4>,
        keys: Buffer<Uint4>,
        ordered: Buffer<Vec4>,
        multipoles: Buffer<Vec4>,
        boxes: Buffer<Vec4>,
        cells: Buffer<Cell>,
        near_lists: Buffer<u32>,
    }
}

#[derive(Clone, Copy)]
pub struct Level {
    pub first_node: u32,
    pub node_count: u32,
}

impl Level {
    /// Its nodes, padded to whole families with at least one empty node.
    fn padded_count(self) -> u32 {
        (self.node_count + 1).next_multiple_of(FAN)
    }
}

/// From the leaves up.
pub fn levels(body_count: u32) -> Vec<Level> {
    let leaves = Level {
        first_node: 0,
        node_count: body_count.div_ceil(LEAF),
    };
    let parents = |level: &Level| {
        (level.node_count > MAX_TOP_NODES).then(|| Level {
            first_node: level.first_node + level.padded_count(),
            node_count: level.node_count.div_ceil(FAN),
        })
    };
    std::iter::successors(Some(leaves), parents).collect()
}

/// A multiple of four. The lists are shorter where they would pass the device's binding range, so
/// that they never limit the count. A cell's bodies fit that range in 2 KiB, so its list has at least
/// 512 entries, which is room for the top level.
pub fn near_list_length(context: &SolverContext) -> u32 {
    let entries = context.gpu.adapter.limits.binding_range / size_of::<u32>() as u64;
    let cell_count = u64::from(context.count.div_ceil(GROUP));
    (entries / cell_count / 4 * 4).min(MAX_NEAR_LIST_LENGTH) as u32
}

pub struct Tree {
    sample_bounds: Kernel<()>,
    hilbert_keys: Kernel<KeyConstants>,
    reorder_bodies: Kernel<ReorderConstants>,
    build_level: Kernel<BuildConstants>,
    far_field: Kernel<CellConstants>,
    near_field: Kernel<CellConstants>,
    near_field_with_potential: Kernel<CellConstants>,
    sort: RadixSort,
    buffers: TreeBuffers,
    levels: Vec<Level>,
}

impl Tree {
    pub fn new(context: &SolverContext) -> Result<Self> {
        let SolverContext {
            gpu, module, count, ..
        } = *context;
        module.check::<Cell>("Cell")?;
        let cell_count = count.div_ceil(GROUP) as usize;
        let levels = levels(count);
        let nodes: u32 = levels.iter().map(|level| level.padded_count()).sum();
        let buffer = |name, len: u32| Buffer::new(gpu, name, Purpose::Solver, len as usize);
        let sort = RadixSort::new(gpu, count)?;
        Ok(Self {
            sample_bounds: module.kernel("sample_bounds")?,
            hilbert_keys: module.kernel("hilbert_keys")?,
            reorder_bodies: module.kernel("reorder_bodies")?,
            build_level: module.kernel("build_level")?,
            far_field: module.kernel("far_field")?,
            near_field: module.kernel("near_field")?,
            near_field_with_potential: module.kernel("near_field_with_potential")?,
            buffers: TreeBuffers {
                key_bounds: buffer("key bounds", 1)?,
                keys: sort.items.clone(),
                ordered: buffer("ordered bodies", count.next_multiple_of(LEAF))?,
                multipoles: buffer("multipoles", 3 * nodes)?,
                boxes: buffer("node boxes", 2 * nodes)?,
                cells: Buffer::new(gpu, "cells", Purpose::Solver, cell_count)?,
                near_lists: Buffer::new(
                    gpu,
                    "near lists",
                    Purpose::Solver,
                    cell_count * near_list_length(context) as usize,
                )?,
            },
            sort,
            levels,
        })
    }

    pub fn record(
        &self,
        encoder: &mut StepEncoder,
        bodies: &dyn Bindings,
        row: u32,
        with_potential: bool,
    ) {
        let buffers = [bodies, &self.buffers];
        let sample_bounds = encoder.bind(&self.sample_bounds, &buffers);
        encoder.push(sample_bounds.over_groups(1, &()).named("sample bounds"));

        let hilbert_keys = encoder.bind(&self.hilbert_keys, &buffers);
        let pass = ParticlePass {
            bytes: KEY_PASS_BYTES,
            ..ParticlePass::named("hilbert keys")
        };
        encoder.dispatch(&hilbert_keys, pass, |slots| KeyConstants {
            first: slots.start,
            end: slots.end,
        });
        for op in self.sort.ops() {
            encoder.push(op);
        }
        let reorder = encoder.bind(&self.reorder_bodies, &buffers);
        let padded_count = self.buffers.ordered.len() as u32;
        encoder.push(
            reorder
                .over(padded_count, &ReorderConstants { padded_count })
                .named("reorder bodies"),
        );

        let build_level = encoder.bind(&self.build_level, &buffers);
        for (index, level) in self.levels.iter().enumerate() {
            let node_count = level.padded_count();
            let constants = BuildConstants {
                level: index as u32,
                node_count,
            };
            encoder.push(build_level.over(node_count, &constants).named("build tree"));
        }

        let cell_constants = |slots: Range<u32>| CellConstants {
            first: slots.start,
            end: slots.end,
            row,
        };
        let far_field = encoder.bind(&self.far_field, &buffers);
        let pass = ParticlePass {
            work: FAR_FIELD_WORK,
            ..ParticlePass::named("far field")
        };
        encoder.dispatch(&far_field, pass, cell_constants);

        let (near_field, name) = if with_potential {
            (&self.near_field_with_potential, "tree walk, potential")
        } else {
            (&self.near_field, "tree walk")
        };
        let near_field = encoder.bind(near_field, &buffers);
        let pass = ParticlePass {
            work: 1.0 - FAR_FIELD_WORK,
            ..ParticlePass::named(name)
        };
        encoder.dispatch(&near_field, pass, cell_constants);
    }
}

#[cfg(test)]
mod tests {
    use glam::DVec3;

    use super::*;
    use crate::gpu::{Module, QueueId};
    use crate::testing;

    /// Takes a dumbbell's field to a point by M2L and L2P. The dumbbell and the point's offset are
    /// half as long for the second thread.
    const SOURCE: &str = "
        #include sim/solvers/nbody/local_expansion
        var<storage> vectors: array<vec4f>;
        var<storage, read_write> fields: array<vec4f>;

        @compute @workgroup_size(2)
        fn expand(thread: Thread) {
            let scale = 1.0 / f32(thread.local + 1u);
            let centre = vectors[0].xyz;
            let arm = vectors[1].xyz * scale;
            let offset = vectors[2].xyz * scale;
            let source = Multipole(centre, 1.0, arm * arm, arm * arm.yzx, length(arm), 0.0);
            var expansion: LocalExpansion;
            add_multipole(&expansion, 0.3, source, centre, vectors[0].w);
            fields[thread.local] = local_field(expansion, 0.3, offset);
        }";

    /// A wrong coefficient would leave an error of a lower order.
    #[test]
    fn a_local_expansion_converges_at_the_fourth_order() {
        const SOFTENING2: f64 = 0.09;
        let gpu = testing::gpu();
        let source: Vec<_> = SOURCE.lines().map(str::trim).collect();
        let module = Module::new(&gpu, GROUP, &source.join("\n")).unwrap();
        let expand: Kernel<()> = module.kernel("expand").unwrap();
        let vectors = Buffer::<Vec4>::new(&gpu, "vectors", Purpose::Solver, 3).unwrap();
        let fields = Buffer::<Vec4>::new(&gpu, "fields", Purpose::Solver, 2).unwrap();
        let expand = expand.bind(&[&("vectors", &vectors), &("fields", &fields)]);

        let mut directions = testing::points(5).map(DVec3::normalize);
        let mut force_errors = [0.0; 2];
        let mut potential_errors = [0.0; 2];
        for _ in 0..16 {
            let [centre, arm, offset] =
                [1.0, 0.1, 0.16].map(|length| length * directions.next().unwrap());
            let packed = [centre, arm, offset].map(|vector| vector.extend(SOFTENING2).as_vec4());
            let uploaded = gpu.upload(&vectors, &packed).unwrap();
            let ops = [expand.over_groups(1, &())];
            let done = gpu.submit(QueueId::Compute, &ops, &[uploaded]).unwrap();
            let found = gpu.read(&fields, done).unwrap();
            for (index, scale) in [1.0, 0.5].into_iter().enumerate() {
                let mut error = found[index].as_dvec4();
                for end in [-arm, arm] {
                    let towards = centre + scale * (end - offset);
                    let inverse = (towards.length_squared() + SOFTENING2).sqrt().recip();
                    error -= 0.5 * (towards * inverse.powi(3)).extend(inverse);
                }
                force_errors[index] += error.truncate().length();
                potential_errors[index] += error.w.abs();
            }
        }
        println!("force errors {force_errors:?}, potential errors {potential_errors:?}");
        assert!(force_errors[0] > 15.0 * force_errors[1]);
        assert!(potential_errors[0] > 24.0 * potential_errors[1]);
    }
}
