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

// The same in one go for a quarter, under a Gaussian twelve texels wide.
@compute @workgroup_size(16, 8)
fn downsample_to_quarter(thread: Thread) {
    let pixel = thread.global.xy;
    if all(pixel < downsample_constants.size) {
        var sum = vec4f(0.0);
        for (var tap = 0; tap < 36; tap++) {
            let offset = vec2f(2 * vec2i(tap % 6, tap / 6) - 5);
            let weight = exp(-0.087 * dot(offset, offset));
            let place = 4.0 * vec2f(pixel) + 2.0 + offset;
            sum += weight * vec4f(source_at(place).rgb, 1.0);
        }
        textureStore(result, pixel, vec4f(sum.rgb / sum.a, 0.0));
    }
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
