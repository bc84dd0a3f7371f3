// What colouring by speed, density or heat needs to know of all the particles.
#include render/appearance
#include lib/workgroup

struct DensityConstants {
    // The chunk's length, and the id of its first slot.
    count: u32,
    first_id: u32,
    // Particles with higher ids are not counted.
    sample_count: u32,
}

struct FitConstants {
    count: u32,
    // The part of the way to the sample's ends to move in this frame.
    adaptation: f32,
    // Whether the sample is that of `choose_samples`.
    is_chosen: u32,
}

const RANGE_SAMPLES = 2048u;

var<immediate> density_constants: DensityConstants;
var<immediate> fit_constants: FitConstants;
var<storage, read_write> density_counts: array<atomic<u32>>;
var<storage, read_write> sample_slots: array<u32>;

@compute @workgroup_size(GROUP)
fn count_density(thread: Thread) {
    let constants = density_constants;
    let slot = thread_index(thread);
    if slot >= constants.count || id_of(slot, constants.first_id) >= constants.sample_count {
        return;
    }
    let particle = load(slot);
    if is_alive(particle) {
        let cell = vec3i(floor(particle.position / look.density_cell));
        atomicAdd(&density_counts[density_index(cell)], 1u);
    }
}

// Takes one id from each of RANGE_SAMPLES runs of them. Where slots are shuffled, a sample of slots
// would change the palette from one run to the next.
@compute @workgroup_size(GROUP)
fn choose_samples(thread: Thread) {
    let slot = thread_index(thread);
    if slot < fit_constants.count {
        let id = id_of(slot, 0u);
        let run = max(fit_constants.count / RANGE_SAMPLES, 1u);
        if id / run < RANGE_SAMPLES && id % run == hash(id / run) % run {
            sample_slots[id / run] = slot;
        }
    }
}

// Moves the palette's ends towards those that suit a sample.
@compute @workgroup_size(GROUP)
fn fit_color_range(thread: Thread, lane: Lane) {
    let constants = fit_constants;
    var moments = vec4f(0.0);
    for (var sample = thread.local; sample < RANGE_SAMPLES; sample += GROUP) {
        var slot = hash(sample) % constants.count;
        if constants.is_chosen != 0u {
            slot = sample_slots[sample % constants.count];
        }
        let particle = load(slot);
        if is_alive(particle) {
            let metric = color_metric(particle, slot);
            moments += vec4f(1.0, metric, metric * metric, 0.0);
        }
    }
    moments = group_sum(moments, lane);
    if thread.local == 0u && (moments.x > 0.0 || constants.adaptation == 1.0) {
        let mean = moments.y / max(moments.x, 1.0);
        let variance = moments.z / max(moments.x, 1.0) - mean * mean;
        let deviation = sqrt(max(variance, 1e-4 * mean * mean));
        var ends = vec4f(mean - 2.0 * deviation, mean + 2.2 * deviation, 0.0, 0.0);
        if look.color_by != LOOK_COLOR_DENSITY && mean >= 0.0 {
            ends.x = max(ends.x, 0.0);
        }
        if constants.adaptation < 1.0 {
            ends = mix(color_range[0], ends, constants.adaptation);
        }
        color_range[0] = ends;
    }
}
