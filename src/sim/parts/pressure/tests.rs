//! Holds the solver to a matrix that is applied on the CPU.

use std::collections::HashMap;

use glam::{DVec3, IVec3};
use half::f16;

use super::*;
use crate::gpu::QueueId;
use crate::sim::parts::tiles::{TileTable, levels_for, tile_size};
use crate::testing;

/// A tank of liquid with a sloping surface.
struct Tank {
    size: IVec3,
    is_flat: bool,
    /// A thin wall across most of it, which the coarse levels cannot see.
    has_wall: bool,
}

impl Tank {
    fn contains(&self, cell: IVec3) -> bool {
        cell.cmpge(IVec3::ZERO).all() && cell.cmplt(self.size).all()
    }

    /// In cells. It is negative above the surface.
    fn depth(&self, cell: IVec3) -> f64 {
        0.8 * f64::from(self.size.z) - 0.23 * f64::from(cell.x) - f64::from(cell.z) + 0.01
    }

    fn is_liquid(&self, cell: IVec3) -> bool {
        self.contains(cell) && self.depth(cell) > 0.0
    }

    /// The weights towards liquid below and above on each axis, and the Dirichlet term.
    fn stencil(&self, cell: IVec3) -> ([[f64; 2]; 3], f64) {
        let mut weights = [[0.0; 2]; 3];
        let mut dirichlet = 0.0;
        for (axis, side) in (0..3).flat_map(|axis| [(axis, 0), (axis, 1)]) {
            let other = cell + IVec3::AXES[axis] * (2 * side as i32 - 1);
            let is_walled = self.has_wall && cell.x + other.x == 21 && cell.z > 3;
            if !self.is_liquid(cell) || !self.contains(other) || is_walled {
                continue;
            }
            if self.is_liquid(other) {
                weights[axis][side] = 1.0;
            } else {
                dirichlet += (1.0 - self.depth(other) / self.depth(cell)).min(50.0);
            }
        }
        (weights, dirichlet)
    }

    fn product(&self, cell: IVec3, field: impl Fn(IVec3) -> f64) -> f64 {
        let (weights, dirichlet) = self.stencil(cell);
        let mut sum = dirichlet * field(cell);
        for (axis, [below, above]) in weights.into_iter().enumerate() {
            sum += below * (field(cell) - field(cell - IVec3::AXES[axis]));
            sum += above * (field(cell) - field(cell + IVec3::AXES[axis]));
        }
        sum
    }

    /// The cells of the finest level, in the order of a dense grid's slots.
    fn cells(&self) -> Vec<IVec3> {
        let each_in = |size: IVec3| {
            (0..size.element_product()).map(move |index| {
                IVec3::new(
                    index % size.x,
                    index / size.x % size.y,
                    index / (size.x * size.y),
                )
            })
        };
        let tile = tile_size(self.is_flat);
        let origins = each_in(self.tiles()).map(|at| at * tile);
        let cells = origins.flat_map(|origin| each_in(tile).map(move |local| origin + local));
        cells.collect()
    }

    fn tiles(&self) -> IVec3 {
        let tile = tile_size(self.is_flat);
        (self.size + tile - 1) / tile
    }
}

fn packed_stencil(tank: &Tank, cell: IVec3) -> Uint4 {
    let (weights, dirichlet) = tank.stencil(cell);
    let half = |weight| u32::from(f16::from_f64(weight).to_bits());
    let [x, y, z] = weights.map(|[below, above]| half(below) | half(above) << 16);
    bytemuck::cast([x, y, z, (dirichlet as f32).to_bits()])
}

/// The error in the energy norm, as a part of the solution's, after some iterations. One
/// channel's solution is hydrostatic, and the other's is rough.
fn errors(gpu: &Arc<Gpu>, tank: &Tank, iterations: u32) -> [f64; 2] {
    let layout = TileLayout::new(
        tank.tiles(),
        levels_for(tank.size.max_element().into(), 8.0),
    );
    let table = TileTable::new(gpu, tank.is_flat, layout.table_length, layout.capacity).unwrap();
    let solver = PressureSolver::new(gpu, tank.is_flat, Channels::Two, layout.capacity).unwrap();
    let smooth = |cell: IVec3| tank.depth(cell);
    let rough = |cell: IVec3| cell.as_dvec3().dot(DVec3::new(0.9, 2.1, 1.3)).powi(2).sin();
    let exact: [&dyn Fn(IVec3) -> f64; 2] = [&smooth, &rough];

    let cells = tank.cells();
    let first = (layout.finest_start * TILE_CELLS) as usize;
    let mut stencils = vec![Uint4::default(); first];
    let mut right_sides = vec![f32::NAN; 2 * first];
    for &cell in &cells {
        stencils.push(packed_stencil(tank, cell));
        right_sides.extend(exact.map(|field| tank.product(cell, field) as f32));
    }
    let buffers = &solver.buffers;
    let uploads = [
        gpu.upload(&buffers.stencils, &stencils).unwrap(),
        gpu.upload(&buffers.residuals, &right_sides).unwrap(),
    ];
    let mut ops = table.link_all(&layout);
    for scratch in [
        &buffers.preconditioned,
        &buffers.even_directions,
        &buffers.odd_directions,
        &buffers.inflows,
    ] {
        ops.push(Op::fill("spoil", scratch, f32::NAN.to_bits()));
    }
    ops.extend(solver.solve(&table.buffers, &layout, iterations, None));
    let done = gpu.submit(QueueId::Compute, &ops, &uploads).unwrap();
    let solution = gpu.read(&buffers.solution, done).unwrap();
    let mut found = HashMap::new();
    for (index, cell) in cells.iter().enumerate() {
        found.insert(*cell, &solution[2 * (first + index)..][..2]);
    }
    [0, 1].map(|channel| {
        let error = |cell| {
            let found = found.get(&cell).map_or(0.0, |values| values[channel]);
            exact[channel](cell) - f64::from(found)
        };
        let energy = |field: &dyn Fn(IVec3) -> f64| -> f64 {
            let terms = cells
                .iter()
                .map(|&cell| field(cell) * tank.product(cell, field));
            terms.sum()
        };
        (energy(&error) / energy(exact[channel])).sqrt()
    })
}

#[test]
fn five_iterations_leave_a_thousandth_of_the_error_or_ten_round_a_thin_wall() {
    let [gpu, minimal] = testing::both_gpus();
    let deep = Tank {
        size: IVec3::new(45, 12, 37),
        is_flat: false,
        has_wall: false,
    };
    let flat = Tank {
        size: IVec3::new(150, 1, 70),
        is_flat: true,
        has_wall: true,
    };
    for (gpu, tank, iterations) in [(&gpu, deep, 5), (&minimal, flat, 10)] {
        let errors = errors(gpu, &tank, iterations);
        assert!(errors.iter().all(|error| *error < 1e-3), "{errors:?}");
    }
}
