// Spheres and darts, rasterised in compute. One pass finds each pixel's nearest depth, a second
// lets the particle at that depth leave its colour and normal, for the scene's light to shade.
#include render/appearance

struct RasterConstants {
    // The chunk's length, and the id of its first slot.
    count: u32,
    first_id: u32,
    // Two to this power of threads share each particle's columns of pixels.
    lane_bits: u32,
    // In pixels.
    max_radius: f32,
    is_dart: u32,
    // 0 in the depth pass. Both passes are one kernel, so that they find the very same depths.
    writes_surfaces: u32,
    // Whether a sphere whose centre lies behind a wall is kept from bulging through it.
    keeps_behind_walls: u32,
    // How many grains a particle is drawn as, and their radius as a part of its own.
    specks: u32,
    speck_size: f32,
}

// Half a pixel's diagonal, so that a particle always covers some pixel's centre.
const MIN_PIXEL_RADIUS = 0.71;
// In radii, how far a slanting wall may recede across a sphere.
const WALL_REACH = 4.0;
// In radii. Neighbours' specks mingle, so that no particle shows as a clump.
const SPECK_SPREAD = 1.6;
const MAX_SPECK_LAG = 12.0;
// In seconds.
const SPECK_SCATTER_TIME = 0.04;

var<immediate> raster_constants: RasterConstants;
// Depths, as bits, which order as the numbers do.
var<storage, read_write> nearest: array<atomic<u32>>;
var<storage> wall_depths: array<f32>;
// A colour and a normal, which is never 0, where a particle of the system is the nearest surface.
var<storage, read_write> surfaces: array<atomic<u32>>;
// Two half floats: the pixels that it moves while the shutter is open. Only a streak needs them.
var<storage, read_write> motions: array<atomic<u32>>;
var<storage, read_write> shadow_heights: array<atomic<u32>>;
// The first two, once they are complete.
var<storage> solid_depths: array<f32>;
var<storage> solid_surfaces: array<u32>;
var shaded: texture_storage_2d<rgba16float, write>;

// One of the finer grains that stand for a particle. A few are much darker, as in real sand.
fn speck_of(whole: Appearance, velocity: vec3f, id: u32, number: u32) -> Appearance {
    var random = random_for(0u, id, number);
    var speck = whole;
    // In flight they scatter, most of all along their way.
    let way = SPECK_SCATTER_TIME * velocity;
    let spread = SPECK_SPREAD * whole.radius + min(0.15 * length(way), whole.radius);
    let lag = way * min(MAX_SPECK_LAG * whole.radius / (length(way) + TINY), 1.0);
    speck.position += spread * next_in_ball(&random) + (next_unit(&random) - 0.5) * lag;
    speck.radius *= raster_constants.speck_size;
    let shade = next_unit(&random);
    speck.color = saturate(whole.color * select(0.85 + 0.25 * shade, 0.5, shade < 0.03));
    return speck;
}

@compute @workgroup_size(GROUP)
fn rasterise(thread: Thread) {
    let constants = raster_constants;
    let grain = thread_index(thread) >> constants.lane_bits;
    let slot = grain / constants.specks;
    let lanes = 1 << constants.lane_bits;
    if slot >= constants.count || !is_alive(load(slot)) {
        return;
    }
    let particle = load(slot);
    let id = id_of(slot, constants.first_id);
    var seen = appearance(particle, id, slot);
    if constants.specks > 1u {
        seen = speck_of(seen, particle.velocity, id, grain % constants.specks);
    }
    let at = to_view(seen.position);
    if at.z < near_plane() + 2.0 * seen.radius {
        return;
    }
    let centre = to_pixel(at);
    let radius = clamp(seen.radius * view.focal / at.z, MIN_PIXEL_RADIUS, constants.max_radius);
    let is_dart = constants.is_dart != 0u;
    let heading = (view.view_from_world * vec4f(unit_or_zero(particle.velocity), 0.0)).xy;
    let forward = select(vec2f(1.0, 0.0), normalize(heading), length(heading) > 1e-4);
    // A dart that flies towards the camera looks shorter.
    let half_length = max(length(heading), 0.4);
    // Six bits a channel, with a gamma of 2. The normal takes seven bits an axis above them.
    let color = dot(vec3u(sqrt(seen.color) * vec3f(63.0) + 0.5), vec3u(1u, 1u << 6u, 1u << 12u));
    let low = vec2i(clamp(centre - radius, vec2f(0.0), vec2f(view.size)));
    let high = vec2i(clamp(centre + radius + 1.0, vec2f(0.0), vec2f(view.size)));
    let tail = to_view(seen.position - look.streak * particle.velocity);
    let motion = centre - to_pixel(vec3f(tail.xy, max(tail.z, near_plane())));
    // A wall that is nearer than this hides it.
    var wall_limit = 0.0;
    if constants.keeps_behind_walls != 0u && wall_depths[pixel_index(vec2i(centre))] < at.z {
        wall_limit = at.z + WALL_REACH * seen.radius;
    }
    for (var y = low.y; y < high.y; y++) {
        for (var x = low.x + i32(thread.local) % lanes; x < high.x; x += lanes) {
            var slope = (vec2f(vec2i(x, y)) + 0.5 - centre) / radius;
            var covered = dot(slope, slope) < 1.0;
            if is_dart {
                let along = dot(slope, forward) / half_length;
                let aside = slope.y * forward.x - slope.x * forward.y;
                // An arrowhead with a notched tail, folded along its spine.
                const WING_SLOPE = 0.45;
                let tail = -1.0 + 0.6 * (0.45 - abs(aside));
                let half_width = 0.24 * (1.0 - along) + 0.35 / radius;
                covered = covered && along > tail && abs(aside) < half_width;
                slope = vec2f(-forward.y, forward.x) * select(-WING_SLOPE, WING_SLOPE, aside > 0.0);
            }
            let pixel = u32(y) * view.size.x + u32(x);
            let depth = bitcast<u32>(at.z - seen.radius * sqrt(max(1.0 - dot(slope, slope), 0.0)));
            if !covered || (wall_limit > 0.0 && wall_depths[pixel] < wall_limit) {
                continue;
            }
            if constants.writes_surfaces == 0u {
                atomicMin(&nearest[pixel], depth);
            } else if atomicLoad(&nearest[pixel]) == depth {
                let normal = vec2u(slope * 63.0 + 64.0);
                atomicMax(&surfaces[pixel], color | (normal.x << 18u) | (normal.y << 25u));
                if look.streak > 0.0 {
                    let bounded = clamp(motion, vec2f(-LARGEST_HALF), vec2f(LARGEST_HALF));
                    atomicMax(&motions[pixel], pack2x16float(bounded));
                }
            }
        }
    }
}

// Screen-space ambient occlusion: the share of the sky that a point sees, from the depths around
// it. `amount` is the look's `occlusion`.
fn ambient_occlusion(pixel: vec2i, solid: Solid, particle_radius: f32, amount: f32) -> f32 {
    const TAP_COUNT = 12.0;
    // Keeps a flat surface from occluding itself.
    const COSINE_BIAS = 0.1;
    const STRENGTH = 2.2;
    let at = solid.at;
    let radius = 5.0 * particle_radius;
    let pixel_radius = clamp(radius * view.focal / at.z, 2.0, 80.0);
    let rotation = TAU * fract(dot(vec2f(pixel), R2_STEPS.yx));
    var occluded = 0.0;
    for (var tap = 0.5; tap < TAP_COUNT; tap += 1.0) {
        let angle = rotation + TAU * GOLDEN * tap;
        let spiral = pixel_radius * sqrt(tap / TAP_COUNT) * vec2f(cos(angle), sin(angle));
        let other = pixel + vec2i(round(spiral));
        let depth = min(solid_depths[pixel_index(other)], 2.0 * at.z);
        let offset = from_pixel(vec2f(other) + 0.5, depth) - at;
        let elevation = saturate(dot(unit_or_zero(offset), solid.view_normal) - COSINE_BIAS);
        let falloff = saturate(2.0 - length(offset) / radius);
        occluded += elevation * falloff;
    }
    return saturate(1.0 - amount * STRENGTH * occluded / TAP_COUNT);
}

// What `rasterise` has left in a pixel.
struct Solid {
    // In view space.
    at: vec3f,
    view_normal: vec3f,
    albedo: vec3f,
}

fn solid_at(pixel: vec2i) -> Solid {
    let index = pixel_index(pixel);
    let packed = vec4u(solid_surfaces[index]);
    let sqrt_albedo = vec3f((packed.xyz >> vec3u(0u, 6u, 12u)) & vec3u(63u)) / 63.0;
    let slope = (vec2f((packed.xy >> vec2u(18u, 25u)) & vec2u(127u)) - 63.5) / 63.0;
    return Solid(
        from_pixel(vec2f(pixel) + 0.5, solid_depths[index]),
        normalize(vec3f(slope, -sqrt(max(1.0 - dot(slope, slope), 0.01)))),
        sqrt_albedo * sqrt_albedo,
    );
}
