// Grains and liquid are born only where there is room, since an overlap would throw them apart.
//
// A newborn first waits: it counts as dead, but is sorted into the grid with a weight of 0. It is
// admitted if it is clear of the walls, of the living, and of the waiting that come before it.
// Otherwise it tries another place in the next step. Nothing depends on the order of the threads.
#include sim/parts/neighbour_grid
#include sim/parts/walls

// In spacings. Two points of a jittered lattice are just further apart than this.
const MIN_SEPARATION = 0.94;
// `sim::placement` has the same number.
const MAX_ATTEMPTS = 224u;

struct PlaceConstants {
    // This dispatch covers the slots from `first` up to `end`.
    first: u32,
    end: u32,
    // Of this run's rounds, those that are over and those that are to come.
    rounds_done: u32,
    rounds_left: u32,
    forces: PushedForces,
}

var<immediate> place_constants: PlaceConstants;
// How many still wait after the last round.
var<storage, read_write> waiting_count: atomic<u32>;

// Earlier emitters come first, so that of two blocks that overlap, one stays whole.
fn precedes(rival: vec4u, particle: Particle, id: u32) -> bool {
    let emitter = (rival.z >> EMITTER_SHIFT) & 15u;
    return emitter < emitter_of(particle) || (emitter == emitter_of(particle) && rival.x < id);
}

fn has_room(particle: Particle, id: u32, index: u32, row: u32) -> bool {
    let source = emitter_at(row, emitter_of(particle));
    let position = particle.position;
    let is_sampled = index < cell_starts[grid.cell_count];
    var clearance = nearest_collider(position, 0.0, row).distance;
    for (var number = 0u; number < BOX_WALLS; number++) {
        clearance = min(clearance, wall_at(number, position, row).distance);
    }
    if !is_sampled || clearance < MIN_WALL_DISTANCE * source.spacing {
        return false;
    }
    let separation = MIN_SEPARATION * source.spacing * least(source.lattice_scale);
    let around = neighbourhood_of(position);
    for (var number = 0u; number < around.range_count; number++) {
        let span = neighbour_range(around, number);
        for (var other = span.x; other < span.y; other++) {
            let neighbour = sorted_positions[other];
            let offset = displacement(position, neighbour.xyz);
            if dot(offset, offset) < separation * separation {
                if neighbour.w > 0.0 || precedes(sorted_identities[other], particle, id) {
                    return false;
                }
            }
        }
    }
    return true;
}

// A particle from an event or from the pointer has no shape to go back to, so it wanders.
fn wander(particle: ptr<function, Particle>, id: u32, row: u32) {
    var random = random_for(params.seed, id, (*particle).birth);
    let spacing = emitter_at(row, emitter_of(*particle)).spacing;
    let offset = spacing * next_direction(&random) * FREE_AXES;
    if is_path_clear((*particle).position, offset, row) {
        (*particle).position = fold_into_bounds((*particle).position + offset) * FREE_AXES;
    }
}

// Brings a waiting particle to life, counts its attempt, or gives it up.
fn admit(particle: ptr<function, Particle>, id: u32, index: u32, row: u32) {
    if has_room(*particle, id, index, row) {
        (*particle).tag &= ~(DEAD | WAITING | DETACHED);
        (*particle).birth = waiting_since(*particle, row);
    } else if ((*particle).birth >> ATTEMPT_SHIFT) + 1u == MAX_ATTEMPTS {
        count_limit(LIMIT_NO_ROOM);
        *particle = dead_particle((*particle).tag);
    } else {
        if (INTERACTIVE || EVENT_BIRTHS) && !retries_birth(*particle) {
            wander(particle, id, row);
        }
        (*particle).birth += 1u << ATTEMPT_SHIFT;
    }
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
            admit(&particle, id, slot, 0u);
        }
        if retries_birth(particle) {
            let birth = next_attempt(particle, -0.5 * params.dt, 0u);
            particle = give_birth(id, owner_of(id), birth, 0u);
        }
    }
    if constants.rounds_left > 0u {
        count_into_cell(particle, slot);
    } else if is_waiting(particle) {
        atomicAdd(&waiting_count, 1u);
    }
    store_back(slot, id, particle, 0u);
    back_ids[slot] = id;
}
