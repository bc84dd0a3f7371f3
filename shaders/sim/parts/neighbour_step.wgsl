// The step of a solver whose particles feel their neighbours. The solver defines `neighbour_value`,
// one number that its neighbours can read, and `interact`, which must call `kick`.
#include sim/parts/neighbour_grid
#include sim/parts/neighbour_kick
#include sim/parts/neighbour_admission

// Ends one step, with the kick and the second half drift. Then begins the next, with the first half
// drift, and counts the particle into its cell. The first and the last dispatch of a run do one
// half each. They are the same code as the rest, so that where runs end cannot change a rounding.
@compute @workgroup_size(GROUP)
fn solve(thread: Thread) {
    let constants = solve_constants;
    pushed_forces = constants.forces;
    let slot = constants.first + thread_index(thread);
    if slot >= constants.end {
        return;
    }
    var id: u32;
    var particle: Particle;
    if constants.row == 0u {
        id = load_initial_id(slot);
        particle = load_initial(slot);
    } else {
        let row = constants.row - 1u;
        id = sorted_identities[slot].x;
        particle = load_sorted(slot);
        finish_step(&particle, id, slot, row);
    }
    if constants.row < params.row_count {
        if is_alive(particle) {
            drift(&particle, id, FIRST_HALF, constants.row);
        }
        count_into_cell(particle, slot);
    }
    store_back(slot, id, particle, 0u);
    back_ids[slot] = id;
}
