// Makes a newborn particle. It depends on the id, the step and the attempt alone.
#include sim/state
#include sim/forces
#include sim/emitter_shapes
#include sim/limits

// How often a place is drawn again while it lies inside a collider.
const MAX_RESAMPLES = 16u;
// A waiting particle keeps its attempts in the top bits of its birth step.
const ATTEMPT_SHIFT = 24u;
const WAITING_BIRTH_BITS = (1u << ATTEMPT_SHIFT) - 1u;
// In spacings, for grains and liquid. `sim::placement` has the same number.
const MIN_WALL_DISTANCE = 0.4;

struct Birth {
    step: u32,
    // Counts the places that had no room.
    attempt: u32,
    // The moment for which the particle is wanted, in seconds from the middle of the row's step.
    time: f32,
    // How long before that it left its emitter. Births spread over their step leave no sheets in a
    // jet, and no clumps behind an emitter that moves.
    lead: f32,
}

// An emitter, and a particle's number among that emitter's own.
struct Owner {
    emitter: u32,
    index: u32,
}

// Deals ids out evenly, whatever the count. Each emitter takes `portion` in 65,536 of those that
// are left. The last few go in rows, so that each total is exact. See `sim::emitters::shares`.
fn owner_of(id: u32) -> Owner {
    if EMITTERS > 1u && id >= params.pattern_length {
        var in_tail = id - params.pattern_length;
        for (var emitter = 0u; emitter < EMITTERS; emitter++) {
            let tail_slots = emitter_at(0u, emitter).tail_slots;
            if in_tail < tail_slots {
                return Owner(emitter, emitter_at(0u, emitter).slots - tail_slots + in_tail);
            }
            in_tail -= tail_slots;
        }
    }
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
fn emit_body(source: Emitter, id: u32, index: u32, birth: Birth, group: u32) -> Body {
    // How far a particle's hue strays from its group's.
    const HUE_SPREAD = 0.06;
    var random = random_for(params.seed + birth.attempt * GOLDEN_BITS, id, birth.step);
    var body = sample_shape(source, id, index, birth.attempt, &random);
    var centre = source.position;
    var hue = next_unit(&random);
    var of_group = random_for(params.seed, group, ~birth.step);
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
    return Particle(vec3f(0.0), 0u, vec3f(0.0), (tag & ~(COLOR_BITS | WAITING | DETACHED)) | DEAD);
}

fn is_waiting(particle: Particle) -> bool {
    return ADMITS_BIRTHS && (particle.tag & WAITING) != 0u;
}

// Whether a waiting particle takes its next place from its emitter.
fn retries_birth(particle: Particle) -> bool {
    return is_waiting(particle) && (particle.tag & DETACHED) == 0u;
}

// Its next attempt. `time` is when that place will be looked at, from the middle of the row's step.
fn next_attempt(particle: Particle, time: f32, row: u32) -> Birth {
    return Birth(waiting_since(particle, row), particle.birth >> ATTEMPT_SHIFT, time, 0.0);
}

fn waiting_since(particle: Particle, row: u32) -> u32 {
    let now = params.steps[row].next_number;
    return now - ((now - particle.birth) & WAITING_BIRTH_BITS);
}

fn count_non_finite() {
    count_limit(LIMIT_NON_FINITE);
    if failed_force != NO_FORCE {
        count_limit(LIMIT_FAILED_FORCE + failed_force);
        failed_force = NO_FORCE;
    }
}

// Whether a point can be moved by an offset without meeting a collider.
fn is_path_clear(start: vec3f, offset: vec3f, row: u32) -> bool {
    let instant = 1e-3 * params.dt;
    return first_impact(start, offset / instant, 0.0, instant, row).collider == COLLIDERS;
}

// The part of a block that lies outside the bounds is left there, where it will find no room.
fn place_in_bounds(source: Emitter, position: vec3f) -> vec3f {
    let folded = fold_into_bounds(position);
    let is_outside = largest(abs(folded - position) * FREE_AXES) > 0.45 * source.spacing;
    let stays = ADMITS_BIRTHS && BOUNDS == BOUNDS_BOX && has_shape(source, EMITTER_BLOCK);
    return select(folded, position, stays && is_outside);
}

fn particle_from(body: Body, source: Emitter, birth: Birth, row: u32) -> Particle {
    let tag = pack4x8unorm(vec4f(body.color, 0.0)) | emitter_tag(source.number);
    var particle = Particle(body.position, birth.step, body.velocity, tag);
    if ORBITS {
        particle.velocity += source.orbit * orbit_velocity(source, body.position, row);
    }
    var lead = birth.lead;
    if COLLIDERS > 0u {
        lead *= first_impact(body.position, particle.velocity, birth.time - lead, lead, row).part;
    }
    particle.position = place_in_bounds(source, particle.position + lead * particle.velocity);
    flatten(&particle);
    if source.slots == 0u {
        return dead_particle(particle.tag);
    }
    if !is_finite_particle(particle) {
        count_non_finite();
        return dead_particle(particle.tag);
    }
    if ADMITS_BIRTHS {
        particle.tag |= DEAD | WAITING;
        particle.birth = (birth.step & WAITING_BIRTH_BITS) | (birth.attempt << ATTEMPT_SHIFT);
    } else if COLLIDERS > 0u {
        // An emitter that is buried gives birth on the surface.
        let surface = nearest_collider(particle.position, birth.time, row);
        particle.position += max(-surface.distance, 0.0) * surface.normal * FREE_AXES;
    }
    return particle;
}

// The emitter as it stood when the particle left it. A burst leaves from one place.
fn emitter_for(birth: Birth, emitter: u32, row: u32) -> Emitter {
    var source = emitter_at(row, emitter);
    if ANIMATED_EMITTERS != 0u {
        let time = birth.time - select(birth.lead, 0.0, source.mode == EMITTER_MODE_BURST);
        let turn = rotation_by(time * source.path_spin);
        source.position += time * source.path_velocity;
        source.rotation = multiply_quaternions(turn, source.rotation);
    }
    return source;
}

// Moves a place that an emitter's shape gave to where grains or liquid are likelier to find room:
// onto a lattice if the shape is crowded, and ever further out once it seems to be full.
fn seek_room(source: Emitter, place: vec3f, id: u32, birth: Birth) -> vec3f {
    const ATTEMPTS_INSIDE = 12.0;
    const SPILL_GROWTH = 1.1;
    var random = random_for(~params.seed + birth.attempt * GOLDEN_BITS, id, birth.step);
    let growth = pow(SPILL_GROWTH, max(f32(birth.attempt) - ATTEMPTS_INSIDE, 0.0)) - 1.0;
    let spill = min(2.0 * source.spacing * growth, source.spill);
    var moved = place + spill * next_in_ball(&random) * FREE_AXES;
    if source.is_crowded != 0u {
        let cell = source.spacing * vec3f(1.0, params.lattice_stretch, 1.0);
        let site = round(unrotate(source.rotation, moved - source.position) / cell);
        let jittered = site + LATTICE_JITTER * next_in_cube(&random);
        moved = source.position + rotate(source.rotation, jittered * cell);
    }
    return moved;
}

// Moves a block's point that other particles have taken to another at its own height, further with
// each attempt. Put on top, those particles would stand as a tower, and fall with a splash.
fn push_aside(source: Emitter, place: vec3f, id: u32, birth: Birth) -> vec3f {
    // The reach grows from one spacing to this many times the block's width, in so many attempts.
    const MAX_REACH = 1.5;
    const GROWING_ATTEMPTS = 32.0;
    const LEVEL_AXES = vec3f(1.0, 0.0, select(1.0, 0.0, FLAT));
    var random = random_for(~params.seed + birth.attempt * GOLDEN_BITS, id, birth.step);
    let max_cells = max(MAX_REACH * largest(source.size * LEVEL_AXES) / source.spacing, 2.0);
    let reach = source.spacing * pow(max_cells, min(f32(birth.attempt) / GROWING_ATTEMPTS, 1.0));
    let turn = multiply_quaternions(source.rotation, source.lattice_rotation);
    let far = place + rotate(turn, 2.0 * reach * next_in_cube(&random) * LEVEL_AXES);
    let cell = source.spacing * source.lattice_scale;
    let cells = round(unrotate(turn, fold_into_bounds(far) - place) / cell);
    return place + rotate(turn, cells * LEVEL_AXES * cell);
}

// Whether a collider or the bounds leave no room at a point, whatever the other particles do.
fn is_walled_off(source: Emitter, place: vec3f, time: f32, row: u32) -> bool {
    let margin = MIN_WALL_DISTANCE * source.spacing;
    let to_bounds = min(place - params.bounds_min, params.bounds_max - place);
    let is_at_bounds = BOUNDS == BOUNDS_BOX && any(to_bounds * FREE_AXES < margin * FREE_AXES);
    return is_at_bounds || nearest_collider(place, time, row).distance < margin;
}

fn give_birth(id: u32, owner: Owner, first_try: Birth, row: u32) -> Particle {
    let source = emitter_for(first_try, owner.emitter, row);
    var birth = first_try;
    var body: Body;
    loop {
        body = emit_body(source, id, owner.index, birth, source.number);
        if COLLIDERS == 0u || ADMITS_BIRTHS || birth.attempt == MAX_RESAMPLES {
            break;
        }
        let place = fold_into_bounds(body.position) * FREE_AXES;
        if nearest_collider(place, birth.time, row).distance >= 0.0 {
            break;
        }
        birth.attempt++;
    }
    var wanted = body.position;
    let has_only_blocks = EMITTER_KINDS == 1u << EMITTER_BLOCK;
    if ADMITS_BIRTHS && !has_only_blocks && !has_shape(source, EMITTER_BLOCK) {
        wanted = seek_room(source, body.position, id, birth);
    } else if ADMITS_BIRTHS && birth.attempt > 0u && birth.attempt <= SIDEWAYS_ATTEMPTS {
        if birth.attempt == 1u && is_walled_off(source, body.position, birth.time, row) {
            // What a solid displaces raises the level, and must not come out on its far side.
            birth.attempt = SIDEWAYS_ATTEMPTS;
        } else {
            wanted = push_aside(source, body.position, id, birth);
        }
    }
    if ADMITS_BIRTHS && is_path_clear(body.position, wanted - body.position, row) {
        body.position = wanted;
    }
    return particle_from(body, source, birth, row);
}

// In ticks. A steady emitter starts with every age, so that its particles do not all die at once.
fn initial_age(source: Emitter, id: u32) -> u32 {
    var random = random_for(~params.seed, id, 0u);
    return u32(next_unit(&random) * min(source.life_steps, 1e9));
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
    let birth = Birth(particle.birth, 0u, 0.0, 0.0);
    return emit_body(source, id, owner.index, birth, source.number).position;
}
