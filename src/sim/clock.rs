//! Simulated time, counted in whole steps, and the birth counters that advance with it.

use serde::{Deserialize, Serialize};

use super::easing::Easing;

/// The world's clock, which all its systems share.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Clock {
    pub step: u64,
    pub dt: f64,
    /// The step and the time at which `dt` last changed.
    /// Time is never summed, so it gathers no error.
    since: (u64, f64),
}

/// One of a system's steps, which is a whole part of one of the world's.
#[derive(Clone, Copy)]
pub struct Substep {
    /// The simulated time at which it begins.
    pub start: f64,
    pub dt: f64,
    pub world_step: u64,
    /// Whether the clock has not run before it.
    pub is_first: bool,
    /// The rigid bodies' step within the world's that it comes before.
    pub body_part: u32,
    /// The time from the start of that step to this one's middle.
    pub body_lead: f64,
}

/// A place in a batch: just before one of the rigid bodies' steps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    pub world_step: u64,
    pub part: u32,
}

impl Substep {
    /// Forces act at this time.
    pub fn middle(self) -> f64 {
        self.start + 0.5 * self.dt
    }

    pub fn moment(self) -> Moment {
        Moment {
            world_step: self.world_step,
            part: self.body_part,
        }
    }
}

impl Clock {
    pub fn new(start: f64, dt: f64) -> Self {
        // A clock that starts late has a late step count too, as if it had run until then.
        let step = (start / dt).min(1e15) as u64;
        Self {
            step,
            dt,
            since: (step, start),
        }
    }

    pub fn time(&self) -> f64 {
        self.time_at(self.step)
    }

    fn time_at(&self, step: u64) -> f64 {
        let (since_step, since_time) = self.since;
        since_time + (step - since_step) as f64 * self.dt
    }

    pub fn is_valid(&self) -> bool {
        self.dt > 0.0 && self.since.0 <= self.step && self.step < 1 << 62 && self.time().is_finite()
    }

    pub fn set_dt(&mut self, dt: f64) {
        if dt != self.dt {
            self.since = (self.step, self.time());
            self.dt = dt;
        }
    }

    /// The substeps of a system that takes `per_step` of them in each of the next `steps` steps.
    pub fn substeps(&self, steps: u32, per_step: u32) -> Vec<Substep> {
        self.substeps_among_bodies(steps, per_step, 1)
    }

    /// The same among rigid bodies that take `body_parts` steps in each of the world's. A substep
    /// comes before the bodies' step in which it begins.
    pub fn substeps_among_bodies(
        &self,
        steps: u32,
        per_step: u32,
        body_parts: u32,
    ) -> Vec<Substep> {
        let body_dt = self.dt / f64::from(body_parts);
        let dt = self.dt / f64::from(per_step);
        let mut substeps = Vec::new();
        for world_step in self.step..self.step + u64::from(steps) {
            for part in 0..per_step {
                let body_part = part * body_parts / per_step;
                substeps.push(Substep {
                    body_part,
                    body_lead: (f64::from(part) + 0.5) * dt - f64::from(body_part) * body_dt,
                    start: self.time_at(world_step) + f64::from(part) * dt,
                    dt,
                    world_step,
                    is_first: world_step == self.since.0 && part == 0,
                });
            }
        }
        substeps
    }
}

/// Consecutive slots in a ring.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Window {
    pub first: u32,
    pub count: u32,
}

/// Which of an emitter's slots come next, and the part of a birth that is still owed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BirthCursor {
    next: u32,
    owed: f64,
    /// Whether the emitter did not act in the last step.
    #[serde(default)]
    is_idle: bool,
}

impl BirthCursor {
    /// Notes whether the emitter acts in this step. Returns whether it has just started to.
    pub fn set_active(&mut self, is_active: bool) -> bool {
        let is_starting = is_active && self.is_idle;
        self.is_idle = !is_active;
        if is_starting {
            self.owed = 0.0;
        }
        is_starting
    }

    /// The part of a release that has built up since the last one.
    pub fn owed(&self) -> f64 {
        self.owed
    }

    /// Adds `releases` to the debt and pays off the whole ones, each of `size` births,
    /// in a ring of `slots`.
    pub fn advance(&mut self, releases: f64, size: f64, slots: u32) -> Window {
        self.owed += releases;
        let due = (self.owed + 1e-9).floor();
        self.owed -= due;
        let slots = slots.max(1);
        let first = self.next % slots;
        let count = (due * size).ceil().min(slots.into()) as u32;
        self.next = ((u64::from(first) + u64::from(count)) % u64::from(slots)) as u32;
        Window { first, count }
    }
}

/// Everything outside a system's buffers that its next step depends on, besides the world's clock.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SystemClock {
    /// Counts ticks, in which ages are measured.
    pub step: u64,
    /// The system's step as it started. It outlasts an edit of the step, and so ages do too.
    #[serde(alias = "dt")]
    pub tick: f64,
    /// The part of the next tick that has passed.
    #[serde(default)]
    fraction: f64,
    pub emitters: [BirthCursor; 16],
    pub spray: BirthCursor,
    /// For each of the system's colliders.
    #[serde(default)]
    pub easings: Vec<Easing>,
}

impl SystemClock {
    /// For a system that starts with the world.
    pub fn new(world: &Clock, substeps: u32) -> Self {
        Self {
            step: world.step.wrapping_mul(substeps.into()),
            tick: world.dt / f64::from(substeps),
            ..Default::default()
        }
    }

    /// For a system that joins a running world. Its emitters start at once.
    pub fn joining(world: &Clock, substeps: u32) -> Self {
        let idle = BirthCursor {
            is_idle: true,
            ..Default::default()
        };
        Self {
            emitters: [idle; _],
            ..Self::new(world, substeps)
        }
    }

    /// Takes a new tick for a step so much shorter that the old one would be too coarse to count
    /// in, or so much longer that 32 bits of it would soon wrap.
    pub fn suit_tick_to(&mut self, dt: f64) {
        const COARSEST_TICK: f64 = 0.1;
        const MOST_TICKS_A_STEP: f64 = 4096.0;
        let is_too_coarse = self.tick > COARSEST_TICK.max(16.0 * dt);
        if is_too_coarse || dt > MOST_TICKS_A_STEP * self.tick {
            self.tick = dt;
        }
    }

    pub fn advance(&mut self, dt: f64) {
        let ticks = self.fraction + dt / self.tick;
        self.step = self.step.wrapping_add(ticks as u64);
        self.fraction = ticks.fract();
    }

    pub fn has_released_nothing(&self) -> bool {
        self.emitters
            .iter()
            .all(|cursor| cursor.next == 0 && cursor.owed == 0.0)
    }
}

/// The whole steps in a span of time.
/// A span that is a whole number of steps but for rounding counts as that.
pub fn whole_steps(seconds: f64, dt: f64) -> u64 {
    (seconds / dt + 1e-6) as u64
}

/// The accumulator of a fixed-timestep loop.
#[derive(Clone, Copy, Default)]
pub struct Accumulator {
    /// How far the window's time has run ahead of the last step, in simulated seconds.
    pub lead: f64,
}

impl Accumulator {
    /// A longer gap between frames is a stall, and is not made up for.
    const MAX_FRAME_SECONDS: f64 = 0.1;
    /// In steps. Were it 1, frames of one step each would jitter across the step's edge, and take
    /// none and two in turn.
    const MAX_LEAD: f64 = 1.25;

    /// The steps to take after `elapsed` seconds of wall time.
    /// Past `max_steps` the rest is dropped, and time runs slow.
    pub fn advance(&mut self, elapsed: f64, scale: f64, dt: f64, max_steps: u64) -> u64 {
        let max_lead = Self::MAX_LEAD * dt;
        let frame = elapsed.min(Self::MAX_FRAME_SECONDS) * scale;
        let ahead = self.lead.min(max_lead) + frame;
        let mut due = whole_steps(ahead, dt);
        let usual = (frame / dt).round();
        let takes_whole_steps = usual > 0.0 || frame == 0.0;
        if takes_whole_steps && ahead - usual * dt <= max_lead {
            due = due.min(usual as u64);
        }
        if due <= max_steps {
            self.lead = (ahead - due as f64 * dt).max(0.0);
        }
        due.min(max_steps)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drawn_time_advances_evenly_at_144_hz_with_a_60_hz_step() {
        let mut accumulator = Accumulator::default();
        let mut steps = 0;
        for frame in 1..=1000 {
            steps += accumulator.advance(1.0 / 144.0, 1.0, 1.0 / 60.0, 8);
            assert!(
                (steps as f64 / 60.0 + accumulator.lead - f64::from(frame) / 144.0).abs() < 1e-9
            );
        }
    }

    #[test]
    fn jittering_frames_of_one_step_each_take_one_step_each_and_lose_no_time() {
        const DT: f64 = 1.0 / 60.0;
        for first_lead in [0.0, 0.05, 0.5, 0.95] {
            let lead = first_lead * DT;
            let mut accumulator = Accumulator { lead };
            let frames = [0.85, 1.15, 1.1, 0.9].into_iter().cycle().take(400);
            let steps: Vec<_> = frames
                .map(|length| accumulator.advance(length * DT, 1.0, DT, 8))
                .collect();
            assert!(steps[1..].iter().all(|steps| *steps == 1), "{first_lead}");
            let advanced = steps.iter().sum::<u64>() as f64 * DT + accumulator.lead - lead;
            assert!((advanced - 400.0 * DT).abs() < 1e-9);
            assert_eq!(accumulator.advance(0.0, 1.0, DT, 8), 0);
        }
    }

    #[test]
    fn a_stall_or_a_slow_device_is_not_caught_up_on() {
        let mut accumulator = Accumulator::default();
        assert_eq!(accumulator.advance(5.0, 1.0, 1.0 / 60.0, 1000), 6);
        assert_eq!(accumulator.advance(0.2, 1.0, 1.0 / 60.0, 4), 4);
        assert_eq!(accumulator.advance(1.0 / 60.0, 1.0, 1.0 / 60.0, 1000), 1);
    }

    #[test]
    fn a_rate_below_one_a_step_adds_up_and_a_pause_saves_nothing_up() {
        let mut cursor = BirthCursor::default();
        let mut births_at = |rate: f64| -> u32 {
            (0..10_000)
                .map(|_| cursor.advance(rate * 0.001, 1.0, 1000).count)
                .sum()
        };
        assert_eq!(births_at(10.0), 100);
        assert_eq!(births_at(0.0), 0);
        assert_eq!(
            cursor.advance(100.0 * 0.01, 1.0, 1000),
            Window {
                first: 100,
                count: 1
            }
        );
    }
}
