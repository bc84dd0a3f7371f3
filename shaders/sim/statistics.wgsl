// A histogram of speeds, and the sums behind energy, momentum and the centre of mass.
#include lib/compact
#include lib/workgroup

struct ReductionConstants {
    emitter_masses: mat4x4f,
    first_id: u32,
    count: u32,
    has_ids: u32,
    has_masses: u32,
    is_compact: u32,
    groups: u32,
    // The sums are in these units, so that they stay within f32.
    inverse_mass_unit: f32,
    inverse_length_unit: f32,
}

const BINS = 256u;
// There are four bins to each doubling of the squared speed, from 2^-32 up.
const FIRST_BIN = (i32(F32_EXPONENT_BIAS) - 32) * 4;

var<immediate> constants: ReductionConstants;
var<storage> positions: array<vec4u>;
var<storage> velocities: array<vec4u>;
var<storage> ids: array<u32>;
var<storage> masses: array<f32>;
var<storage, read_write> bins: array<atomic<u32>>;
var<storage, read_write> sums: array<vec4f>;

var<workgroup> group_bins: array<atomic<u32>, BINS>;

// A driver may assume that an index into push constants is dynamically uniform.
fn emitter_mass(emitter: u32) -> f32 {
    var column = vec4f(0.0);
    for (var index = 0u; index < 4u; index++) {
        column = select(column, constants.emitter_masses[index], index == emitter / 4u);
    }
    return column[emitter % 4u];
}

fn mass_of(particle: Particle, slot: u32) -> f32 {
    if !is_imported(particle) {
        return emitter_mass(emitter_of(particle));
    } else if constants.has_masses == 0u {
        return 1.0;
    } else if constants.has_ids == 0u {
        return masses[constants.first_id + slot];
    }
    return masses[ids[slot]];
}

@compute @workgroup_size(GROUP)
fn reduce_statistics(thread: Thread, lane: Lane) {
    if group_index(thread) >= constants.groups {
        return;
    }
    for (var bin = thread.local; bin < BINS; bin += GROUP) {
        atomicStore(&group_bins[bin], 0u);
    }
    workgroupBarrier();
    var motion = vec4f(0.0);
    var first_moment = vec4f(0.0);
    var second_moment = vec4f(0.0);
    let stride = constants.groups * GROUP;
    for (var slot = thread_index(thread); slot < constants.count; slot += stride) {
        var particle = unpack_particle(positions[slot], velocities[slot]);
        if constants.is_compact != 0u {
            particle = unpack_compact(positions[slot], 0u);
        }
        if is_alive(particle) {
            let mass = mass_of(particle, slot) * constants.inverse_mass_unit;
            let position = particle.position * constants.inverse_length_unit;
            let speed2 = dot(particle.velocity, particle.velocity);
            motion += mass * vec4f(particle.velocity, 0.5 * speed2);
            first_moment += mass * vec4f(position, 1.0);
            second_moment.x += mass * dot(position, position);
            // The exponent and two mantissa bits: a logarithm that the host can match exactly.
            let log_speed2 = i32(bitcast<u32>(speed2) >> (F32_MANTISSA_BITS - 2u));
            let bin = log_speed2 - FIRST_BIN;
            atomicAdd(&group_bins[clamp(bin, 0, i32(BINS) - 1)], 1u);
        }
    }
    motion = group_sum(motion, lane);
    first_moment = group_sum(first_moment, lane);
    second_moment = group_sum(second_moment, lane);
    for (var bin = thread.local; bin < BINS; bin += GROUP) {
        if atomicLoad(&group_bins[bin]) > 0u {
            atomicAdd(&bins[bin], atomicLoad(&group_bins[bin]));
        }
    }
    if thread.local == 0u {
        let first = 3u * group_index(thread);
        sums[first] += motion;
        sums[first + 1u] += first_moment;
        sums[first + 2u] += second_moment;
    }
}
