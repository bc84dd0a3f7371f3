// What every search for neighbours has in common.
#include lib/random
#include sim/tables

// In a fuller cell, each particle is sampled with probability CELL_CAPACITY / count, drawn anew
// each step. That bounds the work. All of them still feel those that are sampled.
const CELL_CAPACITY = 128u;
// The same for the particles that wait to be born, which are counted apart.
const WAITING_CAPACITY = 32u;

// `total` counts those in the particle's cell that wait, or that do not, as it does itself.
// `round` tells apart the searches of one row, while a system's first particles are placed.
fn is_sampled_in_cell(id: u32, total: u32, waits: bool, row: u32, round: u32) -> bool {
    let capacity = select(CELL_CAPACITY, WAITING_CAPACITY, waits);
    var random = random_for(params.steps[row].number + round, id, 1u);
    return total <= capacity || next_unit(&random) * f32(total) < f32(capacity);
}

// From one particle to another, by the minimum-image convention where the bounds wrap.
fn displacement(own: vec3f, other: vec3f) -> vec3f {
    let offset = other - own;
    if BOUNDS == BOUNDS_WRAP {
        let size = params.bounds_max - params.bounds_min;
        return offset - size * round(offset * (1.0 / size));
    }
    return offset;
}
