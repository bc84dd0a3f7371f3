// Draws the colliders and the bounds by ray marching, and notes their depth for the particles.
#include render/lighting
#include lib/shapes

const COLLIDER_KINDS = select(~(1u << COLLIDER_MESH), ~0u, HAS_MESHES);
const MAX_MARCH_STEPS = 64;
const MAX_MESH_STEPS = 160;
// In pixels.
const HIT_TOLERANCE = 0.3;
// In units of the camera's distance.
const MAX_RAY_LENGTH = 50.0;

const FLOOR_COLOR = vec3f(0.062, 0.068, 0.085);
const BOX_EDGE_COLOR = vec3f(0.10, 0.13, 0.19);
const BOX_TINT = vec3f(0.003, 0.004, 0.006);

var<uniform> colliders: array<Collider, 32>;
var<storage, read_write> depths: array<f32>;
// Premultiplied by its coverage, which is in `a`.
var backdrop: texture_storage_2d<rgba16float, write>;

// Sphere tracing through the box of a mesh's field. A last Newton step puts the hit on the surface,
// so that shading has no bands.
fn trace_mesh(shape: Collider, eye: vec3f, ray: vec3f, limit: f32) -> f32 {
    let span = mesh_box_span(shape, eye, ray);
    let end = min(span.y, limit);
    var along = max(span.x, near_plane());
    for (var iteration = 0; iteration < MAX_MESH_STEPS && along < end; iteration++) {
        let surface = shape_surface(shape, eye + along * ray);
        if surface.distance < HIT_TOLERANCE * along / view.focal {
            let closing = max(-dot(surface.normal, ray), 0.25);
            let is_camera_inside = along == near_plane();
            return select(along + surface.distance / closing, FAR, is_camera_inside);
        }
        along += MESH_DISTANCE_TRUST * surface.distance + 0.4 * shape.voxel;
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

// Sphere tracing, with Newton steps on convex shapes: how far along a unit ray the shape lies, or
// FAR.
fn sphere_trace(shape: Collider, eye: vec3f, ray: vec3f, limit: f32) -> f32 {
    if has_kind(shape, COLLIDER_MESH) {
        return trace_mesh(shape, eye, ray, limit);
    }
    var along = near_plane();
    for (var iteration = 0; iteration < MAX_MARCH_STEPS && along < limit; iteration++) {
        let surface = shape_surface(shape, eye + along * ray);
        let closing = -dot(surface.normal, ray);
        if surface.distance < HIT_TOLERANCE * along / view.focal {
            // From inside a shape, the camera sees through it.
            return select(along, FAR, iteration == 0);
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

// Faint lines a round number of metres apart, which give a floor its perspective.
fn floor_lines(point: vec3f, along: f32, ray: vec3f) -> f32 {
    let pitch = exp2(floor(log2(view.distance / 10.0)));
    let width = along / (view.focal * max(abs(ray.y), 0.05));
    let gaps = abs(fract(point.xz / pitch + 0.5) - 0.5) * pitch;
    let coverage = saturate(1.0 - min(gaps.x, gaps.y) / width);
    // Lines fade out before they are close enough to alias.
    let fade = saturate(1.0 - 6.0 * width / pitch);
    return 1.0 + 0.45 * coverage * fade;
}

// How much of a pixel an edge of the box covers, at a point on one of its sides.
fn edge_coverage(point: vec3f, along: f32) -> f32 {
    let gaps = min(abs(point - view.bounds_min), abs(view.bounds_max - point));
    let second_nearest = gaps.x + gaps.y + gaps.z - least(gaps) - largest(gaps);
    return saturate(1.6 - second_nearest * view.focal / along);
}

@compute @workgroup_size(16, 8)
fn march_colliders(thread: Thread) {
    let pixel = vec2i(thread.global.xy);
    if any(thread.global.xy >= view.size) {
        return;
    }
    let view_ray = normalize(from_pixel(vec2f(pixel) + 0.5, 1.0));
    let ray = (view.world_from_view * vec4f(view_ray, 0.0)).xyz;
    let eye = eye_position();
    var nearest = FAR;
    var surface = vec4f(0.0);
    var normal = vec3f(0.0, 1.0, 0.0);
    var glass = vec3f(0.0);

    if view.draws_box != 0u {
        // The slab test.
        let inverse_ray = 1.0 / select(ray, vec3f(1e-12), abs(ray) < vec3f(1e-12));
        let lows = (view.bounds_min - eye) * inverse_ray;
        let highs = (view.bounds_max - eye) * inverse_ray;
        let entry = largest(min(lows, highs));
        let exit = least(max(lows, highs));
        if entry < exit && exit > 0.0 {
            let back_edge = edge_coverage(eye + exit * ray, exit);
            let front_edge = 0.5 * edge_coverage(eye + entry * ray, entry);
            let edges = back_edge + select(0.0, front_edge, entry > 0.0);
            glass = BOX_EDGE_COLOR * edges + BOX_TINT;
        }
        if ray.y < 0.0 && lows.y > 0.0 {
            let point = eye + lows.y * ray;
            let beyond = max(view.bounds_min.xz - point.xz, point.xz - view.bounds_max.xz);
            let outside = length(max(beyond, vec2f(0.0)));
            let coverage = select(0.7 * exp(-6.0 * outside / view.distance), 1.0, outside == 0.0);
            nearest = lows.y;
            surface = vec4f(FLOOR_COLOR * floor_lines(point, nearest, ray), coverage);
        }
    }
    for (var index = 0u; index < view.collider_count; index++) {
        let shape = colliders[index];
        let along = sphere_trace(shape, eye, ray, min(nearest, MAX_RAY_LENGTH * view.distance));
        if along < nearest {
            let point = eye + along * ray;
            let hit_normal = shading_normal(shape, point);
            let color = pow(shape.color + 1e-9, vec3f(2.2));
            if shape.mode == COLLIDER_MODE_CONTAINER {
                let rim = 1.0 - abs(dot(hit_normal, ray));
                let tint = (color + 0.05) * (0.04 + 1.2 * rim * rim * rim);
                glass += tint + 0.12 * specular(hit_normal, -ray, 200.0);
            } else {
                nearest = along;
                normal = hit_normal;
                surface = vec4f(color * select(1.0, 0.3, shape.mode == COLLIDER_MODE_SINK), 1.0);
                if shape.kind == COLLIDER_PLANE {
                    let away = distance(point, view.shadow_centre) / view.distance;
                    let coverage = exp(-3.0 * away * away);
                    surface = vec4f(surface.rgb * floor_lines(point, along, ray), coverage);
                }
            }
        }
    }
    var color = vec3f(0.0);
    if nearest < FAR {
        let direct = shadow_factor(eye + nearest * ray, pixel);
        let light = shade_surface(surface.rgb, normal, -ray, direct, 1.0);
        color = view.backdrop_gain * light * surface.a;
    }
    depths[pixel_index(pixel)] = select(FAR, nearest * view_ray.z, nearest < FAR);
    let glass_gain = min(view.backdrop_gain * 2.0, 1.0);
    textureStore(backdrop, pixel, vec4f(color + glass * glass_gain, surface.a));
}
