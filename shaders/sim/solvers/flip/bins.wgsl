// Sorts the particles into bins by counting, and activates the tiles that they reach.
//
// The order within a bin, and that of the bins, depend on the order of the threads. Nothing that is
// computed from them does, since all sums over particles are integer atomics.
#include sim/solvers/flip/transfer

// A tile that fewer particles reach is left out, and they fly freely. They are spray.
const MIN_TILE_DEMAND = select(24u, 8u, FLAT);
// Demands are told apart in this many classes, four for each doubling.
const DEMAND_CLASSES = 128u;
// A bin of this many particles is more than spray, and is missed when its tile is left out.
const SUBSTANTIAL_BIN = 512u;
const NO_BIN = ~0u;
// The bins that a workgroup can count in shared memory, each at its number modulo this.
const GROUP_BINS = 61u;

struct BinCounter {
    count: atomic<u32>,
    // A bit for each of the 2×2×2 tiles that its particles reach.
    reach: atomic<u32>,
}

struct Bin {
    // Its part of `sorted_slots`.
    first: u32,
    count: u32,
    // The particles of all the bins that reach the tile.
    demand: u32,
}

struct BinTotals {
    sorted: atomic<u32>,
    wanted_tiles: atomic<u32>,
    tiles_by_demand: array<atomic<u32>, DEMAND_CLASSES>,
}

struct SortConstants {
    // This dispatch covers the slots from `first` up to `end`.
    first: u32,
    end: u32,
}

var<immediate> sort_constants: SortConstants;
// One for each tile of the finest level, and a last one for the particles that are on no tile.
var<storage, read_write> bin_counters: array<BinCounter>;
var<storage, read_write> bins: array<Bin>;
var<storage, read_write> bin_totals: BinTotals;
// For each slot, first its bin and its rank there, and then its GridResult.
var<storage, read_write> slot_words: array<vec2u>;
var<storage, read_write> sorted_slots: array<u32>;

struct GroupBin {
    number: atomic<u32>,
    // It then becomes the rank in that bin of the workgroup's first particle.
    count: atomic<u32>,
    reach: atomic<u32>,
}

var<workgroup> group_bins: array<GroupBin, GROUP_BINS>;

fn bin_count() -> u32 {
    return tile_count(finest_level(grid.table));
}

fn bin_of_tile(slot: u32) -> Bin {
    return bins[flatten_index(tiles[slot].origin / TILE_SIZE, grid.table.size)];
}

// Returns the rank of the first of so many more particles in a bin.
fn add_to_bin(bin: u32, count: u32, reach: u32) -> u32 {
    atomicOr(&bin_counters[bin].reach, reach);
    return atomicAdd(&bin_counters[bin].count, count);
}

// Every thread of a workgroup must call it. Slots are nearly in bin order, so they have few bins
// between them, and count those together.
fn count_into_bin(position: vec3f, is_on_grid: bool, slot: u32, exists: bool, thread: Thread) {
    var bin = bin_count();
    var reach = 1u;
    if is_on_grid {
        let first_cell = vec3i(grid_place(position).centred);
        bin = flatten_index(first_cell / TILE_SIZE, grid.table.size);
        let in_tile = first_cell & (TILE_SIZE - 1);
        let reaches_next = in_tile >= max(TILE_SIZE - 2, vec3i(1));
        reach |= select(0u, reach << 1u, reaches_next.x);
        reach |= select(0u, reach << 2u, reaches_next.y);
        reach |= select(0u, reach << 4u, reaches_next.z);
    }

    let kept = &group_bins[thread.local % GROUP_BINS];
    if thread.local < GROUP_BINS {
        atomicStore(&(*kept).number, NO_BIN);
        atomicStore(&(*kept).count, 0u);
        atomicStore(&(*kept).reach, 0u);
    }
    workgroupBarrier();
    let own = &group_bins[bin % GROUP_BINS];
    if exists {
        atomicMin(&(*own).number, bin);
    }
    workgroupBarrier();
    let is_counted_here = exists && atomicLoad(&(*own).number) == bin;
    var rank = 0u;
    if is_counted_here {
        rank = atomicAdd(&(*own).count, 1u);
        atomicOr(&(*own).reach, reach);
    } else if exists {
        rank = add_to_bin(bin, 1u, reach);
    }
    workgroupBarrier();
    if thread.local < GROUP_BINS && atomicLoad(&(*kept).number) != NO_BIN {
        let count = atomicLoad(&(*kept).count);
        let first = add_to_bin(atomicLoad(&(*kept).number), count, atomicLoad(&(*kept).reach));
        atomicStore(&(*kept).count, first);
    }
    workgroupBarrier();
    if exists {
        slot_words[slot] = vec2u(bin, rank + select(0u, atomicLoad(&(*own).count), is_counted_here));
    }
}

fn demand_class(demand: u32) -> u32 {
    let doublings = firstLeadingBit(demand);
    return 4u * doublings + ((demand >> (doublings - 2u)) & 3u);
}

// Gives each bin its part of `sorted_slots`, and finds the demand for its tile.
@compute @workgroup_size(GROUP)
fn measure_bins(thread: Thread) {
    let index = thread_index(thread);
    if index > bin_count() {
        return;
    }
    var bin = Bin(0u, atomicLoad(&bin_counters[index].count), 0u);
    if bin.count > 0u {
        bin.first = atomicAdd(&bin_totals.sorted, bin.count);
    }
    let tile = unflatten(index, grid.table.size);
    for (var corner = 0u; corner < 8u; corner++) {
        let lower = tile - unflatten(corner, vec3i(2));
        if all(lower >= vec3i(0)) && index < bin_count() {
            let counter = &bin_counters[flatten_index(lower, grid.table.size)];
            if (atomicLoad(&(*counter).reach) & (1u << corner)) != 0u {
                bin.demand += atomicLoad(&(*counter).count);
            }
        }
    }
    if bin.demand >= MIN_TILE_DEMAND {
        atomicAdd(&bin_totals.wanted_tiles, 1u);
        atomicAdd(&bin_totals.tiles_by_demand[demand_class(bin.demand)], 1u);
    }
    bins[index] = bin;
}

// Whether the pool holds a tile along with all those that are in as much demand.
fn pool_has_room(demand: u32) -> bool {
    let table = grid.table;
    // The rest is for the coarser levels.
    let holds_all = table.capacity >= table.table_length;
    let room = select(table.capacity * 2u / 3u, table.capacity, holds_all);
    if atomicLoad(&bin_totals.wanted_tiles) <= room {
        return true;
    }
    var rivals = 0u;
    for (var higher = demand_class(demand) + 1u; higher < DEMAND_CLASSES; higher++) {
        rivals += atomicLoad(&bin_totals.tiles_by_demand[higher]);
    }
    // The fullest class is let in even if it does not fit whole.
    let equals = atomicLoad(&bin_totals.tiles_by_demand[demand_class(demand)]);
    return rivals == 0u || rivals + equals <= room;
}

// Activates the tiles that are in most demand, and clears the counters for the next step.
@compute @workgroup_size(GROUP)
fn choose_tiles(thread: Thread) {
    let index = thread_index(thread);
    if index > bin_count() {
        return;
    }
    atomicStore(&bin_counters[index].count, 0u);
    atomicStore(&bin_counters[index].reach, 0u);
    let demand = bins[index].demand;
    if demand >= MIN_TILE_DEMAND && pool_has_room(demand) {
        activate_tile(grid.table, unflatten(index, grid.table.size));
    }
}

// Once the tiles have their slots: counts the liquid that has none, and clears the totals.
@compute @workgroup_size(GROUP)
fn check_tiles(thread: Thread) {
    let index = thread_index(thread);
    if index < DEMAND_CLASSES {
        atomicStore(&bin_totals.tiles_by_demand[index], 0u);
    }
    if index == 0u {
        atomicStore(&bin_totals.sorted, 0u);
        atomicStore(&bin_totals.wanted_tiles, 0u);
    }
    let is_due = params.steps[grid_constants.row].number % SAMPLE_INTERVAL == 0u;
    if is_due && index < bin_count() && bins[index].count >= SUBSTANTIAL_BIN {
        let tile = unflatten(index, grid.table.size);
        if slot_of(grid.table, finest_level(grid.table), tile) == NO_TILE {
            add_to_limit(LIMIT_OFF_GRID, bins[index].count);
        }
    }
}

@compute @workgroup_size(GROUP)
fn sort_slots(thread: Thread) {
    let slot = sort_constants.first + thread_index(thread);
    if slot < sort_constants.end {
        let bin_and_rank = slot_words[slot];
        sorted_slots[bins[bin_and_rank.x].first + bin_and_rank.y] = slot;
        // This stands for a particle whose tile is not active.
        slot_words[slot] = pack_result(GridResult(vec3f(0.0), 1.0));
    }
}
