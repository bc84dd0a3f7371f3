// Lays the smoke over the surfaces. `smoke.wgsl` has the method.
#include render/resolve

struct SmokeResolveConstants {
    size: vec2u,
    // The first pixel of the film's second plane.
    second_plane: u32,
    // The optical depth that one count stands for.
    unit: f32,
    // The radiance of smoke whose light and weight have equal sums.
    full_radiance: f32,
}

var<immediate> smoke_constants: SmokeResolveConstants;
// The film's coarse levels at half size are in `coarser_0` for the first plane, and here for the second.
var coarse_cover: texture_2d<f32>;
var<storage, read_write> smoke_depths: array<f32>;

@compute @workgroup_size(16, 8)
fn resolve_smoke(thread: Thread) {
    let constants = smoke_constants;
    let pixel = thread.global.xy;
    if any(pixel >= constants.size) {
        return;
    }
    let place = vec2f(pixel) + 0.5;
    let index = pixel.y * constants.size.x + pixel.x;
    let light = constants.unit * take_from_film(index) + bicubic_upsample(coarser_0, 0.5 * place, 1.0);
    let cover = constants.unit * take_from_film(constants.second_plane + index)
        + bicubic_upsample(coarse_cover, 0.5 * place, 1.0);
    let optical_depth = cover.x;
    let root = min(light / max(cover.y, 1e-6), vec3f(1.0));
    let radiance = constants.full_radiance * root * root;
    smoke_depths[index] = optical_depth;
    textureStore(result, pixel, mix(vec4f(radiance, 1.0), fxaa_with_search(place), exp(-optical_depth)));
}
