// The colliders and the sides of the box as soft walls, for solvers that push particles off them.
#include sim/collide

// A wall as a particle near it meets it.
struct Wall {
    normal: vec3f,
    distance: f32,
    velocity: vec3f,
    restitution: f32,
    friction: f32,
}

// In contact distances. No grain or particle of SPH liquid feels a wall from further away.
const SOFT_WALL_REACH = 2.0;
const BOX_WALLS = select(0u, 3u, BOUNDS == BOUNDS_BOX);
// In the corner of a box container, three sides press on a particle.
const SIDES = select(1u, 3u, BOX_CONTAINERS);
const WALLS = BOX_WALLS + SIDES * COLLIDERS;

// A box container's nearer side on one of its axes. Any other collider has only side 0.
fn side_of(shape: Collider, side: u32, position: vec3f) -> Surface {
    if BOX_CONTAINERS && shape.kind == COLLIDER_BOX && shape.mode == COLLIDER_MODE_CONTAINER {
        let axis = rotate(shape.rotation, vec3f(vec3u(side) == vec3u(0u, 1u, 2u)));
        let along = dot(position - shape.position, axis);
        let distance = 0.5 * shape.size[side] - abs(along) + shape.inset;
        let is_across_plane = FLAT && abs(axis.y) > 0.99;
        return Surface(select(axis, -axis, along > 0.0), select(distance, FAR, is_across_plane));
    }
    let surface = collider_surface(shape, position);
    return Surface(surface.normal, select(surface.distance, FAR, side > 0u));
}

// The bounds' nearer side on one axis.
fn side_of_bounds(side: u32, position: vec3f) -> Surface {
    let axis = vec3f(vec3u(side) == vec3u(0u, 1u, 2u));
    let above = dot(position - params.bounds_min, axis);
    let below = dot(params.bounds_max - position, axis);
    let distance = select(min(above, below), FAR, FLAT && side == 1u);
    return Surface(select(-axis, axis, above < below), distance);
}

fn collider_of_wall(index: u32) -> u32 {
    return (index - BOX_WALLS) / SIDES;
}

fn is_wall_of_body(index: u32) -> bool {
    return index >= BOX_WALLS && is_body(collider_of_wall(index));
}

// Whether a wall can be passed over, by one who has no use for any that is further than `reach`.
fn is_distant_wall(index: u32, position: vec3f, reach: f32, row: u32) -> bool {
    if index < BOX_WALLS {
        return false;
    }
    return is_distant_mesh(collider_at(row, collider_of_wall(index)), position, reach);
}

// The nearer side of the box on each axis, then the colliders. One that does not act is FAR away.
fn wall_at(index: u32, position: vec3f, row: u32) -> Wall {
    if index < BOX_WALLS {
        let side = side_of_bounds(index, position);
        let now = params.steps[row];
        let still = vec3f(0.0);
        return Wall(side.normal, side.distance, still, now.wall_restitution, now.wall_friction);
    }
    let collider = collider_of_wall(index);
    let reach = SOFT_WALL_REACH * params.contact_distance;
    if PENALTY_COUPLING && is_distant_body(row, collider, position, reach) {
        return Wall(vec3f(0.0, 1.0, 0.0), FAR, vec3f(0.0), 0.0, 0.0);
    }
    let shape = collider_at(row, collider);
    let surface = side_of(shape, (index - BOX_WALLS) % SIDES, position);
    let is_absent = shape.mode == COLLIDER_MODE_SINK || !is_collider_active(row, collider);
    let distance = select(surface.distance, FAR, is_absent);
    let velocity = surface_velocity(shape, position) + shape.growth * surface.normal;
    return Wall(surface.normal, distance, velocity, shape.restitution, shape.friction);
}

// A contact with a soft wall lasts many steps. It counts as a collision in the one step in which
// the particle comes within `params.contact_distance`.
fn record_wall_contacts(particle: Particle, id: u32, row: u32) {
    for (var index = 0u; index < WALLS; index++) {
        let wall = wall_at(index, particle.position, row);
        let closing = dot(wall.velocity - particle.velocity, wall.normal);
        let gap = wall.distance - params.contact_distance;
        if gap < 0.0 && gap + closing * params.dt >= 0.0 {
            record_collision(particle, id, wall.normal, closing, row);
        }
    }
}
