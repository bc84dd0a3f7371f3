//! The pointer, as a force.

use glam::DVec3;
use serde::{Deserialize, Serialize};

/// What the pointer does to the particles. Accelerations are those near its position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pointer {
    pub position: DVec3,
    /// While a tool is in use. Air is dragged along with it.
    pub velocity: DVec3,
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
    pub grab: Option<Grab>,
}

impl Pointer {
    /// Whether the user is doing something, and not merely pointing.
    pub fn is_pressed(&self) -> bool {
        self.grab.is_some() || self.pull != 0.0 || self.swirl != 0.0 || self.spray != 0.0
    }
}

/// The pointer's hold on a rigid body.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grab {
    /// The body's place among the scene's colliders.
    pub collider: usize,
    /// The point that is held, in the collider's own axes.
    pub point: DVec3,
    /// Where that point is pulled to.
    pub target: DVec3,
}
