//! Oscillators, keyframes and followers of a signal: a value as a function of simulated time.

use std::f64::consts::TAU;

use glam::DVec3;

use super::feed::Feed;
use super::param::Param;
use super::sample_time::SampleTime;
use super::signal::Envelope;
use super::value::Value;
use crate::math::smoothstep;

/// A key that is set this near another replaces it.
const SAME_KEY_SECONDS: f64 = 0.025;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wave {
    Sine,
    Triangle,
    Square,
    Saw,
}

impl Wave {
    pub const ALL: [Self; 4] = [Self::Sine, Self::Triangle, Self::Square, Self::Saw];

    pub fn name(self) -> &'static str {
        match self {
            Self::Sine => "sine",
            Self::Triangle => "triangle",
            Self::Square => "square",
            Self::Saw => "saw",
        }
    }

    /// From −1 to 1. All but the square start at 0 and rise.
    fn sample(self, cycles: f64) -> f64 {
        match self {
            Self::Sine => (TAU * cycles.rem_euclid(1.0)).sin(),
            Self::Triangle => 1.0 - 4.0 * ((cycles + 0.25).rem_euclid(1.0) - 0.5).abs(),
            Self::Square if cycles.rem_euclid(1.0) < 0.5 => 1.0,
            Self::Square => -1.0,
            Self::Saw => 2.0 * (cycles + 0.5).rem_euclid(1.0) - 1.0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Keyframe {
    pub time: f64,
    pub value: DVec3,
}

/// Adds `amount` times a signal to the parameter's own value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Follower {
    pub envelope: Envelope,
    pub amount: DVec3,
    /// The level at which it adds nothing. A signal that is absent counts as that.
    pub rest: f64,
}

impl Follower {
    /// A signal takes about this long to rise, even with no attack time.
    const FASTEST_RISE: f64 = 1.0 / 30.0;

    /// What it adds at a level of its signal.
    pub(super) fn offset(&self, level: f64) -> DVec3 {
        self.amount * (level - self.rest)
    }
}

/// A number's animation has the same value in all three components.
#[derive(Clone, Debug, PartialEq)]
pub enum Animation {
    /// Swings about the parameter's own value. The phase is in cycles.
    Oscillator {
        wave: Wave,
        amplitude: DVec3,
        period: f64,
        phase: DVec3,
    },
    /// Replaces the parameter's value. There is at least one key, and times never fall.
    Keyframes {
        keys: Vec<Keyframe>,
        repeat: bool,
        smooth: bool,
    },
    Input(Follower),
}

impl Animation {
    pub const MIN_PERIOD: f64 = 1e-6;

    pub fn sample(&self, centre: DVec3, time: f64, feed: &Feed) -> DVec3 {
        match self {
            Self::Oscillator {
                wave,
                amplitude,
                period,
                phase,
            } => centre + *amplitude * (*phase + time / period).map(|cycles| wave.sample(cycles)),
            Self::Keyframes {
                keys,
                repeat,
                smooth,
            } => interpolate(keys, time, *repeat, *smooth),
            Self::Input(follower) => {
                centre + follower.offset(feed.level(time).unwrap_or(follower.rest))
            }
        }
    }

    /// Replaces the key at a time, or adds one. Other animations have none, and stay as they are.
    pub(super) fn set_key(&mut self, time: f64, value: DVec3) {
        let Self::Keyframes { keys, repeat, .. } = self else {
            return;
        };
        let time = round_time(time_in_cycle(keys, time, *repeat));
        let index = keys.partition_point(|key| key.time < time - SAME_KEY_SECONDS);
        match keys.get_mut(index) {
            Some(key) if key.time <= time + SAME_KEY_SECONDS => key.value = value,
            _ => keys.insert(index, Keyframe { time, value }),
        }
    }

    /// Times at which it takes its extreme values, and enough between them to trace its path.
    pub fn sample_times(&self) -> Vec<SampleTime> {
        const SAMPLES_PER_PERIOD: u32 = 16;
        match self {
            Self::Oscillator { period, .. } => (0..SAMPLES_PER_PERIOD)
                .map(|index| period * f64::from(index) / f64::from(SAMPLES_PER_PERIOD))
                .map(SampleTime::At)
                .collect(),
            Self::Keyframes { keys, .. } => {
                let mut times: Vec<_> = keys.iter().map(|key| key.time).collect();
                for pair in keys.windows(2) {
                    // The last moment before a key, since the value may jump at it.
                    times.push(pair[1].time - 1e-9 * (pair[1].time - pair[0].time));
                    times.push(0.5 * (pair[0].time + pair[1].time));
                }
                times.into_iter().map(SampleTime::At).collect()
            }
            Self::Input(_) => vec![SampleTime::SignalLevel(0.0), SampleTime::SignalLevel(1.0)],
        }
    }

    /// The fastest that the value changes, in its units a second. Jumps do not count.
    pub fn max_rate(&self) -> f64 {
        match self {
            Self::Oscillator {
                wave,
                amplitude,
                period,
                ..
            } => {
                let steepest_slope = match wave {
                    Wave::Sine => TAU,
                    Wave::Triangle => 4.0,
                    Wave::Square => 0.0,
                    Wave::Saw => 2.0,
                };
                steepest_slope * amplitude.length() / period
            }
            Self::Keyframes { keys, smooth, .. } => {
                let steepest_slope = if *smooth { 1.5 } else { 1.0 };
                let moves = keys.windows(2).filter(|pair| pair[1].time > pair[0].time);
                let rates = moves.map(|pair| {
                    pair[0].value.distance(pair[1].value) / (pair[1].time - pair[0].time)
                });
                steepest_slope * rates.fold(0.0, f64::max)
            }
            Self::Input(Follower {
                envelope, amount, ..
            }) => {
                let quickest = envelope.attack.min(envelope.smoothing);
                amount.length() / quickest.max(Follower::FASTEST_RISE)
            }
        }
    }

    pub(super) fn scale(&mut self, factor: f64, param: &Param) {
        match self {
            Self::Oscillator { amplitude, .. } => *amplitude *= factor,
            Self::Input(follower) => follower.amount *= factor,
            Self::Keyframes { keys, .. } => {
                for key in keys {
                    key.value = param.clamp(Value::Vector(key.value * factor)).vector();
                }
            }
        }
    }
}

/// To the hundredth of a second, which reads well in a file.
pub fn round_time(time: f64) -> f64 {
    (time * 100.0).round() / 100.0
}

/// The time among the keys that a simulated time stands for.
fn time_in_cycle(keys: &[Keyframe], time: f64, repeat: bool) -> f64 {
    match keys {
        [first, .., last] if repeat && !(first.time..last.time).is_empty() => {
            first.time + (time - first.time).rem_euclid(last.time - first.time)
        }
        _ => time,
    }
}

fn interpolate(keys: &[Keyframe], time: f64, repeat: bool, smooth: bool) -> DVec3 {
    let first = keys[0];
    let last = keys[keys.len() - 1];
    let time = time_in_cycle(keys, time, repeat);
    let next = keys.partition_point(|key| key.time <= time);
    if next == 0 {
        return first.value;
    }
    let Some(to) = keys.get(next) else {
        return last.value;
    };
    let from = keys[next - 1];
    let mut fraction = (time - from.time) / (to.time - from.time);
    if smooth {
        fraction = smoothstep(fraction);
    }
    from.value.lerp(to.value, fraction)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waves_pass_through_their_known_points() {
        let points = |wave: Wave| {
            [0.0, 0.125, 0.25, 0.75]
                .map(|cycles| (wave.sample(cycles + 604_800.0) * 1e3).round() / 1e3)
        };
        assert_eq!(points(Wave::Sine), [0.0, 0.707, 1.0, -1.0]);
        assert_eq!(points(Wave::Triangle), [0.0, 0.5, 1.0, -1.0]);
        assert_eq!(points(Wave::Square), [1.0, 1.0, 1.0, -1.0]);
        assert_eq!(points(Wave::Saw), [0.0, 0.25, 0.5, -0.5]);
    }

    #[test]
    fn keyframes_hold_interpolate_and_repeat() {
        let keys = vec![
            Keyframe {
                time: 1.0,
                value: DVec3::splat(10.0),
            },
            Keyframe {
                time: 3.0,
                value: DVec3::splat(20.0),
            },
        ];
        let at = |repeat, smooth, time| {
            Animation::Keyframes {
                keys: keys.clone(),
                repeat,
                smooth,
            }
            .sample(DVec3::ZERO, time, &Feed::None)
            .x
        };
        assert_eq!(
            [0.0, 1.5, 9.5].map(|time| at(false, false, time)),
            [10.0, 12.5, 20.0]
        );
        assert_eq!(at(true, false, 9.5), 12.5);
        assert_eq!(at(false, true, 1.5), 11.5625);
    }
}
