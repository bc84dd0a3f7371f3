//! The Barnes-Hut tree. `shaders/sim/solvers/nbody/tree.wgsl` has the method.

use anyhow::Result;
use glam::Vec4;

use crate::gpu::{Bindings, Buffer, Kernel, Purpose, bindings, shader_struct};
use crate::particle::Uint4;
use crate::sim::encoder::{ParticlePass, StepEncoder};
use crate::sim::parts::sort::RadixSort;
use crate::sim::solver::SolverContext;

pub const MAX_LEVELS: usize = 16;
/// The bodies in a leaf, and the children of a node.
const LEAF: u32 = 8;
const FAN: u32 = 4;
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
        row: u32,
    }
}

shader_struct! {
    struct WalkConstants {
        first: u32,
        end: u32,
        row: u32,
    }
}

bindings! {
    struct TreeBuffers {
        key_bounds: Buffer<Vec4>,
        keys: Buffer<Uint4>,
        ordered: Buffer<Vec4>,
        centres: Buffer<Vec4>,
        moments: Buffer<Vec4>,
        boxes: Buffer<Vec4>,
    }
}

#[derive(Clone, Copy)]
pub struct Level {
    pub first_node: u32,
    pub node_count: u32,
}

impl Level {
    /// Its nodes, padded to whole families.
    fn padded_count(self) -> u32 {
        self.node_count.next_multiple_of(FAN)
    }
}

/// From the leaves up to a single family.
pub fn levels(body_count: u32) -> Vec<Level> {
    let leaves = Level {
        first_node: 0,
        node_count: body_count.div_ceil(LEAF),
    };
    let parents = |level: &Level| {
        (level.node_count > FAN).then(|| Level {
            first_node: level.first_node + level.padded_count(),
            node_count: level.node_count.div_ceil(FAN),
        })
    };
    std::iter::successors(Some(leaves), parents).collect()
}

pub struct Tree {
    sample_bounds: Kernel<()>,
    hilbert_keys: Kernel<KeyConstants>,
    reorder_bodies: Kernel<ReorderConstants>,
    build_level: Kernel<BuildConstants>,
    walk: Kernel<WalkConstants>,
    walk_with_potential: Kernel<WalkConstants>,
    sort: RadixSort,
    buffers: TreeBuffers,
    levels: Vec<Level>,
}

impl Tree {
    pub fn new(context: &SolverContext) -> Result<Self> {
        let SolverContext {
            gpu, module, count, ..
        } = *context;
        let levels = levels(count);
        let nodes: u32 = levels.iter().map(|level| level.padded_count()).sum();
        let buffer = |name, len: u32| Buffer::new(gpu, name, Purpose::Solver, len as usize);
        let sort = RadixSort::new(gpu, count)?;
        Ok(Self {
            sample_bounds: module.kernel("sample_bounds")?,
            hilbert_keys: module.kernel("hilbert_keys")?,
            reorder_bodies: module.kernel("reorder_bodies")?,
            build_level: module.kernel("build_level")?,
            walk: module.kernel("tree_walk")?,
            walk_with_potential: module.kernel("tree_walk_with_potential")?,
            buffers: TreeBuffers {
                key_bounds: buffer("key bounds", 1)?,
                keys: sort.items.clone(),
                ordered: buffer("ordered bodies", count.next_multiple_of(LEAF))?,
                centres: buffer("node centres", nodes)?,
                moments: buffer("node moments", 2 * nodes)?,
                boxes: buffer("node boxes", 2 * nodes)?,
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
                row,
            };
            encoder.push(build_level.over(node_count, &constants).named("build tree"));
        }

        let (walk, name) = if with_potential {
            (&self.walk_with_potential, "tree walk, potential")
        } else {
            (&self.walk, "tree walk")
        };
        let walk = encoder.bind(walk, &buffers);
        let pass = ParticlePass {
            work: 1.0,
            ..ParticlePass::named(name)
        };
        encoder.dispatch(&walk, pass, |slots| WalkConstants {
            first: slots.start,
            end: slots.end,
            row,
        });
    }
}
