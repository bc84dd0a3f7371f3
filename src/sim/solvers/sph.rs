//! Liquid by weakly compressible smoothed-particle hydrodynamics (SPH).

use anyhow::Result;

use crate::gpu::{Kernel, shader_struct};
use crate::scene::SystemView;
use crate::scene::params::{self, LookStyle};
use crate::shader_params;
use crate::sim::encoder::{ParticlePass, StepEncoder};
use crate::sim::parts::load::Load;
use crate::sim::parts::neighbour_grid::{self, NeighbourGrid};
use crate::sim::properties::{DefaultLook, Packing, Properties, StableStep};
use crate::sim::solver::{Conservation, Solver, SolverContext, SubmittedBatch};

/// The speed of sound, in spacings a step. The shader has the same number.
const SOUND: f64 = 0.75;
/// The smoothing kernel's radius, in spacings.
const SUPPORT: f64 = 2.0;
/// How much more room a cubic lattice takes than the same particles settled, at one density as the
/// kernel sums it. Densities are scaled by this, so that a pool has its true volume.
const LATTICE_STRETCH: f64 = 1.024;
/// The density pass and the force pass each take about half of a step.
const WORK_PER_PASS: f64 = 0.5;

shader_struct! {
    struct DensityConstants {
        first: u32,
        end: u32,
        row: u32,
    }
}

pub struct Sph {
    grid: NeighbourGrid,
    density: Kernel<DensityConstants>,
}

impl Solver for Sph {
    fn properties(system: SystemView, _: bool) -> Properties {
        let spacing = system.model.get(params::Liquid::SPACING);
        let load = Load::on(system, spacing);
        // Sound must be fast enough to hold the mean compression near 1%.
        let sound = (60.0 * load.gravity * load.depth)
            .sqrt()
            .max(3.0 * load.speed);
        Properties {
            stable_step: StableStep::Limit(SOUND * spacing / sound),
            packing: Some(Packing {
                spacing,
                lattice_stretch: if system.is_flat() {
                    1.0
                } else {
                    LATTICE_STRETCH
                },
                contact_distance: spacing,
            }),
            default_look: DefaultLook {
                style: LookStyle::Liquid,
                solid_radius: Some(0.56 * spacing),
                spacing: Some(spacing),
                ..Default::default()
            },
            ..neighbour_grid::properties()
        }
    }

    fn new(context: &SolverContext) -> Result<Self> {
        Ok(Self {
            grid: NeighbourGrid::new(context)?,
            density: context.module.kernel("density")?,
        })
    }

    fn record(&mut self, encoder: &mut StepEncoder) {
        encoder
            .add_model(|model, time| shader_params::Liquid::new(&params::Liquid::at(model, time)));
        let spacing = encoder.system.model.get(params::Liquid::SPACING);
        let passes = self.grid.begin(encoder, SUPPORT * spacing, &[]);
        let density = encoder.bind(&self.density, &[passes.buffers()]);
        let density_pass = ParticlePass {
            work: WORK_PER_PASS,
            ..ParticlePass::named("density")
        };
        for row in 0..encoder.row_count() {
            passes.sort(encoder, row);
            encoder.dispatch(&density, density_pass, |slots| DensityConstants {
                first: slots.start,
                end: slots.end,
                row,
            });
            passes.solve(encoder, row, WORK_PER_PASS);
        }
    }

    fn batch_submitted(&mut self, _: &SubmittedBatch) -> Result<Option<Conservation>> {
        self.grid.batch_submitted();
        Ok(None)
    }
}
