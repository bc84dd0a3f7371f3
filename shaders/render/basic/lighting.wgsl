// The basic light, for a scene that asks for no other: one key light with a shadow map, and a sky.
#include render/view

const LIGHT = vec3f(-0.36, 0.8, 0.48);
const LIGHT_RIGHT = vec3f(0.8, 0.0, 0.6);
const LIGHT_UP = vec3f(0.48, 0.6, -0.64);
const LIGHT_COLOR = vec3f(1.75, 1.6, 1.4);

// For each texel, how near to the light the nearest particle is; 0 where there is none.
var<storage, read_write> shadow_map: array<u32>;

// A texel, and a height that is positive wherever the map reaches.
fn to_light(world: vec3f) -> vec3f {
    let offset = (world - view.shadow_centre) / view.shadow_radius;
    let across = vec2f(dot(offset, LIGHT_RIGHT), dot(offset, LIGHT_UP));
    let texel = f32(SHADOW_SIZE) * (0.5 + 0.5 * across);
    return vec3f(texel, dot(offset, LIGHT) + 4.0);
}

// The share of the key light that reaches a point, by percentage-closer filtering.
fn shadow_factor(world: vec3f, pixel: vec2i) -> f32 {
    if view.shadow == 0.0 {
        return 1.0;
    }
    const TAP_COUNT = 12.0;
    // In texels.
    const FILTER_RADIUS = 4.0;
    let at = to_light(world);
    let bias = 2.5 * view.caster_radius / view.shadow_radius + 8.0 / f32(SHADOW_SIZE);
    let rotation = TAU * fract(dot(vec2f(pixel), R2_STEPS));
    var occluded = 0.0;
    for (var tap = 0.5; tap < TAP_COUNT; tap += 1.0) {
        // A golden-angle spiral covers the disc evenly.
        let angle = rotation + TAU * GOLDEN * tap;
        let offset = FILTER_RADIUS * sqrt(tap / TAP_COUNT) * vec2f(cos(angle), sin(angle));
        let texel = vec2u(vec2i(floor(at.xy + offset)));
        if all(texel < vec2u(SHADOW_SIZE)) {
            let caster_height = bitcast<f32>(shadow_map[texel.y * SHADOW_SIZE + texel.x]);
            occluded += f32(caster_height > at.z + bias);
        }
    }
    return 1.0 - view.shadow * occluded / TAP_COUNT;
}

fn sky(direction: vec3f) -> vec3f {
    const GROUND = vec3f(0.10, 0.09, 0.09);
    const ZENITH = vec3f(0.42, 0.50, 0.66);
    return mix(GROUND, ZENITH, smoothstep(-0.5, 0.9, direction.y));
}

// Schlick's approximation.
fn fresnel(normal: vec3f, to_eye: vec3f) -> f32 {
    return 0.03 + 0.97 * pow(1.0001 - saturate(dot(normal, to_eye)), 5.0);
}

// The key light's Blinn-Phong highlight.
fn specular(normal: vec3f, to_eye: vec3f, shininess: f32) -> f32 {
    let halfway = normalize(LIGHT + to_eye);
    return pow(max(dot(normal, halfway), 1e-6), shininess);
}

// `direct` and `ambient` are the shares of the key light and of the sky that reach the surface.
fn shade_surface(albedo: vec3f, normal: vec3f, to_eye: vec3f, direct: f32, ambient: f32) -> vec3f {
    const SPECULAR_STRENGTH = 0.2;
    const SHININESS = 40.0;
    let key = LIGHT_COLOR * direct * saturate(dot(normal, LIGHT));
    let diffuse = albedo * (key + sky(normal) * ambient);
    return diffuse + key * SPECULAR_STRENGTH * specular(normal, to_eye, SHININESS);
}
