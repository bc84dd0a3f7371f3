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

// A line on one level of the film. Each column of texels that it crosses gets its share of the
// light, on the two texels nearest the line.
struct Line {
    light_per_column: vec3f,
    dither: f32,
    // In the level's texels. For a steep line x and y are swapped, so that it runs mostly along x.
    start: vec2f,
    span: vec2f,
    // Its part that is on the film, along that x. They are equal if it has none.
    ends: vec2f,
    // At its head and its tail.
    depths: vec2f,
    level: u32,
    is_steep: u32,
}

// A line that would cross more than `max_taps` columns moves to a coarser level.
fn line_between(
    head: vec3f,
    tail: vec3f,
    radius: f32,
    light: vec3f,
    max_taps: f32,
    dither: f32,
) -> Line {
    if min(head.z, tail.z) < near_plane() {
        return Line();
    }
    let head_pixel = to_pixel(head);
    let pixels = to_pixel(tail) - head_pixel;
    let is_steep = abs(pixels.x) <= abs(pixels.y);
    let reach = max(max(abs(pixels.x), abs(pixels.y)), 0.01);
    let level_by_blur = level_for(blur_at(radius, head.z)) + dither;
    let level_by_length = ceil(log2(reach / max_taps));
    let level = u32(min(max(level_by_blur, level_by_length), f32(LEVELS - 1u)));
    let scale = 1.0 / f32(1u << level);
    let start = scale * select(head_pixel, head_pixel.yx, is_steep);
    var span = scale * select(pixels, pixels.yx, is_steep);
    span.x = scale * select(-reach, reach, span.x > 0.0);
    let unclipped = start.x + vec2f(min(span.x, 0.0), max(span.x, 0.0));
    let columns = select(view.levels[level].x, view.levels[level].y, is_steep);
    return Line(
        light * (gain_at(0.5 * (head.z + tail.z)) / abs(span.x)),
        dither,
        start,
        span,
        clamp(unclipped, vec2f(0.0), vec2f(f32(columns))),
        vec2f(head.z, tail.z),
        level,
        u32(is_steep),
    );
}

// A line's light in one column of texels.
struct LineColumn {
    // The first of its two texels, and the step to the second.
    texel: vec2i,
    across: vec2i,
    // It is 0 where the line is hidden.
    light: vec3f,
    second_share: f32,
    dither: f32,
}

// The line's brightness runs from `fades.x` to `fades.y`.
fn line_column(line: Line, fades: vec2f, column: f32) -> LineColumn {
    let is_steep = line.is_steep != 0u;
    let inside = vec2f(max(column, line.ends.x), min(column + 1.0, line.ends.y));
    let part = (0.5 * (inside.x + inside.y) - line.start.x) / line.span.x;
    let place = line.start + part * line.span;
    var share = (inside.y - inside.x) * mix(fades.x, fades.y, part);
    let pixel = f32(1u << line.level) * select(place, place.yx, is_steep);
    if view.has_depth != 0u && is_occluded(pixel, mix(line.depths.x, line.depths.y, part)) {
        share = 0.0;
    }
    let row = clamp(place.y - 0.5, MIN_TEXEL, MAX_TEXEL);
    let texel = vec2i(vec2f(column, floor(row)));
    return LineColumn(
        select(texel, texel.yx, is_steep),
        select(vec2i(0, 1), vec2i(1, 0), is_steep),
        share * line.light_per_column,
        fract(row),
        fract(line.dither + GOLDEN * column),
    );
}

fn splat_column_texel(level: vec4u, column: LineColumn, is_second: bool) -> Deposit {
    let texel = column.texel + select(vec2i(0), column.across, is_second);
    let share = select(1.0 - column.second_share, column.second_share, is_second);
    let dither = select(column.dither, 0.999 - column.dither, is_second);
    return splat_texel(level, texel, share * column.light, dither);
}

fn splat_line(line: Line, fades: vec2f) {
    let level = view.levels[line.level];
    for (var number = floor(line.ends.x); number < line.ends.y; number += 1.0) {
        let column = line_column(line, fades, number);
        let first = splat_column_texel(level, column, false);
        let second = splat_column_texel(level, column, true);
        settle(first);
        settle(second);
    }
}

fn has_visible_streak(head: vec3f, tail: vec3f, radius: f32) -> bool {
    if look.streak > 0.0 && min(head.z, tail.z) > near_plane() {
        let pixels = distance(to_pixel(head), to_pixel(tail));
        return pixels > max(MIN_STREAK_LENGTH, blur_at(radius, head.z));
    }
    return false;
}
