//! Grains by the discrete element method: each contact is a spring and a dashpot.

use anyhow::Result;

use crate::scene::SystemView;
use crate::scene::params::{self, LookStyle};
use crate::shader_params;
use crate::sim::encoder::StepEncoder;
use crate::sim::load::Load;
use crate::sim::parts::neighbour_grid::{self, NeighbourGrid};
use crate::sim::properties::{BodyCoupling, DefaultLook, Packing, Properties, StableStep};
use crate::sim::solver::{Conditions, Conservation, Solver, SolverContext, SubmittedBatch};

/// In radii. A block's grains start a little apart, so that the lattice's jitter makes no overlap.
const SPACING: f64 = 2.05;
/// In radii. A contact's damper starts half a step before the grains touch.
const SEARCH_RADIUS: f64 = 2.1;

pub struct Grains {
    grid: NeighbourGrid,
}

fn search_radius(system: SystemView) -> f64 {
    SEARCH_RADIUS * system.model.get(params::Grains::RADIUS)
}

fn add_model(encoder: &mut StepEncoder) {
    encoder.add_model(|model, time| shader_params::Grains::new(&params::Grains::at(model, time)));
}

impl Solver for Grains {
    fn properties(system: SystemView, _: bool) -> Properties {
        let radius = system.model.get(params::Grains::RADIUS);
        let density = system.model.get(params::Grains::DENSITY);
        let spacing = SPACING * radius;
        Properties {
            packing: Some(Packing {
                spacing,
                lattice_stretch: 1.0,
                min_squeeze: 1.0,
                contact_distance: radius,
                is_loose: false,
            }),
            default_look: DefaultLook {
                style: LookStyle::Spheres,
                solid_radius: Some(radius),
                spacing: Some(spacing),
                ..Default::default()
            },
            feels_liquid: true,
            density: Some(density),
            body_coupling: Some(BodyCoupling {
                particle_mass: density * 4.0 / 3.0 * std::f64::consts::PI * radius.powi(3),
                is_penalty: true,
            }),
            ..neighbour_grid::properties()
        }
    }

    /// The deepest grains may overlap by a few percent, and the fastest must not pass through.
    fn stable_step(system: SystemView, load: &Load) -> StableStep {
        let spacing = SPACING * system.model.get(params::Grains::RADIUS);
        // A contact is only as stiff as its lighter grain allows, whatever lies on top of it.
        let coupling = Self::properties(system, false).body_coupling;
        let mass = coupling.map_or(1.0, |coupling| load.masses.in_kilograms(coupling));
        let under_bodies = load.body_pressure * spacing.powi(3) / mass;
        let head = load.pressure_head * load.masses.ratio() + under_bodies;
        let step_for_weight = 0.035 * spacing / head.sqrt();
        let step_for_impact = 0.09 * spacing / load.speed;
        StableStep::Limit(step_for_weight.min(step_for_impact))
    }

    fn warnings(conditions: &Conditions) -> Vec<String> {
        Vec::from_iter(conditions.about_mass_range())
    }

    fn new(context: &SolverContext) -> Result<Self> {
        Ok(Self {
            grid: NeighbourGrid::new(context)?,
        })
    }

    fn record(&mut self, encoder: &mut StepEncoder) {
        add_model(encoder);
        let passes = self.grid.begin(encoder, search_radius(encoder.system), &[]);
        for row in 0..encoder.row_count() {
            encoder.begin_row(row);
            passes.sort(encoder, row);
            passes.solve(encoder, row, 1.0);
        }
    }

    fn record_placement(&self, encoder: &mut StepEncoder, rounds: u32) {
        add_model(encoder);
        self.grid
            .place(encoder, search_radius(encoder.system), rounds);
    }

    fn batch_submitted(&mut self, _: &SubmittedBatch) -> Result<Option<Conservation>> {
        self.grid.batch_submitted();
        Ok(None)
    }
}
