// Adds points and lines to the film with integer atomics, which makes the picture independent of
// their order. `look.film_counts` is chosen so that all the particles on one pixel still fit in 32
// bits a channel. The module that includes this defines `add_to_film`.
#include render/appearance

// The depth of the nearest opaque surface at each pixel.
var<storage> depths: array<f32>;

// The brightest that nearness makes a particle. `render::layer` leaves room for it.
const MAX_GAIN = 8.0;
// The deviation of a splat on a coarse level, in that level's pixels.
const SPLAT_BLUR = 0.72;
// Texel coordinates are clamped to these, off the film, so that they fit in integers.
const MIN_TEXEL = -9.0;
const MAX_TEXEL = 1e5;
// In pixels. A shorter streak is a point.
const MIN_STREAK_LENGTH = 1.5;

fn is_occluded(pixel: vec2f, depth: f32) -> bool {
    if depth < near_plane() {
        return true;
    }
    if view.has_depth == 0u {
        return false;
    }
    const DEPTH_BIAS = 0.004;
    if view.is_mirrored != 0u {
        // It shows where the floor does, if it is above the floor.
        let rise = (view.world_from_view * vec4f(from_pixel(pixel, 1.0), 0.0)).y;
        let floor_depth = (view.mirror_height - eye_position().y) / max(rise, TINY);
        return depth < floor_depth || depths[pixel_index(vec2i(pixel))] < 0.98 * floor_depth;
    }
    return depth > depths[pixel_index(vec2i(pixel))] + look.radius + DEPTH_BIAS * depth;
}

// The inverse square law keeps a cloud's surface brightness the same from any distance.
fn gain_at(depth: f32) -> f32 {
    let nearness = view.distance / depth;
    return min(nearness * nearness, MAX_GAIN);
}

// The deviation, in pixels, of a glow's size and its defocus together.
fn blur_at(radius: f32, depth: f32) -> f32 {
    let size = 0.5 * radius * view.focal / depth;
    let circle_of_confusion = look.defocus * (1.0 - look.focus / depth);
    return length(vec3f(size, circle_of_confusion, view.mirror_blur));
}

// A fractional level: the two beside it share the light.
fn level_for(blur: f32) -> f32 {
    let level = select(blur / (2.0 * SPLAT_BLUR), log2(blur / SPLAT_BLUR), blur > 2.0 * SPLAT_BLUR);
    return clamp(level, f32(look.absorbs), f32((LEVELS - 1u) * look.blurs));
}

// `dither` rounds up with the right probability, so that no light is lost at any count.
fn splat_texel(level: vec4u, texel: vec2i, light: vec3f, dither: f32) -> Deposit {
    let counts = vec3u(light + dither);
    if all(vec2u(texel) < level.xy) && any(counts != vec3u(0u)) {
        return add_to_film(level.z + u32(texel.y) * level.x + u32(texel.x), counts, dither);
    }
    return Deposit();
}

fn splat_bilinear(level: u32, pixel: vec2f, light: vec3f, dither: f32) {
    let place = clamp(pixel / f32(1u << level) - 0.5, vec2f(MIN_TEXEL), vec2f(MAX_TEXEL));
    let texel = vec2i(floor(place));
    let part = fract(place);
    let size = view.levels[level];
    let left = light * (1.0 - part.x);
    let right = light * part.x;
    let a = splat_texel(size, texel, left * (1.0 - part.y), dither);
    let b = splat_texel(size, texel + vec2i(1, 0), right * (1.0 - part.y), fract(dither + 0.25));
    let c = splat_texel(size, texel + vec2i(0, 1), left * part.y, fract(dither + 0.5));
    let d = splat_texel(size, texel + vec2i(1, 1), right * part.y, fract(dither + 0.75));
    settle(a);
    settle(b);
    settle(c);
    settle(d);
}

// Spreads light along a line, with brightness that runs from `fades.x` to `fades.y`. Each column of
// texels that it crosses gets its share, on the two texels nearest the line. A line with too many
// moves to a coarser level.
fn splat_line(
    head: vec3f,
    tail: vec3f,
    radius: f32,
    light: vec3f,
    fades: vec2f,
    max_taps: f32,
    dither: f32,
) {
    if min(head.z, tail.z) < near_plane() {
        return;
    }
    let start = to_pixel(head);
    let span = to_pixel(tail) - start;
    let major_axis = select(vec2f(0.0, 1.0), vec2f(1.0, 0.0), abs(span.x) > abs(span.y));
    let reach = max(abs(dot(span, major_axis)), 0.01);
    let level_by_blur = level_for(blur_at(radius, head.z)) + dither;
    let level_by_length = ceil(log2(reach / max_taps));
    let level = u32(min(max(level_by_blur, level_by_length), f32(LEVELS - 1u)));
    let scale = 1.0 / f32(1u << level);
    let size = view.levels[level];
    let first = dot(start, major_axis) * scale;
    let run = select(-reach, reach, dot(span, major_axis) > 0.0) * scale;
    let unclipped = vec2f(first + min(run, 0.0), first + max(run, 0.0));
    let columns = dot(vec2f(size.xy), major_axis);
    let ends = clamp(unclipped, vec2f(0.0), vec2f(columns));
    let light_per_column = light * (gain_at(0.5 * (head.z + tail.z)) / abs(run));
    for (var column = floor(ends.x); column < ends.y; column += 1.0) {
        let inside = vec2f(max(column, ends.x), min(column + 1.0, ends.y));
        let part = (0.5 * (inside.x + inside.y) - first) / run;
        let pixel = start + part * span;
        if view.has_depth == 0u || !is_occluded(pixel, mix(head.z, tail.z, part)) {
            let across = clamp(dot(pixel, major_axis.yx) * scale - 0.5, MIN_TEXEL, MAX_TEXEL);
            let texel = major_axis * column + major_axis.yx * floor(across);
            let here = light_per_column * (inside.y - inside.x) * mix(fades.x, fades.y, part);
            let rounding = fract(dither + GOLDEN * column);
            let a = splat_texel(size, vec2i(texel), here * (1.0 - fract(across)), rounding);
            let next_texel = texel + major_axis.yx;
            let b = splat_texel(size, vec2i(next_texel), here * fract(across), 0.999 - rounding);
            settle(a);
            settle(b);
        }
    }
}

fn has_visible_streak(head: vec3f, tail: vec3f, radius: f32) -> bool {
    if look.streak > 0.0 && min(head.z, tail.z) > near_plane() {
        let pixels = distance(to_pixel(head), to_pixel(tail));
        return pixels > max(MIN_STREAK_LENGTH, blur_at(radius, head.z));
    }
    return false;
}
