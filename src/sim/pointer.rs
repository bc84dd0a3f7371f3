//! The pointer, as a force.

use glam::DVec3;

/// What the pointer does to the particles. Accelerations are those near its position.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pointer {
    pub position: DVec3,
    /// The line of sight.
    pub axis: DVec3,
    pub radius: f64,
    pub pull: f64,
    pub swirl: f64,
    pub damping: f64,
    /// The share of all particles that it releases each second.
    pub spray: f64,
    /// Over the scene with no tool in use, which a flock takes for a predator.
    pub hovers: bool,
}
