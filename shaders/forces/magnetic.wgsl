//! about = "Bends paths round field lines, and never changes a speed."
//! [params]
//! strength = {
//!     value = 5, range = [-60, 60], unit = "rad/s",
//!     help = "How fast a particle circles at the field's position.",
//! }
//! position = {
//!     value = [0, 0, 0], type = "point", range = [-5, 5], unit = "m",
//!     help = "The middle of the field.",
//! }
//! axis = {
//!     value = [0, 1, 0], type = "direction", range = [-1, 1],
//!     help = "The direction of the field there.",
//! }
//! mirror = {
//!     value = 0, range = [0, 10], unit = "1/m²",
//!     help = "Pinches the field along its axis into a bottle that traps particles.",
//! }

fn magnetic_velocity(force: Magnetic, at: Probe, dt: f32) -> vec3f {
    let offset = at.position - force.position;
    let along = dot(offset, force.axis);
    let axial_field = force.axis * (1.0 + force.mirror * along * along);
    // The radial part keeps the pinched field free of divergence.
    let radial_field = (offset - force.axis * along) * (force.mirror * along);
    let field = axial_field - radial_field;
    let half_angle = -0.5 * force.strength * length(field) * dt;
    // A GPU's sine and cosine are loose; normalising keeps the speed all the same.
    let rotation = normalize(vec4f(unit_or_zero(field) * sin(half_angle), cos(half_angle)));
    return rotate(rotation, at.velocity);
}
