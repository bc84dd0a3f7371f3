// The multigrid smoother: red-black successive over-relaxation within one tile, in shared memory.
// It starts from zero and takes the cells beyond the tile to stay so. It ends on the colour that it
// began with, which makes it symmetric, as conjugate gradients require.
#include sim/parts/pressure/system

// A thread has pairs of cells that lie side by side, and so differ in colour.
const PAIRS_PER_THREAD = TILE_CELLS / 2u / GROUP;
const CELLS_PER_THREAD = 2u * PAIRS_PER_THREAD;
const STRIDES = vec3u(1u, u32(TILE_SIZE.x), u32(TILE_SIZE.x * TILE_SIZE.y));

// A cell's equation, divided by its diagonal.
struct Row {
    below: vec3f,
    above: vec3f,
    right_side: Value,
    diagonal: f32,
    has_unknown: bool,
}

var<workgroup> tile_values: array<Value, TILE_CELLS>;
var<private> own_rows: array<Row, CELLS_PER_THREAD>;

// The index within the tile of one of a thread's cells. Even numbers are red, and odd ones black.
fn own_cell(number: u32, thread: Thread) -> u32 {
    let first = 2u * (thread.local + number / 2u * GROUP);
    let at = unflatten(first, TILE_SIZE);
    return first + (u32(at.y + at.z) + number) % 2u;
}

// The right side of a cell with no unknown must be 0.
fn set_row(number: u32, stencil: Stencil, right_side: Value, thread: Thread) {
    let at = unflatten(own_cell(number, thread), TILE_SIZE);
    let inverse = 1.0 / max(diagonal_of(stencil), TINY);
    own_rows[number] = Row(
        select(vec3f(0.0), inverse * stencil.below, at > vec3i(0)),
        select(vec3f(0.0), inverse * stencil.above, at < TILE_SIZE - 1),
        inverse * right_side,
        diagonal_of(stencil),
        has_unknown(stencil),
    );
}

// The change of a cell's value that would satisfy its row.
fn needed_change(number: u32, thread: Thread) -> Value {
    let row = own_rows[number];
    let cell = own_cell(number, thread);
    let at = unflatten(cell, TILE_SIZE);
    let below = cell - select(vec3u(0u), STRIDES, at > vec3i(0));
    let above = cell + select(vec3u(0u), STRIDES, at < TILE_SIZE - 1);
    var value = row.right_side;
    value += row.below.x * tile_values[below.x] + row.above.x * tile_values[above.x];
    value += row.below.z * tile_values[below.z] + row.above.z * tile_values[above.z];
    if !FLAT {
        value += row.below.y * tile_values[below.y] + row.above.y * tile_values[above.y];
    }
    return value - tile_values[cell];
}

fn relax_cell(number: u32, over_relaxation: f32, thread: Thread) {
    if own_rows[number].has_unknown {
        tile_values[own_cell(number, thread)] += over_relaxation * needed_change(number, thread);
    }
}

// It leaves out the values beyond the tile.
fn residual_in_tile(number: u32, thread: Thread) -> Value {
    return own_rows[number].diagonal * needed_change(number, thread);
}

// Solves the rows that have been set, roughly, and leaves each thread's cells in `tile_values`.
fn smooth_tile(sweeps: u32, over_relaxation: f32, thread: Thread) {
    workgroupBarrier();
    for (var pair = 0u; pair < PAIRS_PER_THREAD; pair++) {
        tile_values[own_cell(2u * pair, thread)] = over_relaxation * own_rows[2u * pair].right_side;
        tile_values[own_cell(2u * pair + 1u, thread)] = Value();
    }
    for (var sweep = 0u; sweep < sweeps; sweep++) {
        workgroupBarrier();
        for (var pair = 0u; pair < PAIRS_PER_THREAD; pair++) {
            relax_cell(2u * pair + 1u, over_relaxation, thread);
        }
        workgroupBarrier();
        for (var pair = 0u; pair < PAIRS_PER_THREAD; pair++) {
            relax_cell(2u * pair, over_relaxation, thread);
        }
    }
}
