//! about = "Drives particles round an axis, and can draw them in and lift them."
//! [params]
//! strength = {
//!     value = 2, range = [-20, 20], log = true, unit = "m/s²",
//!     help = "The push round the axis, at the edge of the core.",
//! }
//! position = {
//!     value = [0, 0, 0], type = "point", range = [-5, 5], unit = "m",
//!     help = "A point on the axis.",
//! }
//! axis = {
//!     value = [0, 1, 0], type = "direction", range = [-1, 1],
//!     help = "The direction of the axis.",
//! }
//! radius = {
//!     value = 0.5, range = [0.01, 5], unit = "m",
//!     help = "The core's radius. Outside it the force falls with distance.",
//! }
//! pull = {
//!     value = 0, range = [-20, 20], unit = "m/s²",
//!     help = "The pull towards the axis, at the edge of the core.",
//! }
//! lift = {
//!     value = 0, range = [-20, 20], unit = "m/s²",
//!     help = "The push along the axis, in the middle of the core.",
//! }

fn vortex_acceleration(force: Vortex, at: Probe) -> vec3f {
    let offset = at.position - force.position;
    let outward = offset - force.axis * dot(offset, force.axis);
    // Rises from 0 on the axis to 1 at the core's edge when multiplied by twice the distance.
    let profile = force.radius / (dot(outward, outward) + force.radius * force.radius);
    let around = force.strength * cross(force.axis, outward) - force.pull * outward;
    return profile * (2.0 * around + force.axis * (force.lift * force.radius));
}
