// Splats particles into the film with integer atomics, which makes the picture independent of their
// order. `look.film_counts` is chosen so that all the particles on one pixel still fit in 32 bits a
// channel.
#include render/appearance

const TRAIL_POINTS = 20u;

struct SplatConstants {
    // The chunk's length, and the id of its first slot.
    count: u32,
    first_id: u32,
    // Particles with ids below this have trails.
    trail_count: u32,
    // The row of the history that holds the newest points, and the seconds since then.
    newest_row: u32,
    newest_age: f32,
    // The seconds between rows.
    interval: f32,
}

struct DenseSplatConstants {
    count: u32,
    first_id: u32,
}

struct TrailConstants {
    count: u32,
    first_id: u32,
    trail_count: u32,
    // The row of the history to write, and the seconds by which its moment is past the state.
    row: u32,
    lead: f32,
}

var<immediate> splat_constants: SplatConstants;
var<immediate> dense_splat_constants: DenseSplatConstants;
var<immediate> trail_constants: TrailConstants;
// The depth of the nearest opaque surface at each pixel.
var<storage> depths: array<f32>;
// The depth of the liquid's surface, and its optical depth along each ray at half size.
var<storage> liquid_depths: array<f32>;
var absorption: texture_2d<f32>;
// TRAIL_POINTS past positions of each of the first particles, with their birth steps.
var<storage, read_write> history: array<vec4u>;

// The brightest that nearness makes a particle. `render::layer` leaves room for it.
const MAX_GAIN = 8.0;
// The deviation of a splat on a coarse level, in that level's pixels.
const SPLAT_BLUR = 0.72;
// Texel coordinates are clamped to these, off the film, so that they fit in integers.
const MIN_TEXEL = -9.0;
const MAX_TEXEL = 1e5;
// How a particle with a trail divides its light.
const TRAIL_SHARE = 0.85;
const HEAD_SHARE = 0.15;
// A streak's brightness at its head and its tail, and the pixels below which it is a point.
const STREAK_FADES = vec2f(1.6, 0.4);
const MIN_STREAK_LENGTH = 1.5;

fn is_occluded(pixel: vec2f, depth: f32) -> bool {
    if depth < near_plane() {
        return true;
    }
    if view.has_depth == 0u {
        return false;
    }
    const DEPTH_BIAS = 0.004;
    return depth > depths[pixel_index(vec2i(pixel))] + look.radius + DEPTH_BIAS * depth;
}

// The share of a glow's light that comes through the liquid in front of it (Beer-Lambert law). The
// liquid's optical depth counts as far as the glow lies beneath its surface.
fn transmittance(at: vec3f) -> vec3f {
    if view.has_liquid == 0u || look.absorbs != 0u {
        return vec3f(1.0);
    }
    let pixel = vec2i(clamp(to_pixel(at), vec2f(0.0), vec2f(view.size - 1u)));
    let beneath = max(at.z - liquid_depths[pixel_index(pixel)], 0.0);
    let optical_depth = textureLoad(absorption, pixel / 2, 0).rgb;
    // A liquid of the usual colours absorbs about twice its `murk` in its darkest channel.
    let part_in_front = saturate(2.0 * view.murk * beneath / max(largest(optical_depth), 1e-6));
    return exp(-optical_depth * part_in_front);
}

// A particle's light in film counts, before distance dims it.
fn light_of(seen: Appearance) -> vec3f {
    if look.absorbs != 0u {
        return look.film_counts * 0.25 * -log(clamp(seen.color, vec3f(0.02), vec3f(0.9)));
    }
    return look.film_counts * seen.opacity * seen.color;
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
    return length(vec2f(size, circle_of_confusion));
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
        return deposit(level.z + u32(texel.y) * level.x + u32(texel.x), counts);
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

fn splat_point(at: vec3f, radius: f32, light: vec3f, dither: f32) {
    let pixel = to_pixel(at);
    if !is_occluded(pixel, at.z) {
        let level = level_for(blur_at(radius, at.z));
        let gained = light * gain_at(at.z);
        splat_bilinear(u32(level), pixel, gained * (1.0 - fract(level)), dither);
        if fract(level) > 0.0 {
            splat_bilinear(u32(level) + 1u, pixel, gained * fract(level), dither);
        }
    }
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

// The path through the history, fading with age.
fn splat_trail(head: vec3f, particle: Particle, id: u32, radius: f32, light: vec3f, dither: f32) {
    let constants = splat_constants;
    let duration = constants.interval * f32(TRAIL_POINTS - 1u);
    let lived = f32(look.step - particle.birth) * look.dt + view.lead;
    var newer = head;
    var newer_age = 0.0;
    for (var back = 0u; back < TRAIL_POINTS; back++) {
        let row = (constants.newest_row + TRAIL_POINTS - back) % TRAIL_POINTS;
        let point = history[row * constants.trail_count + id];
        let age = constants.newest_age + f32(back) * constants.interval;
        if point.w != particle.birth || !is_finite(bitcast<f32>(point.x)) || age > lived {
            return;
        }
        let older = to_view(bitcast<vec3f>(point.xyz));
        if distance(newer, older) < look.max_trail_segment {
            // The fade is a parabola, whose area is a third of its length.
            let left = saturate(1.0 - vec2f(newer_age, age) / duration);
            let share = 3.0 * (age - newer_age) / duration;
            let max_taps = max(look.max_taps / 8.0, 1.0);
            splat_line(newer, older, radius, light * share, left * left, max_taps, dither);
        }
        newer = older;
        newer_age = age;
    }
}

fn has_visible_streak(head: vec3f, tail: vec3f, radius: f32) -> bool {
    if look.streak > 0.0 && min(head.z, tail.z) > near_plane() {
        let pixels = distance(to_pixel(head), to_pixel(tail));
        return pixels > max(MIN_STREAK_LENGTH, blur_at(radius, head.z));
    }
    return false;
}

// For up to one particle a pixel: filtered, so that slow motion is smooth.
@compute @workgroup_size(GROUP)
fn splat(thread: Thread) {
    let constants = splat_constants;
    let slot = thread_index(thread);
    if slot >= constants.count || !is_alive(load(slot)) {
        return;
    }
    let particle = load(slot);
    let id = id_of(slot, constants.first_id);
    let seen = appearance(particle, id, slot);
    let dither = to_unit(hash(id));
    let head = to_view(seen.position);
    var light = light_of(seen) * transmittance(head);
    if id < constants.trail_count {
        splat_trail(head, particle, id, seen.radius, TRAIL_SHARE * light, dither);
        light *= HEAD_SHARE;
    }
    // A streak reaches no further back than the birth.
    let shutter = min(look.streak, f32(look.step - particle.birth) * look.dt + view.lead);
    let tail = to_view(seen.position - shutter * particle.velocity);
    if has_visible_streak(head, tail, seen.radius) {
        splat_line(head, tail, seen.radius, light, STREAK_FADES, look.max_taps, dither);
    } else {
        splat_point(mix(head, tail, 0.4), seen.radius, light, dither);
    }
}

// For more than one particle a pixel: one tap each, at a random place within its filter, blur and
// streak.
@compute @workgroup_size(GROUP)
fn splat_dense(thread: Thread) {
    let constants = dense_splat_constants;
    let slot = thread_index(thread);
    if slot >= constants.count {
        return;
    }
    let particle = load(slot);
    let id = id_of(slot, constants.first_id);
    let seen = appearance(particle, id, slot);
    let random = unpack4x8unorm(hash(~id));
    let at = to_view(seen.position - (look.streak * random.z * random.z) * particle.velocity);
    var pixel = to_pixel(at) + random.xy - 0.5;
    if look.blurs != 0u {
        // A Gaussian offset, by the Box-Muller transform.
        let angle = TAU * to_unit(hash(id + 1u));
        let deviations = sqrt(-2.0 * log(0.998 * random.w + 0.002));
        pixel += vec2f(cos(angle), sin(angle)) * blur_at(seen.radius, at.z) * deviations;
    }
    if is_alive(particle) && !is_occluded(pixel, at.z) {
        let place = pixel / f32(1u + look.absorbs);
        let texel = floor(clamp(place, vec2f(MIN_TEXEL), vec2f(MAX_TEXEL)));
        let light = light_of(seen) * gain_at(at.z) * transmittance(at);
        settle(splat_texel(view.levels[look.absorbs], vec2i(texel), light, to_unit(hash(id))));
    }
}

// Writes one row of the history.
@compute @workgroup_size(GROUP)
fn record_trails(thread: Thread) {
    let constants = trail_constants;
    let slot = thread_index(thread);
    if slot < constants.count && id_of(slot, constants.first_id) < constants.trail_count {
        let particle = load(slot);
        let position = particle.position + constants.lead * particle.velocity;
        let point = vec4u(bitcast<vec3u>(position), particle.birth);
        let index = constants.row * constants.trail_count + id_of(slot, constants.first_id);
        // All ones is a NaN, which ends a trail.
        history[index] = select(vec4u(~0u), point, is_alive(particle));
    }
}
