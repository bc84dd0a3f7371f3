// Newborn particles heat the air where they are, and launch it as they were launched. So every
// shape and timing of an emitter acts on the air just where and when it emits.

struct EmissionConstants {
    // The chunk's length, and the id of its first slot.
    count: u32,
    first_id: u32,
    row: u32,
    // In a first dispatch the newborn claim their cells. In a second the winners write to them.
    are_claims_made: u32,
}

var<immediate> emission_constants: EmissionConstants;
// By node: the highest id of a newborn in its cell, plus 1. The order of threads cannot change it.
var<storage, read_write> claims: array<atomic<u32>>;

// The particle as it stands before a row's step.
fn load_before(slot: u32, row: u32) -> Particle {
    if row == 0u && params.resumes == 0u {
        return load_front(slot);
    } else if COMPACT {
        return unpack_compact(back_positions[slot], params.steps[row].number);
    }
    return load_back(slot);
}

@compute @workgroup_size(GROUP)
fn emit_into_air(thread: Thread) {
    let constants = emission_constants;
    let slot = thread_index(thread);
    if slot >= constants.count {
        return;
    }
    let particle = load_before(slot, constants.row);
    if particle.birth != params.steps[constants.row].number || !is_alive(particle) {
        return;
    }
    let place = clamp(place_of(particle.position), vec3f(0.0), vec3f(grid.cells) - 0.5);
    let node = node_index(vec3i(place));
    let claim = constants.first_id + slot + 1u;
    if constants.are_claims_made == 0u {
        if atomicLoad(&claims[node]) < claim {
            atomicMax(&claims[node], claim);
        }
    } else if atomicLoad(&claims[node]) == claim {
        // An emitter with no speed, or no heat, leaves that of the air as it is.
        let given = vec4f(particle.velocity, emitter_at(constants.row, emitter_of(particle)).heat);
        let is_launched = any(particle.velocity != vec3f(0.0));
        air[node] = select(air[node], given, vec4(vec3(is_launched), given.w != 0.0));
    }
}
