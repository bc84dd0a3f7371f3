// Splats glowing particles, with their streaks and trails.
#include render/glow_transmittance
#include render/splat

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
// TRAIL_POINTS past positions of each of the first particles, with their birth steps.
var<storage, read_write> history: array<vec4u>;

// How a particle with a trail divides its light.
const TRAIL_SHARE = 0.85;
const HEAD_SHARE = 0.15;
// A streak's brightness at its head and its tail.
const STREAK_FADES = vec2f(1.6, 0.4);
// The threads of `splat` in a workgroup, and in a team that draws a streak together.
const STREAK_GROUP = 64u;
const TEAM = 8u;

var<workgroup> streaks: array<Line, STREAK_GROUP>;

fn add_to_film(pixel: u32, counts: vec3u, dither: f32) -> Deposit {
    return deposit(pixel, counts);
}

// A particle's light in film counts, before distance dims it.
fn light_of(seen: Appearance) -> vec3f {
    if look.absorbs != 0u {
        return look.film_counts * 0.25 * -log(clamp(seen.color, vec3f(0.02), vec3f(0.9)));
    }
    return look.film_counts * seen.opacity * seen.color;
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
            let segment = line_between(newer, older, radius, light * share, max_taps, dither);
            splat_line(segment, left * left);
        }
        newer = older;
        newer_age = age;
    }
}

// Splats a particle's trail, and the particle too if it is a point. Otherwise returns its streak.
fn splat_all_but_streak(slot: u32) -> Line {
    let constants = splat_constants;
    if slot >= constants.count || !is_alive(load(slot)) {
        return Line();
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
        return line_between(head, tail, seen.radius, light, look.max_taps, dither);
    }
    splat_point(mix(head, tail, 0.4), seen.radius, light, dither);
    return Line();
}

// One side of a column, which may lie past the streak's end.
fn splat_streak_texel(streak: Line, level: vec4u, number: f32, is_second: bool) -> Deposit {
    if number < streak.ends.y {
        return splat_column_texel(level, line_column(streak, STREAK_FADES, number), is_second);
    }
    return Deposit();
}

// A team draws its members' streaks one after another, each thread taking one side of a column.
// Its atomics then fall side by side in memory, where they go faster than scattered ones, and a
// long streak holds its subgroup up less.
fn splat_streaks_in_teams(own: Line, local: u32) {
    const TEAM_COLUMNS = f32(TEAM / 2u);
    streaks[local] = own;
    workgroupBarrier();
    let member = local % TEAM;
    let is_second = member % 2u == 1u;
    for (var turn = 0u; turn < TEAM; turn++) {
        let streak = streaks[local - member + turn];
        let level = view.levels[streak.level];
        let first = floor(streak.ends.x) + f32(member / 2u);
        // Two adds are under way at a time.
        for (var number = first; number < streak.ends.y; number += 2.0 * TEAM_COLUMNS) {
            let near = splat_streak_texel(streak, level, number, is_second);
            let far = splat_streak_texel(streak, level, number + TEAM_COLUMNS, is_second);
            settle(near);
            settle(far);
        }
    }
}

// For up to one particle a pixel: filtered, so that slow motion is smooth.
@compute @workgroup_size(STREAK_GROUP)
fn splat(thread: Thread) {
    let streak = splat_all_but_streak(group_index(thread) * STREAK_GROUP + thread.local);
    if look.streak > 0.0 {
        splat_streaks_in_teams(streak, thread.local);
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
