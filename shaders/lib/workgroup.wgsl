// Sums across a workgroup, at any subgroup width. Every thread of the group must call them.

struct Lane {
    @builtin(subgroup_id) subgroup: u32,
    @builtin(num_subgroups) subgroups: u32,
}

// One for each subgroup, which may be a single thread wide.
var<workgroup> subgroup_counts: array<u32, GROUP>;
var<workgroup> subgroup_sums: array<vec4f, GROUP>;

// The sum over the threads before this one, and over all of them. Threads count in `rank_in_group`
// order.
fn group_prefix(value: u32, lane: Lane) -> vec2u {
    let total = subgroupAdd(value);
    var sums = vec2u(subgroupExclusiveAdd(value), 0u);
    workgroupBarrier();
    subgroup_counts[lane.subgroup] = total;
    workgroupBarrier();
    for (var other = 0u; other < lane.subgroups; other++) {
        let count = subgroup_counts[other];
        sums += vec2u(select(0u, count, other < lane.subgroup), count);
    }
    return sums;
}

// Vulkan does not promise that subgroups follow the local index, so order-dependent work uses this
// instead.
fn rank_in_group(lane: Lane) -> u32 {
    return lane.subgroup * (GROUP / lane.subgroups) + subgroupExclusiveAdd(1u);
}

fn group_sum(value: vec4f, lane: Lane) -> vec4f {
    let total = subgroupAdd(value);
    workgroupBarrier();
    subgroup_sums[lane.subgroup] = total;
    workgroupBarrier();
    var sum = vec4f(0.0);
    for (var other = 0u; other < lane.subgroups; other++) {
        sum += subgroup_sums[other];
    }
    return sum;
}

fn group_max(value: f32, lane: Lane) -> f32 {
    var greatest = subgroupMax(value);
    workgroupBarrier();
    subgroup_sums[lane.subgroup] = vec4f(greatest);
    workgroupBarrier();
    for (var other = 0u; other < lane.subgroups; other++) {
        greatest = max(greatest, subgroup_sums[other].x);
    }
    return greatest;
}
