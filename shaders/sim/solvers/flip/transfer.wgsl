// What the transfers to the grid and back have in common. A workgroup takes the particles of one
// bin, and keeps the block of cells that they reach in shared memory.
#include sim/solvers/flip/grid

// A bin is a tile, moved up by half a cell. Its particles reach two cells into the next tiles.
const BLOCK_SIZE = TILE_SIZE + 2 * GRID_AXES;
const BLOCK_CELLS = u32(BLOCK_SIZE.x * BLOCK_SIZE.y * BLOCK_SIZE.z);
const CORNERS = select(8u, 4u, FLAT);

// Each particle's velocity gradient, in 1/s. It has no trace, so eight half floats hold it.
var<storage, read_write> affine: array<vec4u>;

// Element [a][b] is the derivative of the velocity's component a along axis b.
fn pack_gradient(gradient: mat3x3f) -> vec4u {
    const LIMIT = vec2f(6e4);
    let mean = (gradient[0].x + gradient[1].y + gradient[2].z) / dot(FREE_AXES, FREE_AXES);
    let diagonal = vec2f(gradient[0].x, gradient[1].y) - mean * FREE_AXES.xy;
    return vec4u(
        pack2x16float(clamp(diagonal, -LIMIT, LIMIT)),
        pack2x16float(clamp(gradient[0].yz, -LIMIT, LIMIT)),
        pack2x16float(clamp(gradient[1].xz, -LIMIT, LIMIT)),
        pack2x16float(clamp(gradient[2].xy, -LIMIT, LIMIT)),
    );
}

fn unpack_gradient(words: vec4u) -> mat3x3f {
    let diagonal = unpack2x16float(words.x);
    let of_y = unpack2x16float(words.z);
    return mat3x3f(
        vec3f(diagonal.x, unpack2x16float(words.y)),
        vec3f(of_y.x, diagonal.y, of_y.y),
        vec3f(unpack2x16float(words.w), -diagonal.x - diagonal.y),
    );
}

// Spray takes no gradient from the grid.
fn is_spray(gradient_words: vec4u) -> bool {
    const ALL_BUT_SIGNS = vec4u(0x7fff7fffu);
    return all((gradient_words & ALL_BUT_SIGNS) == vec4u(0u));
}

// The corners round a place, for trilinear interpolation.
struct Footprint {
    // The lowest, from the tile's first cell.
    first: vec3i,
    // From there to the place.
    offset: vec3f,
}

fn footprint_of(place: vec3f, origin: vec3i) -> Footprint {
    // Another kernel has chosen the bin, and may have rounded the place differently.
    let first = clamp(vec3i(place) - origin, vec3i(0), TILE_SIZE * GRID_AXES);
    return Footprint(first, saturate(place - vec3f(origin + first)));
}

fn corner_step(corner: u32) -> vec3i {
    return unflatten(corner, GRID_AXES + 1);
}

// The three factors of a corner's weight.
fn corner_factors(footprint: Footprint, corner: u32) -> vec3f {
    return select(1.0 - footprint.offset, footprint.offset, corner_step(corner) == vec3i(1));
}

fn corner_weight(footprint: Footprint, corner: u32) -> f32 {
    let factors = corner_factors(footprint, corner);
    return factors.x * factors.y * factors.z;
}

fn corner_in_block(footprint: Footprint, corner: u32) -> u32 {
    let first = flatten_index(footprint.first, BLOCK_SIZE);
    return first + flatten_index(corner_step(corner), BLOCK_SIZE);
}

// What the grid leaves for the end of a particle's step.
struct GridResult {
    // The density correction's move, in cells.
    shift: vec3f,
    // For a particle that waits to be born, that of its cell.
    room_root: f32,
}

fn pack_result(result: GridResult) -> vec2u {
    let rest = vec2f(result.shift.z, result.room_root);
    return vec2u(pack2x16snorm(result.shift.xy), pack2x16snorm(rest));
}

fn unpack_result(words: vec2u) -> GridResult {
    let rest = unpack2x16snorm(words.y);
    return GridResult(vec3f(unpack2x16snorm(words.x), rest.x), rest.y);
}
