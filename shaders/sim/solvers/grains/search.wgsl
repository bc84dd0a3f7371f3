// Finds a grain's neighbours in its Verlet list or, where that cannot be trusted, in the chains of
// the cells round it. Either way it gathers all within the search radius, in no particular order.
// It may also gather a few that are just beyond it, or not alive, so the caller tests them again.
#include sim/solvers/grains/linked_cells

// In search radii. The two ways may round a distance differently, and neither may lose a grain.
const GATHERING_RADIUS = 1.001;

// `chain_heads`, without the cost of atomics.
var<storage> finished_heads: array<u32>;
// Where this dispatch's half of them begins.
var<private> searched_half: u32;

struct Search {
    position: vec3f,
    slot: u32,
    cell: vec3i,
    // The rows of cells that have been begun.
    cell_rows: u32,
    // What is left of the chains of the last of them.
    chains: vec3u,
    // The first four of the grain's list, or NO_LIST.
    listed: vec4u,
}

fn search_of_cells(position: vec3f, slot: u32) -> Search {
    let cell = cell_of(grids.fine, position);
    return Search(position, slot, cell, 0u, vec3u(END_OF_CHAIN), vec4u(NO_LIST));
}

// For the living alone. A stray has marked its own cell.
fn search_with_list(position: vec3f, slot: u32, row: u32) -> Search {
    var search = search_of_cells(position, slot);
    let listed = verlet_lists[min(slot, grids.listed_count - 1u)];
    let is_usable = !is_marked(search.cell, row) && slot < grids.listed_count;
    search.listed = select(vec4u(NO_LIST), listed, is_usable);
    return search;
}

fn is_search_over(search: Search) -> bool {
    return search.cell_rows == CELL_ROWS && all(search.chains == vec3u(END_OF_CHAIN));
}

// Returns the new count.
fn gather_if_near(search: Search, count: u32, other: u32, position: vec3f) -> u32 {
    let radius = GATHERING_RADIUS * grids.search_radius;
    let offset = displacement(search.position, position);
    let is_near = dot(offset, offset) < radius * radius && other != search.slot;
    if is_near {
        set_gathered_neighbour(search.slot, count, other);
    }
    return count + u32(is_near);
}

fn gather_from_list(search: Search) -> u32 {
    var count = 0u;
    var four = search.listed;
    for (var vector = 1u; vector <= LIST_VECTORS; vector++) {
        // All the loads come first, so that they are in flight at once.
        var following = vec4u(search.slot);
        if vector < LIST_VECTORS && four.w != search.slot {
            following = verlet_lists[vector * grids.listed_count + search.slot];
        }
        let first = current_position(four.x);
        let second = current_position(four.y);
        let third = current_position(four.z);
        let fourth = current_position(four.w);
        count = gather_if_near(search, count, four.x, first);
        count = gather_if_near(search, count, four.y, second);
        count = gather_if_near(search, count, four.z, third);
        count = gather_if_near(search, count, four.w, fourth);
        four = following;
        if four.x == search.slot {
            break;
        }
    }
    return count;
}

fn head_of_chain(entry: u32) -> u32 {
    if is_cell(entry) {
        return finished_heads[searched_half + entry];
    }
    return END_OF_CHAIN;
}

// Walks the three chains of a row side by side, since each link must wait for the one before.
fn gather_from_cells(search: ptr<function, Search>) -> u32 {
    var count = 0u;
    while count + 3u <= MAX_GATHERED && !is_search_over(*search) {
        if all((*search).chains == vec3u(END_OF_CHAIN)) {
            let entries = row_entries(grids.fine, (*search).cell, (*search).cell_rows);
            (*search).chains = vec3u(
                head_of_chain(entries.x),
                head_of_chain(entries.y),
                head_of_chain(entries.z),
            );
            (*search).cell_rows++;
        }
        let has_ended = (*search).chains == vec3u(END_OF_CHAIN);
        let others = select((*search).chains - 1u, vec3u((*search).slot), has_ended);
        let following = vec3u(links[others.x], links[others.y], links[others.z]);
        let first = current_position(others.x);
        let second = current_position(others.y);
        let third = current_position(others.z);
        count = gather_if_near(*search, count, others.x, first);
        count = gather_if_near(*search, count, others.y, second);
        count = gather_if_near(*search, count, others.z, third);
        (*search).chains = select(following, vec3u(END_OF_CHAIN), has_ended);
    }
    return count;
}

// Gathers the next few neighbours, and returns their number. Repeat it until `is_search_over`.
fn gather_neighbours(search: ptr<function, Search>) -> u32 {
    if (*search).listed.x == NO_LIST {
        return gather_from_cells(search);
    }
    (*search).cell_rows = CELL_ROWS;
    return gather_from_list(*search);
}
