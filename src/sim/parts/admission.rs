//! The rounds in which a system's first particles find room. `shaders/sim/parts/admission.wgsl` has
//! the method.

use crate::gpu::{BoundKernel, shader_struct};
use crate::sim::encoder::{ParticlePass, StepEncoder};
use crate::sim::forces::PushedForces;

shader_struct! {
    pub struct PlaceConstants {
        first: u32,
        end: u32,
        rounds_done: u32,
        rounds_left: u32,
        forces: PushedForces,
    }
}

/// Runs a solver's `place` kernel, which ends one of so many rounds and begins the next.
pub fn dispatch_round(
    encoder: &mut StepEncoder,
    place: &BoundKernel<PlaceConstants>,
    round: u32,
    rounds: u32,
) {
    let forces = encoder.forces;
    encoder.dispatch(place, ParticlePass::named("place"), |slots| {
        PlaceConstants {
            first: slots.start,
            end: slots.end,
            rounds_done: round,
            rounds_left: rounds - round,
            forces,
        }
    });
}
