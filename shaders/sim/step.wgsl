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

// `own` is the solver's own acceleration. Velocity maps act between the two halves of the kick, as
// in the Boris method, so each force is evaluated once and all stay second order.
fn kick(particle: ptr<function, Particle>, id: u32, own: vec3f, row: u32) {
    let dt = params.dt;
    let age = (f32(params.steps[row].number - (*particle).birth) + 0.5) * params.tick;
    let home = home_of(*particle, id, row);
    var at = Probe((*particle).position, (*particle).velocity, age, params.steps[row].time, home);
    let half_kick = (0.5 * dt) * (own + total_acceleration(at, row) + pointer_acceleration(at));
    at.velocity += half_kick;
    (*particle).velocity = (apply_velocity_maps(at, dt, row) + half_kick) * FREE_AXES;
}
