// Turns the particles' sums into each cell's velocities and state.
#include sim/solvers/flip/particles_to_grid
#include sim/solvers/flip/sites

// A face with less weight borrows from its neighbours, since its own sums are mostly rounding.
const MIN_FACE_WEIGHT = 0.01;
// Newborn particles may fill a cell so far. It is over 1 so that a jittered lattice fits whole.
const MAX_BIRTH_FILL = 1.25;

fn face_sums(cell: u32, axis: u32) -> vec2f {
    if cell == NO_CELL {
        return vec2f(0.0);
    }
    return vec2f(read_sums(axis, cell)) / vec2f(MOMENTUM_UNIT, WEIGHT_UNIT);
}

// The volumes of the living and of the waiting, in cells.
fn volumes_in(cell: u32) -> vec2f {
    let sums = vec2f(bitcast<vec2u>(read_sums(VOLUME_SUMS, cell)));
    return sums / (grid.rest_count * vec2f(WEIGHT_UNIT, WAITING_UNIT));
}

fn borrowed_sums(slot: u32, local: vec3i, axis: u32) -> vec2f {
    var sums = vec2f(0.0);
    for (var side = 0u; side < SIDE_COUNT; side++) {
        sums += face_sums(cell_index(slot, local + side_step(side)), axis);
    }
    return sums;
}

// A cell in a solid has few particles to go by, so it also asks its neighbours that are more free.
// That carries the level of the surface into the solid.
fn fill_beside_solid(slot: u32, local: vec3i, own: CellSolids, volume: f32) -> f32 {
    var sums = own.free_share * vec2f(volume, own.free_share);
    for (var side = 0u; side < SIDE_COUNT; side++) {
        let step = side_step(side);
        let cell = cell_index(slot, local + step);
        let other = solids_of(cell);
        let open = select(own.open, other.open, is_upper_side(side))[side_axis(side)];
        if cell != NO_CELL && open > 0.0 && is_in_grid(tiles[slot].origin + local + step) {
            let weight = max(other.free_share - own.free_share, 0.0);
            sums += weight * vec2f(volumes_in(cell).x, other.free_share);
        }
    }
    return sums.x / max(sums.y, TINY);
}

@compute @workgroup_size(GROUP)
fn measure_cells(thread: Thread) {
    for (var slot = first_slot(0u, thread); slot < levels[0].end; slot += thread.groups.x) {
        for (var index = thread.local; index < TILE_CELLS; index += GROUP) {
            let cell = slot * TILE_CELLS + index;
            let local = unflatten(index, TILE_SIZE);
            let volumes = volumes_in(cell);
            var state = CellState();
            var velocity = vec3f(0.0);
            for (var axis = 0u; axis < 3u; axis += AXIS_STEP) {
                var sums = face_sums(cell, axis);
                let is_touched = sums.y > 0.0 || volumes.x > 0.0;
                if is_touched && sums.y < MIN_FACE_WEIGHT {
                    sums += MIN_FACE_WEIGHT * borrowed_sums(slot, local, axis);
                }
                velocity[axis] = clamp(sums.x / max(sums.y, TINY), -1.0, 1.0);
                state.is_touched |= is_touched;
            }
            let own = solids_of(cell);
            state.fill = volumes.x;
            if own.free_share < 1.0 {
                state.fill = fill_beside_solid(slot, local, own, volumes.x);
            }
            let room = max(MAX_BIRTH_FILL - state.fill, 0.0) / max(volumes.y, TINY);
            state.room_root = sqrt(sqrt(room));
            cells[cell] = Cell(velocity, pack_cell_state(state));
            residuals[cell] = Value(0.0, own.free_share * (volumes.x - own.free_share));
        }
    }
}
