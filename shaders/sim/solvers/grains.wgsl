//! about = "Colliding spheres that pile up and come to rest."
//! [params]
//! radius = {
//!     value = 0.01, range = [0.002, 0.1], log = true, unit = "m", fixed = true,
//!     scales = "spacing",
//!     help = "The radius of a grain.",
//! }
//! density = {
//!     value = 2500, range = [100, 20000], limit = [0.001, 1e9], log = true, unit = "kg/m³",
//!     fixed = true,
//!     help = "Of one grain, as rigid bodies feel it. An emitter's own `mass` overrides it.",
//! }
//! friction = {
//!     value = 0.5, range = [0, 1], limit = [0, 10],
//!     help = "Coulomb friction between grains. It sets the slope of a heap.",
//! }
//! restitution = {
//!     value = 0.3, range = [0, 1], strict = true,
//!     label = "bounce",
//!     help = "The share of their closing speed with which two grains part.",
//! }

// The discrete element method: each contact is a linear spring and a dashpot. The spring is as
// stiff as the step allows, so it is always stable.
#include sim/solvers/grains/step

var<uniform> model: array<Grains, MODEL_TABLE_LENGTH>;

// The steps that a contact between two grains lasts.
const CONTACT_STEPS = 12.0;
// The logarithm in `contact_law` needs a restitution above 0.
const MIN_RESTITUTION = 0.02;
// The most slip that one contact removes in a step, so that a dozen together do not reverse it.
const MAX_SLIP_REMOVED = 0.3;
// In radii. It is over 1 because the damper starts in the step in which the contact does.
const WALL_RANGE = 1.05;
// In radii. A rigid body counts the grains within this, a few steps before they can touch it.
const CROWD_RANGE = 1.5;
// Speeds in diameters a step.
const MAX_GRAIN_SPEED = 0.25;
const STICKING_SPEED = 8e-4;
// In diameters. A pile whose grains overlap by more is too heavy for the step.
const CRUSHING_OVERLAP = 0.15;
// The contacts that wedge a grain, and the part of their friction with which it then sticks.
const STICKING_CONTACTS = 3.0;
const STICKING_FRICTION = 0.2;
// In diameters a step: the unit in which a grain's contacts with others are summed, and the most
// that one of them gives. A change of velocity this small moves no grain, since f32 rounds it away.
const CONTACT_UNIT = 1.0 / f32(1u << 26u);
const MAX_CONTACT_IMPULSE = 8.0;

// For a reduced mass of 1, with time in steps.
struct ContactLaw {
    stiffness: f32,
    damping: f32,
}

// The law that gives a restitution. It allows for the damper seeing the velocity of half a step
// before.
fn contact_law(restitution: f32) -> ContactLaw {
    let decay = -log(max(restitution, MIN_RESTITUTION)) / CONTACT_STEPS;
    let damping = 1.0 - exp(-2.0 * decay);
    let stiffness = 2.0 - damping - 2.0 * exp(-decay) * cos(PI / CONTACT_STEPS);
    return ContactLaw(stiffness, damping);
}

struct Contacts {
    // The change of velocity in this step.
    impulse: vec3f,
    // The sum of friction times normal impulse.
    friction_limit: f32,
    count: f32,
    deepest_overlap: f32,
}

// `relative_velocity` is this grain's against the other body, and `share` is the part of the
// impulse that falls to this grain.
fn add_contact(
    contacts: ptr<function, Contacts>,
    normal: vec3f,
    overlap: f32,
    relative_velocity: vec3f,
    law: ContactLaw,
    friction: f32,
    share: f32,
) {
    let normal_speed = dot(relative_velocity, normal);
    let depth = overlap / params.dt;
    // The damper acts only for the part of this step in which the two touch.
    let touching = saturate(0.5 + depth / max(abs(normal_speed), TINY));
    let spring = law.stiffness * max(depth, 0.0);
    let damper = law.damping * normal_speed * touching;
    let normal_impulse = share * (spring - damper);

    // Coulomb friction.
    let slip = relative_velocity - normal_speed * normal;
    let friction_limit = friction * max(normal_impulse, 0.0);
    let inverse_slip = inverseSqrt(max(dot(slip, slip), TINY));
    let slip_removed = min(friction_limit * inverse_slip, MAX_SLIP_REMOVED * share);
    (*contacts).impulse += normal_impulse * normal - slip * slip_removed;
    (*contacts).friction_limit += friction_limit;
    (*contacts).count += f32(overlap > 0.0);
    (*contacts).deepest_overlap = max((*contacts).deepest_overlap, overlap);
}

// The grains round a rigid body share its mass between them, as a pair shares its reduced mass. So
// the contacts of a light body are softer, and all of them together cannot overshoot.
fn add_body_contact(
    contacts: ptr<function, Contacts>,
    particle: Particle,
    mass: f32,
    wall: Wall,
    collider: u32,
    row: u32,
) {
    let radius = model[model_index(row)].radius;
    let body = body_dynamics(row, collider);
    let ratio = max_mass_ratio(body, mass, particle.position);
    var push = BodyPush();
    if wall.distance < WALL_RANGE * radius {
        let share = 1.0 / (1.0 + max(ratio, body.crowding));
        let relative = particle.velocity - wall.velocity;
        let law = contact_law(wall.restitution);
        let before = *contacts;
        let overlap = radius - wall.distance;
        add_contact(contacts, wall.normal, overlap, relative, law, wall.friction, share);
        // Overlap that comes of that softness is no sign of too long a step.
        (*contacts).deepest_overlap = max(before.deepest_overlap, share * overlap);
        push = reaction(body, particle.position, mass * ((*contacts).impulse - before.impulse));
        push.response = max(law.damping, MAX_SLIP_REMOVED) * share * ratio;
    }
    // It fades in, so that no grain's arrival jolts the contacts of the others.
    let nearness = (CROWD_RANGE - wall.distance / radius) / (CROWD_RANGE - WALL_RANGE);
    push.crowding = ratio * saturate(nearness);
    add_push(collider, push);
}

// A grain's contacts with other grains. They are summed in fixed point, because the order in which
// they are found depends on the order of the threads, and on when the lists were built.
fn grain_contacts(particle: Particle, id: u32, mass: f32, slot: u32, row: u32) -> Contacts {
    let grains = model[model_index(row)];
    let diameter = 2.0 * grains.radius;
    let law = contact_law(grains.restitution);
    let unit = CONTACT_UNIT * diameter / params.dt;
    let per_unit = 1.0 / unit;
    var contacts = Contacts();
    var sums = vec4i(0);
    var search = search_with_list(particle.position, slot, row);
    while !is_search_over(search) {
        let count = gather_neighbours(&search);
        for (var number = 0u; number < count; number++) {
            let other_slot = gathered_neighbour(slot, number);
            let other = load_current(other_slot);
            let offset = displacement(particle.position, other.position);
            let distance2 = dot(offset, offset);
            let is_near = distance2 < grids.search_radius * grids.search_radius;
            if !(is_near && is_solid_grain(other)) {
                continue;
            }
            let inverse_distance = inverseSqrt(max(distance2, TINY));
            var normal = -offset * inverse_distance;
            if distance2 <= TINY {
                // Two grains at one point part along x, each its own way.
                normal = vec3f(select(1.0, -1.0, current_ids[other_slot] > id), 0.0, 0.0);
            }
            var share = 0.5;
            if UNEQUAL_MASSES {
                let other_mass = relative_mass(other, current_ids[other_slot], row);
                share = other_mass / (mass + other_mass);
            }
            let overlap = diameter - distance2 * inverse_distance;
            let relative = particle.velocity - other.velocity;
            var pair = Contacts();
            add_contact(&pair, normal, overlap, relative, law, grains.friction, share);
            let terms = vec4f(pair.impulse, pair.friction_limit) * per_unit;
            let most = vec4f(MAX_CONTACT_IMPULSE / CONTACT_UNIT);
            sums += vec4i(round(clamp(terms, -most, most)));
            contacts.count += pair.count;
            contacts.deepest_overlap = max(contacts.deepest_overlap, overlap);
        }
    }
    contacts.impulse = unit * vec3f(sums.xyz);
    contacts.friction_limit = unit * f32(u32(sums.w));
    return contacts;
}

fn interact(particle: ptr<function, Particle>, id: u32, slot: u32, row: u32) {
    let grains = model[model_index(row)];
    let dt = params.dt;
    let diameter = 2.0 * grains.radius;
    let mass = relative_mass(*particle, id, row);
    var contacts = grain_contacts(*particle, id, mass, slot, row);
    for (var number = 0u; number < WALLS; number++) {
        let wall = wall_at(number, (*particle).position, row);
        if is_wall_of_body(number) && wall.distance < CROWD_RANGE * grains.radius {
            let collider = collider_of_wall(number);
            let kilograms = params.coupling_mass * mass;
            add_body_contact(&contacts, *particle, kilograms, wall, collider, row);
        } else if wall.distance < WALL_RANGE * grains.radius {
            let overlap = grains.radius - wall.distance;
            let relative = (*particle).velocity - wall.velocity;
            let wall_law = contact_law(wall.restitution);
            add_contact(&contacts, wall.normal, overlap, relative, wall_law, wall.friction, 1.0);
        }
    }
    let own = contacts.impulse / dt;
    kick(particle, id, own, row);

    // Friction with no memory lets a heap creep. So a grain that is wedged and all but still may
    // stick, with a small part of the friction that its contacts could give.
    let speed = length((*particle).velocity);
    if contacts.count >= STICKING_CONTACTS && speed * dt < STICKING_SPEED * diameter {
        let braking = STICKING_FRICTION * contacts.friction_limit / max(speed, TINY);
        (*particle).velocity *= max(1.0 - braking, 0.0);
    }
    let max_speed = MAX_GRAIN_SPEED * diameter / dt;
    limit_speed(particle, own, max_speed, true);
    if contacts.deepest_overlap > CRUSHING_OVERLAP * diameter {
        count_crushed(*particle, max_speed, row);
    }
}
