//! One emitter as the kernels see it in one step.

use glam::DVec3;

use super::Tables;
use crate::scene::is_event_driven;
use crate::scene::params::{self, EmitterKind};
use crate::shader_params::{Emitter, relative_to};
use crate::sim::clock::Substep;
use crate::sim::motion::Motion;
use crate::sim::placement::{Crowding, Lattice};

impl Tables<'_> {
    /// `tick` is the time in which ages are counted.
    pub(super) fn emitter(&self, index: usize, step: Substep, tick: f64) -> Emitter {
        let block = &self.system.emitters[index];
        let time = step.middle();
        let emitter = params::Emitter::at(block, time);
        let share = self.shares[index];
        let is_flat = self.system.is_flat();
        let points = self.point_ranges.get(index).cloned().unwrap_or_default();
        let total_mass = f64::from(share.particle_mass) * f64::from(share.slots);
        let packing = self.properties.packing;
        let spacing = match packing {
            Some(packing) => packing.spacing,
            None => even_spacing(emitter.size, share.slots, is_flat),
        };
        let crowding = match packing {
            Some(_) if emitter.kind != EmitterKind::Block => {
                Crowding::of(block, time, share.slots, spacing, self.load, is_flat)
            }
            _ => Crowding::default(),
        };
        let lattice = match packing.filter(|_| emitter.kind == EmitterKind::Block) {
            Some(packing) => Lattice::of_block(self.system, block, Some(time), packing, self.load),
            None => Lattice::of(&emitter, None, is_flat),
        };
        // The position of an emitter that follows events is an offset from each.
        let origin = if is_event_driven(block) {
            DVec3::ZERO
        } else {
            self.origin
        };
        let motion = Motion::of(
            block,
            params::Emitter::POSITION,
            params::Emitter::ROTATION,
            step,
        );
        Emitter {
            position: relative_to(origin, motion.position),
            rotation: motion.rotation.as_quat().into(),
            path_velocity: motion.velocity.as_vec3(),
            path_spin: motion.angular_velocity.as_vec3(),
            number: index as u32,
            portion: share.portion,
            slots: share.slots,
            tail_slots: share.tail_slots,
            life_steps: (emitter.lifetime / tick) as f32,
            spacing: spacing as f32,
            size: lattice.size.as_vec3(),
            lattice_rotation: lattice.rotation.as_quat().into(),
            lattice_scale: lattice.scale.as_vec3(),
            spill: crowding.spill as f32,
            is_crowded: (crowding.is_crowded && !self.properties.is_loose()).into(),
            particle_mass: share.particle_mass,
            gravitational_parameter: (self.properties.gravitational_constant * total_mass) as f32,
            first_point: points.start,
            point_count: points.end - points.start,
            ..Emitter::new(&emitter, origin)
        }
    }
}

/// The spacing of a lattice of `count` points that fills a box.
fn even_spacing(size: DVec3, count: u32, is_flat: bool) -> f64 {
    let measure = if is_flat {
        size.x * size.z
    } else {
        size.element_product()
    };
    let dimensions = if is_flat { 2.0 } else { 3.0 };
    (measure / f64::from(count.max(1)))
        .powf(1.0 / dimensions)
        .max(1e-9)
}
