//! Reads back the times that a limit of a method has changed the physics of a running system.
//! The kernels count them, in `shaders/sim/limits.wgsl`.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};

use super::world::World;
use crate::gpu::{Buffer, Download, Op, Purpose};

const PASS: &str = "read limits";
/// The shader has these two numbers as well.
const SAMPLE_INTERVAL: f64 = 16.0;
const ROUNDING_SAMPLE: u32 = 1024;
/// Passing events are judged over a second, or over this many steps if they take longer.
pub const MIN_JUDGED_STEPS: u64 = 60;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct LimitCounts {
    non_finite: u32,
    speed_capped: u32,
    crushed: u32,
    close_encounters: u32,
    without_room: u32,
    overlapping: u32,
    too_stiff: u32,
    rounded: u32,
    off_grid: u32,
    failed_forces: [u32; 32],
    non_finite_bodies: u32,
    too_many_contacts: u32,
    squeezed_air: u32,
}

/// What one system has met. All but the first two are parts of its particles.
#[derive(Clone, Copy, Default)]
pub struct LimitsMet {
    pub non_finite: u32,
    /// For each of the system's forces, the particles that it made non-finite.
    pub failed_forces: [u32; 32],
    pub without_room: f64,
    pub overlapping: f64,
    /// In the worst second, so that a violent moment is not lost in a long run, and steady spray
    /// does not add up to one.
    pub speed_capped: f64,
    pub close_encounters: f64,
    /// In the mean step of the worst reading.
    pub crushed: f64,
    pub too_stiff: f64,
    pub rounded: f64,
    pub off_grid: f64,
    /// The rigid bodies count with the first system.
    pub has_non_finite_body: bool,
    pub has_too_many_contacts: bool,
    pub has_squeezed_air: bool,
}

struct SystemReading {
    download: Download<LimitCounts>,
    particles: u32,
    substeps: u32,
}

/// Counts on their way back from the GPU.
pub struct LimitReading {
    systems: Vec<SystemReading>,
    /// The world's steps that they cover, and their length.
    steps: u64,
    dt: f64,
}

impl LimitReading {
    pub fn is_ready(&self) -> Result<bool> {
        let last = self.systems.last();
        last.map_or(Ok(true), |system| system.download.is_ready())
    }
}

/// One or more readings together, with an entry for each system.
#[derive(Default)]
pub struct LimitTally(pub Vec<LimitsMet>);

impl LimitTally {
    pub fn of(reading: &LimitReading) -> Result<Self> {
        let mut tally = Self::default();
        tally.add(reading)?;
        Ok(tally)
    }

    /// It waits for the steps that were submitted before the reading.
    pub fn add(&mut self, reading: &LimitReading) -> Result<()> {
        let steps = reading.steps as f64;
        let seconds = (steps * reading.dt).min(steps / MIN_JUDGED_STEPS as f64);
        self.0.resize(reading.systems.len(), LimitsMet::default());
        for (met, system) in self.0.iter_mut().zip(&reading.systems) {
            let counts = system.download.wait()?[0];
            met.non_finite = met.non_finite.saturating_add(counts.non_finite);
            for (total, new) in met.failed_forces.iter_mut().zip(counts.failed_forces) {
                *total = total.saturating_add(new);
            }
            met.has_non_finite_body |= counts.non_finite_bodies > 0;
            met.has_too_many_contacts |= counts.too_many_contacts > 0;
            met.has_squeezed_air |= counts.squeezed_air > 0;
            let part = |count: u32| f64::from(count) / f64::from(system.particles);
            met.without_room += part(counts.without_room);
            met.overlapping += part(counts.overlapping);

            let a_second = |count: u32| part(count) / seconds.max(1.0);
            met.speed_capped = met.speed_capped.max(a_second(counts.speed_capped));
            met.close_encounters = met.close_encounters.max(a_second(counts.close_encounters));

            let samples = (steps * f64::from(system.substeps) / SAMPLE_INTERVAL).max(1.0);
            met.crushed = met.crushed.max(part(counts.crushed) / samples);
            met.too_stiff = met.too_stiff.max(part(counts.too_stiff) / samples);
            met.off_grid = met.off_grid.max(part(counts.off_grid) / samples);
            let watched = f64::from(system.particles.min(ROUNDING_SAMPLE));
            met.rounded = met
                .rounded
                .max(f64::from(counts.rounded) / watched / samples);
        }
        Ok(())
    }
}

impl World {
    pub fn steps_since_limits_cleared(&self) -> u64 {
        self.clock.step.saturating_sub(self.limits_counted_from)
    }

    /// Starts to read what has been counted since the last reading that `clears`, or since the start.
    pub fn read_limits(&mut self, clears: bool) -> Result<LimitReading> {
        let mut ops = Vec::new();
        let mut copies = Vec::new();
        for system in &self.systems {
            let counts = &system.state.outputs.limit_counts;
            let copy = Buffer::new(&self.gpu, "limit counts", Purpose::Other, 1)?;
            ops.push(Op::copy(PASS, counts, &copy));
            ops.extend(clears.then(|| Op::fill(PASS, counts, 0)));
            copies.push(copy);
        }
        let ticket = self.submit(&ops)?;
        let mut systems = Vec::new();
        for (system, copy) in self.systems.iter().zip(&copies) {
            systems.push(SystemReading {
                download: self.gpu.download(self.queue, copy, 0..1, ticket)?,
                particles: system.state.slots[0].count(),
                substeps: system.state.substeps,
            });
        }
        let reading = LimitReading {
            systems,
            steps: self.steps_since_limits_cleared(),
            dt: self.clock.dt,
        };
        if clears {
            self.limits_counted_from = self.clock.step;
        }
        Ok(reading)
    }
}
