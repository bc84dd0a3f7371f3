//! about = "Ties every particle to a point with a spring."
//! [params]
//! stiffness = {
//!     value = 4, range = [0, 50], unit = "1/s²",
//!     help = "The acceleration for each metre of stretch.",
//! }
//! position = {
//!     value = [0, 0, 0], type = "point", range = [-5, 5], unit = "m",
//!     help = "The anchor.",
//! }
//! length = {
//!     value = 0, range = [0, 5], unit = "m",
//!     help = "The length at which the spring is slack.",
//! }

fn spring_acceleration(force: Spring, at: Probe) -> vec3f {
    let towards = force.position - at.position;
    return force.stiffness * (towards - force.length * unit_or_zero(towards));
}
