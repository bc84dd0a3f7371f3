//! Sums over the particles of all systems, reduced on the GPU and read back without a stall.

use std::sync::Arc;

use anyhow::Result;
use glam::{DVec3, DVec4, Vec4};

use super::emitters;
use super::load::Load;
use super::state::Storage;
use super::world::{Shown, World};
use crate::gpu::{
    Buffer, Download, Gpu, Kernel, Module, Op, Purpose, QueueId, Resource, bindings, shader_struct,
};
use crate::particle::Uint4;

const PASS: &str = "reduce statistics";
/// Each leaves one set of partial sums, which the host adds in f64.
const MAX_GROUPS: u32 = 512;
const PARTICLES_PER_GROUP: u32 = 4096;
const VECTORS_PER_GROUP: usize = 3;
const BINS: usize = 256;

shader_struct! {
    struct ReductionConstants {
        emitter_masses: [f32; 16],
        first_id: u32,
        count: u32,
        has_ids: u32,
        has_masses: u32,
        is_compact: u32,
        groups: u32,
        inverse_mass_unit: f32,
        inverse_length_unit: f32,
    }
}

bindings! {
    struct ReductionBuffers<'a> {
        positions: &'a Buffer<Uint4>,
        velocities: &'a Buffer<Uint4>,
        ids: Resource,
        masses: &'a Buffer<Uint4>,
        bins: &'a Buffer<u32>,
        sums: &'a Buffer<Vec4>,
    }
}

#[derive(Clone, Debug, Default)]
pub struct Statistics {
    pub time: f64,
    pub alive: u64,
    /// Particles by speed. [`Self::bin_floor`] gives each bin's lowest.
    pub speeds: Vec<u32>,
    pub kinetic_energy: f64,
    pub momentum: DVec3,
    pub centre_of_mass: DVec3,
    /// The root mean square distance from the centre of mass, by mass.
    pub spread: f64,
}

impl Statistics {
    /// Bins follow the bits of the squared speed: eight to each doubling of the speed,
    /// from 2⁻¹⁶ up.
    pub fn bin_floor(bin: usize) -> f64 {
        f64::from(f32::from_bits((bin as u32 + (127 - 32) * 4) << 21)).sqrt()
    }
}

/// In which all the systems are summed, so that the sums stay within f32.
#[derive(Clone, Copy)]
struct Units {
    mass: f64,
    length: f64,
}

impl Units {
    fn of(world: &World) -> Self {
        let loads = world.systems.iter().map(|system| &system.state.load);
        Self {
            mass: loads.clone().map(Load::mass_unit).fold(0.0, f64::max),
            length: loads.map(Load::length_unit).fold(0.0, f64::max),
        }
    }
}

struct InFlight {
    time: f64,
    units: Units,
    origin: DVec3,
    bins: Download<u32>,
    sums: Download<Vec4>,
}

pub struct Reduction {
    gpu: Arc<Gpu>,
    kernel: Kernel<ReductionConstants>,
    bins: Buffer<u32>,
    sums: Buffer<Vec4>,
    in_flight: Option<InFlight>,
}

impl Reduction {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            kernel: Module::new(gpu, 256, "#include sim/statistics")?
                .kernel("reduce_statistics")?,
            bins: Buffer::new(gpu, "speed bins", Purpose::Other, BINS)?,
            sums: Buffer::new(
                gpu,
                "partial sums",
                Purpose::Other,
                MAX_GROUPS as usize * VECTORS_PER_GROUP,
            )?,
            in_flight: None,
        })
    }

    /// Starts to reduce a state on the graphics queue, unless a reduction is under way.
    pub fn begin(&mut self, world: &mut World, shown: &Shown) -> Result<()> {
        if self.in_flight.is_some() {
            return Ok(());
        }
        let mut ops = vec![
            Op::fill(PASS, &self.bins, 0),
            Op::fill(PASS, &self.sums, 0).independent(true),
        ];
        for index in 0..shown.systems.len() {
            self.reduce_system(&mut ops, world, shown, index);
        }
        let ticket = self.gpu.submit(QueueId::Graphics, &ops, &[shown.written])?;
        world.read_submitted(shown, ticket);
        self.in_flight = Some(InFlight {
            time: shown.time,
            units: Units::of(world),
            origin: world.origin(),
            bins: self
                .gpu
                .download(QueueId::Graphics, &self.bins, 0..BINS, ticket)?,
            sums: self
                .gpu
                .download(QueueId::Graphics, &self.sums, 0..self.sums.len(), ticket)?,
        });
        Ok(())
    }

    fn reduce_system(&self, ops: &mut Vec<Op>, world: &World, shown: &Shown, index: usize) {
        let slot = &shown.systems[index].slot;
        let state = &world.systems[index].state;
        let units = Units::of(world);
        let mut emitter_masses = [0.0; 16];
        for (mass, share) in emitter_masses
            .iter_mut()
            .zip(emitters::shares(&world.scene.systems[index]))
        {
            *mass = share.particle_mass;
        }
        for chunk in &slot.chunks {
            let buffers = ReductionBuffers {
                positions: &chunk.positions,
                velocities: &chunk.velocities,
                ids: chunk.ids_or_stand_in(),
                masses: &state.files.buffers.masses,
                bins: &self.bins,
                sums: &self.sums,
            };
            let constants = ReductionConstants {
                emitter_masses,
                first_id: chunk.first_id,
                count: chunk.len(),
                has_ids: chunk.ids.is_some().into(),
                has_masses: state.start.has_masses().into(),
                is_compact: (slot.storage == Storage::Compact).into(),
                groups: chunk.len().div_ceil(PARTICLES_PER_GROUP).min(MAX_GROUPS),
                inverse_mass_unit: units.mass.recip() as f32,
                inverse_length_unit: units.length.recip() as f32,
            };
            let op = self
                .kernel
                .bind(&[&buffers])
                .over_groups(constants.groups, &constants);
            ops.push(
                op.named(PASS)
                    .moving(slot.storage.bytes() * u64::from(chunk.len())),
            );
        }
    }

    /// The result, if it has come back or if `wait` is set.
    pub fn take(&mut self, wait: bool) -> Result<Option<Statistics>> {
        let is_due = match &self.in_flight {
            Some(in_flight) => wait || in_flight.sums.is_ready()?,
            None => false,
        };
        let Some(in_flight) = self.in_flight.take_if(|_| is_due) else {
            return Ok(None);
        };
        let speeds = in_flight.bins.wait()?.to_vec();
        // Momentum with kinetic energy, the first moment of mass with the mass,
        // and the second moment.
        let mut totals = [DVec4::ZERO; VECTORS_PER_GROUP];
        for group in in_flight.sums.wait()?.chunks(VECTORS_PER_GROUP) {
            for (total, sum) in totals.iter_mut().zip(group) {
                *total += sum.as_dvec4();
            }
        }
        let [motion, first_moment, second_moment] = totals;
        let units = in_flight.units;
        let mass = first_moment.w.max(f64::MIN_POSITIVE);
        let centre = first_moment.truncate() / mass;
        let variance = second_moment.x / mass - centre.length_squared();
        Ok(Some(Statistics {
            time: in_flight.time,
            alive: speeds.iter().copied().map(u64::from).sum(),
            speeds,
            kinetic_energy: motion.w * units.mass,
            momentum: motion.truncate() * units.mass,
            centre_of_mass: centre * units.length + in_flight.origin,
            spread: variance.max(0.0).sqrt() * units.length,
        }))
    }
}
