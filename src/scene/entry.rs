//! A parameter with its value in one block.

use std::borrow::Cow;
use std::sync::Arc;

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
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
            && self.animation == other.animation
            && self.featured == other.featured
            && (Arc::ptr_eq(&self.param, &other.param) || self.param == other.param)
    }
}
