// Where and how particles are born. A birth depends on the id and the step alone.
#include sim/collide
#include sim/galaxy

// The points of file and text emitters, each a position and an sRGB colour; or imported particles' homes.
var<storage> sources: array<vec4u>;

// An emitter, and a particle's number among that emitter's own.
struct Owner {
    emitter: u32,
    index: u32,
}

// Deals ids out evenly, whatever the count. Each emitter takes `portion` in 65,536 of those that are left.
// `sim::emitters::deal` does the same.
fn owner_of(id: u32) -> Owner {
    var index = id;
    for (var which = 0u; which + 1u < EMITTERS; which++) {
        let portion = emitter(0u, which).portion;
        let low = (index & 0xffffu) * portion;
        let taken = (index >> 16u) * portion + (low >> 16u);
        if (low & 0xffffu) + portion > 0xffffu {
            return Owner(which, taken);
        }
        index -= taken;
    }
    return Owner(EMITTERS - 1u, index);
}

fn emits(source: Emitter, kind: u32) -> bool {
    return (EMITTER_KINDS & (1u << kind)) != 0u && source.kind == kind;
}

// A lattice point, layer by layer from the bottom. A block that is full grows upwards.
fn block_point(source: Emitter, index: u32, spacing: f32, random: ptr<function, Random>) -> vec3f {
    let cells = vec3u(clamp(source.size / spacing + 0.5, vec3f(1.0), vec3f(65535.0)));
    var cell = vec3u(index % cells.x, index / (cells.x * cells.z), index / cells.x % cells.z);
    if FLAT {
        cell = vec3u(cell.x, 0u, index / cells.x);
    }
    // A perfect lattice would stand for ever on its own symmetry.
    return (vec3f(cell) + 0.5 + 0.02 * next_in_cube(random)) * spacing * vec3f(1.0, settings(0u, 0u).looseness, 1.0) - 0.5 * source.size;
}

// A place and a velocity in the emitter's own axes, and a colour.
fn sample_shape(source: Emitter, index: u32, row: u32, random: ptr<function, Random>) -> Body {
    var body = Body(vec3f(0.0), vec3f(0.0), source.color);
    var heading = next_in_cone(random, cos(radians(source.spread)));
    if emits(source, EMITTER_BALL) {
        body.position = source.radius * select(next_in_ball(random), next_on_circle(random) * sqrt(next_unit(random)), FLAT);
    } else if emits(source, EMITTER_SHELL) {
        body.position = source.radius * select(next_direction(random), next_on_circle(random), FLAT);
    } else if emits(source, EMITTER_BOX) {
        body.position = source.size * next_in_cube(random);
    } else if emits(source, EMITTER_DISC) {
        body.position = next_on_circle(random) * source.radius * sqrt(mix(source.hole * source.hole, 1.0, next_unit(random)));
        body.position.y = source.thickness * (next_unit(random) - 0.5);
    } else if emits(source, EMITTER_RING) {
        let tube = next_on_circle(random) * 0.5 * source.thickness * sqrt(next_unit(random));
        body.position = next_on_circle(random) * (source.radius + tube.x) + vec3f(0.0, tube.z, 0.0);
    } else if emits(source, EMITTER_CONE) {
        let base = next_on_circle(random) * source.radius * sqrt(next_unit(random)) + vec3f(0.0, source.height, 0.0);
        body.position = base * pow(max(next_unit(random), TINY), 1.0 / 3.0);
        // Turns +y onto the ray from the tip.
        let ray = unit_or_zero(base);
        heading = rotate(normalize(vec4f(ray.z, 0.0, -ray.x, 1.0 + ray.y)), heading);
    } else if emits(source, EMITTER_BLOCK) {
        body.position = block_point(source, index, source.spacing, random);
    } else if (emits(source, EMITTER_FILE) || emits(source, EMITTER_TEXT)) && source.source_count > 0u {
        // Golden steps cover the points evenly, however few of them the particles take.
        let spread = u32(to_unit(index * GOLDEN_BITS) * f32(source.source_count));
        let point = sources[source.first_source + select(index, spread, source.slots < source.source_count) % source.source_count];
        body.position = source.width * bitcast<vec3f>(point.xyz) + vec3f(0.0, 0.0, source.thickness * (next_unit(random) - 0.5));
        body.color = select(source.color, unpack4x8unorm(point.w).rgb, point.w >= 1u << 24u);
    } else if emits(source, EMITTER_PLUMMER) || emits(source, EMITTER_GALAXY) {
        // Bodies come in mirrored pairs, so that the whole has no drift.
        var twin = random_for(settings(row, 0u).seed, index / 2u, source.number);
        if emits(source, EMITTER_PLUMMER) {
            body = plummer_body(source, &twin);
        } else {
            body = galaxy_body(source, &twin);
        }
        let side = select(1.0, -1.0, index % 2u == 1u);
        body = Body(side * body.position, side * body.velocity, body.color);
    }
    if FLAT {
        heading = unit_or_zero(heading * FREE_AXES);
    }
    body.velocity += heading * source.speed * (1.0 - source.speed_variation * next_unit(random));
    body.velocity += source.spin * vec3f(body.position.z, 0.0, -body.position.x);
    return body;
}

// The body that an emitter makes at a step, in the world's axes.
fn emit_body(source: Emitter, id: u32, index: u32, birth: u32, row: u32) -> Body {
    let seed = settings(row, 0u).seed;
    var random = random_for(seed, id, birth);
    var body = sample_shape(source, index, row, &random);
    var centre = source.position;
    var hue = next_unit(&random);
    if TIMED_BIRTHS && source.mode == EMITTER_BURST {
        var of_burst = random_for(seed, source.number, ~birth);
        centre += source.scatter * next_in_cube(&of_burst);
        hue = next_unit(&of_burst) + 0.06 * hue;
    }
    body.color = shift_hue(body.color, source.color_variation * (hue - 0.5));
    body.position = centre + rotate(source.rotation, body.position);
    body.velocity = source.velocity + rotate(source.rotation, body.velocity);
    return body;
}

// The velocity of a circular orbit about the emitter's axis, under the scene's forces.
fn orbit_velocity(source: Emitter, position: vec3f, row: u32) -> vec3f {
    let offset = position - source.position;
    let pull = acceleration(Probe(position, vec3f(0.0), 0.0, tick(row, 0u).time, position), row);
    let axis = rotate(source.rotation, vec3f(0.0, 1.0, 0.0));
    return unit_or_zero(cross(axis, offset)) * sqrt(max(-dot(pull, offset), 0.0));
}

fn dead_particle(tag: u32) -> Particle {
    return Particle(vec3f(0.0), 0u, vec3f(0.0), (tag & 0xff000000u) | DEAD);
}

fn is_sound(particle: Particle) -> bool {
    return is_finite(dot(particle.position + particle.velocity, vec3f(1.0)));
}

// `lead` is how long ago it was born. Births that are spread over their step leave no sheets in a jet.
fn give_birth(id: u32, owner: Owner, birth: u32, lead: f32, row: u32) -> Particle {
    let source = emitter(row, owner.emitter);
    let body = emit_body(source, id, owner.index, birth, row);
    var particle = Particle(body.position, birth, body.velocity, (pack4x8unorm(vec4f(body.color, 0.0))) | (owner.emitter << 24u));
    if ORBITS {
        particle.velocity += source.orbit * orbit_velocity(source, body.position, row);
    }
    particle.position = fold_into_bounds(particle.position + lead * particle.velocity, row);
    flatten(&particle);
    if source.slots == 0u || !is_sound(particle) {
        return dead_particle(particle.tag);
    }
    return particle;
}

// In steps; 0 is for ever.
fn life_of(particle: Particle, id: u32, row: u32) -> f32 {
    let source = emitter(row, emitter_of(particle));
    let life = source.life_steps * (1.0 + source.lifetime_variation * longevity(settings(row, 0u).seed, id, particle.birth));
    // A compact particle must die before its age wraps.
    return select(life, min(life, 65535.0), COMPACT);
}

// A particle as a scene starts with it. A steady emitter's have every age, so that they do not all die at once.
fn first_particle(id: u32, owner: Owner) -> Particle {
    let source = emitter(0u, owner.emitter);
    if source.mode != EMITTER_STEADY {
        return dead_particle(owner.emitter << 24u);
    }
    var random = random_for(~settings(0u, 0u).seed, id, 0u);
    let age = next_unit(&random) * min(source.life_steps, 1e9);
    return give_birth(id, owner, tick(0u, 0u).step - u32(age), 0.0, 0u);
}

// Whether `index` lies among the `count` slots from `first` on, in a ring of `slots`.
fn in_window(index: u32, first: u32, count: u32, slots: u32) -> bool {
    return select(index - first, index + (slots - first), index < first) < count;
}

// Ends a step: retires the particle if its time has come, and gives the slot its next one when that is due.
fn renew(particle: ptr<function, Particle>, id: u32, row: u32) {
    let now = tick(row, 0u);
    let next = now.step + 1u;
    let expired = MORTAL && !is_imported(*particle) && emitter(row, emitter_of(*particle)).life_steps > 0.0
        && f32(next - (*particle).birth) >= life_of(*particle, id, row);
    let ended = expired || !is_alive(*particle) || !is_sound(*particle);
    var due = ended;
    if TIMED_BIRTHS {
        let owner = owner_of(id);
        let source = emitter(row, owner.emitter);
        let window = births(row, owner.emitter);
        due = select(in_window(owner.index, window.first, window.count, source.slots), ended, source.mode == EMITTER_STEADY);
    }
    let sprayed = INTERACTIVE && in_window(id, now.spray_first, now.spray_count, settings(row, 0u).count);
    if (due || sprayed) && !is_imported(*particle) {
        var random = random_for(next, id, settings(row, 0u).seed);
        *particle = give_birth(id, owner_of(id), next, next_unit(&random) * settings(row, 0u).dt, row);
        if sprayed {
            let hand = pointer(0u, 0u);
            let offset = hand.radius * next_in_ball(&random) * FREE_AXES;
            (*particle).position = fold_into_bounds(hand.position + 0.3 * offset, row) * FREE_AXES;
            (*particle).velocity = offset;
        }
    } else if ended {
        *particle = dead_particle((*particle).tag);
    }
}

// Where a particle began. Nothing stores it: a birth can be worked out again.
fn home_of(particle: Particle, id: u32, row: u32) -> vec3f {
    if !HOMING {
        return vec3f(0.0);
    }
    if is_imported(particle) {
        return bitcast<vec3f>(sources[id].xyz);
    }
    let owner = owner_of(id);
    return emit_body(emitter(row, owner.emitter), id, owner.index, particle.birth, row).position;
}
