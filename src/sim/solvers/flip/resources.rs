//! The liquid's kernels and buffers.

use anyhow::Result;

use super::coupling::{self, BodyPasses};
use super::grid::LiquidGrid;
use crate::gpu::{Bindings, Buffer, Kernel, Purpose, bindings, shader_struct};
use crate::particle::Uint4;
use crate::sim::carrier::CarrierField;
use crate::sim::encoder::StepEncoder;
use crate::sim::forces::PushedForces;
use crate::sim::parts::admission::PlaceConstants;
use crate::sim::parts::pressure::{Channels, PressureSolver};
use crate::sim::parts::tiles::{MAX_LEVELS, TILE_CELLS, TileLayout, TileTable, tile_size};
use crate::sim::solver::SolverContext;
use crate::wgsl;

type PackedSolids = [u32; 3];
type BinCounter = [u32; 2];
type Bin = [u32; 3];
/// Two totals, and one for each class of demand.
const BIN_TOTALS: usize = 2 + 128;

const CELL_BYTES: u64 =
    Channels::Two.cell_bytes() + (size_of::<Uint4>() + size_of::<PackedSolids>()) as u64;
/// For each particle. It is what the rest leaves of 200 bytes.
const POOL_BYTES: u64 = 82;
/// A small scene's liquid spreads further for its size.
const MIN_POOL_TILES: u32 = 96;
pub const SCRATCH_BYTES: u64 = POOL_BYTES + 3 * size_of::<u32>() as u64;

shader_struct! {
    pub struct AdvectConstants {
        first: u32,
        end: u32,
        row: u32,
        has_order: u32,
        forces: PushedForces,
    }
}

shader_struct! {
    pub struct SortConstants {
        first: u32,
        end: u32,
    }
}

shader_struct! {
    pub struct GridConstants {
        row: u32,
    }
}

shader_struct! {
    pub struct ViscosityConstants {
        row: u32,
        share: f32,
    }
}

bindings! {
    pub struct LiquidBuffers {
        slot_words: Buffer<[u32; 2]>,
        sorted_slots: Buffer<u32>,
        bin_counters: Buffer<BinCounter>,
        bins: Buffer<Bin>,
        bin_totals: Buffer<u32>,
        cells: Buffer<Uint4>,
        solids: Buffer<PackedSolids>,
        // The rest lie in the pressure solver's buffers, before a solve or after it.
        x_sums: Buffer<f32>,
        y_sums: Buffer<f32>,
        z_sums: Buffer<f32>,
        volume_sums: Buffer<f32>,
        diffused_cells: Buffer<Uint4>,
        projected: Buffer<Uint4>,
    }
}

pub struct Kernels {
    pub advect: Kernel<AdvectConstants>,
    pub measure_bins: Kernel<GridConstants>,
    pub choose_tiles: Kernel<GridConstants>,
    pub check_tiles: Kernel<GridConstants>,
    pub sort_slots: Kernel<SortConstants>,
    pub clear_sums: Kernel<GridConstants>,
    pub sample_solids: Kernel<GridConstants>,
    pub particles_to_grid: Kernel<GridConstants>,
    pub measure_cells: Kernel<GridConstants>,
    pub diffuse: Kernel<ViscosityConstants>,
    pub build_system: Kernel<GridConstants>,
    pub project: Kernel<GridConstants>,
    pub extrapolate: Kernel<GridConstants>,
    pub grid_to_particles: Kernel<GridConstants>,
}

/// For a system whose newborn wait for room.
pub struct Placement {
    pub place: Kernel<PlaceConstants>,
    pub offer_places: Kernel<GridConstants>,
}

/// For a liquid that other systems ride.
pub struct Publisher {
    pub field: CarrierField,
    table: Kernel<()>,
    bricks: Kernel<()>,
}

pub struct Resources {
    /// The tiles in the pool, of all levels.
    pub capacity: u32,
    pub buffers: LiquidBuffers,
    pub table: TileTable,
    pub pressure: PressureSolver,
    pub kernels: Kernels,
    pub placement: Option<Placement>,
    pub publisher: Option<Publisher>,
    pub coupling: Option<BodyPasses>,
}

impl Kernels {
    fn new(context: &SolverContext) -> Result<Self> {
        let module = context.module;
        let transfers = || {
            wgsl::compile_both(
                || module.kernel("particles_to_grid"),
                || module.kernel("grid_to_particles"),
            )
        };
        let (advect, (particles_to_grid, grid_to_particles)) =
            wgsl::compile_both(|| module.kernel("advect"), transfers)?;
        Ok(Self {
            advect,
            measure_bins: module.kernel("measure_bins")?,
            choose_tiles: module.kernel("choose_tiles")?,
            check_tiles: module.kernel("check_tiles")?,
            sort_slots: module.kernel("sort_slots")?,
            clear_sums: module.kernel("clear_sums")?,
            sample_solids: module.kernel("sample_solids")?,
            particles_to_grid,
            measure_cells: module.kernel("measure_cells")?,
            diffuse: module.kernel("diffuse")?,
            build_system: module.kernel("build_system")?,
            project: module.kernel("project")?,
            extrapolate: module.kernel("extrapolate")?,
            grid_to_particles,
        })
    }
}

/// The tiles that a liquid's memory pays for, if the grid has so many and the device can bind them.
fn pool_capacity(context: &SolverContext, table_length: u32) -> u32 {
    let tile_cells = u64::from(TILE_CELLS);
    let cell_bytes = CELL_BYTES + u64::from(context.has_bodies) * coupling::CELL_BYTES;
    let affordable = u64::from(context.count) * POOL_BYTES / (tile_cells * cell_bytes);
    let binding_range = context.gpu.adapter.limits.binding_range;
    let bindable = binding_range / (tile_cells * size_of::<Uint4>() as u64);
    let capacity = affordable.max(MIN_POOL_TILES.into()).min(bindable);
    table_length.min(capacity as u32)
}

impl Resources {
    pub fn new(context: &SolverContext) -> Result<Self> {
        let SolverContext { gpu, module, .. } = *context;
        module.check::<LiquidGrid>("LiquidGrid")?;
        let is_flat = context.variant != 0;
        let tiles = context.tiles.expect("the liquid's properties have them");
        let table_length = TileLayout::new(tiles, MAX_LEVELS).table_length;
        let capacity = pool_capacity(context, table_length);

        let build_placement = || {
            let build = || {
                Ok(Placement {
                    place: module.kernel("place")?,
                    offer_places: module.kernel("offer_places")?,
                })
            };
            context.admits_births.then(build).transpose()
        };
        let build_pressure = || PressureSolver::new(gpu, is_flat, Channels::Two, capacity);
        let (kernels, (placement, pressure)) = wgsl::compile_both(
            || Kernels::new(context),
            || wgsl::compile_both(build_placement, build_pressure),
        )?;
        let mut publisher = None;
        if context.has_riders {
            let cells = (tiles * tile_size(is_flat)).as_uvec3();
            publisher = Some(Publisher {
                field: CarrierField::sparse(gpu, cells, is_flat, capacity)?,
                table: module.kernel("publish_table")?,
                bricks: module.kernel("publish_bricks")?,
            });
        }

        let count = context.count as usize;
        let bins = tiles.element_product() as usize + 1;
        let cells = capacity as usize * TILE_CELLS as usize;
        let buffers = LiquidBuffers {
            slot_words: Buffer::new(gpu, "slot words", Purpose::Solver, count)?,
            sorted_slots: Buffer::new(gpu, "sorted slots", Purpose::Solver, count)?,
            bin_counters: Buffer::new(gpu, "bin counters", Purpose::Solver, bins)?,
            bins: Buffer::new(gpu, "bins", Purpose::Solver, bins)?,
            bin_totals: Buffer::new(gpu, "bin totals", Purpose::Solver, BIN_TOTALS)?,
            cells: Buffer::new(gpu, "cells", Purpose::Solver, cells)?,
            solids: Buffer::new(gpu, "solids", Purpose::Solver, cells)?,
            x_sums: pressure.buffers.solution.clone(),
            y_sums: pressure.buffers.preconditioned.clone(),
            z_sums: pressure.buffers.even_directions.clone(),
            volume_sums: pressure.buffers.odd_directions.clone(),
            diffused_cells: pressure.buffers.stencils.clone(),
            projected: pressure.buffers.stencils.clone(),
        };
        Ok(Self {
            capacity,
            buffers,
            table: TileTable::new(gpu, is_flat, table_length, capacity)?,
            pressure,
            kernels,
            placement,
            publisher,
            coupling: context
                .has_bodies
                .then(|| BodyPasses::new(context, capacity))
                .transpose()?,
        })
    }

    /// All that the liquid's kernels may bind, besides the system's own.
    pub fn bindings(&self) -> [&dyn Bindings; 3] {
        [&self.buffers, &self.table.buffers, &self.pressure.buffers]
    }

    /// Fills the volumes that riders sample, from the step that has just been recorded.
    pub fn publish(&self, encoder: &mut StepEncoder, layout: &TileLayout) {
        const PASS: &str = "publish liquid";
        let Some(publisher) = &self.publisher else {
            return;
        };
        let own = [&self.bindings()[..], &[&publisher.field]].concat();
        let table = encoder.bind(&publisher.table, &own);
        let bricks = encoder.bind(&publisher.bricks, &own);
        encoder.push(table.over(layout.finest_tiles(), &()).named(PASS));
        let bricks = bricks.over_persistent_groups(layout.groups(0), &());
        encoder.push(bricks.named(PASS));
    }
}
