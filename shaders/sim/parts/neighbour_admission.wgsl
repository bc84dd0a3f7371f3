// Admission on the neighbour grid. A newborn that waits is sorted into it with a weight of 0, and
// has room if it is clear of the walls, of the living, and of the waiting that come before it.
#include sim/parts/admission
#include sim/parts/neighbour_grid

fn has_room(particle: Particle, id: u32, index: u32, row: u32) -> bool {
    let position = particle.position;
    let is_sampled = index < cell_starts[grid.cell_count];
    if !is_sampled || !is_clear_of_walls(particle, row) {
        return false;
    }
    let separation = birth_separation(particle, row);
    let around = neighbourhood_of(position);
    for (var number = 0u; number < around.range_count; number++) {
        let span = neighbour_range(around, number);
        for (var other = span.x; other < span.y; other++) {
            let neighbour = sorted_positions[other];
            let offset = displacement(position, neighbour.xyz);
            if dot(offset, offset) < separation * separation {
                let rival = sorted_identities[other];
                if neighbour.w > 0.0 || precedes(rival.z, rival.x, particle, id) {
                    return false;
                }
            }
        }
    }
    return true;
}

// One round of admission in which no time passes, for the particles that a system starts with. As
// `solve` does, it ends one round and begins the next.
@compute @workgroup_size(GROUP)
fn place(thread: Thread) {
    let constants = place_constants;
    pushed_forces = constants.forces;
    let slot = constants.first + thread_index(thread);
    if slot >= constants.end {
        return;
    }
    var id: u32;
    var particle: Particle;
    if constants.rounds_done == 0u {
        id = back_ids[slot];
        particle = load_back(slot);
    } else {
        id = sorted_identities[slot].x;
        particle = load_sorted(slot);
        if is_waiting(particle) {
            admit(&particle, id, has_room(particle, id, slot, 0u), 0u);
        }
        retry_placement(&particle, id);
    }
    if constants.rounds_left > 0u {
        count_into_cell(particle, slot);
    } else if is_waiting(particle) {
        atomicAdd(&waiting_count, 1u);
    }
    store_back(slot, id, particle, 0u);
    back_ids[slot] = id;
}
