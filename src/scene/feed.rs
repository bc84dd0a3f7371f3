//! The signals that values follow, as functions of simulated time.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// Where a track lies in simulated time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TrackTiming {
    pub start: f64,
    pub length: f64,
    pub repeats: bool,
}

impl TrackTiming {
    /// The simulated time at which it falls silent.
    pub fn end(&self) -> f64 {
        if self.repeats {
            f64::INFINITY
        } else {
            self.start + self.length
        }
    }

    /// The seconds into the track at a simulated time, if it is playing then.
    pub fn position(&self, time: f64) -> Option<f64> {
        let played = time - self.start;
        let position = if self.repeats {
            played % self.length
        } else {
            played
        };
        (played >= 0.0 && position < self.length).then_some(position)
    }

    /// The simulated times within a range at which a track's `moments` pass. Those are in order.
    pub fn times_within(self, moments: &[f64], times: Range<f64>) -> impl Iterator<Item = f64> {
        let count = moments.len() as u64;
        let numbers =
            self.count_before(moments, times.start)..self.count_before(moments, times.end);
        numbers.map(move |number| {
            self.start + (number / count) as f64 * self.length + moments[(number % count) as usize]
        })
    }

    /// How many of a track's `moments`, which are in order, have passed before a simulated time.
    fn count_before(&self, moments: &[f64], time: f64) -> u64 {
        let played = (time - self.start).max(0.0);
        let laps = if self.repeats {
            (played / self.length).floor()
        } else {
            0.0
        };
        let position = played - laps * self.length;
        let in_this_lap = moments.partition_point(|moment| *moment < position);
        (laps as u64).saturating_mul(moments.len() as u64) + in_this_lap as u64
    }
}

/// One signal of a track, evenly sampled.
#[derive(Debug)]
pub struct SignalCurve {
    pub samples: Vec<f32>,
    /// The position in the track of the first sample, and the seconds between two.
    pub first: f64,
    pub spacing: f64,
}

impl SignalCurve {
    /// `position` is in seconds into the track.
    pub fn at(&self, position: f64) -> f64 {
        let last = self.samples.len() - 1;
        let place = ((position - self.first) / self.spacing).clamp(0.0, last as f64);
        let before = f64::from(self.samples[place as usize]);
        let after = f64::from(self.samples[(place as usize + 1).min(last)]);
        before + (after - before) * place.fract()
    }
}

/// A live signal's way from its last level to its newest, in simulated time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ramp {
    pub from: f64,
    pub to: f64,
    pub start: f64,
    pub end: f64,
}

impl Ramp {
    /// One that goes nowhere has no times, so that a signal at rest is equal from frame to frame.
    pub fn new(from: f64, to: f64, start: f64, seconds: f64) -> Self {
        if from == to {
            return Self::steady(to);
        }
        Self {
            from,
            to,
            start,
            end: start + seconds,
        }
    }

    pub fn steady(level: f64) -> Self {
        Self {
            from: level,
            to: level,
            start: 0.0,
            end: 0.0,
        }
    }

    fn at(&self, time: f64) -> f64 {
        if self.end <= self.start {
            return self.to;
        }
        let part = ((time - self.start) / (self.end - self.start)).clamp(0.0, 1.0);
        self.from + (self.to - self.from) * part
    }
}

/// A signal as a function of simulated time.
#[derive(Clone, Debug, Default)]
pub enum Feed {
    /// There is no sound, or the control has not been moved.
    #[default]
    None,
    Curve(Arc<SignalCurve>, TrackTiming),
    Live(Ramp),
    /// For an emitter's trigger: the positions of a track's beats.
    Beats(Arc<[f64]>, TrackTiming),
    /// For an emitter's trigger: the simulated time of a beat that was just heard.
    LiveBeat(Option<f64>),
}

impl Feed {
    /// `None` where there is no signal.
    pub fn level(&self, time: f64) -> Option<f64> {
        match self {
            Self::Curve(curve, timing) => Some(curve.at(timing.position(time)?)),
            Self::Live(ramp) => Some(ramp.at(time)),
            Self::None | Self::Beats(..) | Self::LiveBeat(_) => None,
        }
    }

    /// Whether a beat falls in a step. `None` when there is no sound to have beats.
    pub fn has_beat_in(&self, step_start: f64, dt: f64) -> Option<bool> {
        // Rounding must not put a beat on the edge between two steps into both, or into neither.
        let start = step_start - 1e-3 * dt;
        let end = start + dt;
        match self {
            Self::Beats(beats, timing) => {
                timing.position(step_start)?;
                Some(timing.count_before(beats, end) > timing.count_before(beats, start))
            }
            Self::LiveBeat(beat) => Some(beat.is_some_and(|beat| (start..end).contains(&beat))),
            Self::None | Self::Curve(..) | Self::Live(_) => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_beat_falls_in_one_step_in_every_lap() {
        let timing = TrackTiming {
            start: 1.0,
            length: 2.0,
            repeats: true,
        };
        // Each lies on the edge between two steps.
        let feed = Feed::Beats([0.0, 0.5, 1.95].into(), timing);
        let dt = 1.0 / 60.0;
        let has_beat = |step: &u32| feed.has_beat_in(f64::from(*step) * dt, dt) == Some(true);
        let steps: Vec<_> = (0..300).filter(has_beat).collect();
        assert_eq!(steps, [60, 90, 177, 180, 210, 297]);
        assert_eq!(feed.has_beat_in(0.5, dt), None);
    }
}
