// Every few steps the grains are put in the order of the coarse grid's cells, by `count_for_sort`,
// a prefix sum and `reorder`. Then `build_lists` gives each a Verlet list of those within
// `list_radius`, and notes where it is, as its anchor.
//
// A list has all that a grain can touch, as long as both are within half the skin of their anchors.
// The skin is `list_radius` less `search_radius`. A grain that has left is a stray.
#include sim/parts/neighbour_pairs
#include sim/solvers/grains/gathered
#include sim/solvers/grains/hash_grid
#include sim/solvers/grains/state

const LIST_VECTORS = MAX_GATHERED / 4u;
// In place of the first neighbour, for a grain that has no anchor, or too many neighbours to list.
const NO_LIST = ~0u;
// The entries after the coarse grid's, over which the dead are spread so that they do not contend.
// `sim::solvers::grains::passes` has the same number.
const DEAD_ENTRIES = 1024u;
// A grain with more than this in a cell beside it is not worth a list.
const MAX_LISTED_CELL = 64u;
// The part of the skin that a grain may move. It is under a half, to allow for rounding.
const STRAYING_DISTANCE = 0.47;

struct BuildConstants {
    // This dispatch covers the slots from `first` up to `end`.
    first: u32,
    end: u32,
}

var<immediate> build_constants: BuildConstants;
var<storage, read_write> sort_counts: array<atomic<u32>>;
var<storage> sort_starts: array<u32>;
// Each slot's place within its cell. It depends on the order of the threads, and no result does.
var<storage, read_write> sort_ranks: array<u32>;
// The first four neighbours of every slot, then the second four, and so on. A list is padded with
// the grain's own slot.
var<storage, read_write> verlet_lists: array<vec4u>;
// `w` is 0 for a grain that others' lists may lack.
var<storage, read_write> anchors: array<vec4f>;

fn is_stray(position: vec3f, slot: u32) -> bool {
    let anchor = anchors[slot];
    let moved = displacement(anchor.xyz, position);
    let allowed = STRAYING_DISTANCE * (grids.list_radius - grids.search_radius);
    return anchor.w == 0.0 || dot(moved, moved) > allowed * allowed;
}

fn sort_entry(particle: Particle, slot: u32) -> u32 {
    if is_solid_grain(particle) {
        return entry_of(grids.coarse, cell_of(grids.coarse, particle.position));
    }
    return grids.coarse.mask + 1u + slot % DEAD_ENTRIES;
}

@compute @workgroup_size(GROUP)
fn count_for_sort(thread: Thread) {
    let slot = thread_index(thread);
    if slot < params.count {
        sort_ranks[slot] = atomicAdd(&sort_counts[sort_entry(load_current(slot), slot)], 1u);
    }
}

@compute @workgroup_size(GROUP)
fn reorder(thread: Thread) {
    let slot = thread_index(thread);
    if slot < params.count {
        let particle = load_current(slot);
        let sorted_slot = sort_starts[sort_entry(particle, slot)] + sort_ranks[slot];
        store_next(sorted_slot, particle);
        next_ids[sorted_slot] = current_ids[slot];
    }
}

// Gathers the grains within `list_radius`, and returns their number. That is over MAX_GATHERED if
// some are left out.
fn gather_for_list(position: vec3f, slot: u32) -> u32 {
    let cell = cell_of(grids.coarse, position);
    var count = 0u;
    for (var cell_row = 0u; cell_row < CELL_ROWS; cell_row++) {
        let entries = row_entries(grids.coarse, cell, cell_row);
        for (var column = 0u; column < 3u; column++) {
            if !is_cell(entries[column]) {
                continue;
            }
            let first = sort_starts[entries[column]];
            let end = sort_starts[entries[column] + 1u];
            if end - first > MAX_LISTED_CELL {
                return MAX_GATHERED + 1u;
            }
            for (var other = first; other < end; other++) {
                let offset = displacement(position, current_position(other));
                if dot(offset, offset) < grids.list_radius * grids.list_radius && other != slot {
                    set_gathered_neighbour(slot, count % MAX_GATHERED, other);
                    count++;
                }
            }
        }
    }
    return count;
}

// It also copies the ids, so that between sorts they always lie in the same buffer.
@compute @workgroup_size(GROUP)
fn build_lists(thread: Thread) {
    let slot = build_constants.first + thread_index(thread);
    if slot >= build_constants.end {
        return;
    }
    next_ids[slot] = current_ids[slot];
    let particle = load_current(slot);
    let is_in_range = largest(abs(particle.position)) < grids.listed_range;
    let is_anchored = is_solid_grain(particle) && is_in_range;
    anchors[slot] = vec4f(particle.position, f32(is_anchored));
    if slot >= grids.listed_count {
        return;
    }
    var count = MAX_GATHERED + 1u;
    if is_anchored {
        count = gather_for_list(particle.position, slot);
    }
    if count > MAX_GATHERED {
        verlet_lists[slot] = vec4u(NO_LIST);
        return;
    }
    for (var vector = 0u; vector < LIST_VECTORS && 4u * vector <= count; vector++) {
        var four = vec4u(slot);
        for (var lane = 0u; lane < 4u; lane++) {
            if 4u * vector + lane < count {
                four[lane] = gathered_neighbour(slot, 4u * vector + lane);
            }
        }
        verlet_lists[vector * grids.listed_count + slot] = four;
    }
}
