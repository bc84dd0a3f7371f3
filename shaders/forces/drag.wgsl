//! about = "Slows every particle in proportion to its speed."
//! [params]
//! coefficient = {
//!     value = 0.1, range = [0, 10], log = true, unit = "1/s",
//!     help = "Speed falls by a factor of e in one over this many seconds.",
//! }

fn drag_velocity(force: Drag, at: Probe, dt: f32) -> vec3f {
    return at.velocity * exp(-force.coefficient * dt);
}
