//! Temporal adaptation: how fast the automatic exposure and the colour ranges follow the picture.

use crate::scene::params::LookColor;

/// The time constant, in simulated seconds.
const SECONDS: f64 = 0.6;

/// Eases a value towards its goal over simulated time, for as long as `K` stays the same.
pub struct Adaptation<K> {
    /// The last frame's key and time.
    last: Option<(K, f64)>,
}

impl<K: PartialEq> Adaptation<K> {
    pub fn new() -> Self {
        Self { last: None }
    }

    /// The part of the way to move in this frame. It is 1 when the value starts afresh.
    pub fn advance(&mut self, key: K, time: f64) -> f32 {
        let part = match &self.last {
            Some((last_key, last_time)) if *last_key == key => {
                1.0 - (-(time - last_time).max(0.0) / SECONDS).exp()
            }
            _ => 1.0,
        };
        self.last = Some((key, time));
        part as f32
    }
}

/// A layer's colour range starts afresh when one of these changes.
#[derive(PartialEq)]
pub struct RangeKey {
    pub generation: u64,
    pub color: LookColor,
    pub is_automatic: bool,
}

/// The exposure starts afresh when one of these changes.
#[derive(PartialEq)]
pub struct ExposureKey {
    pub generation: u64,
    pub is_automatic: bool,
}
