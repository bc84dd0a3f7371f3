// Finds where rigid bodies touch, or may touch within a step: each collider's features against the
// signed distance of each wall. One workgroup does it, and lists the contacts in the order of their
// keys.
#include lib/workgroup
#include sim/parts/walls
#include sim/colliders/features

// Both are parts of the thinner collider's thickness. Overlap within SLOP is left alone, so that a
// resting contact is never pushed open.
const SLOP = 0.002;
const SKIN = 0.01;
// Along a segment, a fall of the distance that is gentler than this counts as level.
const LEVEL_SLOPE = 0.02;
const BISECTIONS = 14u;
// The most that 32 colliders can make.
const MAX_PAIRS = min(COLLIDERS * WALLS, 1536u);
// A pair's entry has its number in the top bits, and below that the features of all before it.
const PAIR_SHIFT = 20u;
const FEATURE_MASK = (1u << PAIR_SHIFT) - 1u;

struct Contact {
    point: vec3f,
    // The pair's number, and the feature's.
    key: u32,
    // The way in which the first of `parties` is pushed.
    normal: vec3f,
    // Beyond SLOP. Negative where they overlap by more.
    gap: f32,
    parties: vec2u,
    friction: f32,
    restitution: f32,
    thickness: f32,

    // The rest is the solver's.
    normal_mass: f32,
    tangent_mass: f32,
    is_impact: u32,
    impulse: vec3f,
    // The least speed at which they must part.
    min_speed: f32,
    last_change: vec3f,
    // The same for the pseudo-velocities that remove overlap.
    min_pseudo_speed: f32,
    rolling_impulse: vec3f,
    pseudo_impulse: f32,
}

var<storage, read_write> contacts: array<Contact>;
var<workgroup> pairs: array<u32, MAX_PAIRS>;

// One collider's features, and one wall of another collider or of the bounds.
struct Pair {
    owner: u32,
    wall: u32,
    other: u32,
    owner_shape: Collider,
    other_shape: Collider,
    thickness: f32,
    // The widest gap that may close in this step.
    reach: f32,
}

// The one of the two whose bounding ball is known: a body.
fn mover_of(pair: Pair) -> u32 {
    return select(pair.other, pair.owner, is_body(pair.owner));
}

fn pair_numbered(number: u32, row: u32) -> Pair {
    var pair = Pair();
    pair.owner = number / WALLS;
    pair.wall = number % WALLS;
    pair.other = select(BOUNDS_PARTY, collider_of_wall(pair.wall), pair.wall >= BOX_WALLS);
    pair.owner_shape = shape_of(pair.owner, row);
    pair.other_shape = shape_of(pair.other, row);
    pair.thickness = min(thickness_of(pair.owner_shape), thickness_of(pair.other_shape));
    let mover = parties[mover_of(pair)];
    let velocity = velocity_at(pair.owner, mover.centre) - velocity_at(pair.other, mover.centre);
    let spin = parties[pair.owner].angular_velocity - parties[pair.other].angular_velocity;
    let speed = length(velocity) + length(spin) * mover.radius;
    pair.reach = params.dt * speed + SKIN * pair.thickness;
    return pair;
}

fn wall_surface(pair: Pair, point: vec3f, row: u32) -> Surface {
    if pair.wall < BOX_WALLS {
        return side_of_bounds(pair.wall, point);
    }
    return side_of(pair.other_shape, (pair.wall - BOX_WALLS) % SIDES, point);
}

fn is_solid_sphere(shape: Collider) -> bool {
    return has_kind(shape, COLLIDER_SPHERE) && shape.mode == COLLIDER_MODE_SOLID;
}

// The broad phase: how many of a pair's features need a test.
fn features_to_test(number: u32, row: u32) -> u32 {
    let pair = pair_numbered(number, row);
    let bit = 1u << (pair.other % 32u);
    let is_active = (params.steps[row].active_colliders & bit) != 0u;
    var meets = is_active && (setups[pair.owner].partners & bit) != 0u;
    if pair.other == BOUNDS_PARTY {
        meets = is_body(pair.owner);
    }
    // A sphere's one feature is exact against a convex shape.
    let is_first_sphere = is_solid_sphere(pair.owner_shape) && pair.owner < pair.other;
    let is_covered = is_solid_sphere(pair.other_shape) && is_convex(pair.owner_shape);
    if !meets || !is_collider_active(row, pair.owner) || (is_covered && !is_first_sphere) {
        return 0u;
    }
    let mover = parties[mover_of(pair)];
    var distance = wall_surface(pair, mover.centre, row).distance;
    if !is_body(pair.owner) && distance < FAR {
        distance = collider_surface(pair.owner_shape, mover.centre).distance;
    }
    distance *= select(1.0, MESH_DISTANCE_TRUST, HAS_MESHES);
    return select(0u, feature_count(pair.owner_shape), distance < mover.radius + pair.reach);
}

// The narrow phase. The gap is FAR where there is no contact.
//
// An edge's contact is where the distance stops falling, seen from its start. From its two ends
// that gives both ends of a stretch that lies flat on a face.
fn test_feature(number: u32, feature_number: u32, row: u32) -> Contact {
    let pair = pair_numbered(number, row);
    let feature = feature_of(pair.owner_shape, pair.owner, feature_number, pair.thickness);
    let level = select(0.0, -LEVEL_SLOPE, feature.kind == FEATURE_SEGMENT);
    // An arc is a little longer than its chord.
    let edge_length = 1.05 * distance(feature.start, feature.end);
    var contact = Contact();
    contact.gap = FAR;
    var place: FeaturePlace;
    var surface: Surface;
    var span = vec2f(0.0, 1.0);
    // The start, the end, the bisections, and then the level side of what is left.
    for (var round = 0u; round <= BISECTIONS + 2u; round++) {
        var part = select(0.5 * (span.x + span.y), f32(round), round < 2u);
        part = select(part, span.y, round == BISECTIONS + 2u);
        place = place_on(pair.owner_shape, feature, part);
        surface = wall_surface(pair, place.position, row);
        if feature.kind == FEATURE_POINT {
            break;
        }
        let falls = dot(surface.normal, place.tangent) < level;
        let least_gap = surface.distance - feature.radius - edge_length * (span.y - span.x);
        if least_gap > pair.reach || (round == 0u && !falls) || (round == 1u && falls) {
            return contact;
        }
        span = select(vec2f(span.x, part), vec2f(part, span.y), falls);
    }
    let gap = surface.distance - feature.radius;
    let normal = (surface.normal - dot(surface.normal, place.tangent) * place.tangent) * FREE_AXES;
    if gap < pair.reach && dot(normal, normal) > 0.1 {
        contact.normal = normalize(normal);
        contact.point = place.position - feature.radius * contact.normal;
        contact.key = (number << PAIR_SHIFT) | feature_number;
        contact.gap = gap + max(SLOP * pair.thickness, 5e-7 * largest(abs(contact.point)));
        contact.parties = vec2u(pair.owner, pair.other);
        contact.friction = 0.5 * (pair.owner_shape.friction + pair.other_shape.friction);
        contact.restitution = 0.5 * (pair.owner_shape.restitution + pair.other_shape.restitution);
        contact.thickness = pair.thickness;
    }
    return contact;
}

// The entry of the pair that a test belongs to, by binary search.
fn pair_of_test(test: u32, pair_count: u32) -> u32 {
    var span = vec2u(0u, pair_count);
    while span.y - span.x > 1u {
        let middle = (span.x + span.y) / 2u;
        let is_reached = (pairs[middle] & FEATURE_MASK) <= test;
        span = select(vec2u(span.x, middle), vec2u(middle, span.y), is_reached);
    }
    return pairs[span.x];
}

// Returns how many there are, which may be more than are kept. Every thread must call it.
fn find_contacts(lane: Lane, row: u32) -> u32 {
    let rank = rank_in_group(lane);
    // The pairs so far in the top bits, and their features below.
    var totals = 0u;
    for (var first = 0u; first < COLLIDERS * WALLS; first += GROUP) {
        let number = first + rank;
        var features = 0u;
        if number < COLLIDERS * WALLS {
            features = features_to_test(number, row);
        }
        let sums = group_prefix((u32(features > 0u) << PAIR_SHIFT) + features, lane);
        let before = totals + sums.x;
        if features > 0u {
            pairs[before >> PAIR_SHIFT] = (number << PAIR_SHIFT) | (before & FEATURE_MASK);
        }
        totals += sums.y;
    }
    workgroupBarrier();

    let test_count = totals & FEATURE_MASK;
    var count = 0u;
    for (var first = 0u; first < test_count; first += GROUP) {
        let test = first + rank;
        var contact = Contact();
        contact.gap = FAR;
        if test < test_count {
            let entry = pair_of_test(test, totals >> PAIR_SHIFT);
            contact = test_feature(entry >> PAIR_SHIFT, test - (entry & FEATURE_MASK), row);
        }
        let sums = group_prefix(u32(contact.gap < FAR), lane);
        if contact.gap < FAR && count + sums.x < MAX_CONTACTS {
            contacts[count + sums.x] = contact;
        }
        count += sums.y;
    }
    storageBarrier();
    return count;
}
