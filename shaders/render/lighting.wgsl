// The studio that solids stand in: one key light with a shadow map, and a sky.
#include render/view

const LIGHT = vec3f(-0.36, 0.8, 0.48);
const LIGHT_RIGHT = vec3f(0.8, 0.0, 0.6);
const LIGHT_UP = vec3f(0.48, 0.6, -0.64);

// For each texel, how near to the light the nearest particle is; 0 where there is none.
var<storage, read_write> shadow_map: array<u32>;

// A texel, and a height that is positive wherever the map reaches.
fn to_light(world: vec3f) -> vec3f {
    let offset = (world - view.shadow_centre) / view.shadow_radius;
    return vec3f(f32(SHADOW_SIZE) * (0.5 + 0.5 * vec2f(dot(offset, LIGHT_RIGHT), dot(offset, LIGHT_UP))), dot(offset, LIGHT) + 4.0);
}

// The share of the key light that reaches a point, by percentage-closer filtering.
fn shadow_factor(world: vec3f, pixel: vec2i) -> f32 {
    if view.shadow == 0.0 {
        return 1.0;
    }
    let at = to_light(world);
    let bias = 2.5 * view.caster_radius / view.shadow_radius + 8.0 / f32(SHADOW_SIZE);
    let turn = TAU * fract(dot(vec2f(pixel), vec2f(0.7548777, 0.5698403)));
    var shaded = 0.0;
    for (var tap = 0.5; tap < 12.0; tap += 1.0) {
        let angle = turn + TAU * GOLDEN * tap;
        let texel = vec2u(vec2i(floor(at.xy + 4.0 * sqrt(tap / 12.0) * vec2f(cos(angle), sin(angle)))));
        if all(texel < vec2u(SHADOW_SIZE)) {
            shaded += f32(bitcast<f32>(shadow_map[texel.y * SHADOW_SIZE + texel.x]) > at.z + bias);
        }
    }
    return 1.0 - view.shadow * shaded / 12.0;
}

fn sky(direction: vec3f) -> vec3f {
    return mix(vec3f(0.10, 0.09, 0.09), vec3f(0.42, 0.50, 0.66), smoothstep(-0.5, 0.9, direction.y));
}

fn fresnel(normal: vec3f, to_eye: vec3f) -> f32 {
    return 0.03 + 0.97 * pow(1.0001 - saturate(dot(normal, to_eye)), 5.0);
}

fn highlight(normal: vec3f, to_eye: vec3f, sharpness: f32) -> f32 {
    return pow(max(dot(normal, normalize(LIGHT + to_eye)), 1e-6), sharpness);
}

// `sun` and `open` are the shares of the key light and of the sky that reach the surface.
fn lit(color: vec3f, normal: vec3f, to_eye: vec3f, sun: f32, open: f32) -> vec3f {
    let key = vec3f(1.75, 1.6, 1.4) * sun * saturate(dot(normal, LIGHT));
    return color * (key + sky(normal) * open) + key * 0.2 * highlight(normal, to_eye, 40.0);
}

fn eye_position() -> vec3f {
    return view.world_from_view[3].xyz;
}
