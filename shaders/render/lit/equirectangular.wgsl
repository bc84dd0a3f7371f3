// Directions and the places in a latitude-longitude picture. Its middle lies along -z.
#include lib/math

// The blurred sky has this many texels, and a slice for each degree of blur. The last slice is
// the light on a matte surface.
const BLURRED_SKY_SIZE = vec2u(64u, 32u);
const SKY_SLICES = 5u;

fn direction_at(uv: vec2f) -> vec3f {
    let longitude = TAU * (uv.x - 0.5);
    let polar = PI * uv.y;
    return vec3f(sin(polar) * sin(longitude), cos(polar), -sin(polar) * cos(longitude));
}

fn equirectangular_uv(direction: vec3f) -> vec2f {
    let longitude = atan2(direction.x, 1e-9 - direction.z);
    return vec2f(0.5 + longitude / TAU, acos(clamp(direction.y, -1.0, 1.0)) / PI);
}

// The sampler clamps, so each sky repeats a column at either side. These map to and from the whole.
fn with_border(u: f32, width: f32) -> f32 {
    return (u * (width - 2.0) + 1.0) / width;
}

fn without_border(column: u32, width: u32) -> f32 {
    return fract((f32(column) - 0.5) / f32(width - 2u));
}
