//! about = "Particles that feel the forces but not each other."

#include sim/in_id_order

// Takes all the batch's steps in registers, so memory is read and written once however many there are.
@compute @workgroup_size(GROUP)
fn integrate(thread: Thread) {
    let slot = constants.first + thread_index(thread);
    if slot >= constants.end {
        return;
    }
    let id = constants.base + slot;
    var particle = load_front(slot);
    for (var row = 0u; row <= constants.row; row++) {
        if is_alive(particle) {
            let half_step = 0.5 * settings(row, 0u).dt;
            drift(&particle, half_step, row);
            kick(&particle, id, vec3f(0.0), row);
            drift(&particle, half_step, row);
        }
        renew(&particle, id, row);
        // Rounds as `store_back` would have, so that the size of a batch changes nothing.
        if COMPACT && row < constants.row {
            let now = tick(row, 0u).step;
            particle = unpack_compact(pack_compact(particle, hash(id + GOLDEN_BITS * now)), now + 1u);
        }
    }
    store_back(slot, particle);
}
