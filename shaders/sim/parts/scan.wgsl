// An exclusive prefix sum as reduce, then scan. A single pass with look-back would need forward
// progress between workgroups, which Vulkan does not promise.
#include lib/workgroup

struct ScanConstants {
    // In fours, like `tile`, which is one workgroup's part.
    length: u32,
    tile: u32,
}

var<immediate> constants: ScanConstants;
// `scan` leaves these at zero, ready to count again.
var<storage, read_write> counts: array<vec4u>;
var<storage, read_write> tile_sums: array<u32>;
var<storage, read_write> starts: array<vec4u>;

@compute @workgroup_size(GROUP)
fn reduce(thread: Thread, lane: Lane) {
    let start = group_index(thread) * constants.tile;
    let end = min(start + constants.tile, constants.length);
    var sum = 0u;
    for (var index = start + thread.local; index < end; index += GROUP) {
        sum += dot(counts[index], vec4u(1u));
    }
    sum = group_prefix(sum, lane).y;
    if thread.local == 0u && start < constants.length {
        tile_sums[group_index(thread)] = sum;
    }
}

@compute @workgroup_size(GROUP)
fn scan(thread: Thread, lane: Lane) {
    let start = group_index(thread) * constants.tile;
    if start >= constants.length {
        return;
    }
    // There are few tiles, so each group sums those before it, and saves a pass.
    var before = 0u;
    for (var tile = thread.local; tile < group_index(thread); tile += GROUP) {
        before += tile_sums[tile];
    }
    before = group_prefix(before, lane).y;
    let rank = rank_in_group(lane);
    let end = min(start + constants.tile, constants.length);
    for (var block = start; block < end; block += GROUP) {
        let index = block + rank;
        var four = vec4u(0u);
        if index < constants.length {
            four = counts[index];
        }
        let sums = group_prefix(dot(four, vec4u(1u)), lane);
        if index < constants.length {
            let within = vec4u(0u, four.x, four.x + four.y, four.x + four.y + four.z);
            starts[index] = before + sums.x + within;
            counts[index] = vec4u(0u);
        }
        before += sums.y;
    }
}
