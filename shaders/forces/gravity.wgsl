//! about = "The same pull everywhere."
//! [params]
//! acceleration = {
//!     value = [0, -9.81, 0], range = [-20, 20], unit = "m/s²",
//!     help = "The acceleration of every particle.",
//! }

fn gravity_acceleration(force: Gravity, at: Probe) -> vec3f {
    return force.acceleration;
}
