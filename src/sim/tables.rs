//! Evaluates a system's parameters for a run of steps, as the tables of `shaders/sim/tables.wgsl`.
//!
//! A table holds each element once, unless it is animated: then it has a copy for each step. A
//! batch whose rows do not fit in the buffer takes several runs, so nothing here limits its length.

mod emitter;
mod layout;
mod structs;

use std::ops::Range;

use glam::DVec3;

pub use self::layout::{TableLayout, eases_colliders, mask_of};
pub use self::structs::check_layouts;
use self::structs::{PointerParams, Step, SystemParams};
use super::carrier::Ride;
use super::clock::{Substep, SystemClock};
use super::colliders::mesh::Meshes;
use super::easing::Eased;
use super::emitters::{self, BirthWindow, Share};
use super::forces::ForceStack;
use super::load::Load;
use super::morph::{MorphShape, MorphStep, Turns};
use super::motion::Motion;
use super::parameter_buffer::ParameterUpload;
use super::pointer::Pointer;
use super::properties::Properties;
use super::whitewater;
use crate::scene::params::{self, Bounds};
use crate::scene::{Block, SystemView};
use crate::shader_params::{Collider, relative_to};

/// Custom forces see time wrapped at a whole number of turns, so that it stays fine-grained in f32.
const TIME_PERIOD: f64 = 1024.0 * std::f64::consts::TAU;
/// How near a particle's centre may come to a wall, in spacings. Soft walls act well before that.
const WALL_MARGIN: f64 = 0.15;
/// Of a box collider, as a part of how far it reaches from the origin.
const MIN_THICKNESS: f64 = 2e-5;

/// Everything that a system's tables are worked out from, besides its clock.
pub struct Tables<'a> {
    pub system: SystemView<'a>,
    pub forces: ForceStack<'a>,
    pub layout: TableLayout,
    pub shares: Vec<Share>,
    /// Positions on the GPU are relative to this.
    pub origin: DVec3,
    pub properties: &'a Properties,
    pub load: &'a Load,
    /// For each emitter, its points in `shape_points`.
    pub point_ranges: &'a [Range<u32>],
    /// One for each morph. Rigid bodies feel no morph, so their tables have none.
    pub morph_shapes: &'a [MorphShape],
    pub meshes: &'a Meshes,
    /// `None` without a window.
    pointer: Option<Pointer>,
    pub ride: Option<Ride>,
}

impl<'a> Tables<'a> {
    pub fn new(
        system: SystemView<'a>,
        properties: &'a Properties,
        load: &'a Load,
        point_ranges: &'a [Range<u32>],
        meshes: &'a Meshes,
        origin: DVec3,
        pointer: Option<Pointer>,
    ) -> Self {
        let forces = ForceStack::new(system);
        let eases_colliders = eases_colliders(properties, pointer.is_some());
        Self {
            system,
            layout: TableLayout::new(system, &forces, eases_colliders),
            forces,
            shares: emitters::shares(&system),
            origin,
            properties,
            load,
            point_ranges,
            morph_shapes: &[],
            meshes,
            pointer,
            ride: Ride::of(system),
        }
    }

    pub fn with_morph_shapes(self, morph_shapes: &'a [MorphShape]) -> Self {
        Self {
            morph_shapes,
            ..self
        }
    }

    /// Adds the tables of a run of steps to an upload, and moves the clock through those steps.
    /// `resumes` says that an earlier run of the batch has left the state in the back slot.
    pub fn fill(
        &self,
        upload: &mut ParameterUpload,
        clock: &mut SystemClock,
        run: &[Substep],
        resumes: bool,
    ) {
        let dt = run[0].dt;
        let times: Vec<_> = run.iter().map(|step| step.middle()).collect();
        let mut steps = Vec::new();
        let mut birth_windows = Vec::new();
        let mut eased: Vec<Vec<_>> = Vec::new();
        clock.suit_tick_to(dt);
        let tick = clock.tick;
        for step in run {
            steps.push(self.step(clock, *step));
            if self.layout.has_birth_windows {
                self.add_birth_windows(&mut birth_windows, clock, *step);
            }
            let easings = clock.easings.iter_mut();
            eased.push(
                easings
                    .map(|easing| easing.advance(dt, self.load))
                    .collect(),
            );
        }
        let colliders: Vec<_> = self.system.colliders().collect();
        // In a window every collider has rows, and most of them stand still.
        let at_rest = |block: &&Block| {
            let is_still = !block.is_animated();
            is_still.then(|| self.collider(block, run[0], Eased::default()))
        };
        let at_rest: Vec<_> = colliders.iter().map(at_rest).collect();
        let collider = |index: usize, row: usize| {
            let eased = eased[row].get(index).copied().unwrap_or_default();
            match at_rest[index] {
                Some(collider) if eased == Eased::default() => collider,
                _ => self.collider(colliders[index], run[row], eased),
            }
        };
        let emitter = |index, row: usize| self.emitter(index, run[row], tick);
        let lengths = self.layout.lengths;
        let mut params = bytemuck::bytes_of(&self.system_params(run, resumes, tick)).to_vec();
        append(
            &mut params,
            &self.layout.emitters.fill(run.len(), emitter),
            lengths.emitters,
        );
        append(
            &mut params,
            &self.layout.colliders.fill(run.len(), collider),
            lengths.colliders,
        );
        append(
            &mut params,
            &self.forces.table(self.origin, &times),
            lengths.force_values,
        );
        append(&mut params, &birth_windows, lengths.birth_windows);
        append(&mut params, &self.morphs(run), lengths.morphs);
        // The rows that this run does not use need no upload.
        append(&mut params, &steps, steps.len());
        upload.add("params", &params);
    }

    fn morphs(&self, run: &[Substep]) -> Vec<MorphStep> {
        if !self.layout.has_morphs {
            return Vec::new();
        }
        let turns = Turns::of(self.system);
        run.iter().map(|step| self.morph(&turns, *step)).collect()
    }

    fn system_params(&self, run: &[Substep], resumes: bool, tick: f64) -> SystemParams {
        let dt = run[0].dt;
        let bounds = &self.system.scene.bounds;
        let packing = self.properties.packing;
        let pointer = self.pointer.unwrap_or_default();
        let tail_slots: u32 = self.shares.iter().map(|share| share.tail_slots).sum();
        let coupling = self.properties.body_coupling;
        let layer = packing.filter(|_| self.system.scene.is_flat());
        SystemParams {
            origin: self.origin.as_vec3(),
            dt: dt as f32,
            bounds_min: relative_to(self.origin, bounds.get(Bounds::MIN)),
            seed: self.system.seed(),
            bounds_max: relative_to(self.origin, bounds.get(Bounds::MAX)),
            count: self.system.count(),
            row_count: run.len() as u32,
            resumes: resumes.into(),
            wall_margin: packing.map_or(0.0, |packing| WALL_MARGIN * packing.spacing) as f32,
            contact_distance: packing.map_or(0.0, |packing| packing.contact_distance) as f32,
            lattice_stretch: packing.map_or(1.0, |packing| packing.lattice_stretch) as f32,
            tick: tick as f32,
            pattern_length: self.system.count() - tail_slots,
            reference_mass: self.load.masses.reference() as f32,
            coupling_mass: coupling.map_or(0.0, |own| self.load.masses.in_kilograms(own)) as f32,
            impulse_unit: self.load.impulse_unit() as f32,
            body_depth: layer.map_or(1.0, |packing| packing.spacing) as f32,
            system: self.system.index as u32,
            pointer: PointerParams {
                position: relative_to(self.origin, pointer.position),
                radius: pointer.radius.max(1e-9) as f32,
                axis: pointer.axis.as_vec3(),
                pull: pointer.pull as f32,
                swirl: pointer.swirl as f32,
                // More than this would overshoot in one step.
                damping: pointer.damping.min(0.5 / dt) as f32,
                hovers: pointer.hovers.into(),
                _padding: 0,
                velocity: pointer.velocity.as_vec3(),
                _end_padding: 0,
            },
            ride: match self.ride {
                Some(ride) => ride.params(
                    self.system,
                    self.origin,
                    whitewater::Sampling::of(&ride, self.load, dt),
                ),
                None => bytemuck::Zeroable::zeroed(),
            },
        }
    }

    fn step(&self, clock: &mut SystemClock, step: Substep) -> Step {
        let time = step.middle();
        let is_active = |block: &Block| block.span.contains(time);
        let count = self.system.count();
        let sprayed = self.pointer.unwrap_or_default().spray * f64::from(count) * step.dt;
        let spray = clock.spray.advance(sprayed, 1.0, count);
        let bounds = &self.system.scene.bounds;
        let number = clock.step as u32;
        clock.advance(step.dt);
        Step {
            number,
            next_number: clock.step as u32,
            // A cleared record has the stamp 0.
            event_stamp: (step.world_step % u64::from(u32::MAX)) as u32 + 1,
            time: time.rem_euclid(TIME_PERIOD) as f32,
            active_forces: mask_of(self.system.forces(), is_active),
            active_colliders: mask_of(self.system.colliders(), is_active),
            spray_first: spray.first,
            spray_count: spray.count,
            wall_restitution: bounds.get_at(Bounds::RESTITUTION, Some(time)) as f32,
            wall_friction: bounds.get_at(Bounds::FRICTION, Some(time)) as f32,
            is_first: step.is_first.into(),
            body_lead: step.body_lead as f32,
        }
    }

    fn add_birth_windows(
        &self,
        windows: &mut Vec<BirthWindow>,
        clock: &mut SystemClock,
        step: Substep,
    ) {
        let is_first = step.is_first && clock.has_released_nothing();
        for (index, emitter) in self.system.emitters.iter().enumerate() {
            let slots = self.shares[index].slots;
            windows.push(emitters::birth_window(
                emitter,
                slots,
                &mut clock.emitters[index],
                step,
                is_first,
            ));
        }
    }

    fn body_number(&self, block: &Block) -> u32 {
        let number = block
            .is_body()
            .then(|| self.system.scene.body_number(block));
        number.flatten().unwrap_or(0) as u32
    }

    fn collider(&self, block: &Block, step: Substep, eased: Eased) -> Collider {
        let mut collider = params::Collider::at(block, step.middle());
        let motion = Motion::of(
            block,
            params::Collider::POSITION,
            params::Collider::ROTATION,
            step,
        );
        let position = relative_to(self.origin, motion.position + eased.offset);
        // A plate that is thinner than the rounding of positions would have no inside to keep out of.
        let reach = f64::from(position.abs().max_element()) + collider.size.max_element();
        collider.size = collider.size.max(DVec3::splat(MIN_THICKNESS * reach));
        Collider {
            position,
            rotation: motion.rotation.as_quat().into(),
            velocity: (motion.velocity + eased.velocity).as_vec3(),
            angular_velocity: motion.angular_velocity.as_vec3(),
            inset: eased.inset as f32,
            growth: eased.growth as f32,
            body: self.body_number(block),
            ..self
                .meshes
                .place(block, Collider::new(&collider, self.origin))
        }
    }
}

/// Appends a table as an array of `len` elements.
fn append<T: bytemuck::Pod>(bytes: &mut Vec<u8>, table: &[T], len: usize) {
    let end = bytes.len() + len * size_of::<T>();
    bytes.extend_from_slice(bytemuck::cast_slice(table));
    bytes.resize(end, 0);
}
