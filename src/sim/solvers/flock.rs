//! Boids: separation, alignment and cohesion among the neighbours within sight.

use anyhow::Result;

use crate::scene::SystemView;
use crate::scene::params::{self, LookStyle};
use crate::shader_params;
use crate::sim::encoder::StepEncoder;
use crate::sim::load::Load;
use crate::sim::parts::neighbour_grid::{self, NeighbourGrid};
use crate::sim::properties::{DefaultLook, Properties, StableStep};
use crate::sim::solver::{Conditions, Conservation, Solver, SolverContext, SubmittedBatch};

pub struct Flock {
    grid: NeighbourGrid,
}

impl Solver for Flock {
    fn properties(system: SystemView, _: bool) -> Properties {
        let sight = system.model.get(params::Flock::RADIUS);
        Properties {
            default_look: DefaultLook {
                style: LookStyle::Darts,
                solid_radius: Some(0.16 * sight),
                ..Default::default()
            },
            ..neighbour_grid::properties()
        }
    }

    /// A bird may fly half its sight in a step, or it would miss its neighbours.
    fn stable_step(system: SystemView, _: &Load) -> StableStep {
        let sight = system.model.get(params::Flock::RADIUS);
        let crossing = 0.5 * sight / system.model.peak(params::Flock::MAX_SPEED);
        StableStep::Preferred(crossing.min(1.0 / 60.0))
    }

    fn warnings(conditions: &Conditions) -> Vec<String> {
        Vec::from_iter(conditions.about_ignored_masses())
    }

    fn new(context: &SolverContext) -> Result<Self> {
        Ok(Self {
            grid: NeighbourGrid::new(context)?,
        })
    }

    fn record(&mut self, encoder: &mut StepEncoder) {
        encoder.add_model(|model, time| shader_params::Flock::new(&params::Flock::at(model, time)));
        let sight = encoder.system.model.get(params::Flock::RADIUS);
        let passes = self.grid.begin(encoder, sight, &[]);
        passes.record_steps(encoder);
    }

    fn batch_submitted(&mut self, _: &SubmittedBatch) -> Result<Option<Conservation>> {
        self.grid.batch_submitted();
        Ok(None)
    }
}
