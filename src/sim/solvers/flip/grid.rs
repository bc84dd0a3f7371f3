//! The liquid's grid, as the kernels see it.

use glam::{IVec3, Vec3};

use super::calming::Calming;
use crate::gpu::shader_struct;
use crate::scene::params::{Bounds, Liquid};
use crate::scene::{Block, SystemView};
use crate::sim::encoder::StepEncoder;
use crate::sim::parts::mac_grid::MacGrid;
use crate::sim::parts::tiles::{TileLayout, levels_for};

/// In spacings. A cell then holds eight particles, or four when it is flat.
const CELL_WIDTH: f64 = 2.0;
/// The fixed-point sums need a highest speed. It is the lower of so many cells a step, and so many
/// times the fastest that the scene is expected to move, which keeps a short step's sums precise.
const MAX_CELLS_A_STEP: f64 = 24.0;
const MAX_SPEED_RATIO: f64 = 64.0;
/// The part of its depth's hydrostatic pressure that the liquid may lack by being compressible.
const SOFTNESS: f64 = 1e-3;
/// Multigrid ends on the level where the liquid is this many cells deep, or the tank that many long.
/// So an empty part of the tank adds no levels.
const COARSEST_DEPTH: f64 = 2.0;
const COARSEST_TANK: f64 = 8.0;

pub fn cell_width(model: &Block) -> f64 {
    CELL_WIDTH * model.get(Liquid::SPACING)
}

pub fn mac_grid(system: SystemView) -> MacGrid {
    let bounds = Bounds::of(&system.scene.bounds);
    MacGrid::fitted(
        bounds.max - bounds.min,
        cell_width(&system.model),
        system.is_flat(),
    )
}

/// The particles in a cell at rest.
pub fn rest_count(grid: &MacGrid) -> f64 {
    let stretch = (grid.cell / grid.cell_width).element_product();
    stretch * CELL_WIDTH.powi(if grid.is_flat { 2 } else { 3 })
}

shader_struct! {
    /// `shaders/sim/solvers/flip/grid.wgsl` explains each field.
    pub struct LiquidGrid {
        size: IVec3,
        rest_count: f32,
        cells_per_metre: Vec3,
        max_speed: f32,
        aspect: Vec3,
        compressibility: f32,
        table: TileLayout,
        calming_rate: f32,
        calm_speed: f32,
        gravity: f32,
        _padding: u32,
    }
}

impl LiquidGrid {
    /// `capacity` is that of the pool of tiles.
    pub fn of(encoder: &StepEncoder, capacity: u32) -> Self {
        let grid = mac_grid(encoder.system);
        let load = encoder.load;
        let dimensions = if grid.is_flat { 2 } else { 3 };
        let aspect = grid.cell_width / grid.cell;
        let rest_count = rest_count(&grid);
        // In cells: that of a cube of all the liquid, or of the deepest pool that it can make.
        let cells = f64::from(encoder.system.count()) / rest_count;
        let depth = cells.powf(1.0 / f64::from(dimensions));
        let depth = depth.max(load.pressure_head / load.gravity / grid.cell_width);
        let levels = levels_for(depth, COARSEST_DEPTH)
            .min(levels_for(grid.size.max_element().into(), COARSEST_TANK));
        let max_speed = MAX_CELLS_A_STEP * grid.cell_width / encoder.dt;
        let tank = grid.size.as_dvec3() * grid.cell;
        let calming = Calming::of(tank, cells * grid.cell.element_product(), load);
        Self {
            size: grid.size,
            rest_count: rest_count as f32,
            cells_per_metre: grid.cell.recip().as_vec3(),
            max_speed: max_speed.min(MAX_SPEED_RATIO * load.speed) as f32,
            aspect: aspect.as_vec3(),
            compressibility: (SOFTNESS / (depth * depth)) as f32,
            table: TileLayout::new(grid.tiles(), levels).with_capacity(capacity),
            calming_rate: calming.rate as f32,
            calm_speed: calming.speed as f32,
            gravity: load.up.map_or(0.0, |_| load.gravity as f32),
            _padding: 0,
        }
    }
}
