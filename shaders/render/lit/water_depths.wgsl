// What the ray tracer notes of the liquid in each pixel, for the particles that are drawn over it.
#include render/view

// In units of the camera's distance.
const DEEPEST_WATER = 4.0;

// `front` and `back` are depths. A pixel with no liquid has them both at FAR.
fn pack_water_depths(front: f32, back: f32) -> u32 {
    return pack2x16unorm(vec2f(front, back) / (DEEPEST_WATER * view.distance));
}

fn unpack_water_depths(packed: u32) -> vec2f {
    return unpack2x16unorm(packed) * (DEEPEST_WATER * view.distance);
}
