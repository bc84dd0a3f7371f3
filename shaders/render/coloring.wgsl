// What colouring by speed or density needs to know of all the particles.
#include render/appearance
#include lib/workgroup

var<storage, read_write> crowding_counts: array<atomic<u32>>;

@compute @workgroup_size(GROUP)
fn count_crowding(thread: Thread) {
    let slot = thread_index(thread);
    if slot < constants.count && id_of(slot) < constants.second && is_alive(load(slot)) {
        atomicAdd(&crowding_counts[crowding_index(vec3i(floor(load(slot).position / view.density_cell)))], 1u);
    }
}

// Moves the palette's ends the part `amount` of the way to those that suit a sample.
@compute @workgroup_size(GROUP)
fn fit_color_range(thread: Thread, lane: Lane) {
    var moments = vec4f(0.0);
    for (var sample = thread.local; sample < 2048u; sample += GROUP) {
        let particle = load(hash(sample) % constants.count);
        if is_alive(particle) {
            let measure = measure_of(particle);
            moments += vec4f(1.0, measure, measure * measure, 0.0);
        }
    }
    moments = group_sum(moments, lane);
    if thread.local == 0u && (moments.x > 0.0 || constants.amount == 1.0) {
        let mean = moments.y / max(moments.x, 1.0);
        let deviation = sqrt(max(moments.z / max(moments.x, 1.0) - mean * mean, 1e-4 * mean * mean));
        var ends = vec4f(mean - 2.0 * deviation, mean + 2.2 * deviation, 0.0, 0.0);
        ends.x = select(ends.x, max(ends.x, 0.0), view.color_by == BY_SPEED);
        if constants.amount < 1.0 {
            ends = mix(color_range[0], ends, constants.amount);
        }
        color_range[0] = ends;
    }
}
