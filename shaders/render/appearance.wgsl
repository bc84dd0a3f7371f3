// A particle as the picture sees it: where it is at the drawn moment, and its colour, size and brightness.
#include lib/compact
#include render/view

struct DrawConstants {
    // The chunk's first slot and its length.
    base: u32,
    count: u32,
    // For the kernel's own use.
    first: u32,
    second: u32,
    amount: f32,
    interval: f32,
}

var<immediate> constants: DrawConstants;
var<storage> positions: array<vec4u>;
var<storage> velocities: array<vec4u>;
var<storage> ids: array<u32>;
// The ends of the palette in `xy`, as `measure_of` gives them.
var<storage, read_write> color_range: array<vec4f>;
// A hashed grid of particle counts.
var<storage, read_write> crowding: array<u32>;

// In the order of `look.color`'s choices.
const BY_EMITTER = 0u;
const BY_SPEED = 1u;
const BY_AGE = 2u;
const BY_DENSITY = 3u;
const BY_DIRECTION = 4u;
const BY_SPECIES = 5u;

fn load(slot: u32) -> Particle {
    if view.is_compact != 0u {
        var particle = unpack_compact(positions[slot], view.step);
        particle.tag |= u32(view.lives[emitter_of(particle)].z);
        return particle;
    }
    return unpack_particle(positions[slot], velocities[slot]);
}

fn id_of(slot: u32) -> u32 {
    if view.has_ids != 0u {
        return ids[slot];
    }
    return constants.base + slot;
}

fn crowding_index(cell: vec3i) -> u32 {
    return hash(dot(bitcast<vec3u>(cell), vec3u(1u, 2053u, 4219447u))) & (CROWDING_CELLS - 1u);
}

// 1 is as dense as if all the particles filled a ball of radius `look.scale`.
fn density_at(position: vec3f) -> f32 {
    let place = position / view.density_cell - 0.5;
    var sum = 0.0;
    for (var index = 0u; index < 8u; index++) {
        let corner = (vec3u(index) >> vec3u(0u, 1u, 2u)) & vec3u(1u);
        let weights = select(1.0 - fract(place), fract(place), corner == vec3u(1u));
        sum += weights.x * weights.y * weights.z * f32(crowding[crowding_index(vec3i(floor(place)) + vec3i(corner))]);
    }
    return max(sum, 0.1) * view.density_unit;
}

// The value that an automatic range follows.
fn measure_of(particle: Particle) -> f32 {
    if view.color_by == BY_DENSITY {
        return log2(density_at(particle.position));
    }
    return length(particle.velocity);
}

fn palette_at(part: f32) -> vec3f {
    let place = saturate(part) * (f32(PALETTE_SIZE) - 1.001);
    return mix(view.palette[u32(place)].rgb, view.palette[u32(place) + 1u].rgb, fract(place));
}

struct Appearance {
    position: vec3f,
    radius: f32,
    color: vec3f,
    opacity: f32,
}

fn appearance(particle: Particle, id: u32) -> Appearance {
    var seen = Appearance(particle.position + view.lead * particle.velocity, view.radius, vec3f(0.0), 1.0);
    let life = view.lives[emitter_of(particle)];
    let steps = f32(view.step - particle.birth) + view.lead / view.dt;
    // An immortal particle ages towards 1 over some seconds.
    var age = steps / (steps + 5.0 / view.dt);
    if life.x > 0.0 && !is_imported(particle) {
        age = saturate(steps / (life.x * (1.0 + life.y * longevity(view.seed, id, particle.birth))));
        seen.opacity = saturate((age + 1e-6) / (view.fade_in + 1e-6)) * saturate((1.000001 - age) / (view.fade_out + 1e-6));
        seen.radius *= mix(1.0, view.growth, age);
    }
    if view.color_by == BY_EMITTER {
        seen.color = pow(unpack4x8unorm(particle.tag).rgb + 1e-9, vec3f(2.2));
    } else if view.color_by == BY_DIRECTION {
        let heading = unit_or_zero(particle.velocity);
        let wheel = 0.55 + 0.42 * (heading.x * vec3f(1.0, -0.5, -0.5) + heading.z * vec3f(0.0, 0.87, -0.87)) + 0.25 * heading.y;
        seen.color = saturate(wheel) * saturate(wheel);
    } else if view.color_by == BY_SPECIES {
        seen.color = view.palette[species_of(id, view.species)].rgb;
    } else if view.color_by == BY_AGE {
        seen.color = palette_at(1.0 - age);
    } else {
        seen.color = palette_at((measure_of(particle) - color_range[0].x) / max(color_range[0].y - color_range[0].x, TINY));
    }
    return seen;
}
