//! Building blocks for solvers. None of them knows any one solver.

pub mod neighbour_grid;
pub mod scan;
pub mod sort;
