//! The tiles of a sparse grid, on all its multigrid levels. `shaders/sim/parts/tiles` has the method.

use std::sync::Arc;

use anyhow::Result;
use glam::IVec3;

use super::scan::PrefixSum;
use crate::gpu::{Buffer, Gpu, Kernel, Module, Op, Purpose, bindings, shader_struct};

pub const TILE_CELLS: u32 = 512;
/// Only the GPU knows how many tiles are active, so at most this many workgroups take them in turn.
/// The shaders have the same number.
pub const MAX_TILE_GROUPS: u32 = 1024;
/// The tiles that a grid may span. The table has an entry for each, active or not.
pub const MAX_GRID_TILES: i64 = 1 << 22;
/// Pressure needs a coarser level even for a grid of one tile.
const MIN_LEVELS: u32 = 2;
pub const MAX_LEVELS: u32 = 16;
const LINK_PASS: &str = "link tiles";

pub fn tile_size(is_flat: bool) -> IVec3 {
    if is_flat {
        IVec3::new(32, 1, 16)
    } else {
        IVec3::splat(8)
    }
}

shader_struct! {
    pub struct Tile {
        origin: IVec3,
        parent: u32,
        children: [u32; 8],
        neighbours: [u32; 28],
    }
}

shader_struct! {
    /// The shape of the table, which has an entry for every tile that there could be.
    pub struct TileLayout {
        size: IVec3,
        level_count: u32,
        finest_start: u32,
        table_length: u32,
        capacity: u32,
        padding: u32,
    }
}

fn level_size(finest: IVec3, level: u32) -> IVec3 {
    (finest + (1 << level) - 1) >> level
}

fn tile_count(size: IVec3) -> u32 {
    u32::try_from(size.as_i64vec3().element_product()).unwrap_or(u32::MAX)
}

/// The levels that it takes to bring a length of `cells` on the finest down to `coarsest_cells`.
pub fn levels_for(cells: f64, coarsest_cells: f64) -> u32 {
    let halvings = (cells / coarsest_cells).log2().ceil() as u32;
    halvings.saturating_add(1).clamp(MIN_LEVELS, MAX_LEVELS)
}

impl TileLayout {
    /// `size` counts the finest level's tiles.
    pub fn new(size: IVec3, level_count: u32) -> Self {
        let coarse_levels = (1..level_count).map(|level| tile_count(level_size(size, level)));
        let finest_start = coarse_levels.fold(0, u32::saturating_add);
        let table_length = finest_start.saturating_add(tile_count(size));
        Self {
            size,
            level_count,
            finest_start,
            table_length,
            capacity: table_length,
            padding: 0,
        }
    }

    /// The same with a pool that may not hold every tile.
    pub fn with_capacity(self, capacity: u32) -> Self {
        Self { capacity, ..self }
    }

    pub fn finest_tiles(&self) -> u32 {
        tile_count(self.size)
    }

    /// The workgroups for a kernel that works on the tiles of a level.
    pub fn groups(&self, level: u32) -> u32 {
        let tiles = tile_count(level_size(self.size, level));
        tiles.min(self.capacity).min(MAX_TILE_GROUPS)
    }
}

bindings! {
    pub struct TileBuffers {
        tiles: Buffer<Tile>,
        levels: Buffer<[u32; 2]>,
        tile_flags: Buffer<u32>,
        tile_ranks: Buffer<u32>,
    }
}

pub struct TileTable {
    pub buffers: TileBuffers,
    prefix_sum: PrefixSum,
    activate_all: Kernel<TileLayout>,
    link: Kernel<TileLayout>,
}

impl TileTable {
    /// For layouts of up to `table_length` tiles, of which `capacity` can be active.
    pub fn new(gpu: &Arc<Gpu>, is_flat: bool, table_length: u32, capacity: u32) -> Result<Self> {
        let source = format!("const FLAT = {is_flat};\n#include sim/parts/tiles/table");
        let module = Module::new(gpu, 128, &source)?;
        module.check::<Tile>("Tile")?;
        // One more entry gives the total.
        let prefix_sum = PrefixSum::new(gpu, table_length + 1)?;
        Ok(Self {
            buffers: TileBuffers {
                tiles: Buffer::new(gpu, "tiles", Purpose::Solver, capacity as usize)?,
                levels: Buffer::new(gpu, "levels", Purpose::Solver, MAX_LEVELS as usize)?,
                tile_flags: prefix_sum.buffers.counts.clone(),
                tile_ranks: prefix_sum.buffers.starts.clone(),
            },
            prefix_sum,
            activate_all: module.kernel("activate_all_tiles")?,
            link: module.kernel("link_tiles")?,
        })
    }

    /// Takes back every `activate_tile`. A new table needs it once.
    pub fn clear(&self) -> Op {
        Op::fill(LINK_PASS, &self.buffers.tile_flags, 0)
    }

    /// Gives slots to the tiles that have been activated since the last time.
    pub fn link(&self, layout: &TileLayout) -> Vec<Op> {
        let mut ops = self.prefix_sum.ops(layout.table_length + 1).to_vec();
        let link = self.link.bind(&[&self.buffers]);
        ops.push(link.over(layout.table_length, layout));
        ops.into_iter().map(|op| op.named(LINK_PASS)).collect()
    }

    /// For a dense grid: gives every tile a slot, which is its index in the table.
    pub fn link_all(&self, layout: &TileLayout) -> Vec<Op> {
        let activate = self.activate_all.bind(&[&self.buffers]);
        let activate = activate.over(layout.table_length, layout);
        let mut ops = vec![self.clear(), activate.named(LINK_PASS)];
        ops.extend(self.link(layout));
        ops
    }
}
