// Rays and shadows among all the drawn colliders.
#include render/lit/light
#include render/sphere_tracing

const NO_COLLIDER = MAX_DRAWN_COLLIDERS;
const MAX_SHADOW_STEPS = 40;
// The share of the sun that a pane of glass stops, and a solid lump of it.
const PANE_OPACITY = 0.15;
const GLASS_OPACITY = 0.45;

var<uniform> colliders: array<Collider, MAX_DRAWN_COLLIDERS>;

struct Hit {
    // FAR when there is none.
    along: f32,
    collider: u32,
}

struct Hits {
    opaque: Hit,
    // Of glass, or of a container's pane.
    clear: Hit,
}

// Where a ray enters and leaves a collider's bounding ball, grown by `margin`. If it misses, the
// first is the greater.
fn ball_span(index: u32, ray: Ray, margin: f32) -> vec2f {
    let to_centre = colliders[index].position - ray.origin;
    let middle = dot(to_centre, ray.direction);
    let aside = to_centre - middle * ray.direction;
    let radius = light.materials[index].bounding_radius + margin;
    let square = radius * radius - dot(aside, aside);
    return select(vec2f(FAR, -FAR), middle + vec2f(-1.0, 1.0) * sqrt(square), square > 0.0);
}

fn trace_plane(shape: Collider, ray: Ray) -> f32 {
    let normal = rotate(shape.rotation, vec3f(0.0, 1.0, 0.0));
    let height = dot(ray.origin - shape.position, normal);
    let closing = -dot(ray.direction, normal);
    let is_above = height > -pixel_width_at(ray, 0.0);
    return select(FAR, max(height, 0.0) / closing, is_above && closing > 1e-6);
}

// The next crossing of a shape's surface, from either side.
fn trace_pane(shape: Collider, ray: Ray, span: vec2f) -> f32 {
    var along = span.x;
    var has_left_surface = along > ray.start;
    for (var iteration = 0; iteration < MAX_MARCH_STEPS && along < span.y; iteration++) {
        let distance = abs(shape_surface(shape, point_on(ray, along)).distance);
        let tolerance = HIT_TOLERANCE * pixel_width_at(ray, along);
        if distance < tolerance && has_left_surface {
            return along;
        }
        has_left_surface = has_left_surface || distance > 2.0 * tolerance;
        along += select(max(distance, 8.0 * tolerance), distance, has_left_surface);
    }
    return FAR;
}

// It need not find what lies beyond `limit`. `inside` is the glass that the ray is in, if any,
// which it then meets from within.
fn trace_colliders(ray: Ray, limit: f32, inside: u32) -> Hits {
    var hits = Hits(Hit(FAR, 0u), Hit(FAR, 0u));
    for (var index = 0u; index < light.collider_count; index++) {
        let shape = colliders[index];
        let is_container = shape.mode == COLLIDER_MODE_CONTAINER;
        let ball = ball_span(index, ray, 0.0);
        let span = vec2f(max(ball.x, ray.start), min(ball.y, min(limit, hits.opaque.along)));
        var along = FAR;
        if shape.kind == COLLIDER_PLANE {
            along = trace_plane(shape, ray);
        } else if span.x >= span.y {
            continue;
        } else if is_container || index == inside {
            along = trace_pane(shape, ray, span);
        } else {
            along = sphere_trace(shape, ray, span.y);
        }
        let is_clear = is_container || light.materials[index].glass > 0.0;
        if is_clear && along < hits.clear.along {
            hits.clear = Hit(along, index);
        } else if !is_clear && along < hits.opaque.along {
            hits.opaque = Hit(along, index);
        }
    }
    return hits;
}

struct Blocker {
    // The share of the cone that it stops.
    opacity: f32,
    along: f32,
}

// How much of a cone round a ray one collider stops, by the ray's closest approach to it. The cone
// has the radius `width` at the origin, and widens by `slope`. Half is stopped on the silhouette.
fn cone_trace(index: u32, ray: Ray, width: f32, slope: f32) -> Blocker {
    let shape = colliders[index];
    let reach = distance(shape.position, ray.origin) + light.materials[index].bounding_radius;
    let span = ball_span(index, ray, width + slope * reach);
    var along = max(span.x, ray.start);
    // A plane is a floor or a wall to look at, and would put the whole scene in the dark.
    let end = select(span.y, -FAR, shape.kind == COLLIDER_PLANE);
    let shortest_step = (end - along) / f32(4 * MAX_SHADOW_STEPS);
    var clearance = 1.0;
    var closest = along;
    for (var step = 0; step < MAX_SHADOW_STEPS && along < end && clearance > -1.0; step++) {
        let distance = shape_surface(shape, point_on(ray, along)).distance;
        let radius = width + slope * along + TINY;
        if distance < clearance * radius {
            clearance = distance / radius;
            closest = along;
        }
        along += max(0.7 * abs(distance), max(0.4 * radius, shortest_step));
    }
    var opacity = mix(1.0, GLASS_OPACITY, light.materials[index].glass);
    if shape.mode == COLLIDER_MODE_CONTAINER {
        opacity = PANE_OPACITY;
    }
    return Blocker(opacity * smoothstep(-1.0, 1.0, -clearance), closest);
}

// A point on a surface.
struct Receiver {
    point: vec3f,
    pixel_width: f32,
    // The collider that it is on, if any. Rays to that one start this far off, so that a surface
    // does not shade itself.
    collider: u32,
    lift: vec3f,
}

// The share of the sun's disc that the colliders leave in sight.
fn collider_shadow(receiver: Receiver) -> f32 {
    var visibility = 1.0;
    for (var index = 0u; index < light.collider_count && visibility > 0.0; index++) {
        let origin = receiver.point + receiver.lift * f32(index == receiver.collider);
        let ray = Ray(origin, light.to_sun, 0.0, 0.0);
        visibility *= 1.0 - cone_trace(index, ray, receiver.pixel_width, light.sun_radius).opacity;
    }
    return visibility;
}

// Ambient occlusion: each other collider hides the sky as a ball does that fits against its
// nearest point.
fn collider_occlusion(point: vec3f, normal: vec3f, own: u32) -> f32 {
    // In the collider's bounding radii.
    const REACH = 1.5;
    // A plane counts as a ball of this many of the scene's radii.
    const PLANE_SIZE = 0.1;
    var visibility = 1.0;
    for (var index = 0u; index < light.collider_count; index++) {
        let shape = colliders[index];
        let is_plane = shape.kind == COLLIDER_PLANE;
        let plane_size = PLANE_SIZE * light.scene_radius;
        let size = select(light.materials[index].bounding_radius, plane_size, is_plane);
        let is_near = is_plane || distance(point, shape.position) < (1.0 + REACH) * size;
        if index != own && is_near && shape.mode != COLLIDER_MODE_CONTAINER {
            let surface = shape_surface(shape, point);
            let gap = max(surface.distance, 0.0) / size;
            let sine = 0.35 / (0.35 + gap) * saturate(1.0 - gap / REACH);
            let facing = saturate(0.6 - 0.5 * dot(normal, surface.normal));
            visibility *= 1.0 - sine * facing * (1.0 - 0.7 * light.materials[index].glass);
        }
    }
    return visibility;
}
