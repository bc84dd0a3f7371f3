// When particles die, and when their slots are born again.
#include sim/emit
#include sim/ride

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

// How far `index` lies after `first`, in a ring of `slots`.
fn ring_offset(index: u32, first: u32, slots: u32) -> u32 {
    return select(index - first, index + (slots - first), index < first);
}

fn spray_from_pointer(particle: ptr<function, Particle>, random: ptr<function, Random>) {
    let offset = params.pointer.radius * next_in_ball(random) * FREE_AXES;
    (*particle).position = fold_into_bounds(params.pointer.position + 0.3 * offset) * FREE_AXES;
    (*particle).velocity = offset;
    if ADMITS_BIRTHS {
        (*particle).tag |= DETACHED;
    }
}

// Ends a step: retires the particle if its time has come, and gives the slot its next one when that
// is due.
fn renew(particle: ptr<function, Particle>, slot: u32, id: u32, row: u32) {
    let now = params.steps[row];
    let next = now.next_number;
    let expired = MORTAL && has_expired(*particle, id, next, row);
    let is_over = expired || !is_alive(*particle) || !is_finite_particle(*particle);
    let ended = is_over && !is_waiting(*particle);
    var due = ended;
    var birth_step = next;
    // Negative unless the emitter has a rate, which times each birth exactly.
    var timed_lead = -1.0;
    if TIMED_BIRTHS {
        let owner = owner_of(id);
        let source = emitter_at(row, owner.emitter);
        let window = birth_window(row, owner.emitter);
        let is_steady = source.mode == EMITTER_MODE_STEADY;
        let rank = ring_offset(owner.index, window.first, source.slots);
        due = rank < window.count && (ended || !is_steady);
        if is_steady && window.is_starting != 0u {
            birth_step -= initial_age(source, id);
        }
        if due && source.mode == EMITTER_MODE_RATE {
            let births_since = f32(window.count - 1u - rank) + window.owed;
            timed_lead = clamp(births_since / source.rate, 0.0, params.dt);
        }
    }
    let sprayed = INTERACTIVE && ring_offset(id, now.spray_first, params.count) < now.spray_count;
    let is_reborn = (due || sprayed) && !is_imported(*particle);
    // It shares the one call of `give_birth`, whose code is large.
    let retries = retries_birth(*particle);
    if !is_reborn && !ended && !retries {
        return;
    }
    if is_alive(*particle) && !is_finite_particle(*particle) {
        count_non_finite();
    }
    record_death(*particle, id, row);
    if is_reborn || retries {
        var random = random_for(next, id, params.seed);
        let lead = select(next_unit(&random) * params.dt, timed_lead, timed_lead >= 0.0);
        var birth = Birth(birth_step, 0u, 0.5 * params.dt, lead);
        if ADMITS_BIRTHS {
            // Room is looked for in the middle of the next step.
            birth.time += 0.5 * params.dt;
            birth.lead += 0.5 * params.dt;
        }
        if !is_reborn {
            birth = next_attempt(*particle, params.dt, row);
        }
        let owner = owner_of(id);
        if has_shape(emitter_at(row, owner.emitter), EMITTER_WHITEWATER) && !sprayed {
            *particle = give_birth_to_whitewater(id, owner, birth, row);
        } else {
            *particle = give_birth(id, owner, birth, row);
        }
        clear_attributes(slot);
        if sprayed {
            spray_from_pointer(particle, &random);
        }
    } else {
        *particle = dead_particle((*particle).tag);
    }
}
