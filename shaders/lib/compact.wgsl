// A free particle in one 16-byte word. `particle::unpack_compact` reads the same bits.
//
//   x  position.x (18 bits)   the low 14 bits of position.z
//   y  position.y (18 bits)   the rest of position.z (4), their shared exponent (5),
//                             the emitter (4), dead (1)
//   z  velocity.x and velocity.y, as half floats
//   w  velocity.z             the low 16 bits of the birth step
#include lib/particle

const COMPACT_LARGEST = 131071.0;
// The exponent field 0 stands for positions below 2^-12, in units of 2^-29.
const COMPACT_FINEST = 29u;
// The biased f32 exponents that the field's 0 and 31 stand for.
const COMPACT_MIN_EXPONENT = 114u;
const COMPACT_MAX_EXPONENT = 145u;

const F32_MANTISSA_BITS = 23u;
const F32_EXPONENT_BIAS = 127u;
const F16_MAX = 65504.0;
const F16_SMALLEST_NORMAL = 1.0 / 16384.0;
const F16_SMALLEST = F16_SMALLEST_NORMAL / 1024.0;
// The 13 bits of an f32's mantissa that a half float lacks.
const F16_DROPPED_BITS = 0x1fffu;

// Stochastic rounding: `dither` rounds up with the right probability, so that changes below the
// last bit still add up.
fn pack_compact(particle: Particle, dither: u32) -> vec4u {
    let f32_exponent = bitcast<u32>(largest(abs(particle.position))) >> F32_MANTISSA_BITS;
    let clamped_exponent = clamp(f32_exponent, COMPACT_MIN_EXPONENT, COMPACT_MAX_EXPONENT);
    let exponent = clamped_exponent - COMPACT_MIN_EXPONENT;
    let rounding = (vec3f((vec3u(dither) >> vec3u(0u, 6u, 12u)) & vec3u(63u)) + 0.5) / 64.0;
    let scale = bitcast<f32>((F32_EXPONENT_BIAS + COMPACT_FINEST - exponent) << F32_MANTISSA_BITS);
    let scaled = floor(particle.position * scale + rounding);
    let clamped = clamp(scaled, vec3f(-COMPACT_LARGEST), vec3f(COMPACT_LARGEST));
    let quantised = vec3u(clamped + COMPACT_LARGEST);

    let bits = bitcast<vec3u>(clamp(particle.velocity, vec3f(-F16_MAX), vec3f(F16_MAX)));
    let velocity_dither = (vec3u(dither) >> vec3u(19u, 13u, 6u)) & vec3u(F16_DROPPED_BITS);
    let shortened = bitcast<vec3f>((bits + velocity_dither) & vec3u(~F16_DROPPED_BITS));
    // Subnormal half floats have fewer bits still. They are rounded here, since a compiler may drop
    // the conversion where a batch unpacks a particle at once, and keep it where the batch ends.
    let subnormal = round(shortened / F16_SMALLEST) * F16_SMALLEST;
    let velocity = select(shortened, subnormal, abs(shortened) < vec3f(F16_SMALLEST_NORMAL));

    let z_low = quantised.z << 18u;
    let z_high = (quantised.z >> 14u) << 18u;
    let emitter = emitter_of(particle) << 27u;
    return vec4u(
        quantised.x | z_low,
        quantised.y | z_high | (exponent << 22u) | emitter | (particle.tag & DEAD),
        pack2x16float(velocity.xy),
        pack2x16float(vec2f(velocity.z, 0.0)) | (particle.birth << 16u),
    );
}

// `now` is the state's step. The colour is left black.
fn unpack_compact(word: vec4u, now: u32) -> Particle {
    let z = (word.x >> 18u) | ((word.y >> 18u) << 14u);
    let quantised = vec3u(word.x, word.y, z) & vec3u(0x3ffffu);
    let exponent = (word.y >> 22u) & 31u;
    let unit = bitcast<f32>((F32_EXPONENT_BIAS - COMPACT_FINEST + exponent) << F32_MANTISSA_BITS);
    let position = (vec3f(quantised) - COMPACT_LARGEST) * unit;
    let velocity = vec3f(unpack2x16float(word.z), unpack2x16float(word.w).x);
    let age = (now - (word.w >> 16u)) & 0xffffu;
    let emitter = (word.y >> 27u) & 15u;
    return Particle(position, now - age, velocity, emitter_tag(emitter) | (word.y & DEAD));
}
