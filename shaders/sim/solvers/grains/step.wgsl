// The grains' two large kernels: the step, and the rounds in which the first grains find room.
#include sim/parts/neighbour_kick
#include sim/solvers/grains/search

// A newborn has room if it is clear of the walls, of the living, and of the waiting that come
// before it.
fn has_room(particle: Particle, id: u32, slot: u32, row: u32) -> bool {
    if links[slot] == UNSAMPLED || !is_clear_of_walls(particle, row) {
        return false;
    }
    let separation = birth_separation(particle, row);
    var search = search_of_cells(particle.position, slot);
    while !is_search_over(search) {
        let count = gather_from_cells(&search);
        for (var number = 0u; number < count; number++) {
            let other_slot = gathered_neighbour(slot, number);
            let other = load_current(other_slot);
            let offset = displacement(particle.position, other.position);
            if dot(offset, offset) < separation * separation {
                if is_alive(other) || precedes(other.tag, current_ids[other_slot], particle, id) {
                    return false;
                }
            }
        }
    }
    return true;
}

// Ends one step. Then begins the next, with the first half drift, and counts the grain into its
// cell. The first and the last dispatch of a run do one half each. They are the same code as the
// rest, so that where runs end cannot change a rounding.
@compute @workgroup_size(GROUP)
fn solve(thread: Thread) {
    let constants = solve_constants;
    pushed_forces = constants.forces;
    let slot = constants.first + thread_index(thread);
    if slot >= constants.end {
        return;
    }
    let id = current_ids[slot];
    var particle = load_current(slot);
    if constants.row > 0u {
        searched_half = half_for_search(constants.row - 1u);
        finish_step(&particle, id, slot, constants.row - 1u);
    }
    if constants.row < params.row_count {
        if is_alive(particle) {
            drift(&particle, id, FIRST_HALF, constants.row);
        }
        count_into_cell(particle, half_for_search(constants.row));
    }
    store_next(slot, particle);
}

// One round of admission in which no time passes. As `solve` does, it ends one round and begins the
// next.
@compute @workgroup_size(GROUP)
fn place(thread: Thread) {
    let constants = place_constants;
    pushed_forces = constants.forces;
    let slot = constants.first + thread_index(thread);
    if slot >= constants.end {
        return;
    }
    let id = current_ids[slot];
    var particle = load_current(slot);
    if constants.rounds_done > 0u {
        searched_half = half_for_search(constants.rounds_done - 1u);
        if is_waiting(particle) {
            admit(&particle, id, has_room(particle, id, slot, 0u), 0u);
        }
        retry_placement(&particle, id);
    }
    if constants.rounds_left > 0u {
        count_into_cell(particle, half_for_search(constants.rounds_done));
    } else if is_waiting(particle) {
        atomicAdd(&waiting_count, 1u);
    }
    store_next(slot, particle);
}
