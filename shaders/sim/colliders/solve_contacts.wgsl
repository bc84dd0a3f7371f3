// Solves the contacts for impulses, by Jacobi iteration with mass splitting (Tonge, Benevolenski
// and Voroshilov 2012) and momentum, warm-started from the last step. Overlap is removed by split
// impulses, which move the bodies and leave no velocity behind.
#include sim/colliders/find_contacts

// The part of a contact's last change that is added to its next.
const MOMENTUM = 0.7;
// The last iterations have none, which settles the simple contacts that it would set ringing.
const PLAIN_ITERATIONS = 3u;
// In the sums' units. The iteration ends once no contact changes by more.
const TOLERANCE = 2.0;
// The part of the overlap that one step removes, and the most, in thicknesses a second.
const OVERLAP_REMOVED = 0.2;
const MAX_PSEUDO_SPEED = 20.0;
// Contacts that close more slowly rest and do not bounce: that is the speed gained in so many
// seconds under the bodies' own acceleration.
const RESTING_SECONDS = 0.025;
// The torque that resists rolling and spinning, as a part of the most that friction could give at
// the smaller body's radius. Without it a round body would rock for ever.
const ROLLING_RESISTANCE = 0.015;
// The sums' unit, as a part of `speed_bound`. Single terms may be 256 times that bound.
const SUM_UNIT = 1.0 / f32(1u << 23u);

// For each party, fixed-point sums of the impulse over the mass and of the angular impulse over
// mass and radius. Then the same for the pseudo-impulses.
var<workgroup> party_sums: array<array<atomic<i32>, 12>, PARTIES>;
var<workgroup> contact_counts: array<atomic<u32>, PARTIES>;
// The bits of the highest speed in any contact. Floats above 0 have the same order as their bits.
var<workgroup> speed_bound: atomic<u32>;
// The last round in which some contact changed.
var<workgroup> last_busy_round: atomic<u32>;

fn clear_party(party: u32) {
    for (var word = 0u; word < 12u; word++) {
        atomicStore(&party_sums[party][word], 0);
    }
    atomicStore(&contact_counts[party], 0u);
    atomicStore(&speed_bound, bitcast<u32>(1e-20));
    atomicStore(&last_busy_round, 0u);
}

fn cached_impulse(key: u32) -> vec3f {
    var span = vec2u(0u, min(rigid_bodies.contact_count, MAX_CONTACTS));
    while span.x < span.y {
        let middle = (span.x + span.y) / 2u;
        let cached = rigid_bodies.contacts[middle];
        if cached.key == key {
            return cached.impulse;
        }
        span = select(vec2u(span.x, middle), vec2u(middle + 1u, span.y), cached.key < key);
    }
    return vec3f(0.0);
}

// Each of a party's contacts takes an equal part of its mass.
fn split_inverse_mass(contact: Contact, direction: vec3f) -> f32 {
    var sum = 0.0;
    for (var side = 0u; side < 2u; side++) {
        let party = parties[contact.parties[side]];
        let lever = cross(contact.point - party.centre, direction);
        let count = f32(atomicLoad(&contact_counts[contact.parties[side]]));
        sum += count * (party.inverse_mass + dot(lever, party.inverse_inertia * lever));
    }
    return sum;
}

fn relative_velocity(contact: Contact) -> vec3f {
    let first = velocity_at(contact.parties.x, contact.point);
    return first - velocity_at(contact.parties.y, contact.point);
}

fn prepared(found: Contact) -> Contact {
    var contact = found;
    let normal = contact.normal;
    let away_from_normal = select(vec3f(0.0, 1.0, 0.0), vec3f(1.0, 0.0, 0.0), abs(normal.y) > 0.7);
    let tangent = normalize(cross(normal, away_from_normal));
    contact.normal_mass = 1.0 / split_inverse_mass(contact, normal);
    let across = split_inverse_mass(contact, cross(normal, tangent));
    contact.tangent_mass = 1.0 / (split_inverse_mass(contact, tangent) + across);

    // A contact that is still open is speculative: it may close, and no more.
    contact.min_speed = -max(contact.gap - 0.5 * SLOP * contact.thickness, 0.0) / params.dt;
    let first = parties[contact.parties.x];
    let second = parties[contact.parties.y];
    let velocity = relative_velocity(contact);
    let kick = first.kick - second.kick;
    let closing = -dot(velocity - kick, normal);
    let resting_speed = max(length(first.kick), length(second.kick)) * RESTING_SECONDS / params.dt;
    if closing > resting_speed && dot(velocity, normal) < contact.min_speed {
        contact.is_impact = 1u;
        contact.min_speed = contact.restitution * closing;
    }
    let pseudo_speed = -OVERLAP_REMOVED * contact.gap / params.dt;
    contact.min_pseudo_speed = min(pseudo_speed, MAX_PSEUDO_SPEED * contact.thickness);
    contact.impulse = cached_impulse(contact.key);

    let warm_start = length(contact.impulse * max(first.inverse_mass, second.inverse_mass));
    let highest = max(max(length(velocity), warm_start), contact.min_pseudo_speed);
    atomicMax(&speed_bound, bitcast<u32>(highest));
    return contact;
}

fn add_to_parties(contact: Contact, impulse: Twist, first_word: u32, unit: f32) {
    for (var side = 0u; side < 2u; side++) {
        let index = contact.parties[side];
        if parties[index].inverse_mass > 0.0 {
            let scale = parties[index].inverse_mass / select(unit, -unit, side == 1u);
            let linear = impulse.linear * scale;
            let arm = contact.point - parties[index].centre;
            let turning = cross(arm, linear) + impulse.angular * scale;
            let words = array(vec3i(round(linear)), vec3i(round(turning / parties[index].radius)));
            for (var word = 0u; word < 6u; word++) {
                atomicAdd(&party_sums[index][first_word + word], words[word / 3u][word % 3u]);
            }
        }
    }
}

// The change of velocity that the sums from `first_word` on make. It clears them.
fn take_sums(party: u32, first_word: u32, unit: f32) -> Twist {
    var sums = array<vec3f, 2>();
    for (var word = 0u; word < 6u; word++) {
        let sum = atomicExchange(&party_sums[party][first_word + word], 0);
        sums[word / 3u][word % 3u] = unit * f32(sum);
    }
    let turn = parties[party].inverse_inertia * (sums[1] / parties[party].inverse_mass);
    return Twist(sums[0], turn * parties[party].radius);
}

fn resisted_rolling(contact: Contact, normal_impulse: f32) -> vec3f {
    var inverse_moment = 0.0;
    var radius = FAR;
    for (var side = 0u; side < 2u; side++) {
        let index = contact.parties[side];
        let tensor = parties[index].inverse_inertia;
        let count = f32(atomicLoad(&contact_counts[index]));
        inverse_moment += count * (tensor[0].x + tensor[1].y + tensor[2].z);
        radius = min(radius, select(FAR, parties[index].radius, parties[index].inverse_mass > 0.0));
    }
    let first_spin = parties[contact.parties.x].angular_velocity;
    let spin = first_spin - parties[contact.parties.y].angular_velocity;
    let wanted = (contact.rolling_impulse - spin / inverse_moment) / radius;
    let limit = ROLLING_RESISTANCE * contact.friction * normal_impulse;
    return radius * wanted * min(limit / max(length(wanted), TINY), 1.0);
}

// One Jacobi update, projected onto Coulomb's friction cone.
fn updated(before: Contact, momentum: f32) -> Contact {
    var contact = before;
    let normal = contact.normal;
    let velocity = relative_velocity(contact);
    let normal_speed = dot(velocity, normal);
    let slip = (velocity - normal_speed * normal) * FREE_AXES;
    let start = contact.impulse + momentum * contact.last_change;
    let start_along = dot(start, normal);
    let along = max(start_along + contact.normal_mass * (contact.min_speed - normal_speed), 0.0);
    let across = start - start_along * normal - contact.tangent_mass * slip;
    let grip = min(contact.friction * along / max(length(across), TINY), 1.0);
    contact.impulse = along * normal + grip * across;
    contact.last_change = contact.impulse - before.impulse;
    contact.rolling_impulse = resisted_rolling(contact, along);

    let first = pseudo_velocity_at(contact.parties.x, contact.point);
    let parting = dot(first - pseudo_velocity_at(contact.parties.y, contact.point), normal);
    let change = contact.normal_mass * (contact.min_pseudo_speed - parting);
    contact.pseudo_impulse = max(contact.pseudo_impulse + change, 0.0);
    return contact;
}

// The most that an update changes a party's speed, about.
fn size_of_update(before: Contact, after: Contact) -> f32 {
    let linear = abs(after.last_change) + abs(after.pseudo_impulse - before.pseudo_impulse);
    let angular = abs(after.rolling_impulse - before.rolling_impulse) / after.thickness;
    return largest(linear + angular) / after.normal_mass;
}

// Leaves the new velocities in `parties`. Every thread must call it.
fn solve_contacts(thread: u32, count: u32, iterations: u32) {
    for (var index = thread; index < count; index += GROUP) {
        atomicAdd(&contact_counts[contacts[index].parties.x], 1u);
        atomicAdd(&contact_counts[contacts[index].parties.y], 1u);
    }
    workgroupBarrier();
    for (var index = thread; index < count; index += GROUP) {
        contacts[index] = prepared(contacts[index]);
    }
    workgroupBarrier();
    let unit = SUM_UNIT * bitcast<f32>(atomicLoad(&speed_bound));
    let own = parties[min(thread, BOUNDS_PARTY)];
    // The first round applies the warm start.
    for (var round = 0u; round <= iterations; round++) {
        for (var index = thread; index < count; index += GROUP) {
            var contact = contacts[index];
            if round > 0u {
                let before = contact;
                let is_plain = round + PLAIN_ITERATIONS > iterations;
                contact = updated(before, select(MOMENTUM, 0.0, is_plain));
                if size_of_update(before, contact) > TOLERANCE * unit {
                    atomicStore(&last_busy_round, round);
                }
                contacts[index].impulse = contact.impulse;
                contacts[index].last_change = contact.last_change;
                contacts[index].rolling_impulse = contact.rolling_impulse;
                contacts[index].pseudo_impulse = contact.pseudo_impulse;
            }
            if any(contact.impulse != vec3f(0.0)) {
                add_to_parties(contact, Twist(contact.impulse, contact.rolling_impulse), 0u, unit);
            }
            if contact.pseudo_impulse > 0.0 {
                let impulse = Twist(contact.pseudo_impulse * contact.normal, vec3f(0.0));
                add_to_parties(contact, impulse, 6u, unit);
            }
        }
        workgroupBarrier();
        let has_converged = atomicLoad(&last_busy_round) < round;
        if thread < COLLIDERS && own.inverse_mass > 0.0 {
            let change = take_sums(thread, 0u, unit);
            parties[thread].velocity = own.velocity + change.linear;
            parties[thread].angular_velocity = own.angular_velocity + change.angular;
            parties[thread].pseudo = take_sums(thread, 6u, unit);
        }
        workgroupBarrier();
        if has_converged {
            break;
        }
    }
    storageBarrier();
    // An impact is over, and its impulse is no guess at the next step's.
    for (var index = thread; index < count; index += GROUP) {
        let contact = contacts[index];
        let impulse = select(contact.impulse, vec3f(0.0), contact.is_impact != 0u);
        rigid_bodies.contacts[index] = CachedContact(impulse, contact.key);
    }
}
