//! Grains by the discrete element method: each contact is a spring and a dashpot.

mod hash_grid;
mod passes;

use anyhow::Result;

use self::hash_grid::{Grids, Space};
use self::passes::Passes;
use crate::scene::SystemView;
use crate::scene::params::{self, LookStyle};
use crate::shader_params;
use crate::sim::encoder::StepEncoder;
use crate::sim::load::Load;
use crate::sim::properties::{
    BodyCoupling, DefaultLook, Packing, Properties, StableStep, WorkgroupSize,
};
use crate::sim::solver::{Conditions, Solver, SolverContext};

/// In radii. A block's grains start a little apart, so that the lattice's jitter makes no overlap.
const SPACING: f64 = 2.05;
/// In radii. A contact's damper starts half a step before the grains touch.
const SEARCH_RADIUS: f64 = 2.1;
/// In radii. A dense packing has about twelve grains within it, and a Verlet list holds sixteen.
const LIST_RADIUS: f64 = 2.6;
/// Each thread gathers its neighbours in 64 bytes of shared memory.
const GROUP: u32 = 128;

pub struct Grains {
    passes: Passes,
}

impl Grains {
    fn add_uniforms(&self, encoder: &mut StepEncoder) {
        encoder
            .add_model(|model, time| shader_params::Grains::new(&params::Grains::at(model, time)));
        let radius = encoder.system.model.get(params::Grains::RADIUS);
        let grids = Grids::new(
            Space::of(encoder.system, encoder.origin),
            SEARCH_RADIUS * radius,
            LIST_RADIUS * radius,
            self.passes.sizes,
        );
        encoder.add_uniform("grids", &grids);
    }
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
            interacts: true,
            shuffles: true,
            workgroup_size: WorkgroupSize::Fixed(GROUP),
            scratch_bytes: passes::SCRATCH_BYTES,
            estimated_ms: 2e-5,
            ..Default::default()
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
            passes: Passes::new(context)?,
        })
    }

    fn record(&mut self, encoder: &mut StepEncoder) {
        self.add_uniforms(encoder);
        self.passes.record_steps(encoder);
    }

    fn record_placement(&self, encoder: &mut StepEncoder, rounds: u32) {
        self.add_uniforms(encoder);
        self.passes.record_placement(encoder, rounds);
    }
}
