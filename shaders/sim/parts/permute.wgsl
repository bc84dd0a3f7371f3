// Moves one attribute column into the order that the neighbour grid gave the particles.

struct PermuteConstants {
    count: u32,
    // The 32-bit words in one particle's attribute.
    words: u32,
}

var<immediate> constants: PermuteConstants;
// `w` is the slot that each particle came from.
var<storage> sorted_identities: array<vec4u>;
var<storage> column: array<u32>;
var<storage, read_write> sorted_column: array<u32>;

@compute @workgroup_size(GROUP)
fn permute(thread: Thread) {
    let slot = thread_index(thread);
    if slot < constants.count {
        let old_slot = sorted_identities[slot].w;
        for (var word = 0u; word < constants.words; word++) {
            let value = column[old_slot * constants.words + word];
            sorted_column[slot * constants.words + word] = value;
        }
    }
}
