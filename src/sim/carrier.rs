//! One system's fluid carries another's particles. A carrier publishes its velocity in each of the
//! world's steps, and its riders sample that in their kick (`shaders/sim/parts/riding.wgsl`).

use std::sync::Arc;

use anyhow::Result;
use glam::{DVec3, UVec3, Vec3};

use super::parts::tiles::tile_size;
use super::{solvers, whitewater};
use crate::gpu::{Bind, Bindings, Gpu, Purpose, Resource, Volume, shader_struct};
use crate::scene::SystemView;
use crate::scene::params::{Particles, ParticlesRides};
use crate::shader_params::relative_to;

/// A body has to push the liquid aside, so even a bubble starts to rise at only twice gravity.
const MAX_BUOYANCY: f64 = 3.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fluid {
    /// It fills its whole grid, and lifts nothing.
    Air,
    Liquid {
        /// In kg/m³.
        density: f64,
        /// Its volume, when all its particles are alive.
        filled_cells: f64,
    },
}

/// A solver's fluid, and the grid on which it is published.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Carrier {
    pub fluid: Fluid,
    /// The lower corner of the first cell, in the scene's coordinates.
    pub low: DVec3,
    pub cell_size: DVec3,
    /// A flat grid has one along y.
    pub cells: UVec3,
    /// The sides through which riders leave, as bits in the order -x, +x, -y, +y, -z, +z.
    pub open_sides: u32,
}

/// What a carrier publishes. `shaders/sim/parts/carrier_field.wgsl` has the layout.
#[derive(Clone)]
pub struct CarrierField {
    pub table: Volume,
    pub atlas: Volume,
}

impl CarrierField {
    /// With an atlas that holds at least so many bricks.
    pub fn sparse(gpu: &Arc<Gpu>, cells: UVec3, is_flat: bool, bricks: u32) -> Result<Self> {
        let apron = UVec3::new(1, (!is_flat).into(), 1);
        let brick = tile_size(is_flat).as_uvec3() + 2 * apron;
        // As near a cube as whole bricks make it.
        let side = (f64::from(bricks) * f64::from(brick.element_product())).cbrt();
        let across = (side / brick.as_dvec3()).ceil().as_uvec3().max(UVec3::ONE);
        let deep = bricks.max(1).div_ceil(across.x * across.y);
        Self::with_atlas(gpu, cells, is_flat, across.with_z(deep) * brick)
    }

    /// With an atlas that is the whole grid.
    pub fn dense(gpu: &Arc<Gpu>, cells: UVec3, is_flat: bool) -> Result<Self> {
        Self::with_atlas(gpu, cells, is_flat, cells)
    }

    fn with_atlas(gpu: &Arc<Gpu>, cells: UVec3, is_flat: bool, texels: UVec3) -> Result<Self> {
        let tile = tile_size(is_flat).as_uvec3();
        let tiles = (cells + tile - 1) / tile;
        Ok(Self {
            table: Volume::new(gpu, "the carrier's table", Purpose::Solver, tiles)?,
            atlas: Volume::new(gpu, "the carrier's atlas", Purpose::Solver, texels)?,
        })
    }
}

/// Riders sample the volumes under one pair of names, and the carrier writes them under another.
impl Bindings for CarrierField {
    fn find(&self, name: &str) -> Option<Resource> {
        match name {
            "carrier_table" | "published_table" => Some(self.table.resource()),
            "carrier_atlas" | "published_atlas" => Some(self.atlas.resource()),
            _ => None,
        }
    }
}

shader_struct! {
    /// `shaders/sim/tables.wgsl` explains each field.
    pub struct RideParams {
        low: Vec3,
        grip: f32,
        cell_size: Vec3,
        buoyancy: f32,
        cells: UVec3,
        open_sides: u32,
        tile_size: UVec3,
        is_liquid: u32,
        whitewater_places: u32,
        whitewater_chance: f32,
        wave_speed: f32,
        padding: u32,
    }
}

/// A rider's link to the system that carries it.
#[derive(Clone, Copy)]
pub struct Ride {
    /// The carrying system's index.
    pub system: usize,
    pub carrier: Carrier,
}

impl Ride {
    pub fn of(rider: SystemView) -> Option<Self> {
        let scene = rider.scene;
        if scene.systems.len() == 1 {
            return None;
        }
        let own = solvers::properties(rider, false);
        if own.carrier.is_some() {
            return None;
        }
        let named = scene.system_named(&rider.particles.get(Particles::CARRIER));
        let suits = |fluid: Fluid| match rider.particles.get(Particles::RIDES) {
            ParticlesRides::Auto => named.is_some() || (own.feels_liquid && fluid != Fluid::Air),
            ParticlesRides::Liquid => fluid != Fluid::Air,
            ParticlesRides::Air => fluid == Fluid::Air,
            ParticlesRides::Nothing => false,
        };
        let others = scene.system_views();
        let mut allowed = others.filter(|other| named.is_none_or(|named| named == other.index));
        allowed.find_map(|other| {
            let carrier = solvers::properties(other, false).carrier?;
            suits(carrier.fluid).then_some(Self {
                system: other.index,
                carrier,
            })
        })
    }

    pub fn params(
        &self,
        rider: SystemView,
        origin: DVec3,
        whitewater: whitewater::Sampling,
    ) -> RideParams {
        let carrier = &self.carrier;
        let density = solvers::properties(rider, false).density;
        let density = density.unwrap_or_else(|| rider.particles.get(Particles::DENSITY));
        let buoyancy = match carrier.fluid {
            Fluid::Air => 0.0,
            Fluid::Liquid {
                density: liquid, ..
            } => (liquid / density).min(MAX_BUOYANCY),
        };
        RideParams {
            low: relative_to(origin, carrier.low),
            grip: rider.particles.get(Particles::GRIP) as f32,
            cell_size: carrier.cell_size.as_vec3(),
            buoyancy: buoyancy as f32,
            cells: carrier.cells,
            open_sides: carrier.open_sides,
            tile_size: tile_size(rider.scene.system(self.system).is_flat()).as_uvec3(),
            is_liquid: (carrier.fluid != Fluid::Air).into(),
            whitewater_places: whitewater.places,
            whitewater_chance: whitewater.chance as f32,
            wave_speed: whitewater.wave_speed as f32,
            padding: 0,
        }
    }
}

/// Whether any system rides this one's fluid.
pub fn has_riders(carrier: SystemView) -> bool {
    let mut rides = carrier.scene.system_views().filter_map(Ride::of);
    rides.any(|ride| ride.system == carrier.index)
}

/// About a system that asks to be carried, and is not.
pub fn warning(system: SystemView) -> Option<String> {
    const LIQUID: &str = "a liquid with `method = \"flip\"`";
    const AIR: &str = "a `smoke` system";
    let name = system.particles.get(Particles::CARRIER);
    let wanted = match system.particles.get(Particles::RIDES) {
        ParticlesRides::Nothing => return None,
        ParticlesRides::Auto if name.is_empty() => return None,
        ParticlesRides::Auto => format!("{LIQUID} or {AIR}"),
        ParticlesRides::Liquid => LIQUID.into(),
        ParticlesRides::Air => AIR.into(),
    };
    if Ride::of(system).is_some() {
        return None;
    }
    Some(if solvers::properties(system, false).carrier.is_some() {
        "a fluid cannot ride another; remove particles.rides and particles.carrier".into()
    } else if name.is_empty() {
        format!("nothing carries it; add {wanted}, or remove particles.rides")
    } else {
        format!("\"{name}\" cannot carry it; particles.carrier must name {wanted}")
    })
}
