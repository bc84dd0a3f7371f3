// Bloom as a weighted sum of Gaussians, from a pyramid of the light.
#include render/upsample

struct DownsampleConstants {
    // Of the result.
    size: vec2u,
}

struct HaloConstants {
    // The weights of the pyramid's levels.
    near_weights: vec4f,
    far_weights: vec2f,
    size: vec2u,
}

var<immediate> downsample_constants: DownsampleConstants;
var<immediate> halo_constants: HaloConstants;
var result: texture_storage_2d<rgba16float, write>;

// Halves the source under the binomial kernel 1 5 10 10 5 1. Each bilinear tap reads four texels.
@compute @workgroup_size(16, 8)
fn downsample_to_half(thread: Thread) {
    let pixel = thread.global.xy;
    if all(pixel < downsample_constants.size) {
        var sum = vec3f(0.0);
        for (var tap = 0; tap < 9; tap++) {
            let offset = vec2f(vec2i(tap % 3, tap / 3) - 1);
            let weights = (20.0 - 14.0 * abs(offset)) / 32.0;
            let place = 2.0 * vec2f(pixel) + 1.0 + offset * (5.0 / 3.0);
            sum += weights.x * weights.y * source_at(place).rgb;
        }
        textureStore(result, pixel, vec4f(sum, 0.0));
    }
}

// A wider filter is separated in shared memory. A workgroup takes a tile of the source, as blocks
// of two by two texels, which are one bilinear tap each.
const TILE_BLOCKS = vec2u(32u, 16u);
const MIN_RATIO = 4u;
const MAX_RATIO = 8u;
const MAX_BLOCKS = (TILE_BLOCKS.x + MAX_RATIO) * (TILE_BLOCKS.y + MAX_RATIO);
// The Gaussian is exp(-FALLOFF x²), with x in the result's pixels. It is cut off at 1.5.
const FALLOFF = 1.28;

// The tile's blocks and an apron round them, as half floats.
var<workgroup> blocks: array<vec2u, MAX_BLOCKS>;
// Their rows, each filtered down to the result's width.
var<workgroup> rows: array<vec3f, 2u * TILE_BLOCKS.x / MIN_RATIO * (TILE_BLOCKS.y + MIN_RATIO)>;

fn gaussian_weight(tap: u32, ratio: u32) -> f32 {
    let offset = f32(2u * tap + 1u) / f32(ratio) - 1.5;
    return exp(-FALLOFF * offset * offset);
}

// `ratio` is the number of the source's texels across one of the result's.
fn downsample_tile(thread: Thread, ratio: u32) {
    let stride = ratio / 2u;
    let taps = 3u * stride;
    let padded = TILE_BLOCKS + 2u * stride;
    let tile_pixels = TILE_BLOCKS / stride;

    let corner = vec2f(thread.group.xy * TILE_BLOCKS) - f32(stride);
    let block_count = padded.x * padded.y;
    // All the taps come before any is stored, so that they are under way together.
    var loaded: array<vec3f, (MAX_BLOCKS + GROUP - 1u) / GROUP>;
    for (var round = 0u; round * GROUP < block_count; round++) {
        let index = min(round * GROUP + thread.local, block_count - 1u);
        let block = corner + vec2f(vec2u(index % padded.x, index / padded.x));
        loaded[round] = source_at(2.0 * block + 1.0).rgb;
    }
    for (var round = 0u; round * GROUP < block_count; round++) {
        let index = round * GROUP + thread.local;
        if index < block_count {
            blocks[index] = vec2u(pack2x16float(loaded[round].rg), pack2x16float(loaded[round].bb));
        }
    }
    workgroupBarrier();

    for (var index = thread.local; index < tile_pixels.x * padded.y; index += GROUP) {
        let first = index / tile_pixels.x * padded.x + index % tile_pixels.x * stride;
        var sum = vec4f(0.0);
        for (var tap = 0u; tap < taps; tap++) {
            let block = blocks[first + tap];
            let light = vec3f(unpack2x16float(block.x), unpack2x16float(block.y).x);
            sum += gaussian_weight(tap, ratio) * vec4f(light, 1.0);
        }
        rows[index] = sum.rgb / sum.a;
    }
    workgroupBarrier();

    let in_tile = vec2u(thread.local % tile_pixels.x, thread.local / tile_pixels.x);
    let pixel = thread.group.xy * tile_pixels + in_tile;
    if in_tile.y < tile_pixels.y && all(pixel < downsample_constants.size) {
        var sum = vec4f(0.0);
        for (var tap = 0u; tap < taps; tap++) {
            let light = rows[(in_tile.y * stride + tap) * tile_pixels.x + in_tile.x];
            sum += gaussian_weight(tap, ratio) * vec4f(light, 1.0);
        }
        textureStore(result, pixel, vec4f(sum.rgb / sum.a, 0.0));
    }
}

@compute @workgroup_size(16, 8)
fn downsample_to_quarter(thread: Thread) {
    downsample_tile(thread, 4u);
}

@compute @workgroup_size(16, 8)
fn downsample_to_eighth(thread: Thread) {
    downsample_tile(thread, 8u);
}

@compute @workgroup_size(16, 8)
fn sum_halo(thread: Thread) {
    let constants = halo_constants;
    let pixel = thread.global.xy;
    if all(pixel < constants.size) {
        let place = vec2f(pixel) + 0.5;
        let halo = upsample_pyramid(place, constants.near_weights, constants.far_weights);
        textureStore(result, pixel, vec4f(halo, 0.0));
    }
}
