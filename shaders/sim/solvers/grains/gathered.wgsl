// A few neighbours' slots for each thread, in shared memory. Gathering them first, and working on
// them afterwards, keeps the threads of a subgroup in step. No thread reads another's.

const MAX_GATHERED = 16u;

var<workgroup> gathered: array<u32, MAX_GATHERED * GROUP>;

// A dispatch starts at a multiple of GROUP, so a slot tells its thread.
fn gathered_neighbour(slot: u32, number: u32) -> u32 {
    return gathered[number * GROUP + slot % GROUP];
}

fn set_gathered_neighbour(slot: u32, number: u32, other: u32) {
    gathered[number * GROUP + slot % GROUP] = other;
}
