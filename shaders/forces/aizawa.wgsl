//! about = "The Aizawa system: a ball with a tube through its poles."
//! [params]
//! a = {
//!     value = 0.95, range = [0, 1.2], label = "growth",
//!     help = "The growth along the axis.",
//! }
//! b = {
//!     value = 0.7, range = [0, 1.2], label = "widening height",
//!     help = "The height at which orbits start to widen.",
//! }
//! d = {
//!     value = 3.5, range = [0, 8], label = "turn rate",
//!     help = "The turn rate about the axis.",
//! }
//! speed = {
//!     value = 0.6, range = [0, 4], unit = "×",
//!     help = "The flow's own time that passes in one second.",
//! }
//! size = {
//!     value = 0.7, range = [0.01, 2], log = true, unit = "m",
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

fn aizawa_velocity(force: Aizawa, at: Probe, dt: f32) -> vec3f {
    let p = into_flow(at, dt, force.position, force.size);
    let axial = 0.6 + force.a * p.z - p.z * p.z * p.z / 3.0;
    let radial = dot(p.xy, p.xy) * (1.0 + 0.25 * p.z);
    let asymmetry = 0.1 * p.z * p.x * p.x * p.x;
    let rise = axial - radial + asymmetry;
    let flow = vec3f((p.z - force.b) * p.xy + force.d * vec2f(-p.y, p.x), rise);
    return relax(at.velocity, out_of_flow(flow, force.size * force.speed), force.grip * dt);
}
