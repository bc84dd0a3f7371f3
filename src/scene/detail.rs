//! How much of a scene a window runs. It is applied on the way down, and the document never sees it.

use super::MAX_COUNT;
use super::tree::Scene;

/// No scene is thinned below this, and one with fewer keeps its count: its few bodies are the scene.
const MIN_SCALED_COUNT: u32 = 1000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Detail {
    /// The count that runs, over the scene's.
    pub particles: f64,
    /// The size that is rendered, over the window's.
    pub resolution: f64,
}

impl Default for Detail {
    fn default() -> Self {
        Self::FULL
    }
}

impl Detail {
    pub const FULL: Self = Self {
        particles: 1.0,
        resolution: 1.0,
    };
    pub const MIN_RESOLUTION: f64 = 0.4;
    /// On the Detail slider, the resolution starts to fall below this part of the count.
    const FULL_RESOLUTION_FROM: f64 = 0.25;

    /// What the Detail slider means at this part of the count.
    pub fn chosen(particles: f64) -> Self {
        let resolution = (particles / Self::FULL_RESOLUTION_FROM).powf(0.25);
        Self {
            particles,
            resolution: resolution.clamp(Self::MIN_RESOLUTION, 1.0),
        }
    }
}

/// The count that runs, for a multiple of the scene's.
pub fn scaled_count(count: u32, factor: f64) -> u32 {
    if count < MIN_SCALED_COUNT {
        return count;
    }
    ((f64::from(count) * factor).round() as u32).clamp(MIN_SCALED_COUNT, MAX_COUNT)
}

impl Scene {
    /// A copy with a multiple of its count.
    pub fn scaled(&self, factor: f64) -> Self {
        let mut scene = self.clone();
        let count = scaled_count(self.count(), factor);
        if count != self.count() {
            scene.rescale(count);
        }
        scene
    }
}
