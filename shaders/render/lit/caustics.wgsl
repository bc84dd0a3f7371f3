// The liquid's shadow and caustics. A photon for each texel of a map across sun space is refracted
// through the liquid, and adds what is left of it to the texel where it lands.
#include render/lit/colliders
#include render/lit/water_march

const MAX_PHOTON_SEGMENTS = 5;
// For each texel: red, green and blue, and the depth at which its own photon met the liquid, or 0.
const PHOTON_WORDS = 4u;
const PHOTON_COUNTS = 1024.0;

struct CausticConstants {
    size: vec2u,
}

var<immediate> constants: CausticConstants;
var<storage, read_write> photon_sums: array<atomic<u32>>;
var<storage> photons: array<vec4u>;
var written: texture_storage_2d<rgba16float, write>;

fn land(world: vec3f, power: vec3f) {
    let place = to_sun_space(world).xy * vec2f(constants.size) - 0.5;
    for (var number = 0u; number < 4u; number++) {
        let corner = vec2u(number & 1u, number >> 1u);
        let texel = floor(place) + vec2f(corner);
        let weights = select(1.0 - fract(place), fract(place), corner == vec2u(1u));
        if all(texel >= vec2f(0.0)) && all(texel < vec2f(constants.size)) {
            let first = PHOTON_WORDS * (u32(texel.y) * constants.size.x + u32(texel.x));
            let counts = vec3u(PHOTON_COUNTS * weights.x * weights.y * power + 0.5);
            atomicAdd(&photon_sums[first], counts.r);
            atomicAdd(&photon_sums[first + 1u], counts.g);
            atomicAdd(&photon_sums[first + 2u], counts.b);
        }
    }
}

@compute @workgroup_size(16, 8)
fn trace_photons(thread: Thread) {
    let texel = thread.global.xy;
    if any(texel >= constants.size) {
        return;
    }
    let origin = from_sun_space(vec3f((vec2f(texel) + 0.5) / vec2f(constants.size), 0.0));
    // It is given a pixel as wide as a texel, so that it leaves out the ripples that it cannot
    // sample.
    let texel_width = light.sun_extent.x / f32(constants.size.x);
    var ray = Ray(origin, -light.to_sun, 0.0, 0.5 * texel_width * view.focal);
    var power = vec3f(1.0);
    var is_inside = false;
    for (var segment = 0; segment < MAX_PHOTON_SEGMENTS; segment++) {
        let crossing = march_water(ray, is_inside);
        // Colliders above the liquid cast their own shadows.
        var landing = FAR;
        if segment > 0 {
            landing = trace_colliders(ray, crossing.along, NO_COLLIDER).opaque.along;
        }
        power *= exp(-crossing.absorption * min(landing, crossing.along));
        if landing < crossing.along {
            land(point_on(ray, landing), power);
            return;
        } else if crossing.along == FAR {
            return;
        }
        let normal = water_normal(ray, crossing, segment == 0) * select(1.0, -1.0, is_inside);
        ray.origin = point_on(ray, crossing.along);
        if segment == 0 {
            let own = PHOTON_WORDS * (texel.y * constants.size.x + texel.x);
            let depth = max(to_sun_space(ray.origin).z, 1e-4);
            atomicStore(&photon_sums[own + 3u], bitcast<u32>(depth));
        }
        let ratio = select(1.0 / light.ior, light.ior, is_inside);
        let bent = refraction_at(ray.direction, normal, ratio);
        ray.direction = bent.direction;
        power *= 1.0 - bent.reflectance;
        is_inside = is_inside == bent.is_total_reflection;
    }
}

// Blurs the photons, and adds the light of those that met no liquid.
@compute @workgroup_size(16, 8)
fn resolve_photons(thread: Thread) {
    const WEIGHTS = array(0.42, 0.24, 0.05);
    if any(thread.global.xy >= constants.size) {
        return;
    }
    var color = vec3f(0.0);
    var entry = vec2f(0.0, TINY);
    for (var number = 0; number < 25; number++) {
        let offset = vec2i(number % 5, number / 5) - 2;
        let last = vec2i(constants.size) - 1;
        let other = vec2u(clamp(vec2i(thread.global.xy) + offset, vec2i(0), last));
        let sums = photons[other.y * constants.size.x + other.x];
        let weight = WEIGHTS[abs(offset.x)] * WEIGHTS[abs(offset.y)];
        color += weight * (vec3f(sums.rgb) / PHOTON_COUNTS + f32(sums.a == 0u));
        entry += weight * vec2f(bitcast<f32>(sums.a), f32(sums.a != 0u));
    }
    textureStore(written, thread.global.xy, vec4f(color, entry.x / entry.y));
}
