//! Evaluates a system's parameters for a run of steps, as the tables of `shaders/sim/tables.wgsl`.
//!
//! A table holds each element once, unless it is animated: then it has a copy for each step. A
//! batch whose rows do not fit in the buffer takes several runs, so nothing here limits its length.

use std::ops::Range;

use anyhow::Result;
use glam::{DVec3, UVec4, Vec3};

use super::carrier::{Ride, RideParams};
use super::clock::{Substep, SystemClock};
use super::colliders::mesh::Meshes;
use super::easing::Eased;
use super::emitters::{self, BirthWindow, Share};
use super::forces::ForceStack;
use super::load::Load;
use super::morph::{self, MorphShape, MorphStep, Turns};
use super::motion::Motion;
use super::parameter_buffer::ParameterUpload;
use super::pointer::Pointer;
use super::properties::Properties;
use super::whitewater;
use crate::gpu::{MAX_UNIFORM_BYTES, Module, shader_struct};
use crate::scene::params::{self, Bounds};
use crate::scene::{Block, SystemView};
use crate::shader_params::{Collider, Emitter, relative_to};

/// The most steps in one run, however short their rows.
const MAX_ROWS: usize = 128;
/// Custom forces see time wrapped at a whole number of turns, so that it stays fine-grained in f32.
const TIME_PERIOD: f64 = 1024.0 * std::f64::consts::TAU;
/// How near a particle's centre may come to a wall, in spacings. Soft walls act well before that.
const WALL_MARGIN: f64 = 0.15;
/// Of a box collider, as a part of how far it reaches from the origin.
const MIN_THICKNESS: f64 = 2e-5;

shader_struct! {
    struct PointerParams {
        position: Vec3,
        radius: f32,
        axis: Vec3,
        pull: f32,
        swirl: f32,
        damping: f32,
        hovers: u32,
        _padding: u32,
        velocity: Vec3,
        _end_padding: u32,
    }
}

shader_struct! {
    /// The start of `Params`, before its tables.
    struct SystemParams {
        origin: Vec3,
        dt: f32,
        bounds_min: Vec3,
        seed: u32,
        bounds_max: Vec3,
        count: u32,
        row_count: u32,
        resumes: u32,
        wall_margin: f32,
        contact_distance: f32,
        lattice_stretch: f32,
        tick: f32,
        pattern_length: u32,
        reference_mass: f32,
        coupling_mass: f32,
        impulse_unit: f32,
        body_depth: f32,
        system: u32,
        pointer: PointerParams,
        ride: RideParams,
    }
}

shader_struct! {
    struct Step {
        number: u32,
        next_number: u32,
        event_stamp: u32,
        time: f32,
        active_forces: u32,
        active_colliders: u32,
        spray_first: u32,
        spray_count: u32,
        wall_restitution: f32,
        wall_friction: f32,
        is_first: u32,
        body_lead: f32,
    }
}

/// Checks each struct against its twin in a solver's module.
pub fn check_layouts(module: &Module) -> Result<()> {
    module.check::<PointerParams>("Pointer")?;
    module.check::<RideParams>("Ride")?;
    module.check_start::<SystemParams>("Params")?;
    module.check::<Step>("Step")?;
    module.check::<BirthWindow>("BirthWindow")?;
    module.check::<MorphStep>("MorphStep")?;
    module.check::<Emitter>("Emitter")?;
    module.check::<Collider>("Collider")
}

/// A bit for each block of which something holds.
pub fn mask_of<'a>(
    blocks: impl IntoIterator<Item = &'a Block>,
    holds: impl Fn(&Block) -> bool,
) -> u32 {
    let bits = blocks
        .into_iter()
        .enumerate()
        .map(|(index, block)| u32::from(holds(block)) << index);
    bits.sum()
}

/// How many elements a table has, and which of them change from step to step.
#[derive(Clone, Copy)]
pub struct TableShape {
    pub count: usize,
    /// A bit for each animated element.
    pub animated: u32,
}

impl TableShape {
    fn of<'a>(blocks: impl Iterator<Item = &'a Block> + Clone) -> Self {
        Self {
            count: blocks.clone().count(),
            animated: mask_of(blocks, Block::is_animated),
        }
    }

    fn row_len(self) -> usize {
        self.animated.count_ones() as usize
    }

    fn len(self, rows: usize) -> usize {
        self.count - self.row_len() + rows * self.row_len()
    }

    /// `element` gives the element of an index in a row.
    pub fn fill<T>(self, rows: usize, element: impl Fn(usize, usize) -> T) -> Vec<T> {
        let is_animated = |index: &usize| self.animated & (1 << index) != 0;
        let (animated, still): (Vec<_>, Vec<_>) = (0..self.count).partition(is_animated);
        let mut table: Vec<_> = still.into_iter().map(|index| element(index, 0)).collect();
        for row in 0..rows {
            table.extend(animated.iter().map(|index| element(*index, row)));
        }
        table
    }
}

/// The lengths of the shader's arrays. None is 0, which WGSL does not allow.
#[derive(Clone, Copy)]
pub struct TableLengths {
    pub emitters: usize,
    pub colliders: usize,
    pub model: usize,
    pub force_values: usize,
    pub birth_windows: usize,
    pub morphs: usize,
    /// The most steps in one run.
    pub steps: usize,
}

impl TableLengths {
    /// The size of `Params`. The model's table is a uniform of its own.
    fn bytes(self) -> usize {
        size_of::<SystemParams>()
            + self.emitters * size_of::<Emitter>()
            + self.colliders * size_of::<Collider>()
            + self.force_values * size_of::<UVec4>()
            + self.birth_windows * size_of::<BirthWindow>()
            + self.morphs * size_of::<MorphStep>()
            + self.steps * size_of::<Step>()
    }
}

/// The shapes of a system's tables, which its kernels are compiled for.
#[derive(Clone, Copy)]
pub struct TableLayout {
    pub emitters: TableShape,
    pub colliders: TableShape,
    pub model: TableShape,
    pub has_birth_windows: bool,
    pub has_morphs: bool,
    pub lengths: TableLengths,
}

impl TableLayout {
    /// With `eases_colliders`, every collider has rows, since an edit may set it moving.
    pub fn new(system: SystemView, forces: &ForceStack, eases_colliders: bool) -> Self {
        let emitters = TableShape::of(system.emitters.iter());
        let mut colliders = TableShape::of(system.colliders());
        if eases_colliders {
            colliders.animated = mask_of(system.colliders(), |_| true);
        }
        let model = TableShape::of(std::iter::once(&system.model));
        let has_birth_windows = !system.emitters.iter().all(emitters::is_always_steady);
        let has_morphs = system.forces().any(morph::is_morph);
        let lengths_for = |rows: usize| TableLengths {
            emitters: emitters.len(rows),
            colliders: colliders.len(rows).max(1),
            model: model.len(rows),
            force_values: forces.table_len(rows).max(1),
            birth_windows: if has_birth_windows {
                rows * emitters.count
            } else {
                1
            },
            morphs: if has_morphs { rows } else { 1 },
            steps: rows,
        };
        let mut longest_first = (1..=MAX_ROWS).rev().map(lengths_for);
        let lengths = longest_first.find(|lengths| lengths.bytes() <= MAX_UNIFORM_BYTES);
        let lengths = lengths.expect("a scene's limits keep one step within the buffer");
        Self {
            emitters,
            colliders,
            model,
            has_birth_windows,
            has_morphs,
            lengths,
        }
    }
}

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

/// Whether a system's colliders follow edits gradually. See [`super::easing`].
pub fn eases_colliders(properties: &Properties, has_pointer: bool) -> bool {
    has_pointer || properties.packing.is_some()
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
