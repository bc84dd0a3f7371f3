// Froxels are the cells of a grid in the camera's frustum.
#include render/lit/light

// The smoke's optical depth from the eye to the back of each froxel.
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

// The smoke's optical depth from the eye to a depth.
fn smoke_in_front(pixel: vec2f, depth: f32) -> f32 {
    let place = froxel_place(pixel, depth) - vec3f(0.0, 0.0, 0.5);
    let before_first = saturate(place.z + 0.5);
    let uvw = place / vec3f(light.froxels);
    return before_first * textureSampleLevel(froxel_volume, linear, uvw, 0.0).x;
}
