// What every solver's shader includes. A step is leapfrog in its drift-kick-drift form: `drift`
// for half of it, `kick`, `drift` again, and then `renew`.
#include sim/state
#include sim/forces
#include sim/collide
#include sim/emit
#include sim/renew
#include sim/mass
#include sim/intrusion
#include sim/populate
#include sim/spawn
#include sim/ride
#include sim/morph

// Counts a particle that has come so close to an attractor that an orbit there would turn by more
// than a radian in a step.
fn check_orbits() {
    if tightest_orbit * params.dt * params.dt > 1.0 {
        count_limit(LIMIT_CLOSE_ENCOUNTER);
    }
}

// Counts a particle whose forces change so much along one step that leapfrog is near its limit of
// stability. The host can foresee that for every force but a custom one.
fn check_stiffness(at: Probe, row: u32) {
    var ahead = at;
    ahead.position += params.dt * at.velocity;
    let change = total_acceleration(ahead, row) - total_acceleration(at, row);
    if length(change) * params.dt > length(at.velocity) {
        count_limit(LIMIT_STIFF_FORCE);
    }
}

// `own` is the solver's own acceleration. Velocity maps act between the two halves of the kick, as
// in the Boris method, so each force is evaluated once and all stay second order.
fn kick(particle: ptr<function, Particle>, id: u32, own: vec3f, row: u32) {
    let dt = params.dt;
    let age = (f32(params.steps[row].number - (*particle).birth) + 0.5) * params.tick;
    let home = home_of(*particle, id, row);
    var at = Probe((*particle).position, (*particle).velocity, age, params.steps[row].time, home);
    let pull = morph_pull(at.position, id, row);
    hold_forces(pull, row);
    let forces = total_acceleration(at, row);
    let half_kick = (0.5 * dt) * (unheld_model(pull, own, row) + forces + pointer_acceleration(at));
    if CUSTOM_FORCES && params.steps[row].number % SAMPLE_INTERVAL == 0u {
        // A failure at a point that the particle never reaches must not be blamed later.
        let failed_before = failed_force;
        check_stiffness(at, row);
        failed_force = failed_before;
    }
    let before = at.velocity;
    at.velocity += half_kick;
    let mapped = morph_velocity(pull, at.position, apply_velocity_maps(at, dt, row), id, row);
    release_forces();
    let kicked = (mapped + half_kick) * FREE_AXES;
    (*particle).velocity = kicked;
    ride(particle, id, before, forces, row);
    (*particle).velocity = where_held(pull, kicked, (*particle).velocity);
    take_morph_color(particle, pull, id, row);
    // Free particles check once, after all the steps of a run.
    if HAS_IDS {
        check_orbits();
    }
}
