// Upsampling for kernels in which a thread draws a strip of pixels, one below another. They are
// bound by texture taps, and a strip's pixels share the rows that they filter.
#include render/upsample

// `render::film` has the same number.
const STRIP_HEIGHT = 4u;
// In square texels, the blur of a quadratic B-spline and of a cubic one.
const QUADRATIC_VARIANCE = 1.0 / 4.0;
const CUBIC_VARIANCE = 1.0 / 3.0;

// The top pixel of a thread's strip.
fn strip_start(thread: Thread) -> vec2u {
    return thread.global.xy * vec2u(1u, STRIP_HEIGHT);
}

// The weights of three texels in a line, for a place at `offset` from the middle one's centre. They
// have that mean and this variance.
fn spline_weights(offset: f32, variance: f32) -> vec3f {
    let outer = variance + offset * offset;
    return vec3f(0.5 * (outer - offset), 1.0 - outer, 0.5 * (outer + offset));
}

// One row of an image under those weights. `x` is in the image's own pixels.
fn filter_row(image: texture_2d<f32>, x: f32, row: f32, variance: f32) -> vec3f {
    let middle = floor(x) + 0.5;
    let weights = spline_weights(x - middle, variance);
    // Each bilinear tap reads an outer texel and half of the middle one.
    let shares = weights.xz + 0.5 * weights.y;
    let places = middle + vec2f(-weights.x, weights.z) / shares;
    let taps = vec3f(places, row + 0.5) / vec2f(textureDimensions(image)).xxy;
    return shares.x * sample_at(image, taps.xz).rgb + shares.y * sample_at(image, taps.yz).rgb;
}
