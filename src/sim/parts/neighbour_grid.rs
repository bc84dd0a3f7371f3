//! Fixed-radius neighbour search on a uniform grid, and the step that is built on it.
//! `neighbour_grid.wgsl` and `neighbour_step.wgsl` in `shaders/sim/parts` have the method.

use anyhow::Result;
use glam::{DVec3, UVec3, Vec3, Vec4};

use super::admission::{self, PlaceConstants};
use super::scan::PrefixSum;
use crate::gpu::{
    Bindings, BoundKernel, Buffer, Kernel, Module, Op, Purpose, bindings, shader_struct,
};
use crate::particle::Uint4;
use crate::scene::SystemView;
use crate::scene::params::BoundsKind;
use crate::sim::encoder::{ParticlePass, StepEncoder};
use crate::sim::forces::PushedForces;
use crate::sim::properties::{Properties, WorkgroupSize};
use crate::sim::solver::SolverContext;
use crate::wgsl;

/// Entries past the last particle, for the searches that load ahead.
pub const PADDING: usize = 3;
const CELLS_PER_PARTICLE: u32 = 2;
const MIN_CELLS: u32 = 4096;
/// Two pairs of words and three vectors a particle, and up to five words a cell.
const SCRATCH_BYTES: u64 = 2 * 8 + 3 * 16 + 20 * CELLS_PER_PARTICLE as u64;

// The bytes that each streaming pass reads and writes for one particle.
const COUNT_BYTES: u64 = 76;
const LINK_BYTES: u64 = 36;
const REORDER_BYTES: u64 = 100;

/// What every solver on the grid has in common.
pub fn properties() -> Properties {
    Properties {
        interacts: true,
        workgroup_size: WorkgroupSize::Tuned("neighbours"),
        scratch_bytes: SCRATCH_BYTES,
        estimated_ms: 2e-5,
        ..Default::default()
    }
}

fn max_cells(count: u32) -> u32 {
    count.saturating_mul(CELLS_PER_PARTICLE).max(MIN_CELLS)
}

shader_struct! {
    struct Grid {
        corner: Vec3,
        search_radius: f32,
        cells_per_metre: Vec3,
        cell_count: u32,
        size: UVec3,
        scan_tile: u32,
    }
}

impl Grid {
    fn new(system: SystemView, search_radius: f64, origin: DVec3) -> Self {
        const MAX_SIDE: f64 = 1e6;
        let wraps = BoundsKind::of(&system.scene.bounds) == BoundsKind::Wrap;
        let (corner, extent) = match system.scene.extent() {
            Some((min, max)) => (min, max - min),
            None => (DVec3::ZERO, DVec3::splat(MAX_SIDE * search_radius)),
        };
        // A margin of one cell keeps a box's particles off the seam, where the search is longer.
        let fitting = extent / search_radius;
        let wanted = if wraps {
            fitting.floor()
        } else {
            fitting.ceil() + 2.0
        };
        let mut wanted = wanted.clamp(DVec3::ONE, DVec3::splat(MAX_SIDE));
        if system.is_flat() {
            wanted.y = 1.0;
        }
        let max = f64::from(max_cells(system.count()));
        while wanted.element_product() > max {
            let longest = wanted.max_position();
            let shrink = if wanted.element_product() > 8.0 * max {
                0.5
            } else {
                0.9
            };
            wanted[longest] = (shrink * wanted[longest]).floor();
        }
        let size = wanted.map(|cells| if cells < 3.0 { 1.0 } else { cells });
        let cell = if wraps {
            extent / size
        } else {
            DVec3::splat(search_radius)
        };
        let corner = if wraps {
            corner
        } else {
            corner - search_radius
        };
        let cell_count = size.as_uvec3().element_product();
        Self {
            // Any period of the grid serves, and one near the particles keeps their digits.
            corner: ((corner - origin) % (cell * size)).as_vec3(),
            search_radius: search_radius as f32,
            cells_per_metre: cell.recip().as_vec3(),
            cell_count,
            size: size.as_uvec3(),
            scan_tile: PrefixSum::tile(cell_count + 1),
        }
    }
}

shader_struct! {
    struct SortPassConstants {
        first: u32,
        end: u32,
        row: u32,
        round: u32,
        tile_count: u32,
    }
}

shader_struct! {
    pub struct SolveConstants {
        first: u32,
        end: u32,
        row: u32,
        _padding: u32,
        forces: PushedForces,
    }
}

shader_struct! {
    struct PermuteConstants {
        count: u32,
        words: u32,
    }
}

bindings! {
    struct GridBuffers {
        cell_totals: Buffer<u32>,
        cell_counts: Buffer<u32>,
        tile_sums: Buffer<u32>,
        cell_starts: Buffer<u32>,
        list_heads: Buffer<u32>,
        links: Buffer<[u32; 2]>,
        slot_cells: Buffer<[u32; 2]>,
        sorted_positions: Buffer<Vec4>,
        sorted_velocities: Buffer<Vec4>,
        sorted_identities: Buffer<Uint4>,
    }
}

/// Moves attribute columns into cell order, through one buffer that holds the widest.
struct AttributeSort {
    permute: Kernel<PermuteConstants>,
    sorted_column: Buffer<u32>,
}

pub struct NeighbourGrid {
    link_cells: Kernel<SortPassConstants>,
    reorder: Kernel<SortPassConstants>,
    solve: Kernel<SolveConstants>,
    /// `None` when a newborn needs no room.
    place: Option<Kernel<PlaceConstants>>,
    prefix_sum: PrefixSum,
    buffers: GridBuffers,
    attribute_sort: Option<AttributeSort>,
    /// A whole batch leaves the counts at zero.
    /// New buffers, and a batch that is dropped half way, do not.
    counts_are_zero: bool,
}

impl NeighbourGrid {
    pub fn new(context: &SolverContext) -> Result<Self> {
        let SolverContext { gpu, module, .. } = *context;
        module.check::<Grid>("Grid")?;
        let count = context.count as usize;
        // One more entry counts the particles that lie in no cell.
        let cells = max_cells(context.count) + 1;
        let prefix_sum = PrefixSum::new(gpu, cells)?;
        // Particles that wait to be born are counted apart.
        let totals = cells as usize * if context.admits_births { 2 } else { 1 };
        let buffers = GridBuffers {
            cell_totals: Buffer::new(gpu, "cell totals", Purpose::Solver, totals)?,
            cell_counts: prefix_sum.buffers.counts.clone(),
            tile_sums: prefix_sum.buffers.tile_sums.clone(),
            cell_starts: prefix_sum.buffers.starts.clone(),
            list_heads: Buffer::new(gpu, "list heads", Purpose::Solver, cells as usize)?,
            links: Buffer::new(gpu, "links", Purpose::Solver, count)?,
            slot_cells: Buffer::new(gpu, "slot cells", Purpose::Solver, count)?,
            sorted_positions: Buffer::new(
                gpu,
                "sorted positions",
                Purpose::Solver,
                count + PADDING,
            )?,
            sorted_velocities: Buffer::new(gpu, "sorted velocities", Purpose::Solver, count)?,
            sorted_identities: Buffer::new(gpu, "sorted identities", Purpose::Solver, count)?,
        };
        let mut attribute_sort = None;
        if let Some(widest) = context.attributes.iter().map(|column| column.words).max() {
            attribute_sort = Some(AttributeSort {
                permute: Module::new(gpu, 128, "#include sim/parts/permute")?.kernel("permute")?,
                sorted_column: Buffer::new(
                    gpu,
                    "sorted column",
                    Purpose::Solver,
                    count * widest as usize,
                )?,
            });
        }
        let build_place = || context.admits_births.then(|| module.kernel("place"));
        let (solve, place) =
            wgsl::compile_both(|| module.kernel("solve"), || build_place().transpose())?;
        Ok(Self {
            link_cells: module.kernel("link_cells")?,
            reorder: module.kernel("reorder")?,
            solve,
            place,
            prefix_sum,
            buffers,
            attribute_sort,
            counts_are_zero: false,
        })
    }

    /// Begins a run of steps, by counting the particles into their cells. `own` are the solver's
    /// buffers. Each row then takes [`GridPasses::sort`] and [`GridPasses::solve`].
    pub fn begin(
        &mut self,
        encoder: &mut StepEncoder,
        search_radius: f64,
        own: &[&dyn Bindings],
    ) -> GridPasses<'_> {
        let is_dirty = !encoder.resumes && !std::mem::take(&mut self.counts_are_zero);
        let mut passes = self.bind(encoder, search_radius, own);
        passes.solve = Some(encoder.bind(&self.solve, &[own, &[&self.buffers]].concat()));
        if is_dirty {
            self.clear_counts(encoder);
        }
        let pass = ParticlePass {
            bytes: COUNT_BYTES,
            ..ParticlePass::named("count cells")
        };
        passes.dispatch_solve(encoder, pass, 0);
        passes
    }

    /// Takes some rounds of admission, in which no time passes. It leaves the counts at zero.
    pub fn place(&self, encoder: &mut StepEncoder, search_radius: f64, rounds: u32) {
        let Some(place) = &self.place else { return };
        let passes = self.bind(encoder, search_radius, &[]);
        let place = encoder.bind(place, &[&self.buffers]);
        self.clear_counts(encoder);
        for round in 0..=rounds {
            if round > 0 {
                passes.sort_round(encoder, 0, round);
            }
            admission::dispatch_round(encoder, &place, round, rounds);
        }
    }

    fn bind(
        &self,
        encoder: &mut StepEncoder,
        search_radius: f64,
        own: &[&dyn Bindings],
    ) -> GridPasses<'_> {
        let grid = Grid::new(encoder.system, search_radius, encoder.origin);
        encoder.add_uniform("grid", &grid);
        let buffers = [own, &[&self.buffers]].concat();
        GridPasses {
            buffers: &self.buffers,
            link_cells: encoder.bind(&self.link_cells, &buffers),
            sum_cells: self.prefix_sum.scan_summed_tiles(grid.cell_count + 1),
            reorder: encoder.bind(&self.reorder, &buffers),
            sort_attributes: self.attribute_sort_ops(encoder),
            solve: None,
        }
    }

    fn clear_counts(&self, encoder: &mut StepEncoder) {
        let GridBuffers {
            cell_totals,
            cell_counts,
            tile_sums,
            ..
        } = &self.buffers;
        for counts in [cell_totals, cell_counts, tile_sums] {
            encoder.push(Op::fill("clear cells", counts, 0).independent(true));
        }
    }

    fn attribute_sort_ops(&self, encoder: &StepEncoder) -> Vec<Op> {
        const NAME: &str = "sort attributes";
        let Some(AttributeSort {
            permute,
            sorted_column,
        }) = &self.attribute_sort
        else {
            return Vec::new();
        };
        let chunk = &encoder.back.chunks[0];
        let mut ops = Vec::new();
        for column in &chunk.attributes {
            let permute = permute.bind(&[
                &("column", &column.buffer),
                &("sorted_column", sorted_column),
                &self.buffers,
            ]);
            let constants = PermuteConstants {
                count: chunk.len(),
                words: column.attribute.words,
            };
            ops.push(permute.over(chunk.len(), &constants).named(NAME));
            ops.push(Op::copy(NAME, sorted_column, &column.buffer));
        }
        ops
    }

    pub fn batch_submitted(&mut self) {
        self.counts_are_zero = true;
    }
}

/// The grid's kernels, bound for one run of steps.
pub struct GridPasses<'a> {
    buffers: &'a GridBuffers,
    link_cells: BoundKernel<SortPassConstants>,
    sum_cells: Op,
    reorder: BoundKernel<SortPassConstants>,
    sort_attributes: Vec<Op>,
    /// `None` while particles are placed, when there is no carrier to bind.
    solve: Option<BoundKernel<SolveConstants>>,
}

impl GridPasses<'_> {
    /// For a solver's own kernels that search for neighbours.
    pub fn buffers(&self) -> &dyn Bindings {
        self.buffers
    }

    /// Every step of the run, for a solver that has no passes of its own between the sort and the solve.
    pub fn record_steps(&self, encoder: &mut StepEncoder) {
        for row in 0..encoder.row_count() {
            encoder.begin_row(row);
            self.sort(encoder, row);
            self.solve(encoder, row, 1.0);
        }
    }

    /// Puts the particles in cell order.
    pub fn sort(&self, encoder: &mut StepEncoder, row: u32) {
        self.sort_round(encoder, row, 0);
    }

    fn sort_round(&self, encoder: &mut StepEncoder, row: u32, round: u32) {
        let constants = |slots: std::ops::Range<u32>| SortPassConstants {
            first: slots.start,
            end: slots.end,
            row,
            round,
            tile_count: self.buffers.tile_sums.len() as u32,
        };
        let link = ParticlePass {
            bytes: LINK_BYTES,
            ..ParticlePass::named("link cells")
        };
        encoder.dispatch(&self.link_cells, link, constants);
        encoder.push(self.sum_cells.clone());
        let reorder = ParticlePass {
            bytes: REORDER_BYTES,
            ..ParticlePass::named("reorder")
        };
        encoder.dispatch(&self.reorder, reorder, constants);
        for op in &self.sort_attributes {
            encoder.push(op.clone());
        }
    }

    /// Ends a row's step, and begins the next. `work` is the share of a step's time that it takes.
    pub fn solve(&self, encoder: &mut StepEncoder, row: u32, work: f64) {
        let pass = ParticlePass {
            work,
            ..ParticlePass::named("solve")
        };
        self.dispatch_solve(encoder, pass, row + 1);
    }

    fn dispatch_solve(&self, encoder: &mut StepEncoder, pass: ParticlePass, next_row: u32) {
        let forces = encoder.forces;
        let solve = self.solve.as_ref().expect("`begin` has bound it");
        encoder.dispatch(solve, pass, |slots| SolveConstants {
            first: slots.start,
            end: slots.end,
            row: next_row,
            _padding: 0,
            forces,
        });
    }
}
