// Sums the particles' momentum on the faces, and their volume in the cells. The sums are
// fixed-point integers, so the order of the threads cannot matter.
#include sim/solvers/flip/bins
#include sim/solvers/flip/solids

// A weight of 1, and a weight of 1 at the highest speed. They leave room for a cell that is 500
// times overfull, or 16 times and at that speed.
const WEIGHT_UNIT = f32(1u << 19u);
const MOMENTUM_UNIT = f32(1u << 24u);
// A crowd that waits at one point can be far larger.
const WAITING_UNIT = 256.0;
// The sums that follow those of the three axes.
const VOLUME_SUMS = 3u;

// Two words for each cell: a face's momentum and its weight.
var<storage, read_write> x_sums: array<atomic<i32>>;
var<storage, read_write> y_sums: array<atomic<i32>>;
var<storage, read_write> z_sums: array<atomic<i32>>;
// The same for the weights of the living and of the waiting at its centre.
var<storage, read_write> volume_sums: array<atomic<i32>>;

// All the sums of a block would not fit in 16 KiB, so two workgroups share each bin. One takes the
// x and y faces. The other takes the z faces and the volume, and keeps the cells' planes in the
// rest.
const BLOCK_CHANNELS = 4u;
const FIRST_FACE_CHANNEL = 0u;
const SECOND_FACE_CHANNEL = 2u;
const VOLUME_CHANNEL = 2u;
const PLANE_CHANNEL = 3u;
var<workgroup> block_sums: array<atomic<i32>, BLOCK_CHANNELS * BLOCK_CELLS>;

fn read_sums(sums: u32, cell: u32) -> vec2i {
    let at = 2u * cell;
    switch sums {
        case 0u: { return vec2i(atomicLoad(&x_sums[at]), atomicLoad(&x_sums[at + 1u])); }
        case 1u: { return vec2i(atomicLoad(&y_sums[at]), atomicLoad(&y_sums[at + 1u])); }
        case 2u: { return vec2i(atomicLoad(&z_sums[at]), atomicLoad(&z_sums[at + 1u])); }
        default: { return vec2i(atomicLoad(&volume_sums[at]), atomicLoad(&volume_sums[at + 1u])); }
    }
}

@compute @workgroup_size(GROUP)
fn clear_sums(thread: Thread) {
    for (var slot = first_slot(0u, thread); slot < levels[0].end; slot += thread.groups.x) {
        for (var word = thread.local; word < 2u * TILE_CELLS; word += GROUP) {
            let at = 2u * slot * TILE_CELLS + word;
            atomicStore(&x_sums[at], 0);
            atomicStore(&y_sums[at], 0);
            atomicStore(&z_sums[at], 0);
            atomicStore(&volume_sums[at], 0);
        }
    }
}

// A particle as the transfer needs it, with the first cell of its tile.
struct Scattered {
    place: GridPlace,
    velocity: vec3f,
    gradient: mat3x3f,
    origin: vec3i,
}

// Adds the momentum and the weight for the faces of one axis, to a channel and the one after it.
fn scatter_momentum(source: Scattered, axis: u32, channel: u32) {
    let footprint = footprint_of(staggered(source.place, axis), source.origin);
    let own = source.velocity[axis] / grid.max_speed;
    let per_cell = source.gradient[axis] / (grid.max_speed * grid.cells_per_metre);
    for (var corner = 0u; corner < CORNERS; corner++) {
        let weight = corner_weight(footprint, corner);
        let there = own + dot(per_cell, vec3f(corner_step(corner)) - footprint.offset);
        let momentum = weight * clamp(there, -1.0, 1.0);
        let at = channel * BLOCK_CELLS + corner_in_block(footprint, corner);
        atomicAdd(&block_sums[at], i32(round(MOMENTUM_UNIT * momentum)));
        atomicAdd(&block_sums[at + BLOCK_CELLS], i32(round(WEIGHT_UNIT * weight)));
    }
}

// A cell counts only the particles on its own side of a wall, or the dry side of a cup would be
// wet.
fn scatter_volume(footprint: Footprint) {
    for (var corner = 0u; corner < CORNERS; corner++) {
        let at = corner_in_block(footprint, corner);
        var weight = corner_weight(footprint, corner);
        if COLLIDERS > 0u {
            let plane = bitcast<u32>(atomicLoad(&block_sums[PLANE_CHANNEL * BLOCK_CELLS + at]));
            let offset = footprint.offset - vec3f(corner_step(corner));
            weight = select(weight, 0.0, is_hidden(plane, offset));
        }
        atomicAdd(&block_sums[VOLUME_CHANNEL * BLOCK_CELLS + at], i32(round(WEIGHT_UNIT * weight)));
    }
}

// Few particles wait at any time, so they go straight to memory.
fn scatter_waiting(slot: u32, footprint: Footprint) {
    for (var corner = 0u; corner < CORNERS; corner++) {
        let cell = cell_index(slot, footprint.first + corner_step(corner));
        if cell != NO_CELL {
            let weight = i32(round(WAITING_UNIT * corner_weight(footprint, corner)));
            atomicAdd(&volume_sums[2u * cell + 1u], weight);
        }
    }
}

fn begin_block(slot: u32, takes_volume: bool, thread: Thread) {
    for (var at = thread.local; at < BLOCK_CELLS; at += GROUP) {
        for (var channel = 0u; channel < BLOCK_CHANNELS; channel++) {
            atomicStore(&block_sums[channel * BLOCK_CELLS + at], 0);
        }
        if COLLIDERS > 0u && takes_volume {
            let cell = cell_index(slot, unflatten(at, BLOCK_SIZE));
            if cell != NO_CELL {
                let plane = bitcast<i32>(solids[cell].plane);
                atomicStore(&block_sums[PLANE_CHANNEL * BLOCK_CELLS + at], plane);
            }
        }
    }
}

fn end_block(slot: u32, takes_volume: bool, thread: Thread) {
    for (var at = thread.local; at < BLOCK_CELLS; at += GROUP) {
        var sums: vec4i;
        for (var channel = 0u; channel < BLOCK_CHANNELS; channel++) {
            sums[channel] = atomicLoad(&block_sums[channel * BLOCK_CELLS + at]);
        }
        let cell = cell_index(slot, unflatten(at, BLOCK_SIZE));
        if cell == NO_CELL {
            continue;
        }
        if takes_volume && any(sums.xyz != vec3i(0)) {
            atomicAdd(&z_sums[2u * cell], sums.x);
            atomicAdd(&z_sums[2u * cell + 1u], sums.y);
            atomicAdd(&volume_sums[2u * cell], sums.z);
        } else if !takes_volume && any(sums != vec4i(0)) {
            atomicAdd(&x_sums[2u * cell], sums.x);
            atomicAdd(&x_sums[2u * cell + 1u], sums.y);
            atomicAdd(&y_sums[2u * cell], sums.z);
            atomicAdd(&y_sums[2u * cell + 1u], sums.w);
        }
    }
}

@compute @workgroup_size(GROUP)
fn particles_to_grid(thread: Thread) {
    let tile_count = levels[0].end - levels[0].first;
    for (var job = thread.group.x; job < 2u * tile_count; job += thread.groups.x) {
        let slot = levels[0].first + job / 2u;
        let takes_volume = job % 2u == 1u;
        let bin = bin_of_tile(slot);
        if bin.count == 0u {
            continue;
        }
        let origin = tiles[slot].origin;
        // A thread begins the same cells of a block as it has ended, so no barrier lies between.
        begin_block(slot, takes_volume, thread);
        workgroupBarrier();
        for (var rank = thread.local; rank < bin.count; rank += GROUP) {
            let own_slot = sorted_slots[bin.first + rank];
            let particle = load_back(own_slot);
            let place = grid_place(particle.position);
            let gradient = unpack_gradient(affine[own_slot]);
            let source = Scattered(place, particle.velocity, gradient, origin);
            if is_waiting(particle) {
                if takes_volume {
                    scatter_waiting(slot, footprint_of(place.centred, origin));
                }
            } else if takes_volume {
                scatter_momentum(source, 2u, FIRST_FACE_CHANNEL);
                scatter_volume(footprint_of(place.centred, origin));
            } else {
                scatter_momentum(source, 0u, FIRST_FACE_CHANNEL);
                if !FLAT {
                    scatter_momentum(source, 1u, SECOND_FACE_CHANNEL);
                }
            }
        }
        workgroupBarrier();
        end_block(slot, takes_volume, thread);
    }
}
