// One step of all the rigid bodies, in one workgroup with a thread for each collider. It is
// leapfrog like the particles' step, with the contacts solved after the kick.
#include sim/forces
#include sim/limits
#include sim/colliders/parties
#include sim/colliders/solve_contacts

// In radians a step.
const MAX_TURN = 0.5;
// In 1/s: the rate at which a held point closes on the pointer, and that at which a held body's
// spin dies away.
const GRAB_RATE = 15.0;
const GRAB_SPIN_DAMPING = 30.0;

struct StepBodiesConstants {
    row: u32,
    // Which of the bodies' steps within the world's this is, and how many there are.
    part: u32,
    parts: u32,
    iterations: u32,
    forces: PushedForces,
}

// A system whose particles push bodies. Any other has no substeps here.
struct CoupledSystem {
    substeps: u32,
    impulse_unit: f32,
    @align(8) padding: vec2u,
}

struct BodyInputs {
    // The point of the held body, in its own axes from its centre of mass.
    grab_point: vec3f,
    // MAX_BODIES when none is held.
    grabbed_body: u32,
    grab_target: vec3f,
    max_grab_speed: f32,
    coupled_systems: array<CoupledSystem, MAX_SYSTEMS>,
}

// The sums of a system's last step, less the impulses that the body has already taken.
struct Unpaid {
    linear_and_crowding: vec4f,
    angular_and_response: vec4f,
}

var<immediate> step_bodies_constants: StepBodiesConstants;
var<uniform> body_inputs: BodyInputs;
var<storage, read_write> unpaid: array<array<Unpaid, MAX_BODIES>, MAX_SYSTEMS>;
// For `sim/force_stack`: a bit for each force that this thread's body feels.
var<private> felt_forces: u32;

fn in_world_axes(tensor: mat3x3f, rotation: vec4f) -> mat3x3f {
    let axes = mat3x3f(
        rotate(rotation, vec3f(1.0, 0.0, 0.0)),
        rotate(rotation, vec3f(0.0, 1.0, 0.0)),
        rotate(rotation, vec3f(0.0, 0.0, 1.0)),
    );
    return axes * tensor * transpose(axes);
}

// Euler's equations without torque.
fn precession(setup: ColliderSetup, rotation: vec4f, angular_velocity: vec3f) -> vec3f {
    let own = unrotate(rotation, angular_velocity);
    let change = setup.inverse_inertia * cross(setup.inertia * own, own);
    return select(rotate(rotation, change), vec3f(0.0), FLAT);
}

fn turned(rotation: vec4f, turn: vec3f) -> vec4f {
    return multiply_quaternions(rotation_by(turn), rotation);
}

// Free motion for half a step, by the midpoint rule.
fn drift_body(body: ptr<function, RigidBody>, setup: ColliderSetup) {
    let time = 0.5 * params.dt;
    let rotation = (*body).rotation;
    let spin = (*body).angular_velocity;
    let mid_spin = spin + 0.5 * time * precession(setup, rotation, spin);
    let mid_rotation = turned(rotation, 0.5 * time * spin);
    (*body).centre += time * (*body).velocity;
    (*body).rotation = normalize(turned(rotation, time * mid_spin));
    (*body).angular_velocity += time * precession(setup, mid_rotation, mid_spin);
    (*body).inverse_inertia = in_world_axes(setup.inverse_inertia, (*body).rotation);
}

// Reads four of a body's fixed-point sums, and clears them.
fn take_impulse_sums(system: u32, body: u32, first: u32, unit: f32) -> vec4f {
    let sums = &rigid_bodies.impulses[system][body];
    var values = vec4f(0.0);
    for (var axis = 0u; axis < 4u; axis++) {
        let low = atomicLoad(&(*sums).low[first + axis]);
        values[axis] = wide_value(low, atomicLoad(&(*sums).high[first + axis]));
    }
    for (var axis = 0u; axis < 4u; axis++) {
        atomicStore(&(*sums).low[first + axis], 0u);
        atomicStore(&(*sums).high[first + axis], 0);
    }
    return values * vec4f(vec3f(unit), RATIO_UNIT);
}

// The first of the bodies' steps from `part` on that follows a step of a system. `sim::schedule`
// has the same rule.
fn next_exchange(part: u32, substeps: u32) -> u32 {
    let parts = step_bodies_constants.parts;
    return (part * substeps + parts - 1u) / parts * parts / substeps;
}

// What the particles give a body in this step. A system with longer steps than the bodies' has its
// impulse spread over them, as the weight that it may be holding up is.
fn take_impulses(body: u32) -> Unpaid {
    let part = step_bodies_constants.part;
    var taken = Unpaid();
    for (var system = 0u; system < MAX_SYSTEMS; system++) {
        let coupled = body_inputs.coupled_systems[system];
        if coupled.substeps == 0u {
            continue;
        }
        var owed = unpaid[system][body];
        if next_exchange(part, coupled.substeps) == part {
            owed.linear_and_crowding = take_impulse_sums(system, body, 0u, coupled.impulse_unit);
            owed.angular_and_response = take_impulse_sums(system, body, 4u, coupled.impulse_unit);
        }
        let share = 1.0 / f32(next_exchange(part + 1u, coupled.substeps) - part);
        let now = vec4f(vec3f(share), 1.0);
        let later = vec4f(vec3f(1.0 - share), 1.0);
        taken.linear_and_crowding += now * owed.linear_and_crowding;
        taken.angular_and_response += now * owed.angular_and_response;
        unpaid[system][body].linear_and_crowding = later * owed.linear_and_crowding;
        unpaid[system][body].angular_and_response = later * owed.angular_and_response;
    }
    return taken;
}

// What the scene's forces add in this step. They act on the centre of mass, but one that slows a
// body, such as drag, slows its spin as much.
fn force_kick(body: RigidBody, setup: ColliderSetup, row: u32) -> Twist {
    let dt = params.dt;
    let time = params.steps[row].time;
    felt_forces = setup.forces;
    var at = Probe(body.centre, body.velocity, max(time - setup.start, 0.0), time, setup.home);
    let half_kick = (0.5 * dt) * (total_acceleration(at, row) + pointer_acceleration(at));
    at.velocity += half_kick;
    let mapped = apply_velocity_maps(at, dt, row);
    let linear = 2.0 * half_kick + (mapped - at.velocity);

    let before = at.velocity;
    at.velocity.x += max(largest(abs(before)), length(body.angular_velocity) * body.radius + 1e-6);
    let kept = length(apply_velocity_maps(at, dt, row) - mapped) / length(at.velocity - before);
    return Twist(linear * FREE_AXES, min(kept - 1.0, 0.0) * body.angular_velocity);
}

// A critically damped pull of the held point towards the pointer, which also bears `weight`.
fn grab_kick(body: RigidBody, weight: vec3f) -> Twist {
    let arm = rotate(body.rotation, body_inputs.grab_point);
    let towards = (body_inputs.grab_target - body.centre - arm) * FREE_AXES;
    let speed = min(GRAB_RATE * length(towards), body_inputs.max_grab_speed);
    let lacking = speed * unit_or_zero(towards) - body.velocity - cross(body.angular_velocity, arm);
    let change = min(4.0 * GRAB_RATE * params.dt, 1.0) * lacking - weight;

    // The point's change of velocity for each axis of an impulse, and its inverse by Cramer's rule.
    let turning = body.inverse_inertia * (1.0 / body.inverse_mass);
    var response = mat3x3f(1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0);
    for (var axis = 0u; axis < 3u; axis++) {
        response[axis] += cross(turning * cross(arm, response[axis]), arm);
    }
    let adjugate = mat3x3f(
        cross(response[1], response[2]),
        cross(response[2], response[0]),
        cross(response[0], response[1]),
    );
    let linear = change * adjugate / determinant(response);
    let damping = min(GRAB_SPIN_DAMPING * params.dt, 1.0) * body.angular_velocity;
    return Twist(linear, turning * cross(arm, linear) - damping);
}

fn fixed_party(shape: Collider) -> Party {
    var party = Party();
    party.centre = shape.position;
    party.velocity = shape.velocity;
    party.angular_velocity = shape.angular_velocity;
    return party;
}

fn party_of(body: RigidBody, kick: vec3f) -> Party {
    return Party(
        body.rotation,
        body.centre,
        body.inverse_mass,
        body.velocity,
        body.radius,
        body.angular_velocity,
        kick,
        Twist(),
        body.inverse_inertia,
    );
}

fn size_of(twist: Twist, radius: f32) -> f32 {
    return length(twist.linear) + radius * length(twist.angular);
}

// The first half of the drift, and the kick. Returns the part of the kick that the forces gave.
fn begin_step(body: ptr<function, RigidBody>, index: u32, number: u32, row: u32) -> Twist {
    drift_body(body, setups[index]);
    var kick = force_kick(*body, setups[index], row);
    if INTERACTIVE && body_inputs.grabbed_body == number {
        let pull = grab_kick(*body, kick.linear);
        kick = Twist(kick.linear + pull.linear, kick.angular + pull.angular);
    }
    let taken = take_impulses(number);
    let angular_impulse = taken.angular_and_response.xyz * (*body).radius / (*body).inverse_mass;
    let yielding = 1.0 / max(taken.angular_and_response.w, 1.0);
    (*body).velocity += yielding * (kick.linear + taken.linear_and_crowding.xyz);
    let spin = (*body).inverse_inertia * angular_impulse;
    (*body).angular_velocity += yielding * (kick.angular + spin);
    (*body).crowding = taken.linear_and_crowding.w;
    return kick;
}

// Takes the solver's result, and the second half of the drift. `start` is the body before the step.
fn end_step(body: ptr<function, RigidBody>, index: u32, start: RigidBody, kick: Twist) {
    let dt = params.dt;
    let solved = parties[index];
    let radius = solved.radius;
    let by_contacts = Twist(
        solved.velocity - (*body).velocity,
        solved.angular_velocity - (*body).angular_velocity,
    );
    // Resting contacts cancel no more than the rest has added. An impact will not come again.
    let spin_added = (*body).angular_velocity - start.angular_velocity;
    let added = size_of(Twist((*body).velocity - start.velocity, spin_added), radius);
    let lasting = min(1.1 * added / max(size_of(by_contacts, radius), TINY), 1.0);
    (*body).acceleration = (kick.linear + lasting * by_contacts.linear) / dt;
    (*body).angular_acceleration = (kick.angular + lasting * by_contacts.angular) / dt;

    let turn = dt * length(solved.angular_velocity);
    (*body).velocity = solved.velocity * FREE_AXES;
    (*body).angular_velocity = solved.angular_velocity * min(MAX_TURN / max(turn, TINY), 1.0);
    (*body).centre += dt * solved.pseudo.linear;
    (*body).rotation = turned((*body).rotation, dt * solved.pseudo.angular);
    drift_body(body, setups[index]);
    if BOUNDS == BOUNDS_WRAP {
        (*body).centre = wrap_into_bounds((*body).centre) * FREE_AXES;
    }
}

fn is_finite_body(body: RigidBody) -> bool {
    let vectors = body.centre + body.velocity + body.angular_velocity;
    return is_finite(dot(vectors, vectors) + body.rotation.w);
}

@compute @workgroup_size(GROUP)
fn step_bodies(thread: Thread, lane: Lane) {
    let row = step_bodies_constants.row;
    pushed_forces = step_bodies_constants.forces;
    let index = thread.local;
    let moves = index < COLLIDERS && is_body(index) && is_collider_active(row, index);
    var number: u32;
    var body: RigidBody;
    var kick: Twist;
    if index < PARTIES {
        clear_party(index);
        parties[index] = Party();
    }
    if moves {
        number = scene_collider_at(row, index).body;
        body = rigid_bodies.states[number];
        kick = begin_step(&body, index, number, row);
        // It stays where it was, and must not spoil the bodies that it touches.
        if !is_finite_body(body) {
            count_limit(LIMIT_BODY_NON_FINITE);
            body = rigid_bodies.states[number];
            body.velocity = vec3f(0.0);
            body.angular_velocity = vec3f(0.0);
            kick = Twist();
        }
        parties[index] = party_of(body, kick.linear);
    } else if index < COLLIDERS {
        parties[index] = fixed_party(scene_collider_at(row, index));
    }
    workgroupBarrier();

    let found = find_contacts(lane, row);
    let count = min(found, MAX_CONTACTS);
    if count > 0u {
        solve_contacts(index, count, step_bodies_constants.iterations);
    }
    if index == 0u {
        rigid_bodies.contact_count = count;
        if found > count {
            count_limit(LIMIT_BODY_CONTACTS);
        }
    }
    if moves {
        end_step(&body, index, rigid_bodies.states[number], kick);
        if is_finite_body(body) {
            rigid_bodies.states[number] = body;
        } else {
            count_limit(LIMIT_BODY_NON_FINITE);
        }
    }
}
