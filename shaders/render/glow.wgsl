// Splats particles into the film with integer atomics, which makes the picture independent of their order.
// `look.film_counts` is chosen so that all the particles on one pixel still fit in 32 bits a channel.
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

fn is_hidden(pixel: vec2f, depth: f32) -> bool {
    if depth < near_plane() {
        return true;
    }
    return view.has_depth != 0u && depth > depths[pixel_index(vec2i(pixel))] + look.radius + 0.004 * depth;
}

// The share of a glow's light that comes through the liquid in front of it (Beer-Lambert law). The
// liquid's optical depth counts as far as the glow lies beneath its surface.
fn transmittance(at: vec3f) -> vec3f {
    if view.has_liquid == 0u || look.absorbs != 0u {
        return vec3f(1.0);
    }
    let pixel = vec2i(clamp(to_pixel(at), vec2f(0.0), vec2f(view.size - 1u)));
    let beneath = max(at.z - liquid_depths[pixel_index(pixel)], 0.0);
    let optical = textureLoad(absorption, pixel / 2, 0).rgb;
    // A liquid of the usual colours absorbs about twice its `murk` in its darkest channel.
    return exp(-optical * saturate(2.0 * view.murk * beneath / max(largest(optical), 1e-6)));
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
    return length(vec2f(0.5 * radius * view.focal / depth, look.defocus * (1.0 - look.focus / depth)));
}

// A fractional level: the two beside it share the light.
fn level_for(blur: f32) -> f32 {
    let level = select(blur / (2.0 * SPLAT_BLUR), log2(blur / SPLAT_BLUR), blur > 2.0 * SPLAT_BLUR);
    return clamp(level, f32(look.absorbs), f32((LEVELS - 1u) * look.blurs));
}

// `dither` rounds up with the right probability, so that no light is lost at any count.
fn tap(level: vec4u, texel: vec2i, light: vec3f, dither: f32) -> Deposit {
    let counts = vec3u(light + dither);
    if all(vec2u(texel) < level.xy) && any(counts != vec3u(0u)) {
        return deposit(level.z + u32(texel.y) * level.x + u32(texel.x), counts);
    }
    return Deposit();
}

fn bilinear(level: u32, pixel: vec2f, light: vec3f, dither: f32) {
    let place = clamp(pixel / f32(1u << level) - 0.5, vec2f(-9.0), vec2f(1e5));
    let texel = vec2i(floor(place));
    let part = fract(place);
    let size = view.levels[level];
    let a = tap(size, texel, light * (1.0 - part.x) * (1.0 - part.y), dither);
    let b = tap(size, texel + vec2i(1, 0), light * part.x * (1.0 - part.y), fract(dither + 0.25));
    let c = tap(size, texel + vec2i(0, 1), light * (1.0 - part.x) * part.y, fract(dither + 0.5));
    let d = tap(size, texel + vec2i(1, 1), light * part.x * part.y, fract(dither + 0.75));
    settle(a);
    settle(b);
    settle(c);
    settle(d);
}

fn spot(at: vec3f, radius: f32, light: vec3f, dither: f32) {
    let pixel = to_pixel(at);
    if !is_hidden(pixel, at.z) {
        let level = level_for(blur_at(radius, at.z));
        bilinear(u32(level), pixel, light * gain_at(at.z) * (1.0 - fract(level)), dither);
        if fract(level) > 0.0 {
            bilinear(u32(level) + 1u, pixel, light * gain_at(at.z) * fract(level), dither);
        }
    }
}

// Spreads light along a line, with brightness that runs from `fades.x` to `fades.y`. Each column of texels that
// it crosses gets its share, on the two texels nearest the line. A line with too many moves to a coarser level.
fn stroke(head: vec3f, tail: vec3f, radius: f32, light: vec3f, fades: vec2f, max_taps: f32, dither: f32) {
    if min(head.z, tail.z) < near_plane() {
        return;
    }
    let start = to_pixel(head);
    let span = to_pixel(tail) - start;
    let along = select(vec2f(0.0, 1.0), vec2f(1.0, 0.0), abs(span.x) > abs(span.y));
    let reach = max(abs(dot(span, along)), 0.01);
    let level = u32(min(max(level_for(blur_at(radius, head.z)) + dither, ceil(log2(reach / max_taps))), f32(LEVELS - 1u)));
    let scale = 1.0 / f32(1u << level);
    let size = view.levels[level];
    let first = dot(start, along) * scale;
    let run = select(-reach, reach, dot(span, along) > 0.0) * scale;
    let ends = clamp(vec2f(first + min(run, 0.0), first + max(run, 0.0)), vec2f(0.0), vec2f(dot(vec2f(size.xy), along)));
    let each = light * (gain_at(0.5 * (head.z + tail.z)) / abs(run));
    for (var column = floor(ends.x); column < ends.y; column += 1.0) {
        let inside = vec2f(max(column, ends.x), min(column + 1.0, ends.y));
        let part = (0.5 * (inside.x + inside.y) - first) / run;
        let pixel = start + part * span;
        if view.has_depth == 0u || !is_hidden(pixel, mix(head.z, tail.z, part)) {
            let across = clamp(dot(pixel, along.yx) * scale - 0.5, -9.0, 1e5);
            let texel = along * column + along.yx * floor(across);
            let here = each * (inside.y - inside.x) * mix(fades.x, fades.y, part);
            let rounding = fract(dither + GOLDEN * column);
            let a = tap(size, vec2i(texel), here * (1.0 - fract(across)), rounding);
            let b = tap(size, vec2i(texel + along.yx), here * fract(across), 0.999 - rounding);
            settle(a);
            settle(b);
        }
    }
}

// The path through the history, fading with age.
fn trail(head: vec3f, particle: Particle, id: u32, radius: f32, light: vec3f, dither: f32) {
    let constants = splat_constants;
    let duration = constants.interval * f32(TRAIL_POINTS - 1u);
    let lived = f32(look.step - particle.birth) * look.dt + view.lead;
    var newer = head;
    var newer_age = 0.0;
    for (var back = 0u; back < TRAIL_POINTS; back++) {
        let point = history[(constants.newest_row + TRAIL_POINTS - back) % TRAIL_POINTS * constants.trail_count + id];
        let age = constants.newest_age + f32(back) * constants.interval;
        if point.w != particle.birth || !is_finite(bitcast<f32>(point.x)) || age > lived {
            return;
        }
        let older = to_view(bitcast<vec3f>(point.xyz));
        if distance(newer, older) < look.max_trail_segment {
            // The fade is a parabola, whose area is a third of its length.
            let left = saturate(1.0 - vec2f(newer_age, age) / duration);
            let share = 3.0 * (age - newer_age) / duration;
            stroke(newer, older, radius, light * share, left * left, max(look.max_taps / 8.0, 1.0), dither);
        }
        newer = older;
        newer_age = age;
    }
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
    let seen = appearance(particle, id);
    let dither = to_unit(hash(id));
    let head = to_view(seen.position);
    var light = light_of(seen) * transmittance(head);
    if id < constants.trail_count {
        trail(head, particle, id, seen.radius, 0.85 * light, dither);
        light *= 0.15;
    }
    // A streak reaches no further back than the birth.
    let shutter = min(look.streak, f32(look.step - particle.birth) * look.dt + view.lead);
    let tail = to_view(seen.position - shutter * particle.velocity);
    if look.streak > 0.0 && min(head.z, tail.z) > near_plane() && distance(to_pixel(head), to_pixel(tail)) > max(1.5, blur_at(seen.radius, head.z)) {
        stroke(head, tail, seen.radius, light, vec2f(1.6, 0.4), look.max_taps, dither);
    } else {
        spot(mix(head, tail, 0.4), seen.radius, light, dither);
    }
}

// For more than one particle a pixel: one tap each, at a random place within its filter, blur and streak.
@compute @workgroup_size(GROUP)
fn splat_dense(thread: Thread) {
    let constants = dense_splat_constants;
    let slot = thread_index(thread);
    if slot >= constants.count {
        return;
    }
    let particle = load(slot);
    let id = id_of(slot, constants.first_id);
    let seen = appearance(particle, id);
    let random = unpack4x8unorm(hash(~id));
    let at = to_view(seen.position - (look.streak * random.z * random.z) * particle.velocity);
    var pixel = to_pixel(at) + random.xy - 0.5;
    if look.blurs != 0u {
        let angle = TAU * to_unit(hash(id + 1u));
        pixel += vec2f(cos(angle), sin(angle)) * blur_at(seen.radius, at.z) * sqrt(-2.0 * log(0.998 * random.w + 0.002));
    }
    if is_alive(particle) && !is_hidden(pixel, at.z) {
        let texel = floor(clamp(pixel / f32(1u + look.absorbs), vec2f(-9.0), vec2f(1e5)));
        let light = light_of(seen) * gain_at(at.z) * transmittance(at);
        settle(tap(view.levels[look.absorbs], vec2i(texel), light, to_unit(hash(id))));
    }
}

// Writes one row of the history.
@compute @workgroup_size(GROUP)
fn record_trails(thread: Thread) {
    let constants = trail_constants;
    let slot = thread_index(thread);
    if slot < constants.count && id_of(slot, constants.first_id) < constants.trail_count {
        let particle = load(slot);
        let then = particle.position + constants.lead * particle.velocity;
        history[constants.row * constants.trail_count + id_of(slot, constants.first_id)] = select(vec4u(~0u), vec4u(bitcast<vec3u>(then), particle.birth), is_alive(particle));
    }
}
