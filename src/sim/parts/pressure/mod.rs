//! Solves a Poisson equation on a grid of tiles, by conjugate gradients with a multigrid
//! preconditioner. `shaders/sim/parts/pressure/system.wgsl` says how a solver sets one up.
//!
//! It takes a fixed number of iterations from zero, so the host never reads a residual back.

#[cfg(test)]
mod tests;

use std::sync::Arc;

use anyhow::Result;

use super::tiles::{MAX_TILE_GROUPS, TILE_CELLS, TileBuffers, TileLayout};
use crate::gpu::{
    Bindings, BoundKernel, Buffer, Gpu, Kernel, Module, Op, Purpose, bindings, shader_struct,
};
use crate::particle::Uint4;
use crate::wgsl;

pub const PRESSURE_PASS: &str = "solve pressure";
const GROUP: u32 = 256;
const MAX_ITERATIONS: u32 = 64;
/// The dot products that are under way at once.
const PRODUCTS: u32 = 3;
/// `multigrid.wgsl` has the same number.
const TILE_INFLOWS: usize = 96;

/// How many right-hand sides share the matrix.
#[derive(Clone, Copy)]
pub enum Channels {
    One = 1,
    Two = 2,
}

impl Channels {
    /// The solver's memory for one cell: its stencil, five vectors and its share of the inflows.
    pub const fn cell_bytes(self) -> u64 {
        let value = self as usize * size_of::<f32>();
        let inflows = (TILE_INFLOWS * value).div_ceil(TILE_CELLS as usize);
        (size_of::<Uint4>() + 5 * value + inflows) as u64
    }
}

shader_struct! {
    struct SolverConstants {
        level: u32,
        iteration: u32,
        is_coarsest: u32,
        is_coupled: u32,
    }
}

bindings! {
    /// A solve reads only `stencils` and `residuals`, so until it starts the rest is free for other use.
    pub struct PressureBuffers {
        stencils: Buffer<Uint4>,
        residuals: Buffer<f32>,
        solution: Buffer<f32>,
        preconditioned: Buffer<f32>,
        even_directions: Buffer<f32>,
        odd_directions: Buffer<f32>,
        inflows: Buffer<f32>,
        has_unknowns: Buffer<u32>,
        partial_sums: Buffer<f32>,
        residual_products: Buffer<f32>,
    }
}

bindings! {
    /// What the two buffers of directions are in one iteration.
    pub struct Directions<'a> {
        directions: &'a Buffer<f32>,
        old_directions: &'a Buffer<f32>,
    }
}

/// Adds a symmetric term of low rank to the matrix, such as the response of rigid bodies. Given an
/// iteration and its `directions`, it returns ops that leave the term's product with them in
/// `preconditioned`, and that sum `COUPLED_PRODUCT`.
pub type Coupling<'a> = &'a dyn Fn(u32, &Directions) -> Vec<Op>;

pub struct PressureSolver {
    pub buffers: PressureBuffers,
    prepare_level: Kernel<SolverConstants>,
    presmooth: Kernel<SolverConstants>,
    postsmooth: Kernel<SolverConstants>,
    update_direction: Kernel<SolverConstants>,
    update_solution: Kernel<SolverConstants>,
}

/// The kernels of one iteration, with their buffers.
struct Iteration {
    presmooth: BoundKernel<SolverConstants>,
    postsmooth: BoundKernel<SolverConstants>,
    update_direction: BoundKernel<SolverConstants>,
    update_solution: BoundKernel<SolverConstants>,
}

impl PressureSolver {
    /// `capacity` counts the tiles of all levels.
    pub fn new(gpu: &Arc<Gpu>, is_flat: bool, channels: Channels, capacity: u32) -> Result<Self> {
        let value = match channels {
            Channels::One => "f32",
            Channels::Two => "vec2f",
        };
        let source = format!(
            "const FLAT = {is_flat};\nalias Value = {value};\n\
             #include sim/parts/pressure/conjugate_gradients"
        );
        let module = Module::new(gpu, GROUP, &source)?;
        let cells = capacity as usize * TILE_CELLS as usize;
        let values =
            |name, len: usize| Buffer::new(gpu, name, Purpose::Solver, len * channels as usize);
        let buffers = PressureBuffers {
            stencils: Buffer::new(gpu, "stencils", Purpose::Solver, cells)?,
            residuals: values("residuals", cells)?,
            solution: values("pressures", cells)?,
            preconditioned: values("preconditioned residuals", cells)?,
            even_directions: values("search directions", cells)?,
            odd_directions: values("search directions", cells)?,
            inflows: values("inflows", capacity as usize * TILE_INFLOWS)?,
            has_unknowns: Buffer::new(gpu, "solved tiles", Purpose::Solver, capacity as usize)?,
            partial_sums: values("partial sums", (PRODUCTS * MAX_TILE_GROUPS) as usize)?,
            residual_products: values("residual products", MAX_ITERATIONS as usize)?,
        };
        let (postsmooth, update_solution) = wgsl::compile_both(
            || module.kernel("postsmooth"),
            || module.kernel("update_solution"),
        )?;
        Ok(Self {
            buffers,
            prepare_level: module.kernel("prepare_level")?,
            presmooth: module.kernel("presmooth")?,
            postsmooth,
            update_direction: module.kernel("update_direction")?,
            update_solution,
        })
    }

    fn directions(&self, iteration: u32) -> Directions<'_> {
        let both = [&self.buffers.even_directions, &self.buffers.odd_directions];
        Directions {
            directions: both[iteration as usize % 2],
            old_directions: both[(iteration as usize + 1) % 2],
        }
    }

    fn bind_iteration(&self, tiles: &TileBuffers, iteration: u32) -> Iteration {
        // A V-cycle works in the buffer that its iteration's directions will then overwrite.
        let directions = self.directions(iteration);
        let in_this_cycle = ("presmoothed", directions.directions);
        let in_next_cycle = ("presmoothed", directions.old_directions);
        let sets: [&dyn Bindings; 4] = [&in_this_cycle, &directions, &self.buffers, tiles];
        Iteration {
            presmooth: self.presmooth.bind(&sets),
            postsmooth: self.postsmooth.bind(&sets),
            update_direction: self.update_direction.bind(&sets),
            update_solution: (self.update_solution).bind(&[
                &in_next_cycle,
                &directions,
                &self.buffers,
                tiles,
            ]),
        }
    }

    /// The ops of one solve. They are the same in every step, so they can be cloned.
    pub fn solve(
        &self,
        tiles: &TileBuffers,
        layout: &TileLayout,
        iterations: u32,
        coupling: Option<Coupling>,
    ) -> Vec<Op> {
        assert!(iterations <= MAX_ITERATIONS);
        let coarsest = layout.level_count - 1;
        let dispatch = |kernel: &BoundKernel<SolverConstants>, level, iteration| {
            let constants = SolverConstants {
                level,
                iteration,
                is_coarsest: (level == coarsest).into(),
                is_coupled: coupling.is_some().into(),
            };
            kernel.over_persistent_groups(layout.groups(level), &constants)
        };
        let prepare_level = self.prepare_level.bind(&[&self.buffers, tiles]);
        let even_and_odd = [0, 1].map(|iteration| self.bind_iteration(tiles, iteration));

        let mut ops = Vec::new();
        for level in 0..=coarsest {
            ops.push(dispatch(&prepare_level, level, 0));
        }
        ops.push(dispatch(&even_and_odd[0].presmooth, 0, 0));
        for iteration in 0..iterations {
            let kernels = &even_and_odd[iteration as usize % 2];
            for level in 1..=coarsest {
                ops.push(dispatch(&kernels.presmooth, level, iteration));
            }
            for level in (0..coarsest).rev() {
                ops.push(dispatch(&kernels.postsmooth, level, iteration));
            }
            ops.push(dispatch(&kernels.update_direction, 0, iteration));
            if let Some(coupling) = coupling {
                ops.extend(coupling(iteration, &self.directions(iteration)));
            }
            ops.push(dispatch(&kernels.update_solution, 0, iteration));
        }
        ops.into_iter().map(|op| op.named(PRESSURE_PASS)).collect()
    }
}
