//! about = "Carries particles along with moving air."
//! [params]
//! velocity = {
//!     value = [2, 0, 0], range = [-10, 10], unit = "m/s",
//!     help = "The velocity of the air.",
//! }
//! grip = {
//!     value = 1, range = [0, 10], log = true, unit = "1/s",
//!     help = "How fast a particle takes on the air's velocity.",
//! }
//! position = {
//!     value = [0, 0, 0], type = "point", range = [-5, 5], unit = "m",
//!     help = "The centre of its range, if it has one.",
//! }

fn wind_velocity(force: Wind, at: Probe, dt: f32) -> vec3f {
    return relax(at.velocity, force.velocity, force.grip * dt);
}
