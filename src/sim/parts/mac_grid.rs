//! A marker-and-cell grid that fits the box bounds (Harlow and Welch 1965).
//!
//! A cell holds the velocities on its three lower faces. The walls lie exactly on faces, so cells are
//! stretched a little where the box is no whole number of them long.

use glam::{DVec3, IVec3};

use super::tiles::tile_size;

/// Keeps the arithmetic on a grid that is far too large within range, so that it can be refused.
const MAX_CELLS_PER_AXIS: f64 = 1e6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MacGrid {
    /// The cells along each axis. A flat grid has one along y.
    pub size: IVec3,
    /// The width that the cells were meant to have.
    pub cell_width: f64,
    /// Their true width on each axis.
    pub cell: DVec3,
    pub is_flat: bool,
}

impl MacGrid {
    pub fn fitted(extent: DVec3, cell_width: f64, is_flat: bool) -> Self {
        let mut size = (extent / cell_width)
            .round()
            .clamp(DVec3::ONE, DVec3::splat(MAX_CELLS_PER_AXIS));
        let mut cell = extent / size;
        if is_flat {
            size.y = 1.0;
            cell.y = cell_width;
        }
        Self {
            size: size.as_ivec3(),
            cell_width,
            cell,
            is_flat,
        }
    }

    /// The tiles along each axis.
    pub fn tiles(&self) -> IVec3 {
        let tile = tile_size(self.is_flat);
        (self.size + tile - 1) / tile
    }
}
