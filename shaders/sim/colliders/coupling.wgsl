// How a system's kernels see the rigid bodies, and push them. `index` is a collider's place among
// the system's own. A system without bodies is compiled with `no_bodies` in place of this file.
#include sim/colliders/body_state

var<storage, read_write> rigid_bodies: Bodies;

fn body_of(index: u32) -> u32 {
    return scene_collider_at(0u, index).body;
}

// A collider of the parameter table, where it really is in the middle of a row's step.
fn with_live_pose(shape: Collider, row: u32, index: u32) -> Collider {
    if !is_body(index) {
        return shape;
    }
    return posed_as(shape, rigid_bodies.states[shape.body], params.steps[row].body_lead);
}

// Whether a collider is a body that comes no nearer than `reach` to a point in a row's step. Most
// particles are far from any body, and this spares them its pose and its shape.
fn is_distant_body(row: u32, index: u32, point: vec3f, reach: f32) -> bool {
    if !is_body(index) {
        return false;
    }
    if !is_collider_active(row, index) {
        return true;
    }
    let body = body_of(index);
    let velocity = rigid_bodies.states[body].velocity;
    let offset = point - rigid_bodies.states[body].centre - params.steps[row].body_lead * velocity;
    let radius = rigid_bodies.states[body].radius + reach + params.dt * dot(abs(velocity), vec3f(1.0));
    return dot(offset, offset) > radius * radius;
}

fn body_dynamics(row: u32, index: u32) -> BodyDynamics {
    let body = rigid_bodies.states[body_of(index)];
    let lead = params.steps[row].body_lead;
    let to_end = lead + 0.5 * params.dt;
    return BodyDynamics(
        body.centre + lead * body.velocity,
        body.inverse_mass / params.body_depth,
        body.inverse_inertia * (1.0 / params.body_depth),
        body.velocity + to_end * body.acceleration,
        body.angular_velocity + to_end * body.angular_acceleration,
        body.crowding,
        body.acceleration,
    );
}

// Adds four numbers, in their fixed-point units, to a body's sums from number `first` on. They are
// rounded before they are summed, so the order of the threads cannot matter.
fn add_to_sums(body: u32, first: u32, values: vec4f) {
    let terms = wide_terms(values, body);
    if all(terms.low == vec4u(0u)) && all(terms.high == vec4i(0)) {
        return;
    }
    let sums = &rigid_bodies.impulses[params.system][body];
    for (var axis = 0u; axis < 4u; axis++) {
        let before = atomicAdd(&(*sums).low[first + axis], terms.low[axis]);
        let carry = wide_carry(before, terms.low[axis]);
        atomicAdd(&(*sums).high[first + axis], terms.high[axis] + carry);
    }
}

fn add_push(index: u32, push: BodyPush) {
    let body = body_of(index);
    let scale = rigid_bodies.states[body].inverse_mass / params.body_depth;
    let linear = push.linear * scale / params.impulse_unit;
    let angular = push.angular * scale / rigid_bodies.states[body].radius / params.impulse_unit;
    if is_finite(dot(linear + angular, vec3f(1.0))) {
        add_to_sums(body, 0u, vec4f(linear, push.crowding / RATIO_UNIT));
        add_to_sums(body, 4u, vec4f(angular, push.response / RATIO_UNIT));
    }
}
