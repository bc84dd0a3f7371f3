// One multigrid V-cycle, z = M r, as the preconditioner of conjugate gradients.
//
// Eight cells make one of the next level, whose matrix is half the Galerkin product (unsmoothed
// aggregation: Shao, Huang and Michels 2022). So thin walls and sheets survive on every level.
#include sim/parts/pressure/dot_product
#include sim/parts/pressure/smoother

const SWEEPS = 2u;
// Over-relaxation helps to solve the coarsest level, and only hinders smoothing.
const GAUSS_SEIDEL = 1.0;
const COARSEST_SWEEPS = 10u;
const COARSEST_OVER_RELAXATION = 1.5;
// A piecewise constant interpolation makes the Galerkin product twice too stiff.
const GALERKIN_FACTOR = 0.5;
// At a free surface, a little more converges twice as far in five iterations.
const DIRICHLET_FACTOR = 0.6;
// The cells of a level that make one of the next, and the same for its tiles.
const AGGREGATE = GRID_AXES + 1;
const AGGREGATE_CELLS = u32(AGGREGATE.x * AGGREGATE.y * AGGREGATE.z);
const TILE_AGGREGATES = TILE_SIZE / AGGREGATE;
// The most aggregates on one side of a tile.
const SIDE_AGGREGATES = 16u;
// `sim::parts::pressure` has the same number.
const TILE_INFLOWS = 6u * SIDE_AGGREGATES;

struct SolverConstants {
    level: u32,
    iteration: u32,
    // Whether there is no coarser level.
    is_coarsest: u32,
    // Whether `preconditioned` holds a coupling's addition to Ad.
    is_coupled: u32,
}

var<immediate> solver: SolverConstants;
// z, on every level.
var<storage, read_write> preconditioned: array<Value>;
// What smoothing has made of z on the way down.
var<storage, read_write> presmoothed: array<Value>;
// For each slot, so that the other tiles can be skipped. Nothing reads a cell that has no unknown.
var<storage, read_write> has_unknowns: array<u32>;
// For each aggregate on a side of a tile, what the values across that side add to its residual. The
// tile across the side stores it, and the next level's pass adds it. So a tile can restrict its
// residual as soon as it has smoothed, with no barrier to wait for its neighbours.
var<storage, read_write> inflows: array<Value>;

var<workgroup> tile_residuals: array<Value, TILE_CELLS>;

// Something on each of six sides: the slots round a tile, or the cells round a cell.
struct Neighbours {
    below: vec3u,
    above: vec3u,
}

fn tiles_round(slot: u32) -> Neighbours {
    const MIDDLE = 13u;
    let around = &tiles[slot].neighbours;
    return Neighbours(
        vec3u((*around)[MIDDLE - 1u], (*around)[MIDDLE - 3u], (*around)[MIDDLE - 9u]),
        vec3u((*around)[MIDDLE + 1u], (*around)[MIDDLE + 3u], (*around)[MIDDLE + 9u]),
    );
}

// Where the stencil gives a face no weight, the cell itself stands in.
fn cells_round(cell: u32, next_tiles: Neighbours, stencil: Stencil) -> Neighbours {
    const ACROSS_TILE = vec3u(TILE_SIZE - 1) * STRIDES;
    let local = cell % TILE_CELLS;
    let at = unflatten(local, TILE_SIZE);
    let in_lower_tile = next_tiles.below * TILE_CELLS + local + ACROSS_TILE;
    let in_upper_tile = next_tiles.above * TILE_CELLS + local - ACROSS_TILE;
    let below = select(in_lower_tile, cell - STRIDES, at > vec3i(0));
    let above = select(in_upper_tile, cell + STRIDES, at < TILE_SIZE - 1);
    return Neighbours(
        select(vec3u(cell), below, stencil.below > vec3f(0.0)),
        select(vec3u(cell), above, stencil.above > vec3f(0.0)),
    );
}

// The part of a row of Ax that one axis gives. Differences keep their digits where x is large.
fn axis_product(stencil: Stencil, axis: u32, below: Value, own: Value, above: Value) -> Value {
    return stencil.below[axis] * (own - below) + stencil.above[axis] * (own - above);
}

fn aggregated_stencil(slot: u32, local: u32) -> Stencil {
    let first = AGGREGATE * unflatten(local, TILE_SIZE);
    let child = tiles[slot].children[flatten_index(first / TILE_SIZE, vec3i(2))];
    var sum = Stencil();
    if child == NO_TILE {
        return sum;
    }
    for (var part = 0u; part < AGGREGATE_CELLS; part++) {
        let offset = unflatten(part, AGGREGATE);
        let at = (first + offset) & (TILE_SIZE - 1);
        let fine = load_stencil(child * TILE_CELLS + flatten_index(at, TILE_SIZE));
        sum.below += GALERKIN_FACTOR * fine.below * vec3f(1 - offset);
        sum.above += GALERKIN_FACTOR * fine.above * vec3f(offset);
        sum.dirichlet += DIRICHLET_FACTOR * fine.dirichlet;
    }
    return sum;
}

var<workgroup> found_unknown: atomic<u32>;

// Once for each solve and level, finest first: builds the matrix, and finds the tiles to skip.
@compute @workgroup_size(GROUP)
fn prepare_level(thread: Thread) {
    let level = solver.level;
    for (var slot = first_slot(level, thread); slot < levels[level].end; slot += thread.groups.x) {
        if thread.local == 0u {
            atomicStore(&found_unknown, 0u);
        }
        workgroupBarrier();
        for (var local = thread.local; local < TILE_CELLS; local += GROUP) {
            let cell = slot * TILE_CELLS + local;
            var stencil: Stencil;
            if level == 0u {
                stencil = load_stencil(cell);
                solution[cell] = Value();
            } else {
                stencil = aggregated_stencil(slot, local);
                store_stencil(cell, stencil);
            }
            if has_unknown(stencil) {
                atomicStore(&found_unknown, 1u);
            }
        }
        workgroupBarrier();
        if thread.local == 0u {
            has_unknowns[slot] = atomicLoad(&found_unknown);
        }
    }
}

// The cell of the next level that covers a cell.
fn coarse_cell(cell: u32) -> u32 {
    let slot = cell / TILE_CELLS;
    let at = (tiles[slot].origin + unflatten(cell % TILE_CELLS, TILE_SIZE)) >> vec3u(GRID_AXES);
    return tiles[slot].parent * TILE_CELLS + flatten_index(at & (TILE_SIZE - 1), TILE_SIZE);
}

// The aggregates along each axis of one of a tile's sides.
fn side_size(axis: u32) -> vec3i {
    return select(TILE_AGGREGATES, vec3i(1), axis_vector(axis) == vec3i(1));
}

fn inflow_index(slot: u32, axis: u32, is_upper: bool, aggregate: vec3i) -> u32 {
    let side = 2u * axis + u32(is_upper);
    let on_side = flatten_index(aggregate * (1 - axis_vector(axis)), side_size(axis));
    return slot * TILE_INFLOWS + side * SIDE_AGGREGATES + on_side;
}

// Gives a neighbouring tile one of its inflows, from this tile's smoothed values.
fn send_inflow(slot: u32, next_tiles: Neighbours, number: u32) {
    let axis = number / (2u * SIDE_AGGREGATES);
    let is_upper = number / SIDE_AGGREGATES % 2u == 1u;
    let normal = axis_vector(axis);
    let aggregate = unflatten(number % SIDE_AGGREGATES, side_size(axis));
    let receiver = select(next_tiles.below, next_tiles.above, is_upper)[axis];
    if receiver == NO_TILE || any(aggregate >= side_size(axis)) {
        return;
    }
    let first = AGGREGATE * aggregate + i32(is_upper) * normal * (TILE_SIZE - 1);
    var sum = Value();
    for (var part = 0u; part < AGGREGATE_CELLS / 2u; part++) {
        let at = first + unflatten(part, AGGREGATE - normal * GRID_AXES);
        let local = flatten_index(at, TILE_SIZE);
        let stencil = load_stencil(slot * TILE_CELLS + local);
        sum += select(stencil.below, stencil.above, is_upper)[axis] * tile_values[local];
    }
    inflows[inflow_index(receiver, axis, !is_upper, aggregate)] = sum;
}

// The part of a coarse cell's residual that comes across the sides of the finer level's tiles.
fn received_inflows(slot: u32, local: u32, stencil: Stencil) -> Value {
    let at = unflatten(local, TILE_SIZE);
    let child = tiles[slot].children[flatten_index(at / TILE_AGGREGATES, vec3i(2))];
    let aggregate = at % TILE_AGGREGATES;
    var sum = Value();
    for (var axis = 0u; axis < 3u; axis += AXIS_STEP) {
        // Where a face has no weight, there may have been no tile to send anything.
        let is_lower = aggregate[axis] == 0 && stencil.below[axis] > 0.0;
        let is_upper = aggregate[axis] == TILE_AGGREGATES[axis] - 1 && stencil.above[axis] > 0.0;
        if is_lower || is_upper {
            sum += inflows[inflow_index(child, axis, is_upper, aggregate)];
        }
    }
    return sum;
}

// Sums what smoothing has left of the residual into the next level's.
fn restrict_tile(slot: u32, thread: Thread) {
    let next_tiles = tiles_round(slot);
    let aggregate = unflatten(thread.local % (TILE_CELLS / AGGREGATE_CELLS), TILE_AGGREGATES);
    let first = AGGREGATE * aggregate;
    let coarse = coarse_cell(slot * TILE_CELLS + flatten_index(first, TILE_SIZE));
    workgroupBarrier();
    for (var number = 0u; number < CELLS_PER_THREAD; number++) {
        tile_residuals[own_cell(number, thread)] = residual_in_tile(number, thread);
    }
    if thread.local < TILE_INFLOWS {
        send_inflow(slot, next_tiles, thread.local);
    }
    workgroupBarrier();
    if thread.local < TILE_CELLS / AGGREGATE_CELLS {
        var sum = Value();
        for (var part = 0u; part < AGGREGATE_CELLS; part++) {
            sum += tile_residuals[flatten_index(first + unflatten(part, AGGREGATE), TILE_SIZE)];
        }
        residuals[coarse] = sum;
    }
}

// Smooths the rows that have been set, and restricts what is left. On the coarsest level the
// smoothing is the whole of its cycle.
fn presmooth_tile(slot: u32, thread: Thread) {
    let is_coarsest = solver.is_coarsest != 0u;
    let sweeps = select(SWEEPS, COARSEST_SWEEPS, is_coarsest);
    smooth_tile(sweeps, select(GAUSS_SEIDEL, COARSEST_OVER_RELAXATION, is_coarsest), thread);
    for (var number = 0u; number < CELLS_PER_THREAD; number++) {
        let local = own_cell(number, thread);
        if !own_rows[number].has_unknown {
            continue;
        } else if is_coarsest {
            preconditioned[slot * TILE_CELLS + local] = tile_values[local];
        } else {
            presmoothed[slot * TILE_CELLS + local] = tile_values[local];
        }
    }
    if !is_coarsest {
        restrict_tile(slot, thread);
    }
}

@compute @workgroup_size(GROUP)
fn presmooth(thread: Thread) {
    let level = solver.level;
    for (var slot = first_slot(level, thread); slot < levels[level].end; slot += thread.groups.x) {
        if has_unknowns[slot] == 0u {
            continue;
        }
        var right_sides: array<Value, CELLS_PER_THREAD>;
        for (var number = 0u; number < CELLS_PER_THREAD; number++) {
            let local = own_cell(number, thread);
            let stencil = load_stencil(slot * TILE_CELLS + local);
            var residual = residuals[slot * TILE_CELLS + local];
            if level > 0u {
                residual += received_inflows(slot, local, stencil);
            }
            right_sides[number] = select(Value(), residual, has_unknown(stencil));
            set_row(number, stencil, right_sides[number], thread);
        }
        // `postsmooth` needs the whole residual too.
        for (var number = 0u; number < CELLS_PER_THREAD && level > 0u; number++) {
            residuals[slot * TILE_CELLS + own_cell(number, thread)] = right_sides[number];
        }
        presmooth_tile(slot, thread);
    }
}

// A cell's row of A times `presmoothed`.
fn presmoothed_product(cell: u32, stencil: Stencil, next_tiles: Neighbours) -> Value {
    let around = cells_round(cell, next_tiles, stencil);
    let own = presmoothed[cell];
    var product = stencil.dirichlet * own;
    for (var axis = 0u; axis < 3u; axis += AXIS_STEP) {
        let below = presmoothed[around.below[axis]];
        product += axis_product(stencil, axis, below, own, presmoothed[around.above[axis]]);
    }
    return product;
}

// The same for the next level's z, which is constant over each aggregate. On each axis one
// neighbour shares the cell's, and the other has that of the next aggregate.
fn correction_product(cell: u32, coarse: u32, stencil: Stencil, coarse_tiles: Neighbours) -> Value {
    let is_upper = (unflatten(cell % TILE_CELLS, TILE_SIZE) & vec3i(1)) == vec3i(1);
    let around = cells_round(coarse, coarse_tiles, stencil);
    let across = select(around.below, around.above, is_upper);
    let weights = select(stencil.below, stencil.above, is_upper);
    let own = preconditioned[coarse];
    var product = stencil.dirichlet * own;
    for (var axis = 0u; axis < 3u; axis += AXIS_STEP) {
        product += weights[axis] * (own - preconditioned[across[axis]]);
    }
    return product;
}

// Adds the next level's correction and smooths again. On the finest level it also sums r·z.
@compute @workgroup_size(GROUP)
fn postsmooth(thread: Thread) {
    let level = solver.level;
    if first_slot(level, thread) >= levels[level].end {
        return;
    }
    var product = LaneSums();
    for (var slot = first_slot(level, thread); slot < levels[level].end; slot += thread.groups.x) {
        if has_unknowns[slot] == 0u {
            continue;
        }
        let next_tiles = tiles_round(slot);
        let coarse_tiles = tiles_round(tiles[slot].parent);
        var guesses: array<Value, CELLS_PER_THREAD>;
        var right_sides: array<Value, CELLS_PER_THREAD>;
        for (var number = 0u; number < CELLS_PER_THREAD; number++) {
            let cell = slot * TILE_CELLS + own_cell(number, thread);
            let stencil = load_stencil(cell);
            var left = Value();
            if has_unknown(stencil) {
                let coarse = coarse_cell(cell);
                guesses[number] = presmoothed[cell] + preconditioned[coarse];
                right_sides[number] = residuals[cell];
                left = right_sides[number] - presmoothed_product(cell, stencil, next_tiles);
                left -= correction_product(cell, coarse, stencil, coarse_tiles);
            }
            set_row(number, stencil, left, thread);
        }
        smooth_tile(SWEEPS, GAUSS_SEIDEL, thread);
        for (var number = 0u; number < CELLS_PER_THREAD; number++) {
            if own_rows[number].has_unknown {
                let local = own_cell(number, thread);
                let value = guesses[number] + tile_values[local];
                preconditioned[slot * TILE_CELLS + local] = value;
                product[number / 2u] += value * right_sides[number];
            }
        }
    }
    if level == 0u {
        store_partial_sum(RESIDUAL_PRODUCT, product, thread);
    }
}
