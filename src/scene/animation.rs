//! Oscillators and keyframes: a value as a pure function of simulated time.

use std::f64::consts::TAU;

use glam::DVec3;

use super::declaration::Type;
use super::param::{self, Param};
use super::value::Value;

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
        ["sine", "triangle", "square", "saw"][self as usize]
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
        keys: Vec<(f64, DVec3)>,
        repeat: bool,
        smooth: bool,
    },
}

impl Animation {
    pub const MIN_PERIOD: f64 = 1e-6;

    pub fn sample(&self, centre: DVec3, time: f64) -> DVec3 {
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
            } => {
                let (first, last) = (keys[0], keys[keys.len() - 1]);
                let time = if *repeat && last.0 > first.0 {
                    first.0 + (time - first.0).rem_euclid(last.0 - first.0)
                } else {
                    time
                };
                match keys.partition_point(|(at, _)| *at <= time) {
                    0 => first.1,
                    next if next == keys.len() => last.1,
                    next => {
                        let (from, to) = (keys[next - 1], keys[next]);
                        let part = (time - from.0) / (to.0 - from.0);
                        from.1.lerp(
                            to.1,
                            if *smooth {
                                part * part * (3.0 - 2.0 * part)
                            } else {
                                part
                            },
                        )
                    }
                }
            }
        }
    }

    pub(super) fn scale(&mut self, factor: f64, param: &Param) {
        match self {
            Self::Oscillator { amplitude, .. } => *amplitude *= factor,
            Self::Keyframes { keys, .. } => {
                keys.iter_mut().for_each(|(_, value)| {
                    *value = param.clamp(Value::Vector(*value * factor)).vector()
                });
            }
        }
    }

    /// The error finishes a sentence that starts with the key.
    pub(super) fn read(param: &Param, table: &dyn toml_edit::TableLike) -> Result<Self, String> {
        let get = |name: &str| {
            table
                .iter()
                .find(|(key, _)| param::normalise(key) == name)
                .and_then(|(_, item)| item.as_value())
        };
        let valid = if get("keys").is_some() {
            &["keys", "repeat", "smooth"][..]
        } else {
            &["wave", "amplitude", "period", "phase", "keys"]
        };
        if let Some((key, _)) = table
            .iter()
            .find(|(key, item)| !valid.contains(&&*param::normalise(key)) || !item.is_value())
        {
            return Err(format!(
                "has an unknown key `{key}`; {}",
                param::suggest(key, valid.iter().copied())
            ));
        }
        // Reads one key as a parameter of its own, to check it the same way.
        let read = |field: Param| match get(&field.name) {
            Some(value) => field
                .read(value)
                .map_err(|problem| format!("has a `{}` that {problem}", field.name)),
            None => Ok(field.default),
        };
        let Some(keys) = get("keys") else {
            let like_value = |name| {
                let is_vector = get(name).is_some_and(|value| value.is_array())
                    && matches!(param.default, Value::Vector(_));
                read(Param::plain(
                    name,
                    if is_vector {
                        DVec3::ZERO.into()
                    } else {
                        0.0.into()
                    },
                ))
                .map(|value| value.vector())
            };
            let waves = Type::Choice(Wave::ALL.map(|wave| wave.name().into()).into());
            let wave = read(Param {
                ty: waves,
                ..Param::plain("wave", "sine".into())
            })?;
            let period = read(Param {
                limit: [Self::MIN_PERIOD, param::MAX_MAGNITUDE],
                ..Param::plain("period", 1.0.into())
            })?;
            get("amplitude").ok_or("needs an `amplitude`, or `keys`")?;
            return Ok(Self::Oscillator {
                wave: Wave::ALL
                    .into_iter()
                    .find(|known| known.name() == wave.text())
                    .expect("it is one of the choices"),
                amplitude: like_value("amplitude")?,
                period: period.vector().x,
                phase: like_value("phase")?,
            });
        };
        const SHAPE: &str = "needs `keys` as pairs of a time and a value, in order of time, such as [[0, 1], [2.5, 4]]";
        let read_key = |key: &toml_edit::Value| match key
            .as_array()
            .map(|pair| pair.iter().collect::<Vec<_>>())
            .as_deref()
        {
            Some([time, value]) => {
                let value = param
                    .read(value)
                    .map_err(|problem| format!("has a key whose value {problem}"))?;
                let time = Param::plain("time", 0.0.into())
                    .read(time)
                    .map_err(|problem| format!("has a key whose time {problem}"))?;
                Ok((time.vector().x, value.vector()))
            }
            _ => Err(SHAPE.to_owned()),
        };
        let keys = keys
            .as_array()
            .ok_or(SHAPE)?
            .iter()
            .map(read_key)
            .collect::<Result<Vec<_>, _>>()?;
        if keys.is_empty() || !keys.is_sorted_by_key(|(time, _)| *time) {
            return Err(SHAPE.into());
        }
        let flag = |name, default: bool| {
            read(Param::plain(name, default.into())).map(|value| value == Value::Flag(true))
        };
        Ok(Self::Keyframes {
            keys,
            repeat: flag("repeat", false)?,
            smooth: flag("smooth", false)?,
        })
    }

    pub(super) fn to_toml(&self, param: &Param) -> toml_edit::Value {
        let numbers = |vector: DVec3| match param.default {
            Value::Vector(_) if vector != DVec3::splat(vector.x) => {
                param::numbers_to_toml(&vector.to_array())
            }
            _ => param::number_to_toml(vector.x),
        };
        let pairs = match self {
            Self::Oscillator {
                wave,
                amplitude,
                period,
                phase,
            } => vec![
                Some(("wave", wave.name().into())),
                Some(("amplitude", numbers(*amplitude))),
                Some(("period", param::number_to_toml(*period))),
                (*phase != DVec3::ZERO).then(|| ("phase", numbers(*phase))),
            ],
            Self::Keyframes {
                keys,
                repeat,
                smooth,
            } => {
                let key = |(time, value): &(f64, DVec3)| {
                    toml_edit::Value::from_iter([
                        param::number_to_toml(*time),
                        param.to_toml(&param.default.with_vector(*value)),
                    ])
                };
                let keys = ("keys", keys.iter().map(key).collect());
                vec![
                    Some(keys),
                    repeat.then(|| ("repeat", true.into())),
                    smooth.then(|| ("smooth", true.into())),
                ]
            }
        };
        toml_edit::InlineTable::from_iter(pairs.into_iter().flatten()).into()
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
        let keys = vec![(1.0, DVec3::splat(10.0)), (3.0, DVec3::splat(20.0))];
        let at = |repeat, smooth, time| {
            Animation::Keyframes {
                keys: keys.clone(),
                repeat,
                smooth,
            }
            .sample(DVec3::ZERO, time)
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
