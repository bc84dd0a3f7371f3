// Dot products over the finest level. Each workgroup stores its own part, and every workgroup of a
// later pass adds the parts up. So no pass is spent on a sum.
//
// A workgroup sums in 256 lanes, of which a thread has two where the device allows only 128. So the
// order of a sum, and its rounding, are the same on any device.
#include sim/parts/tiles/cells

// `sim::parts::tiles` has the same number.
const MAX_TILE_GROUPS = 1024u;
// The products: r·z, d·Ad, and the part of d·Ad that a coupling adds.
const RESIDUAL_PRODUCT = 0u;
const DIRECTION_PRODUCT = 1u;
const COUPLED_PRODUCT = 2u;

const LANE_ROWS = 16u;
const LANES = LANE_ROWS * LANE_ROWS;
const LANES_PER_THREAD = LANES / GROUP;

// Number n is that of the lane `thread.local + n * GROUP`.
alias LaneSums = array<Value, LANES_PER_THREAD>;

var<storage, read_write> partial_sums: array<Value>;
var<workgroup> lane_values: array<Value, LANES + LANE_ROWS>;

fn sum_over_group(sums: LaneSums, thread: Thread) -> Value {
    for (var number = 0u; number < LANES_PER_THREAD; number++) {
        lane_values[thread.local + number * GROUP] = sums[number];
    }
    workgroupBarrier();
    if thread.local < LANE_ROWS {
        var column = Value();
        for (var row = 0u; row < LANE_ROWS; row++) {
            column += lane_values[row * LANE_ROWS + thread.local];
        }
        lane_values[LANES + thread.local] = column;
    }
    workgroupBarrier();
    var sum = Value();
    for (var column = 0u; column < LANE_ROWS; column++) {
        sum += lane_values[LANES + column];
    }
    return sum;
}

fn store_partial_sum(product: u32, sums: LaneSums, thread: Thread) {
    let sum = sum_over_group(sums, thread);
    if thread.local == 0u {
        partial_sums[product * MAX_TILE_GROUPS + thread.group.x] = sum;
    }
}

// A workgroup that had no tile may have stored no part.
fn total_of(product: u32, thread: Thread) -> Value {
    let parts = min(levels[0].end - levels[0].first, thread.groups.x);
    var sums = LaneSums();
    for (var number = 0u; number < LANES_PER_THREAD; number++) {
        for (var part = thread.local + number * GROUP; part < parts; part += LANES) {
            sums[number] += partial_sums[product * MAX_TILE_GROUPS + part];
        }
    }
    return sum_over_group(sums, thread);
}
