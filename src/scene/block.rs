//! One table of a scene file, such as a force or the camera, as a list of parameters with values.

use std::borrow::Cow;
use std::sync::Arc;

use super::animation::Animation;
use super::entry::Entry;
use super::names;
use super::param::{Param, Scaling};
use super::params::ForceKind;
use super::sample_time::SampleTime;
use super::schema::Kind;
use super::snippet;
use super::value::{Key, ParamValue, Value};

/// Where something stood in the text that it was read from. It plays no part in comparisons.
#[derive(Clone, Debug, Default)]
pub struct Origin<T>(pub T);

impl<T> PartialEq for Origin<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// When an emitter, a force or a collider acts, in simulated seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TimeSpan {
    pub start: f64,
    /// Later than `start`. `None` is never.
    pub stop: Option<f64>,
}

impl TimeSpan {
    pub fn contains(self, time: f64) -> bool {
        time >= self.start && self.stop.is_none_or(|stop| time < stop)
    }

    pub fn is_always(self) -> bool {
        self == Self::default()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub kind: &'static Kind,
    pub name: String,
    pub muted: bool,
    pub span: TimeSpan,
    /// The names of the systems that a force or a collider acts on. `None` is all of them.
    pub systems: Option<Vec<String>>,
    /// A custom force's WGSL, which has passed [`snippet::check`].
    pub code: String,
    /// In the order of their declarations. Only a system's look leaves any out.
    pub entries: Vec<Entry>,
    pub origin: Origin<Option<usize>>,
}

impl Block {
    pub fn new(kind: &'static Kind) -> Self {
        let code = if kind.is_custom() { snippet::EMPTY } else { "" };
        Self {
            kind,
            name: String::new(),
            muted: false,
            span: TimeSpan::default(),
            systems: None,
            code: code.into(),
            entries: kind.params.iter().cloned().map(Entry::new).collect(),
            origin: Origin(None),
        }
    }

    /// Changes the kind, and keeps the values of the parameters that both kinds share.
    pub fn set_kind(&mut self, kind: &'static Kind) {
        let mut fresh = Self::new(kind);
        for new in &mut fresh.entries {
            let is_same = |old: &&Entry| Arc::ptr_eq(&old.param, &new.param);
            if let Some(old) = self.entries.iter().find(is_same) {
                *new = old.clone();
            }
        }
        self.kind = kind;
        self.code = fresh.code;
        self.entries = fresh.entries;
    }

    pub fn title(&self) -> String {
        if self.name.is_empty() {
            names::label(&self.kind.name)
        } else {
            self.name.clone()
        }
    }

    /// For code that serves any parameter. Other code uses [`Self::get`] or `scene::params`.
    pub fn entry(&self, name: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.param.name == name)
    }

    pub fn entry_mut(&mut self, name: &str) -> Option<&mut Entry> {
        self.entries
            .iter_mut()
            .find(|entry| entry.param.name == name)
    }

    /// Adds an entry in its declared place, or replaces the one of its parameter.
    pub fn insert(&mut self, entry: Entry) {
        self.entries
            .retain(|other| other.param.name != entry.param.name);
        self.entries.push(entry);
        let params = &self.kind.params;
        let place = |entry: &Entry| {
            params
                .iter()
                .position(|param| param.name == entry.param.name)
        };
        self.entries.sort_by_key(place);
    }

    /// A parameter that only the section's other kinds have gives its default.
    fn value_at(&self, name: &str, time: SampleTime) -> Cow<'_, Value> {
        if let Some(entry) = self.entry(name) {
            return entry.value_at(time);
        }
        match self.kind.section.shared_param(name) {
            Some(param) => Cow::Borrowed(&param.default),
            None => panic!("`{}` has no parameter `{name}`", self.kind.name),
        }
    }

    /// A value without its animation.
    pub fn get<T: ParamValue>(&self, key: Key<T>) -> T {
        self.get_at(key, SampleTime::Steady)
    }

    /// A value at a simulated time, or as a [`SampleTime`] says.
    pub fn get_at<T: ParamValue>(&self, key: Key<T>, time: impl Into<SampleTime>) -> T {
        T::from_value(&self.value_at(key.name, time.into()))
    }

    /// Sets a parameter that the block has, to the nearest value that it allows.
    pub fn set<T: ParamValue>(&mut self, key: Key<T>, value: T) {
        let Some(entry) = self.entry_mut(key.name) else {
            panic!("there is no parameter `{}` to set", key.name);
        };
        entry.set_steady(value.into_value());
    }

    pub fn animation<T>(&self, key: Key<T>) -> Option<&Animation> {
        self.entry(key.name)?.animation.as_ref()
    }

    /// Times that together show every state of the block.
    pub fn sample_times(&self) -> Vec<SampleTime> {
        let animations = self.entries.iter().flat_map(|entry| &entry.animation);
        let mut times: Vec<_> = animations.flat_map(Animation::sample_times).collect();
        if times.is_empty() {
            times.push(SampleTime::Steady);
        }
        times
    }

    /// The largest magnitude that a number ever has.
    pub fn peak(&self, key: Key<f64>) -> f64 {
        let times = self.sample_times().into_iter();
        let magnitudes = times.map(|time| self.get_at(key, time).abs());
        magnitudes.fold(0.0, f64::max)
    }

    /// The fastest that a value changes, in its units a second.
    pub fn max_rate<T>(&self, key: Key<T>) -> f64 {
        self.animation(key).map_or(0.0, Animation::max_rate)
    }

    /// Whether a number can be anything but 0 at any time. What is driven does not change the answer.
    pub fn may_be_nonzero(&self, key: Key<f64>) -> bool {
        match self.entry(key.name) {
            Some(entry) => entry.may_be_nonzero(),
            None => self.get(key) != 0.0,
        }
    }

    /// Whether a parameter has any effect, given the block's other values.
    pub fn uses(&self, param: &Param) -> bool {
        let value_of = |name: &str| self.value_at(name, SampleTime::Steady);
        let is_met = |(name, wanted): &(String, Vec<String>)| match &*value_of(name) {
            Value::Flag(flag) => wanted.contains(&flag.to_string()),
            value => wanted.iter().any(|word| word == value.text()),
        };
        param.when.iter().all(is_met)
    }

    /// For a force.
    pub fn is_gravity(&self) -> bool {
        ForceKind::of(self) == ForceKind::Gravity
    }

    pub fn is_animated(&self) -> bool {
        self.entries.iter().any(|entry| entry.animation.is_some())
    }

    pub fn acts_on(&self, system: &str) -> bool {
        let names = self.systems.as_ref();
        !self.muted && names.is_none_or(|names| names.iter().any(|name| name == system))
    }

    /// The block with its animated values as they stand at a simulated time.
    pub fn at(&self, time: f64) -> Cow<'_, Self> {
        if !self.is_animated() {
            return Cow::Borrowed(self);
        }
        let mut block = self.clone();
        for entry in &mut block.entries {
            entry.value = entry.value_at(time).into_owned();
            entry.animation = None;
            entry.live.held = None;
        }
        Cow::Owned(block)
    }

    /// The block as the steps see it: with what is driven written in, and without its cues.
    pub fn as_driven(&self) -> Self {
        let mut block = self.clone();
        for entry in &mut block.entries {
            entry.value = entry.steady_value().into_owned();
            entry.cue_values.clear();
        }
        block
    }

    /// Scales the values that follow the particle count, for `ratio` times as many particles.
    pub(super) fn rescale(&mut self, ratio: f64, is_flat: bool) {
        for entry in &mut self.entries {
            if entry.param.scaling == Scaling::None {
                continue;
            }
            let factor = entry.param.scaling.factor(ratio, is_flat);
            let scaled = entry.value.with_vector(entry.value.vector() * factor);
            entry.value = entry.param.clamp(scaled);
            if let Some(animation) = &mut entry.animation {
                animation.scale(factor, &entry.param);
            }
            for held in &mut entry.cue_values {
                held.value = entry.param.clamp((held.value * factor).into()).vector();
            }
        }
    }
}
