// The two ping-pong slots. A batch of steps reads the front slot and writes the back one.
#include lib/compact
#include sim/tables
#include sim/attributes

var<storage> front_positions: array<vec4u>;
var<storage> front_velocities: array<vec4u>;
var<storage> front_ids: array<u32>;
var<storage, read_write> back_positions: array<vec4u>;
var<storage, read_write> back_velocities: array<vec4u>;
var<storage, read_write> back_ids: array<u32>;

// The particle as the batch found it.
fn load_front(slot: u32) -> Particle {
    if COMPACT {
        return unpack_compact(front_positions[slot], params.steps[0].number);
    }
    return unpack_particle(front_positions[slot], front_velocities[slot]);
}

// The particle as an earlier run of the batch left it.
fn load_resumed(slot: u32) -> Particle {
    if COMPACT {
        return unpack_compact(back_positions[slot], params.steps[0].number);
    }
    return load_back(slot);
}

// The particle as it stands before row 0.
fn load_initial(slot: u32) -> Particle {
    if params.resumes != 0u {
        return load_resumed(slot);
    }
    return load_front(slot);
}

fn load_initial_id(slot: u32) -> u32 {
    if params.resumes != 0u {
        return back_ids[slot];
    }
    return front_ids[slot];
}

// Not for compact particles, whose age needs the step.
fn load_back(slot: u32) -> Particle {
    return unpack_particle(back_positions[slot], back_velocities[slot]);
}

// The random bits with which a compact particle is rounded after a row's step.
fn rounding_dither(id: u32, row: u32) -> u32 {
    return hash(id + GOLDEN_BITS * params.steps[row].number);
}

fn store_back(slot: u32, id: u32, particle: Particle, row: u32) {
    if COMPACT {
        back_positions[slot] = pack_compact(particle, rounding_dither(id, row));
        return;
    }
    back_positions[slot] = pack_position(particle);
    back_velocities[slot] = pack_velocity(particle);
}
