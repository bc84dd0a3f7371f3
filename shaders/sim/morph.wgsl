// What solvers call for the `morph` force, in a system that has none. In one that has,
// `sim::program` puts `forces/morph.wgsl` in its place.

fn morph_pull(position: vec3f, id: u32, row: u32) -> MorphPull {
    return MorphPull();
}

// Between these two calls, the force stack leaves out what the morph cancels.
fn hold_forces(pull: MorphPull, row: u32) {}

fn release_forces() {}

// What the morph leaves of the solver's own acceleration.
fn unheld_model(pull: MorphPull, own: vec3f, row: u32) -> vec3f {
    return own;
}

// Blends two velocities by how firmly the morph holds the particle.
fn where_held(pull: MorphPull, held: vec3f, otherwise: vec3f) -> vec3f {
    return otherwise;
}

fn morph_velocity(pull: MorphPull, position: vec3f, start: vec3f, id: u32, row: u32) -> vec3f {
    return start;
}

fn take_morph_color(particle: ptr<function, Particle>, pull: MorphPull, id: u32, row: u32) {}
