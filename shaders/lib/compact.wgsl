// A free particle in one 16-byte word. `particle::unpack_compact` reads the same bits.
//
//   x  position.x (18 bits)   the low 14 bits of position.z
//   y  position.y (18 bits)   the rest of position.z (4), their shared exponent (5), the emitter (4), dead (1)
//   z  velocity.x and velocity.y, as half floats
//   w  velocity.z             the low 16 bits of the birth step
#include lib/particle

const COMPACT_LARGEST = 131071.0;
// The exponent field 0 stands for positions below 2^-12, in units of 2^-29.
const COMPACT_FINEST = 29u;

// `dither` rounds up with the right probability, so that changes below the last bit still add up.
fn pack_compact(particle: Particle, dither: u32) -> vec4u {
    let exponent = clamp(bitcast<u32>(largest(abs(particle.position))) >> 23u, 114u, 145u) - 114u;
    let rounding = (vec3f((vec3u(dither) >> vec3u(0u, 6u, 12u)) & vec3u(63u)) + 0.5) / 64.0;
    let scaled = floor(particle.position * bitcast<f32>((127u + COMPACT_FINEST - exponent) << 23u) + rounding);
    let place = vec3u(clamp(scaled, vec3f(-COMPACT_LARGEST), vec3f(COMPACT_LARGEST)) + COMPACT_LARGEST);
    // A half float has 13 bits fewer.
    let bits = bitcast<vec3u>(clamp(particle.velocity, vec3f(-65504.0), vec3f(65504.0)));
    let velocity = bitcast<vec3f>((bits + ((vec3u(dither) >> vec3u(19u, 13u, 6u)) & vec3u(0x1fffu))) & vec3u(~0x1fffu));
    return vec4u(
        place.x | (place.z << 18u),
        place.y | ((place.z >> 14u) << 18u) | (exponent << 22u) | (emitter_of(particle) << 27u) | (particle.tag & DEAD),
        pack2x16float(velocity.xy),
        pack2x16float(vec2f(velocity.z, 0.0)) | (particle.birth << 16u),
    );
}

// `now` is the state's step. The colour is left black.
fn unpack_compact(word: vec4u, now: u32) -> Particle {
    let place = vec3u(word.x, word.y, (word.x >> 18u) | ((word.y >> 18u) << 14u)) & vec3u(0x3ffffu);
    let unit = bitcast<f32>((127u - COMPACT_FINEST + ((word.y >> 22u) & 31u)) << 23u);
    let velocity = vec3f(unpack2x16float(word.z), unpack2x16float(word.w).x);
    let birth = now - ((now - (word.w >> 16u)) & 0xffffu);
    return Particle((vec3f(place) - COMPACT_LARGEST) * unit, birth, velocity, (((word.y >> 27u) & 15u) << 24u) | (word.y & DEAD));
}
