//! Liquid by weakly compressible smoothed-particle hydrodynamics (SPH).

mod stability;

use anyhow::Result;

use self::stability::Stability;
use super::liquid;
use crate::gpu::{Kernel, shader_struct};
use crate::scene::SystemView;
use crate::scene::params;
use crate::shader_params;
use crate::sim::encoder::{ParticlePass, StepEncoder};
use crate::sim::load::Load;
use crate::sim::parts::neighbour_grid::{self, NeighbourGrid};
use crate::sim::properties::{BodyCoupling, Packing, Properties, StableStep};
use crate::sim::solver::{Conditions, Conservation, Solver, SolverContext, SubmittedBatch};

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

fn search_radius(system: SystemView) -> f64 {
    SUPPORT * system.model.get(params::Liquid::SPACING)
}

fn add_model(encoder: &mut StepEncoder) {
    let allowed = Stability::of(&encoder.system.model, encoder.load).allowed_by(encoder.dt);
    encoder.add_model(|model, time| {
        let liquid = params::Liquid::at(model, time);
        shader_params::Liquid {
            sound: allowed.sound as f32,
            viscosity: liquid.viscosity.min(allowed.viscosity) as f32,
            tension: liquid.tension.min(allowed.tension) as f32,
            ..shader_params::Liquid::new(&liquid)
        }
    });
}

impl Solver for Sph {
    fn properties(system: SystemView, _: bool) -> Properties {
        let spacing = system.model.get(params::Liquid::SPACING);
        Properties {
            packing: Some(Packing {
                spacing,
                lattice_stretch: if system.is_flat() {
                    1.0
                } else {
                    LATTICE_STRETCH
                },
                min_squeeze: 0.9,
                contact_distance: spacing,
                is_loose: false,
            }),
            default_look: liquid::default_look(spacing),
            body_coupling: Some(BodyCoupling {
                particle_mass: system.model.get(params::Liquid::DENSITY) * spacing.powi(3),
                is_penalty: true,
            }),
            ..neighbour_grid::properties()
        }
    }

    fn stable_step(system: SystemView, load: &Load) -> StableStep {
        StableStep::Limit(Stability::of(&system.model, load).longest_step())
    }

    fn warnings(conditions: &Conditions) -> Vec<String> {
        let model = &conditions.system.model;
        let stability = Stability::of(model, conditions.load);
        let allowed = stability.allowed_by(conditions.dt);
        let mut warnings = Vec::new();
        for (key, most) in [
            (params::Liquid::VISCOSITY, allowed.viscosity),
            (params::Liquid::TENSION, allowed.tension),
        ] {
            warnings.extend(liquid::about_cap(
                model,
                key,
                most,
                stability.longest_step(),
            ));
        }
        warnings.extend(conditions.about_mass_range());
        warnings.extend(liquid::about_restitution(conditions.system));
        warnings
    }

    fn new(context: &SolverContext) -> Result<Self> {
        Ok(Self {
            grid: NeighbourGrid::new(context)?,
            density: context.module.kernel("density")?,
        })
    }

    fn record(&mut self, encoder: &mut StepEncoder) {
        add_model(encoder);
        let passes = self.grid.begin(encoder, search_radius(encoder.system), &[]);
        let density = encoder.bind(&self.density, &[passes.buffers()]);
        let density_pass = ParticlePass {
            work: WORK_PER_PASS,
            ..ParticlePass::named("density")
        };
        for row in 0..encoder.row_count() {
            encoder.begin_row(row);
            passes.sort(encoder, row);
            encoder.dispatch(&density, density_pass, |slots| DensityConstants {
                first: slots.start,
                end: slots.end,
                row,
            });
            passes.solve(encoder, row, WORK_PER_PASS);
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
