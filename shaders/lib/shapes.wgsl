// Colliders as signed distances, for both the simulation and the picture.
// The module that includes it defines COLLIDER_KINDS, a bit for each kind that it needs.
#include lib/math
#include lib/params
#include sim/colliders/no_mesh

// Away from its surface, a mesh's field can overstate the distance by up to a tenth.
const MESH_DISTANCE_TRUST = 0.85;

struct Surface {
    // Points into free space.
    normal: vec3f,
    // Negative inside the solid.
    distance: f32,
}

// The surface at a distance `radius` round a skeleton, from the offset to the skeleton's nearest
// point.
fn round_surface(offset: vec3f, radius: f32) -> Surface {
    let reach = length(offset);
    return Surface(select(vec3f(0.0, 1.0, 0.0), offset / reach, reach > 0.0), reach - radius);
}

fn box_surface(point: vec3f, half_size: vec3f) -> Surface {
    let side = select(vec3f(1.0), vec3f(-1.0), point < vec3f(0.0));
    let beyond = abs(point) - half_size;
    let depth = largest(beyond);
    if depth > 0.0 {
        return round_surface(side * max(beyond, vec3f(0.0)), 0.0);
    }
    return Surface(normalize(select(vec3f(0.0), side, beyond == vec3f(depth))), depth);
}

fn hourglass_surface(point: vec3f, outward: vec3f, shape: Collider) -> Surface {
    let up = vec3f(0.0, select(1.0, -1.0, point.y < 0.0), 0.0);
    // In the half plane of radius and height, the wall is one segment that starts at the neck.
    let from_neck = vec2f(dot(point, outward) - 0.5 * shape.thickness, abs(point.y));
    let wall = normalize(vec2f(shape.radius - 0.5 * shape.thickness, 0.5 * shape.height));
    var normal = vec2f(wall.y, -wall.x);
    if dot(from_neck, wall) < 0.0 && dot(from_neck, normal) < 0.0 {
        normal = -normalize(from_neck);
    }
    let to_wall = dot(from_neck, normal);
    let to_cap = from_neck.y - 0.5 * shape.height;
    if to_cap > to_wall {
        return Surface(up, to_cap);
    }
    return Surface(outward * normal.x + up * normal.y, to_wall);
}

fn has_kind(shape: Collider, kind: u32) -> bool {
    return (COLLIDER_KINDS & (1u << kind)) != 0u && shape.kind == kind;
}

// The shape itself, whatever its mode.
fn shape_surface(shape: Collider, world: vec3f) -> Surface {
    let point = unrotate(shape.rotation, world - shape.position);
    let radial = unit_or_zero(vec3f(point.x, 0.0, point.z));
    let outward = select(vec3f(1.0, 0.0, 0.0), radial, any(point.xz != vec2f(0.0)));
    var found = Surface(vec3f(0.0, 1.0, 0.0), point.y);
    if has_kind(shape, COLLIDER_SPHERE) {
        found = round_surface(point, shape.radius);
    } else if has_kind(shape, COLLIDER_BOX) {
        found = box_surface(point, 0.5 * shape.size);
    } else if has_kind(shape, COLLIDER_CAPSULE) {
        let on_axis = vec3f(0.0, clamp(point.y, -0.5 * shape.height, 0.5 * shape.height), 0.0);
        found = round_surface(point - on_axis, shape.radius);
    } else if has_kind(shape, COLLIDER_TORUS) {
        found = round_surface(point - outward * shape.radius, 0.5 * shape.thickness);
    } else if has_kind(shape, COLLIDER_HOURGLASS) {
        found = hourglass_surface(point, outward, shape);
    } else if has_kind(shape, COLLIDER_MESH) {
        found = mesh_surface(shape, point);
    }
    return Surface(rotate(shape.rotation, found.normal), found.distance);
}

fn collider_surface(shape: Collider, world: vec3f) -> Surface {
    let found = shape_surface(shape, world);
    let side = select(1.0, -1.0, shape.mode == COLLIDER_MODE_CONTAINER);
    return Surface(side * found.normal, side * found.distance + shape.inset);
}

// Whether a mesh is sure to be further than `reach` from a point. It is much cheaper than the
// mesh's distance.
fn is_distant_mesh(shape: Collider, world: vec3f, reach: f32) -> bool {
    if !has_kind(shape, COLLIDER_MESH) || shape.mode == COLLIDER_MODE_CONTAINER {
        return false;
    }
    let point = unrotate(shape.rotation, world - shape.position);
    return largest(abs(point) - 0.5 * shape.size) > reach;
}

fn is_convex(shape: Collider) -> bool {
    let has_hollows = has_kind(shape, COLLIDER_TORUS) || has_kind(shape, COLLIDER_HOURGLASS);
    return !has_hollows && !has_kind(shape, COLLIDER_MESH);
}

// The times at which a steadily moving point enters and leaves the box of a mesh's field, by the
// slab test. If it misses, the first is the greater.
fn mesh_box_span(shape: Collider, start: vec3f, motion: vec3f) -> vec2f {
    let point = unrotate(shape.rotation, start - shape.position);
    let heading = unrotate(shape.rotation, motion);
    let inverse = 1.0 / select(heading, vec3f(1e-20), abs(heading) < vec3f(1e-20));
    let lows = (-0.5 * shape.size - point) * inverse;
    let highs = (0.5 * shape.size - point) * inverse;
    return vec2f(largest(min(lows, highs)), least(max(lows, highs)));
}
