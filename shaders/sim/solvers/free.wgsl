//! about = "Particles that feel the forces but not each other."

#include sim/step

struct IntegrateConstants {
    // This dispatch covers the slots from `first` up to `end` of one chunk.
    first: u32,
    end: u32,
    // The id of the chunk's slot 0.
    first_id: u32,
    forces: PushedForces,
}

var<immediate> integrate_constants: IntegrateConstants;

// Counts a particle that has strayed so far that f32 loses a twentieth of a step's motion or more,
// once for each sample that falls in the run.
fn check_rounding(particle: Particle, last_row: u32) {
    const FAR_OUT = 100.0;
    const MIN_SPEED = 1e-3;
    const MAX_ROUNDING = 6e-8;
    let reach = largest(abs(particle.position));
    let speed = largest(abs(particle.velocity));
    if reach > FAR_OUT && speed > MIN_SPEED && MAX_ROUNDING * reach > 0.05 * speed * params.dt {
        let first = params.steps[0].number;
        let ticks = first % SAMPLE_INTERVAL + (params.steps[last_row].next_number - first);
        add_to_limit(LIMIT_ROUNDING, ticks / SAMPLE_INTERVAL);
    }
}

// Takes all the steps in registers, so memory is read and written once however many there are.
@compute @workgroup_size(GROUP)
fn integrate(thread: Thread) {
    let constants = integrate_constants;
    pushed_forces = constants.forces;
    let slot = constants.first + thread_index(thread);
    if slot >= constants.end {
        return;
    }
    let id = constants.first_id + slot;
    let last_row = params.row_count - 1u;
    var particle = load_front(slot);
    for (var row = 0u; row <= last_row; row++) {
        // With this branch before the loop, eight steps take 5% longer on an H100.
        if row == 0u && params.resumes != 0u {
            particle = load_resumed(slot);
        }
        if is_alive(particle) {
            drift(&particle, id, FIRST_HALF, row);
            kick(&particle, id, vec3f(0.0), row);
            drift(&particle, id, SECOND_HALF, row);
        }
        renew(&particle, slot, id, row);
        // Rounds as `store_back` would have, so that the number of rows changes nothing.
        if COMPACT && row < last_row {
            let rounded = pack_compact(particle, rounding_dither(id, row));
            particle = unpack_compact(rounded, params.steps[row].next_number);
        }
    }
    store_back(slot, id, particle, last_row);
    check_orbits();
    if !COMPACT && id < ROUNDING_SAMPLE {
        check_rounding(particle, last_row);
    }
}
