//! What the two methods for liquid have in common.

use crate::scene::params::{Bounds, Collider, LookStyle};
use crate::scene::{Block, Key, SystemView};
use crate::sim::properties::DefaultLook;
use crate::sim::rounded::{short, short_below};

pub fn default_look(spacing: f64) -> DefaultLook {
    DefaultLook {
        style: LookStyle::Liquid,
        solid_radius: Some(0.56 * spacing),
        spacing: Some(spacing),
        ..Default::default()
    }
}

/// About a key of the model that the step holds to `most`. `longest_step` would not.
pub fn about_cap(model: &Block, key: Key<f64>, most: f64, longest_step: f64) -> Option<String> {
    (model.peak(key) > 1.01 * most).then(|| {
        format!(
            "the step caps model.{} at {}; set time.dt = 0, or to {} or less",
            key.name,
            short(most),
            short_below(longest_step)
        )
    })
}

/// About a wall that has been given a bounce for nothing but this liquid.
pub fn about_restitution(system: SystemView) -> Option<String> {
    let bounds = Bounds::of(&system.scene.bounds).restitution;
    let colliders = system
        .colliders()
        .map(|collider| Collider::of(collider).restitution);
    let highest = colliders.fold(bounds, f64::max);
    // The default is 0.5.
    (highest > 0.5 && system.scene.systems.len() == 1 && !system.has_bodies())
        .then(|| "liquid does not bounce, so a wall's `restitution` has no effect on it".into())
}
