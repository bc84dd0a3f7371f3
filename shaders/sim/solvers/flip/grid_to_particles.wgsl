// Gives each particle the grid's velocity, its gradient, and the density correction's shift.
#include sim/solvers/flip/bins
#include sim/solvers/flip/projection

// Where the liquid is thinner than the first fill, a particle is spray and keeps its own velocity.
// From the second on it follows the grid. A lone particle fills an eighth of a cell.
const SPRAY_FILL = select(0.15, 0.25, FLAT);
const BULK_FILL = select(0.35, 0.4, FLAT);
// The block holds a word for each of a cell's faces, and then its fill.
const FILL_CHANNEL = 3u;

var<workgroup> block_words: array<u32, 4u * BLOCK_CELLS>;

struct Interpolated {
    velocity: f32,
    // For each cell of distance.
    gradient: vec3f,
    shift: f32,
}

fn interpolate_faces(footprint: Footprint, axis: u32) -> Interpolated {
    var sum = Interpolated();
    for (var corner = 0u; corner < CORNERS; corner++) {
        let at = axis * BLOCK_CELLS + corner_in_block(footprint, corner);
        let face = unpack_face(block_words[at]);
        let factors = corner_factors(footprint, corner);
        let weight = corner_weight(footprint, corner);
        let direction = vec3f(2 * corner_step(corner) - GRID_AXES);
        sum.velocity += weight * face.velocity;
        sum.gradient += direction * factors.yzx * factors.zxy * face.velocity;
        sum.shift += weight * face.shift;
    }
    return sum;
}

fn interpolate_fill(footprint: Footprint) -> f32 {
    var fill = 0.0;
    for (var corner = 0u; corner < CORNERS; corner++) {
        let word = block_words[FILL_CHANNEL * BLOCK_CELLS + corner_in_block(footprint, corner)];
        fill += corner_weight(footprint, corner) * bitcast<f32>(word);
    }
    return fill;
}

fn load_block(slot: u32, thread: Thread) {
    for (var at = thread.local; at < BLOCK_CELLS; at += GROUP) {
        let cell = cell_index(slot, unflatten(at, BLOCK_SIZE));
        var words = vec4u(0u);
        if cell != NO_CELL {
            words = projected[cell];
        }
        words.w = bitcast<u32>(unpack_cell_state(words.w).fill);
        for (var channel = 0u; channel < 4u; channel++) {
            block_words[channel * BLOCK_CELLS + at] = words[channel];
        }
    }
}

// Leaves a particle that waits to be born its chance, from the cell that it lies in.
fn offer_room(slot: u32, source: u32, place: GridPlace) {
    let cell = cell_index(slot, vec3i(place.on_faces) - tiles[slot].origin);
    if cell != NO_CELL {
        let room_root = unpack_cell_state(cells[cell].state).room_root;
        slot_words[source] = pack_result(GridResult(vec3f(0.0), room_root));
    }
}

fn follow_grid(source: u32, particle: Particle, origin: vec3i) {
    let place = grid_place(particle.position);
    let fill = interpolate_fill(footprint_of(place.centred, origin));
    let follows = smoothstep(SPRAY_FILL, BULK_FILL, fill);
    var moved = particle;
    var gradient = mat3x3f();
    var shift = vec3f(0.0);
    for (var axis = 0u; axis < 3u; axis += AXIS_STEP) {
        let found = interpolate_faces(footprint_of(staggered(place, axis), origin), axis);
        let on_grid = grid.max_speed * found.velocity;
        moved.velocity[axis] = mix(particle.velocity[axis], on_grid, follows);
        gradient[axis] = (follows * grid.max_speed) * grid.cells_per_metre * found.gradient;
        shift[axis] = follows * found.shift;
    }
    back_velocities[source] = pack_velocity(moved);
    affine[source] = pack_gradient(gradient);
    slot_words[source] = pack_result(GridResult(shift, 1.0));
}

@compute @workgroup_size(GROUP)
fn grid_to_particles(thread: Thread) {
    for (var slot = first_slot(0u, thread); slot < levels[0].end; slot += thread.groups.x) {
        let bin = bin_of_tile(slot);
        if bin.count == 0u {
            continue;
        }
        workgroupBarrier();
        load_block(slot, thread);
        workgroupBarrier();
        for (var rank = thread.local; rank < bin.count; rank += GROUP) {
            let source = sorted_slots[bin.first + rank];
            let particle = load_back(source);
            if is_waiting(particle) {
                offer_room(slot, source, grid_place(particle.position));
            } else {
                follow_grid(source, particle, tiles[slot].origin);
            }
        }
    }
}

// Takes the place of all that follows `measure_cells`, while a system's first particles are placed.
@compute @workgroup_size(GROUP)
fn offer_places(thread: Thread) {
    for (var slot = first_slot(0u, thread); slot < levels[0].end; slot += thread.groups.x) {
        let bin = bin_of_tile(slot);
        for (var rank = thread.local; rank < bin.count; rank += GROUP) {
            let source = sorted_slots[bin.first + rank];
            offer_room(slot, source, grid_place(load_back(source).position));
        }
    }
}
