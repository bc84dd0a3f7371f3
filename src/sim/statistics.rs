//! Sums over all the particles, reduced on the GPU and read back without a stall.

use std::sync::Arc;

use anyhow::Result;
use glam::{DVec3, Vec4};

use super::{Shown, Simulation, Storage, state::FRONT};
use crate::gpu::{
    Bind, Buffer, Download, Gpu, Kernel, Module, Op, Purpose, QueueId, shader_struct,
};

/// Each leaves one partial sum, which the host adds in f64.
const MOST_GROUPS: u32 = 512;
const VECTORS_A_GROUP: usize = 3;
const BINS: usize = 256;

shader_struct! {
    struct SurveyConstants { emitter_masses: [Vec4; 4], base: u32, count: u32, has_ids: u32, has_masses: u32, is_compact: u32, groups: u32, _pad: [u32; 2] }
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
    /// Bins follow the bits of the squared speed: eight to each doubling of the speed, from 2⁻¹⁶ up.
    pub fn bin_floor(bin: usize) -> f64 {
        f64::from(f32::from_bits((bin as u32 + (127 - 32) * 4) << 21)).sqrt()
    }
}

pub struct Survey {
    gpu: Arc<Gpu>,
    kernel: Kernel<SurveyConstants>,
    bins: Buffer<u32>,
    sums: Buffer<Vec4>,
    returning: Option<(f64, DVec3, Download<u32>, Download<Vec4>)>,
}

impl Survey {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            kernel: Module::new(gpu, 256, "#include sim/survey")?.kernel("statistics")?,
            bins: Buffer::new(gpu, "speed bins", Purpose::Other, BINS)?,
            sums: Buffer::new(
                gpu,
                "partial sums",
                Purpose::Other,
                MOST_GROUPS as usize * VECTORS_A_GROUP,
            )?,
            returning: None,
        })
    }

    /// Starts a survey of a state on the graphics queue, unless one is under way.
    pub fn begin(&mut self, simulation: &mut Simulation, shown: &Shown) -> Result<()> {
        if self.returning.is_some() {
            return Ok(());
        }
        let (masses, own_masses) = simulation.weights();
        let mut constants: SurveyConstants = bytemuck::Zeroable::zeroed();
        bytemuck::cast_slice_mut(&mut constants.emitter_masses)[..masses.len()]
            .copy_from_slice(&masses);
        (constants.has_ids, constants.has_masses) =
            (shown.slot.ids.is_some().into(), own_masses.is_some().into());
        constants.is_compact = (shown.slot.storage == Storage::Compact).into();
        let mut ops = vec![
            Op::fill("statistics", &self.bins, 0),
            Op::fill("statistics", &self.sums, 0).independent(true),
        ];
        for (index, chunk) in shown.slot.chunks.iter().enumerate() {
            let masses = own_masses.map_or(&chunk.positions as &dyn Bind, |masses| masses);
            let bindings = [
                shown.slot.bindings(index, FRONT),
                [
                    ("bins", &self.bins),
                    ("sums", &self.sums),
                    ("masses", masses),
                ],
            ]
            .concat();
            let constants = SurveyConstants {
                base: chunk.base,
                count: chunk.len(),
                groups: chunk.len().div_ceil(4096).min(MOST_GROUPS),
                ..constants
            };
            ops.push(
                self.kernel
                    .over(
                        constants.groups * self.kernel.group(),
                        &constants,
                        &bindings,
                    )
                    .moving(shown.slot.storage.bytes() * u64::from(chunk.len())),
            );
        }
        let ticket = self.gpu.submit(QueueId::Graphics, &ops, &[shown.written])?;
        simulation.read_submitted(shown, ticket);
        let bins = self
            .gpu
            .download(QueueId::Graphics, &self.bins, 0..BINS, ticket)?;
        let sums = self
            .gpu
            .download(QueueId::Graphics, &self.sums, 0..self.sums.len(), ticket)?;
        self.returning = Some((shown.time, simulation.start().origin(), bins, sums));
        Ok(())
    }

    /// The result, if it has come back or if `wait` is set.
    pub fn take(&mut self, wait: bool) -> Result<Option<Statistics>> {
        if !wait
            && !self
                .returning
                .as_ref()
                .map_or(Ok(false), |(.., last)| last.is_ready())?
        {
            return Ok(None);
        }
        let Some((time, origin, bins, sums)) = self.returning.take() else {
            return Ok(None);
        };
        let (speeds, sums) = (bins.wait()?.to_vec(), sums.wait()?);
        let [motion, place, reach] = [0, 1, 2].map(|at| {
            sums.iter()
                .skip(at)
                .step_by(VECTORS_A_GROUP)
                .map(|sum| sum.as_dvec4())
                .sum::<glam::DVec4>()
        });
        let mass = place.w.max(f64::MIN_POSITIVE);
        let centre = place.truncate() / mass;
        Ok(Some(Statistics {
            time,
            alive: speeds.iter().map(|count| u64::from(*count)).sum(),
            speeds,
            kinetic_energy: motion.w,
            momentum: motion.truncate(),
            centre_of_mass: centre + origin,
            spread: (reach.x / mass - centre.length_squared()).max(0.0).sqrt(),
        }))
    }
}
