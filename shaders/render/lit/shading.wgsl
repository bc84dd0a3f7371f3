// The one lighting model: a Lambert and a GGX lobe, under the sun, the sky and the glows.
#include render/lit/colliders
#include render/lit/incident

// The reflectance of a dielectric, seen head on.
const DIELECTRIC_REFLECTANCE = 0.04;
// Keeps a glint that is smaller than a pixel from flashing.
const MAX_HIGHLIGHT = 40.0;

struct SurfacePoint {
    albedo: vec3f,
    roughness: f32,
    normal: vec3f,
    metal: f32,
}

// Schlick's approximation.
fn fresnel(head_on: vec3f, cosine: f32) -> vec3f {
    let grazing = 1.0 - saturate(cosine);
    return mix(head_on, vec3f(1.0), grazing * grazing * grazing * grazing * grazing);
}

// The sun's highlight, in units of its colour: GGX, with Hammon's visibility term. The sun's own
// width makes a surface rougher.
fn sun_highlight(normal: vec3f, to_eye: vec3f, roughness: f32, head_on: vec3f) -> vec3f {
    let halfway = normalize(light.to_sun + to_eye);
    let alpha = saturate(roughness * roughness + 0.3 * light.sun_radius + 0.004);
    let to_sun = saturate(dot(normal, light.to_sun));
    let to_viewer = max(dot(normal, to_eye), 0.01);
    let aligned = saturate(dot(normal, halfway));
    let spread = aligned * aligned * (alpha * alpha - 1.0) + 1.0;
    let distribution = alpha * alpha / (spread * spread);
    let visibility = 0.5 / mix(2.0 * to_sun * to_viewer + 1e-4, to_sun + to_viewer, alpha);
    let reflectance = fresnel(head_on, dot(halfway, to_eye));
    return min(distribution * visibility * to_sun * reflectance, vec3f(MAX_HIGHLIGHT));
}

fn head_on_reflectance(surface: SurfacePoint) -> vec3f {
    return mix(vec3f(DIELECTRIC_REFLECTANCE), surface.albedo, surface.metal);
}

// The share of its surroundings that a surface reflects. Roughness dulls the grazing gain.
fn reflectance_of(surface: SurfacePoint, to_eye: vec3f) -> vec3f {
    let head_on = head_on_reflectance(surface);
    let smoothness = 1.0 - surface.roughness;
    let mirror = fresnel(head_on, dot(surface.normal, to_eye));
    return mix(head_on, mirror, smoothness * smoothness);
}

// The sun at a surface, after all that casts shadows. With `is_exact` the
// colliders' are cone traced, and otherwise they come from the sun's volume.
fn sunlight_at(receiver: Receiver, is_exact: bool) -> vec3f {
    let place = to_sun_space(receiver.point);
    let smoke = smoke_shadow(place);
    var visibility = smoke.collider_visibility;
    if is_exact {
        visibility = collider_shadow(receiver);
    }
    visibility *= solid_shadow(place) * exp(-smoke.optical_depth);
    return light.sun_color * water_shadow(place) * visibility;
}

struct Illumination {
    sun: vec3f,
    // The share of the sky that reaches the point.
    sky: vec3f,
    // The share of the reflection that is taken from the sky, and not traced.
    sky_reflection: f32,
}

fn shade(point: vec3f, to_eye: vec3f, surface: SurfacePoint, illumination: Illumination) -> vec3f {
    let normal = surface.normal;
    let sky = illumination.sky * smoke_occlusion(to_sun_space(point));
    let glow = glow_light_at(point);
    let glow_facing = max(dot(normal, glow.direction), 0.0) + 0.25 * (1.0 - length(glow.direction));
    let irradiance = illumination.sun * saturate(dot(normal, light.to_sun))
        + sky * sky_irradiance(normal)
        + glow.color * glow_facing;

    let reflectance = reflectance_of(surface, to_eye);
    let diffuse = surface.albedo * (1.0 - surface.metal) * (1.0 - reflectance) * irradiance;
    let highlight = sun_highlight(normal, to_eye, surface.roughness, head_on_reflectance(surface));
    let mirrored = reflect(-to_eye, normal);
    let glow_sheen = glow.color * pow(max(dot(mirrored, glow.direction), 1e-6), 6.0) * 2.0;
    let mirrored_sky = reflected_sky(mirrored, surface.roughness);
    let surroundings = illumination.sky_reflection * sky * mirrored_sky;
    return diffuse + illumination.sun * highlight + reflectance * (surroundings + glow_sheen);
}
