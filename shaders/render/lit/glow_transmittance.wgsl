// Takes the place of `render/glow_transmittance` in a lit scene.
#include render/lit/froxels
#include render/lit/underwater

// The smoke's whole optical depth in each pixel.
var<storage> smoke_depths: array<f32>;

// The share of a glow's light that comes through the smoke, the liquid and the haze in front of it.
fn transmittance(at: vec3f) -> vec3f {
    let through = submersion_at(at).transmittance * haze_transmittance(max(at.z, 0.0));
    if view.is_mirrored != 0u {
        // Schlick's approximation, for the floor.
        let grazing = 1.0 - abs((view.world_from_view * vec4f(normalize(at), 0.0)).y);
        let reflectance = mix(view.mirror_reflectance, 1.0, pow(max(grazing, TINY), 5.0));
        return through * view.mirror_gain * reflectance;
    }
    if light.has_smoke == 0u {
        return through;
    }
    // The froxels tell what part of the smoke is in front, and the pixel how much there is,
    // sharply.
    let pixel = to_pixel(at);
    let all_smoke = smoke_in_front(pixel, light.froxel_depths.y).optical_depth;
    let part = smoke_in_front(pixel, at.z).optical_depth / max(all_smoke, 1e-4);
    return through * exp(-saturate(part) * smoke_depths[pixel_index(vec2i(pixel))]);
}
