//! Grains by the discrete element method: each contact is a spring and a dashpot.

use anyhow::Result;

use crate::scene::SystemView;
use crate::scene::params::{self, LookStyle};
use crate::shader_params;
use crate::sim::encoder::StepEncoder;
use crate::sim::parts::load::Load;
use crate::sim::parts::neighbour_grid::{self, NeighbourGrid};
use crate::sim::properties::{DefaultLook, Packing, Properties, StableStep};
use crate::sim::solver::{Conservation, Solver, SolverContext, SubmittedBatch};

/// In radii. A block's grains start a little apart, so that the lattice's jitter makes no overlap.
const SPACING: f64 = 2.05;
/// In radii. A contact's damper starts half a step before the grains touch.
const SEARCH_RADIUS: f64 = 2.1;

pub struct Grains {
    grid: NeighbourGrid,
}

impl Solver for Grains {
    fn properties(system: SystemView, _: bool) -> Properties {
        let radius = system.model.get(params::Grains::RADIUS);
        let spacing = SPACING * radius;
        let load = Load::on(system, spacing);
        // The deepest grains may overlap by a few percent, and the fastest must not pass through.
        let step_for_weight = 0.035 * spacing / (load.gravity * load.depth).sqrt();
        let step_for_impact = 0.09 * spacing / load.speed;
        Properties {
            stable_step: StableStep::Limit(step_for_weight.min(step_for_impact)),
            packing: Some(Packing {
                spacing,
                lattice_stretch: 1.0,
                contact_distance: radius,
            }),
            default_look: DefaultLook {
                style: LookStyle::Spheres,
                solid_radius: Some(radius),
                spacing: Some(spacing),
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
        encoder
            .add_model(|model, time| shader_params::Grains::new(&params::Grains::at(model, time)));
        let radius = encoder.system.model.get(params::Grains::RADIUS);
        let passes = self.grid.begin(encoder, SEARCH_RADIUS * radius, &[]);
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
