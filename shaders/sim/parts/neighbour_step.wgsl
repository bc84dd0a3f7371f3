// The step of a solver whose particles feel their neighbours. The solver defines `neighbour_value`,
// one number that its neighbours can read, and `interact`, which must call `kick`.
#include sim/parts/neighbour_grid
#include sim/parts/walls

struct SolveConstants {
    // This dispatch covers the slots from `first` up to `end`.
    first: u32,
    end: u32,
    // The step to begin, after ending the one before it.
    row: u32,
    forces: PushedForces,
}

var<immediate> solve_constants: SolveConstants;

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
    let half_step = 0.5 * params.dt;
    var id: u32;
    var particle: Particle;
    if constants.row == 0u {
        id = load_initial_id(slot);
        particle = load_initial(slot);
    } else {
        let row = constants.row - 1u;
        id = sorted_identities[slot].x;
        particle = load_sorted(slot);
        if is_alive(particle) && is_finite_particle(particle) {
            if RECORDS_COLLISIONS && !has_hard_walls() {
                record_wall_contacts(particle, id, row);
            }
            interact(&particle, id, slot, row);
            drift(&particle, id, half_step, row);
        }
        renew(&particle, slot, id, row);
    }
    if constants.row < params.row_count {
        if is_alive(particle) {
            drift(&particle, id, half_step, constants.row);
        }
        count_into_cell(particle, slot);
    }
    store_back(slot, id, particle, 0u);
    back_ids[slot] = id;
}

fn limit_speed(particle: ptr<function, Particle>, max_speed: f32) {
    (*particle).velocity *= min(1.0, max_speed / max(length((*particle).velocity), TINY));
}
