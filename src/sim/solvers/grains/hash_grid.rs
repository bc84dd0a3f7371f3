//! Lays out the grains' two spatial hashes. `shaders/sim/solvers/grains/hash_grid.wgsl` uses them.

use glam::{DVec3, IVec3, UVec3, Vec3};

use crate::gpu::shader_struct;
use crate::scene::SystemView;
use crate::scene::params::BoundsKind;

const MIN_ENTRIES: u32 = 4096;
/// Cells are this much wider than the radius that they serve, so that rounding hides no neighbour
/// within [`EXACT_CELLS`] of the corner.
const CELL_MARGIN: f64 = 1.01;
const EXACT_CELLS: f64 = 16384.0;
/// The steps of the R2 low-discrepancy sequence, which spreads rows of cells evenly over a table.
const R2_STEPS: [f64; 2] = [0.754_877_666_246_693, 0.569_840_290_998_053];

/// The lengths that the grains' buffers are made for.
#[derive(Clone, Copy)]
pub struct Sizes {
    /// The entries of the two tables, which are powers of two.
    pub fine_entries: u32,
    pub coarse_entries: u32,
    /// The slots that have room for a Verlet list.
    pub listed_count: u32,
}

impl Sizes {
    pub fn new(count: u32, max_listed: u32) -> Self {
        let fine_entries = count.next_power_of_two().max(MIN_ENTRIES);
        Self {
            fine_entries,
            coarse_entries: (fine_entries / 2).max(MIN_ENTRIES),
            listed_count: count.min(max_listed),
        }
    }
}

/// Where the grains can be, relative to the origin of the GPU's positions.
#[derive(Clone, Copy)]
pub struct Space {
    /// Zero unless the bounds wrap.
    corner: DVec3,
    /// `None` in open space.
    extent: Option<DVec3>,
    wraps: bool,
    is_flat: bool,
}

impl Space {
    pub fn of(system: SystemView, origin: DVec3) -> Self {
        let wraps = BoundsKind::of(&system.scene.bounds) == BoundsKind::Wrap;
        let bounds = system.scene.extent();
        let wrapped = bounds.filter(|_| wraps);
        Self {
            corner: wrapped.map_or(DVec3::ZERO, |(min, _)| min - origin),
            extent: bounds.map(|(min, max)| max - min),
            wraps,
            is_flat: system.is_flat(),
        }
    }
}

/// How to lay out a space whose floor is too large for the table.
#[derive(Clone, Copy)]
enum Overflow {
    /// Rows of cells are spread over the table, so that few share an entry whatever shape they fill.
    Scatter,
    /// Space is folded into a cube, so that rows which are neighbours stay near each other.
    Fold,
}

shader_struct! {
    pub struct HashGrid {
        corner: Vec3,
        mask: u32,
        cells_per_metre: Vec3,
        _after_cells_per_metre: u32,
        period: IVec3,
        _after_period: u32,
        strides: UVec3,
        padding: u32,
    }
}

impl HashGrid {
    fn new(space: Space, radius: f64, entries: u32, overflow: Overflow) -> Self {
        let mut cell = DVec3::splat(CELL_MARGIN * radius);
        let mut cells = space.extent.map(|extent| (extent / cell).ceil() + 2.0);
        let mut period = IVec3::ZERO;
        if let Some(extent) = space.extent.filter(|_| space.wraps) {
            // With a period near the table's length, no strides might keep neighbours apart.
            let longest = f64::from(entries / 16).min(EXACT_CELLS);
            let fitting = (extent / cell).floor().min(DVec3::splat(longest));
            let whole = fitting.map(|cells| if cells < 3.0 { 1.0 } else { cells });
            cell = extent / whole;
            cells = Some(whole);
            period = whole.as_ivec3();
        }
        let mut grid = Self {
            corner: space.corner.as_vec3(),
            mask: entries - 1,
            cells_per_metre: cell.recip().as_vec3(),
            _after_cells_per_metre: 0,
            period,
            _after_period: 0,
            strides: strides(cells, space.is_flat, entries, overflow),
            padding: 0,
        };
        let mut attempt = 0;
        while !grid.keeps_neighbours_apart(space.is_flat) {
            attempt += 1;
            grid.strides.y = grid.strides.y.wrapping_add(attempt);
            grid.strides.z = grid.strides.z.wrapping_add(1);
        }
        grid
    }

    /// Whether the 27 cells round any cell have different entries. Two with the same entry would
    /// have their grains found twice.
    fn keeps_neighbours_apart(&self, is_flat: bool) -> bool {
        let differences = |axis: usize| match self.period[axis] {
            _ if is_flat && axis == 1 => vec![0],
            0 => vec![0, 1, -1, 2, -2],
            1 => vec![0],
            cells => vec![0, 1, -1, 2, -2, cells - 1, 1 - cells, cells - 2, 2 - cells],
        };
        let [along_x, along_y, along_z] = [0, 1, 2].map(differences);
        for &x in &along_x {
            for &y in &along_y {
                for &z in &along_z {
                    if (x, y, z) != (0, 0, 0) && self.entry_of(IVec3::new(x, y, z)) == 0 {
                        return false;
                    }
                }
            }
        }
        true
    }

    fn entry_of(&self, cell: IVec3) -> u32 {
        let terms = cell.as_uvec3().wrapping_mul(self.strides);
        terms.x.wrapping_add(terms.y).wrapping_add(terms.z) & self.mask
    }
}

/// Rows run along x, and layers of them rise along y, so that a bed of grains on the floor of a tall
/// box needs entries only for the layers that it fills.
fn strides(cells: Option<DVec3>, is_flat: bool, entries: u32, overflow: Overflow) -> UVec3 {
    let entries = f64::from(entries);
    let side = if is_flat {
        entries.sqrt()
    } else {
        entries.cbrt()
    };
    let layer = |cells: DVec3| cells.x * if is_flat { 1.0 } else { cells.z };
    let has_enough_layers = |cells: &DVec3| entries / layer(*cells) >= 0.25 * side;
    let [y, z] = match (cells.filter(has_enough_layers), overflow) {
        (Some(cells), _) => [cells.x * cells.z, cells.x],
        (None, Overflow::Fold) => [side.floor().powi(2), side.floor()],
        (None, Overflow::Scatter) => R2_STEPS.map(|step| step * entries),
    };
    UVec3::new(1, if is_flat { 0 } else { y as u32 }, z as u32)
}

shader_struct! {
    pub struct Grids {
        fine: HashGrid,
        coarse: HashGrid,
        search_radius: f32,
        list_radius: f32,
        listed_range: f32,
        listed_count: u32,
    }
}

impl Grids {
    pub fn new(space: Space, search_radius: f64, list_radius: f64, sizes: Sizes) -> Self {
        Self {
            fine: HashGrid::new(space, search_radius, sizes.fine_entries, Overflow::Scatter),
            coarse: HashGrid::new(space, list_radius, sizes.coarse_entries, Overflow::Fold),
            search_radius: search_radius as f32,
            list_radius: list_radius as f32,
            listed_range: (EXACT_CELLS * search_radius - space.corner.abs().max_element()) as f32,
            listed_count: sizes.listed_count,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use proptest::prelude::*;

    use super::*;
    use crate::testing::property;

    #[test]
    fn the_cells_round_any_cell_have_entries_of_their_own() {
        let side = || prop_oneof![0.5..6.0, 6.0..300.0, 300.0..1e7];
        let kinds = (any::<[bool; 4]>(), 12..26u32);
        property(200, ([side(), side(), side()], kinds), |(extent, kinds)| {
            let ([is_bounded, wraps, is_flat, folds], power) = kinds;
            let space = Space {
                corner: DVec3::ZERO,
                extent: (is_bounded || wraps).then_some(DVec3::from(extent)),
                wraps,
                is_flat,
            };
            let overflow = [Overflow::Scatter, Overflow::Fold][usize::from(folds)];
            let grid = HashGrid::new(space, 1.0, 1 << power, overflow);
            let digits = |number: i32| IVec3::new(number % 3, number / 3 % 3, number / 9) - 1;
            let free_axes = IVec3::new(1, i32::from(!is_flat), 1);
            // On each side of each seam, and beside it.
            for centre in (0..27).map(digits) {
                let mut cells = HashSet::new();
                for shift in (0..27).map(digits) {
                    let cell = (centre + shift) * free_axes;
                    cells.insert(match wraps {
                        true => cell.rem_euclid(grid.period),
                        false => cell,
                    });
                }
                let entries: HashSet<_> = cells.iter().map(|cell| grid.entry_of(*cell)).collect();
                assert_eq!(entries.len(), cells.len());
            }
        });
    }
}
