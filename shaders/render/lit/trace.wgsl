// Traces each pixel through the liquid, the glass and the colliders, and lights what it finds.
//
// The inner loop takes a path through the liquid's surfaces, and the outer one does what is needed
// where it meets anything else. So neighbouring pixels shade together, however many sheets of
// liquid each has crossed, and each costly function is compiled once.
#include render/lit/path
#include render/lit/water_depths

// `render::lit::tracer` sets these two for the scene and the device.
const HAS_WATER = true;
const GROUP_SIDE = 8u;
// A path that needs more of either ends in the sky.
const MAX_WATER_SURFACES = 5;
const MAX_COLLIDER_SURFACES = 7;
const GLASS_IOR = 1.5;
// A path that can add less than this is not followed.
const LEAST_WEIGHT = 0.008;
// In the camera's distances, how far a plane reaches into a background, and into a sky.
const POOL_OF_LIGHT = 1.5;
const HORIZON = 16.0;
// At a roughness of 1, a reflection reaches this part of the scene's radius.
const ROUGH_REFLECTION_REACH = 0.083;
const EDGE_COLOR = vec3f(0.2, 0.26, 0.38);

// The solid particles, drawn and shaded already.
var<storage> solid_depths: array<f32>;
var solids: texture_2d<f32>;
// Of the nearest opaque surface.
var<storage, read_write> depths: array<f32>;
var<storage, read_write> water_depths: array<u32>;
var traced: texture_storage_2d<rgba16float, write>;

// Along the camera's ray: the nearest opaque surface, and the start of the liquid.
var<private> nearest_opaque = FAR;
var<private> water_start = FAR;
// How far the refracted path has run in the liquid.
var<private> water_length = 0.0;

struct SolidHit {
    along: f32,
    pixel: vec2i,
}

// Solid particles exist only in the depth buffer, so other rays than the camera's march over that.
fn trace_solids(pixel: vec2i, limit: f32) -> SolidHit {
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
    let length = min(limit, light.scene_radius);
    var before = 0.0;
    for (var step = 1.0; step <= STEPS; step += 1.0) {
        let along = length * step * step / (STEPS * STEPS);
        let at = to_view(point_on(ray, along));
        let other = vec2i(to_pixel(at));
        let behind = at.z - solid_depths[pixel_index(other)];
        let thickness = 2.0 * (along - before + view.caster_radius);
        let is_in_view = at.z > near_plane() && all(vec2u(other) < view.size);
        if is_in_view && behind > 0.0 && behind < thickness {
            return SolidHit(along, other);
        }
        before = along;
    }
    return SolidHit(FAR, pixel);
}

// The share of a surface that is lost in the haze. A plane also fades with its distance from the
// scene's centre: soon into a background, and at the horizon into a sky.
fn fading_of(point: vec3f, along: f32, is_plane: bool) -> f32 {
    let away = distance(point, light.scene_centre) / max(view.distance, 1.3 * light.scene_radius);
    let into_background = pow(1.0 + away * away / (POOL_OF_LIGHT * POOL_OF_LIGHT), -4.0);
    let into_sky = exp(-away * away / (HORIZON * HORIZON));
    let left = select(into_background, into_sky, light.shows_sky != 0u);
    return 1.0 - haze_transmittance(along) * select(1.0, left, is_plane);
}

// Moves the path on, through haze or liquid. At FAR it ends in the backdrop.
fn advance_path(along: f32, absorption: vec3f, is_plane: bool) {
    let ray = path.ray;
    var faded = fading_of(point_on(ray, along), along, is_plane);
    if HAS_WATER && path.is_in_water && along < FAR {
        cross_water(along, absorption);
        faded = 0.0;
        if !path.is_reflection {
            water_start = min(water_start, ray.travelled);
            water_length += along;
        }
    }
    // A rough surface's reflections blur into the sky's with distance.
    let reach = ROUGH_REFLECTION_REACH * light.scene_radius;
    faded = 1.0 - (1.0 - faded) * exp(-path.roughness * along / reach);
    faded = select(faded, 1.0, along == FAR);
    if faded > 0.0 {
        add_backdrop(faded, along < FAR);
    }
    path.weight *= 1.0 - faded;
    path.ray = Ray(point_on(ray, along), ray.direction, 0.0, ray.travelled + along);
}

// The last stretch of a path through the liquid's surfaces.
struct Arrival {
    ray: Ray,
    // It has met no collider if this is FAR.
    hit: Hit,
    // Of the liquid on that stretch.
    transmittance: vec3f,
}

// Follows the path to a collider. It ends there and then if it meets a solid particle, or nothing.
fn follow_path(pixel: vec2i) -> Arrival {
    for (var surfaces = 0; surfaces <= MAX_WATER_SURFACES; surfaces++) {
        let ray = path.ray;
        var crossing = WaterCrossing(FAR, vec3f(0.0), vec3f(0.0));
        if HAS_WATER && path.sees_water {
            crossing = march_water(ray, path.is_in_water);
        }
        // The camera's ray also finds the depth of what lies behind the liquid.
        let is_first = ray.start > 0.0;
        let limit = select(crossing.along, FAR, is_first);
        let hits = trace_colliders(ray, limit, path.glass);
        let solid = trace_solids(pixel, min(limit, hits.opaque.along));
        if is_first {
            nearest_opaque = min(hits.opaque.along, solid.along);
        }
        var hit = hits.opaque;
        if hits.clear.along < hit.along {
            hit = hits.clear;
        }
        let along = min(min(hit.along, solid.along), crossing.along);
        let meets_collider = along == hit.along && along < FAR;
        let is_plane = meets_collider && colliders[hit.collider].kind == COLLIDER_PLANE;
        advance_path(along, crossing.absorption, is_plane);

        if meets_collider {
            return Arrival(ray, hit, exp(-crossing.absorption * along));
        } else if along == solid.along && along < FAR {
            add_light(textureLoad(solids, solid.pixel, 0).rgb);
            path.weight = vec3f(0.0);
        }
        if !HAS_WATER || largest(path.weight) < LEAST_WEIGHT {
            break;
        }
        let outward = water_normal(ray, crossing, path.is_straight);
        let ratio = select(1.0 / light.ior, light.ior, path.is_in_water);
        if refract_path(select(outward, -outward, path.is_in_water), ratio) {
            path.is_in_water = !path.is_in_water;
        }
    }
    return Arrival(path.ray, Hit(FAR, NO_COLLIDER), vec3f(1.0));
}

// Lights an opaque collider, which ends the path, or takes the path on through glass.
fn meet_collider(arrival: Arrival) {
    let index = arrival.hit.collider;
    let material = light.materials[index];
    let surface = collider_surface_point(index, arrival.ray, arrival.hit.along);
    if colliders[index].mode == COLLIDER_MODE_CONTAINER {
        cross_pane(surface);
        return;
    }
    let is_leaving = path.glass == index;
    if is_leaving {
        // Its colour is what comes through its own width.
        let widths = 0.5 * arrival.hit.along / material.bounding_radius;
        path.weight *= pow(surface.albedo + 1e-4, vec3f(widths));
    } else {
        shade_collider(index, surface, arrival.transmittance);
        path.weight *= material.glass;
    }
    if material.glass > 0.0 {
        let outside = select(1.0, light.ior, path.is_in_water);
        let ratio = select(outside / GLASS_IOR, GLASS_IOR / outside, is_leaving);
        if refract_path(select(surface.normal, -surface.normal, is_leaving), ratio) {
            path.glass = select(index, NO_COLLIDER, is_leaving);
        }
    }
}

fn add_bounds_edges(ray: Ray, nearest: f32) {
    let sides = cross_box(ray, view.bounds_min, view.bounds_max);
    if sides.entry < sides.exit {
        let places = vec2f(sides.entry, sides.exit);
        let coverage = vec2f(
            0.5 * edge_coverage(point_on(ray, places.x), places.x),
            edge_coverage(point_on(ray, places.y), places.y),
        );
        let is_seen = vec2f(places > vec2f(0.0)) * vec2f(0.995 * places < vec2f(nearest));
        let opacity = saturate(0.5 * dot(coverage, is_seen));
        gathered = mix(gathered, vec4f(EDGE_COLOR, 1.0), opacity);
    }
}

fn starts_in_water(ray: Ray) -> bool {
    let start = point_on(ray, ray.start);
    let is_within = all(start > light.water_min) && all(start < light.water_max);
    return is_within && water_at(start).x > 0.0;
}

@compute @workgroup_size(GROUP_SIDE, GROUP_SIDE)
fn trace_pixels(thread: Thread) {
    let pixel = vec2i(thread.global.xy);
    if any(thread.global.xy >= view.size) {
        return;
    }
    let eye_ray = camera_ray(pixel);
    gathered = vec4f(0.0, 0.0, 0.0, 1.0);
    path.ray = eye_ray;
    path.weight = vec3f(1.0);
    path.is_in_water = HAS_WATER && starts_in_water(eye_ray);
    path.glass = NO_COLLIDER;
    path.is_straight = true;
    path.sees_water = true;

    for (var surfaces = 1; surfaces <= MAX_COLLIDER_SURFACES; surfaces++) {
        let arrival = follow_path(pixel);
        if arrival.hit.along < FAR {
            meet_collider(arrival);
        }
        // The last surface is kept for the reflection.
        let is_out_of_surfaces = surfaces + i32(!path.is_reflection) >= MAX_COLLIDER_SURFACES;
        let is_spent = largest(path.weight) < LEAST_WEIGHT;
        if is_spent || is_out_of_surfaces || arrival.hit.along == FAR {
            if !is_spent {
                add_backdrop(1.0, false);
            }
            if path.is_reflection || largest(reflection.weight) < LEAST_WEIGHT {
                break;
            }
            path = reflection;
        }
    }

    if light.draws_edges != 0u {
        add_bounds_edges(eye_ray, min(nearest_opaque, water_start + light.water_cell));
    }
    let depth_per_metre = dot(eye_ray.direction, view.world_from_view[2].xyz);
    let index = pixel_index(pixel);
    depths[index] = select(FAR, nearest_opaque * depth_per_metre, nearest_opaque < FAR);
    if HAS_WATER {
        water_depths[index] = pack_water_depths(water_start * depth_per_metre, water_length);
    }
    textureStore(traced, pixel, min(gathered, vec4f(LARGEST_HALF)));
}
