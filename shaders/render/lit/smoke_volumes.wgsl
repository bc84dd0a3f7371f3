// Gathers the smoke's extinction in two grids, one along the sun's rays and one along the camera's,
// and sums each along its rays. Integer sums make them independent of the particles' order.
#include render/appearance
#include render/lit/colliders
#include render/lit/froxels
#include render/lit/incident

// No light is left at this optical depth, and half floats still resolve it.
const MAX_OPTICAL_DEPTH = 200.0;
const MAX_BLOCKERS = 4u;

struct ExtinctionConstants {
    // The chunk's length, and the id of its first slot.
    count: u32,
    first_id: u32,
    // One particle's cross-section, in units of `light.area_unit`.
    counts: f32,
    // Whether a particle goes to one cell at random, and not to the eight round it.
    is_dense: u32,
}

var<immediate> constants: ExtinctionConstants;
// The cells in sun space, and then the froxels.
var<storage, read_write> area_sums: array<atomic<u32>>;
var<storage> areas: array<u32>;
var written: texture_storage_3d<rgba16float, write>;

// A cell cannot tell the lit skin of dense smoke from the dark inside, and would give both the
// dark. So for smoke's own shading, each cell's optical depth levels off.
fn resolvable(optical_depth: f32) -> f32 {
    const MOST = 1.8;
    return optical_depth * MOST * inverseSqrt(MOST * MOST + optical_depth * optical_depth);
}

fn first_froxel() -> u32 {
    return light.sun_cells.x * light.sun_cells.y * light.sun_cells.z;
}

// `place` is in cells. What lies before the first slice or past the last one counts in that slice.
fn splat_area(first: u32, size: vec3u, place: vec3f, counts: f32, random: vec4f) {
    let is_dense = constants.is_dense != 0u;
    let corner_place = clamp(place - 0.5, vec3f(-2.0), vec3f(size) + 1.0);
    let part = fract(corner_place);
    for (var number = 0u; number < select(8u, 1u, is_dense); number++) {
        var is_upper = ((vec3u(number) >> vec3u(0u, 1u, 2u)) & vec3u(1u)) == vec3u(1u);
        var weights = select(1.0 - part, part, is_upper);
        if is_dense {
            is_upper = random.xyz < part;
            weights = vec3f(1.0);
        }
        let cell = vec3i(floor(corner_place)) + vec3i(is_upper);
        let slice = u32(clamp(cell.z, 0, i32(size.z) - 1));
        let share = u32(counts * weights.x * weights.y * weights.z + random.w);
        if all(vec2u(cell.xy) < size.xy) && share > 0u {
            let row = slice * size.y + u32(cell.y);
            atomicAdd(&area_sums[first + row * size.x + u32(cell.x)], share);
        }
    }
}

@compute @workgroup_size(GROUP)
fn splat_extinction(thread: Thread) {
    let slot = thread_index(thread);
    if slot >= constants.count || !is_alive(load(slot)) {
        return;
    }
    let particle = load(slot);
    let id = id_of(slot, constants.first_id);
    let position = particle.position + view.lead * particle.velocity;
    let counts = constants.counts * opacity_at(particle, id, age_of(particle, id));
    let random = vec4f(unpack4x8unorm(hash(~id)).xyz, to_unit(hash(id)));
    let sun_place = to_sun_space(position) * vec3f(light.sun_cells);
    splat_area(0u, light.sun_cells, sun_place, counts, random);
    let at = to_view(position);
    if at.z > near_plane() {
        splat_area(first_froxel(), light.froxels, froxel_place(to_pixel(at), at.z), counts, random);
    }
}

@compute @workgroup_size(16, 8)
fn integrate_sun_volume(thread: Thread) {
    let size = light.sun_cells;
    let column = thread.global.xy;
    if any(column >= size.xy) {
        return;
    }
    let cell = light.sun_extent / vec3f(size);

    // The ray starts far back, since a collider need not be in sun space to shade it.
    let lead_in = 8.0 * light.sun_extent.z;
    let front = from_sun_space(vec3f((vec2f(column) + 0.5) / vec2f(size.xy), 0.0));
    let ray = Ray(front + lead_in * light.to_sun, -light.to_sun, 0.0, 0.0);
    let width = cell.x + 0.15 * light.sun_radius * light.scene_radius;
    var blockers: array<Blocker, MAX_BLOCKERS>;
    var found = 0u;
    for (var index = 0u; index < light.collider_count && found < MAX_BLOCKERS; index++) {
        blockers[found] = cone_trace(index, ray, width, 0.0);
        found += u32(blockers[found].opacity > 0.0);
    }

    var optical_depth = 0.0;
    var resolved_depth = 0.0;
    for (var slice = 0u; slice < size.z; slice++) {
        let count = areas[(slice * size.y + column.y) * size.x + column.x];
        let own = min(f32(count) * light.area_unit / (cell.x * cell.y), MAX_OPTICAL_DEPTH);
        optical_depth = min(optical_depth + own, MAX_OPTICAL_DEPTH);
        resolved_depth += resolvable(own);
        var visibility = 1.0;
        for (var index = 0u; index < MAX_BLOCKERS; index++) {
            let behind = f32(slice) + (lead_in - blockers[index].along) / cell.z;
            visibility *= 1.0 - blockers[index].opacity * saturate(behind);
        }
        let texel = vec4f(optical_depth, visibility, resolvable(own), resolved_depth);
        textureStore(written, vec3u(column, slice), texel);
    }
}

@compute @workgroup_size(16, 8)
fn integrate_froxels(thread: Thread) {
    let size = light.froxels;
    let column = thread.global.xy;
    if any(column >= size.xy) {
        return;
    }
    var depths = vec2f(0.0);
    for (var slice = 0u; slice < size.z; slice++) {
        let count = areas[first_froxel() + (slice * size.y + column.y) * size.x + column.x];
        let part = (f32(slice) + 0.5) / f32(size.z);
        let depth = mix(light.froxel_depths.x, light.froxel_depths.y, part);
        let side = light.froxel_width * depth / view.focal;
        let own = min(f32(count) * light.area_unit / (side * side), LARGEST_HALF);
        depths = min(depths + vec2f(own, resolvable(own)), vec2f(LARGEST_HALF));
        textureStore(written, vec3u(column, slice), vec4f(depths, 0.0, 0.0));
    }
}

// A coarse copy of the sun's volume: the sun that reaches each cell, and the extinction per metre.
@compute @workgroup_size(8, 8)
fn coarsen_smoke(thread: Thread) {
    let size = textureDimensions(written);
    let cell = dispatched_cell(thread, size);
    if any(cell >= size) {
        return;
    }
    var sum = vec2f(0.0);
    for (var number = 0u; number < 8u; number++) {
        let corner = vec3f((vec3u(number) >> vec3u(0u, 1u, 2u)) & vec3u(1u));
        let place = (vec3f(cell) + 0.25 + 0.5 * corner) / vec3f(size);
        let texel = textureSampleLevel(sun_volume, linear, place, 0.0);
        sum += vec2f(texel.y * exp(-texel.w), texel.z) / 8.0;
    }
    let slice_depth = light.sun_extent.z / f32(light.sun_cells.z);
    let width = light.sun_extent.x / f32(size.x);
    let extinction = resolvable(sum.y * width / slice_depth) / width;
    textureStore(written, cell, vec4f(sum.x, min(extinction, LARGEST_HALF), 0.0, 0.0));
}

var coarse_smoke: texture_3d<f32>;

// The light that reaches smoke from all sides: the sky's, through the smoke around, and the sun's,
// after that smoke has scattered it once.
@compute @workgroup_size(8, 8)
fn gather_ambient(thread: Thread) {
    const DIRECTIONS = 12.0;
    const STEPS = 6;
    // Light that smoke stops is not all lost, so it reaches further than the extinction says.
    const REACH_GAIN = 0.6;
    const SCATTERED_SHARE = 0.16;
    let size = textureDimensions(written);
    let cell = dispatched_cell(thread, size);
    if any(cell >= size) {
        return;
    }
    let place = (vec3f(cell) + 0.5) / vec3f(size);
    let cell_width = light.sun_extent.x / f32(size.x);
    var sum = vec4f(0.0);
    for (var number = 0.5; number < DIRECTIONS; number += 1.0) {
        // A Fibonacci lattice on the sphere.
        let height = 1.0 - 2.0 * number / DIRECTIONS;
        let angle = TAU * GOLDEN * number;
        let around = sqrt(1.0 - height * height) * vec2f(cos(angle), sin(angle));
        let direction = vec3f(around.x, height, around.y);
        let heading = (light.sun_from_world * vec4f(direction, 0.0)).xyz;
        var transmittance = 1.0;
        var scattered = 0.0;
        var along = 0.4 * cell_width;
        for (var step = 0; step < STEPS; step++) {
            let length = 0.7 * along + 0.4 * cell_width;
            let other = place + (along + 0.5 * length) * heading;
            let texel = textureSampleLevel(coarse_smoke, linear, other, 0.0);
            let passed = exp(-REACH_GAIN * texel.y * length);
            scattered += transmittance * (1.0 - passed) * texel.x;
            transmittance *= passed;
            along += length;
        }
        let sky = transmittance * blurred_sky_at(direction, 0.75);
        sum += vec4f(sky + SCATTERED_SHARE * scattered * light.sun_color, transmittance);
    }
    textureStore(written, cell, min(sum / DIRECTIONS, vec4f(LARGEST_HALF)));
}
