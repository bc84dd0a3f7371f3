// Starts a system, changes its count, or gives birth again to the particles of edited emitters.
#include sim/emit

struct PopulateConstants {
    // The chunk's length, and the id of its first slot.
    count: u32,
    first_id: u32,
    // Particles with ids below this are kept, if their emitter is still theirs and is not renewed.
    kept_count: u32,
    // A bit for each emitter.
    renewed_emitters: u32,
    forces: PushedForces,
}

var<immediate> populate_constants: PopulateConstants;

// A particle as a system starts with it.
fn first_particle(id: u32, owner: Owner) -> Particle {
    let source = emitter_at(0u, owner.emitter);
    let is_idle = TIMED_BIRTHS && birth_window(0u, owner.emitter).count == 0u;
    if source.mode != EMITTER_MODE_STEADY || is_idle || has_shape(source, EMITTER_WHITEWATER) {
        return dead_particle(emitter_tag(owner.emitter));
    }
    let step = params.steps[0].number - initial_age(source, id);
    return give_birth(id, owner, Birth(step, 0u, -0.5 * params.dt, 0.0), 0u);
}

@compute @workgroup_size(GROUP)
fn populate(thread: Thread) {
    let constants = populate_constants;
    pushed_forces = constants.forces;
    let slot = thread_index(thread);
    if slot >= constants.count {
        return;
    }
    var id = constants.first_id + slot;
    var particle: Particle;
    let existed = id < constants.kept_count;
    if existed {
        particle = load_initial(slot);
        if HAS_IDS {
            id = load_initial_id(slot);
        }
    }
    let owner = owner_of(id);
    let is_renewed = (constants.renewed_emitters & (1u << owner.emitter)) != 0u;
    let keeps_emitter = emitter_of(particle) == owner.emitter && !is_renewed;
    if !existed || !(is_imported(particle) || keeps_emitter) {
        particle = first_particle(id, owner);
        clear_attributes(slot);
    }
    store_back(slot, id, particle, 0u);
    if HAS_IDS {
        back_ids[slot] = id;
    }
}
