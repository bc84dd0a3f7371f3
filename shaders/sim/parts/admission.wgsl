// Grains and liquid are born only where there is room, since an overlap would throw them apart.
//
// A newborn first waits, and counts as dead. Its solver admits it if it has room. Otherwise it
// tries another place in the next step. Nothing depends on the order of the threads.
#include sim/parts/walls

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

fn is_clear_of_walls(particle: Particle, row: u32) -> bool {
    var clearance = nearest_collider(particle.position, 0.0, row).distance;
    for (var number = 0u; number < BOX_WALLS; number++) {
        clearance = min(clearance, wall_at(number, particle.position, row).distance);
    }
    return clearance >= MIN_WALL_DISTANCE * emitter_at(row, emitter_of(particle)).spacing;
}

// How far from all others a newborn must be.
fn birth_separation(particle: Particle, row: u32) -> f32 {
    // In spacings. Two points of a jittered lattice are just further apart than this.
    const MIN_SEPARATION = 0.94;
    let source = emitter_at(row, emitter_of(particle));
    return MIN_SEPARATION * source.spacing * least(source.lattice_scale);
}

// Which of two that wait takes the room. Earlier emitters come first, so that of two blocks that
// overlap, one stays whole.
fn precedes(rival_tag: u32, rival_id: u32, particle: Particle, id: u32) -> bool {
    let emitter = (rival_tag >> EMITTER_SHIFT) & 15u;
    return emitter < emitter_of(particle) || (emitter == emitter_of(particle) && rival_id < id);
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
fn admit(particle: ptr<function, Particle>, id: u32, has_room: bool, row: u32) {
    if has_room {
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

// Before the clock runs, gives a particle that still waits its next place.
fn retry_placement(particle: ptr<function, Particle>, id: u32) {
    if retries_birth(*particle) {
        let birth = next_attempt(*particle, -0.5 * params.dt, 0u);
        *particle = give_birth(id, owner_of(id), birth, 0u);
    }
}
