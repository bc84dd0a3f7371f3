// Fixed-radius neighbour search on a uniform grid, by counting sort. `link_cells`, a prefix sum and
// `reorder` put the particles in cell order, and by id within a cell, so that sums over neighbours
// have one order. Up to some 100,000 particles a pass costs little more than its barrier, so each
// does all that it can.
//
// Cell coordinates wrap at the grid's size. That is exact for wrapped bounds, and for open space it
// folds far-apart cells together, whose particles the distance test then rejects.
#include sim/step
#include sim/parts/neighbour_pairs

struct Grid {
    corner: vec3f,
    // The distance within which particles are neighbours.
    search_radius: f32,
    cells_per_metre: vec3f,
    cell_count: u32,
    // Each axis has one cell, or at least three.
    size: vec3u,
    // The cells in one tile of the prefix sum.
    scan_tile: u32,
}

struct SortPassConstants {
    // This dispatch covers the slots from `first` up to `end`.
    first: u32,
    end: u32,
    row: u32,
    // Tells apart the sorts of one row, while a system's first particles are placed.
    round: u32,
    // The length of `tile_sums`.
    tile_count: u32,
}

const UNSAMPLED = 1u << 31u;
const WAITS = 1u << 31u;
const NO_TILE = ~0u;
const NEIGHBOUR_MASK_BITS = 32u;

var<immediate> sort_pass_constants: SortPassConstants;
var<uniform> grid: Grid;
// How many particles each cell has, and after those, how many wait in each.
var<storage, read_write> cell_totals: array<atomic<u32>>;
// How many of them are sampled, and the same summed over each tile of the prefix sum.
// One entry past the cells counts the dead and the unsampled, which come last.
var<storage, read_write> cell_counts: array<atomic<u32>>;
var<storage, read_write> tile_sums: array<atomic<u32>>;
var<storage> cell_starts: array<u32>;
// A cell's sampled particles make a linked list. Its length is known, so nothing ends or clears it.
var<storage, read_write> list_heads: array<atomic<u32>>;
// For each slot, its id and the next slot in its list.
var<storage, read_write> links: array<vec2u>;
// For each slot, its cell, with WAITS if the particle does. Then that cell's total, or UNSAMPLED
// with the particle's rank among those.
var<storage, read_write> slot_cells: array<vec2u>;
// In cell order. `w` holds the particle's weight, and the solver's `neighbour_value`. The weight is
// the inverse of the chance of being sampled, which biases no sum, and 0 for one that waits.
var<storage, read_write> sorted_positions: array<vec4f>;
var<storage, read_write> sorted_velocities: array<vec4f>;
// What neighbours do not need: the id, the birth step, the tag, and the slot before the sort.
var<storage, read_write> sorted_identities: array<vec4u>;

fn cell_of(position: vec3f) -> vec3u {
    let size = vec3f(grid.size);
    let place = floor((position - grid.corner) * grid.cells_per_metre);
    let wrapped = place - size * floor((place + 0.5) / size);
    return min(vec3u(max(wrapped, vec3f(0.0))), grid.size - 1u);
}

fn load_sorted(slot: u32) -> Particle {
    let position = sorted_positions[slot].xyz;
    let velocity = sorted_velocities[slot].xyz;
    return Particle(position, sorted_identities[slot].y, velocity, sorted_identities[slot].z);
}

fn total_index(cell: u32, waits: bool) -> u32 {
    return select(cell, cell + grid.cell_count + 1u, waits);
}

fn count_into_cell(particle: Particle, slot: u32) {
    var cell = grid.cell_count;
    if is_waiting(particle) || (is_alive(particle) && is_finite_particle(particle)) {
        let at = cell_of(particle.position);
        cell = (at.z * grid.size.y + at.y) * grid.size.x + at.x;
        atomicAdd(&cell_totals[total_index(cell, is_waiting(particle))], 1u);
    }
    slot_cells[slot].x = cell | select(0u, WAITS, is_waiting(particle));
}

// Decides which particles are sampled, lists them, and sums the tiles of the prefix sum.
@compute @workgroup_size(GROUP)
fn link_cells(thread: Thread) {
    let constants = sort_pass_constants;
    let slot = constants.first + thread_index(thread);
    let exists = slot < constants.end;
    var cell = grid.cell_count;
    if exists {
        cell = slot_cells[slot].x;
    }
    let waits = ADMITS_BIRTHS && cell >= WAITS;
    cell &= ~WAITS;
    var total = 0u;
    var tile = NO_TILE;
    if cell != grid.cell_count {
        let id = back_ids[slot];
        total = atomicLoad(&cell_totals[total_index(cell, waits)]);
        if is_sampled_in_cell(id, total, waits, constants.row, constants.round) {
            tile = cell / grid.scan_tile;
            links[slot] = vec2u(id, atomicExchange(&list_heads[cell], slot));
            let is_mixed = ADMITS_BIRTHS && atomicLoad(&cell_totals[total_index(cell, true)]) > 0u;
            if total <= CELL_CAPACITY && !is_mixed {
                atomicStore(&cell_counts[cell], total);
            } else {
                atomicAdd(&cell_counts[cell], 1u);
            }
        }
    }

    // Sums that many threads share take one atomic for the whole subgroup.
    let is_leader = subgroupExclusiveAdd(1u) == 0u;
    let unsampled = u32(exists && tile == NO_TILE);
    let unsampled_here = subgroupAdd(unsampled);
    var first_rank = 0u;
    if is_leader && unsampled_here > 0u {
        first_rank = atomicAdd(&cell_counts[grid.cell_count], unsampled_here);
    }
    let rank = subgroupMax(first_rank) + subgroupExclusiveAdd(unsampled);
    if exists {
        slot_cells[slot].y = select(total, UNSAMPLED | rank, unsampled != 0u);
    }
    // Slots are in the last step's order, so a subgroup lies in very few tiles.
    for (var lowest = subgroupMin(tile); lowest != NO_TILE; lowest = subgroupMin(tile)) {
        let members = subgroupAdd(u32(tile == lowest));
        if is_leader {
            atomicAdd(&tile_sums[lowest], members);
        }
        tile = select(tile, NO_TILE, tile == lowest);
    }
}

// Moves each particle to its place in the order, and clears the counts that the prefix sum leaves.
@compute @workgroup_size(GROUP)
fn reorder(thread: Thread) {
    let constants = sort_pass_constants;
    let slot = constants.first + thread_index(thread);
    // There are always more threads than tiles in use.
    if slot < constants.tile_count {
        atomicStore(&tile_sums[slot], 0u);
    }
    if slot >= constants.end {
        return;
    }
    let id = back_ids[slot];
    let entry = slot_cells[slot];
    let cell = entry.x & ~WAITS;
    let particle = load_back(slot);
    atomicStore(&cell_totals[total_index(cell, is_waiting(particle))], 0u);
    var index: u32;
    var weight = 1.0;
    if entry.y >= UNSAMPLED {
        // Nobody sums over the unsampled, so their order is free.
        index = cell_starts[grid.cell_count] + (entry.y - UNSAMPLED);
    } else {
        index = cell_starts[cell];
        var other = vec2u(0u, atomicLoad(&list_heads[cell]));
        for (var left = cell_starts[cell + 1u] - index; left > 0u; left--) {
            other = links[other.y];
            index += u32(other.x < id);
        }
        weight = max(f32(entry.y) / f32(CELL_CAPACITY), 1.0);
    }
    let value = neighbour_value(particle, id, constants.row);
    sorted_positions[index] = vec4f(particle.position, select(weight, 0.0, is_waiting(particle)));
    sorted_velocities[index] = vec4f(particle.velocity, value);
    sorted_identities[index] = vec4u(id, particle.birth, particle.tag, slot);
}

// Three cells in a row lie together in memory, so the 27 round a particle are 9 ranges of slots.
// A row across the grid's seam is two ranges, and then there are 18.
struct Neighbourhood {
    cell: vec3u,
    range_count: u32,
}

const CELL_ROWS = select(9u, 3u, FLAT);

fn neighbourhood_of(position: vec3f) -> Neighbourhood {
    let cell = cell_of(position);
    let on_seam = grid.size.x > 1u && (cell.x == 0u || cell.x + 1u == grid.size.x);
    return Neighbourhood(cell, select(CELL_ROWS, 2u * CELL_ROWS, on_seam));
}

// A range's first slot, and the one after its last.
fn neighbour_range(around: Neighbourhood, number: u32) -> vec2u {
    let size = grid.size;
    let cell_row = number % CELL_ROWS;
    let shift = select(vec2u(cell_row % 3u, cell_row / 3u), vec2u(1u, cell_row), FLAT);
    if any((size.yz == vec2u(1u)) & (shift != vec2u(1u))) {
        return vec2u(0u);
    }
    var at = around.cell.yz + shift;
    at = select(select(at - 1u, vec2u(0u), at > size.yz), size.yz - 1u, at == vec2u(0u));
    var span = vec2u(max(around.cell.x, 1u) - 1u, min(around.cell.x + 2u, size.x));
    if number >= CELL_ROWS {
        span = vec2u(0u, 1u) + select(0u, size.x - 1u, around.cell.x == 0u);
    }
    let first = (at.y * size.y + at.x) * size.x;
    return vec2u(cell_starts[first + span.x], cell_starts[first + span.y]);
}

// A particle that waits to be born is FAR from everything.
fn squared_distance(position: vec3f, neighbour: vec4f) -> f32 {
    let offset = displacement(position, neighbour.xyz);
    return select(dot(offset, offset), FAR, ADMITS_BIRTHS && neighbour.w == 0.0);
}

// A bit for each of the 32 particles from `first` on that is before `end` and within the search
// radius. Only one in seven is, so a subgroup that did the pair's work in the same loop would have
// most of its threads idle. Where that work is light, as in a flock, the one loop is still faster.
fn neighbour_mask(position: vec3f, first: u32, end: u32) -> u32 {
    let radius = grid.search_radius;
    let count = min(end - first, NEIGHBOUR_MASK_BITS);
    var mask = 0u;
    // Four loads are in flight at once. The buffer is padded for those past its last particle.
    for (var next = 0u; next < count; next += 4u) {
        let distances2 = vec4f(
            squared_distance(position, sorted_positions[first + next]),
            squared_distance(position, sorted_positions[first + next + 1u]),
            squared_distance(position, sorted_positions[first + next + 2u]),
            squared_distance(position, sorted_positions[first + next + 3u]),
        );
        let is_near = distances2 < vec4f(radius * radius);
        let bits = select(vec4u(0u), vec4u(1u, 2u, 4u, 8u), is_near);
        mask |= (bits.x | bits.y | bits.z | bits.w) << next;
    }
    return mask & (~0u >> (NEIGHBOUR_MASK_BITS - count));
}
