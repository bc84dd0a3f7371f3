// Turns the film's integer sums into linear light, and clears the film for the next frame.
#include render/film_flags
#include render/fxaa
#include render/strip

// Whether a pixel's three sums share one 64-bit word. `render::film` sets it for the device.
const PACKED_FILM = true;

struct ResolveConstants {
    size: vec2u,
    // The level's number, and its first pixel in the film.
    level: u32,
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

// Most frames have no carries, which spares a third of the film's bytes.
fn uses_third_word() -> bool {
    return !PACKED_FILM || film_flags[CARRY_FLAG] != 0u;
}

fn read_sums(index: u32, has_third: bool) -> vec3u {
    let words = film[index];
    var third = 0u;
    if has_third {
        third = film_carries[index];
    }
    if !PACKED_FILM {
        return vec3u(words, third);
    }
    // `film_64.wgsl` has the layout.
    let red = words.x & 0x1fffffu;
    let green = (words.x >> 21u) | ((words.y & 0x3ffu) << 11u);
    let blue = words.y >> 10u;
    let carries = (vec3u(third) >> vec3u(0u, 11u, 22u)) & vec3u(0x7ffu);
    // What a field carried out, the next one took in.
    let carried_out = carries << vec3u(21u, 21u, 22u);
    let carried_in = vec3u(0u, carries.xy);
    return vec3u(red, green, blue) + carried_out - carried_in;
}

fn clear_sums(index: u32, sums: vec3u, has_third: bool) {
    if any(sums != vec3u(0u)) {
        film[index] = vec2u(0u);
        if has_third {
            film_carries[index] = 0u;
        }
    }
}

// Reads a pixel's sums, and leaves it clear for the next frame.
fn take_from_film(index: u32, has_third: bool) -> vec3f {
    let sums = read_sums(index, has_third);
    clear_sums(index, sums, has_third);
    return vec3f(sums);
}

fn index_on_level(pixel: vec2u) -> u32 {
    return constants.first_pixel + pixel.y * constants.size.x + pixel.x;
}

fn store_light(pixel: vec2u, light: vec4f) {
    textureStore(result, pixel, min(light, vec4f(LARGEST_HALF)));
}

// Stores a pixel of one of the levels from 2 on.
fn store_coarse(pixel: vec2u, sums: vec3f) {
    if any(sums != vec3f(0.0)) {
        raise_flag(constants.level);
    }
    store_light(pixel, vec4f(constants.unit * sums, 0.0));
}

// Stores a pixel of level 1, with all the coarser levels that have light.
fn store_half_size(pixel: vec2u, sums: vec3f) {
    let near = vec4f(vec4u(film_flags[2], film_flags[3], film_flags[4], film_flags[5]));
    let far = vec2f(f32(film_flags[6]), 0.0);
    let coarser = upsample_pyramid(0.5 * (vec2f(pixel) + 0.5), near, far);
    store_light(pixel, vec4f(constants.unit * sums + coarser, 0.0));
}

@compute @workgroup_size(16, 8)
fn resolve_coarse(thread: Thread) {
    let pixel = thread.global.xy;
    if all(pixel < constants.size) {
        // The levels run at once and raise flags, so none may read them. They are small.
        store_coarse(pixel, take_from_film(index_on_level(pixel), true));
    }
}

@compute @workgroup_size(16, 8)
fn resolve_half_size(thread: Thread) {
    let pixel = thread.global.xy;
    if all(pixel < constants.size) {
        store_half_size(pixel, take_from_film(index_on_level(pixel), uses_third_word()));
    }
}

// The half-size image along a strip. Each pair of pixels lies in one of its rows.
fn upsample_half_size(start: vec2u) -> array<vec3f, STRIP_HEIGHT> {
    let x = 0.5 * (f32(start.x) + 0.5);
    let first_row = f32(start.y / 2u);
    var above = filter_row(coarser_0, x, first_row - 1.0, CUBIC_VARIANCE);
    var middle = filter_row(coarser_0, x, first_row, CUBIC_VARIANCE);
    var light: array<vec3f, STRIP_HEIGHT>;
    for (var pair = 0u; pair < STRIP_HEIGHT / 2u; pair++) {
        let below = filter_row(coarser_0, x, first_row + f32(pair + 1u), CUBIC_VARIANCE);
        let rows = mat3x3f(above, middle, below);
        light[2u * pair] = rows * spline_weights(-0.25, CUBIC_VARIANCE);
        light[2u * pair + 1u] = rows * spline_weights(0.25, CUBIC_VARIANCE);
        above = middle;
        middle = below;
    }
    return light;
}

// The finest level of a picture that has only glows.
@compute @workgroup_size(32, 4)
fn resolve_glows(thread: Thread) {
    let start = strip_start(thread);
    if any(start >= constants.size) {
        return;
    }
    // All the reads come before any write, so that they are under way together.
    let has_third = uses_third_word();
    var sums: array<vec3u, STRIP_HEIGHT>;
    for (var row = 0u; row < STRIP_HEIGHT; row++) {
        let pixel = min(start + vec2u(0u, row), constants.size - 1u);
        sums[row] = read_sums(index_on_level(pixel), has_third);
    }
    var blurred: array<vec3f, STRIP_HEIGHT>;
    if constants.blurred_weight != 0.0 {
        blurred = upsample_half_size(start);
    }
    for (var row = 0u; row < STRIP_HEIGHT; row++) {
        let pixel = start + vec2u(0u, row);
        if pixel.y < constants.size.y {
            clear_sums(index_on_level(pixel), sums[row], has_third);
            store_light(pixel, vec4f(constants.unit * vec3f(sums[row]) + blurred[row], 0.0));
        }
    }
}

// The finest level, over the antialiased surfaces in `source`.
@compute @workgroup_size(16, 8)
fn resolve_over_backdrop(thread: Thread) {
    let pixel = thread.global.xy;
    if any(pixel >= constants.size) {
        return;
    }
    let place = vec2f(pixel) + 0.5;
    let glows = constants.unit * take_from_film(index_on_level(pixel), uses_third_word())
        + bicubic_upsample(coarser_0, 0.5 * place, constants.blurred_weight);
    var backdrop: vec4f;
    if constants.antialiasing == SHORT_FXAA {
        backdrop = fxaa(place);
    } else if constants.antialiasing == FXAA_WITH_SEARCH {
        backdrop = fxaa_with_search(place);
    } else {
        backdrop = textureLoad(source, pixel, 0);
    }
    store_light(pixel, vec4f(glows, 0.0) + backdrop);
}

@compute @workgroup_size(FILM_FLAG_COUNT)
fn lower_flags(thread: Thread) {
    atomicStore(&raised_flags[thread.local], 0u);
}
