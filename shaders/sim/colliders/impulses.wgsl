// What a solver needs to trade momentum with rigid bodies. `index` is a collider's place among the
// system's own.
#include sim/colliders/coupling

// A body in the middle of a row's step, in the world's axes.
struct BodyDynamics {
    // Of mass.
    centre: vec3f,
    inverse_mass: f32,
    inverse_inertia: mat3x3f,
    // Of the centre at the end of the step, if no particle pushes the body.
    free_velocity: vec3f,
    free_angular_velocity: vec3f,
    // The sum of `BodyPush.crowding` in the step before.
    crowding: f32,
    // In the last step, by all but the particles and impacts.
    acceleration: vec3f,
}

struct BodyPush {
    // In N·s, and about the centre of mass in N·m·s.
    linear: vec3f,
    angular: vec3f,
    crowding: f32,
    // The part of a change in the body's velocity that this push would undo in one step. A body
    // whose sum of these is over 1 would overshoot, so its inertia is raised by that factor.
    response: f32,
}

fn is_body(index: u32) -> bool {
    return BODIES != 0u && (BODIES & (1u << index)) != 0u;
}

// For any thread. The angular impulse is about the centre of mass.
fn add_body_impulse(index: u32, linear: vec3f, angular: vec3f) {
    add_push(index, BodyPush(linear, angular, 0.0, 0.0));
}

// A mass over the body's effective mass at a point, along a unit vector.
fn mass_ratio(body: BodyDynamics, mass: f32, point: vec3f, direction: vec3f) -> f32 {
    let lever = cross(point - body.centre, direction);
    return mass * (body.inverse_mass + dot(lever, body.inverse_inertia * lever));
}

// At least the largest of that over all directions.
fn max_mass_ratio(body: BodyDynamics, mass: f32, point: vec3f) -> f32 {
    let along_x = mass_ratio(body, mass, point, vec3f(1.0, 0.0, 0.0));
    let along_y = mass_ratio(body, mass, point, vec3f(0.0, 1.0, 0.0));
    let along_z = mass_ratio(body, mass, point, vec3f(0.0, 0.0, 1.0));
    return along_x + along_y + along_z - 2.0 * mass * body.inverse_mass;
}

// The push on a body that has given an impulse to a particle at a point.
fn reaction(body: BodyDynamics, point: vec3f, impulse: vec3f) -> BodyPush {
    return BodyPush(-impulse, cross(impulse, point - body.centre), 0.0, 0.0);
}

// A full cell of a liquid on a grid.
struct LiquidCell {
    width: f32,
    mass: f32,
}

// Of the solid ball that is as hard to turn as the body.
fn equivalent_radius(body: BodyDynamics) -> f32 {
    const BALL_INERTIA = 0.4;
    let inverse = body.inverse_inertia;
    var mean = inverse[1].y;
    if !FLAT {
        // The geometric mean, or a rod would count as no more than its cross-section. Scaling by
        // the trace keeps the determinant within the range of f32.
        let trace = inverse[0].x + inverse[1].y + inverse[2].z;
        mean = trace * pow(max(determinant(inverse * (1.0 / trace)), TINY), 1.0 / 3.0);
    }
    return sqrt(body.inverse_mass / (BALL_INERTIA * mean));
}

// The part that a body takes of such a liquid's pushes outside the pressure solve. They would shake
// one that is far lighter than a layer of cells round it.
fn explicit_share(body: BodyDynamics, cell: LiquidCell) -> f32 {
    const NONE_BELOW = 0.04;
    const ALL_FROM = 0.15;
    let radius = equivalent_radius(body) / cell.width;
    let layer = cell.mass * select(2.0 * TAU * radius * radius, TAU * radius, FLAT);
    return smoothstep(NONE_BELOW, ALL_FROM, 1.0 / (body.inverse_mass * layer));
}
