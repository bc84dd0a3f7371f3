// The particles' own part of a step: forces, motion, deaths and births.
#include sim/parts/admission
#include sim/solvers/flip/bins

struct AdvectConstants {
    // This dispatch covers the slots from `first` up to `end`.
    first: u32,
    end: u32,
    // The step to begin, after ending the one before it.
    row: u32,
    // Whether `sorted_slots` holds the order of an earlier step.
    has_order: u32,
    forces: PushedForces,
}

var<immediate> advect_constants: AdvectConstants;
var<storage> front_affine: array<vec4u>;

// Liquid on a grid is not thrown apart by an overlap, so it needs room only on average.
fn finds_room(particle: Particle, id: u32, slot: u32, row: u32) -> bool {
    var random = random_for(params.seed + params.steps[row].number, id, particle.birth);
    let root = unpack_result(slot_words[slot]).room_root;
    let chance = root * root * root * root;
    return next_unit(&random) < chance && is_clear_of_walls(particle, row);
}

fn is_on_grid(particle: Particle, row: u32) -> bool {
    if is_waiting(particle) {
        return is_clear_of_walls(particle, row);
    }
    return is_alive(particle) && is_finite_particle(particle);
}

fn correct_density(particle: ptr<function, Particle>, slot: u32, row: u32) {
    let shift = unpack_result(slot_words[slot]).shift / grid.cells_per_metre;
    if COLLIDERS == 0u || is_path_clear((*particle).position, shift, row) {
        (*particle).position += shift;
    }
}

// The shear of a boundary layer far thinner than a cell, on the one layer of particles at a wall.
// It is the density times the square of the slip, times a coefficient of skin friction.
fn drag_along_walls(particle: ptr<function, Particle>, row: u32) {
    // That of a wall whose `friction` is 0, and what a `friction` of 1 adds. The first is fitted to
    // the dam break of Martin and Moyce, and is several times that of a really smooth wall.
    const SMOOTH_WALL = 0.04;
    const ROUGH_WALL = 0.2;
    let spacing = model[model_index(row)].spacing;
    for (var number = 0u; number < WALLS; number++) {
        if is_distant_wall(number, (*particle).position, spacing, row) {
            continue;
        }
        let wall = wall_at(number, (*particle).position, row);
        if wall.distance < spacing {
            let relative = (*particle).velocity - wall.velocity;
            let slip = (relative - dot(relative, wall.normal) * wall.normal) * FREE_AXES;
            let skin_friction = SMOOTH_WALL + ROUGH_WALL * wall.friction;
            let decay = skin_friction * length(slip) * params.dt / spacing;
            let change = -slip * (decay / (1.0 + decay));
            (*particle).velocity += change;
            if is_wall_of_body(number) {
                let collider = collider_of_wall(number);
                let body = body_dynamics(row, collider);
                let point = (*particle).position;
                var push = reaction(body, point, params.coupling_mass * change);
                let direction = unit_or_zero(slip);
                push.response = decay * mass_ratio(body, params.coupling_mass, point, direction);
                add_push(collider, push);
            }
        }
    }
}

fn calm(particle: ptr<function, Particle>) {
    let ratio = length((*particle).velocity) / grid.calm_speed;
    (*particle).velocity /= 1.0 + grid.calming_rate * params.dt / (1.0 + ratio * ratio);
}

fn cap_speed(particle: ptr<function, Particle>) {
    let speed = largest(abs((*particle).velocity));
    if speed > grid.max_speed && is_finite(speed) {
        (*particle).velocity *= grid.max_speed / speed;
        count_limit(LIMIT_SPEED_CAP);
    }
}

// Ends one step with the second half drift. Then begins the next with the first half drift and the
// kick, and counts the particle into its bin. The first and the last dispatch of a run do one half
// each. They are the same code as the rest, so that where runs end cannot change a rounding.
@compute @workgroup_size(GROUP)
fn advect(thread: Thread) {
    let constants = advect_constants;
    pushed_forces = constants.forces;
    let slot = constants.first + thread_index(thread);
    let exists = slot < constants.end;
    let begins_step = constants.row < params.row_count;
    var particle = dead_particle(0u);
    if exists {
        var id: u32;
        if constants.row == 0u && params.resumes == 0u {
            // The copy from the front slot sorts at no cost, and keeps each bin together in memory.
            let source = select(slot, sorted_slots[slot], constants.has_order != 0u);
            id = front_ids[source];
            particle = load_front(source);
            back_ids[slot] = id;
            affine[slot] = front_affine[source];
        } else {
            id = back_ids[slot];
            particle = load_back(slot);
        }
        pushes_by_pressure = PUSHES_BODIES && !is_spray(affine[slot]);
        liquid_cell = LiquidCell(cell_width(), cell_mass());
        if constants.row > 0u {
            let row = constants.row - 1u;
            if is_waiting(particle) {
                admit(&particle, id, finds_room(particle, id, slot, row), row);
            }
            if is_alive(particle) && is_finite_particle(particle) {
                correct_density(&particle, slot, row);
                drift(&particle, id, SECOND_HALF, row);
            }
            renew(&particle, slot, id, row);
        }
        if begins_step && is_alive(particle) {
            drift(&particle, id, FIRST_HALF, constants.row);
            drag_along_walls(&particle, constants.row);
            calm(&particle);
            kick(&particle, id, vec3f(0.0), constants.row);
            cap_speed(&particle);
        }
        store_back(slot, id, particle, 0u);
    }
    if begins_step {
        let has_bin = is_on_grid(particle, constants.row);
        count_into_bin(particle.position, has_bin, slot, exists, thread);
    }
}

// One round of admission in which no time passes, for the particles that a system starts with. As
// `advect` does, it ends one round and begins the next.
@compute @workgroup_size(GROUP)
fn place(thread: Thread) {
    let constants = place_constants;
    pushed_forces = constants.forces;
    let slot = constants.first + thread_index(thread);
    let exists = slot < constants.end;
    var particle = dead_particle(0u);
    if exists {
        let id = back_ids[slot];
        particle = load_back(slot);
        if constants.rounds_done > 0u && is_waiting(particle) {
            admit(&particle, id, finds_room(particle, id, slot, 0u), 0u);
            retry_placement(&particle, id);
            store_back(slot, id, particle, 0u);
        }
    }
    if constants.rounds_left > 0u {
        count_into_bin(particle.position, is_on_grid(particle, 0u), slot, exists, thread);
    } else if is_waiting(particle) {
        atomicAdd(&waiting_count, 1u);
    }
}
