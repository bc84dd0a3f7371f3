//! The step that the liquid needs, and the substeps that its viscosity takes within it.

use super::grid::cell_width;
use crate::scene::Block;
use crate::scene::params::Liquid;
use crate::sim::load::Load;

/// The cells that the fastest arrival may cross in a step.
const COURANT_NUMBER: f64 = 2.0;
/// A step that is longer than this has half that number, since it is then cheap to be more exact.
const USUAL_STEP: f64 = 1.0 / 120.0;
/// The radians through which the shortest wave on the surface may swing in a step. It is unstable
/// from 2 on.
const MAX_WAVE_PHASE: f64 = 0.75;
/// Explicit diffusion is stable up to a sixth. This leaves room for walls and for stretched cells.
const MAX_DIFFUSION_NUMBER: f64 = 0.1;
const MAX_VISCOUS_SUBSTEPS: u32 = 32;
/// Viscosity shortens the step to this part at most. Beyond that it is capped, with a warning.
const MIN_VISCOUS_STEP: f64 = 1e-3;

/// Viscosity times the step, at which the substeps run out.
fn max_diffusion(model: &Block) -> f64 {
    f64::from(MAX_VISCOUS_SUBSTEPS) * MAX_DIFFUSION_NUMBER * cell_width(model).powi(2)
}

pub fn step_for_viscosity(model: &Block) -> f64 {
    max_diffusion(model) / model.peak(Liquid::VISCOSITY)
}

pub fn longest_step(model: &Block, load: &Load) -> f64 {
    let cell = cell_width(model);
    let at_most = COURANT_NUMBER * cell / load.speed;
    let for_speed = USUAL_STEP.clamp(0.5 * at_most, at_most);
    let for_waves = MAX_WAVE_PHASE / (std::f64::consts::PI * load.gravity / cell).sqrt();
    let for_motion = for_speed.min(for_waves);
    step_for_viscosity(model).clamp(MIN_VISCOUS_STEP * for_motion, for_motion)
}

pub fn max_viscosity(model: &Block, dt: f64) -> f64 {
    max_diffusion(model) / dt
}

/// An even number, so that the result lies where it began.
pub fn viscous_substeps(model: &Block, dt: f64) -> u32 {
    let part = model.peak(Liquid::VISCOSITY) / max_viscosity(model, dt);
    let substeps = (part.min(1.0) * f64::from(MAX_VISCOUS_SUBSTEPS)).ceil();
    (substeps as u32).next_multiple_of(2)
}
