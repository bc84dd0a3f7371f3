//! about = "Particles that simulated air carries: smoke, fire and ink. It needs box bounds."
//! [params]
//! resolution = {
//!     value = 64, type = "integer", range = [16, 256], limit = [4, 2000], log = true,
//!     unit = "cells", scales = "resolution",
//!     help = "The air's cells along the longest side of the bounds. Changing it restarts the scene.",
//! }
//! walls = {
//!     value = "floor", choices = "closed open_top floor tunnel open",
//!     help = "The sides of the bounds that are solid: all, all but the top, only the floor, all but the two ends along x, or none. A particle that leaves by an open side ends.",
//! }
//! buoyancy = {
//!     value = 2, range = [-10, 10], unit = "m/s²",
//!     help = "The acceleration of air with a heat of 1, against gravity or else upwards. Below 0 it sinks, as ink does.",
//! }
//! cooling = {
//!     value = 0.5, range = [0, 10], log = true, unit = "1/s",
//!     help = "Heat falls by a factor of e in one over this many seconds.",
//! }
//! swirl = {
//!     value = 3, range = [0, 30], unit = "1/s",
//!     help = "Vorticity confinement, which feeds the small eddies that the grid would smooth away.",
//! }
//! wind = {
//!     value = [0, 0, 0], range = [-5, 5], unit = "m/s", when = "walls=floor|tunnel|open",
//!     help = "The velocity of the air outside, which blows in by one open side and out by the opposite one.",
//! }
//! iterations = {
//!     value = 4, type = "integer", range = [1, 12], limit = [0, 64], label = "pressure iterations",
//!     advanced = true,
//!     help = "More of them keep the air's volume more exactly, and take longer.",
//! }

// Stable fluids (Stam 1999), with buoyancy and vorticity confinement (Fedkiw, Stam and Jensen
// 2001). The files are in the order of a step's passes.
#include sim/step
#include sim/solvers/smoke/air
#include sim/solvers/smoke/forces
#include sim/solvers/smoke/advection
#include sim/solvers/smoke/emission
#include sim/solvers/smoke/projection
#include sim/solvers/smoke/tracers
