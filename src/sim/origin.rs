//! The local origin. Positions on the GPU are f32 and relative to it, which keeps a small scene
//! that lies far from zero as exact as one at zero.

use glam::DVec3;

use super::load::Load;
use super::start::Start;
use super::timestep::{self, Timestep};
use crate::scene::Scene;

/// The part of a system's motion that rounding may take before the origin is moved.
const NOTICEABLE_ERROR: f64 = 1e-3;

/// The part of a typical step's displacement that rounding to f32 can take.
pub fn rounding_error(load: &Load, origin: DVec3, dt: f64) -> f64 {
    if load.typical_speed == 0.0 {
        return 0.0;
    }
    f64::from(f32::EPSILON) * load.reach_from(origin) / (load.typical_speed * dt)
}

/// The origin for a scene that starts, in whole numbers. It stays until the next start.
pub fn choose(scene: &Scene, start: &Start) -> DVec3 {
    /// Past this, f32 has no millimetres left, whether or not anything is known to move.
    const FAR: f64 = 1e4;
    let given = match start {
        Start::Emitters => DVec3::ZERO,
        Start::Points(points) => points.origin,
        Start::Snapshot { state, .. } => return state.origin,
    };
    let loads = timestep::loads(scene, start);
    let steps = Timestep::for_loads(scene, &loads).of_systems();
    let is_rough = |(load, dt): (&Load, &f64)| {
        rounding_error(load, given, *dt) > NOTICEABLE_ERROR || load.reach_from(given) > FAR
    };
    if !loads.iter().zip(&steps).any(is_rough) {
        return given;
    }
    let mut low = DVec3::MAX;
    let mut high = DVec3::MIN;
    for load in loads {
        low = low.min(load.low);
        high = high.max(load.high);
    }
    let centre = low.midpoint(high).round();
    // Nearer than this, a move would gain under two bits.
    let is_far = (centre - given)
        .abs()
        .cmpgt((2.0 * (high - low)).max(DVec3::ONE));
    let mut origin = DVec3::select(
        is_far & centre.abs().cmplt(DVec3::splat(1e14)),
        centre,
        given,
    );
    if scene.systems.iter().any(|system| system.is_flat()) {
        origin.y = given.y;
    }
    origin
}
