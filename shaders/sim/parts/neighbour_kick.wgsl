// The second half of a step, for particles that feel their neighbours, however those are found.
// The module defines `has_room`, and `interact`, which must call `kick`.
#include sim/step
#include sim/parts/admission

struct SolveConstants {
    // This dispatch covers the slots from `first` up to `end`.
    first: u32,
    end: u32,
    // The step to begin, after ending the one before it.
    row: u32,
    forces: PushedForces,
}

var<immediate> solve_constants: SolveConstants;

// The kick and the second half drift, and then deaths and births.
fn finish_step(particle: ptr<function, Particle>, id: u32, slot: u32, row: u32) {
    if is_waiting(*particle) {
        admit(particle, id, has_room(*particle, id, slot, row), row);
    } else if is_alive(*particle) && is_finite_particle(*particle) {
        if RECORDS_COLLISIONS && !has_hard_walls() {
            record_wall_contacts(*particle, id, row);
        }
        interact(particle, id, slot, row);
    }
    if is_alive(*particle) && is_finite_particle(*particle) {
        drift(particle, id, SECOND_HALF, row);
    }
    renew(particle, slot, id, row);
}

// Caps the speed of a particle that its neighbours or the walls push hard, by `own`. One that flies
// freely, or among others as fast as itself, needs no cap.
fn limit_speed(particle: ptr<function, Particle>, own: vec3f, max_speed: f32, is_counted: bool) {
    // The change of speed in one step, as a part of the cap, below which a push is gentle.
    const GENTLE = 0.02;
    let speed = length((*particle).velocity);
    if speed > max_speed && length(own) * params.dt > GENTLE * max_speed {
        (*particle).velocity *= max_speed / speed;
        if is_counted {
            count_limit(LIMIT_SPEED_CAP);
        }
    }
}

// Counts a particle that is pressed too hard for the step while it lies still, and so not by an
// impact, which would pass. In the first step, it is the file that has put it so.
fn count_crushed(particle: Particle, max_speed: f32, row: u32) {
    const STILL = 0.1;
    let is_due = params.steps[row].number % SAMPLE_INTERVAL == 0u;
    if params.steps[row].is_first != 0u && is_imported(particle) {
        count_limit(LIMIT_OVERLAP);
    } else if is_due && length(particle.velocity) < STILL * max_speed {
        count_limit(LIMIT_CRUSHED);
    }
}
