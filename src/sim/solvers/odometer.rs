//! A solver for tests, with attribute columns.
//! It takes the place of a flock in a system of its name.
//!
//! Each particle stores its own id and counts its steps, and sets its velocity from both. So a
//! column that is lost, or that parts from its particle, shows in the velocity.

use anyhow::Result;

use crate::scene::SystemView;
use crate::sim::encoder::StepEncoder;
use crate::sim::load::Load;
use crate::sim::parts::neighbour_grid::{self, NeighbourGrid};
use crate::sim::properties::{Attribute, Properties, StableStep};
use crate::sim::solver::{Conservation, Solver, SolverContext, SubmittedBatch};

pub const SYSTEM_NAME: &str = "Odometer";
pub const SHADER: &str = "
#include sim/parts/neighbour_step

var<storage, read_write> odometer: array<vec2f>;

fn neighbour_value(particle: Particle, id: u32, row: u32) -> f32 {
    return 0.0;
}

fn interact(particle: ptr<function, Particle>, id: u32, slot: u32, row: u32) {
    if odometer[slot].x == 0.0 {
        odometer[slot].y = f32(id);
    }
    odometer[slot].x += 1.0;
    (*particle).velocity = vec3f(odometer[slot], 0.0);
}";

pub struct Odometer {
    grid: NeighbourGrid,
}

impl Solver for Odometer {
    fn properties(_: SystemView, _: bool) -> Properties {
        Properties {
            attributes: &[Attribute {
                name: "odometer",
                wgsl_type: "vec2f",
                words: 2,
            }],
            ..neighbour_grid::properties()
        }
    }

    fn stable_step(_: SystemView, _: &Load) -> StableStep {
        StableStep::Preferred(1.0 / 60.0)
    }

    fn new(context: &SolverContext) -> Result<Self> {
        Ok(Self {
            grid: NeighbourGrid::new(context)?,
        })
    }

    fn record(&mut self, encoder: &mut StepEncoder) {
        let passes = self.grid.begin(encoder, 0.1, &[]);
        passes.record_steps(encoder);
    }

    fn batch_submitted(&mut self, _: &SubmittedBatch) -> Result<Option<Conservation>> {
        self.grid.batch_submitted();
        Ok(None)
    }
}
