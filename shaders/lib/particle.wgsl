// A particle is two 16-byte words in two buffers: position with birth step, and velocity with tag.
// `src/particle.rs` has the same layout.
#include lib/random

struct Particle {
    position: vec3f,
    birth: u32,
    velocity: vec3f,
    // sRGB in the low 24 bits, the emitter in the next 4, then flags.
    tag: u32,
}

const COLOR_BITS = 0xffffffu;
const EMITTER_SHIFT = 24u;
// A dead particle that is about to be born. See `sim/parts/admission.wgsl`.
const WAITING = 1u << 28u;
// A waiting one whose place did not come from its emitter's shape alone.
const DETACHED = 1u << 29u;
const IMPORTED = 1u << 30u;
const DEAD = 1u << 31u;

fn unpack_particle(position: vec4u, velocity: vec4u) -> Particle {
    return Particle(
        bitcast<vec3f>(position.xyz),
        position.w,
        bitcast<vec3f>(velocity.xyz),
        velocity.w,
    );
}

fn pack_position(particle: Particle) -> vec4u {
    return vec4u(bitcast<vec3u>(particle.position), particle.birth);
}

fn pack_velocity(particle: Particle) -> vec4u {
    return vec4u(bitcast<vec3u>(particle.velocity), particle.tag);
}

fn is_alive(particle: Particle) -> bool {
    return (particle.tag & DEAD) == 0u;
}

fn is_imported(particle: Particle) -> bool {
    return (particle.tag & IMPORTED) != 0u;
}

fn emitter_of(particle: Particle) -> u32 {
    return (particle.tag >> EMITTER_SHIFT) & 15u;
}

fn emitter_tag(emitter: u32) -> u32 {
    return emitter << EMITTER_SHIFT;
}

fn is_finite_particle(particle: Particle) -> bool {
    return is_finite(dot(particle.position + particle.velocity, vec3f(1.0)));
}

// From -1 to 1. A lifetime is hashed, not stored.
fn lifetime_jitter(seed: u32, id: u32, birth: u32) -> f32 {
    return 2.0 * to_unit(hash(id * GOLDEN_BITS + birth * 0x85ebca6bu + seed)) - 1.0;
}

// Whether a particle of a galaxy is dust, when this share of them is.
fn is_dust(id: u32, share: f32) -> bool {
    return to_unit(hash(id ^ 0x5bd1e995u)) < share;
}

fn species_of(id: u32, species: u32) -> u32 {
    return hash(id) % species;
}
