// A particle as the picture sees it: where it is at the drawn moment, and its colour, size and
// brightness.
#include lib/compact
#include render/cell_hash
#include render/view
#include render/look

const DENSITY_CELLS = 1u << 19u;

var<storage> positions: array<vec4u>;
var<storage> velocities: array<vec4u>;
var<storage> ids: array<u32>;
var<storage> heat: array<f32>;
// The ends of the palette in `xy`, as `color_metric` gives them.
var<storage, read_write> color_range: array<vec4f>;
// A hashed grid of particle counts.
var<storage, read_write> density_grid: array<u32>;

fn load(slot: u32) -> Particle {
    if look.is_compact != 0u {
        var particle = unpack_compact(positions[slot], look.step);
        particle.tag |= u32(look.emitters[emitter_of(particle)].z);
        return particle;
    }
    return unpack_particle(positions[slot], velocities[slot]);
}

// `first_id` is the id of the chunk's first slot, where slots are in id order.
fn id_of(slot: u32, first_id: u32) -> u32 {
    if look.has_ids != 0u {
        return ids[slot];
    }
    return first_id + slot;
}

fn density_index(cell: vec3i) -> u32 {
    return hash_cell(bitcast<vec3u>(cell)) & (DENSITY_CELLS - 1u);
}

// 1 is as dense as if all the particles filled a ball of radius `look.scale`.
fn density_at(position: vec3f) -> f32 {
    let place = position / look.density_cell - 0.5;
    var sum = 0.0;
    for (var index = 0u; index < 8u; index++) {
        let corner = (vec3u(index) >> vec3u(0u, 1u, 2u)) & vec3u(1u);
        let weights = select(1.0 - fract(place), fract(place), corner == vec3u(1u));
        let count = density_grid[density_index(vec3i(floor(place)) + vec3i(corner))];
        sum += weights.x * weights.y * weights.z * f32(count);
    }
    return max(sum, 0.1) * look.density_unit;
}

// The value that an automatic range follows.
fn color_metric(particle: Particle, slot: u32) -> f32 {
    if look.color_by == LOOK_COLOR_HEAT {
        return heat[slot];
    }
    if look.color_by == LOOK_COLOR_DENSITY {
        return log2(density_at(particle.position));
    }
    return length(particle.velocity);
}

fn palette_at(part: f32) -> vec3f {
    let place = saturate(part) * (f32(PALETTE_SIZE) - 1.001);
    return mix(look.palette[u32(place)].rgb, look.palette[u32(place) + 1u].rgb, fract(place));
}

struct Appearance {
    position: vec3f,
    radius: f32,
    color: vec3f,
    opacity: f32,
}

fn is_mortal(particle: Particle) -> bool {
    return look.emitters[emitter_of(particle)].x > 0.0 && !is_imported(particle);
}

// From 0 at birth to 1 at death. An immortal particle ages towards 1 over some seconds.
fn age_of(particle: Particle, id: u32) -> f32 {
    let steps = f32(look.step - particle.birth) + view.lead / look.dt;
    if is_mortal(particle) {
        let life = look.emitters[emitter_of(particle)];
        let jitter = lifetime_jitter(look.seed, id, particle.birth);
        return saturate(steps / (life.x * (1.0 + life.y * jitter)));
    }
    const SECONDS_TO_HALF_AGE = 5.0;
    return steps / (steps + SECONDS_TO_HALF_AGE / look.dt);
}

// The sample of a curve before an age, with the part of the way to the next as its fraction.
fn curve_place(age: f32) -> f32 {
    return min(age * f32(CURVE_SAMPLES - 1u), f32(CURVE_SAMPLES) - 1.0001);
}

fn radius_of(particle: Particle, age: f32) -> f32 {
    var radius = look.radius;
    if is_mortal(particle) {
        radius *= mix(1.0, look.growth, age);
    }
    if look.has_size_curve != 0u {
        let place = curve_place(age);
        let before = look.size_curve[u32(place)].x;
        radius *= mix(before, look.size_curve[u32(place) + 1u].x, fract(place));
    }
    return radius;
}

// How far it has faded in, and not yet out. It is 0 if another layer draws the particle.
fn opacity_at(particle: Particle, id: u32, age: f32) -> f32 {
    if is_dust(id, look.emitters[emitter_of(particle)].w) != (look.draws_dust != 0u) {
        return 0.0;
    }
    if !is_mortal(particle) {
        return 1.0;
    }
    let faded_in = saturate((age + 1e-6) / (look.fade_in + 1e-6));
    return faded_in * saturate((1.000001 - age) / (look.fade_out + 1e-6));
}

fn own_color(particle: Particle) -> vec3f {
    return pow(unpack4x8unorm(particle.tag).rgb + 1e-9, vec3f(2.2));
}

fn appearance(particle: Particle, id: u32, slot: u32) -> Appearance {
    let age = age_of(particle, id);
    let position = particle.position + view.lead * particle.velocity;
    let opacity = opacity_at(particle, id, age);
    var seen = Appearance(position, radius_of(particle, age), vec3f(0.0), opacity);
    if look.color_by == LOOK_COLOR_EMITTER {
        seen.color = own_color(particle);
    } else if look.color_by == LOOK_COLOR_DIRECTION {
        let heading = unit_or_zero(particle.velocity);
        // The compass heading picks the hue, and the climb the lightness.
        let chroma = heading.x * vec3f(1.0, -0.5, -0.5) + heading.z * vec3f(0.0, 0.87, -0.87);
        let wheel = 0.55 + 0.42 * chroma + 0.25 * heading.y;
        seen.color = saturate(wheel) * saturate(wheel);
    } else if look.color_by == LOOK_COLOR_SPECIES {
        seen.color = look.palette[species_of(id, look.species)].rgb;
    } else if look.color_by == LOOK_COLOR_AGE {
        seen.color = palette_at(1.0 - age);
    } else {
        let range = color_range[0].xy;
        let metric = color_metric(particle, slot);
        seen.color = palette_at((metric - range.x) / max(range.y - range.x, TINY));
    }
    if look.own_color_share > 0.0 {
        seen.color = mix(seen.color, own_color(particle), look.own_color_share);
    }
    if look.has_color_curve != 0u {
        let place = curve_place(age);
        let before = look.color_curve[u32(place)];
        let key = mix(before, look.color_curve[u32(place) + 1u], fract(place));
        seen.color = seen.color * (1.0 - key.a) + key.rgb;
    }
    return seen;
}
