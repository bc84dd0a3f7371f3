// A grain reads its neighbours in the dispatch that moves them, so each dispatch writes the grains
// to other buffers than it reads.
#include sim/step

var<storage> current_positions: array<vec4u>;
var<storage> current_velocities: array<vec4u>;
var<storage> current_ids: array<u32>;
var<storage, read_write> next_positions: array<vec4u>;
var<storage, read_write> next_velocities: array<vec4u>;
var<storage, read_write> next_ids: array<u32>;

fn load_current(slot: u32) -> Particle {
    return unpack_particle(current_positions[slot], current_velocities[slot]);
}

fn current_position(slot: u32) -> vec3f {
    return bitcast<vec3f>(current_positions[slot].xyz);
}

fn store_next(slot: u32, particle: Particle) {
    next_positions[slot] = pack_position(particle);
    next_velocities[slot] = pack_velocity(particle);
}

// Whether other grains can touch it.
fn is_solid_grain(particle: Particle) -> bool {
    return is_alive(particle) && is_finite_particle(particle);
}
