//! The solvers, and the registry that gives each model its own. Nothing else asks which one runs.
//!
//! A solver is a module here and a shader in `shaders/sim/solvers`,
//! whose header declares its model.

mod flip;
mod flock;
mod free;
mod grains;
pub mod life;
mod liquid;
mod nbody;
#[cfg(test)]
pub mod odometer;
mod smoke;
mod sph;
#[cfg(test)]
pub mod stream;

use anyhow::Result;

use super::load::Load;
use super::parts::tiles::{MAX_GRID_TILES, TILE_CELLS};
use super::properties::{Properties, StableStep};
use super::solver::{Conditions, Solver, SolverContext};
use super::state::Storage;
use crate::error::refuse;
use crate::scene::params::{BoundsKind, Liquid, LiquidMethod, ModelKind};
use crate::scene::{Scene, SystemView};

pub(super) fn registered_for(system: SystemView) -> Registration {
    #[cfg(test)]
    if system.name == odometer::SYSTEM_NAME {
        return Registration::of::<odometer::Odometer>(odometer::SHADER);
    }
    #[cfg(test)]
    if system.name == stream::SYSTEM_NAME {
        return Registration::of::<stream::Stream>(stream::SHADER);
    }
    let shader = system.model.kind.shader;
    match ModelKind::of(&system.model) {
        ModelKind::Flock => Registration::of::<flock::Flock>(shader),
        ModelKind::Free => Registration::of::<free::Free>(shader),
        ModelKind::Grains => Registration::of::<grains::Grains>(shader),
        ModelKind::Life => Registration::of::<life::Life>(shader),
        ModelKind::Liquid => match system.model.get(Liquid::METHOD) {
            LiquidMethod::Sph => Registration::of::<sph::Sph>(shader),
            LiquidMethod::Flip => Registration::of::<flip::Flip>(flip::SHADER),
        },
        ModelKind::Nbody => Registration::of::<nbody::Nbody>(shader),
        ModelKind::Smoke => Registration::of::<smoke::Smoke>(shader),
    }
}

/// The properties of a system's solver.
pub fn properties(system: SystemView, software: bool) -> Properties {
    (registered_for(system).properties)(system, software)
}

/// Refuses a scene in which some solver cannot run at all.
pub fn check(scene: &Scene) -> Result<()> {
    for system in scene.system_views() {
        let properties = properties(system, false);
        if let Some(setting) = properties.needs_box_bounds
            && BoundsKind::of(&scene.bounds) != BoundsKind::Box
        {
            let problem = format!("{setting} needs box bounds, which its grid fills");
            refuse!("{}; set bounds.kind = \"box\"", system.label(problem));
        }
        let tiles = properties.tiles.unwrap_or_default().as_i64vec3();
        if tiles.element_product() > MAX_GRID_TILES {
            let cells = MAX_GRID_TILES * i64::from(TILE_CELLS);
            let problem = format!("the bounds hold more than {cells} cells of two spacings");
            refuse!(
                "{}; narrow them, raise model.spacing, or use `method = \"sph\"`",
                system.label(problem)
            );
        }
    }
    Ok(())
}

pub fn storage_of(system: SystemView) -> Storage {
    Storage::of(&system, &properties(system, false))
}

/// A solver, with its type erased.
#[derive(Clone, Copy)]
pub(super) struct Registration {
    pub shader: &'static str,
    properties: fn(SystemView, bool) -> Properties,
    pub stable_step: fn(SystemView, &Load) -> StableStep,
    pub warnings: fn(&Conditions) -> Vec<String>,
    pub new: fn(&SolverContext) -> Result<Box<dyn Solver>>,
}

impl Registration {
    fn of<S: Solver + 'static>(shader: &'static str) -> Self {
        Self {
            shader,
            properties: S::properties,
            stable_step: S::stable_step,
            warnings: S::warnings,
            new: |context| Ok(Box::new(S::new(context)?)),
        }
    }
}

/// Each solver has a shader of its own.
impl PartialEq for Registration {
    fn eq(&self, other: &Self) -> bool {
        self.shader == other.shader
    }
}
