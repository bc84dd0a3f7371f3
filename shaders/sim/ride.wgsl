// For a system that no fluid carries. `sim::program` puts `sim/parts/riding` in its place for the
// others, so that only their kernels bind a carrier's volumes.
fn ride(particle: ptr<function, Particle>, id: u32, before: vec3f, forces: vec3f, row: u32) {}

fn give_birth_to_whitewater(id: u32, owner: Owner, birth: Birth, row: u32) -> Particle {
    return dead_particle(emitter_tag(owner.emitter));
}
