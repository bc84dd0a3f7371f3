// Lays the smoke over the surfaces. `smoke.wgsl` has the method.
#include render/resolve

struct SmokeResolveConstants {
    size: vec2u,
    // The optical depth that one count stands for.
    unit: f32,
    // The radiance of smoke whose light and weight have equal sums.
    full_radiance: f32,
}

var<immediate> smoke_constants: SmokeResolveConstants;
var<storage, read_write> cover: array<vec2u>;
// The cover's coarse levels, at half size. The film's are in `coarser_0`.
var coarse_cover: texture_2d<f32>;
var<storage, read_write> smoke_depths: array<f32>;

// Reads a pixel's optical depth and weight, and leaves it clear for the next frame.
fn take_from_cover(pixel: u32) -> vec3f {
    let sums = cover[pixel];
    if any(sums != vec2u(0u)) {
        cover[pixel] = vec2u(0u);
    }
    return vec3f(vec2f(sums), 0.0);
}

@compute @workgroup_size(16, 8)
fn resolve_coarse_cover(thread: Thread) {
    let pixel = thread.global.xy;
    if all(pixel < constants.size) {
        store_coarse(pixel, take_from_cover(index_on_level(pixel)));
    }
}

@compute @workgroup_size(16, 8)
fn resolve_half_size_cover(thread: Thread) {
    let pixel = thread.global.xy;
    if all(pixel < constants.size) {
        store_half_size(pixel, take_from_cover(index_on_level(pixel)));
    }
}

@compute @workgroup_size(16, 8)
fn resolve_smoke(thread: Thread) {
    let constants = smoke_constants;
    let pixel = thread.global.xy;
    if any(pixel >= constants.size) {
        return;
    }
    let place = vec2f(pixel) + 0.5;
    let index = pixel.y * constants.size.x + pixel.x;
    let light = constants.unit * take_from_film(index, uses_third_word())
        + bicubic_upsample(coarser_0, 0.5 * place, 1.0);
    let sums = constants.unit * take_from_cover(index)
        + bicubic_upsample(coarse_cover, 0.5 * place, 1.0);
    let optical_depth = sums.x;
    let root = min(light / max(sums.y, 1e-6), vec3f(1.0));
    let radiance = constants.full_radiance * root * root;
    smoke_depths[index] = optical_depth;
    let surfaces = fxaa_with_search(place);
    textureStore(result, pixel, mix(vec4f(radiance, 1.0), surfaces, exp(-optical_depth)));
}
