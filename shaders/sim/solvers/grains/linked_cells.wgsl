// In every step, the grains of each cell of the fine grid are linked into a chain. That decides who
// touches whom, and a Verlet list is only a quicker way to the same answer. So the cells in which a
// list might give another answer are marked, and the grains there search the chains.
#include sim/solvers/grains/verlet_lists

struct LinkConstants {
    row: u32,
    // Tells apart the searches of one row, while a system's first grains are placed.
    round: u32,
}

// A link is a slot plus 1, so that zeroed memory is empty.
const END_OF_CHAIN = 0u;
const UNSAMPLED = ~0u;

var<immediate> link_constants: LinkConstants;
// These three have two halves, which searches use in turn. One is cleared while the other is used.
var<storage, read_write> cell_totals: array<atomic<u32>>;
var<storage, read_write> waiting_totals: array<atomic<u32>>;
var<storage, read_write> chain_heads: array<atomic<u32>>;
// For each slot, the next link of its chain, or UNSAMPLED.
var<storage, read_write> links: array<u32>;
// The number of the last step in which a stray or a crowd lay in the cell, or beside it along y or
// z. A stale mark that happens to match only costs a search, so they are never cleared.
var<storage, read_write> cell_marks: array<u32>;

// Where the half for the nth search of a run begins.
fn half_for_search(number: u32) -> u32 {
    return (number % 2u) * (grids.fine.mask + 1u);
}

fn count_into_cell(particle: Particle, half: u32) {
    let entry = half + entry_of(grids.fine, cell_of(grids.fine, particle.position));
    if is_waiting(particle) {
        atomicAdd(&waiting_totals[entry], 1u);
    } else if is_solid_grain(particle) {
        atomicAdd(&cell_totals[entry], 1u);
    }
}

// It marks 9 cells and `is_marked` reads 3, which together reach all 27.
fn mark_around(cell: vec3i, row: u32) {
    for (var cell_row = 0u; cell_row < CELL_ROWS; cell_row++) {
        let entry = row_entries(grids.fine, cell, cell_row).y;
        if is_cell(entry) {
            cell_marks[entry] = params.steps[row].number;
        }
    }
}

fn is_marked(cell: vec3i, row: u32) -> bool {
    let own_row = row_entries(grids.fine, cell, CELL_ROWS / 2u);
    let entries = select(vec3u(own_row.y), own_row, is_cell(own_row.x));
    let marks = vec3u(cell_marks[entries.x], cell_marks[entries.y], cell_marks[entries.z]);
    return any(marks == vec3u(params.steps[row].number));
}

// One thread for each entry of the table, which has no fewer than there are slots.
@compute @workgroup_size(GROUP)
fn link_cells(thread: Thread) {
    let constants = link_constants;
    let slot = thread_index(thread);
    if slot > grids.fine.mask {
        return;
    }
    let search = constants.row + constants.round;
    let spent = half_for_search(search + 1u) + slot;
    atomicStore(&cell_totals[spent], 0u);
    atomicStore(&chain_heads[spent], END_OF_CHAIN);
    if ADMITS_BIRTHS {
        atomicStore(&waiting_totals[spent], 0u);
    }
    if slot >= params.count {
        return;
    }
    let particle = load_current(slot);
    let waits = is_waiting(particle);
    if !waits && !is_solid_grain(particle) {
        return;
    }
    let has_strayed = is_stray(particle.position, slot);
    let cell = cell_of(grids.fine, particle.position);
    let entry = half_for_search(search) + entry_of(grids.fine, cell);
    var total: u32;
    if waits {
        total = atomicLoad(&waiting_totals[entry]);
    } else {
        total = atomicLoad(&cell_totals[entry]);
    }
    var link = UNSAMPLED;
    if is_sampled_in_cell(current_ids[slot], total, waits, constants.row, constants.round) {
        link = atomicExchange(&chain_heads[entry], slot + 1u);
    }
    if !waits && (has_strayed || total > CELL_CAPACITY) {
        mark_around(cell, constants.row);
    }
    links[slot] = link;
}
