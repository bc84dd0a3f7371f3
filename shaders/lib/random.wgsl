#include lib/math

// A bijection that mixes well, with the multipliers of Wellons's lowbias32.
fn hash(value: u32) -> u32 {
    var bits = (value ^ (value >> 16u)) * 0x7feb352du;
    bits = (bits ^ (bits >> 15u)) * 0x846ca68bu;
    return bits ^ (bits >> 16u);
}

// The golden ratio's fraction of 2^32: multiples of it spread evenly.
const GOLDEN_BITS = 0x9e3779b9u;

// From 0 up to 1.
fn to_unit(bits: u32) -> f32 {
    return f32(bits >> 8u) / 16777216.0;
}

// A stream of numbers. Its two words keep billions of streams apart, where one would collide.
struct Random {
    key: u32,
    counter: u32,
}

fn random_for(seed: u32, id: u32, occasion: u32) -> Random {
    return Random(hash(id + hash(seed)), hash(occasion ^ 0x68bc21ebu) + id);
}

fn next_unit(random: ptr<function, Random>) -> f32 {
    (*random).counter += GOLDEN_BITS;
    return to_unit(hash(hash((*random).counter) ^ (*random).key));
}

fn next_in_cube(random: ptr<function, Random>) -> vec3f {
    return vec3f(next_unit(random), next_unit(random), next_unit(random)) - 0.5;
}

fn next_on_circle(random: ptr<function, Random>) -> vec3f {
    let angle = TAU * next_unit(random) - PI;
    return vec3f(cos(angle), 0.0, sin(angle));
}

// A direction whose angle from +y has a cosine of at least `lowest`.
fn next_in_cone(random: ptr<function, Random>, lowest: f32) -> vec3f {
    let height = mix(1.0, lowest, next_unit(random));
    return next_on_circle(random) * sqrt(max(1.0 - height * height, 0.0)) + vec3f(0.0, height, 0.0);
}

fn next_direction(random: ptr<function, Random>) -> vec3f {
    return next_in_cone(random, -1.0);
}

fn next_in_ball(random: ptr<function, Random>) -> vec3f {
    return next_direction(random) * pow(max(next_unit(random), TINY), 1.0 / 3.0);
}

// Three independent values with a mean of 0 and a deviation of 1, by the Box-Muller transform.
fn next_normal(random: ptr<function, Random>) -> vec3f {
    let lengths = sqrt(abs(2.0 * log(1.0 - vec2f(next_unit(random), next_unit(random)))));
    let xz = next_on_circle(random) * lengths.x;
    let y = next_on_circle(random).x * lengths.y;
    return xz + vec3f(0.0, y, 0.0);
}
