//! What an explicit step allows of the speed of sound, the viscosity and the surface tension.

use super::SUPPORT;
use crate::scene::Block;
use crate::scene::params::Liquid;
use crate::sim::load::Load;

/// The fastest that sound may be, in spacings a step.
const MAX_SOUND: f64 = 0.75;
/// The fourth moment of the cohesion force. The shader has the same number.
const COHESION_MOMENT: f64 = 0.0277;
/// As a part of the stiffness.
const MAX_COHESION: f64 = 0.3;
/// The most that viscosity may relax in one step, without sound and beside the fastest sound.
const MAX_VISCOUS_RATE: f64 = 0.1;
const MAX_VISCOUS_RATE_WITH_SOUND: f64 = 0.04;

pub struct Stability {
    spacing: f64,
    /// The speed of sound that the load and the tension need.
    sound_speed: f64,
    /// The highest viscosity, as a rate.
    viscous_rate: f64,
}

/// The most that a step of some length allows.
pub struct Allowed {
    /// In spacings a step.
    pub sound: f64,
    pub viscosity: f64,
    pub tension: f64,
}

impl Stability {
    pub fn of(model: &Block, load: &Load) -> Self {
        let spacing = model.get(Liquid::SPACING);
        let width = SUPPORT * spacing;
        // Sound must be fast enough to hold the mean compression near 1%. It is given for the
        // lightest particles, and is slower among heavier ones.
        let for_load = (60.0 * load.pressure_head).sqrt().max(3.0 * load.speed);
        let cohesion = model.peak(Liquid::TENSION) / (COHESION_MOMENT * width);
        Self {
            spacing,
            sound_speed: (for_load * load.masses.ratio().sqrt())
                .max((cohesion / MAX_COHESION).sqrt()),
            viscous_rate: 2.0 * model.peak(Liquid::VISCOSITY) / (width * width),
        }
    }

    fn acoustic_step(&self) -> f64 {
        MAX_SOUND * self.spacing / self.sound_speed
    }

    /// Sound and viscosity share one margin of stability, of which sound takes the square of its
    /// part of `MAX_SOUND`.
    pub fn longest_step(&self) -> f64 {
        let acoustic = self.acoustic_step();
        let rate = self.viscous_rate;
        let for_sound = (MAX_VISCOUS_RATE - MAX_VISCOUS_RATE_WITH_SOUND) / acoustic.powi(2);
        let root = (rate * rate + 4.0 * for_sound * MAX_VISCOUS_RATE).sqrt();
        acoustic.min(2.0 * MAX_VISCOUS_RATE / (rate + root))
    }

    pub fn allowed_by(&self, dt: f64) -> Allowed {
        let longest = self.longest_step();
        // A step that is short for the viscosity's sake has no use for faster sound.
        let sound_part = (dt.max(longest) / self.acoustic_step()).min(1.0);
        let sound = MAX_SOUND * sound_part;
        let for_sound = (MAX_VISCOUS_RATE - MAX_VISCOUS_RATE_WITH_SOUND) * sound_part.powi(2);
        let width = SUPPORT * self.spacing;
        let sound_speed = sound * self.spacing / dt;
        Allowed {
            sound,
            viscosity: 0.5 * width * width * (MAX_VISCOUS_RATE - for_sound) / dt,
            tension: MAX_COHESION * COHESION_MOMENT * width * sound_speed.powi(2),
        }
    }
}
