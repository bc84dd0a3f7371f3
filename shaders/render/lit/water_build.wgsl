// Turns the liquids' particles into a level set.
//
// A wide blur of their density gives a calm surface with no trace of them, but loses whatever is
// thin. So wherever a narrow blur has more liquid than a flat surface would explain, the excess is
// added back, which makes sheets, crests and tendrils. Every step is continuous in the particles'
// positions, so nothing pops.
#include render/appearance
#include render/lit/colliders
#include render/lit/water_field

// A coarse cell is two cells wide, and a block four coarse cells.
const BLOCK_WIDTH = 8u;
// The count of a full cell. `render::lit::water` has the same number.
const FULL_COUNT = 4096.0;
// Blocks look this many blocks each way for liquid.
const BLOCK_REACH = 3;

// The level's slope against the wide density, which makes it a distance in cells.
const WIDE_SLOPE = 6.3;
// Below this wide density there are too few particles to make a surface.
const LEAST_WIDE_DENSITY = 0.006;
// Above this one, the narrow density has nothing to add.
const BULK_DENSITY = 0.7;
// A drop of a few particles would be a bead, so it is left to be spray. Between these it fades in.
const DROP_DENSITIES = vec2f(0.015, 0.07);
// The narrow density that counts as noise in the air, and what a flat surface adds to that.
const NOISE_IN_AIR = 0.07;
const NOISE_AT_SURFACE = 0.2;
const THIN_SLOPE = 24.0;
// The narrow density at the surface of a sheet, and the slope of the level there.
const SHEET_DENSITY = 0.18;
const NARROW_SLOPE = 4.0;
// In cells.
const MENISCUS_HEIGHT = 0.6;
const MENISCUS_WIDTH = 1.2;

struct SplatConstants {
    // The chunk's length, and the id of its first slot.
    count: u32,
    first_id: u32,
    // What one particle adds to the cells round it.
    counts: f32,
    // Its `murk`, as a part of the murkiest liquid's.
    murk: f32,
}

struct BlurConstants {
    axis: vec3i,
}

var<immediate> splat_constants: SplatConstants;
var<immediate> blur_constants: BlurConstants;
var<storage, read_write> cell_sums: array<atomic<u32>>;
// For each coarse cell, one of its particles' absorption in three bytes, under a random rank.
var<storage, read_write> dye_votes: array<atomic<u32>>;
// Those two, once they are complete.
var<storage> cell_counts: array<u32>;
var<storage> dyes: array<u32>;
// Whether each block holds a particle, and then how many blocks away the nearest such is.
var<storage, read_write> block_flags: array<u32>;
var<storage, read_write> block_distances: array<u32>;
// Two coarse grids, one above the other in z. The first has the absorption times the density, and
// the density. The second has the share of each cell that is free of walls.
var coarse: texture_3d<f32>;
var written: texture_storage_3d<rgba16float, write>;

fn index_in(cell: vec3u, size: vec3u) -> u32 {
    return (cell.z * size.y + cell.y) * size.x + cell.x;
}

fn centre_of(cell: vec3u, size: vec3u) -> vec3f {
    return mix(light.water_min, light.water_max, (vec3f(cell) + 0.5) / vec3f(size));
}

// The liquid is as if mirrored in the sides of its volume, so that it does not thin towards them.
fn mirrored(cell: vec3i, size: vec3u) -> vec3u {
    let last = vec3i(size) - 1;
    return vec3u(clamp(min(max(cell, -1 - cell), 2 * last + 1 - cell), vec3i(0), last));
}

@compute @workgroup_size(GROUP)
fn splat_liquid(thread: Thread) {
    let constants = splat_constants;
    let slot = thread_index(thread);
    if slot >= constants.count || !is_alive(load(slot)) {
        return;
    }
    let id = id_of(slot, constants.first_id);
    let seen = appearance(load(slot), id, slot);
    let place = to_water_space(seen.position) * vec3f(light.water_cells);
    let size = light.water_cells;
    // Between steps a particle is carried a little way through the walls.
    if !(all(place > vec3f(-2.0)) && all(place < vec3f(size) + 2.0)) {
        return;
    }
    let first = vec3i(floor(place - 0.5));
    let part = fract(place - 0.5);
    let dither = to_unit(hash(id));
    for (var number = 0u; number < 8u; number++) {
        let corner = (vec3u(number) >> vec3u(0u, 1u, 2u)) & vec3u(1u);
        let weights = select(1.0 - part, part, corner == vec3u(1u));
        let counts = u32(constants.counts * weights.x * weights.y * weights.z + dither);
        atomicAdd(&cell_sums[index_in(mirrored(first + vec3i(corner), size), size)], counts);
    }
    let per_murk = -log(clamp(seen.color, vec3f(0.02), vec3f(0.9)));
    let absorption = constants.murk * per_murk / MAX_ABSORPTION_PER_MURK;
    let vote = pack4x8unorm(vec4f(sqrt(absorption), max(dither, 0.01)));
    atomicMax(&dye_votes[index_in(mirrored(first, size) / 2u, size / 2u)], vote);
}

// In cells, negative beyond the wall.
struct Walls {
    to_solid: f32,
    // Of the container that the point is most nearly in. FAR if none is near, since a liquid may be
    // outside them all.
    to_container: f32,
}

fn walls_at(world: vec3f) -> Walls {
    // In cells. The blur spreads a liquid no further than this through a wall.
    const CONTAINER_REACH = 4.0;
    var walls = Walls(FAR, -FAR);
    for (var index = 0u; index < light.collider_count; index++) {
        let shape = colliders[index];
        let material = light.materials[index];
        let reach = material.bounding_radius + CONTAINER_REACH * light.water_cell;
        let is_near = shape.kind == COLLIDER_PLANE || distance(world, shape.position) < reach;
        if is_near && material.stops_liquid != 0u {
            let cells = collider_surface(shape, world).distance / light.water_cell;
            if shape.mode == COLLIDER_MODE_CONTAINER {
                walls.to_container = max(walls.to_container, cells);
            } else {
                walls.to_solid = min(walls.to_solid, cells);
            }
        }
    }
    walls.to_container = select(walls.to_container, FAR, walls.to_container < -CONTAINER_REACH);
    return walls;
}

@compute @workgroup_size(16, 8)
fn coarsen(thread: Thread) {
    let size = light.water_cells / 2u;
    let cell = dispatched_cell(thread, size);
    if any(cell >= size) {
        return;
    }
    var density = 0.0;
    var dye = dyes[index_in(cell, size)];
    for (var number = 0u; number < 8u; number++) {
        let corner = (vec3u(number) >> vec3u(0u, 1u, 2u)) & vec3u(1u);
        density += f32(cell_counts[index_in(2u * cell + corner, light.water_cells)]);
        // A particle votes in the lowest cell that it touches.
        if dye == 0u {
            dye = dyes[index_in(max(cell, corner) - corner, size)];
        }
    }
    density = min(density / (8.0 * FULL_COUNT), 4.0);
    if density > 0.0 {
        let block_count = (light.water_cells + BLOCK_WIDTH - 1u) / BLOCK_WIDTH;
        block_flags[index_in(2u * cell / BLOCK_WIDTH, block_count)] = 1u;
    }
    let root = unpack4x8unorm(dye).rgb;
    textureStore(written, cell, density * vec4f(root * root, 1.0));

    let world = centre_of(cell, size);
    let walls = walls_at(world);
    let free = saturate(0.5 + 0.5 * min(walls.to_solid, walls.to_container));
    textureStore(written, cell + vec3u(0u, 0u, size.z), vec4f(free));
}

// One axis of a Gaussian over both coarse grids.
@compute @workgroup_size(16, 8)
fn blur_coarse(thread: Thread) {
    const WEIGHTS = array(0.383, 0.242, 0.061, 0.0055);
    let size = light.water_cells / 2u;
    let place = dispatched_cell(thread, size);
    if place.x >= size.x || place.z >= 2u * size.z {
        return;
    }
    let grid = vec3u(0u, 0u, place.z / size.z * size.z);
    var sum = vec4f(0.0);
    for (var tap = -3; tap <= 3; tap++) {
        let other = mirrored(vec3i(place - grid) + tap * blur_constants.axis, size);
        sum += WEIGHTS[abs(tap)] * textureLoad(coarse, other + grid, 0);
    }
    textureStore(written, place, sum);
}

@compute @workgroup_size(16, 8)
fn measure_blocks(thread: Thread) {
    let size = (light.water_cells + BLOCK_WIDTH - 1u) / BLOCK_WIDTH;
    let block = dispatched_cell(thread, size);
    if any(block >= size) {
        return;
    }
    let low = max(vec3i(block) - BLOCK_REACH, vec3i(0));
    let high = min(vec3i(block) + BLOCK_REACH, vec3i(size) - 1);
    var nearest = BLOCK_REACH + 1;
    for (var z = low.z; z <= high.z; z++) {
        for (var y = low.y; y <= high.y; y++) {
            for (var x = low.x; x <= high.x; x++) {
                let offset = abs(vec3i(x, y, z) - vec3i(block));
                let is_empty = block_flags[index_in(vec3u(vec3i(x, y, z)), size)] == 0u;
                let away = max(offset.x, max(offset.y, offset.z));
                nearest = select(min(nearest, away), nearest, is_empty);
            }
        }
    }
    block_distances[index_in(block, size)] = u32(nearest);
}

// The density under a binomial filter three cells wide.
fn narrow_density(cell: vec3u) -> f32 {
    var sum = 0.0;
    for (var number = 0; number < 27; number++) {
        let offset = vec3i(number, number / 3, number / 9) % 3 - 1;
        let weights = 2.0 - vec3f(abs(offset));
        let other = mirrored(vec3i(cell) + offset, light.water_cells);
        let count = cell_counts[index_in(other, light.water_cells)];
        sum += weights.x * weights.y * weights.z * f32(count);
    }
    return sum / (64.0 * FULL_COUNT);
}

// Raises the level that the wide density gives, where the narrow one has more liquid than that
// explains.
fn with_thin_parts(level: f32, wide: f32, narrow: f32) -> f32 {
    let noise = NOISE_IN_AIR + NOISE_AT_SURFACE * smoothstep(0.05, 0.5, wide);
    let explained = smoothstep(0.25, BULK_DENSITY, wide);
    let excess = max(narrow - explained - noise, 0.0);
    // It sets in gently, so that it leaves no crease.
    let thin = THIN_SLOPE * excess * excess / (excess + 0.05);
    let is_large_enough = smoothstep(DROP_DENSITIES.x, DROP_DENSITIES.y, wide);
    // A thick edge is filled out to where the narrow density is a half, and no further.
    let threshold = mix(SHEET_DENSITY, 0.5, smoothstep(0.1, 0.3, wide));
    return max(level, min(level + thin * is_large_enough, NARROW_SLOPE * (narrow - threshold)));
}

@compute @workgroup_size(16, 8)
fn build_level_set(thread: Thread) {
    let size = light.water_cells;
    let cell = dispatched_cell(thread, size);
    if any(cell >= size) {
        return;
    }
    let block_count = (size + BLOCK_WIDTH - 1u) / BLOCK_WIDTH;
    let blocks_away = block_distances[index_in(cell / BLOCK_WIDTH, block_count)];
    if blocks_away > 1u {
        let free_cells = f32((blocks_away - 1u) * BLOCK_WIDTH) - 2.0;
        textureStore(written, cell, vec4f(-LEVEL_BAND - free_cells, 0.0, 0.0, 0.0));
        return;
    }
    let place = clamp(vec3f(cell) + 0.5, vec3f(1.0), vec3f(size) - 1.0) / vec3f(size);
    let first = vec3f(place.xy, 0.5 * place.z);
    let blurred = textureSampleLevel(coarse, linear, first, 0.0);
    let free = textureSampleLevel(coarse, linear, first + vec3f(0.0, 0.0, 0.5), 0.0).x;
    // Normalised convolution: a wall counts as neither liquid nor air, so the surface meets it
    // flat.
    let wide = blurred.a / max(free, 0.25);

    var level = (min(wide, 1.0) - 0.5) * WIDE_SLOPE;
    if wide > LEAST_WIDE_DENSITY {
        let walls = walls_at(centre_of(cell, size));
        if wide < BULK_DENSITY {
            let free_nearby = clamp(0.5 + 0.42 * min(walls.to_solid, walls.to_container), 0.5, 1.0);
            level = with_thin_parts(level, wide, min(narrow_density(cell) / free_nearby, 1.0));
        }
        // A meniscus, without which a floating body would seem to hover.
        let is_near_surface = smoothstep(-2.5, -1.5, level);
        level += is_near_surface * MENISCUS_HEIGHT * exp(-abs(walls.to_solid) / MENISCUS_WIDTH);
        level = min(level, max(walls.to_container + 0.25, -LEVEL_BAND));
    }
    // Far from the surface, on either side, rays may take longer steps.
    level -= 3.0 * (1.0 - smoothstep(0.0, LEAST_WIDE_DENSITY, wide));
    level += 3.0 * smoothstep(0.8, 0.95, wide) * f32(level > 1.5);
    let absorption = light.max_absorption * blurred.rgb / max(blurred.a, 1e-5);
    textureStore(written, cell, vec4f(level, absorption));
}
