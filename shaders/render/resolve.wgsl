// Turns the film's integer sums into linear light, and clears the film for the next frame.
#include render/fxaa

// Whether a pixel's three sums share one 64-bit word. `render::film` sets it for the device.
const PACKED_FILM = true;

struct ResolveConstants {
    size: vec2u,
    // The level's first pixel in the film.
    first_pixel: u32,
    // The light that one count stands for.
    unit: f32,
    // 1 if the half-size image holds blurred glows, and 0 if not.
    blurred_weight: f32,
    // How the backdrop's edges are smoothed: one of the constants below.
    antialiasing: u32,
}

var<immediate> constants: ResolveConstants;
var<storage, read_write> film: array<vec2u>;
var<storage, read_write> film_carries: array<u32>;
var result: texture_storage_2d<rgba16float, write>;

// `render::film::Antialiasing` is their twin. The third says that it has been done.
const SHORT_FXAA = 0u;
const FXAA_WITH_SEARCH = 1u;
const LARGEST_HALF = 65000.0;

// Reads a pixel's sums, and leaves it clear for the next frame.
fn take_from_film(pixel: u32) -> vec3f {
    let words = film[pixel];
    let third = film_carries[pixel];
    if any(words != vec2u(0u)) {
        film[pixel] = vec2u(0u);
    }
    if third != 0u {
        film_carries[pixel] = 0u;
    }
    if !PACKED_FILM {
        return vec3f(vec3u(words, third));
    }
    // `film_64.wgsl` has the layout.
    let red = words.x & 0x1fffffu;
    let green = (words.x >> 21u) | ((words.y & 0x3ffu) << 11u);
    let blue = words.y >> 10u;
    let carries = (vec3u(third) >> vec3u(0u, 11u, 22u)) & vec3u(0x7ffu);
    // What a field carried out, the next one took in.
    let carried_out = carries << vec3u(21u, 21u, 22u);
    let carried_in = vec3u(0u, carries.xy);
    return vec3f(vec3u(red, green, blue) + carried_out - carried_in);
}

// One level of the film, plus the next coarser image or all of them, plus the backdrop. Each case
// is a kernel of its own, since a software device runs both sides of every branch.
fn resolve_pixel(pixel: vec2u, with_next: bool, with_all: bool, with_backdrop: bool) {
    if any(pixel >= constants.size) {
        return;
    }
    let place = vec2f(pixel) + 0.5;
    let index = constants.first_pixel + pixel.y * constants.size.x + pixel.x;
    var light = vec4f(constants.unit * take_from_film(index), 0.0);
    if with_all {
        light += vec4f(upsample_pyramid(0.5 * place, vec4f(1.0), vec2f(1.0, 0.0)), 0.0);
    } else if with_next {
        light += vec4f(bicubic_upsample(coarser_0, 0.5 * place, constants.blurred_weight), 0.0);
    }
    if with_backdrop && constants.antialiasing == SHORT_FXAA {
        light += fxaa(place);
    } else if with_backdrop && constants.antialiasing == FXAA_WITH_SEARCH {
        light += fxaa_with_search(place);
    } else if with_backdrop {
        light += textureLoad(source, pixel, 0);
    }
    textureStore(result, pixel, min(light, vec4f(LARGEST_HALF)));
}

@compute @workgroup_size(16, 8)
fn resolve(thread: Thread) {
    resolve_pixel(thread.global.xy, false, false, false);
}

@compute @workgroup_size(16, 8)
fn resolve_with_next(thread: Thread) {
    resolve_pixel(thread.global.xy, true, false, false);
}

@compute @workgroup_size(16, 8)
fn resolve_with_all(thread: Thread) {
    resolve_pixel(thread.global.xy, false, true, false);
}

@compute @workgroup_size(16, 8)
fn resolve_with_backdrop(thread: Thread) {
    resolve_pixel(thread.global.xy, true, false, true);
}
