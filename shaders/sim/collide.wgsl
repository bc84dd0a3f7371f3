// Straight motion among the colliders and within the bounds.
#include lib/particle
#include lib/shapes

const MISS = 2.0;

// Bounces a velocity that points into a surface. Friction is Coulomb's: it takes at most its share of the impulse.
fn bounce(velocity: vec3f, normal: vec3f, restitution: f32, friction: f32) -> vec3f {
    let closing = max(-dot(velocity, normal), 0.0);
    let impulse = (1.0 + restitution) * closing;
    let sliding = velocity + closing * normal;
    return velocity + impulse * normal - sliding * min(friction * impulse / max(length(sliding), TINY), 1.0);
}

fn wall_velocity(shape: Collider, point: vec3f) -> vec3f {
    return shape.velocity + cross(shape.spin, point - shape.position);
}

// The part of `motion` after which a point meets a collider, or MISS. It never steps across the solid.
fn sweep(shape: Collider, start: vec3f, motion: vec3f, margin: f32) -> f32 {
    let span = length(motion);
    let touch = 1e-4 * span + 1e-6 * largest(abs(start));
    let is_hollow = shape.mode == COLLIDER_CONTAINER || !is_convex(shape);
    let stride = select(0.25 * shape.thickness, 0.02 * min(shape.radius, least(shape.size)), is_convex(shape));
    var part = 0.0;
    for (var round = 0; round < 32; round++) {
        let surface = collider_surface(shape, start + part * motion);
        let gap = surface.distance - margin;
        let closing = -dot(surface.normal, motion);
        if closing > 1e-3 * span && gap <= touch {
            return part;
        }
        // Distance to a convex solid is convex along a line, so Newton's method cannot overshoot.
        let newton = select(MISS, gap / closing, closing > 1e-3 * span);
        part += select(newton, max(gap, stride) / max(span, TINY), is_hollow);
        if part > 1.0 {
            return MISS;
        }
    }
    return part;
}

fn meet(particle: ptr<function, Particle>, shape: Collider, normal: vec3f) {
    let wall = wall_velocity(shape, (*particle).position);
    (*particle).velocity = wall + bounce((*particle).velocity - wall, normal, shape.restitution, shape.friction);
    if shape.mode == COLLIDER_SINK {
        (*particle).tag |= DEAD;
    }
}

fn move_among_colliders(particle: ptr<function, Particle>, duration: f32, row: u32) {
    let margin = settings(row, 0u).margin;
    let start = (*particle).position;
    var left = duration;
    // Time that is left after the last bounce is lost, which is slow but never passes through.
    for (var bounces = 0; bounces < 3 && left > 0.0; bounces++) {
        var earliest = 1.0;
        var met = COLLIDERS;
        for (var index = 0u; index < COLLIDERS; index++) {
            let shape = collider(row, index);
            let motion = left * ((*particle).velocity - wall_velocity(shape, (*particle).position));
            let part = sweep(shape, (*particle).position, motion, margin);
            if part < earliest {
                earliest = part;
                met = index;
            }
        }
        (*particle).position += (earliest * left) * (*particle).velocity;
        left *= 1.0 - earliest;
        if met < COLLIDERS {
            let shape = collider(row, met);
            let surface = collider_surface(shape, (*particle).position);
            // A sweep that ran out of rounds stops short of the surface.
            if surface.distance - margin <= 1e-2 * duration * length((*particle).velocity) + 2e-6 * largest(abs((*particle).position)) {
                meet(particle, shape, surface.normal);
            }
        }
    }
    // A collider may have moved onto the particle, or a sweep's last stride may have entered it.
    for (var index = 0u; index < COLLIDERS; index++) {
        let shape = collider(row, index);
        let surface = collider_surface(shape, (*particle).position);
        if surface.distance < margin {
            (*particle).position += (margin - surface.distance) * surface.normal;
            meet(particle, shape, surface.normal);
            // In a sharp corner, leaving one side enters the other. Then the particle stays where it was.
            let depth = margin - collider_surface(shape, (*particle).position).distance;
            if depth > 0.05 * (margin - surface.distance) + 1e-6 * largest(abs(start)) && depth > margin - collider_surface(shape, start).distance {
                (*particle).position = start;
            }
        }
    }
}

fn wrap_into_bounds(position: vec3f, row: u32) -> vec3f {
    let walls = bounds(row, 0u);
    let size = walls.max - walls.min;
    return clamp(position - size * floor((position - walls.min) / size), walls.min, walls.max);
}

// The corners of the box that particles' centres keep to.
fn inner_box(row: u32) -> array<vec3f, 2> {
    let walls = bounds(row, 0u);
    let margin = min(vec3f(settings(row, 0u).margin), 0.49 * (walls.max - walls.min));
    return array(walls.min + margin, walls.max - margin);
}

fn bounce_in_box(particle: ptr<function, Particle>, row: u32) {
    let walls = bounds(row, 0u);
    let corners = inner_box(row);
    let inside = clamp((*particle).position, corners[0], corners[1]);
    let back = (inside - (*particle).position) * FREE_AXES;
    if any(back != vec3f(0.0)) {
        (*particle).position = clamp(inside + walls.restitution * back, corners[0], corners[1]);
        let normals = sign(back);
        var velocity = bounce((*particle).velocity, vec3f(normals.x, 0.0, 0.0), walls.restitution, walls.friction);
        velocity = bounce(velocity, vec3f(0.0, normals.y, 0.0), walls.restitution, walls.friction);
        (*particle).velocity = bounce(velocity, vec3f(0.0, 0.0, normals.z), walls.restitution, walls.friction);
    }
}

fn flatten(particle: ptr<function, Particle>) {
    if FLAT {
        (*particle).position.y = 0.0;
        (*particle).velocity.y = 0.0;
    }
}

fn drift(particle: ptr<function, Particle>, duration: f32, row: u32) {
    if COLLIDERS > 0u {
        move_among_colliders(particle, duration, row);
    } else {
        (*particle).position += duration * (*particle).velocity;
    }
    if BOUNDS == BOUNDS_BOX {
        bounce_in_box(particle, row);
    } else if BOUNDS == BOUNDS_WRAP {
        (*particle).position = wrap_into_bounds((*particle).position, row);
    }
    flatten(particle);
}

// Mirrors a newborn into the bounds, which keeps the parts of an emitter that lie outside from piling up on a wall.
fn fold_into_bounds(position: vec3f, row: u32) -> vec3f {
    if BOUNDS == BOUNDS_WRAP {
        return wrap_into_bounds(position, row);
    } else if BOUNDS == BOUNDS_BOX {
        let corners = inner_box(row);
        let size = corners[1] - corners[0];
        let folded = corners[1] - size * abs(2.0 * fract(0.5 * (position - corners[0]) / size) - 1.0);
        return select(clamp(folded, corners[0], corners[1]), position, position == clamp(position, corners[0], corners[1]));
    }
    return position;
}
