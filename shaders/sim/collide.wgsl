// Straight motion among the colliders and within the bounds, with continuous collision detection.
#include lib/particle
#include sim/broad_phase
#include sim/events
#include sim/mass

// A part of a motion that lies past its end.
const MISS = 2.0;
// A particle that grazes a mesh takes many short strides.
const MAX_ADVANCEMENT_STEPS = select(32, 96, HAS_MESHES);
// In voxels. A stride may end this deep in a mesh, whose thinnest wall is two voxels thick.
const MESH_MIN_STRIDE = 0.4;
const MAX_BOUNCES = 3;
// A vicinity's radius over the drift's straight path. The rest is for bounces that add speed.
const VICINITY_SLACK = 1.5;
// When each of a step's two drifts begins, in steps from its middle.
const FIRST_HALF = -0.5;
const SECOND_HALF = 0.0;
const FREE_AXES = vec3f(1.0, select(1.0, 0.0, FLAT), 1.0);

// Whether this thread's particle is part of a liquid on a grid, and that grid's cells. A collision
// with a body is then not softened, since softening would weaken the pressure's push as well.
var<private> pushes_by_pressure = false;
var<private> liquid_cell: LiquidCell;

// Bounces a velocity that points into a surface, with Coulomb friction: the tangential impulse is
// at most `friction` times the normal one.
fn bounce(velocity: vec3f, normal: vec3f, restitution: f32, friction: f32) -> vec3f {
    let closing = max(-dot(velocity, normal), 0.0);
    let impulse = (1.0 + restitution) * closing;
    let sliding = velocity + closing * normal;
    if SLIDES_ON_WALLS {
        return sliding;
    }
    let stopped = min(friction * impulse / max(length(sliding), TINY), 1.0);
    return velocity + impulse * normal - sliding * stopped;
}

// The part of `motion` that a point can make towards a mesh, with `room` free round it.
// `bend` is how far its path may stray from that motion.
fn mesh_stride(shape: Collider, point: vec3f, motion: vec3f, room: f32, bend: f32) -> f32 {
    // Outside its box the field gives only an upper bound, and may miss a nearer part. There the
    // point goes straight to the box, which is grown by what keeps particles off the surface.
    var grown = shape;
    grown.size += 2.0 * (params.wall_margin + bend);
    let span = mesh_box_span(grown, point, motion);
    let speed = max(length(motion), TINY);
    if shape.mode != COLLIDER_MODE_CONTAINER {
        if span.x > span.y || span.y < 0.0 {
            return MISS;
        } else if span.x > 0.0 {
            return span.x + MESH_MIN_STRIDE * shape.voxel / speed;
        }
    }
    return room / speed;
}

// The time of impact, as the part of `duration` after which a point meets a collider, or MISS.
// Conservative advancement: it never steps across the solid.
fn time_of_impact(
    shape: Collider,
    start: vec3f,
    velocity: vec3f,
    duration: f32,
    margin: f32,
) -> f32 {
    let is_hollow = shape.mode == COLLIDER_MODE_CONTAINER || !is_convex(shape);
    let convex_stride = 0.02 * min(shape.radius, least(shape.size));
    var min_stride = select(0.25 * shape.thickness, convex_stride, is_convex(shape));
    if has_kind(shape, COLLIDER_MESH) {
        min_stride = MESH_MIN_STRIDE * shape.voxel;
    }
    // As a turning collider sees it, the path bends by the Coriolis and centrifugal accelerations.
    let turn = duration * length(shape.angular_velocity);
    let travel = duration * length(velocity - shape.velocity);
    let bend = turn * (2.0 * travel + turn * (length(start - shape.position) + travel));
    let reach = margin + travel + turn * (length(start - shape.position) + travel);
    if is_distant_mesh(shape, start, reach) {
        return MISS;
    }
    var part = 0.0;
    for (var iteration = 0; iteration < MAX_ADVANCEMENT_STEPS; iteration++) {
        let point = start + (part * duration) * velocity;
        let now = advanced(shape, part * duration);
        let motion = duration * (velocity - surface_velocity(now, point));
        let span = length(motion);
        let surface = collider_surface(now, point);
        let gap = surface.distance - margin;
        let closing = -dot(surface.normal, motion);
        if closing > 1e-3 * span && gap <= 1e-4 * span + 1e-6 * largest(abs(start)) {
            return part;
        }
        // Distance to a convex solid is convex along a line, so Newton's method cannot overshoot.
        let newton = select(MISS, gap / closing, closing > 1e-3 * span);
        var stride = select(newton, max(gap, min_stride) / max(span, TINY), is_hollow);
        var trusted_gap = max(gap, 0.0);
        if has_kind(shape, COLLIDER_MESH) {
            trusted_gap *= MESH_DISTANCE_TRUST;
            stride = mesh_stride(now, point, motion, trusted_gap + min_stride, bend);
            // Newton's method lands the last stride on the surface.
            stride = select(stride, min(stride, newton), gap < 2.0 * shape.voxel);
        }
        if MOVING_COLLIDERS && bend > 0.0 {
            // The bent path may enter the solid, but by far less than its thickness.
            let room = trusted_gap + min_stride;
            let approach = select(closing, span, is_hollow);
            let root = sqrt(approach * approach + 2.0 * bend * room);
            stride = min(stride, 2.0 * room / max(approach + root, TINY));
        }
        part += stride;
        if part > 1.0 {
            return MISS;
        }
    }
    return part;
}

struct Impact {
    // The part of the duration that passes before it.
    part: f32,
    // COLLIDERS when nothing is hit.
    collider: u32,
}

// `time` is when the point sets out, from the middle of the step.
fn first_impact(start: vec3f, velocity: vec3f, time: f32, duration: f32, row: u32) -> Impact {
    return first_impact_among(ALL_COLLIDERS, start, velocity, time, duration, row);
}

fn first_impact_among(
    colliders: u32,
    start: vec3f,
    velocity: vec3f,
    time: f32,
    duration: f32,
    row: u32,
) -> Impact {
    var first = Impact(1.0, COLLIDERS);
    for (var untried = colliders; untried != 0u; untried &= untried - 1u) {
        let index = firstTrailingBit(untried);
        if skips_body(row, index, start, duration * length(velocity)) {
            continue;
        }
        let shape = advanced(collider_at(row, index), time);
        let part = time_of_impact(shape, start, velocity, duration, params.wall_margin);
        if part < first.part && is_collider_active(row, index) {
            first = Impact(part, index);
        }
    }
    return first;
}

// A solver with soft walls records its own collisions, before particles come this close.
fn has_hard_walls() -> bool {
    return params.contact_distance == 0.0;
}

fn resolve_collision(
    particle: ptr<function, Particle>,
    id: u32,
    index: u32,
    shape: Collider,
    normal: vec3f,
    row: u32,
) {
    let wall = surface_velocity(shape, (*particle).position);
    let relative = (*particle).velocity - wall;
    let is_sink = shape.mode == COLLIDER_MODE_SINK;
    if RECORDS_COLLISIONS && (has_hard_walls() || is_sink) {
        record_collision(*particle, id, normal, -dot(relative, normal), row);
    }
    if is_sink {
        record_death(*particle, id, row);
        (*particle).tag |= DEAD;
    }
    let bounced = bounce(relative, normal, shape.restitution, shape.friction);
    if PUSHES_BODIES && is_body(index) {
        let body = body_dynamics(row, index);
        var mass = coupling_mass(*particle, id, row);
        var change = bounced - relative;
        var response = 0.0;
        if pushes_by_pressure {
            mass = params.coupling_mass * explicit_share(body, liquid_cell);
        } else {
            let ratio = max_mass_ratio(body, mass, (*particle).position);
            let share = 1.0 / (1.0 + max(ratio, body.crowding));
            change *= share;
            response = 0.5 * share * ratio;
        }
        // One call for both cases, since a second makes the kernel much slower to compile.
        var push = reaction(body, (*particle).position, mass * change);
        push.response = response;
        add_push(index, push);
        (*particle).velocity += change;
    } else {
        (*particle).velocity = wall + bounced;
    }
}

// `end` is when the drift ends, from the middle of the step.
fn sweep_colliders(
    particle: ptr<function, Particle>,
    id: u32,
    vicinity: Vicinity,
    end: f32,
    row: u32,
) {
    let duration = 0.5 * params.dt;
    var left = duration;
    var hit = COLLIDERS;
    for (var bounces = 0; bounces < MAX_BOUNCES && left > 0.0; bounces++) {
        let velocity = (*particle).velocity;
        let start = (*particle).position;
        let colliders = colliders_in_reach(vicinity, start, left * length(velocity));
        let impact = first_impact_among(colliders, start, velocity, end - left, left, row);
        (*particle).position += (impact.part * left) * velocity;
        left *= 1.0 - impact.part;
        hit = impact.collider;
        if hit < COLLIDERS {
            let position = (*particle).position;
            let shape = advanced(collider_at(row, hit), end - left);
            let surface = collider_surface(shape, position);
            // A sweep that ran out of iterations stops short of the surface.
            let speed = length(velocity - surface_velocity(shape, position));
            let tolerance = 1e-2 * duration * speed + 2e-6 * largest(abs(position));
            if surface.distance - params.wall_margin <= tolerance {
                resolve_collision(particle, id, hit, shape, surface.normal, row);
            }
        }
    }
    // For the time that is left after the last bounce, the particle rides on what it hit.
    if MOVING_COLLIDERS && hit < COLLIDERS {
        let shape = advanced(collider_at(row, hit), end - left);
        (*particle).position = carried_by(shape, (*particle).position, left);
    }
}

// A collider may have grown onto the particle, or a sweep's last stride may have entered it.
fn depenetrate(particle: ptr<function, Particle>, id: u32, vicinity: Vicinity, end: f32, row: u32) {
    let start = vicinity.centre;
    let margin = params.wall_margin;
    let duration = 0.5 * params.dt;
    var untried = colliders_in_reach(vicinity, (*particle).position, 0.0);
    while untried != 0u {
        let index = firstTrailingBit(untried);
        // All the bits above this one.
        let later_colliders = ~1u << index;
        untried &= later_colliders;
        if skips_body(row, index, (*particle).position, 0.0) {
            continue;
        }
        let shape = advanced(collider_at(row, index), end);
        if is_distant_mesh(shape, (*particle).position, margin) {
            continue;
        }
        let surface = collider_surface(shape, (*particle).position);
        if surface.distance < margin && is_collider_active(row, index) {
            (*particle).position += (margin - surface.distance) * surface.normal;
            resolve_collision(particle, id, index, shape, surface.normal, row);
            // In a sharp corner, leaving one side enters the other. Then the particle goes back.
            let back = carried_by(advanced(shape, -duration), start, duration);
            let depth = margin - collider_surface(shape, (*particle).position).distance;
            let tolerance = 0.05 * (margin - surface.distance) + 1e-6 * largest(abs(start));
            if depth > tolerance && depth > margin - collider_surface(shape, back).distance {
                (*particle).position = back;
            }
            // The push may have brought others into reach.
            untried = colliders_in_reach(vicinity, (*particle).position, 0.0) & later_colliders;
        }
    }
}

fn wrap_into_bounds(position: vec3f) -> vec3f {
    let size = params.bounds_max - params.bounds_min;
    let wrapped = position - size * floor((position - params.bounds_min) / size);
    return clamp(wrapped, params.bounds_min, params.bounds_max);
}

struct Box {
    low: vec3f,
    high: vec3f,
}

// The box that particles' centres keep to.
fn inner_box() -> Box {
    let margin = min(vec3f(params.wall_margin), 0.49 * (params.bounds_max - params.bounds_min));
    return Box(params.bounds_min + margin, params.bounds_max - margin);
}

fn bounce_in_box(particle: ptr<function, Particle>, id: u32, row: u32) {
    let room = inner_box();
    let inside = clamp((*particle).position, room.low, room.high);
    let back = (inside - (*particle).position) * FREE_AXES;
    if any(back != vec3f(0.0)) {
        let normals = sign(back);
        if RECORDS_COLLISIONS && has_hard_walls() {
            var at_wall = *particle;
            at_wall.position = inside;
            let normal = normalize(normals);
            record_collision(at_wall, id, normal, -dot(at_wall.velocity, normal), row);
        }
        let restitution = select(params.steps[row].wall_restitution, 0.0, SLIDES_ON_WALLS);
        let friction = params.steps[row].wall_friction;
        (*particle).position = clamp(inside + restitution * back, room.low, room.high);
        var velocity = (*particle).velocity;
        velocity = bounce(velocity, vec3f(normals.x, 0.0, 0.0), restitution, friction);
        velocity = bounce(velocity, vec3f(0.0, normals.y, 0.0), restitution, friction);
        (*particle).velocity = bounce(velocity, vec3f(0.0, 0.0, normals.z), restitution, friction);
    }
}

// Ends a particle that would cross one of the box's open `sides` before its next kick. They are
// bits in the order -x, +x, -y, +y, -z, +z.
fn leave_by_open_side(particle: ptr<function, Particle>, id: u32, sides: u32, row: u32) {
    let room = inner_box();
    let ahead = (*particle).position + params.dt * (*particle).velocity;
    let below = select(vec3u(0u), vec3u(1u, 4u, 16u), ahead < room.low);
    let above = select(vec3u(0u), vec3u(2u, 8u, 32u), ahead > room.high);
    if (dot(below + above, vec3u(FREE_AXES)) & sides) != 0u {
        record_death(*particle, id, row);
        (*particle).tag |= DEAD;
    }
}

fn flatten(particle: ptr<function, Particle>) {
    if FLAT {
        (*particle).position.y = 0.0;
        (*particle).velocity.y = 0.0;
    }
}

// Moves a particle along its velocity for FIRST_HALF or SECOND_HALF of a step.
fn drift(particle: ptr<function, Particle>, id: u32, half: f32, row: u32) {
    let duration = 0.5 * params.dt;
    if COLLIDERS > 0u {
        let end = half * params.dt + duration;
        ignores_bodies = half == FIRST_HALF;
        let travel = duration * length((*particle).velocity);
        let radius = VICINITY_SLACK * travel + params.wall_margin;
        let vicinity = find_vicinity((*particle).position, radius, row);
        sweep_colliders(particle, id, vicinity, end, row);
        depenetrate(particle, id, vicinity, end, row);
        ignores_bodies = false;
    } else {
        (*particle).position += duration * (*particle).velocity;
    }
    if BOUNDS == BOUNDS_BOX {
        bounce_in_box(particle, id, row);
    } else if BOUNDS == BOUNDS_WRAP {
        (*particle).position = wrap_into_bounds((*particle).position);
    }
    flatten(particle);
}

// Mirrors a newborn into the bounds, so that the part of an emitter that lies outside them does not
// pile up on a wall.
fn fold_into_bounds(position: vec3f) -> vec3f {
    if BOUNDS == BOUNDS_WRAP {
        return wrap_into_bounds(position);
    } else if BOUNDS == BOUNDS_BOX {
        let room = inner_box();
        let size = room.high - room.low;
        let folded = room.high - size * abs(2.0 * fract(0.5 * (position - room.low) / size) - 1.0);
        let is_inside = position == clamp(position, room.low, room.high);
        return select(clamp(folded, room.low, room.high), position, is_inside);
    }
    return position;
}
