//! Animations as the inline tables of a scene file.

use glam::DVec3;
use toml_edit::{InlineTable, TableLike};

use super::animation::{Animation, Follower, Keyframe, Wave};
use super::declaration::Type;
use super::names::{normalise, suggest};
use super::param::{MAX_MAGNITUDE, Param};
use super::signal::Envelope;
use super::toml_values::{number_to_toml, numbers_to_toml};
use super::value::Value;

impl Animation {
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
