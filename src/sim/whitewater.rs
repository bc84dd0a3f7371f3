//! How often a `whitewater` emitter gives birth. `shaders/sim/parts/whitewater.wgsl` has the method.

use super::carrier::{Fluid, Ride};
use super::load::Load;
use super::solvers;
use crate::scene::params::{Emitter, EmitterKind, EmitterMode};
use crate::scene::{Block, SystemView};

/// The part of its free slots that an emitter would fill in a second, were one whole side of a cube of
/// the liquid at its wildest. So a scene looks the same at any count of either.
const BIRTH_RATE: f64 = 3.0;
const MAX_PLACES: f64 = 16.0;

#[derive(Clone, Copy, Default)]
pub struct Sampling {
    pub places: u32,
    pub chance: f64,
    pub wave_speed: f64,
}

pub fn is_born_by(emitter: &Block) -> bool {
    EmitterKind::of(emitter) == EmitterKind::Whitewater
}

impl Sampling {
    pub fn of(ride: &Ride, load: &Load, dt: f64) -> Self {
        let carrier = &ride.carrier;
        let Fluid::Liquid { filled_cells, .. } = carrier.fluid else {
            return Self::default();
        };
        let side = if carrier.cells.y == 1 {
            filled_cells.sqrt()
        } else {
            filled_cells.powf(2.0 / 3.0)
        };
        let chance = BIRTH_RATE * carrier.cells.as_dvec3().element_product() / side;
        // A chance cannot pass 1, so a large tank takes more places.
        let places = (chance * dt).ceil().clamp(1.0, MAX_PLACES);
        Self {
            places: places as u32,
            chance: chance / places,
            wave_speed: (load.gravity * carrier.cell_size.x).sqrt(),
        }
    }
}

pub fn warnings(system: SystemView) -> Vec<String> {
    let rides_liquid = Ride::of(system).is_some_and(|ride| ride.carrier.fluid != Fluid::Air);
    let is_packed = solvers::properties(system, false).packing.is_some();
    let mut warnings = Vec::new();
    for (index, emitter) in system.emitters.iter().enumerate() {
        if emitter.muted || !is_born_by(emitter) {
            continue;
        }
        if !rides_liquid || is_packed {
            warnings.push(format!(
                "emitter {index} makes whitewater, which needs a system of its own with the `free` \
                 model, beside a liquid with `method = \"flip\"`"
            ));
        } else if emitter.get(Emitter::MODE) != EmitterMode::Steady {
            warnings.push(format!("the liquid times the whitewater of emitter {index}, so its `mode` must be steady; use `amount` for more or less"));
        } else if !emitter.may_be_nonzero(Emitter::LIFETIME) {
            warnings.push(format!(
                "the whitewater of emitter {index} never ends, so it will run out; give it a `lifetime`"
            ));
        }
    }
    warnings
}
