// Traces each pixel through the colliders, the glass and the liquid, and lights what it finds.
//
// A path follows the refracted ray. At its first surface it also notes the reflected ray, and
// follows that afterwards. All the segments share one loop, so that each costly function is
// compiled once.
#include render/lit/patterns
#include render/lit/water_depths
#include render/lit/water_march

// `render::lit::tracer` sets it for the scene.
const HAS_WATER = true;
const MAX_SEGMENTS = 9;
// After this many, the refracted path ends in the sky and leaves the rest to the reflected one.
const MAX_REFRACTED_SEGMENTS = 6;
const GLASS_IOR = 1.5;
const WATER_ROUGHNESS = 0.1;
// A path that can add less than this is not followed.
const LEAST_WEIGHT = 0.004;
// Smoother surfaces reflect the scene, and rougher ones the sky alone.
const MIRROR_ROUGHNESS = vec2f(0.1, 0.45);
const EDGE_COLOR = vec3f(0.10, 0.13, 0.19);

// The solid particles, drawn and shaded already.
var<storage> solid_depths: array<f32>;
var solids: texture_2d<f32>;
// Of the nearest opaque surface.
var<storage, read_write> depths: array<f32>;
var<storage, read_write> water_depths: array<u32>;
// Premultiplied by its coverage, which is in `a`.
var traced: texture_storage_2d<rgba16float, write>;

struct Path {
    ray: Ray,
    // The share of what it finds that reaches the eye.
    weight: vec3f,
    is_in_water: bool,
    // The glass collider that it is in.
    glass: u32,
    // Whether it is still the camera's own ray, which can show the look's background.
    is_straight: bool,
    // Of the surface that reflected it.
    roughness: f32,
}

struct Tracer {
    path: Path,
    // The reflection to follow afterwards. Its weight is 0 until there is one.
    reflection: Path,
    may_reflect: bool,
    color: vec4f,
}

struct SolidHit {
    along: f32,
    pixel: vec2i,
}

// Solid particles exist only in the depth buffer, so other rays than the camera's march over that.
fn trace_solids(path: Path, pixel: vec2i, limit: f32) -> SolidHit {
    const STEPS = 24.0;
    let ray = path.ray;
    if light.has_solids == 0u {
        return SolidHit(FAR, pixel);
    }
    if path.is_straight {
        let depth = solid_depths[pixel_index(pixel)];
        let along = depth * length(from_pixel(vec2f(pixel) + 0.5, 1.0)) - ray.travelled;
        return SolidHit(select(FAR, max(along, 0.0), depth < FAR), pixel);
    }
    let length = min(limit, light.stage_radius);
    var before = 0.0;
    for (var step = 1.0; step <= STEPS; step += 1.0) {
        let along = length * step * step / (STEPS * STEPS);
        let at = to_view(point_on(ray, along));
        let other = vec2i(to_pixel(at));
        let behind = at.z - solid_depths[pixel_index(other)];
        let thickness = 2.0 * (along - before + view.caster_radius);
        if at.z > near_plane() && behind > 0.0 && behind < thickness && all(vec2u(other) < view.size) {
            return SolidHit(along, other);
        }
        before = along;
    }
    return SolidHit(FAR, pixel);
}

// Adds the share `part` of what lies beyond everything.
fn add_backdrop(tracer: ptr<function, Tracer>, part: f32) {
    let path = (*tracer).path;
    if !path.is_straight {
        (*tracer).color += vec4f(part * path.weight * reflected_sky(path.ray.direction, path.roughness), 0.0);
    } else if light.shows_sky != 0u {
        (*tracer).color += vec4f(part * path.weight * visible_sky(path.ray.direction), 0.0);
    } else {
        (*tracer).color.a -= part * dot(path.weight, vec3f(1.0 / 3.0));
    }
}

fn add_light(tracer: ptr<function, Tracer>, radiance: vec3f) {
    (*tracer).color += vec4f((*tracer).path.weight * radiance, 0.0);
}

// The sun at a point of the liquid or of glass, from the volume, which is cheaper than a cone trace.
fn coarse_sunlight_at(point: vec3f) -> vec3f {
    let place = to_sun_space(point);
    let smoke = smoke_shadow(place);
    return light.sun_color * smoke.collider_visibility * exp(-smoke.optical_depth) * solid_shadow(place);
}

// Absorption by the Beer-Lambert law, and the light that a cloudy liquid scatters into the ray.
fn cross_water(tracer: ptr<function, Tracer>, length: f32, absorption: vec3f) {
    let ray = (*tracer).path.ray;
    let scattering = light.cloudiness * largest(absorption);
    let extinction = absorption + scattering;
    let transmittance = exp(-extinction * length);

    // The light is taken at about the depth from which most of it comes.
    let point = point_on(ray, min(0.5 * length, 1.0 / (largest(extinction) + TINY)));
    let place = to_sun_space(point);
    let entry = textureSampleLevel(caustics, linear, place.xy, 0.0).a;
    let sunward_length = max(place.z - entry, 0.0) * light.sun_extent.z * f32(entry > 0.0);
    let forward = saturate(dot(ray.direction, light.to_sun));
    let phase = 0.35 + 1.5 * forward * forward * forward;
    let sun = phase * coarse_sunlight_at(point) * exp(-0.6 * absorption * sunward_length);
    let arriving = sun + 0.6 * sky_irradiance(vec3f(0.0, 1.0, 0.0)) + 0.25 * glow_light_at(point).color;
    add_light(tracer, arriving * scattering / (extinction + TINY) * (1.0 - transmittance));
    (*tracer).path.weight *= transmittance;
}

// Notes the reflection off a surface if the path has none yet, and otherwise takes the sky's.
fn add_reflection(tracer: ptr<function, Tracer>, normal: vec3f, share: vec3f, roughness: f32) {
    var reflected = (*tracer).path;
    reflected.ray.direction = reflect(reflected.ray.direction, normal);
    reflected.weight *= share;
    reflected.is_straight = false;
    reflected.roughness = roughness;
    if (*tracer).may_reflect {
        (*tracer).reflection = reflected;
        (*tracer).may_reflect = false;
    } else if !reflected.is_in_water {
        add_light(tracer, share * reflected_sky(reflected.ray.direction, roughness));
    }
}

// Takes the path through a smooth interface. Returns whether it came out on the other side.
fn refract_path(tracer: ptr<function, Tracer>, normal: vec3f, ratio: f32, roughness: f32) -> bool {
    let ray = (*tracer).path.ray;
    let bent = refraction_at(ray.direction, normal, ratio);
    if ratio < 1.0 {
        let head_on = (1.0 - ratio) / (1.0 + ratio);
        let highlight = sun_highlight(bent.normal, -ray.direction, roughness, vec3f(head_on * head_on));
        add_light(tracer, highlight * coarse_sunlight_at(ray.origin));
        add_reflection(tracer, bent.normal, vec3f(bent.reflectance), 0.0);
    }
    (*tracer).path.ray.direction = bent.direction;
    (*tracer).path.weight *= 1.0 - bent.reflectance;
    (*tracer).path.is_straight = false;
    return !bent.is_total_reflection;
}

// A container is a thin pane, which reflects and tints but bends nothing.
fn cross_pane(tracer: ptr<function, Tracer>, finish: Finish) {
    let ray = (*tracer).path.ray;
    let normal = faceForward(finish.normal, ray.direction, finish.normal);
    let cosine = -dot(normal, ray.direction);
    // It has two faces.
    let head_on = vec3f(2.0 * DIELECTRIC_REFLECTANCE);
    let reflectance = 0.8 * fresnel(head_on, cosine);
    let highlight = sun_highlight(normal, -ray.direction, 0.12, head_on);
    let sky = reflected_sky(reflect(ray.direction, normal), 0.05);
    add_light(tracer, reflectance * sky + highlight * coarse_sunlight_at(ray.origin));
    let tint = finish.albedo / max(largest(finish.albedo), 1e-4);
    let thickness = 0.04 / max(cosine, 0.08);
    (*tracer).path.weight *= (1.0 - reflectance) * pow(tint + 1e-4, vec3f(thickness));
}

// Lights a collider where the path has come to it. `in_water` is the transmittance of the liquid
// that the path crossed last.
fn shade_collider(tracer: ptr<function, Tracer>, index: u32, dry: Finish, in_water: vec3f) {
    let ray = (*tracer).path.ray;
    let material = light.materials[index];
    var finish = dry;
    if HAS_WATER {
        // What the liquid has all but touched is darker and glossier.
        let wetness = smoothstep(-LEVEL_BAND + 0.1, -LEVEL_BAND + 1.2, water_level(ray.origin));
        finish.albedo *= 1.0 - 0.45 * wetness * saturate(2.0 * finish.roughness - 0.6);
        finish.roughness = mix(finish.roughness, 0.25, wetness * f32(finish.roughness > 0.25));
    }
    let pixel_width = pixel_width_at(ray, 0.0);
    let outward = shape_surface(colliders[index], ray.origin).normal;
    let lift = (2.0 * pixel_width + colliders[index].voxel) * outward;
    var mirror = 1.0 - smoothstep(MIRROR_ROUGHNESS.x, MIRROR_ROUGHNESS.y, dry.roughness);
    mirror *= f32((*tracer).may_reflect && material.glass == 0.0);
    // What is seen in or through something else takes the colliders' shadows from the volume.
    let is_exact = (*tracer).path.is_straight || light.has_smoke == 0u;
    let illumination = Illumination(
        sunlight_at(Receiver(ray.origin, pixel_width, index, lift), is_exact),
        collider_occlusion(ray.origin, finish.normal, index) * sqrt(in_water),
        select(1.0 - mirror, 0.0, (*tracer).path.is_in_water),
    );
    add_light(tracer, (1.0 - material.glass) * shade(ray.origin, -ray.direction, finish, illumination));
    if mirror > 0.0 {
        (*tracer).path.ray.origin += lift;
        let share = mirror * reflectance_of(finish, -ray.direction);
        add_reflection(tracer, finish.normal, share, finish.roughness);
    }
}

// The share of a surface that is lost in the haze. A plane also fades with its distance from the
// stage: soon into a background, and at the horizon into a sky.
fn fading_of(point: vec3f, along: f32, is_plane: bool) -> f32 {
    let away = distance(point, light.stage_centre) / max(view.distance, 1.3 * light.stage_radius);
    let plane_fade = select(4.0 * log(1.0 + 0.45 * away * away), away * away / 250.0, light.shows_sky != 0u);
    return 1.0 - haze_transmittance(along) * exp(-plane_fade * f32(is_plane));
}

fn add_bounds_edges(tracer: ptr<function, Tracer>, ray: Ray, nearest: f32) {
    let sides = cross_box(ray, view.bounds_min, view.bounds_max);
    if sides.entry < sides.exit {
        let places = vec2f(sides.entry, sides.exit);
        let coverage = vec2f(
            0.5 * edge_coverage(point_on(ray, places.x), places.x),
            edge_coverage(point_on(ray, places.y), places.y),
        );
        let is_seen = vec2f(places > vec2f(0.0)) * vec2f(0.995 * places < vec2f(nearest));
        let opacity = saturate(0.5 * dot(coverage, is_seen));
        (*tracer).color = mix((*tracer).color, vec4f(2.0 * EDGE_COLOR, 1.0), opacity);
    }
}

@compute @workgroup_size(8, 8)
fn trace_pixels(thread: Thread) {
    let pixel = vec2i(thread.global.xy);
    if any(thread.global.xy >= view.size) {
        return;
    }
    let eye_ray = camera_ray(pixel);
    let depth_per_metre = dot(eye_ray.direction, view.world_from_view[2].xyz);
    var tracer: Tracer;
    tracer.path = Path(eye_ray, vec3f(1.0), false, NO_COLLIDER, true, 0.0);
    tracer.may_reflect = true;
    tracer.color = vec4f(0.0, 0.0, 0.0, 1.0);
    if HAS_WATER {
        let start = point_on(eye_ray, eye_ray.start);
        let is_within = all(start > light.water_min) && all(start < light.water_max);
        tracer.path.is_in_water = is_within && water_at(start).x > 0.0;
    }
    var nearest_opaque = FAR;
    var water_span = vec2f(FAR, 0.0);
    var is_reflection = false;

    for (var segment = 0; segment < MAX_SEGMENTS; segment++) {
        let path = tracer.path;
        var crossing = WaterCrossing(FAR, vec3f(0.0), vec3f(0.0));
        if HAS_WATER {
            crossing = march_water(path.ray, path.is_in_water);
        }
        // The camera's ray also finds the depth of what lies behind the liquid.
        let limit = select(crossing.along, FAR, segment == 0);
        let hits = trace_colliders(path.ray, limit, path.glass);
        var hit = hits.opaque;
        if hits.clear.along < hit.along {
            hit = hits.clear;
        }
        let solid = trace_solids(path, pixel, min(limit, hits.opaque.along));
        let along = min(min(hit.along, solid.along), crossing.along);
        if segment == 0 {
            nearest_opaque = min(hits.opaque.along, solid.along);
        }
        if HAS_WATER && path.is_in_water && along < FAR {
            cross_water(&tracer, along, crossing.absorption);
            if !is_reflection {
                water_span = vec2f(min(water_span.x, path.ray.travelled), water_span.y + along);
            }
        }

        let meets_collider = along == hit.along && along < FAR;
        let is_plane = meets_collider && colliders[hit.collider].kind == COLLIDER_PLANE;
        var faded = select(fading_of(point_on(path.ray, along), along, is_plane), 0.0, path.is_in_water);
        // A rough surface's reflections blur into the sky's with distance.
        faded = 1.0 - (1.0 - faded) * exp(-12.0 * path.roughness * along / light.stage_radius);
        faded = select(faded, 1.0, along == FAR || segment == MAX_SEGMENTS - 1);
        add_backdrop(&tracer, faded);
        tracer.path.weight *= 1.0 - faded;
        tracer.path.ray = Ray(point_on(path.ray, along), path.ray.direction, 0.0, path.ray.travelled + along);

        if faded == 1.0 {
            tracer.path.weight = vec3f(0.0);
        } else if along == solid.along {
            add_light(&tracer, textureLoad(solids, solid.pixel, 0).rgb);
            tracer.path.weight = vec3f(0.0);
        } else {
            var normal: vec3f;
            var ratio = select(1.0 / light.ior, light.ior, path.is_in_water);
            var is_interface = true;
            if meets_collider {
                let finish = collider_finish(hit.collider, path.ray, along);
                let is_leaving = path.glass == hit.collider;
                let outside = select(1.0, light.ior, path.is_in_water);
                normal = select(finish.normal, -finish.normal, is_leaving);
                ratio = select(outside / GLASS_IOR, GLASS_IOR / outside, is_leaving);
                if colliders[hit.collider].mode == COLLIDER_MODE_CONTAINER {
                    cross_pane(&tracer, finish);
                    is_interface = false;
                } else if is_leaving {
                    // Its colour is what comes through its own width.
                    let widths = 0.5 * along / light.materials[hit.collider].bounding_radius;
                    tracer.path.weight *= pow(finish.albedo + 1e-4, vec3f(widths));
                } else {
                    shade_collider(&tracer, hit.collider, finish, exp(-crossing.absorption * along));
                    tracer.path.weight *= light.materials[hit.collider].glass;
                    is_interface = light.materials[hit.collider].glass > 0.0;
                }
            } else if HAS_WATER {
                let outward = water_normal(path.ray, crossing, path.is_straight);
                normal = select(outward, -outward, path.is_in_water);
            }
            if is_interface && refract_path(&tracer, normal, ratio, WATER_ROUGHNESS) {
                if meets_collider {
                    tracer.path.glass = select(hit.collider, NO_COLLIDER, path.glass == hit.collider);
                } else {
                    tracer.path.is_in_water = !path.is_in_water;
                }
            }
        }

        let is_spent = largest(tracer.path.weight) < LEAST_WEIGHT;
        if is_spent || (segment == MAX_REFRACTED_SEGMENTS && !is_reflection) {
            add_backdrop(&tracer, f32(!is_spent));
            if is_reflection || largest(tracer.reflection.weight) < LEAST_WEIGHT {
                break;
            }
            tracer.path = tracer.reflection;
            is_reflection = true;
        }
    }

    if light.draws_edges != 0u {
        add_bounds_edges(&tracer, eye_ray, min(nearest_opaque, water_span.x + light.water_cell));
    }
    depths[pixel_index(pixel)] = select(FAR, nearest_opaque * depth_per_metre, nearest_opaque < FAR);
    if HAS_WATER {
        let front = water_span.x * depth_per_metre;
        water_depths[pixel_index(pixel)] = pack_water_depths(front, front + water_span.y);
    }
    textureStore(traced, pixel, min(tracer.color, vec4f(LARGEST_HALF)));
}
