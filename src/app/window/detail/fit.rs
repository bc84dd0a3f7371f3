//! Fits a preset to the device: it measures the running scene, and says when to change its detail.
//!
//! A new count restarts particles that interact. So their count is settled in the first moments, in a
//! few rounds, and after that falls only if the scene has really dropped behind the clock.

use std::ops::Range;

use super::cost::{Cost, CostCurve};
use super::has_interacting_particles;
use crate::profile::statistics::median;
use crate::profile::{Frame, Pace};
use crate::scene::{Detail, Scene};

/// After a change, until its first dispatches are forgotten and its steps' cost is learnt.
const SETTLING_FRAMES: u32 = 8;
const MIN_SAMPLES: usize = 6;
const CALIBRATING_MS: f64 = 200.0;
const WATCHING_MS: f64 = 2000.0;
const MAX_CALIBRATION_ROUNDS: u32 = 4;
/// A new count whose cost would be in this range of the present one's is not worth the change.
const DEAD_BAND: Range<f64> = 0.8..1.5;
/// Nor is a smaller change of resolution.
const MIN_RESOLUTION_CHANGE: f64 = 0.075;

/// The scene that is fitted, and how it runs.
pub struct Subject<'a> {
    /// As the document has it.
    pub scene: &'a Scene,
    pub detail: Detail,
    pub fps: f64,
    /// Whether the user has made it their own, so that a restart would throw something away.
    pub is_edited: bool,
}

/// The frames since the last decision.
#[derive(Default)]
struct Samples {
    costs: Vec<Cost>,
    wall_ms: f64,
    pace: Pace,
}

impl Samples {
    fn median_cost(&self) -> Cost {
        let median_of = |part: fn(&Cost) -> f64| {
            let values: Vec<_> = self.costs.iter().map(part).collect();
            median(&values)
        };
        Cost {
            stepping_load: median_of(|cost| cost.stepping_load),
            particles_ms: median_of(|cost| cost.particles_ms),
            pixels_ms: median_of(|cost| cost.pixels_ms),
        }
    }
}

pub struct Fit {
    rounds_left: u32,
    frames_to_skip: u32,
    samples: Samples,
}

impl Fit {
    pub fn new() -> Self {
        Self {
            rounds_left: MAX_CALIBRATION_ROUNDS,
            frames_to_skip: SETTLING_FRAMES,
            samples: Samples::default(),
        }
    }

    pub fn is_calibrating(&self) -> bool {
        self.rounds_left > 0
    }

    /// For when the last frames no longer show what the scene costs.
    pub fn forget_samples(&mut self) {
        self.frames_to_skip = SETTLING_FRAMES;
        self.samples = Samples::default();
    }

    /// Returns another detail to run, when it is time for one.
    pub fn observe(&mut self, frame: &Frame, cost: Cost, subject: &Subject) -> Option<Detail> {
        if self.frames_to_skip > 0 {
            self.frames_to_skip -= 1;
            return None;
        }
        let needed_ms = if self.is_calibrating() {
            CALIBRATING_MS
        } else {
            WATCHING_MS
        };
        let samples = &mut self.samples;
        samples.costs.push(cost);
        samples.wall_ms += frame.frame_ms;
        samples.pace.add(frame.pace);
        if samples.costs.len() < MIN_SAMPLES || samples.wall_ms < needed_ms {
            return None;
        }
        let samples = std::mem::take(&mut self.samples);
        let detail = self.decide(&samples, subject);
        if detail == subject.detail {
            self.rounds_left = 0;
            return None;
        }
        self.rounds_left = self.rounds_left.saturating_sub(1);
        self.forget_samples();
        Some(detail)
    }

    fn decide(&self, samples: &Samples, subject: &Subject) -> Detail {
        let now = subject.detail;
        let curve = CostCurve::new(subject.scene, samples.median_cost(), now, subject.fps);
        let best = curve.affordable().particles;
        let cost_ratio = curve.particles_ms(best) / curve.particles_ms(now.particles);
        let speed = samples.pace.speed();
        let is_behind = speed.is_some_and(|speed| speed < Pace::FULL_SPEED);
        let may_change_count = self.is_calibrating()
            || !has_interacting_particles(subject.scene)
            || (is_behind && best < now.particles && !subject.is_edited);

        let mut next = now;
        if may_change_count && !DEAD_BAND.contains(&cost_ratio) {
            next.particles = best;
        }
        let resolution = curve.resolution_beside(next.particles);
        if (resolution - now.resolution).abs() > MIN_RESOLUTION_CHANGE {
            next.resolution = resolution;
        }
        next
    }
}
