//! Where an emitter puts particles that take up room. `shaders/sim/parts/admission.wgsl` has the
//! test that each place must pass.

use std::f64::consts::{FRAC_PI_2, PI};

use glam::{DMat3, DQuat, DVec3};

use super::emitters;
use super::load::{Load, Region};
use super::properties::Packing;
use crate::scene::params::{BoundsKind, Emitter, EmitterKind, EmitterMode};
use crate::scene::{Block, SystemView};

/// The places that a newborn tries before it is given up. The shader has the same number.
pub const MAX_ATTEMPTS: u32 = 224;
/// In spacings. Nearer to a wall, a newborn would be thrown off it. The shader has the same number.
const MIN_WALL_DISTANCE: f64 = 0.4;
/// In spacings, the most that a point strays from the lattice.
const LATTICE_JITTER: f64 = 0.01;
/// The part of a lattice's density that places drawn at random reach in a few attempts.
const RANDOM_FILL: f64 = 0.4;
/// In spacings.
const MIN_SPILL: f64 = 2.0;

/// A block's lattice. Its layers rise along y, or along z when it is flat.
pub struct Lattice {
    /// From the lattice's axes to the emitter's.
    pub rotation: DQuat,
    /// Before the scale.
    pub size: DVec3,
    pub scale: DVec3,
}

impl Lattice {
    /// An unturned block fills against gravity, along whichever of its axes is nearest to that.
    pub fn of(emitter: &Emitter, up: Option<DVec3>, is_flat: bool) -> Self {
        let mut rotation = DQuat::IDENTITY;
        if let Some(up) = up.filter(|_| emitter.rotation == DVec3::ZERO) {
            let axis = up.abs().max_position();
            let side = up[axis].signum();
            rotation = match (is_flat, axis) {
                (false, 0) => DQuat::from_rotation_z(-side * FRAC_PI_2),
                (false, 2) => DQuat::from_rotation_x(side * FRAC_PI_2),
                (true, 0) => DQuat::from_rotation_y(side * FRAC_PI_2),
                (true, 2) if side < 0.0 => DQuat::from_rotation_y(PI),
                _ => DQuat::IDENTITY,
            };
        }
        Self {
            rotation,
            size: (rotation.inverse() * emitter.size).abs(),
            scale: DVec3::ONE,
        }
    }

    /// The lattice of a block of grains or liquid. Where its last column would stand on a wall, the
    /// columns are squeezed and the layers spread, at the same density. Failing that, the columns
    /// are centred, or else the last is left out.
    pub fn of_block(
        system: SystemView,
        block: &Block,
        time: Option<f64>,
        packing: Packing,
        load: &Load,
    ) -> Self {
        let is_flat = system.is_flat();
        let emitter = time.map_or_else(|| Emitter::of(block), |time| Emitter::at(block, time));
        let mut lattice = Self::of(&emitter, load.up, is_flat);
        let region = Region::of_emitter(block, time);
        let (level_axes, rising_axis) = if is_flat {
            (&[0][..], 2)
        } else {
            (&[0, 2][..], 1)
        };
        for &axis in level_axes {
            let room = lattice.size[axis] / packing.spacing;
            let columns = room.round();
            let direction = region.axes * (lattice.rotation * DVec3::AXES[axis]);
            let to_wall = distance_to_walls(system, &region, direction) / packing.spacing;
            // Of the last column, were it not to overhang.
            let clearance = 0.5 + to_wall;
            let overhang = columns - room;
            if columns < 2.0 || clearance - overhang >= MIN_WALL_DISTANCE {
                continue;
            }
            lattice.size[axis] = columns * packing.spacing;
            if room / columns >= packing.min_squeeze {
                lattice.scale[axis] = room / columns;
            } else if clearance - 0.5 * overhang < MIN_WALL_DISTANCE + LATTICE_JITTER {
                lattice.size[axis] -= packing.spacing;
            }
        }
        lattice.scale[rising_axis] = 1.0 / lattice.scale.element_product();
        lattice.size[rising_axis] /= lattice.scale[rising_axis];
        lattice
    }

    /// The box round the centres of its first `count` points, in the emitter's axes.
    fn filled(&self, count: u32, packing: Packing, is_flat: bool) -> Region {
        let mut cells = (self.size / packing.spacing + 0.5).floor().max(DVec3::ONE);
        let rising_axis = if is_flat { 2 } else { 1 };
        cells.y = 1.0;
        cells[rising_axis] = 1.0;
        cells[rising_axis] = (f64::from(count) / cells.element_product()).ceil();
        let cell = packing.spacing * DVec3::new(1.0, packing.lattice_stretch, 1.0);
        Region {
            centre: self.rotation * (0.5 * (cells * cell - self.size) * self.scale),
            size: (cells - 1.0) * cell * self.scale,
            axes: DMat3::from_quat(self.rotation),
        }
    }
}

/// The gap between a region and the nearer wall along a direction, either way.
/// Any collider is taken to stand right beside it.
fn distance_to_walls(system: SystemView, region: &Region, direction: DVec3) -> f64 {
    if system.colliders().next().is_some() {
        return 0.0;
    }
    let Some((min, max)) = system.scene.extent() else {
        return f64::INFINITY;
    };
    let (low, high) = region.corners();
    (low - min).min(max - high)[direction.abs().max_position()].max(0.0)
}

/// Whether every particle is sure to find room where it is first put, for ever. That holds for one
/// lasting block within the bounds, and then the kernels need no code for admission.
pub fn always_has_room(system: SystemView, packing: Packing, load: &Load) -> bool {
    let [block] = &system.emitters[..] else {
        return false;
    };
    let is_lasting_block =
        EmitterKind::of(block) == EmitterKind::Block && emitters::is_lasting(block);
    if !is_lasting_block || system.colliders().next().is_some() {
        return false;
    }
    let Some((min, max)) = system.scene.extent() else {
        return true;
    };
    let is_flat = system.is_flat();
    let placed = Region::of_emitter(block, None);
    let lattice = Lattice::of_block(system, block, None, packing, load);
    let filled = lattice.filled(system.count(), packing, is_flat);
    let (low, high) = Region {
        centre: placed.centre + placed.axes * filled.centre,
        size: filled.size,
        axes: placed.axes * filled.axes,
    }
    .corners();
    let margin = match BoundsKind::of(&system.scene.bounds) {
        BoundsKind::Wrap => 0.5 * packing.spacing,
        _ => MIN_WALL_DISTANCE * packing.spacing,
    };
    let fits = |axis: usize| low[axis] >= min[axis] + margin && high[axis] <= max[axis] - margin;
    fits(0) && fits(2) && (is_flat || fits(1))
}

/// How an emitter that is not a block finds room.
#[derive(Default)]
pub struct Crowding {
    /// How far outside its shape it may go.
    pub spill: f64,
    pub is_crowded: bool,
}

impl Crowding {
    pub fn of(
        block: &Block,
        time: f64,
        slots: u32,
        spacing: f64,
        load: &Load,
        is_flat: bool,
    ) -> Self {
        let value = |key| block.get_at(key, Some(time));
        let mode = block.get(Emitter::MODE);
        let at_once = match mode {
            EmitterMode::Burst => value(Emitter::BURST) * f64::from(slots),
            _ => f64::from(slots),
        };
        // In spacings, the radius of a ball or a disc that holds them all at random.
        let room = at_once / RANDOM_FILL;
        let mut spill = if is_flat {
            (room / PI).sqrt()
        } else {
            (0.75 * room / PI).cbrt()
        };
        if mode == EmitterMode::Rate {
            // Those that leave make room, so it needs only the width of the stream.
            let launch = block.get_at(Emitter::VELOCITY, Some(time)).length();
            let speed = (value(Emitter::SPEED).abs() + launch).max(0.25 * load.speed);
            let cross_section = value(Emitter::RATE) * spacing / (speed * RANDOM_FILL);
            spill = spill.min(if is_flat {
                cross_section
            } else {
                (2.0 * cross_section / PI).sqrt()
            });
        }

        let region = Region::of_emitter(block, Some(time));
        let mut sites = region.size / spacing + 1.0;
        if is_flat {
            sites[region.alignment(DVec3::Y).max_position()] = 1.0;
        }
        let filled_part = match EmitterKind::of(block) {
            EmitterKind::Box | EmitterKind::Point => 1.0,
            _ => 0.5,
        };
        let is_all_at_once = matches!(mode, EmitterMode::Steady | EmitterMode::Burst);
        let capacity = RANDOM_FILL * filled_part * sites.element_product();
        Self {
            spill: spacing * spill.max(MIN_SPILL),
            is_crowded: is_all_at_once && at_once > capacity.max(1.0),
        }
    }
}
