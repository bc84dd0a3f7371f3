// What a force sees, and helpers for writing one. `sim/force_stack.wgsl` calls a system's forces.
#include lib/noise
#include sim/tables
#include sim/force_stack

// The 28 force values that follow a kernel's own push constants, which cannot hold an array.
struct PushedForces {
    v0: vec4u,
    v1: vec4u,
    v2: vec4u,
    v3: vec4u,
    v4: vec4u,
    v5: vec4u,
    v6: vec4u,
}

// A kernel that evaluates forces first copies them here from its push constants.
var<private> pushed_forces: PushedForces;

struct Probe {
    position: vec3f,
    velocity: vec3f,
    age: f32,
    time: f32,
    // Where the particle began.
    home: vec3f,
}

// What the acting morph wants of one particle. It is all zeros when none acts.
struct MorphPull {
    // From its point to the particle.
    offset: vec3f,
    // The point's, in sRGB.
    color: vec3f,
    // The time since the particle set out, in the spring's time constants.
    progress: f32,
    // From 0 to 1: how far it is within the morph's range, how much of the spring acts on it, and
    // how much of the other forces is cancelled.
    reach: f32,
    grip: f32,
    held: f32,
}

// A bit for each force that a morph cancels for this thread's particle, and by how much.
var<private> held_forces: u32 = 0u;
var<private> held_share: f32 = 0.0;

fn unheld_share(force: u32) -> f32 {
    return select(1.0, 1.0 - held_share, (held_forces & (1u << force)) != 0u);
}

const NO_FORCE = ~0u;
// The first custom force that has given this thread's particle a value that is not finite.
var<private> failed_force: u32 = NO_FORCE;

fn check_force(force: u32, acceleration: vec3f) -> vec3f {
    if failed_force == NO_FORCE && !is_finite(dot(acceleration, vec3f(1.0))) {
        failed_force = force;
    }
    return acceleration;
}

// The square of the highest angular rate of an orbit that this thread's particle has been on.
// A branch in its place would make eight steps take 13% longer on an H100.
var<private> tightest_orbit: f32 = 0.0;

fn note_orbit(rate_squared: f32) {
    tightest_orbit = max(tightest_orbit, abs(rate_squared));
}

// 1 well inside a local force's range, and 0 outside it.
fn range_weight(offset: vec3f, range: f32, falloff: f32) -> f32 {
    if range <= 0.0 {
        return 1.0;
    }
    let inside = saturate((range - length(offset)) / max(range * falloff, TINY));
    return inside * inside * (3.0 - 2.0 * inside);
}

// The exact solution of dv/dt = rate * (goal - v), with `decay` = rate * dt.
fn relax(velocity: vec3f, goal: vec3f, decay: f32) -> vec3f {
    return velocity + (goal - velocity) * (1.0 - exp(-decay));
}

// The point at which to sample a flow, in its equations' own axes. The new velocity holds for the
// next whole step, so looking half a step ahead makes the path second order.
fn into_flow(at: Probe, dt: f32, origin: vec3f, size: f32) -> vec3f {
    let offset = (at.position + 0.5 * dt * at.velocity - origin) / size;
    return vec3f(offset.x, -offset.z, offset.y);
}

fn out_of_flow(flow: vec3f, scale: f32) -> vec3f {
    return scale * vec3f(flow.x, flow.z, -flow.y);
}

fn pointer_acceleration(at: Probe) -> vec3f {
    let pointer = params.pointer;
    if !INTERACTIVE || (pointer.pull == 0.0 && pointer.swirl == 0.0) {
        return vec3f(0.0);
    }
    let towards = (pointer.position - at.position) / pointer.radius;
    // Strong within the radius, with a tail that still gathers from the rest of the view.
    let near = 1.0 / (1.0 + dot(towards, towards) * dot(towards, towards));
    let inward = towards * inverseSqrt(dot(towards, towards) + 0.02);
    let push = pointer.pull * inward + pointer.swirl * cross(inward, pointer.axis);
    return near * (push - pointer.damping * near * at.velocity);
}
