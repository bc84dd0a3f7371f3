//! Brings a pool to rest.
//!
//! The method loses so little energy that a tank would slosh gently for minutes, as a real one does.
//! So motion that is slow beside the pool's waves is damped, by the same part in each period whatever
//! the tank's size. A splash does not feel it.

use std::f64::consts::PI;

use glam::DVec3;

use crate::sim::load::Load;

/// The rate of damping, over the angular frequency of the slowest sloshing. Five periods of the
/// gentlest keep nearly three quarters of their amplitude.
const DAMPING_RATIO: f64 = 0.02;
/// Motion is slow below this part of the speed of a long wave.
const CALM_FROUDE_NUMBER: f64 = 0.03;

pub struct Calming {
    pub rate: f64,
    pub speed: f64,
}

impl Calming {
    /// For a volume of liquid in a tank. A flat tank is one cell thick.
    pub fn of(tank: DVec3, volume: f64, load: &Load) -> Self {
        let Some(up) = load.up else {
            return Self {
                rate: 0.0,
                speed: 1.0,
            };
        };
        let up_axis = up.abs().max_position();
        let mut floor = tank;
        floor[up_axis] = 0.0;
        let depth = volume / tank.element_product() * tank[up_axis];
        let wave_number = PI / floor.max_element();
        let frequency = (load.gravity * wave_number * (wave_number * depth).tanh()).sqrt();
        Self {
            rate: DAMPING_RATIO * frequency,
            speed: CALM_FROUDE_NUMBER * (load.gravity * depth).sqrt(),
        }
    }
}
