// What the ray tracer notes of the liquid in each pixel, for the particles that are drawn over it.
#include render/view

// The liquid's length takes the place of the depth's lowest bits, so the word also reads as a
// depth.
const LENGTH_MASK = 0x3ffu;
// In units of the camera's distance.
const LONGEST_WATER = 2.0;

// `front` is the depth at which the liquid starts, or FAR.
fn pack_water_depths(front: f32, length: f32) -> u32 {
    let root = sqrt(saturate(length / (LONGEST_WATER * view.distance)));
    return (bitcast<u32>(front) & ~LENGTH_MASK) | u32(root * f32(LENGTH_MASK));
}

// The depths of the liquid's front and back.
fn unpack_water_depths(packed: u32) -> vec2f {
    let root = f32(packed & LENGTH_MASK) / f32(LENGTH_MASK);
    let length = root * root * LONGEST_WATER * view.distance;
    return bitcast<f32>(packed & ~LENGTH_MASK) + vec2f(0.0, length);
}
