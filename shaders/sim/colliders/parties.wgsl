// The colliders and the bounds as the contact solver sees them, in workgroup memory. Those that are
// not bodies have an inverse mass of 0.
#include sim/colliders/body_state
#include sim/tables

const BOUNDS_PARTY = COLLIDERS;
const PARTIES = COLLIDERS + 1u;

// What never changes about a collider while it runs. Only `partners` is set for all.
struct ColliderSetup {
    // About the centre of mass, in the collider's own axes.
    inertia: mat3x3f,
    inverse_inertia: mat3x3f,
    // Where the centre of mass began, and when.
    home: vec3f,
    start: f32,
    // A bit for each force that it feels, and for each collider that it can touch.
    forces: u32,
    partners: u32,
}

struct Twist {
    linear: vec3f,
    angular: vec3f,
}

struct Party {
    rotation: vec4f,
    centre: vec3f,
    inverse_mass: f32,
    velocity: vec3f,
    radius: f32,
    angular_velocity: vec3f,
    // What the forces have added to the velocity in this step.
    kick: vec3f,
    pseudo: Twist,
    inverse_inertia: mat3x3f,
}

var<storage, read_write> rigid_bodies: Bodies;
var<uniform> setups: array<ColliderSetup, COLLIDERS>;
var<workgroup> parties: array<Party, PARTIES>;

fn velocity_at(party: u32, point: vec3f) -> vec3f {
    let arm = point - parties[party].centre;
    return parties[party].velocity + cross(parties[party].angular_velocity, arm);
}

fn pseudo_velocity_at(party: u32, point: vec3f) -> vec3f {
    let arm = point - parties[party].centre;
    return parties[party].pseudo.linear + cross(parties[party].pseudo.angular, arm);
}

// A party in the middle of the step. The bounds have only their surface's properties.
fn shape_of(party: u32, row: u32) -> Collider {
    if party == BOUNDS_PARTY {
        var bounds = Collider();
        bounds.mode = COLLIDER_MODE_CONTAINER;
        bounds.restitution = params.steps[row].wall_restitution;
        bounds.friction = params.steps[row].wall_friction;
        return bounds;
    }
    var shape = scene_collider_at(row, party);
    if is_body(party) {
        shape.rotation = parties[party].rotation;
        let offset = rigid_bodies.states[shape.body].offset;
        shape.position = parties[party].centre - rotate(shape.rotation, offset);
    }
    return shape;
}
