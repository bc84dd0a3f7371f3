// A cell with all that the pressure solve asks about it, and the faces between two such cells.
#include sim/parts/pressure/system
#include sim/solvers/flip/solids

// Two systems share one matrix. `x` is the pressure, in units that make its difference across a
// face the change of that face's velocity. `y` is the potential of the density correction.
alias Value = vec2f;

// A cell's sides are numbered lower, then upper, for each axis of the grid.
const SIDE_COUNT = select(6u, 4u, FLAT);
// An empty cell that is less free is a crack that no particle can enter, and so counts as solid.
const MIN_AIR_SHARE = 0.3;

fn side_axis(side: u32) -> u32 {
    return side / 2u * AXIS_STEP;
}

fn is_upper_side(side: u32) -> bool {
    return side % 2u == 1u;
}

fn side_step(side: u32) -> vec3i {
    return select(-1, 1, is_upper_side(side)) * axis_vector(side_axis(side));
}

// A cell of a tile that is not active is empty.
struct Site {
    cell: u32,
    at: vec3i,
    velocity: vec3f,
    fill: f32,
    solids: CellSolids,
}

fn site_at(slot: u32, local: vec3i) -> Site {
    let cell = cell_index(slot, local);
    var site = Site(cell, tiles[slot].origin + local, vec3f(0.0), 0.0, solids_of(cell));
    if cell != NO_CELL {
        let found = cells[cell];
        site.velocity = found.velocity;
        site.fill = unpack_cell_state(found.state).fill;
    }
    return site;
}

fn is_liquid(site: Site) -> bool {
    return site.fill > LIQUID_FILL;
}

fn is_crack(site: Site) -> bool {
    return !is_liquid(site) && site.solids.free_share < MIN_AIR_SHARE;
}

struct Face {
    // The cell whose lower face it is.
    at: vec3i,
    axis: u32,
    open: f32,
    velocity: f32,
    // The collider that takes the rest of it. The bounds are NO_COLLIDER.
    owner: u32,
}

fn face_between(own: Site, other: Site, side: u32) -> Face {
    let axis = side_axis(side);
    var upper = own;
    if is_upper_side(side) {
        upper = other;
    }
    if !is_in_grid(own.at) || !is_in_grid(other.at) {
        return Face(upper.at, axis, 0.0, 0.0, NO_COLLIDER);
    }
    let open = select(upper.solids.open[axis], 0.0, is_crack(own) || is_crack(other));
    let velocity = select(upper.velocity[axis], own.velocity[axis], upper.cell == NO_CELL);
    return Face(upper.at, axis, open, velocity, upper.solids.owners[axis]);
}
