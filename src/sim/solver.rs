//! The one interface behind which every model's method lies.

use std::sync::Arc;

use anyhow::Result;
use glam::DVec3;

use super::encoder::StepEncoder;
use super::properties::{Attribute, Properties};
use crate::gpu::{Gpu, Module, Ticket};
use crate::scene::SystemView;

pub trait Solver: Send {
    /// Describes the solver for a system.
    /// It needs no device, beyond whether that is a software one.
    fn properties(system: SystemView, software: bool) -> Properties
    where
        Self: Sized;

    /// Builds its kernels and its scratch buffers. Slow, and for any thread.
    fn new(context: &SolverContext) -> Result<Self>
    where
        Self: Sized;

    /// Adds the passes of a run of steps, which leave the new state in the back slot.
    fn record(&mut self, encoder: &mut StepEncoder);

    /// Called once all that `record` added has been submitted. A batch that is dropped half way
    /// never gets here. Returns a measurement, if one has come back meanwhile.
    fn batch_submitted(&mut self, _batch: &SubmittedBatch) -> Result<Option<Conservation>> {
        Ok(None)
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
    pub attributes: &'static [Attribute],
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
