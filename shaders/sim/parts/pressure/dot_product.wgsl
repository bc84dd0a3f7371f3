// Dot products over the finest level. Each workgroup stores its own part, and every workgroup of a
// later pass adds the parts up, in one order. So no pass is spent on a sum, and sums repeat exactly.
#include lib/workgroup
#include sim/parts/tiles/cells

// `sim::parts::tiles` has the same number.
const MAX_TILE_GROUPS = 1024u;
// The products: r·z, d·Ad, and the part of d·Ad that a coupling adds.
const RESIDUAL_PRODUCT = 0u;
const DIRECTION_PRODUCT = 1u;
const COUPLED_PRODUCT = 2u;

var<storage, read_write> partial_sums: array<Value>;
var<workgroup> subgroup_values: array<Value, GROUP>;

fn sum_over_group(value: Value, lane: Lane) -> Value {
    let total = subgroupAdd(value);
    workgroupBarrier();
    subgroup_values[lane.subgroup] = total;
    workgroupBarrier();
    var sum = Value();
    for (var other = 0u; other < lane.subgroups; other++) {
        sum += subgroup_values[other];
    }
    return sum;
}

fn store_partial_sum(product: u32, value: Value, thread: Thread, lane: Lane) {
    let sum = sum_over_group(value, lane);
    if thread.local == 0u {
        partial_sums[product * MAX_TILE_GROUPS + thread.group.x] = sum;
    }
}

// A workgroup that had no tile has stored no part.
fn total_of(product: u32, thread: Thread, lane: Lane) -> Value {
    let parts = min(levels[0].end - levels[0].first, thread.groups.x);
    var sum = Value();
    for (var part = thread.local; part < parts; part += GROUP) {
        sum += partial_sums[product * MAX_TILE_GROUPS + part];
    }
    return sum_over_group(sum, lane);
}
