// When particles are born and die. A birth depends on the id and the step alone.
#include sim/state
#include sim/forces
#include sim/emitter_shapes

// How many particles have been lost to a position or a velocity that was not finite.
var<storage, read_write> non_finite_count: atomic<u32>;

// An emitter, and a particle's number among that emitter's own.
struct Owner {
    emitter: u32,
    index: u32,
}

// Deals ids out evenly, whatever the count. Each emitter takes `portion` in 65,536 of those that
// are left. `sim::emitters::shares` does the same.
fn owner_of(id: u32) -> Owner {
    var index = id;
    for (var emitter = 0u; emitter + 1u < EMITTERS; emitter++) {
        let portion = emitter_at(0u, emitter).portion;
        let low = (index & 0xffffu) * portion;
        let taken = (index >> 16u) * portion + (low >> 16u);
        if (low & 0xffffu) + portion > 0xffffu {
            return Owner(emitter, taken);
        }
        index -= taken;
    }
    return Owner(EMITTERS - 1u, index);
}

// The body that an emitter makes at a step, in the world's axes. The particles of one burst, or of
// one event, have one `group`, and take their place and hue from it.
fn emit_body(source: Emitter, id: u32, index: u32, birth: u32, group: u32) -> Body {
    // How far a particle's hue strays from its group's.
    const HUE_SPREAD = 0.06;
    var random = random_for(params.seed, id, birth);
    var body = sample_shape(source, index, &random);
    var centre = source.position;
    var hue = next_unit(&random);
    var of_group = random_for(params.seed, group, ~birth);
    if TIMED_BIRTHS && source.mode == EMITTER_MODE_BURST {
        centre += source.scatter * next_in_cube(&of_group);
        hue = next_unit(&of_group) + HUE_SPREAD * hue;
    } else if EVENT_BIRTHS && source.mode >= EMITTER_MODE_DEATH {
        hue = next_unit(&of_group) + HUE_SPREAD * hue;
    }
    body.color = shift_hue(body.color, source.color_variation * (hue - 0.5));
    body.position = centre + rotate(source.rotation, body.position);
    body.velocity = source.velocity + rotate(source.rotation, body.velocity);
    return body;
}

// The velocity of a circular orbit about the emitter's axis, under the scene's forces.
fn orbit_velocity(source: Emitter, position: vec3f, row: u32) -> vec3f {
    let offset = position - source.position;
    let at_rest = Probe(position, vec3f(0.0), 0.0, params.steps[row].time, position);
    let pull = total_acceleration(at_rest, row);
    let axis = rotate(source.rotation, vec3f(0.0, 1.0, 0.0));
    return unit_or_zero(cross(axis, offset)) * sqrt(max(-dot(pull, offset), 0.0));
}

fn dead_particle(tag: u32) -> Particle {
    return Particle(vec3f(0.0), 0u, vec3f(0.0), (tag & ~COLOR_BITS) | DEAD);
}

// `lead` is how long ago it was born. Births spread over their step leave no sheets in a jet.
fn particle_from(body: Body, source: Emitter, birth: u32, lead: f32, row: u32) -> Particle {
    let tag = pack4x8unorm(vec4f(body.color, 0.0)) | emitter_tag(source.number);
    var particle = Particle(body.position, birth, body.velocity, tag);
    if ORBITS {
        particle.velocity += source.orbit * orbit_velocity(source, body.position, row);
    }
    particle.position = fold_into_bounds(particle.position + lead * particle.velocity);
    flatten(&particle);
    if source.slots == 0u || !is_finite_particle(particle) {
        return dead_particle(particle.tag);
    }
    return particle;
}

fn give_birth(id: u32, owner: Owner, birth: u32, lead: f32, row: u32) -> Particle {
    let source = emitter_at(row, owner.emitter);
    let body = emit_body(source, id, owner.index, birth, source.number);
    return particle_from(body, source, birth, lead, row);
}

// In steps. A steady emitter starts with every age, so that its particles do not all die at once.
fn initial_age(source: Emitter, id: u32) -> u32 {
    var random = random_for(~params.seed, id, 0u);
    return u32(next_unit(&random) * min(source.life_steps, 1e9));
}

// Whether a particle's life is over when the step numbered `next` begins.
fn has_expired(particle: Particle, id: u32, next: u32, row: u32) -> bool {
    let source = emitter_at(row, emitter_of(particle));
    let variation = source.lifetime_variation * lifetime_jitter(params.seed, id, particle.birth);
    var life = source.life_steps * (1.0 + variation);
    if COMPACT {
        // It must die before its age wraps.
        const MAX_COMPACT_AGE = 65535.0;
        life = min(life, MAX_COMPACT_AGE);
    }
    return !is_imported(particle) && source.life_steps > 0.0 && f32(next - particle.birth) >= life;
}

// Whether `index` lies among the `count` slots from `first` on, in a ring of `slots`.
fn in_window(index: u32, first: u32, count: u32, slots: u32) -> bool {
    return select(index - first, index + (slots - first), index < first) < count;
}

fn spray_from_pointer(particle: ptr<function, Particle>, random: ptr<function, Random>) {
    let offset = params.pointer.radius * next_in_ball(random) * FREE_AXES;
    (*particle).position = fold_into_bounds(params.pointer.position + 0.3 * offset) * FREE_AXES;
    (*particle).velocity = offset;
}

// Ends a step: retires the particle if its time has come, and gives the slot its next one when that
// is due.
fn renew(particle: ptr<function, Particle>, slot: u32, id: u32, row: u32) {
    let now = params.steps[row];
    let next = now.number + 1u;
    
    let expired = MORTAL && has_expired(*particle, id, next, row);
    let ended = expired || !is_alive(*particle) || !is_finite_particle(*particle);
    var due = ended;
    var birth = next;
    if TIMED_BIRTHS {
        let owner = owner_of(id);
        let source = emitter_at(row, owner.emitter);
        let window = birth_window(row, owner.emitter);
        let is_steady = source.mode == EMITTER_MODE_STEADY;
        due = in_window(owner.index, window.first, window.count, source.slots)
            && (ended || !is_steady);
        if is_steady && window.is_starting != 0u {
            birth -= initial_age(source, id);
        }
    }
    let sprayed = INTERACTIVE && in_window(id, now.spray_first, now.spray_count, params.count);
    let is_reborn = (due || sprayed) && !is_imported(*particle);
    if !is_reborn && !ended {
        return;
    }
    if is_alive(*particle) && !is_finite_particle(*particle) {
        atomicAdd(&non_finite_count, 1u);
    }
    record_death(*particle, id, row);
    if is_reborn {
        var random = random_for(next, id, params.seed);
        *particle = give_birth(id, owner_of(id), birth, next_unit(&random) * params.dt, row);
        clear_attributes(slot);
        if sprayed {
            spray_from_pointer(particle, &random);
        }
    } else {
        *particle = dead_particle((*particle).tag);
    }
}

// Where a particle began. Nothing stores it: a birth can be worked out again.
fn home_of(particle: Particle, id: u32, row: u32) -> vec3f {
    if !HOMING {
        return vec3f(0.0);
    }
    if is_imported(particle) {
        return bitcast<vec3f>(shape_points[id].xyz);
    }
    let owner = owner_of(id);
    let source = emitter_at(row, owner.emitter);
        // The event that bore it is gone.
    if EVENT_BIRTHS && source.mode >= EMITTER_MODE_DEATH {
        return particle.position;
    }
    return emit_body(source, id, owner.index, particle.birth, source.number).position;
}
