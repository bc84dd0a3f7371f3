// Froxels are the cells of a grid in the camera's frustum.
#include render/lit/light

// A `SmokeInFront` at the back of each froxel.
var froxel_volume: texture_3d<f32>;

// In froxels.
fn froxel_place(pixel: vec2f, depth: f32) -> vec3f {
    let part = (depth - light.froxel_depths.x) / (light.froxel_depths.y - light.froxel_depths.x);
    return vec3f(pixel / light.froxel_width, part * f32(light.froxels.z));
}

// All that is nearer than the first slice is counted in it, so nothing can be told apart before its
// middle.
fn first_slice_depth() -> f32 {
    return mix(light.froxel_depths.x, light.froxel_depths.y, 0.5 / f32(light.froxels.z));
}

// The smoke between the eye and a depth.
struct SmokeInFront {
    optical_depth: f32,
    // The same, with no more in any froxel than its size can resolve.
    resolved_depth: f32,
}

fn smoke_in_front(pixel: vec2f, depth: f32) -> SmokeInFront {
    let place = froxel_place(pixel, depth) - vec3f(0.0, 0.0, 0.5);
    let before_first = saturate(place.z + 0.5);
    let uvw = place / vec3f(light.froxels);
    let texel = before_first * textureSampleLevel(froxel_volume, linear, uvw, 0.0);
    return SmokeInFront(texel.x, texel.y);
}
