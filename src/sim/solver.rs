//! The one interface behind which every model's method lies.

use std::sync::Arc;

use anyhow::Result;
use glam::{DVec3, IVec3};

use super::carrier::CarrierField;
use super::encoder::StepEncoder;
use super::load::Load;
use super::properties::{Attribute, GridLayout, Properties, StableStep};
use crate::gpu::{Gpu, Module, Ticket};
use crate::scene::SystemView;

pub trait Solver: Send {
    /// Describes the solver for a system.
    /// It needs no device, beyond whether that is a software one.
    fn properties(system: SystemView, software: bool) -> Properties
    where
        Self: Sized;

    /// The step that it takes when the scene names none.
    fn stable_step(system: SystemView, load: &Load) -> StableStep
    where
        Self: Sized;

    /// About a system that would run, but not as was meant.
    fn warnings(_conditions: &Conditions) -> Vec<String>
    where
        Self: Sized,
    {
        Vec::new()
    }

    /// Builds its kernels and its scratch buffers. Slow, and for any thread.
    fn new(context: &SolverContext) -> Result<Self>
    where
        Self: Sized;

    /// Adds the passes of a run of steps, which leave the new state in the back slot.
    fn record(&mut self, encoder: &mut StepEncoder);

    /// For a carrier that has riders: the volumes that they sample.
    fn carrier_field(&self) -> Option<&CarrierField> {
        None
    }

    /// Adds the passes that fill those volumes. It follows the last run of each of the world's
    /// steps, with that run's encoder, so the solver's buffers are as the step left them.
    /// Among rigid bodies it follows the first run, which is one substep long.
    fn record_carrier_field(&mut self, _encoder: &mut StepEncoder) {}

    /// For particles that take up room: adds some rounds of finding it for those that wait in the
    /// back slot, in which no time passes.
    fn record_placement(&self, _encoder: &mut StepEncoder, _rounds: u32) {}

    /// Called once all that `record` added has been submitted. A batch that is dropped half way
    /// never gets here. Returns a measurement, if one has come back meanwhile.
    fn batch_submitted(&mut self, _batch: &SubmittedBatch) -> Result<Option<Conservation>> {
        Ok(None)
    }
}

/// How a system is to run.
pub struct Conditions<'a> {
    pub system: SystemView<'a>,
    pub load: &'a Load,
    /// The system's own step.
    pub dt: f64,
    pub is_software: bool,
}

impl Conditions<'_> {
    /// For a model that treats all its particles alike.
    pub fn about_ignored_masses(&self) -> Option<String> {
        let model = &self.system.model.kind.name;
        (!self.load.masses.are_equal()).then(|| {
            format!(
                "the `{model}` model treats all particles alike, so their masses have no effect"
            )
        })
    }

    /// For a model that measures masses against [`super::load::Masses::reference`].
    pub fn about_mass_range(&self) -> Option<String> {
        let masses = self.load.masses;
        (masses.lightest < masses.reference()).then(|| {
            format!(
                "no particle counts as lighter than {:e} of the heaviest; raise the least `mass` to {:e}",
                super::load::MIN_MASS_RATIO,
                masses.reference() as f32
            )
        })
    }
}

/// What a solver is built from.
pub struct SolverContext<'a> {
    pub gpu: &'a Arc<Gpu>,
    /// The solver's shader, with the system's forces and structure compiled in.
    pub module: &'a Module,
    /// How many particles its buffers must hold. 0 for a solver that does not interact.
    pub count: u32,
    pub variant: u32,
    pub tiles: Option<IVec3>,
    pub attributes: &'static [Attribute],
    pub grid: Option<GridLayout>,
    /// Whether a newborn waits until there is room for it.
    pub admits_births: bool,
    /// Whether its fluid carries another system's particles.
    pub has_riders: bool,
    pub has_bodies: bool,
}

pub struct SubmittedBatch<'a> {
    pub gpu: &'a Arc<Gpu>,
    /// Of its last submit.
    pub ticket: Ticket,
    /// The middle of its last step.
    pub time: f64,
}

/// What gravity should conserve, measured in the middle of one step.
#[derive(Clone, Copy, Debug)]
pub struct Conservation {
    pub time: f64,
    pub energy: f64,
    pub angular_momentum: DVec3,
    /// The median and the 99th percentile of the relative force error, if the tree ran.
    pub force_error: Option<[f64; 2]>,
}
