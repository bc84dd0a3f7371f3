//! about = "Pulls towards a point by the inverse square of the distance, or pushes away."
//! [params]
//! strength = {
//!     value = 1, range = [-10, 10], limit = [-1e30, 1e30], log = true, unit = "m³/s²",
//!     help = "G times the mass at the point. A negative value repels.",
//! }
//! position = {
//!     value = [0, 0, 0], type = "point", range = [-5, 5], unit = "m",
//!     help = "The point that it pulls towards.",
//! }
//! softening = {
//!     value = 0.05, range = [0, 1], unit = "m",
//!     help = "The distance within which the pull stops growing.",
//! }

fn attractor_acceleration(force: Attractor, at: Probe) -> vec3f {
    let towards = force.position - at.position;
    let softened2 = dot(towards, towards) + force.softening * force.softening;
    let inverse_distance = inverseSqrt(max(softened2, TINY));
    let pull = force.strength * inverse_distance * inverse_distance;
    note_orbit(pull * inverse_distance);
    return (towards * inverse_distance) * pull;
}
