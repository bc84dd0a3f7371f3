// Decides which slot each active tile has.
//
// The table has a flag for every tile of every level, coarsest level first. Its prefix sum gives
// the slots, so they do not depend on the order of the threads. When the pool is full, the last of
// the finest tiles are left out.
#include sim/parts/tiles/cells

struct TileLayout {
    // The tiles along each axis of the finest level.
    size: vec3i,
    level_count: u32,
    // Where the finest level starts in the table, and where the table ends.
    finest_start: u32,
    table_length: u32,
    // The slots in the pool.
    capacity: u32,
    padding: u32,
}

// A level's part of the table.
struct TableLevel {
    size: vec3i,
    start: u32,
}

var<immediate> tile_constants: TileLayout;
var<storage, read_write> tile_flags: array<atomic<u32>>;
var<storage> tile_ranks: array<u32>;

fn finest_level(table: TileLayout) -> TableLevel {
    return TableLevel(table.size, table.finest_start);
}

fn tile_count(level: TableLevel) -> u32 {
    return u32(level.size.x * level.size.y * level.size.z);
}

fn coarser_level(level: TableLevel) -> TableLevel {
    var coarser = TableLevel((level.size + 1) / 2, 0u);
    coarser.start = level.start - tile_count(coarser);
    return coarser;
}

// Asks for a tile of the finest level, and for those that cover it on the others.
fn activate_tile(table: TileLayout, finest_tile: vec3i) {
    var level = finest_level(table);
    var tile = finest_tile;
    for (var number = 0u; number < table.level_count; number++) {
        atomicStore(&tile_flags[level.start + flatten_index(tile, level.size)], 1u);
        level = coarser_level(level);
        tile /= 2;
    }
}

fn slot_of(table: TileLayout, level: TableLevel, tile: vec3i) -> u32 {
    if any(tile < vec3i(0)) || any(tile >= level.size) {
        return NO_TILE;
    }
    let entry = level.start + flatten_index(tile, level.size);
    let rank = tile_ranks[entry];
    return select(NO_TILE, rank, rank < min(tile_ranks[entry + 1u], table.capacity));
}

@compute @workgroup_size(GROUP)
fn activate_all_tiles(thread: Thread) {
    if thread_index(thread) < tile_constants.table_length {
        atomicStore(&tile_flags[thread_index(thread)], 1u);
    }
}

// After the prefix sum: fills in the record of each active tile, and each level's range of slots.
@compute @workgroup_size(GROUP)
fn link_tiles(thread: Thread) {
    let table = tile_constants;
    let entry = thread_index(thread);
    if entry >= table.table_length {
        return;
    }
    var level = finest_level(table);
    var finer = TableLevel();
    var number = 0u;
    while entry < level.start {
        finer = level;
        level = coarser_level(level);
        number++;
    }
    if entry == level.start {
        let end = tile_ranks[level.start + tile_count(level)];
        levels[number].first = min(tile_ranks[entry], table.capacity);
        levels[number].end = min(end, table.capacity);
    }
    let tile = unflatten(entry - level.start, level.size);
    let slot = slot_of(table, level, tile);
    if slot == NO_TILE {
        return;
    }
    tiles[slot].origin = tile * TILE_SIZE;
    tiles[slot].parent = NO_TILE;
    if number + 1u < table.level_count {
        tiles[slot].parent = slot_of(table, coarser_level(level), tile / 2);
    }
    for (var child = 0u; child < 8u; child++) {
        tiles[slot].children[child] = slot_of(table, finer, 2 * tile + unflatten(child, vec3i(2)));
    }
    for (var neighbour = 0u; neighbour < 27u; neighbour++) {
        let offset = unflatten(neighbour, vec3i(3)) - 1;
        tiles[slot].neighbours[neighbour] = slot_of(table, level, tile + offset);
    }
}
