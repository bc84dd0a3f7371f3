// What dims a glow in the basic light.
#include render/look
#include render/view

// The depth of the liquid's surface, and its optical depth along each ray at half size.
var<storage> liquid_depths: array<f32>;
var absorption: texture_2d<f32>;

// The share of a glow's light that comes through the liquid in front of it (Beer-Lambert law). The
// liquid's optical depth counts as far as the glow lies beneath its surface.
fn transmittance(at: vec3f) -> vec3f {
    if view.has_liquid == 0u || look.absorbs != 0u {
        return vec3f(1.0);
    }
    let pixel = vec2i(clamp(to_pixel(at), vec2f(0.0), vec2f(view.size - 1u)));
    let beneath = max(at.z - liquid_depths[pixel_index(pixel)], 0.0);
    let optical_depth = textureLoad(absorption, pixel / 2, 0).rgb;
    // A liquid of the usual colours absorbs about twice its `murk` in its darkest channel.
    let part_in_front = saturate(2.0 * view.murk * beneath / max(largest(optical_depth), 1e-6));
    return exp(-optical_depth * part_in_front);
}
