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

// The particle as it stands before row 0.
fn load_initial(slot: u32) -> Particle {
    var position = front_positions[slot];
    var velocity = vec4u(0u);
    if !COMPACT {
        velocity = front_velocities[slot];
    }
    // This is rare. Loading on both sides of the branch would slow the usual case by 6%.
    if params.resumes != 0u {
        position = back_positions[slot];
        if !COMPACT {
            velocity = back_velocities[slot];
        }
    }
    if COMPACT {
        return unpack_compact(position, params.steps[0].number);
    }
    return unpack_particle(position, velocity);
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
