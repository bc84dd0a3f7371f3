// Lets glowing particles light their surroundings. A sample of them is gathered into a coarse grid
// of point lights, whose light is then summed in a volume. It casts no shadows.
#include render/appearance
#include render/lit/glow_space

// Along each side of the grid.
const LAMP_CELLS = 16u;
const LAMP_COUNT = LAMP_CELLS * LAMP_CELLS * LAMP_CELLS;
// For each cell: red, green and blue, and the place within it times their sum.
const LAMP_WORDS = 6u;
const LISTING_THREADS = 128u;

struct GatherConstants {
    // The chunk's length, and the id of its first slot.
    count: u32,
    first_id: u32,
    // One particle in this many is sampled, and a white one adds this many counts.
    stride: u32,
    counts: f32,
}

struct Lamp {
    position: vec3f,
    // It is no point, and is no brighter from nearer than this.
    radius: f32,
    intensity: vec3f,
    // In the first lamp, how many there are.
    total: u32,
}

var<immediate> constants: GatherConstants;
var<storage, read_write> lamp_sums: array<atomic<u32>>;
var<storage, read_write> lamps: array<Lamp>;
var written: texture_storage_3d<rgba16float, write>;
var<workgroup> lamps_found: array<u32, LISTING_THREADS>;

@compute @workgroup_size(GROUP)
fn gather_glows(thread: Thread) {
    let slot = thread_index(thread);
    let id = id_of(slot, constants.first_id);
    if slot >= constants.count || hash(id) % constants.stride != 0u || !is_alive(load(slot)) {
        return;
    }
    let seen = appearance(load(slot), id, slot);
    let place = min(to_glow_space(seen.position), vec3f(0.9999)) * f32(LAMP_CELLS);
    let first = LAMP_WORDS * dot(vec3u(place), vec3u(1u, LAMP_CELLS, LAMP_CELLS * LAMP_CELLS));
    let counts = vec3u(constants.counts * seen.opacity * seen.color + 0.5);
    let moment = vec3u(f32(counts.r + counts.g + counts.b) * fract(place) + 0.5);
    for (var axis = 0u; axis < 3u; axis++) {
        atomicAdd(&lamp_sums[first + axis], counts[axis]);
        atomicAdd(&lamp_sums[first + 3u + axis], moment[axis]);
    }
}

fn three_sums(first: u32) -> vec3f {
    let sums = &lamp_sums;
    return vec3f(vec3u(
        atomicLoad(&sums[first]),
        atomicLoad(&sums[first + 1u]),
        atomicLoad(&sums[first + 2u]),
    ));
}

// Lists the cells that hold any light, in an order that does not depend on the threads'.
@compute @workgroup_size(LISTING_THREADS)
fn list_lamps(thread: Thread) {
    var found = 0u;
    for (var cell = thread.local; cell < LAMP_COUNT; cell += LISTING_THREADS) {
        found += u32(largest(three_sums(LAMP_WORDS * cell)) > 0.0);
    }
    lamps_found[thread.local] = found;
    workgroupBarrier();
    var next = 0u;
    var total = 0u;
    for (var other = 0u; other < LISTING_THREADS; other++) {
        next += select(0u, lamps_found[other], other < thread.local);
        total += lamps_found[other];
    }
    if total == 0u && thread.local == 0u {
        lamps[0] = Lamp();
    }
    for (var cell = thread.local; cell < LAMP_COUNT; cell += LISTING_THREADS) {
        let counts = three_sums(LAMP_WORDS * cell);
        if largest(counts) > 0.0 {
            let row = cell / LAMP_CELLS;
            let corner = vec3u(cell, row, row / LAMP_CELLS) % LAMP_CELLS;
            let within = three_sums(LAMP_WORDS * cell + 3u) / (counts.r + counts.g + counts.b);
            let position = from_glow_space((vec3f(corner) + within) / f32(LAMP_CELLS));
            let radius = 1.2 * GLOW_SPACE_SCALE * light.scene_radius / f32(LAMP_CELLS);
            lamps[next] = Lamp(position, radius, light.glow_unit * counts, total);
            next++;
        }
    }
}

@compute @workgroup_size(8, 8)
fn sum_glow_light(thread: Thread) {
    let side = textureDimensions(written).x;
    let cell = dispatched_cell(thread, vec3u(side));
    if any(cell >= vec3u(side)) {
        return;
    }
    let world = from_glow_space((vec3f(cell) + 0.5) / f32(side));
    var color = vec3f(0.0);
    var direction = vec4f(0.0, 0.0, 0.0, TINY);
    for (var index = 0u; index < lamps[0].total; index++) {
        let lamp = lamps[index];
        let offset = lamp.position - world;
        let inverse_distance = inverseSqrt(dot(offset, offset) + lamp.radius * lamp.radius);
        let arriving = lamp.intensity * (inverse_distance * inverse_distance / PI);
        color += arriving;
        direction += (arriving.r + arriving.g + arriving.b) * vec4f(offset * inverse_distance, 1.0);
    }
    textureStore(written, cell, vec4f(min(color, vec3f(LARGEST_HALF)), 0.0));
    textureStore(written, cell + vec3u(0u, 0u, side), direction / direction.w);
}
