// Puts one column of a sorted system back in id order, for reading out.

struct UnsortConstants {
    count: u32,
    // The 32-bit words that the column holds for one particle.
    words: u32,
}

var<immediate> constants: UnsortConstants;
var<storage> ids: array<u32>;
var<storage> sorted: array<u32>;
var<storage, read_write> by_id: array<u32>;

@compute @workgroup_size(GROUP)
fn unsort(thread: Thread) {
    let slot = thread_index(thread);
    if slot < constants.count {
        for (var word = 0u; word < constants.words; word++) {
            by_id[ids[slot] * constants.words + word] = sorted[slot * constants.words + word];
        }
    }
}
