//! The air's grid, as a scene describes it.

use glam::{DVec3, IVec3, UVec3, Vec3};

use crate::gpu::shader_struct;
use crate::scene::SystemView;
use crate::scene::params::{self, Bounds, SmokeWalls};
use crate::sim::carrier::{Carrier, Fluid};
use crate::sim::parts::mac_grid::MacGrid;
use crate::sim::parts::tiles::{TILE_CELLS, TileLayout, levels_for, tile_size};

/// Along the coarsest level. In a tunnel, pressure has to reach from one end to the other.
const COARSEST_CELLS: u32 = 4;
const X_SIDES: u32 = 0b00_00_11;
const Y_SIDES: u32 = 0b00_11_00;
const Z_SIDES: u32 = 0b11_00_00;
const LOWER_SIDES: u32 = 0b01_01_01;
const UPPER_SIDES: u32 = 0b10_10_10;

shader_struct! {
    /// `shaders/sim/solvers/smoke/air.wgsl` explains each field.
    pub struct AirGrid {
        cells: IVec3,
        open_sides: u32,
        cell_size: Vec3,
        cell_width: f32,
        tiles: IVec3,
        first_tile: u32,
    }
}

/// The size of the grid, which its buffers are made for.
#[derive(Clone, Copy)]
pub struct Shape {
    pub cells: UVec3,
    pub is_flat: bool,
}

impl Shape {
    pub fn of(system: SystemView) -> Self {
        Self {
            cells: fitted(system).size.as_uvec3(),
            is_flat: system.is_flat(),
        }
    }

    /// Only a flat grid has a single layer of nodes.
    pub fn with_nodes(nodes: UVec3) -> Self {
        Self {
            cells: (nodes - 1).max(UVec3::ONE),
            is_flat: nodes.y == 1,
        }
    }

    /// One more than the cells along each axis, for the faces on the upper walls.
    pub fn nodes(self) -> UVec3 {
        self.cells + UVec3::new(1, (!self.is_flat).into(), 1)
    }

    fn tiles_over(self, size: UVec3) -> IVec3 {
        let tile = tile_size(self.is_flat);
        (size.as_ivec3() + tile - 1) / tile
    }

    /// For a kernel that takes a box of places tile by tile.
    pub fn threads_over(self, size: UVec3) -> u32 {
        self.tiles_over(size).element_product() as u32 * TILE_CELLS
    }

    pub fn tile_layout(self) -> TileLayout {
        let levels = levels_for(self.cells.max_element().into(), COARSEST_CELLS.into());
        TileLayout::new(self.tiles_over(self.cells), levels)
    }
}

fn fitted(system: SystemView) -> MacGrid {
    let bounds = Bounds::of(&system.scene.bounds);
    let extent = bounds.max - bounds.min;
    let in_use = extent * DVec3::new(1.0, f64::from(!system.is_flat()), 1.0);
    let resolution = f64::from(system.model.get(params::Smoke::RESOLUTION));
    MacGrid::fitted(extent, in_use.max_element() / resolution, system.is_flat())
}

fn open_sides(system: SystemView) -> u32 {
    // In a flat scene, the top of the screen is -z.
    let (all, top, floor) = if system.is_flat() {
        (
            X_SIDES | Z_SIDES,
            Z_SIDES & LOWER_SIDES,
            Z_SIDES & UPPER_SIDES,
        )
    } else {
        (
            LOWER_SIDES | UPPER_SIDES,
            Y_SIDES & UPPER_SIDES,
            Y_SIDES & LOWER_SIDES,
        )
    };
    match system.model.get(params::Smoke::WALLS) {
        SmokeWalls::Closed => 0,
        SmokeWalls::OpenTop => top,
        SmokeWalls::Floor => all & !floor,
        SmokeWalls::Tunnel => X_SIDES,
        SmokeWalls::Open => all,
    }
}

/// With no two open sides facing each other, the key is out of use and needs no warning.
pub fn about_blocked_wind(system: SystemView) -> Option<String> {
    let open = open_sides(system);
    let passes = [X_SIDES, Y_SIDES, Z_SIDES].map(|ends| open & ends == ends);
    let wind = system.model.get(params::Smoke::WIND);
    let blocked = (0..3).find(|axis| wind[*axis] != 0.0 && !passes[*axis])?;
    let axis = ['x', 'y', 'z'][blocked];
    Some(format!(
        "the wind cannot blow through along {axis}; change model.wind or model.walls"
    ))
}

pub fn carrier(system: SystemView) -> Carrier {
    let grid = fitted(system);
    Carrier {
        fluid: Fluid::Air,
        low: system.scene.bounds.get(Bounds::MIN),
        cell_size: grid.cell,
        cells: grid.size.as_uvec3(),
        open_sides: open_sides(system),
    }
}

impl AirGrid {
    pub fn of(system: SystemView, tiles: &TileLayout) -> Self {
        let grid = fitted(system);
        Self {
            cells: grid.size,
            open_sides: open_sides(system),
            cell_size: grid.cell.as_vec3(),
            cell_width: grid.cell_width as f32,
            tiles: tiles.size,
            first_tile: tiles.finest_start,
        }
    }
}
