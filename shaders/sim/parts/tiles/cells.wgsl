// A sparse grid of cells, stored in tiles. Only active tiles have memory and are worked on.
//
// The grid has levels for multigrid. Level 0 is the finest, and each further one has cells twice as
// wide. The tiles of all levels lie in one pool, and every array of cells is indexed alike: by the
// tile's slot in the pool, and then by the cell within the tile, x first.
// The module that includes this file defines FLAT.

const TILE_SIZE = select(vec3i(8, 8, 8), vec3i(32, 1, 16), FLAT);
const TILE_CELLS = 512u;
// 1 on the axes that the grid extends along.
const GRID_AXES = vec3i(1, select(1, 0, FLAT), 1);
// From one axis of the grid to the next, so that a loop over them skips y when it is flat.
const AXIS_STEP = select(1u, 2u, FLAT);
const NO_TILE = ~0u;
const NO_CELL = ~0u;

struct Tile {
    // The coordinates of its first cell, on its own level.
    origin: vec3i,
    // These are slots, or NO_TILE.
    parent: u32,
    children: array<u32, 8>,
    // The 3×3×3 tiles that have it in their middle, x first.
    neighbours: array<u32, 28>,
}

struct SlotRange {
    first: u32,
    end: u32,
}

var<storage, read_write> tiles: array<Tile>;
// The slots of each level's tiles. A kernel's workgroups take them in turn:
//     for (var slot = first_slot(0u, thread); slot < levels[0].end; slot += thread.groups.x)
var<storage, read_write> levels: array<SlotRange>;

fn first_slot(level: u32, thread: Thread) -> u32 {
    return levels[level].first + thread.group.x;
}

fn axis_vector(axis: u32) -> vec3i {
    return vec3i(vec3u(axis) == vec3u(0u, 1u, 2u));
}

// The coordinates of an element of a box, from its index.
fn unflatten(index: u32, size: vec3i) -> vec3i {
    let sides = vec3u(size);
    return vec3i(vec3u(index % sides.x, index / sides.x % sides.y, index / (sides.x * sides.y)));
}

fn flatten_index(at: vec3i, size: vec3i) -> u32 {
    return u32((at.z * size.y + at.y) * size.x + at.x);
}

// The index of a cell. `local` counts from the tile's first cell, and may reach into its
// neighbours.
fn cell_index(slot: u32, local: vec3i) -> u32 {
    let towards = vec3i(local >= vec3i(0)) + vec3i(local >= TILE_SIZE);
    let owner = tiles[slot].neighbours[flatten_index(towards, vec3i(3))];
    let index = owner * TILE_CELLS + flatten_index(local & (TILE_SIZE - 1), TILE_SIZE);
    return select(index, NO_CELL, owner == NO_TILE);
}
