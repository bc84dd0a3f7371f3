//! about = "A liquid that keeps its volume."
//! [params]
//! method = {
//!     value = "sph", choices = "sph flip",
//!     help = """Pick `flip` for water: it is incompressible, and many times faster at large counts, \
//!         but needs box bounds. Pick `sph` for small or very viscous scenes, for surface tension, and \
//!         where there is no box.""",
//! }
//! spacing = {
//!     value = 0.02, range = [0.004, 0.1], log = true, unit = "m", fixed = true,
//!     scales = "spacing",
//!     help = "The distance between particles at rest.",
//! }
//! density = {
//!     value = 1000, range = [100, 20000], limit = [0.001, 1e9], log = true, unit = "kg/m³",
//!     fixed = true,
//!     help = "What rigid bodies float in or sink through. An emitter's own `mass` overrides it.",
//! }
//! viscosity = {
//!     value = 0, range = [0, 0.2], log = true, unit = "m²/s",
//!     help = "Kinematic viscosity, on top of the solver's own. Honey is near 0.005.",
//! }
//! tension = {
//!     value = 0, range = [0, 0.02], log = true, unit = "m³/s²", when = "method=sph",
//!     label = "surface tension",
//!     help = "Surface tension over density. Water is 0.00007; more makes rounder drops.",
//! }
//! [derived]
//! sound = { value = 0, help = "The speed of sound, in spacings a step." }

// This is the default method. With `method = "flip"`, `sim/solvers/flip/step` takes its place.
#include sim/solvers/sph/step
