//! Building blocks for solvers. None of them knows any one solver.

pub mod admission;
pub mod mac_grid;
pub mod neighbour_grid;
pub mod pressure;
pub mod scan;
pub mod sort;
pub mod tiles;
