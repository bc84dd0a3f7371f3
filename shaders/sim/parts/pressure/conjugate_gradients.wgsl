// Preconditioned conjugate gradients, with its scalars on the GPU, so that the host never waits.
// An iteration is a V-cycle, `update_direction` and `update_solution`.
#include sim/parts/pressure/multigrid

var<storage, read_write> directions: array<Value>;
var<storage> old_directions: array<Value>;
// r·z in each iteration.
var<storage, read_write> residual_products: array<Value>;

// It is 0 once there is nothing left to solve.
fn ratio(numerator: Value, denominator: Value) -> Value {
    return select(Value(), numerator / denominator, denominator > Value(TINY));
}

fn new_direction(cell: u32, beta: Value) -> Value {
    if solver.iteration == 0u {
        return preconditioned[cell];
    }
    return preconditioned[cell] + beta * old_directions[cell];
}

// d = z + βd, and the sum d·Ad.
@compute @workgroup_size(GROUP)
fn update_direction(thread: Thread) {
    if first_slot(0u, thread) >= levels[0].end {
        return;
    }
    let residual_product = total_of(RESIDUAL_PRODUCT, thread);
    if thread_index(thread) == 0u {
        residual_products[solver.iteration] = residual_product;
    }
    var beta = Value();
    if solver.iteration > 0u {
        beta = ratio(residual_product, residual_products[solver.iteration - 1u]);
    }
    var product = LaneSums();
    for (var slot = first_slot(0u, thread); slot < levels[0].end; slot += thread.groups.x) {
        if has_unknowns[slot] == 0u {
            continue;
        }
        let next_tiles = tiles_round(slot);
        for (var number = 0u; number < CELLS_PER_THREAD; number++) {
            let cell = slot * TILE_CELLS + thread.local + number * GROUP;
            let stencil = load_stencil(cell);
            if !has_unknown(stencil) {
                continue;
            }
            let around = cells_round(cell, next_tiles, stencil);
            let own = new_direction(cell, beta);
            directions[cell] = own;
            // As a sum of squares over the faces, which rounding cannot make negative.
            var energy = stencil.dirichlet * own * own;
            for (var axis = 0u; axis < 3u; axis += AXIS_STEP) {
                let difference = own - new_direction(around.below[axis], beta);
                energy += stencil.below[axis] * difference * difference;
            }
            product[number % LANES_PER_THREAD] += energy;
        }
    }
    store_partial_sum(DIRECTION_PRODUCT, product, thread);
}

// A cell's row of Ad.
fn direction_product(cell: u32, stencil: Stencil, next_tiles: Neighbours) -> Value {
    let around = cells_round(cell, next_tiles, stencil);
    let own = directions[cell];
    var product = stencil.dirichlet * own;
    for (var axis = 0u; axis < 3u; axis += AXIS_STEP) {
        let below = directions[around.below[axis]];
        product += axis_product(stencil, axis, below, own, directions[around.above[axis]]);
    }
    if solver.is_coupled != 0u {
        product += preconditioned[cell];
    }
    return product;
}

// x += αd and r −= αAd. The next V-cycle begins while r is in registers.
@compute @workgroup_size(GROUP)
fn update_solution(thread: Thread) {
    if first_slot(0u, thread) >= levels[0].end {
        return;
    }
    var curvature = total_of(DIRECTION_PRODUCT, thread);
    if solver.is_coupled != 0u {
        curvature += total_of(COUPLED_PRODUCT, thread);
    }
    let alpha = ratio(residual_products[solver.iteration], curvature);
    for (var slot = first_slot(0u, thread); slot < levels[0].end; slot += thread.groups.x) {
        if has_unknowns[slot] == 0u {
            continue;
        }
        let next_tiles = tiles_round(slot);
        for (var number = 0u; number < CELLS_PER_THREAD; number++) {
            let cell = slot * TILE_CELLS + own_cell(number, thread);
            let stencil = load_stencil(cell);
            var residual = Value();
            if has_unknown(stencil) {
                residual = residuals[cell] - alpha * direction_product(cell, stencil, next_tiles);
                residuals[cell] = residual;
                solution[cell] += alpha * directions[cell];
            }
            set_row(number, stencil, residual, thread);
        }
        presmooth_tile(slot, thread);
    }
}
