//! What rigid bodies ask of the particles that they meet.

use glam::DVec3;

use super::fall::Obstacles;
use super::forces::THROW;
use super::region::Region;
use super::source::Source;
use crate::scene::params::Collider;
use crate::scene::{Block, SystemView};

/// Each body, as if it were a source of particles.
pub fn as_sources(system: SystemView) -> Vec<Source> {
    let source = |body: &Block| {
        let region = Region::of_collider(body, None);
        let spin_speed = body.get(Collider::SPIN).length() * region.radius();
        Source {
            region,
            count: 1,
            launch_speed: THROW * (body.get(Collider::VELOCITY).length() + spin_speed),
            is_packed: false,
        }
    };
    let bodies = system.colliders().filter(|collider| collider.is_body());
    bodies.map(source).collect()
}

/// The fastest that a body drives particles, when it has fallen as far as it can.
pub fn fastest(system: SystemView, obstacles: &Obstacles, gravities: &[DVec3]) -> f64 {
    let mut fastest: f64 = 0.0;
    for body in as_sources(system) {
        let energy = |gravity: &DVec3| {
            2.0 * gravity.length() * obstacles.fall(&body.region, gravity.normalize())
        };
        let gained = gravities.iter().map(energy).fold(0.0, f64::max);
        fastest = fastest.max((body.launch_speed.powi(2) + gained).sqrt());
    }
    fastest
}

/// The pressure under the heaviest body at rest, in pascals. Only a few particles bear it, and they
/// may be pressed harder than a whole pile, so it counts in part.
pub fn pressure(system: SystemView, gravity: f64) -> f64 {
    const COUNTED_PART: f64 = 1.0 / 3.0;
    let pressure = |body: &Block| {
        let height = Region::of_collider(body, None).size.max_element();
        COUNTED_PART * gravity * body.get(Collider::DENSITY) * height
    };
    system.colliders().map(pressure).fold(0.0, f64::max)
}
