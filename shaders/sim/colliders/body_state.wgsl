// The rigid bodies' part of a slot. `sim::colliders::body_state` has the same layout.
#include lib/wide_sum
#include lib/math
#include lib/params

const MAX_BODIES = 32u;
const MAX_SYSTEMS = 8u;
const MAX_CONTACTS = 2048u;

// Everything is in the world's axes, except `offset`.
struct RigidBody {
    rotation: vec4f,
    // The centre of mass, and its velocity.
    centre: vec3f,
    inverse_mass: f32,
    velocity: vec3f,
    // The sum of `mass_ratio` over the grains that lay against it in their last step.
    crowding: f32,
    angular_velocity: vec3f,
    // Of a ball round the centre of mass that holds it.
    radius: f32,
    // From the collider's `position` to the centre of mass, in the collider's own axes.
    offset: vec3f,
    // In the last step, by all but the particles and impacts.
    acceleration: vec3f,
    angular_acceleration: vec3f,
    inverse_inertia: mat3x3f,
}

// A contact's impulse in the last step, from which the next step's solve starts.
struct CachedContact {
    impulse: vec3f,
    key: u32,
}

// What one system's particles give a body in one step, as eight fixed-point sums: the linear
// impulse over the mass, the crowding, the angular impulse over mass and radius, and the response.
struct ImpulseSums {
    low: array<atomic<u32>, 8>,
    high: array<atomic<i32>, 8>,
}

// The unit of the two sums that are pure numbers.
const RATIO_UNIT = 1.0 / (LOW_RANGE * 256.0);

struct Bodies {
    states: array<RigidBody, MAX_BODIES>,
    contact_count: u32,
    // In the order of their keys.
    contacts: array<CachedContact, MAX_CONTACTS>,
    // For each system and each body. They are zero between the world's steps.
    impulses: array<array<ImpulseSums, MAX_BODIES>, MAX_SYSTEMS>,
}

// A body's collider, as it will stand after some seconds.
fn posed_as(shape: Collider, body: RigidBody, time: f32) -> Collider {
    var posed = shape;
    posed.rotation = multiply_quaternions(rotation_by(time * body.angular_velocity), body.rotation);
    let arm = -rotate(posed.rotation, body.offset);
    posed.position = body.centre + (time * body.velocity + arm);
    posed.velocity = body.velocity + cross(body.angular_velocity, arm);
    posed.angular_velocity = body.angular_velocity;
    return posed;
}
