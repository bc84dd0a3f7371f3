//! Oscillators, keyframes and followers of a signal: a value as a function of simulated time.

use std::f64::consts::TAU;

use glam::DVec3;
use toml_edit::{InlineTable, TableLike};

use super::declaration::Type;
use super::driven::Feed;
use super::names::{normalise, suggest};
use super::param::{MAX_MAGNITUDE, Param};
use super::signal::Envelope;
use super::toml_values::{number_to_toml, numbers_to_toml};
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
    /// Simulated time is never negative. So these two times can stand for a signal at its lowest and at
    /// its highest, which lets a step be chosen for all that the signal may do.
    const LOWEST_AT: f64 = -2.0;
    const HIGHEST_AT: f64 = -1.0;
    /// A signal takes about this long to rise, even with no attack time.
    const FASTEST_RISE: f64 = 1.0 / 30.0;

    fn offset(&self, time: f64, feed: &Feed) -> DVec3 {
        let level = match time {
            Self::LOWEST_AT => 0.0,
            Self::HIGHEST_AT => 1.0,
            _ => feed.level(time).unwrap_or(self.rest),
        };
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
            Self::Input(follower) => centre + follower.offset(time, feed),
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
    pub fn sample_times(&self) -> Vec<f64> {
        const SAMPLES_PER_PERIOD: u32 = 16;
        match self {
            Self::Oscillator { period, .. } => (0..SAMPLES_PER_PERIOD)
                .map(|index| period * f64::from(index) / f64::from(SAMPLES_PER_PERIOD))
                .collect(),
            Self::Keyframes { keys, .. } => {
                let mut times: Vec<_> = keys.iter().map(|key| key.time).collect();
                for pair in keys.windows(2) {
                    // The last moment before a key, since the value may jump at it.
                    times.push(pair[1].time - 1e-9 * (pair[1].time - pair[0].time));
                    times.push(0.5 * (pair[0].time + pair[1].time));
                }
                times
            }
            Self::Input(_) => vec![Follower::LOWEST_AT, Follower::HIGHEST_AT],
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

    /// The error finishes a sentence that starts with the key.
    pub(super) fn read(param: &Param, table: &dyn TableLike) -> Result<Self, String> {
        let reader = AnimationReader { param, table };
        match reader.get("keys") {
            Some(keys) => reader.keyframes(keys),
            None if reader.get("input").is_some() => reader.follower(),
            None => reader.oscillator(),
        }
    }

    pub(super) fn to_toml(&self, param: &Param) -> toml_edit::Value {
        let numbers = |vector: DVec3| match param.default {
            Value::Vector(_) if vector != DVec3::splat(vector.x) => {
                numbers_to_toml(&vector.to_array())
            }
            _ => number_to_toml(vector.x),
        };
        let mut table = InlineTable::new();
        match self {
            Self::Oscillator {
                wave,
                amplitude,
                period,
                phase,
            } => {
                table.insert("wave", wave.name().into());
                table.insert("amplitude", numbers(*amplitude));
                table.insert("period", number_to_toml(*period));
                if *phase != DVec3::ZERO {
                    table.insert("phase", numbers(*phase));
                }
            }
            Self::Keyframes {
                keys,
                repeat,
                smooth,
            } => {
                let key_to_toml = |key: &Keyframe| {
                    let value = param.to_toml(&param.default.with_vector(key.value));
                    toml_edit::Value::from_iter([number_to_toml(key.time), value])
                };
                table.insert("keys", keys.iter().map(key_to_toml).collect());
                if *repeat {
                    table.insert("repeat", true.into());
                }
                if *smooth {
                    table.insert("smooth", true.into());
                }
            }
            Self::Input(Follower {
                envelope,
                amount,
                rest,
            }) => {
                table.insert("input", envelope.signal.to_string().into());
                table.insert("amount", numbers(*amount));
                for (key, value, default) in [
                    ("smoothing", envelope.smoothing, Envelope::DEFAULT_SMOOTHING),
                    ("attack", envelope.attack, 0.0),
                    ("rest", *rest, 0.0),
                ] {
                    if value != default {
                        table.insert(key, number_to_toml(value));
                    }
                }
            }
        }
        table.into()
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
        // Smoothstep.
        fraction = smoothstep(fraction);
    }
    from.value.lerp(to.value, fraction)
}

const KEYS_PROBLEM: &str =
    "needs `keys` as pairs of a time and a value, in order of time, such as [[0, 1], [2.5, 4]]";

/// The table that animates `param`.
struct AnimationReader<'a> {
    param: &'a Param,
    table: &'a dyn TableLike,
}

impl AnimationReader<'_> {
    fn get(&self, name: &str) -> Option<&toml_edit::Value> {
        let (_, item) = self.table.iter().find(|(key, _)| normalise(key) == name)?;
        item.as_value()
    }

    fn check_keys(&self, valid: &[&str]) -> Result<(), String> {
        for (key, item) in self.table.iter() {
            if !valid.contains(&normalise(key).as_str()) || !item.is_value() {
                let hint = suggest(key, valid.iter().copied());
                return Err(format!("has an unknown key `{key}`; {hint}"));
            }
        }
        Ok(())
    }

    /// Reads one key as a parameter of its own, to check it the same way.
    fn field(&self, field: Param) -> Result<Value, String> {
        match self.get(&field.name) {
            Some(value) => field
                .read(value)
                .map_err(|problem| format!("has a `{}` that {problem}", field.name)),
            None => Ok(field.default),
        }
    }

    fn flag(&self, name: &str) -> Result<bool, String> {
        Ok(self.field(Param::plain(name, false.into()))? == Value::Flag(true))
    }

    /// One number, or for a vector parameter one number or three.
    fn per_component(&self, name: &str) -> Result<DVec3, String> {
        let is_list = self.get(name).is_some_and(|value| value.is_array());
        let default = match self.param.default {
            Value::Vector(_) if is_list => DVec3::ZERO.into(),
            _ => 0.0.into(),
        };
        Ok(self.field(Param::plain(name, default))?.vector())
    }

    fn oscillator(&self) -> Result<Animation, String> {
        self.check_keys(&["wave", "amplitude", "period", "phase", "keys", "input"])?;
        let wave_name = self.field(Param {
            ty: Type::Choice(Wave::ALL.map(|wave| wave.name().into()).into()),
            ..Param::plain("wave", "sine".into())
        })?;
        let wave = Wave::ALL
            .into_iter()
            .find(|wave| wave.name() == wave_name.text());
        let period = self.field(Param {
            limit: [Animation::MIN_PERIOD, MAX_MAGNITUDE],
            ..Param::plain("period", 1.0.into())
        })?;
        if self.get("amplitude").is_none() {
            return Err("needs an `amplitude`, `keys` or an `input`".into());
        }
        Ok(Animation::Oscillator {
            wave: wave.expect("it is one of the choices"),
            amplitude: self.per_component("amplitude")?,
            period: period.vector().x,
            phase: self.per_component("phase")?,
        })
    }

    fn follower(&self) -> Result<Animation, String> {
        self.check_keys(&["input", "amount", "smoothing", "attack", "rest"])?;
        let name = self.field(Param::plain("input", "".into()))?;
        let signal = name.text().parse();
        let signal = signal.map_err(|problem| format!("has an `input` that {problem}"))?;
        if self.get("amount").is_none() {
            return Err("needs an `amount`, which is what a full signal adds".into());
        }
        let number = |name, default: f64, highest| {
            let field = Param {
                limit: [0.0, highest],
                ..Param::plain(name, default.into())
            };
            self.field(field).map(|value| value.vector().x)
        };
        let longest = Envelope::MAX_SECONDS;
        Ok(Animation::Input(Follower {
            envelope: Envelope {
                signal,
                attack: number("attack", 0.0, longest)?,
                smoothing: number("smoothing", Envelope::DEFAULT_SMOOTHING, longest)?,
            },
            amount: self.per_component("amount")?,
            rest: number("rest", 0.0, 1.0)?,
        }))
    }

    fn keyframes(&self, list: &toml_edit::Value) -> Result<Animation, String> {
        self.check_keys(&["keys", "repeat", "smooth"])?;
        let mut keys = Vec::new();
        for key in list.as_array().ok_or(KEYS_PROBLEM)? {
            keys.push(self.keyframe(key)?);
        }
        if keys.is_empty() || !keys.is_sorted_by_key(|key| key.time) {
            return Err(KEYS_PROBLEM.into());
        }
        Ok(Animation::Keyframes {
            keys,
            repeat: self.flag("repeat")?,
            smooth: self.flag("smooth")?,
        })
    }

    fn keyframe(&self, key: &toml_edit::Value) -> Result<Keyframe, String> {
        let parts: Vec<_> = key.as_array().ok_or(KEYS_PROBLEM)?.iter().collect();
        let [time, value] = parts[..] else {
            return Err(KEYS_PROBLEM.into());
        };
        let value = self
            .param
            .read(value)
            .map_err(|problem| format!("has a key whose value {problem}"))?;
        let time = Param::plain("time", 0.0.into())
            .read(time)
            .map_err(|problem| format!("has a key whose time {problem}"))?;
        Ok(Keyframe {
            time: time.vector().x,
            value: value.vector(),
        })
    }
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
