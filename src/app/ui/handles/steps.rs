//! The steps that dragged values snap to, and the rounding that keeps saved numbers short.

use glam::DVec3;

use crate::render::Camera;

pub const SNAP_DEGREES: f64 = 15.0;
pub const SNAP_FACTOR: f64 = 0.1;
/// The camera's distance holds at least this many steps of the grid.
const GRID_STEPS_IN_VIEW: f64 = 25.0;

/// To a multiple of a step, and to no more decimals than a file should have.
pub fn round_to(value: f64, step: f64) -> f64 {
    let scale = 10f64.powi(1 - step.log10().floor() as i32);
    // Adding zero turns −0 into 0.
    ((value / step).round() * step * scale).round() / scale + 0.0
}

/// To so many significant digits of the largest component.
pub fn round_to_digits(vector: DVec3, digits: i32) -> DVec3 {
    let largest = vector.abs().max_element();
    if largest == 0.0 {
        return vector;
    }
    let step = 10f64.powi(largest.log10().floor() as i32 + 1 - digits);
    vector.map(|value| round_to(value, step))
}

/// A power of ten, or five times one.
pub fn grid_step(camera: &Camera) -> f64 {
    let most = camera.distance / GRID_STEPS_IN_VIEW;
    let power = 10f64.powi(most.log10().floor() as i32);
    if most >= 5.0 * power {
        5.0 * power
    } else {
        power
    }
}

/// About a ten-thousandth of the view, which keeps saved numbers short.
pub fn finest_step(camera: &Camera) -> f64 {
    10f64.powi(camera.distance.log10().floor() as i32 - 3)
}

/// To the nearest step of both its elevation and its bearing.
pub fn snap_direction(direction: DVec3) -> DVec3 {
    let snap = |radians: f64| round_to(radians.to_degrees(), SNAP_DEGREES).to_radians();
    let elevation = snap(direction.y.clamp(-1.0, 1.0).asin());
    let bearing = snap(direction.x.atan2(direction.z));
    let level = DVec3::new(bearing.sin(), 0.0, bearing.cos());
    level * elevation.cos() + DVec3::Y * elevation.sin()
}
