// Finds the colliders that a particle could touch in a drift, as a bit for each.
//
// A loop over the set bits lets a subgroup's threads work on different colliders at the same time.
// A loop over all the colliders makes each thread wait for every one that any other is near.
#include sim/collider_motion

// The 1 is an abstract integer, of 64 bits, so the shift also holds for 32 colliders.
const ALL_COLLIDERS = u32((1 << COLLIDERS) - 1);

// A solver with soft walls takes a step's first drift in the kernel that ends the step before, and
// so before the rigid bodies have moved. That drift passes them by, and the second one makes up.
var<private> ignores_bodies: bool = false;

// Whether a drift can leave a collider out, because it is a body that is not in the way.
fn skips_body(row: u32, index: u32, point: vec3f, travel: f32) -> bool {
    let is_ignored = PENALTY_COUPLING && ignores_bodies && is_body(index);
    return is_ignored || is_distant_body(row, index, point, travel + params.wall_margin);
}

// Whether a collider is sure to keep clear of a ball throughout a step. It relies on every shape's
// distance being no more overstated than a mesh's.
fn is_clear_of(shape: Collider, centre: vec3f, radius: f32) -> bool {
    // Relative to the coordinates. It is ten times what a sweep counts as touching.
    const ROUNDING = 1e-5;
    var reach = radius + params.wall_margin + ROUNDING * largest(abs(centre));
    if MOVING_COLLIDERS {
        // The pose is that of the step's middle, so this is twice as far as it moves either way.
        let travel = params.dt * length(shape.velocity);
        let arm = distance(centre, shape.position) + reach + travel;
        reach += travel + params.dt * length(shape.angular_velocity) * arm;
    }
    // Outside its box a mesh's field may miss the nearest part, so only the box can be trusted.
    if is_distant_mesh(shape, centre, 0.0) {
        return is_distant_mesh(shape, centre, reach);
    }
    return MESH_DISTANCE_TRUST * collider_surface(shape, centre).distance > reach;
}

// A ball round the start of a drift, and the colliders that may reach into it.
struct Vicinity {
    centre: vec3f,
    radius: f32,
    colliders: u32,
}

fn find_vicinity(centre: vec3f, radius: f32, row: u32) -> Vicinity {
    var colliders = 0u;
    for (var index = 0u; index < COLLIDERS; index++) {
        if skips_body(row, index, centre, radius) {
            continue;
        }
        if !is_clear_of(collider_at(row, index), centre, radius) {
            colliders |= 1u << index;
        }
    }
    return Vicinity(centre, radius, colliders);
}

// The colliders that a point can meet within `travel`. A bounce or a push may have taken it out of
// the vicinity, and then nothing is known.
fn colliders_in_reach(vicinity: Vicinity, point: vec3f, travel: f32) -> u32 {
    let stays_inside = distance(point, vicinity.centre) + travel <= vicinity.radius;
    return select(ALL_COLLIDERS, vicinity.colliders, stays_inside);
}
