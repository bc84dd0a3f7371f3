// The particles, which go where the air goes and show its heat.

struct CarryConstants {
    // The chunk's length, and the id of its first slot.
    count: u32,
    first_id: u32,
    row: u32,
    forces: PushedForces,
}

var<immediate> carry_constants: CarryConstants;
var<storage, read_write> heat: array<f32>;

// From the faces, where no air crosses a wall, so that particles do not gather on one.
fn air_velocity(position: vec3f) -> vec3f {
    let place = place_of(position);
    var velocity = vec3f(0.0);
    for (var axis = 0u; axis < 3u; axis += AXIS_STEP) {
        velocity[axis] = sample_faces(place, axis);
    }
    return velocity;
}

// Air cannot be drawn to a point, so particles slip through it towards a pointer that pulls.
fn slip_to_pointer(position: vec3f) -> vec3f {
    const SLIP_SECONDS = 0.05;
    let at_rest = Probe(position, vec3f(0.0), 0.0, 0.0, position);
    return SLIP_SECONDS * pointer_acceleration(at_rest) * FREE_AXES;
}

// They slip through it to their points of a morph too. `before` is the last step's velocity.
fn slip_to_morph(particle: ptr<function, Particle>, before: vec3f, id: u32, row: u32) {
    let position = (*particle).position;
    let pull = morph_pull(position, id, row);
    let carried = (1.0 - pull.held) * (*particle).velocity;
    let slip = morph_velocity(pull, position, before - carried, id, row) * FREE_AXES;
    (*particle).velocity = carried + max(pull.grip, pull.held) * slip;
    take_morph_color(particle, pull, id, row);
}

@compute @workgroup_size(GROUP)
fn carry_particles(thread: Thread) {
    let constants = carry_constants;
    pushed_forces = constants.forces;
    let slot = thread_index(thread);
    if slot >= constants.count {
        return;
    }
    let id = constants.first_id + slot;
    let row = constants.row;
    var particle = load_before(slot, row);
    if is_alive(particle) {
        // The midpoint method. With Euler's, particles would spiral out of every eddy.
        let midpoint = particle.position + 0.5 * params.dt * air_velocity(particle.position);
        let before = particle.velocity;
        particle.velocity = air_velocity(midpoint) + slip_to_pointer(midpoint);
        if MORPHS {
            slip_to_morph(&particle, before, id, row);
        }
        leave_by_open_side(&particle, id, grid.open_sides, row);
        for (var half = FIRST_HALF; half <= SECOND_HALF; half += 0.5) {
            drift(&particle, id, half, row);
        }
    }
    renew(&particle, slot, id, row);
    heat[slot] = sample_faces(place_of(particle.position), HEAT);
    store_back(slot, id, particle, row);
}
