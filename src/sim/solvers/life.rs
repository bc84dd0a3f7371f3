//! Particle life: species that attract and repel each other by a matrix.

use anyhow::Result;

use crate::gpu::{Buffer, Op, Purpose};
use crate::scene::Block;
use crate::scene::SystemView;
use crate::scene::params::{self, LifePattern};
use crate::shader_params;
use crate::sim::encoder::StepEncoder;
use crate::sim::load::Load;
use crate::sim::parameter_buffer::UPLOAD_PASS;
use crate::sim::parts::neighbour_grid::{self, NeighbourGrid};
use crate::sim::properties::{DefaultLook, Properties, StableStep};
use crate::sim::solver::{Conditions, Conservation, Solver, SolverContext, SubmittedBatch};

/// The side of the matrix in the shader.
const MAX_SPECIES: usize = 16;

/// How much each species is drawn to each other: the scene's own entries,
/// and the seed's where it has none.
pub fn matrix(model: &Block) -> Vec<Vec<f64>> {
    let life = params::Life::of(model);
    let species = life.species as usize;
    // Two decimals keep a saved matrix readable. Shared seeds rely on this hash.
    let random = |row: usize, column: usize| {
        let key = [life.matrix_seed, row as u32, column as u32].map(u32::to_le_bytes);
        let bits = xxhash_rust::xxh3::xxh3_64(key.as_flattened());
        ((bits % 201) as f64 - 100.0) / 100.0
    };
    let generated = |row: usize, column: usize| match life.pattern {
        LifePattern::Random => random(row, column),
        LifePattern::Symmetric => random(row.min(column), row.max(column)),
        LifePattern::Chain if row == column => 0.8,
        LifePattern::Chain if (row + 1) % species == column => {
            (45.0 + 20.0 * random(row, column)).round() / 100.0
        }
        LifePattern::Chain if (column + 1) % species == row => 0.0,
        LifePattern::Chain => (10.0 * random(row, column) - 20.0).round() / 100.0,
    };
    let entry = |row: usize, column: usize| {
        let given = life.matrix.get(row).and_then(|entries| entries.get(column));
        given.copied().unwrap_or_else(|| generated(row, column))
    };
    let whole_row = |row| (0..species).map(|column| entry(row, column)).collect();
    (0..species).map(whole_row).collect()
}

pub struct Life {
    grid: NeighbourGrid,
    attractions: Buffer<f32>,
}

impl Solver for Life {
    fn properties(system: SystemView, _: bool) -> Properties {
        Properties {
            default_look: DefaultLook {
                solid_radius: Some(0.16 * system.model.get(params::Life::RADIUS)),
                species: system.model.get(params::Life::SPECIES),
                ..Default::default()
            },
            ..neighbour_grid::properties()
        }
    }

    /// The repulsion in the core is a spring, whose swing the step must follow.
    fn stable_step(system: SystemView, _: &Load) -> StableStep {
        const MAX_PHASE: f64 = 0.35;
        let strength = system.model.peak(params::Life::STRENGTH);
        let stiffness = 2.0 * strength / system.model.get(params::Life::CORE);
        StableStep::Preferred((MAX_PHASE / stiffness.sqrt()).min(1.0 / 60.0))
    }

    fn warnings(conditions: &Conditions) -> Vec<String> {
        Vec::from_iter(conditions.about_ignored_masses())
    }

    fn new(context: &SolverContext) -> Result<Self> {
        Ok(Self {
            grid: NeighbourGrid::new(context)?,
            attractions: Buffer::new(
                context.gpu,
                "attractions",
                Purpose::Solver,
                MAX_SPECIES.pow(2),
            )?,
        })
    }

    fn record(&mut self, encoder: &mut StepEncoder) {
        encoder.add_model(|model, time| shader_params::Life::new(&params::Life::at(model, time)));
        let mut padded = [0.0; MAX_SPECIES * MAX_SPECIES];
        for (row, entries) in matrix(&encoder.system.model).into_iter().enumerate() {
            for (column, entry) in entries.into_iter().enumerate() {
                padded[row * MAX_SPECIES + column] = entry as f32;
            }
        }
        encoder.push(Op::write(UPLOAD_PASS, &self.attractions, &padded).independent(true));

        let radius = encoder.system.model.get(params::Life::RADIUS);
        let passes = self
            .grid
            .begin(encoder, radius, &[&("attractions", &self.attractions)]);
        passes.record_steps(encoder);
    }

    fn batch_submitted(&mut self, _: &SubmittedBatch) -> Result<Option<Conservation>> {
        self.grid.batch_submitted();
        Ok(None)
    }
}
