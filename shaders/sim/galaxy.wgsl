// Stellar systems in equilibrium under their own gravity.
#include lib/params
#include lib/particle

struct Body {
    position: vec3f,
    velocity: vec3f,
    color: vec3f,
}

// G M over the scale length. A system of no size is a point, which is in equilibrium at rest.
fn unit_speed2(source: Emitter) -> f32 {
    if source.radius <= 0.0 {
        return 0.0;
    }
    return source.gravitational_parameter / source.radius;
}

// The radius, in scale lengths, that holds a share of a Plummer sphere's mass.
fn plummer_radius(share: f32) -> f32 {
    return inverseSqrt(pow(max(share, 1e-9), -2.0 / 3.0) - 1.0);
}

// The method of Aarseth, Hénon and Wielen.
fn plummer_body(source: Emitter, random: ptr<function, Random>) -> Body {
    let radius = plummer_radius(0.999 * next_unit(random));
    // Rejection sampling of q, the speed over the escape speed, whose density is q²(1 - q²)^3.5.
    const MAX_PROBABILITY_DENSITY = 0.1;
    const MAX_ATTEMPTS = 48;
    var q = 0.0;
    for (var attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        q = next_unit(random);
        if MAX_PROBABILITY_DENSITY * next_unit(random) < q * q * pow(1.0 - q * q, 3.5) {
            break;
        }
    }
    let central_escape2 = 2.0 * unit_speed2(source);
    let escape_speed = sqrt(central_escape2 * inverseSqrt(1.0 + radius * radius));
    let position = next_direction(random) * radius * source.radius;
    let velocity = next_direction(random) * q * escape_speed;
    return Body(position, velocity, source.color);
}

// A galaxy's own units have G, the total mass and the disc's scale length at 1.
const BULGE_SCALE = 0.3;
const HALO_SCALE = 4.0;
const DISC_HEIGHT = 0.08;
const DUST_CLOUDS = 200u;
const CLOUD_RADIUS = 0.012;
// In radians.
const CLOUD_ARC = 0.7;
const DUST_WARMTH = 0.2;
const DUST_COLOR = vec3f(0.3, 0.15, 0.08);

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

// The same for the whole galaxy, in the disc's plane. Freeman's formula, with its Bessel functions
// by quadrature.
fn circular_speed2(masses: vec3f, radius: f32) -> f32 {
    const NODES = 24.0;
    const STEP = 0.35;
    let y = 0.5 * radius;
    // The modified Bessel functions of orders 0 and 1.
    var bessel_i = vec2f(0.0);
    var bessel_k = vec2f(0.0);
    for (var node = 0.5; node < NODES; node += 1.0) {
        let cosine = cos(PI * node / NODES);
        bessel_i += exp(y * cosine) * vec2f(1.0, cosine) / NODES;
        let hyperbolic = cosh(STEP * node);
        bessel_k += exp(-y * hyperbolic) * vec2f(1.0, hyperbolic) * STEP;
    }
    let products = bessel_i * bessel_k;
    let disc_speed2 = max(2.0 * masses.x * y * y * (products.x - products.y), 0.0);
    return spheres_speed2(masses, radius) + disc_speed2;
}

// A body of the bulge or the halo, with the speeds that the Jeans equation asks for in the whole
// galaxy's field.
fn spheroid_body(masses: vec3f, scale: f32, random: ptr<function, Random>) -> Body {
    let radius = scale * plummer_radius(0.98 * next_unit(random));
    var variance = 0.0;
    var potential = 0.0;
    // Both are integrals outwards, in steps of the radius's logarithm.
    const NODES = 40.0;
    const STEP = 0.2;
    for (var node = 0.5; node < NODES; node += 1.0) {
        let outer = radius * exp(STEP * node);
        let disc_mass_within = masses.x * max(1.0 - (1.0 + outer) * exp(-outer), 0.0);
        let speed2 = spheres_speed2(masses, outer) + disc_mass_within / outer;
        let softened_ratio = (scale * scale + radius * radius) / (scale * scale + outer * outer);
        variance += STEP * speed2 * pow(softened_ratio, 2.5);
        potential += STEP * speed2;
    }
    let velocity = sqrt(variance) * next_normal(random);
    // Just under the escape speed.
    let max_speed = 0.95 * sqrt(2.0 * potential);
    let bound = min(1.0, max_speed / max(length(velocity), TINY));
    return Body(radius * next_direction(random), bound * velocity, vec3f(0.0));
}

fn disc_body(masses: vec3f, warmth: f32, random: ptr<function, Random>) -> Body {
    // The sum of two exponentials has the density R exp(-R) of an exponential disc's rings.
    let radius = clamp(-log((1.0 - next_unit(random)) * (1.0 - next_unit(random))), 0.02, 10.0);
    let speed2 = circular_speed2(masses, radius);
    let outer_speed2 = circular_speed2(masses, 1.05 * radius);
    let inner_speed2 = circular_speed2(masses, 0.95 * radius);
    let slope = (outer_speed2 - inner_speed2) / 0.1;
    // The epicyclic frequency squared, over four times the orbital one.
    let ratio = clamp((slope + 2.0 * speed2) / (4.0 * speed2), 0.25, 1.0);
    let density = masses.x / TAU * exp(-radius);
    // The radial velocity dispersion at which Toomre's Q is `warmth`.
    const TOOMRE_FACTOR = 3.36;
    let toomre = warmth * TOOMRE_FACTOR * density * radius / (2.0 * sqrt(ratio * speed2));
    let radial = min(toomre, 0.6 * sqrt(speed2));
    // Asymmetric drift: random motion holds up part of the weight, so the mean rotation lags.
    let mean = sqrt(max(speed2 + radial * radial * (1.0 - ratio - 2.0 * radius), 0.0));
    let from_disc = PI * density * DISC_HEIGHT;
    let from_spheres = 0.8 * DISC_HEIGHT * DISC_HEIGHT * spheres_speed2(masses, radius);
    let vertical = sqrt(from_disc + from_spheres / (radius * radius));
    let peculiar = next_normal(random) * vec3f(radial, vertical, radial * sqrt(ratio));
    let outward = next_on_circle(random);
    let tangent = vec3f(outward.z, 0.0, -outward.x);
    let height = vec3f(0.0, DISC_HEIGHT * atanh(1.99 * next_unit(random) - 0.995), 0.0);
    let meridional = outward * peculiar.x + vec3f(0.0, peculiar.y, 0.0);
    let velocity = meridional + tangent * (mean + peculiar.z);
    return Body(radius * outward + height, velocity, vec3f(0.0));
}

fn galaxy_body(source: Emitter, seed: u32, id: u32, random: ptr<function, Random>) -> Body {
    const OLD_STARS = vec3f(1.0, 0.74, 0.45);
    let masses = galaxy_masses(source);
    // The dust takes the first part of the disc's mass.
    let dust_share = source.dust * masses.x;
    let is_cloud = is_dust(id, dust_share);
    let part = mix(dust_share, 1.0, next_unit(random));
    var body: Body;
    if part < masses.x || is_cloud {
        // A cloud's particles draw one place and one velocity. The disc then shears it into a lane.
        var of_place = *random;
        if is_cloud {
            of_place = random_for(~seed, hash(id) % DUST_CLOUDS, source.number);
        }
        body = disc_body(masses, select(source.warmth, DUST_WARMTH, is_cloud), &of_place);
        body.color = mix(OLD_STARS, source.color, smoothstep(0.2, 2.2, length(body.position)));
        if is_cloud {
            // It starts as an arc, since a ball would hold itself together.
            let turn = rotation_by(vec3f(0.0, CLOUD_ARC * (next_unit(random) - 0.5), 0.0));
            let offset = CLOUD_RADIUS * next_normal(random) * vec3f(1.0, 0.3, 1.0);
            body.position = rotate(turn, body.position) + offset;
            body.velocity = rotate(turn, body.velocity);
            body.color = DUST_COLOR;
        }
    } else {
        let in_bulge = part < masses.x + masses.y;
        body = spheroid_body(masses, select(HALO_SCALE, BULGE_SCALE, in_bulge), random);
        body.color = select(0.12 * source.color, OLD_STARS, in_bulge);
    }
    let speed_unit = sqrt(unit_speed2(source));
    return Body(body.position * source.radius, body.velocity * speed_unit, body.color);
}
