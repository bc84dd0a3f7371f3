//! A carrier for tests, whose liquid is known everywhere. It takes the place of free particles in a
//! system of its name, and is also the shortest example of publishing bricks.
//!
//! The liquid fills the cube from -1 to 1 up to the level 0. It flows along x as fast as the
//! system's first particle does, times one plus its depth.

use anyhow::Result;
use glam::{DVec3, UVec3};

use super::free::Free;
use crate::gpu::Kernel;
use crate::scene::SystemView;
use crate::sim::carrier::{Carrier, CarrierField, Fluid};
use crate::sim::encoder::StepEncoder;
use crate::sim::load::Load;
use crate::sim::properties::{Properties, StableStep};
use crate::sim::solver::{Solver, SolverContext};

pub const SYSTEM_NAME: &str = "Stream";
pub const SHADER: &str = "
#include sim/solvers/free
#include sim/parts/carrier_field

const CELLS = vec3u(32u, select(32u, 1u, FLAT), 32u);
const TILES = CELLS / CARRIER_TILE;
const TILE_COUNT = TILES.x * TILES.y * TILES.z;

fn depth_of(cell: vec3i) -> f32 {
    return select(15.5 - f32(cell.y), f32(cell.z) - 15.5, FLAT) / 16.0;
}

@compute @workgroup_size(GROUP)
fn publish(thread: Thread) {
    let index = group_index(thread);
    let tile = place_in_box(index, TILES);
    if tile.y == 3u {
        publish_empty_tile(tile);
        return;
    }
    // Bricks may lie in any order.
    let brick = (index * 5u + 1u) % TILE_COUNT;
    publish_tile(tile, brick);
    for (var texel = thread.local; texel < BRICK_TEXELS; texel += GROUP) {
        let depth = depth_of(cell_of_brick_texel(tile, texel));
        let velocity = vec3f(load_back(0u).velocity.x * (1.0 + depth), 0.0, 0.0);
        publish_liquid(brick, texel, velocity, f32(depth > 0.0));
    }
}";

pub struct Stream {
    particles: Free,
    publish: Kernel<()>,
    field: CarrierField,
}

fn cells(is_flat: bool) -> UVec3 {
    UVec3::new(32, if is_flat { 1 } else { 32 }, 32)
}

impl Solver for Stream {
    fn properties(system: SystemView, _: bool) -> Properties {
        Properties {
            carrier: Some(Carrier {
                fluid: Fluid::Liquid {
                    density: 1000.0,
                    filled_cells: 1.0,
                },
                low: DVec3::NEG_ONE,
                cell_size: DVec3::splat(1.0 / 16.0),
                cells: cells(system.is_flat()),
                open_sides: 0,
            }),
            variant: system.is_flat().into(),
            ..Default::default()
        }
    }

    fn stable_step(_: SystemView, _: &Load) -> StableStep {
        StableStep::Preferred(1.0 / 60.0)
    }

    fn new(context: &SolverContext) -> Result<Self> {
        assert!(context.has_riders);
        let is_flat = context.variant == 1;
        let bricks = if is_flat { 2 } else { 64 };
        Ok(Self {
            particles: Free::new(context)?,
            publish: context.module.kernel("publish")?,
            field: CarrierField::sparse(context.gpu, cells(is_flat), is_flat, bricks)?,
        })
    }

    fn record(&mut self, encoder: &mut StepEncoder) {
        self.particles.record(encoder);
    }

    fn carrier_field(&self) -> Option<&CarrierField> {
        Some(&self.field)
    }

    fn record_carrier_field(&mut self, encoder: &mut StepEncoder) {
        let tiles = self.field.table.size().element_product();
        let publish = encoder.bind(&self.publish, &[&self.field]);
        encoder.push(publish.over_groups(tiles, &()));
    }
}
