// Draws the colliders and the bounds by ray marching, and notes their depth for the particles.
#include render/lighting
#include lib/shapes

const COLLIDER_KINDS = ~0u;

var<uniform> colliders: array<Collider, 32>;
var<storage, read_write> depths: array<f32>;
// Premultiplied by its coverage, which is in `a`.
var backdrop: texture_storage_2d<rgba16float, write>;

// How far along a unit ray the shape lies, or FAR.
fn trace(shape: Collider, eye: vec3f, ray: vec3f, limit: f32) -> f32 {
    var along = near_plane();
    for (var round = 0; round < 64 && along < limit; round++) {
        let surface = shape_surface(shape, eye + along * ray);
        let closing = -dot(surface.normal, ray);
        if surface.distance < 0.3 * along / view.focal {
            // From inside a shape, the camera sees through it.
            return select(along, FAR, round == 0);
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
    return 1.0 + 0.45 * saturate(1.0 - min(gaps.x, gaps.y) / width) * saturate(1.0 - 6.0 * width / pitch);
}

// How much of a pixel an edge of the box covers, at a point on one of its sides.
fn on_edge(point: vec3f, along: f32) -> f32 {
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
    let seen = normalize(from_pixel(vec2f(pixel) + 0.5, 1.0));
    let ray = (view.world_from_view * vec4f(seen, 0.0)).xyz;
    let eye = eye_position();
    var nearest = FAR;
    var surface = vec4f(0.0);
    var normal = vec3f(0.0, 1.0, 0.0);
    var glass = vec3f(0.0);

    if view.draws_box != 0u {
        let slope = 1.0 / select(ray, vec3f(1e-12), abs(ray) < vec3f(1e-12));
        let lows = (view.bounds_min - eye) * slope;
        let highs = (view.bounds_max - eye) * slope;
        let through = vec2f(largest(min(lows, highs)), least(max(lows, highs)));
        if through.x < through.y && through.y > 0.0 {
            let edges = on_edge(eye + through.y * ray, through.y) + select(0.0, 0.5 * on_edge(eye + through.x * ray, through.x), through.x > 0.0);
            glass = vec3f(0.10, 0.13, 0.19) * edges + vec3f(0.003, 0.004, 0.006);
        }
        if ray.y < 0.0 && lows.y > 0.0 {
            let point = eye + lows.y * ray;
            let outside = length(max(max(view.bounds_min.xz - point.xz, point.xz - view.bounds_max.xz), vec2f(0.0)));
            nearest = lows.y;
            surface = vec4f(vec3f(0.062, 0.068, 0.085) * floor_lines(point, nearest, ray), select(0.7 * exp(-6.0 * outside / view.distance), 1.0, outside == 0.0));
        }
    }
    for (var index = 0u; index < view.collider_count; index++) {
        let shape = colliders[index];
        let along = trace(shape, eye, ray, min(nearest, 50.0 * view.distance));
        if along < nearest {
            let point = eye + along * ray;
            let facing = shape_surface(shape, point).normal;
            let color = pow(shape.color + 1e-9, vec3f(2.2));
            if shape.mode == COLLIDER_MODE_CONTAINER {
                let rim = 1.0 - abs(dot(facing, ray));
                glass += (color + 0.05) * (0.04 + 1.2 * rim * rim * rim) + 0.12 * highlight(facing, -ray, 200.0);
            } else {
                nearest = along;
                normal = facing;
                surface = vec4f(color * select(1.0, 0.3, shape.mode == COLLIDER_MODE_SINK), 1.0);
                if shape.kind == COLLIDER_PLANE {
                    let away = distance(point, view.shadow_centre) / view.distance;
                    surface = vec4f(surface.rgb * floor_lines(point, along, ray), exp(-3.0 * away * away));
                }
            }
        }
    }
    var color = vec3f(0.0);
    if nearest < FAR {
        color = view.backdrop_gain * lit(surface.rgb, normal, -ray, shadow_factor(eye + nearest * ray, pixel), 1.0) * surface.a;
    }
    depths[pixel_index(pixel)] = select(FAR, nearest * seen.z, nearest < FAR);
    textureStore(backdrop, pixel, vec4f(color + glass * min(view.backdrop_gain * 2.0, 1.0), surface.a));
}
