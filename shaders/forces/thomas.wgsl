//! about = "Thomas's system: a lattice of loops with threefold symmetry."
//! [params]
//! b = {
//!     value = 0.19, range = [0, 0.4],
//!     label = "damping",
//!     help = "The damping. The lower it is, the wider the chaos.",
//! }
//! speed = {
//!     value = 2, range = [0, 10], unit = "×",
//!     help = "The flow's own time that passes in one second.",
//! }
//! size = {
//!     value = 0.3, range = [0.01, 2], log = true, unit = "m",
//!     help = "The length of one unit of the equations.",
//! }
//! grip = {
//!     value = 1000, range = [0.1, 1000], log = true, unit = "1/s",
//!     advanced = true,
//!     help = "How fast a particle takes on the flow's velocity. Lower it to let other forces in.",
//! }
//! position = {
//!     value = [0, 0, 0], type = "point", range = [-5, 5], unit = "m",
//!     help = "Where the equations' origin lies. Their z points up.",
//! }

fn thomas_velocity(force: Thomas, at: Probe, dt: f32) -> vec3f {
    let p = into_flow(at, dt, force.position, force.size);
    let flow = sin(p.yzx) - force.b * p;
    return relax(at.velocity, out_of_flow(flow, force.size * force.speed), force.grip * dt);
}
