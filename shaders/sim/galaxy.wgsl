// Stellar systems in equilibrium under their own gravity. 
#include lib/random
#include lib/params

struct Body {
    position: vec3f,
    velocity: vec3f,
    color: vec3f,
}

// The radius, in scale lengths, that holds a share of a Plummer sphere's mass.
fn plummer_radius(share: f32) -> f32 {
    return inverseSqrt(pow(max(share, 1e-9), -2.0 / 3.0) - 1.0);
}

// The method of Aarseth, Hénon and Wielen.
fn plummer_body(source: Emitter, random: ptr<function, Random>) -> Body {
    let radius = plummer_radius(0.999 * next_unit(random));
    // The speed over the escape speed has a density of q²(1 - q²)^3.5, which stays under 0.1.
    var part = 0.0;
    for (var attempt = 0; attempt < 48; attempt++) {
        part = next_unit(random);
        if 0.1 * next_unit(random) < part * part * pow(1.0 - part * part, 3.5) {
            break;
        }
    }
    let escape = sqrt(2.0 * source.gravitational_parameter / source.radius * inverseSqrt(1.0 + radius * radius));
    return Body(next_direction(random) * radius * source.radius, next_direction(random) * part * escape, source.color);
}

// A galaxy's own units have G, the total mass and the disc's scale length at 1.
const BULGE_SCALE = 0.3;
const HALO_SCALE = 4.0;
const DISC_HEIGHT = 0.08;

// The masses of disc, bulge and halo.
fn galaxy_masses(source: Emitter) -> vec3f {
    let rest = 1.0 - source.bulge;
    return vec3f(rest * (1.0 - source.halo), source.bulge, rest * source.halo);
}

// The squared circular speed that the bulge and the halo give.
fn spheres_speed2(masses: vec3f, radius: f32) -> f32 {
    let scales = vec2f(BULGE_SCALE, HALO_SCALE);
    return dot(masses.yz, radius * radius * pow(radius * radius + scales * scales, vec2f(-1.5)));
}

// The same for the whole galaxy, in the disc's plane. Freeman's formula, with its Bessel functions by quadrature.
fn circular_speed2(masses: vec3f, radius: f32) -> f32 {
    let y = 0.5 * radius;
    var first_kind = vec2f(0.0);
    var second_kind = vec2f(0.0);
    for (var node = 0.5; node < 24.0; node += 1.0) {
        let angle = cos(PI * node / 24.0);
        first_kind += exp(y * angle) * vec2f(1.0, angle) / 24.0;
        let stretch = cosh(0.35 * node);
        second_kind += exp(-y * stretch) * vec2f(1.0, stretch) * 0.35;
    }
    let products = first_kind * second_kind;
    return spheres_speed2(masses, radius) + max(2.0 * masses.x * y * y * (products.x - products.y), 0.0);
}

// A body of the bulge or the halo, with the speeds that the Jeans equation asks for in the whole galaxy's field.
fn spheroid_body(masses: vec3f, scale: f32, random: ptr<function, Random>) -> Body {
    let radius = scale * plummer_radius(0.98 * next_unit(random));
    var variance = 0.0;
    var potential = 0.0;
    for (var node = 0.5; node < 40.0; node += 1.0) {
        let outer = radius * exp(0.2 * node);
        let speed2 = spheres_speed2(masses, outer) + masses.x * max(1.0 - (1.0 + outer) * exp(-outer), 0.0) / outer;
        variance += 0.2 * speed2 * pow((scale * scale + radius * radius) / (scale * scale + outer * outer), 2.5);
        potential += 0.2 * speed2;
    }
    let velocity = sqrt(variance) * next_normal(random);
    let bound = min(1.0, 0.95 * sqrt(2.0 * potential) / max(length(velocity), TINY));
    return Body(radius * next_direction(random), bound * velocity, vec3f(0.0));
}

fn disc_body(masses: vec3f, warmth: f32, random: ptr<function, Random>) -> Body {
    // The sum of two exponentials has the density R exp(-R) of an exponential disc's rings.
    let radius = clamp(-log((1.0 - next_unit(random)) * (1.0 - next_unit(random))), 0.02, 10.0);
    let speed2 = circular_speed2(masses, radius);
    let slope = (circular_speed2(masses, 1.05 * radius) - circular_speed2(masses, 0.95 * radius)) / 0.1;
    // The epicyclic frequency squared, over four times the orbital one.
    let ratio = clamp((slope + 2.0 * speed2) / (4.0 * speed2), 0.25, 1.0);
    let density = masses.x / TAU * exp(-radius);
    let radial = min(warmth * 3.36 * density * radius / (2.0 * sqrt(ratio * speed2)), 0.6 * sqrt(speed2));
    // Random motion holds up part of the weight, so the mean rotation lags.
    let mean = sqrt(max(speed2 + radial * radial * (1.0 - ratio - 2.0 * radius), 0.0));
    let vertical = sqrt(PI * density * DISC_HEIGHT + 0.8 * DISC_HEIGHT * DISC_HEIGHT * spheres_speed2(masses, radius) / (radius * radius));
    let stray = next_normal(random) * vec3f(radial, vertical, radial * sqrt(ratio));
    let outward = next_on_circle(random);
    let height = vec3f(0.0, DISC_HEIGHT * atanh(1.99 * next_unit(random) - 0.995), 0.0);
    let velocity = outward * stray.x + vec3f(0.0, stray.y, 0.0) + vec3f(outward.z, 0.0, -outward.x) * (mean + stray.z);
    return Body(radius * outward + height, velocity, vec3f(0.0));
}

fn galaxy_body(source: Emitter, random: ptr<function, Random>) -> Body {
    const OLD_STARS = vec3f(1.0, 0.74, 0.45);
    let masses = galaxy_masses(source);
    let part = next_unit(random);
    var body: Body;
    if part < masses.x {
        body = disc_body(masses, source.warmth, random);
        body.color = mix(OLD_STARS, source.color, smoothstep(0.2, 2.2, length(body.position)));
    } else {
        let in_bulge = part < masses.x + masses.y;
        body = spheroid_body(masses, select(HALO_SCALE, BULGE_SCALE, in_bulge), random);
        body.color = select(0.12 * source.color, OLD_STARS, in_bulge);
    }
    return Body(body.position * source.radius, body.velocity * sqrt(source.gravitational_parameter / source.radius), body.color);
}
