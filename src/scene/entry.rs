//! A parameter with its value in one block.

use std::borrow::Cow;
use std::sync::Arc;

use glam::DVec3;

use super::animation::Animation;
use super::param::Param;
use super::value::Value;

#[derive(Clone, Debug)]
pub struct Entry {
    pub param: Arc<Param>,
    pub value: Value,
    pub animation: Option<Animation>,
    /// Shown at the top of the panel.
    pub featured: bool,
}

impl Entry {
    pub fn new(param: Arc<Param>) -> Self {
        Self {
            value: param.default.clone(),
            param,
            animation: None,
            featured: false,
        }
    }

    /// The value with its animation applied, at a simulated time.
    pub fn value_at(&self, time: f64) -> Cow<'_, Value> {
        let Some(animation) = &self.animation else {
            return Cow::Borrowed(&self.value);
        };
        let sampled = animation.sample(self.value.vector(), time);
        Cow::Owned(self.param.clamp(self.value.with_vector(sampled)))
    }

    /// Whether keyframes replace its own value.
    pub fn is_keyed(&self) -> bool {
        matches!(self.animation, Some(Animation::Keyframes { .. }))
    }

    /// Makes [`Self::value_at`] give this value: by a key, or by moving an oscillator's centre.
    pub fn set_at(&mut self, time: f64, value: Value) {
        let value = self.param.clamp(value);
        match &mut self.animation {
            None => self.value = value,
            Some(keyframes @ Animation::Keyframes { .. }) => {
                keyframes.set_key(time, value.vector());
            }
            Some(oscillator) => {
                let swing = oscillator.sample(DVec3::ZERO, time);
                self.value = self.param.clamp(value.with_vector(value.vector() - swing));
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
            && (Arc::ptr_eq(&self.param, &other.param) || self.param == other.param)
    }
}
