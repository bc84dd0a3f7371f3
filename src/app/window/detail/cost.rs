//! What running in real time costs a device, and the detail at which it can afford that.

use super::has_interacting_particles;
use crate::profile::{Activity, Frame};
use crate::render::PER_PIXEL_PASSES;
use crate::scene::params::Time;
use crate::scene::{Detail, Scene, scaled_count};
use crate::sim::{Start, Timestep, solvers};

/// The part of a frame that the GPU's work should fill. The rest is for a scene's heavier moments.
const TARGET_LOAD: f64 = 0.72;
/// The pixels' part of that work, where they and the particles both want more than there is.
const PIXELS_SHARE: f64 = 0.5;
/// The part of the wall time that particles get even if the pixels alone overrun the frame. Frames
/// are then longer and take more steps each, which a window allows for up to half of its time.
const MIN_PARTICLE_LOAD: f64 = 0.3;
/// Smaller particles need shorter steps, so the cost of interacting ones grows faster than their count.
const INTERACTING_EXPONENT: f64 = 4.0 / 3.0;
/// A coarse grid of resolutions keeps noise from reallocating the picture.
const RESOLUTION_STEPS: f64 = 20.0;
const BISECTIONS: u32 = 40;

/// GPU time, at the detail at which it was measured.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    /// The part of the wall time that stepping takes.
    pub stepping_load: f64,
    /// For a frame: the drawing that follows the count, and that which follows the resolution.
    pub particles_ms: f64,
    pub pixels_ms: f64,
}

impl Cost {
    pub fn measured(frame: &Frame, stepping_load: f64) -> Self {
        let mut cost = Self {
            stepping_load,
            ..Self::default()
        };
        for span in &frame.spans {
            if span.activity != Activity::Drawing {
                continue;
            }
            if PER_PIXEL_PASSES.contains(&span.name) {
                cost.pixels_ms += span.duration();
            } else if span.system.is_some() {
                cost.particles_ms += span.duration();
            }
        }
        cost
    }

    /// For a software device that has not run the scene: one step of the whole could take minutes.
    pub fn guessed_for_software(scene: &Scene) -> Self {
        let timestep = Timestep::of(scene, &Start::Emitters);
        let mut step_ms = 0.0;
        for (system, substeps) in scene.system_views().zip(timestep.substeps) {
            let each_ms = solvers::properties(system, true).estimated_ms_on(true);
            step_ms += each_ms * f64::from(system.count()) * f64::from(substeps);
        }
        let steps_a_second = scene.time.get(Time::SCALE) / timestep.dt;
        Self {
            stepping_load: step_ms * steps_a_second / 1000.0,
            particles_ms: 0.0,
            pixels_ms: f64::INFINITY,
        }
    }
}

/// How a scene's cost follows its detail.
pub struct CostCurve {
    cost: Cost,
    /// The detail at which the cost holds.
    at: Detail,
    count: u32,
    exponent: f64,
    frame_ms: f64,
}

impl CostCurve {
    pub fn new(scene: &Scene, cost: Cost, at: Detail, fps: f64) -> Self {
        Self {
            cost,
            at,
            count: scene.count(),
            exponent: if has_interacting_particles(scene) {
                INTERACTING_EXPONENT
            } else {
                1.0
            },
            frame_ms: 1000.0 / fps,
        }
    }

    /// A frame's stepping, and its drawing of particles.
    pub fn particles_ms(&self, particles: f64) -> f64 {
        let running = |factor| f64::from(scaled_count(self.count, factor));
        let ratio = running(particles) / running(self.at.particles);
        let stepping_ms = self.cost.stepping_load * self.frame_ms;
        stepping_ms * ratio.powf(self.exponent) + self.cost.particles_ms * ratio
    }

    fn pixels_ms(&self, resolution: f64) -> f64 {
        self.cost.pixels_ms * (resolution / self.at.resolution).powi(2)
    }

    /// The most detail, up to the scene's own, that runs in real time.
    pub fn affordable(&self) -> Detail {
        let resolution = self.resolution_beside(1.0);
        let left_ms = TARGET_LOAD * self.frame_ms - self.pixels_ms(resolution);
        let particles = self.particles_within(left_ms.max(MIN_PARTICLE_LOAD * self.frame_ms));
        Detail {
            particles,
            resolution,
        }
    }

    /// The resolution that is left by so many particles, or else by their share.
    pub fn resolution_beside(&self, particles: f64) -> f64 {
        let budget_ms = TARGET_LOAD * self.frame_ms;
        let left_ms = (budget_ms - self.particles_ms(particles)).max(PIXELS_SHARE * budget_ms);
        let exact = (left_ms / self.pixels_ms(1.0)).sqrt();
        let stepped = (exact * RESOLUTION_STEPS).floor() / RESOLUTION_STEPS;
        stepped.clamp(Detail::MIN_RESOLUTION, 1.0)
    }

    fn particles_within(&self, budget_ms: f64) -> f64 {
        let can_be_thinned = scaled_count(self.count, 0.0) < self.count;
        if !can_be_thinned || self.particles_ms(1.0) <= budget_ms {
            return 1.0;
        }
        let mut low = 0.0;
        let mut high = 1.0;
        for _ in 0..BISECTIONS {
            let middle = 0.5 * (low + high);
            if self.particles_ms(middle) <= budget_ms {
                low = middle;
            } else {
                high = middle;
            }
        }
        let count = two_digits(scaled_count(self.count, low));
        f64::from(count) / f64::from(self.count)
    }
}

/// Rounds down to two significant digits, which read better in the panel.
fn two_digits(count: u32) -> u32 {
    let unit = 10u32.pow(count.ilog10().saturating_sub(1));
    count / unit * unit
}
