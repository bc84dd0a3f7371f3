//! Simulated time, counted in whole steps, and the birth counters that advance with it.

use serde::{Deserialize, Serialize};

/// Which of an emitter's slots come next, and the part of a birth that is still owed.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Cursor {
    next: u32,
    owed: f64,
}

impl Cursor {
    /// Adds `events` to the debt and pays off the whole ones, each of `size` births.
    /// Returns the first slot and the number of slots, in a ring of `slots`.
    pub fn advance(&mut self, events: f64, size: f64, slots: u32) -> (u32, u32) {
        self.owed += events;
        let due = (self.owed + 1e-9).floor();
        self.owed -= due;
        let slots = slots.max(1);
        let (first, count) = (
            self.next % slots,
            (due * size).ceil().min(slots.into()) as u32,
        );
        self.next = ((u64::from(first) + u64::from(count)) % u64::from(slots)) as u32;
        (first, count)
    }
}

/// Everything outside the particle buffers that the next step depends on.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Clock {
    pub step: u64,
    pub dt: f64,
    /// The step and the time at which `dt` last changed. Time is never summed, so it gathers no error.
    since: (u64, f64),
    pub emitters: [Cursor; 16],
    pub spray: Cursor,
}

impl Clock {
    pub fn new(start: f64, dt: f64) -> Self {
        // A clock that starts late has a late step count too, as if it had run until then.
        let step = (start / dt).min(1e15) as u64;
        Self {
            step,
            dt,
            since: (step, start),
            ..Default::default()
        }
    }

    pub fn time(&self) -> f64 {
        self.since.1 + (self.step - self.since.0) as f64 * self.dt
    }

    pub fn is_at_start(&self) -> bool {
        self.step == self.since.0
            && self
                .emitters
                .iter()
                .all(|cursor| cursor.next == 0 && cursor.owed == 0.0)
    }

    pub fn is_valid(&self) -> bool {
        self.dt > 0.0 && self.since.0 <= self.step && self.step < 1 << 62 && self.time().is_finite()
    }

    pub fn set_dt(&mut self, dt: f64) {
        if dt != self.dt {
            (self.since, self.dt) = ((self.step, self.time()), dt);
        }
    }
}

/// The whole steps in a span of time. A span that is a whole number of steps but for rounding counts as that.
pub fn whole_steps(seconds: f64, dt: f64) -> u64 {
    (seconds / dt + 1e-6) as u64
}

/// How far the window's time has run ahead of the last step.
#[derive(Clone, Copy, Default)]
pub struct Lead(pub f64);

impl Lead {
    /// A longer gap between frames is a stall, and is not made up for.
    const LONGEST_FRAME: f64 = 0.1;

    /// The steps to take after `elapsed` seconds of wall time. Past `most` the rest is dropped, and time runs slow.
    pub fn advance(&mut self, elapsed: f64, scale: f64, dt: f64, most: u64) -> u64 {
        let ahead = self.0.min(dt) + elapsed.min(Self::LONGEST_FRAME) * scale;
        let due = whole_steps(ahead, dt);
        if due <= most {
            self.0 = (ahead - due as f64 * dt).max(0.0);
        }
        due.min(most)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drawn_time_advances_evenly_at_144_hz_with_a_60_hz_step() {
        let (mut lead, mut steps) = (Lead::default(), 0);
        for frame in 1..=1000 {
            steps += lead.advance(1.0 / 144.0, 1.0, 1.0 / 60.0, 8);
            assert!((steps as f64 / 60.0 + lead.0 - f64::from(frame) / 144.0).abs() < 1e-9);
        }
    }

    #[test]
    fn a_stall_or_a_slow_device_is_not_caught_up_on() {
        let mut lead = Lead::default();
        assert_eq!(lead.advance(5.0, 1.0, 1.0 / 60.0, 1000), 6);
        assert_eq!(lead.advance(0.2, 1.0, 1.0 / 60.0, 4), 4);
        assert_eq!(lead.advance(1.0 / 60.0, 1.0, 1.0 / 60.0, 1000), 1);
    }

    #[test]
    fn a_rate_below_one_a_step_adds_up_and_a_pause_saves_nothing_up() {
        let mut cursor = Cursor::default();
        assert_eq!(
            (0..10_000)
                .map(|_| cursor.advance(10.0 * 0.001, 1.0, 1000).1)
                .sum::<u32>(),
            100
        );
        assert_eq!(
            (0..10_000)
                .map(|_| cursor.advance(0.0, 1.0, 1000).1)
                .sum::<u32>(),
            0
        );
        assert_eq!(cursor.advance(100.0 * 0.01, 1.0, 1000), (100, 1));
    }
}
