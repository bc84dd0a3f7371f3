// From linear light to the picture's sRGB bytes, with automatic exposure.
#include lib/random
#include render/fxaa
#include render/strip

struct ExposureConstants {
    // The part of the way to the ideal gain to move in this frame.
    adaptation: f32,
}

struct ToneMapConstants {
    // Linear.
    background: vec3f,
    // 0 is black.
    fade: f32,
    size: vec2u,
    sharp_weight: f32,
    halo_weight: f32,
    // How many of the source's pixels lie across one of the halo's.
    halo_ratio: f32,
    uses_auto_exposure: u32,
    blue_first: u32,
    is_lit: u32,
}

var<immediate> exposure_constants: ExposureConstants;
var<immediate> tone_map_constants: ToneMapConstants;
// The gain of automatic exposure, in stops.
var<storage, read_write> exposure: array<f32>;
var<storage, read_write> picture: array<u32>;
var halo: texture_2d<f32>;

const BINS = 128u;
const BINS_PER_STOP = 4.0;
const DARKEST_STOP = -18.0;
// Metering samples the picture on a grid of this many rows, with a column for each thread.
const METERING_ROWS = 72u;
// It takes the mean over this brightest part of what is not black, and brings that to TARGET_STOP.
const METERED_FRACTION = 0.1;
const TARGET_STOP = -0.5;
const MAX_GAIN_STOPS = 12.0;

var<workgroup> histogram: array<atomic<u32>, BINS>;

// Moves the gain towards one that makes the brighter lit parts of the picture well exposed.
@compute @workgroup_size(BINS)
fn auto_exposure(thread: Thread) {
    atomicStore(&histogram[thread.local], 0u);
    workgroupBarrier();
    for (var row = 0.5; row < f32(METERING_ROWS); row += 1.0) {
        let uv = vec2f((f32(thread.local) + 0.5) / f32(BINS), row / f32(METERING_ROWS));
        let light = luminance(sample_at(source, uv).rgb);
        let bin = (log2(light + TINY) - DARKEST_STOP) * BINS_PER_STOP;
        atomicAdd(&histogram[u32(clamp(bin, 0.0, f32(BINS - 1u)))], 1u);
    }
    workgroupBarrier();
    if thread.local == 0u {
        let lit_samples = METERING_ROWS * BINS - atomicLoad(&histogram[0]);
        var left = METERED_FRACTION * f32(lit_samples);
        var sums = vec2f(0.0);
        for (var bin = BINS - 1u; bin > 0u; bin--) {
            let taken = min(f32(atomicLoad(&histogram[bin])), left);
            sums += taken * vec2f((f32(bin) + 0.5) / BINS_PER_STOP + DARKEST_STOP, 1.0);
            left -= taken;
        }
        let mean_stop = sums.x / sums.y;
        let ideal_gain = clamp(TARGET_STOP - mean_stop, -MAX_GAIN_STOPS, MAX_GAIN_STOPS);
        var gain = select(0.0, ideal_gain, sums.y > 0.0);
        if exposure_constants.adaptation < 1.0 {
            gain = mix(exposure[0], gain, exposure_constants.adaptation);
        }
        exposure[0] = gain;
    }
}

// As film does: linear in the dark, with a long shoulder on which bright colours bleach towards
// white. A lit scene has a steeper curve, since a sunlit white is only twice as bright as its
// shade.
fn filmic(light: vec3f, is_lit: bool) -> vec3f {
    let bleached = light + 0.035 * luminance(light) * smoothstep(0.0, 2.0, largest(light));
    let gentle = bleached * (1.0 + 0.55 * bleached);
    let steep = bleached * (0.7 + bleached * (1.7 + 0.9 * bleached));
    let raised = select(gentle, steep, is_lit);
    return raised / (1.0 + raised);
}

fn encode_srgb(color: vec3f) -> vec3f {
    let curved = 1.055 * pow(max(color, vec3f(1e-9)), vec3f(1.0 / 2.4)) - 0.055;
    return select(curved, 12.92 * color, color < vec3f(0.0031308));
}

// The picture may be larger than the source, when the render scale is below 1.
fn place_in_source(pixel: vec2u) -> vec2f {
    let size = vec2f(tone_map_constants.size);
    return (vec2f(pixel) + 0.5) * (vec2f(textureDimensions(source)) / size);
}

// The three rows of the halo round a strip, each filtered at the strip's column.
struct HaloRows {
    light: mat3x3f,
    // The centre of the middle one, in the halo's pixels.
    centre: f32,
}

fn halo_rows(start: vec2u) -> HaloRows {
    let middle_pixel = start + vec2u(0u, STRIP_HEIGHT / 2u);
    let place = place_in_source(middle_pixel) / tone_map_constants.halo_ratio;
    let row = floor(place.y);
    let light = mat3x3f(
        filter_row(halo, place.x, row - 1.0, QUADRATIC_VARIANCE),
        filter_row(halo, place.x, row, QUADRATIC_VARIANCE),
        filter_row(halo, place.x, row + 1.0, QUADRATIC_VARIANCE),
    );
    return HaloRows(tone_map_constants.halo_weight * light, row + 0.5);
}

// A pixel over the background, in the picture's channel order. It is yet to be rounded.
fn encoded_color(pixel: vec2u, rows: HaloRows, gain: f32) -> vec3f {
    let constants = tone_map_constants;
    let place = place_in_source(pixel);
    let sharp = source_at(place);
    let offset = place.y / constants.halo_ratio - rows.centre;
    let bloom = rows.light * spline_weights(offset, QUADRATIC_VARIANCE);
    let light = gain * (constants.sharp_weight * sharp.rgb + bloom);
    // The background goes under the tone map, so that empty space is exactly its colour.
    let tone = filmic(light, constants.is_lit != 0u);
    let background = (1.0 - tone) * (1.0 - saturate(sharp.a)) * constants.background;
    let color = encode_srgb(constants.fade * (tone + background));
    // Under half a code each way, so that a colour which is a whole code stays that code.
    let dither = 0.9 * (to_unit(hash(pixel.y * 65536u + pixel.x)) - 0.5) / 255.0;
    return select(color, color.bgr, constants.blue_first != 0u) + dither;
}

// Straight alpha, for a black `background`. Programs blend a PNG's sRGB codes as they are, so the
// codes are what is divided by it. A glow covers nothing, and gets the least alpha that can carry
// its light.
fn with_alpha(pixel: vec2u, color: vec3f) -> vec4f {
    let place = place_in_source(pixel);
    var coverage = source_at(place).a;
    // A lit scene's antialiasing has seen the coverage already.
    if tone_map_constants.is_lit == 0u {
        coverage = fxaa_of_coverage(place);
    }
    let over_black = unpack4x8unorm(pack4x8unorm(vec4f(color, coverage)));
    let alpha = max(over_black.a, largest(over_black.rgb));
    return vec4f(over_black.rgb / max(alpha, 1.0 / 255.0), alpha);
}

fn tone_map_strip(start: vec2u, is_transparent: bool) {
    let constants = tone_map_constants;
    if any(start >= constants.size) {
        return;
    }
    // Without bloom, the halo has not been written.
    var rows = HaloRows();
    if constants.halo_weight != 0.0 {
        rows = halo_rows(start);
    }
    var gain = 1.0;
    if constants.uses_auto_exposure != 0u {
        gain = exp2(exposure[0]);
    }
    for (var row = 0u; row < STRIP_HEIGHT; row++) {
        // The last row stands in for those past it. With no branch, all the taps start together.
        let pixel = min(start + vec2u(0u, row), constants.size - 1u);
        var color = vec4f(encoded_color(pixel, rows, gain), 1.0);
        if is_transparent {
            color = with_alpha(pixel, color.rgb);
        }
        picture[pixel.y * constants.size.x + pixel.x] = pack4x8unorm(color);
    }
}

@compute @workgroup_size(32, 4)
fn tone_map(thread: Thread) {
    tone_map_strip(strip_start(thread), false);
}

@compute @workgroup_size(32, 4)
fn tone_map_transparent(thread: Thread) {
    tone_map_strip(strip_start(thread), true);
}
