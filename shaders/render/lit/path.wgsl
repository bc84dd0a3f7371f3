// One pixel's path of light, and what each kind of surface does to it.
//
// The path follows the refracted ray. At its first surface it also notes the reflected ray, to be
// followed afterwards. Later surfaces reflect the sky alone.
#include render/lit/patterns
#include render/lit/water_march

// Of liquid and of glass, for the sun's glint.
const POLISHED_ROUGHNESS = 0.1;
// Smoother surfaces reflect the scene, and rougher ones the sky alone.
const MIRROR_ROUGHNESS = vec2f(0.1, 0.45);
// What polished surfaces reflect is faint and distorted, so it is traced with pixels this much
// wider.
const REFLECTION_COARSENING = 4.0;
// The share of the sky that lights a cloudy liquid from within.
const SKY_UNDER_WATER = 0.6;
// In the camera's distances, how much haze lies before the sky.
const SKY_DISTANCE = 2.0;

struct Path {
    ray: Ray,
    // The share of what it finds that reaches the eye.
    weight: vec3f,
    is_in_water: bool,
    // The glass collider that it is in, if any.
    glass: u32,
    // Whether it is still the camera's own ray, which can show the look's background.
    is_straight: bool,
    is_reflection: bool,
    // A reflection off the liquid does not, which halves the cost of a pixel there.
    sees_water: bool,
    // Of the surface that reflected it.
    roughness: f32,
}

var<private> path: Path;
// The reflection to follow afterwards. Its weight is 0 until there is one.
var<private> reflection: Path;
// The pixel's light so far, premultiplied by its coverage, which is in `a`.
var<private> gathered: vec4f;

fn may_note_reflection() -> bool {
    return !reflection.is_reflection;
}

// Adds the share `part` of what lies beyond everything. Haze has the sky's colour, but no sun or
// stars.
fn add_backdrop(part: f32, is_haze: bool) {
    if !path.is_straight {
        add_light(part * reflected_sky(path.ray.direction, path.roughness));
    } else if light.shows_sky != 0u {
        // Far off, haze must be the sky itself, or the horizon would show as a line.
        let direction = path.ray.direction;
        var sky = sharp_sky_at(direction);
        if !is_haze {
            sky = visible_sky(direction);
        }
        let clarity = part * haze_transmittance(SKY_DISTANCE * view.distance);
        add_light(part * mix(blurred_sky_at(direction, 0.0), sky, clarity));
    } else {
        gathered.a -= part * dot(path.weight, vec3f(1.0 / 3.0));
    }
}

fn add_light(radiance: vec3f) {
    gathered += vec4f(path.weight * radiance, 0.0);
}

// The sun at a point of the liquid or of glass, from the volume, which is cheaper than a cone
// trace.
fn coarse_sunlight_at(point: vec3f) -> vec3f {
    let place = to_sun_space(point);
    let smoke = smoke_shadow(place);
    let by_particles = exp(-smoke.optical_depth) * solid_shadow(place);
    return light.sun_color * smoke.collider_visibility * by_particles;
}

// Absorption by the Beer-Lambert law, and the light that a cloudy liquid scatters into the ray.
fn cross_water(length: f32, absorption: vec3f) {
    let ray = path.ray;
    let scattering = light.cloudiness * largest(absorption);
    let extinction = absorption + scattering;
    let transmittance = exp(-extinction * length);

    // The light is taken at about the depth from which most of it comes.
    let point = point_on(ray, min(0.5 * length, 1.0 / (largest(extinction) + TINY)));
    let place = to_sun_space(point);
    let entry = textureSampleLevel(caustics, linear, place.xy, 0.0).a;
    let sunward_length = max(place.z - entry, 0.0) * light.sun_extent.z * f32(entry > 0.0);
    let forward = saturate(dot(ray.direction, light.to_sun));
    // It scatters forwards, so a wave glows against the sun.
    let phase = 0.35 + 1.5 * forward * forward * forward;
    let sun = phase * coarse_sunlight_at(point) * exp(-0.6 * absorption * sunward_length);
    let sky = SKY_UNDER_WATER * sky_irradiance(vec3f(0.0, 1.0, 0.0));
    let arriving = sun + sky + 0.25 * glow_light_at(point).color;
    // What comes back has been scattered many times, and has taken on the liquid's own colour.
    let own_color = exp(-MAX_ABSORPTION_PER_MURK * absorption / light.max_absorption);
    add_light(arriving * own_color * scattering / (extinction + TINY) * (1.0 - transmittance));
    path.weight *= transmittance;
}

// The path's mirror image, with the share `share` of its weight.
fn reflected_path(normal: vec3f, share: vec3f, roughness: f32) -> Path {
    var reflected = path;
    reflected.ray.direction = reflect(path.ray.direction, normal);
    reflected.weight *= share;
    reflected.is_straight = false;
    reflected.is_reflection = true;
    reflected.roughness = roughness;
    return reflected;
}

// Takes the path through a smooth interface. Returns whether it came out on the other side.
fn refract_path(normal: vec3f, ratio: f32) -> bool {
    let ray = path.ray;
    let bent = refraction_at(ray.direction, normal, ratio);
    if ratio < 1.0 {
        let head_on = (1.0 - ratio) / (1.0 + ratio);
        let reflectance = vec3f(head_on * head_on);
        let highlight = sun_highlight(bent.normal, -ray.direction, POLISHED_ROUGHNESS, reflectance);
        add_light(highlight * coarse_sunlight_at(ray.origin));
        let reflected = reflected_path(bent.normal, vec3f(bent.reflectance), 0.0);
        if may_note_reflection() {
            reflection = reflected;
            reflection.sees_water = path.is_in_water;
            reflection.ray.travelled *= REFLECTION_COARSENING;
        } else if !path.is_in_water {
            add_light(bent.reflectance * sharp_sky_at(reflected.ray.direction));
        }
    }
    path.ray.direction = bent.direction;
    path.weight *= 1.0 - bent.reflectance;
    path.is_straight = false;
    return !bent.is_total_reflection;
}

// A container is a thin pane, which reflects and tints but bends nothing.
fn cross_pane(surface: SurfacePoint) {
    let ray = path.ray;
    let normal = faceForward(surface.normal, ray.direction, surface.normal);
    let cosine = -dot(normal, ray.direction);
    // It has two faces.
    let head_on = vec3f(2.0 * DIELECTRIC_REFLECTANCE);
    let reflectance = 0.8 * fresnel(head_on, cosine);
    let highlight = sun_highlight(normal, -ray.direction, POLISHED_ROUGHNESS, head_on);
    let sky = reflected_sky(reflect(ray.direction, normal), 0.05);
    add_light(reflectance * sky + highlight * coarse_sunlight_at(ray.origin));
    let tint = surface.albedo / max(largest(surface.albedo), 1e-4);
    let thickness = 0.04 / max(cosine, 0.08);
    path.weight *= (1.0 - reflectance) * pow(tint + 1e-4, vec3f(thickness));
}

// Lights a collider where the path has come to it. `in_water` is the transmittance of the liquid
// that the path crossed last.
fn shade_collider(index: u32, dry: SurfacePoint, in_water: vec3f) {
    let ray = path.ray;
    let material = light.materials[index];
    var surface = dry;
    if HAS_WATER && !path.is_reflection {
        // What the liquid has all but touched is darker and glossier.
        let wetness = smoothstep(-LEVEL_BAND + 0.1, -LEVEL_BAND + 1.2, water_level(ray.origin));
        surface.albedo *= 1.0 - 0.45 * wetness * saturate(2.0 * surface.roughness - 0.6);
        surface.roughness = mix(surface.roughness, 0.25, wetness * f32(surface.roughness > 0.25));
    }
    let pixel_width = pixel_width_at(ray, 0.0);
    let outward = shape_surface(colliders[index], ray.origin).normal;
    let lift = (2.0 * pixel_width + colliders[index].voxel) * outward;
    var mirror = 1.0 - smoothstep(MIRROR_ROUGHNESS.x, MIRROR_ROUGHNESS.y, dry.roughness);
    mirror *= f32(may_note_reflection() && material.glass == 0.0);
    // What is seen in or through something else takes the colliders' shadows from the volume.
    let is_exact = path.is_straight || light.has_smoke == 0u;
    let faces_sun = dot(surface.normal, light.to_sun) > 0.0;
    var sky = sqrt(in_water);
    if !path.is_reflection || path.sees_water {
        sky *= collider_occlusion(ray.origin, surface.normal, index);
    }
    let illumination = Illumination(
        sunlight_at(Receiver(ray.origin, pixel_width, index, lift), is_exact && faces_sun),
        sky,
        select(1.0 - mirror, 0.0, path.is_in_water),
    );
    add_light((1.0 - material.glass) * shade(ray.origin, -ray.direction, surface, illumination));
    if mirror > 0.0 {
        let share = mirror * reflectance_of(surface, -ray.direction);
        reflection = reflected_path(surface.normal, share, surface.roughness);
        reflection.ray.origin += lift;
    }
}
