// Draws the colliders and the bounds by ray marching, and notes their depth for the particles.
#include render/basic/lighting
#include render/sphere_tracing

const FLOOR_COLOR = vec3f(0.062, 0.068, 0.085);
const BOX_EDGE_COLOR = vec3f(0.10, 0.13, 0.19);
const BOX_TINT = vec3f(0.003, 0.004, 0.006);
// Shares of the distance. The first keeps a floor from hiding the edges that lie on it.
const EDGE_DEPTH_BIAS = 0.01;
const FLOOR_DEPTH_BIAS = 1e-4;

var<uniform> colliders: array<Collider, 32>;
var<storage, read_write> depths: array<f32>;
// Premultiplied by its coverage, which is in `a`.
var backdrop: texture_storage_2d<rgba16float, write>;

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

@compute @workgroup_size(16, 8)
fn march_colliders(thread: Thread) {
    let pixel = vec2i(thread.global.xy);
    if any(thread.global.xy >= view.size) {
        return;
    }
    let view_ray = normalize(from_pixel(vec2f(pixel) + 0.5, 1.0));
    let eye_ray = camera_ray(pixel);
    let ray = eye_ray.direction;
    let eye = eye_ray.origin;
    var nearest = FAR;
    var surface = vec4f(0.0);
    var normal = vec3f(0.0, 1.0, 0.0);
    var glass = vec3f(0.0);
    // For the box's front and back: how far away each is, and how much of the pixel its edges cover.
    var box_distances = vec2f(0.0);
    var box_edges = vec2f(0.0);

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
            box_distances = vec2f(entry, exit);
            box_edges = vec2f(select(0.0, front_edge, entry > 0.0), back_edge);
            glass = BOX_TINT;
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
    // A collider that lies in the box's floor is drawn in its place, and does not z-fight with it.
    var reach = min(nearest * (1.0 + FLOOR_DEPTH_BIAS), FAR);
    for (var index = 0u; index < view.collider_count; index++) {
        let shape = colliders[index];
        let along = sphere_trace(shape, eye_ray, min(reach, MAX_RAY_LENGTH * view.distance));
        if along < reach {
            let point = eye + along * ray;
            let hit_normal = shading_normal(shape, point);
            let color = pow(shape.color + 1e-9, vec3f(2.2));
            if shape.mode == COLLIDER_MODE_CONTAINER {
                let rim = 1.0 - abs(dot(hit_normal, ray));
                let tint = (color + 0.05) * (0.04 + 1.2 * rim * rim * rim);
                glass += tint + 0.12 * specular(hit_normal, -ray, 200.0);
            } else {
                nearest = along;
                reach = along;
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
    let is_behind = box_distances * (1.0 - EDGE_DEPTH_BIAS) > vec2f(nearest);
    let edges = box_edges * select(vec2f(1.0), vec2f(1.0 - surface.a), is_behind);
    glass += BOX_EDGE_COLOR * (edges.x + edges.y);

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
