//! A parameter with its value in one block.

use std::borrow::Cow;
use std::sync::Arc;

use glam::DVec3;

use super::animation::{Animation, Follower};
use super::cue::CueValue;
use super::driven::LiveState;
use super::param::Param;
use super::sample_time::SampleTime;
use super::value::Value;

#[derive(Clone, Debug)]
pub struct Entry {
    pub param: Arc<Param>,
    pub value: Value,
    pub animation: Option<Animation>,
    /// Shown at the top of the panel.
    pub featured: bool,
    /// In the order of the cues' names.
    pub cue_values: Vec<CueValue>,
    pub live: LiveState,
}

impl Entry {
    pub fn new(param: Arc<Param>) -> Self {
        Self {
            value: param.default.clone(),
            param,
            animation: None,
            featured: false,
            cue_values: Vec::new(),
            live: LiveState::default(),
        }
    }

    /// The value without its animation: as it is driven, or else as it is written.
    pub fn steady_value(&self) -> Cow<'_, Value> {
        match self.live.held {
            Some(held) => Cow::Owned(self.value.with_vector(held)),
            None => Cow::Borrowed(&self.value),
        }
    }

    /// Whether a number can be anything but 0: as it is written, animated or in a cue.
    pub fn may_be_nonzero(&self) -> bool {
        let is_cued = |held: &CueValue| held.value != DVec3::ZERO;
        self.value.vector() != DVec3::ZERO
            || self.animation.is_some()
            || self.cue_values.iter().any(is_cued)
    }

    pub fn follower(&self) -> Option<&Follower> {
        match &self.animation {
            Some(Animation::Input(follower)) => Some(follower),
            _ => None,
        }
    }

    /// The value with its animation applied, at a simulated time, or as a [`SampleTime`] says.
    pub fn value_at(&self, at: impl Into<SampleTime>) -> Cow<'_, Value> {
        let at = at.into();
        let steady = self.steady_value();
        let are_keys_replaced = self.live.held.is_some() && self.is_keyed();
        let animation = self.animation.as_ref().filter(|_| !are_keys_replaced);
        let (Some(animation), Some(time)) = (animation, at.seconds()) else {
            return steady;
        };
        let sampled = match (animation, at) {
            (Animation::Input(follower), SampleTime::SignalLevel(level)) => {
                steady.vector() + follower.offset(level)
            }
            _ => animation.sample(steady.vector(), time, &self.live.feed),
        };
        Cow::Owned(self.param.clamp(self.value.with_vector(sampled)))
    }

    /// Whether keyframes replace its own value.
    pub fn is_keyed(&self) -> bool {
        matches!(self.animation, Some(Animation::Keyframes { .. }))
    }

    /// Writes the nearest value that is allowed, in place of any that is driven.
    pub fn set_steady(&mut self, value: Value) {
        self.value = self.param.clamp(value);
        self.live.held = None;
    }

    /// Makes [`Self::value_at`] give this value: by a key, or by moving the centre of its swing.
    pub fn set_at(&mut self, time: f64, value: Value) {
        let value = self.param.clamp(value);
        self.live.held = None;
        match &mut self.animation {
            None => self.value = value,
            Some(keyframes @ Animation::Keyframes { .. }) => {
                keyframes.set_key(time, value.vector());
            }
            Some(animation) => {
                let swing = animation.sample(DVec3::ZERO, time, &self.live.feed);
                let centre = self.value.vector();
                // Adding the swing and taking it off again would leave noise in the other axes.
                let is_unchanged = (centre + swing).cmpeq(value.vector());
                let centre = DVec3::select(is_unchanged, centre, value.vector() - swing);
                self.value = self.param.clamp(value.with_vector(centre));
            }
        }
    }

    /// Sets a key. It begins the keyframes of a value that has none.
    pub fn add_key(&mut self, time: f64, value: Value) {
        if !self.is_keyed() {
            self.animation = Some(Animation::Keyframes {
                keys: Vec::new(),
                repeat: false,
                smooth: true,
            });
        }
        self.set_at(time, value);
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
            && self.animation == other.animation
            && self.featured == other.featured
            && self.cue_values == other.cue_values
            && (Arc::ptr_eq(&self.param, &other.param) || self.param == other.param)
    }
}
