//! about = "Colliding spheres that pile up and come to rest."
//! [params]
//! radius = {
//!     value = 0.01, range = [0.002, 0.1], log = true, unit = "m", fixed = true,
//!     scales = "spacing",
//!     help = "The radius of a grain.",
//! }
//! friction = {
//!     value = 0.5, range = [0, 1], limit = [0, 10],
//!     help = "Coulomb friction between grains. It sets the slope of a heap.",
//! }
//! restitution = {
//!     value = 0.3, range = [0, 1], strict = true,
//!     help = "The share of their closing speed with which two grains part.",
//! }

// Each contact is a spring and a dashpot. The spring is as stiff as the step allows, so it is always stable.
#include sim/parts/neighbour_step

var<uniform> model: array<Grains, MODEL_TABLE_LENGTH>;

// The steps that a contact between two grains lasts.
const CONTACT_STEPS = 12.0;

fn neighbour_value(id: u32, row: u32) -> f32 {
    return 0.0;
}

// The stiffness and damping, for a reduced mass of 1 and time in steps, that give a restitution.
// The damper sees the velocity of half a step before, which the last two lines allow for.
fn contact_law(restitution: f32) -> vec2f {
    let decay = -log(max(restitution, 0.02)) / CONTACT_STEPS;
    let damping = 1.0 - exp(-2.0 * decay);
    return vec2f(2.0 - damping - 2.0 * exp(-decay) * cos(PI / CONTACT_STEPS), damping);
}

struct Contacts {
    // The change of velocity in this step.
    impulse: vec3f,
    // The sum of friction times normal impulse.
    grip: f32,
    count: f32,
}

// `relative` is this grain's velocity against the other body, and `share` is the part of the change that falls to it.
fn touch(contacts: ptr<function, Contacts>, normal: vec3f, overlap: f32, relative: vec3f, law: vec2f, friction: f32, share: f32) {
    let parting = dot(relative, normal);
    let depth = overlap / params.dt;
    // The damper acts only for the part of this step in which the two touch.
    let touching = saturate(0.5 + depth / max(abs(parting), TINY));
    let push = share * (law.x * max(depth, 0.0) - law.y * parting * touching);
    let sliding = relative - parting * normal;
    let grip = friction * max(push, 0.0);
    // The cap keeps a dozen contacts together from reversing the slip.
    (*contacts).impulse += push * normal - sliding * min(grip * inverseSqrt(max(dot(sliding, sliding), TINY)), 0.3 * share);
    (*contacts).grip += grip;
    (*contacts).count += f32(overlap > 0.0);
}

fn interact(particle: ptr<function, Particle>, id: u32, index: u32, row: u32) {
    let grains = model[model_index(row)];
    let dt = params.dt;
    let diameter = 2.0 * grains.radius;
    let law = contact_law(grains.restitution);
    var contacts = Contacts();
    let around = neighbourhood_of((*particle).position);
    for (var number = 0u; number < around.range_count; number++) {
        let span = neighbour_range(around, number);
        for (var first = span.x; first < span.y; first += 32u) {
            for (var found = neighbour_mask((*particle).position, first, span.y); found != 0u; found &= found - 1u) {
                let other = first + firstTrailingBit(found);
                if other == index {
                    continue;
                }
                let offset = displacement((*particle).position, sorted_positions[other].xyz);
                let distance2 = dot(offset, offset);
                let inverse = inverseSqrt(max(distance2, TINY));
                // Two grains at one point part along x, each its own way.
                let normal = select(vec3f(select(1.0, -1.0, other > index), 0.0, 0.0), -offset * inverse, distance2 > TINY);
                touch(&contacts, normal, diameter - distance2 * inverse, (*particle).velocity - sorted_velocities[other].xyz, law, grains.friction, 0.5);
            }
        }
    }
    for (var number = 0u; number < WALLS; number++) {
        let side = wall_at(number, (*particle).position, row);
        if side.distance < 1.05 * grains.radius {
            touch(&contacts, side.normal, grains.radius - side.distance, (*particle).velocity - side.velocity, contact_law(side.restitution), side.friction, 1.0);
        }
    }
    kick(particle, id, contacts.impulse / dt, row);

    // Friction with no memory lets a heap creep. So a grain that is wedged and all but still may stick,
    // with a small part of the friction that its contacts could give.
    let speed = length((*particle).velocity);
    if contacts.count >= 3.0 && speed * dt < 8e-4 * diameter {
        (*particle).velocity *= max(1.0 - 0.2 * contacts.grip / max(speed, TINY), 0.0);
    }
    limit_speed(particle, 0.25 * diameter / dt);
}
