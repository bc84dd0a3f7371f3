//! Boids: separation, alignment and cohesion among the neighbours within sight.

use anyhow::Result;

use crate::scene::SystemView;
use crate::scene::params::{self, LookStyle};
use crate::shader_params;
use crate::sim::encoder::StepEncoder;
use crate::sim::parts::neighbour_grid::{self, NeighbourGrid};
use crate::sim::properties::{DefaultLook, Properties};
use crate::sim::solver::{Conservation, Solver, SolverContext, SubmittedBatch};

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

    fn new(context: &SolverContext) -> Result<Self> {
        Ok(Self {
            grid: NeighbourGrid::new(context)?,
        })
    }

    fn record(&mut self, encoder: &mut StepEncoder) {
        encoder.add_model(|model, time| shader_params::Flock::new(&params::Flock::at(model, time)));
        let sight = encoder.system.model.get(params::Flock::RADIUS);
        let passes = self.grid.begin(encoder, sight, &[]);
        for row in 0..encoder.row_count() {
            passes.sort(encoder, row);
            passes.solve(encoder, row, 1.0);
        }
    }

    fn batch_submitted(&mut self, _: &SubmittedBatch) -> Result<Option<Conservation>> {
        self.grid.batch_submitted();
        Ok(None)
    }
}
