//! about = "The Lorenz system: a butterfly of two lobes."
//! [params]
//! rho = {
//!     value = 28, range = [0, 60], label = "drive",
//!     help = "The drive. Chaos sets in near 24.7.",
//! }
//! sigma = {
//!     value = 10, range = [0, 20], label = "coupling",
//!     help = "How fast x follows y.",
//! }
//! beta = {
//!     value = 2.6666666666666665, range = [0, 6], label = "damping",
//!     help = "The damping of z.",
//! }
//! speed = {
//!     value = 0.3, range = [0, 2], unit = "×",
//!     help = "The flow's own time that passes in one second.",
//! }
//! size = {
//!     value = 0.05, range = [0.01, 2], log = true, unit = "m",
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

fn lorenz_velocity(force: Lorenz, at: Probe, dt: f32) -> vec3f {
    let p = into_flow(at, dt, force.position, force.size);
    let flow = vec3f(
        force.sigma * (p.y - p.x),
        p.x * (force.rho - p.z) - p.y,
        p.x * p.y - force.beta * p.z,
    );
    return relax(at.velocity, out_of_flow(flow, force.size * force.speed), force.grip * dt);
}
