// Solid particles in the scene's light: their shadow map, and their shading.
#include render/lit/shading
#include render/solids

// A texel of the shadow map is this many times as fine as one of the filtered map.
const SHADOW_OVERSAMPLING = 2u;
// In texels.
const MAX_SHADOW_RADIUS = 48.0;

struct LitShadowConstants {
    // The chunk's length, and the id of its first slot.
    count: u32,
    first_id: u32,
    size: vec2u,
    // The share of its disc that a particle covers.
    coverage: f32,
}

struct FilterConstants {
    // The Gaussian's deviation, in the shadow map's texels.
    deviation: f32,
}

// These come from the look, which would be one more uniform buffer than MAX_UNIFORM_BUFFERS allows.
struct ShadeConstants {
    radius: f32,
    occlusion: f32,
    exposure_gain: f32,
    roughness: f32,
    metal: f32,
    // How far a particle's normal gives way to that of the heap that it lies in.
    smoothing: f32,
}

var<immediate> lit_shadow_constants: LitShadowConstants;
var<immediate> filter_constants: FilterConstants;
var<immediate> shade_constants: ShadeConstants;
// For each texel, 2 less the depth in sun space of the nearest particle; 0 where there is none.
var<storage> nearest_casters: array<f32>;

@compute @workgroup_size(GROUP)
fn cast_lit_shadows(thread: Thread) {
    let constants = lit_shadow_constants;
    let slot = thread_index(thread);
    if slot >= constants.count || !is_alive(load(slot)) {
        return;
    }
    let particle = load(slot);
    let id = id_of(slot, constants.first_id);
    let place = to_sun_space(particle.position + view.lead * particle.velocity);
    let size = vec2f(constants.size);
    let radius = radius_of(particle, age_of(particle, id)) * sqrt(constants.coverage);
    let reach = min(radius * size.x / light.sun_extent.x, MAX_SHADOW_RADIUS);
    let centre = place.xy * size;
    let low = vec2i(clamp(centre - reach, vec2f(0.0), size));
    let high = vec2i(clamp(centre + reach + 1.0, vec2f(0.0), size));
    let nearness = bitcast<u32>(2.0 - saturate(place.z));
    for (var y = low.y; y < high.y; y++) {
        for (var x = low.x; x < high.x; x++) {
            if distance(vec2f(vec2i(x, y)) + 0.5, centre) < reach {
                atomicMax(&shadow_heights[u32(y) * constants.size.x + u32(x)], nearness);
            }
        }
    }
}

// The moments of the casters' depths under a Gaussian, which is as wide as the sun is soft.
@compute @workgroup_size(16, 8)
fn filter_shadows(thread: Thread) {
    const TAPS_EACH_WAY = 4;
    let size = textureDimensions(shaded);
    if any(thread.global.xy >= size) {
        return;
    }
    let fine_size = vec2i(SHADOW_OVERSAMPLING * size);
    let centre = (vec2f(thread.global.xy) + 0.5) * f32(SHADOW_OVERSAMPLING);
    let spacing = max(0.5 * filter_constants.deviation, 1.0);
    var sums = vec4f(0.0);
    for (var y = -TAPS_EACH_WAY; y < TAPS_EACH_WAY; y++) {
        for (var x = -TAPS_EACH_WAY; x < TAPS_EACH_WAY; x++) {
            let offset = spacing * (vec2f(vec2i(x, y)) + 0.5);
            let texel = clamp(vec2i(centre + offset), vec2i(0), fine_size - 1);
            let nearness = nearest_casters[texel.y * fine_size.x + texel.x];
            let depth = 2.0 - nearness;
            let deviations = length(offset) / filter_constants.deviation;
            let weight = exp(-0.5 * deviations * deviations);
            sums += weight * vec4f(vec3f(1.0, depth, depth * depth) * f32(nearness > 0.0), 1.0);
        }
    }
    let moments = sums.yz / max(sums.x, TINY);
    let deviation = sqrt(max(moments.y - moments.x * moments.x, 0.0));
    textureStore(shaded, thread.global.xy, sums.x / sums.w * vec4f(1.0, moments.x, deviation, 0.0));
}

// The normal of the plane that best fits the depths a few particles round a pixel, in view space.
// Its length falls to 0 where the particle is alone.
fn heap_normal(pixel: vec2i, at: vec3f) -> vec3f {
    const PAIRS = 10.0;
    let radius = 7.0 * shade_constants.radius;
    let pixel_radius = clamp(radius * view.focal / at.z, 2.0, 80.0);
    let rotation = TAU * fract(dot(vec2f(pixel), R2_STEPS));
    var slope = vec2f(0.0);
    var weight = 0.0;
    for (var pair = 0.5; pair < PAIRS; pair += 1.0) {
        let angle = rotation + PI * GOLDEN * pair;
        let reach = pixel_radius * sqrt(0.2 + 0.8 * pair / PAIRS);
        let offset = round(reach * vec2f(cos(angle), sin(angle)));
        let ahead = solid_depths[pixel_index(pixel + vec2i(offset))] - at.z;
        let back = solid_depths[pixel_index(pixel - vec2i(offset))] - at.z;
        if max(abs(ahead), abs(back)) < 5.0 * radius {
            slope += 0.5 * (ahead - back) * offset;
            weight += 0.5 * dot(offset, offset);
        }
    }
    let gradient = slope / max(weight, TINY) * (view.focal / at.z);
    let normal = normalize(vec3f(gradient, -1.0 - dot(gradient, at.xy / at.z)));
    return normal * saturate(weight / (0.1 * PAIRS * pixel_radius * pixel_radius));
}

@compute @workgroup_size(16, 8)
fn shade_lit_solids(thread: Thread) {
    let constants = shade_constants;
    let pixel = vec2i(thread.global.xy);
    if any(thread.global.xy >= view.size) || solid_surfaces[pixel_index(pixel)] == 0u {
        return;
    }
    var solid = solid_at(pixel);
    if constants.smoothing > 0.0 {
        let heap = constants.smoothing * heap_normal(pixel, solid.at);
        // A speck that is alone, or on the heap's outline, faces the camera instead.
        let towards = heap + (constants.smoothing - length(heap)) * vec3f(0.0, -0.6, -0.8);
        solid.view_normal = normalize(solid.view_normal * (1.0 - constants.smoothing) + towards);
    }
    let world = (view.world_from_view * vec4f(solid.at, 1.0)).xyz;
    let normal = (view.world_from_view * vec4f(solid.view_normal, 0.0)).xyz;
    let ambient = ambient_occlusion(pixel, solid, constants.radius, constants.occlusion);
    // Light that a pale heap passes from grain to grain keeps its creases from going black.
    let bounced = ambient / (1.0 - 0.7 * solid.albedo * (1.0 - ambient));
    let point = world + constants.radius * normal;
    let receiver = Receiver(point, solid.at.z / view.focal, NO_COLLIDER, vec3f(0.0));
    let illumination = Illumination(
        sunlight_at(receiver, true) * mix(bounced, vec3f(1.0), 0.5),
        bounced * collider_occlusion(world, normal, NO_COLLIDER),
        1.0,
    );
    let surface = SurfacePoint(solid.albedo, constants.roughness, normal, constants.metal);
    let color = shade(point, normalize(eye_position() - world), surface, illumination);
    let exposed = min(constants.exposure_gain * color, vec3f(LARGEST_HALF));
    textureStore(shaded, pixel, vec4f(exposed, 1.0));
}
