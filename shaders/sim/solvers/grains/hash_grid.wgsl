// The two uniform grids of the grains, each a spatial hash. `sim::solvers::grains::hash_grid` lays
// them out, so that the 27 cells round any cell have 27 different entries of the table.
#include sim/tables

struct HashGrid {
    corner: vec3f,
    // The table's length, which is a power of two, less 1.
    mask: u32,
    cells_per_metre: vec3f,
    // The cells along each axis, where the bounds wrap. Each is 1, or at least 3.
    period: vec3i,
    // A cell's entry is the dot product of these with its coordinates.
    strides: vec3u,
    padding: u32,
}

struct Grids {
    // Its cells are as wide as `search_radius`, and are filled in every step.
    fine: HashGrid,
    // Its cells are as wide as `list_radius`, and are filled when the Verlet lists are built.
    coarse: HashGrid,
    // The distance within which grains act on each other.
    search_radius: f32,
    list_radius: f32,
    // Further from the origin, rounding is too coarse to be sure that a list is complete.
    listed_range: f32,
    // The slots that have room for a list.
    listed_count: u32,
}

var<uniform> grids: Grids;

// The 27 cells round one are 9 rows along x.
const CELL_ROWS = select(9u, 3u, FLAT);
const NO_CELL = ~0u;

fn cell_of(grid: HashGrid, position: vec3f) -> vec3i {
    const MAX_COORDINATE = f32(1u << 30u);
    let place = floor((position - grid.corner) * grid.cells_per_metre);
    if BOUNDS == BOUNDS_WRAP {
        let period = vec3f(grid.period);
        let wrapped = place - period * floor((place + 0.5) / period);
        return vec3i(clamp(wrapped, vec3f(0.0), period - 1.0));
    }
    return vec3i(clamp(place, vec3f(-MAX_COORDINATE), vec3f(MAX_COORDINATE)));
}

fn entry_of(grid: HashGrid, cell: vec3i) -> u32 {
    return dot(vec3u(cell), grid.strides) & grid.mask;
}

// The entry of a cell that lies beside another, or NO_CELL along an axis that has only one.
fn entry_beside(grid: HashGrid, cell: vec3i, shift: vec3i) -> u32 {
    var beside = cell + shift;
    if BOUNDS == BOUNDS_WRAP {
        if any((grid.period == vec3i(1)) & (shift != vec3i(0))) {
            return NO_CELL;
        }
        beside = select(beside, vec3i(0), beside == grid.period);
        beside = select(beside, grid.period - 1, beside < vec3i(0));
    }
    return entry_of(grid, beside);
}

// The entries of one of the CELL_ROWS round a cell.
fn row_entries(grid: HashGrid, cell: vec3i, cell_row: u32) -> vec3u {
    let y = select(i32(cell_row / 3u) - 1, 0, FLAT);
    let z = i32(cell_row % 3u) - 1;
    return vec3u(
        entry_beside(grid, cell, vec3i(-1, y, z)),
        entry_beside(grid, cell, vec3i(0, y, z)),
        entry_beside(grid, cell, vec3i(1, y, z)),
    );
}

fn is_cell(entry: u32) -> bool {
    return BOUNDS != BOUNDS_WRAP || entry != NO_CELL;
}
