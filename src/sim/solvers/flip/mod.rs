//! Incompressible liquid on a sparse grid. `shaders/sim/solvers/flip` has the method.

mod calming;
mod coupling;
mod grid;
mod passes;
mod resources;
mod stability;

use anyhow::Result;

use self::grid::LiquidGrid;
use self::passes::Passes;
use self::resources::Resources;
use crate::scene::SystemView;
use crate::scene::params::{Bounds, Liquid};
use crate::sim::carrier::{Carrier, CarrierField, Fluid};
use crate::sim::encoder::StepEncoder;
use crate::sim::load::{Load, Masses};
use crate::sim::properties::{
    Attribute, BodyCoupling, Packing, Properties, StableStep, WorkgroupSize,
};
use crate::sim::solver::{Conditions, Conservation, Solver, SolverContext, SubmittedBatch};

use super::liquid;

pub const SHADER: &str = "#include sim/solvers/flip/step";

const AFFINE: Attribute = Attribute {
    name: "affine",
    wgsl_type: "vec4u",
    words: 4,
};

pub struct Flip {
    resources: Resources,
    /// A whole batch leaves the counters at zero, and a whole order of the slots behind. New
    /// buffers, and a batch that is dropped half way, do not.
    is_clean: bool,
}

impl Solver for Flip {
    fn properties(system: SystemView, _: bool) -> Properties {
        let spacing = system.model.get(Liquid::SPACING);
        let body_coupling = BodyCoupling {
            particle_mass: system.model.get(Liquid::DENSITY) * spacing.powi(3),
            is_penalty: false,
        };
        let density = Masses::of(system, None).in_kilograms(body_coupling) / spacing.powi(3);
        let grid = grid::mac_grid(system);
        Properties {
            interacts: true,
            attributes: &[AFFINE],
            shuffles: true,
            needs_box_bounds: Some("`method = \"flip\"`"),
            packing: Some(Packing {
                spacing,
                lattice_stretch: 1.0,
                min_squeeze: 0.5,
                contact_distance: 0.0,
                is_loose: true,
            }),
            default_look: liquid::default_look(spacing),
            variant: system.is_flat().into(),
            tiles: Some(grid.tiles()),
            workgroup_size: WorkgroupSize::Fixed(256),
            scratch_bytes: resources::SCRATCH_BYTES,
            estimated_ms: 4e-5,
            body_coupling: Some(body_coupling),
            carrier: Some(Carrier {
                fluid: Fluid::Liquid {
                    density,
                    filled_cells: f64::from(system.count()) / grid::rest_count(&grid),
                },
                low: system.scene.bounds.get(Bounds::MIN),
                cell_size: grid.cell,
                cells: grid.size.as_uvec3(),
                open_sides: 0,
            }),
            ..Default::default()
        }
    }

    fn stable_step(system: SystemView, load: &Load) -> StableStep {
        StableStep::Limit(stability::longest_step(&system.model, load))
    }

    fn warnings(conditions: &Conditions) -> Vec<String> {
        let system = conditions.system;
        let mut warnings = Vec::new();
        let max_viscosity = stability::max_viscosity(&system.model, conditions.dt);
        let longest_step = stability::step_for_viscosity(&system.model);
        warnings.extend(liquid::about_cap(
            &system.model,
            Liquid::VISCOSITY,
            max_viscosity,
            longest_step,
        ));
        if system.model.may_be_nonzero(Liquid::TENSION) {
            warnings.push(
                "`method = \"flip\"` has no surface tension; remove model.tension, or use `method = \"sph\"`".into(),
            );
        }
        if !conditions.load.masses.are_equal() {
            warnings.push(
                "`method = \"flip\"` gives all its particles the mass of the lightest; `method = \"sph\"` does not".into(),
            );
        }
        warnings.extend(coupling::about_thin_bodies(system));
        warnings.extend(liquid::about_restitution(system));
        warnings
    }

    fn new(context: &SolverContext) -> Result<Self> {
        Ok(Self {
            resources: Resources::new(context)?,
            is_clean: false,
        })
    }

    fn record(&mut self, encoder: &mut StepEncoder) {
        let is_clean = encoder.resumes || std::mem::take(&mut self.is_clean);
        let passes = Passes::new(&self.resources, encoder);
        if !is_clean {
            passes.clear_counters(encoder);
        }
        passes.take_steps(encoder, is_clean);
    }

    fn carrier_field(&self) -> Option<&CarrierField> {
        Some(&self.resources.publisher.as_ref()?.field)
    }

    fn record_carrier_field(&mut self, encoder: &mut StepEncoder) {
        let grid = LiquidGrid::of(encoder, self.resources.capacity);
        self.resources.publish(encoder, &grid.table);
    }

    fn record_placement(&self, encoder: &mut StepEncoder, rounds: u32) {
        let passes = Passes::new(&self.resources, encoder);
        passes.clear_counters(encoder);
        passes.place(encoder, rounds);
    }

    fn batch_submitted(&mut self, _: &SubmittedBatch) -> Result<Option<Conservation>> {
        self.is_clean = true;
        Ok(None)
    }
}
