// Bicubic upsampling of a pyramid of images, for the film's coarse levels and for the bloom.

// Each half the size of the last.
var coarser_0: texture_2d<f32>;
var coarser_1: texture_2d<f32>;
var coarser_2: texture_2d<f32>;
var coarser_3: texture_2d<f32>;
var coarser_4: texture_2d<f32>;
var coarser_5: texture_2d<f32>;
var source: texture_2d<f32>;
var bilinear: sampler;

fn luminance(color: vec3f) -> f32 {
    return dot(color, vec3f(0.2126, 0.7152, 0.0722));
}

fn sample_at(image: texture_2d<f32>, uv: vec2f) -> vec4f {
    return textureSampleLevel(image, bilinear, uv, 0.0);
}

// `place` is in pixels.
fn source_at(place: vec2f) -> vec4f {
    return sample_at(source, place / vec2f(textureDimensions(source)));
}

// An image under a cubic B-spline, in four bilinear taps. `place` is in its own pixels.
fn bicubic_upsample(image: texture_2d<f32>, place: vec2f, weight: f32) -> vec3f {
    if weight == 0.0 {
        return vec3f(0.0);
    }
    let texel = place - 0.5;
    let t = fract(texel);
    let s = 1.0 - t;
    let outer = vec4f(s * s * s, t * t * t) / 6.0;
    let inner = 2.0 / 3.0 - vec4f(t * t * (1.0 - 0.5 * t), s * s * (1.0 - 0.5 * s));
    let weights = outer + inner;
    let offsets = vec4f(0.5 - outer.xy / weights.xy, 1.5 + outer.zw / weights.zw);
    let taps = (floor(texel).xyxy + offsets) / vec2f(textureDimensions(image)).xyxy;
    let top = weights.x * sample_at(image, taps.xy) + weights.z * sample_at(image, taps.zy);
    let bottom = weights.x * sample_at(image, taps.xw) + weights.z * sample_at(image, taps.zw);
    return weight * (weights.y * top + weights.w * bottom).rgb;
}

// All the coarser images at once, with the weights `near` and then `far`. A pass for each would
// cost more in barriers than these taps do. `place` is in the first image's pixels.
fn upsample_pyramid(place: vec2f, near: vec4f, far: vec2f) -> vec3f {
    return bicubic_upsample(coarser_0, place, near.x)
        + bicubic_upsample(coarser_1, place / 2.0, near.y)
        + bicubic_upsample(coarser_2, place / 4.0, near.z)
        + bicubic_upsample(coarser_3, place / 8.0, near.w)
        + bicubic_upsample(coarser_4, place / 16.0, far.x)
        + bicubic_upsample(coarser_5, place / 32.0, far.y);
}
