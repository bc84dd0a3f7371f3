//! Tells of the times that a limit of a method has changed the physics of a running system.
//! The kernels count them, in `shaders/sim/limits.wgsl`.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};

use super::rounded::short;
use super::warnings::about_system;
use super::world::World;
use crate::gpu::{Buffer, Download, Op, Purpose};
use crate::scene::SystemView;

const PASS: &str = "read limits";
const CRUSH_INTERVAL: f64 = 16.0;
/// Some spray meets the speed cap in any splash, and some pair meets closely in any cluster. These
/// are the parts of the particles from which the scene as a whole is changed.
const CAPPED_SHARE: f64 = 0.25;
const ENCOUNTER_SHARE: f64 = 0.05;
const NO_ROOM_SHARE: f64 = 0.002;
/// The part of the particles that is crushed in the mean step.
const CRUSHED_SHARE: f64 = 0.02;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct LimitCounts {
    pub non_finite: u32,
    pub speed_capped: u32,
    pub crushed: u32,
    pub close_encounters: u32,
    pub without_room: u32,
    _unused: [u32; 3],
    /// For each of the system's forces, the particles that it made non-finite.
    pub failed_forces: [u32; 32],
}

/// Something that a running system has met.
#[derive(Clone, Debug)]
pub struct LimitWarning {
    pub text: String,
    /// Whether particles are gone for good, so that it stays true.
    pub is_lasting: bool,
}

fn about_lost(system: SystemView, counts: &LimitCounts) -> String {
    let lost = counts.non_finite;
    let count = system.count();
    let how_many = match lost <= count {
        true => format!("{lost} of {count} particles"),
        false => format!("{lost} particles"),
    };
    let mut culprits = Vec::new();
    for (force, failures) in system.forces().zip(counts.failed_forces) {
        let mut all = system.scene.forces.iter();
        if failures > 0
            && let Some(index) = all.position(|other| std::ptr::eq(other, force))
        {
            culprits.push((
                format!("\"{}\"", force.title()),
                format!("force.{index}.code"),
            ));
        }
    }
    let (names, keys): (Vec<_>, Vec<_>) = culprits.into_iter().unzip();
    if names.is_empty() {
        format!(
            "{how_many} were lost, because their position or velocity was not finite; \
             weaken the forces or lower time.dt"
        )
    } else {
        format!(
            "{how_many} were lost, because the force {} was not finite for them; mend {}",
            names.join(" or "),
            keys.join(" and ")
        )
    }
}

/// `steps` is how many of the system's own steps, of `dt` seconds, the counts cover.
fn warnings_for(
    system: SystemView,
    counts: &LimitCounts,
    steps: f64,
    dt: f64,
) -> Vec<LimitWarning> {
    let exceeds = |events: f64, share: f64| events > share * f64::from(system.count());
    let shorter = format!("set time.dt = {} or less", short(0.5 * dt));
    let mut passing = Vec::new();
    if exceeds(counts.speed_capped.into(), CAPPED_SHARE) {
        passing.push(format!(
            "particles met too fast for the step, so their speed was capped; {shorter}"
        ));
    }
    let crushed_a_step = f64::from(counts.crushed) * CRUSH_INTERVAL / steps.max(CRUSH_INTERVAL);
    if exceeds(crushed_a_step, CRUSHED_SHARE) {
        passing.push(format!(
            "particles are pressed together by 15% or more, because the step makes them too soft \
             for their load; {shorter}"
        ));
    }
    if exceeds(counts.close_encounters.into(), ENCOUNTER_SHARE) {
        passing.push(format!(
            "bodies passed each other too closely for the step, so their orbits are wrong; \
             raise model.softening, or {shorter}"
        ));
    }
    if exceeds(counts.without_room.into(), NO_ROOM_SHARE) {
        passing.push(
            "some particles found no room to be born, among the colliders, the bounds and the other \
             particles; change the emitter's `position`, raise its `speed`, or lower its `rate` or \
             particles.count"
.into(),
        );
    }
    let warning = |text, is_lasting| LimitWarning {
        text: about_system(system, text),
        is_lasting,
    };
    let lost = (counts.non_finite > 0).then(|| warning(about_lost(system, counts), true));
    let passing = passing.into_iter().map(|text| warning(text, false));
    lost.into_iter().chain(passing).collect()
}

/// Counts on their way back from the GPU.
pub struct LimitReading {
    downloads: Vec<Download<LimitCounts>>,
    /// The world's steps that they cover, and the simulated time.
    steps: u64,
    seconds: f64,
}

impl LimitReading {
    pub fn is_ready(&self) -> Result<bool> {
        self.downloads.last().map_or(Ok(true), Download::is_ready)
    }
}

/// One or more readings together.
#[derive(Default)]
pub struct LimitTally {
    /// For each system. `speed_capped` is that of the worst second, so that a violent moment is
    /// not lost in a long run, and steady spray does not add up to one.
    pub counts: Vec<LimitCounts>,
    steps: u64,
}

impl LimitTally {
    pub fn of(reading: &LimitReading) -> Result<Self> {
        let mut tally = Self::default();
        tally.add(reading)?;
        Ok(tally)
    }

    /// It waits for the steps that were submitted before the reading.
    pub fn add(&mut self, reading: &LimitReading) -> Result<()> {
        self.steps += reading.steps;
        self.counts
            .resize(reading.downloads.len(), LimitCounts::zeroed());
        for (total, download) in self.counts.iter_mut().zip(&reading.downloads) {
            let new = download.wait()?[0];
            let capped_a_second = f64::from(new.speed_capped) / reading.seconds.max(1.0);
            total.speed_capped = total.speed_capped.max(capped_a_second.ceil() as u32);
            total.non_finite = total.non_finite.saturating_add(new.non_finite);
            total.crushed = total.crushed.saturating_add(new.crushed);
            total.close_encounters = total.close_encounters.saturating_add(new.close_encounters);
            total.without_room = total.without_room.saturating_add(new.without_room);
            for (total, new) in total.failed_forces.iter_mut().zip(new.failed_forces) {
                *total = total.saturating_add(new);
            }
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
        let download = |copy| self.gpu.download(self.queue, copy, 0..1, ticket);
        let steps = self.steps_since_limits_cleared();
        let reading = LimitReading {
            downloads: copies.iter().map(download).collect::<Result<_>>()?,
            steps,
            seconds: steps as f64 * self.clock.dt,
        };
        if clears {
            self.limits_counted_from = self.clock.step;
        }
        Ok(reading)
    }

    pub fn limit_warnings(&self, tally: &LimitTally) -> Vec<LimitWarning> {
        let mut warnings = Vec::new();
        for (system, counts) in self.scene.system_views().zip(&tally.counts) {
            let substeps = f64::from(self.systems[system.index].state.substeps);
            let steps = tally.steps as f64 * substeps;
            warnings.extend(warnings_for(
                system,
                counts,
                steps,
                self.clock.dt / substeps,
            ));
        }
        warnings
    }
}
