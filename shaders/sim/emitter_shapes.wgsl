// Samples an emitter's shape: a place, a launch velocity and a colour, in the emitter's own axes.
#include sim/tables
#include sim/collide
#include sim/galaxy
#include sim/mass

// The bit of a shape point's colour that says that the point has a colour of its own.
const OWN_COLOR = 1u << 24u;

// In spacings. A perfect lattice would stand for ever on its own symmetry.
const LATTICE_JITTER = 0.02;

fn has_shape(source: Emitter, kind: u32) -> bool {
    return (EMITTER_KINDS & (1u << kind)) != 0u && source.kind == kind;
}

// The attempts in which a block's particle looks for room beside its own point. See `push_aside`.
const SIDEWAYS_ATTEMPTS = 64u;
// After this one it looks anywhere in the block, where room may have come free.
const LAST_ATTEMPT_ON_TOP = 192u;

// A lattice point, layer by layer from the bottom. A block that is full grows upwards. So does one
// with no room beside it: each further attempt picks a point a little higher above the last.
fn lattice_point(source: Emitter, own: u32, attempt: u32, random: ptr<function, Random>) -> vec3f {
    let cells = vec3u(clamp(source.size / source.spacing + 0.5, vec3f(1.0), vec3f(65535.0)));
    var index = own;
    if attempt > select(0u, LAST_ATTEMPT_ON_TOP, ADMITS_BIRTHS) {
        index = hash(own + attempt * GOLDEN_BITS) % source.slots;
    } else if attempt > SIDEWAYS_ATTEMPTS {
        let layer = f32(select(cells.x * cells.z, cells.x, FLAT));
        let height = 0.5 * f32(attempt - SIDEWAYS_ATTEMPTS - 1u) + next_unit(random);
        index = source.slots + u32(layer * height);
    }
    var cell = vec3u(index % cells.x, index / (cells.x * cells.z), index / cells.x % cells.z);
    if FLAT {
        cell = vec3u(cell.x, 0u, index / cells.x);
    }
    let jittered = vec3f(cell) + 0.5 + LATTICE_JITTER * next_in_cube(random);
    let stretch = vec3f(1.0, params.lattice_stretch, 1.0);
    let point = jittered * source.spacing * stretch - 0.5 * source.size;
    return rotate(source.lattice_rotation, point * source.lattice_scale);
}

fn shape_point(source: Emitter, index: u32) -> vec4u {
    // Golden-ratio steps cover the points evenly, however few of them the particles take.
    let spread = u32(to_unit(index * GOLDEN_BITS) * f32(source.point_count));
    let number = select(index, spread, source.slots < source.point_count);
    return shape_points[source.first_point + number % source.point_count];
}

// Bodies come in mirrored pairs, so that the whole has no drift. A galaxy's dust is chosen by id,
// and so is mirrored only on average.
fn stellar_body(source: Emitter, id: u32, index: u32) -> Body {
    var of_pair = random_for(params.seed, index / 2u, source.number);
    var body: Body;
    if has_shape(source, EMITTER_PLUMMER) {
        body = plummer_body(source, &of_pair);
    } else {
        body = galaxy_body(source, params.seed, id, &of_pair);
    }
    let side = select(1.0, -1.0, index % 2u == 1u);
    return Body(side * body.position, side * body.velocity, body.color);
}

// `own` is the particle's number among the emitter's. A further attempt gives another sample.
fn sample_shape(
    source: Emitter,
    id: u32,
    own: u32,
    attempt: u32,
    random: ptr<function, Random>,
) -> Body {
    let index = select(own, hash(own + attempt * GOLDEN_BITS), attempt > 0u);
    var body = Body(vec3f(0.0), vec3f(0.0), source.color);
    var heading = next_in_cone(random, cos(radians(source.spread)));
    let has_points = has_shape(source, EMITTER_FILE) || has_shape(source, EMITTER_TEXT);
    if has_shape(source, EMITTER_BALL) {
        let in_ball = next_in_ball(random);
        let in_disc = next_on_circle(random) * sqrt(next_unit(random));
        body.position = source.radius * select(in_ball, in_disc, FLAT);
    } else if has_shape(source, EMITTER_SHELL) {
        let on_sphere = next_direction(random);
        body.position = source.radius * select(on_sphere, next_on_circle(random), FLAT);
    } else if has_shape(source, EMITTER_BOX) {
        body.position = source.size * next_in_cube(random);
    } else if has_shape(source, EMITTER_DISC) {
        let on_rim = next_on_circle(random) * source.radius;
        body.position = on_rim * sqrt(mix(source.hole * source.hole, 1.0, next_unit(random)));
        body.position.y = source.thickness * (next_unit(random) - 0.5);
    } else if has_shape(source, EMITTER_RING) {
        let tube = next_on_circle(random) * 0.5 * source.thickness * sqrt(next_unit(random));
        body.position = next_on_circle(random) * (source.radius + tube.x) + vec3f(0.0, tube.z, 0.0);
    } else if has_shape(source, EMITTER_CONE) {
        let in_disc = next_on_circle(random) * source.radius * sqrt(next_unit(random));
        let on_base = in_disc + vec3f(0.0, source.height, 0.0);
        body.position = on_base * pow(max(next_unit(random), TINY), 1.0 / 3.0);
        // Turns +y onto the ray from the tip.
        let ray = unit_or_zero(on_base);
        heading = rotate(normalize(vec4f(ray.z, 0.0, -ray.x, 1.0 + ray.y)), heading);
    } else if has_shape(source, EMITTER_BLOCK) {
        body.position = lattice_point(source, own, attempt, random);
    } else if has_points && source.point_count > 0u {
        let point = shape_point(source, index);
        let depth = source.thickness * (next_unit(random) - 0.5);
        body.position = source.width * bitcast<vec3f>(point.xyz) + vec3f(0.0, 0.0, depth);
        body.color = select(source.color, unpack4x8unorm(point.w).rgb, point.w >= OWN_COLOR);
    } else if has_shape(source, EMITTER_PLUMMER) || has_shape(source, EMITTER_GALAXY) {
        body = stellar_body(source, id, index);
    }
    if FLAT {
        heading = unit_or_zero(heading * FREE_AXES);
    }
    body.velocity += heading * source.speed * (1.0 - source.speed_variation * next_unit(random));
    body.velocity += source.spin * vec3f(body.position.z, 0.0, -body.position.x);
    return body;
}
