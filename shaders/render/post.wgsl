// From the film to the picture: resolve, bloom, exposure and the tone map.
#include lib/random

struct PostConstants {
    background: vec4f,
    // The weights of the coarser images.
    near_weights: vec4f,
    far_weights: vec4f,
    size: vec2u,
    // The level's first pixel in the film.
    first: u32,
    flags: u32,
    // The weight of the pass's own input.
    own: f32,
    // How many pixels lie across one of the first coarser image's.
    ratio: f32,
    fade: f32,
}

const BLUE_FIRST = 1u;
const AUTO_EXPOSURE = 2u;

var<immediate> constants: PostConstants;
var<storage, read_write> film: array<vec2u>;
var<storage, read_write> film_carries: array<u32>;
// The gain of automatic exposure, in stops.
var<storage, read_write> exposure: array<f32>;
var<storage, read_write> picture: array<u32>;
var source: texture_2d<f32>;
// Each half the size of the last.
var coarser_0: texture_2d<f32>;
var coarser_1: texture_2d<f32>;
var coarser_2: texture_2d<f32>;
var coarser_3: texture_2d<f32>;
var coarser_4: texture_2d<f32>;
var coarser_5: texture_2d<f32>;
var result: texture_storage_2d<rgba16float, write>;
var bilinear: sampler;

const LARGEST_HALF = 65000.0;

fn luminance(color: vec3f) -> f32 {
    return dot(color, vec3f(0.2126, 0.7152, 0.0722));
}

fn source_at(place: vec2f) -> vec4f {
    return textureSampleLevel(source, bilinear, place / vec2f(textureDimensions(source)), 0.0);
}

// An image under a cubic B-spline, in four bilinear taps. `place` is in its own pixels.
fn enlarged(coarser: texture_2d<f32>, place: vec2f, weight: f32) -> vec3f {
    if weight == 0.0 {
        return vec3f(0.0);
    }
    let texel = place - 0.5;
    let t = fract(texel);
    let s = 1.0 - t;
    let outer = vec4f(s * s * s, t * t * t) / 6.0;
    let inner = 2.0 / 3.0 - vec4f(t * t * (1.0 - 0.5 * t), s * s * (1.0 - 0.5 * s));
    let weights = outer + inner;
    let taps = (floor(texel).xyxy + vec4f(0.5 - outer.xy / weights.xy, 1.5 + outer.zw / weights.zw)) / vec2f(textureDimensions(coarser)).xyxy;
    let top = weights.x * textureSampleLevel(coarser, bilinear, taps.xy, 0.0) + weights.z * textureSampleLevel(coarser, bilinear, taps.zy, 0.0);
    let bottom = weights.x * textureSampleLevel(coarser, bilinear, taps.xw, 0.0) + weights.z * textureSampleLevel(coarser, bilinear, taps.zw, 0.0);
    return weight * (weights.y * top + weights.w * bottom).rgb;
}

// All the coarser images at once. A pass for each would cost more in barriers than these taps do.
fn sum_of_coarser(fine_place: vec2f) -> vec3f {
    let place = fine_place / constants.ratio;
    let near = constants.near_weights;
    let far = constants.far_weights;
    return enlarged(coarser_0, place, near.x) + enlarged(coarser_1, place / 2.0, near.y) + enlarged(coarser_2, place / 4.0, near.z)
        + enlarged(coarser_3, place / 8.0, near.w) + enlarged(coarser_4, place / 16.0, far.x) + enlarged(coarser_5, place / 32.0, far.y);
}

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
    let fields = vec3u(words.x & 0x1fffffu, (words.x >> 21u) | ((words.y & 0x3ffu) << 11u), words.y >> 10u);
    let carries = (vec3u(third) >> vec3u(0u, 11u, 22u)) & vec3u(0x7ffu);
    // What a field carried out, the next one took in.
    return vec3f(fields + (carries << vec3u(21u, 21u, 22u)) - vec3u(0u, carries.xy));
}

// The source, blurred along any edge that passes through the pixel.
fn with_smooth_edges(place: vec2f) -> vec4f {
    let corners = array(source_at(place + vec2f(-0.5, -0.5)), source_at(place + vec2f(0.5, -0.5)), source_at(place + vec2f(-0.5, 0.5)), source_at(place + 0.5));
    let tones = sqrt(vec4f(luminance(corners[0].rgb), luminance(corners[1].rgb), luminance(corners[2].rgb), luminance(corners[3].rgb)));
    let along = vec2f(tones.z + tones.w - tones.x - tones.y, tones.x + tones.z - tones.y - tones.w);
    let reach = clamp(along / (min(abs(along.x), abs(along.y)) + 0.04), vec2f(-3.0), vec2f(3.0));
    return 0.3 * (source_at(place + reach / 6.0) + source_at(place - reach / 6.0)) + 0.2 * (source_at(place + reach / 2.0) + source_at(place - reach / 2.0));
}

// One level of the film, plus the next coarser image or all of them, plus the stage and solids. Each case
// is a kernel of its own, since a software device runs both sides of every branch.
fn resolve_pixel(pixel: vec2u, with_next: bool, with_all: bool, with_backdrop: bool) {
    if any(pixel >= constants.size) {
        return;
    }
    let place = vec2f(pixel) + 0.5;
    var light = vec4f(constants.own * take_from_film(constants.first + pixel.y * constants.size.x + pixel.x), 0.0);
    if with_all {
        light += vec4f(sum_of_coarser(place), 0.0);
    } else if with_next {
        light += vec4f(enlarged(coarser_0, place / constants.ratio, constants.near_weights.x), 0.0);
    }
    if with_backdrop {
        light += with_smooth_edges(place);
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

// Halves the source under the binomial kernel 1 5 10 10 5 1. Each bilinear tap reads four texels.
@compute @workgroup_size(16, 8)
fn blur_to_half(thread: Thread) {
    let pixel = thread.global.xy;
    if all(pixel < constants.size) {
        var sum = vec3f(0.0);
        for (var tap = 0; tap < 9; tap++) {
            let offset = vec2f(vec2i(tap % 3, tap / 3) - 1);
            let weights = (20.0 - 14.0 * abs(offset)) / 32.0;
            sum += weights.x * weights.y * source_at(2.0 * vec2f(pixel) + 1.0 + offset * (5.0 / 3.0)).rgb;
        }
        textureStore(result, pixel, vec4f(sum, 0.0));
    }
}

// The same in one go for a quarter, under a Gaussian twelve texels wide.
@compute @workgroup_size(16, 8)
fn blur_to_quarter(thread: Thread) {
    let pixel = thread.global.xy;
    if all(pixel < constants.size) {
        var sum = vec4f(0.0);
        for (var tap = 0; tap < 36; tap++) {
            let offset = vec2f(2 * vec2i(tap % 6, tap / 6) - 5);
            sum += exp(-0.087 * dot(offset, offset)) * vec4f(source_at(4.0 * vec2f(pixel) + 2.0 + offset).rgb, 1.0);
        }
        textureStore(result, pixel, vec4f(sum.rgb / sum.a, 0.0));
    }
}

// The halo: a weighted sum of the Gaussians.
@compute @workgroup_size(16, 8)
fn blur_up(thread: Thread) {
    let pixel = thread.global.xy;
    if all(pixel < constants.size) {
        textureStore(result, pixel, vec4f(sum_of_coarser(vec2f(pixel) + 0.5), 0.0));
    }
}

const BINS = 128u;
const BINS_A_STOP = 4.0;
const DARKEST_STOP = -18.0;

var<workgroup> histogram: array<atomic<u32>, BINS>;

// Moves the gain the part `own` of the way to one that makes the brighter lit parts of the picture well exposed.
@compute @workgroup_size(BINS)
fn auto_exposure(thread: Thread) {
    atomicStore(&histogram[thread.local], 0u);
    workgroupBarrier();
    for (var row = 0.5; row < 72.0; row += 1.0) {
        let light = luminance(textureSampleLevel(source, bilinear, vec2f((f32(thread.local) + 0.5) / f32(BINS), row / 72.0), 0.0).rgb);
        atomicAdd(&histogram[u32(clamp((log2(light + TINY) - DARKEST_STOP) * BINS_A_STOP, 0.0, f32(BINS - 1u)))], 1u);
    }
    workgroupBarrier();
    if thread.local == 0u {
        // The mean over the brightest tenth of what is not black.
        var left = 0.1 * f32(72u * BINS - atomicLoad(&histogram[0]));
        var sums = vec2f(0.0);
        for (var bin = BINS - 1u; bin > 0u; bin--) {
            let taken = min(f32(atomicLoad(&histogram[bin])), left);
            sums += taken * vec2f((f32(bin) + 0.5) / BINS_A_STOP + DARKEST_STOP, 1.0);
            left -= taken;
        }
        var gain = select(0.0, clamp(-0.5 - sums.x / sums.y, -12.0, 12.0), sums.y > 0.0);
        if constants.own < 1.0 {
            gain = mix(exposure[0], gain, constants.own);
        }
        exposure[0] = gain;
    }
}

// As film does: linear in the dark, with a long shoulder on which bright colours bleach towards white.
fn filmic(light: vec3f) -> vec3f {
    let bleached = light + 0.035 * luminance(light) * smoothstep(0.0, 2.0, largest(light));
    let raised = bleached * (1.0 + 0.55 * bleached);
    return raised / (1.0 + raised);
}

fn encode_srgb(color: vec3f) -> vec3f {
    return select(1.055 * pow(max(color, vec3f(1e-9)), vec3f(1.0 / 2.4)) - 0.055, 12.92 * color, color < vec3f(0.0031308));
}

// The picture may be larger than the source, when the render scale is below 1.
@compute @workgroup_size(16, 8)
fn tone_map(thread: Thread) {
    let pixel = thread.global.xy;
    if any(pixel >= constants.size) {
        return;
    }
    let place = (vec2f(pixel) + 0.5) * (vec2f(textureDimensions(source)) / vec2f(constants.size));
    let sharp = source_at(place);
    var light = constants.own * sharp.rgb + enlarged(coarser_0, place / constants.ratio, constants.near_weights.x);
    if (constants.flags & AUTO_EXPOSURE) != 0u {
        light *= exp2(exposure[0]);
    }
    // The background goes under the tone map, so that empty space is exactly its colour.
    let tone = filmic(light);
    let color = encode_srgb(constants.fade * (tone + (1.0 - tone) * (1.0 - saturate(sharp.a)) * constants.background.rgb));
    // Under half a code each way, so that a colour which is a whole code stays that code.
    let dither = 0.9 * (to_unit(hash(pixel.y * 65536u + pixel.x)) - 0.5) / 255.0;
    let blue_first = (constants.flags & BLUE_FIRST) != 0u;
    picture[pixel.y * constants.size.x + pixel.x] = pack4x8unorm(vec4f(select(color, color.bgr, blue_first) + dither, 1.0));
}
