// Rays against one collider, with the simulation's own distance functions.
#include render/view
#include lib/shapes

const COLLIDER_KINDS = select(~(1u << COLLIDER_MESH), ~0u, HAS_MESHES);
const MAX_MARCH_STEPS = 64;
const MAX_MESH_STEPS = 160;
// In pixels.
const HIT_TOLERANCE = 0.3;
// In units of the camera's distance.
const MAX_RAY_LENGTH = 50.0;

struct Ray {
    origin: vec3f,
    // Of unit length.
    direction: vec3f,
    // It meets nothing that is nearer than this.
    start: f32,
    // The way from the eye to its origin, which tells how wide a pixel is there.
    travelled: f32,
}

fn camera_ray(pixel: vec2i) -> Ray {
    let view_ray = normalize(from_pixel(vec2f(pixel) + 0.5, 1.0));
    let direction = (view.world_from_view * vec4f(view_ray, 0.0)).xyz;
    return Ray(eye_position(), direction, near_plane(), 0.0);
}

fn point_on(ray: Ray, along: f32) -> vec3f {
    return ray.origin + along * ray.direction;
}

fn pixel_width_at(ray: Ray, along: f32) -> f32 {
    return (ray.travelled + along) / view.focal;
}

// A march that turns its ray once need not turn each point.
fn in_own_axes(shape: Collider, ray: Ray) -> Ray {
    let origin = unrotate(shape.rotation, ray.origin - shape.position);
    return Ray(origin, unrotate(shape.rotation, ray.direction), ray.start, ray.travelled);
}

// A ray that starts inside a shape, or on its way out, passes through it.
fn passes_through(ray: Ray, along: f32, surface: Surface) -> bool {
    let is_inside = surface.distance < -pixel_width_at(ray, along);
    return along == ray.start && (is_inside || dot(surface.normal, ray.direction) > 0.0);
}

// Sphere tracing through the box of a mesh's field. A last Newton step puts the hit on the surface,
// so that shading has no bands.
fn trace_mesh(shape: Collider, ray: Ray, limit: f32) -> f32 {
    let span = mesh_box_span(shape, ray.origin, ray.direction);
    let end = min(span.y, limit);
    let own = in_own_axes(shape, ray);
    var along = max(span.x, ray.start);
    for (var iteration = 0; iteration < MAX_MESH_STEPS && along < end; iteration++) {
        let surface = mesh_surface(shape, point_on(own, along));
        if surface.distance < HIT_TOLERANCE * pixel_width_at(own, along) {
            let closing = max(-dot(surface.normal, own.direction), 0.25);
            let hit = max(along + surface.distance / closing, 0.0);
            return select(hit, FAR, passes_through(own, along, surface));
        }
        along += MESH_DISTANCE_TRUST * surface.distance + 0.4 * shape.voxel;
    }
    return FAR;
}

// Sphere tracing, with Newton steps on convex shapes: how far along the ray the shape lies, or FAR.
fn sphere_trace(shape: Collider, ray: Ray, limit: f32) -> f32 {
    if has_kind(shape, COLLIDER_MESH) {
        return trace_mesh(shape, ray, limit);
    }
    var along = ray.start;
    for (var iteration = 0; iteration < MAX_MARCH_STEPS && along < limit; iteration++) {
        let surface = shape_surface(shape, point_on(ray, along));
        let closing = -dot(surface.normal, ray.direction);
        if surface.distance < HIT_TOLERANCE * pixel_width_at(ray, along) {
            return select(along, FAR, passes_through(ray, along, surface));
        } else if !is_convex(shape) {
            along += surface.distance;
        } else if closing > 1e-6 {
            along += surface.distance / closing;
        } else {
            break;
        }
    }
    return FAR;
}

fn shading_normal(shape: Collider, point: vec3f) -> vec3f {
    if has_kind(shape, COLLIDER_MESH) {
        let own = unrotate(shape.rotation, point - shape.position);
        return rotate(shape.rotation, mesh_shading_normal(shape, own));
    }
    return shape_surface(shape, point).normal;
}

struct BoxCrossing {
    // Along the ray. If it misses, the entry is the greater.
    entry: f32,
    exit: f32,
    // The outward normals of the sides there.
    entry_normal: vec3f,
    exit_normal: vec3f,
}

// The slab test.
fn cross_box(ray: Ray, low: vec3f, high: vec3f) -> BoxCrossing {
    let direction = select(ray.direction, vec3f(1e-12), abs(ray.direction) < vec3f(1e-12));
    let to_low = (low - ray.origin) / direction;
    let to_high = (high - ray.origin) / direction;
    let entries = min(to_low, to_high);
    let exits = max(to_low, to_high);
    let entry = largest(entries);
    let exit = least(exits);
    return BoxCrossing(
        entry,
        exit,
        normalize(select(vec3f(0.0), -sign(direction), entries == vec3f(entry))),
        normalize(select(vec3f(0.0), sign(direction), exits == vec3f(exit))),
    );
}

// How much of a pixel an edge of the bounds covers, at a point on one of their sides.
fn edge_coverage(point: vec3f, along: f32) -> f32 {
    let gaps = min(abs(point - view.bounds_min), abs(view.bounds_max - point));
    let second_nearest = gaps.x + gaps.y + gaps.z - least(gaps) - largest(gaps);
    return saturate(1.6 - second_nearest * view.focal / along);
}
