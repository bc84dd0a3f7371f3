//! Whether a scene asks for its `[light]`. One that does not gets the basic shading.

use std::path::PathBuf;

use glam::DVec3;

use super::block::Block;
use super::cue::CueValue;
use super::entry::Entry;
use super::params::{Collider, Emitter, Light, LightMode, Look, LookStyle};
use super::system_view::SystemView;
use super::tree::Scene;

/// The keys outside `[light]` that have no effect without it.
const LOOK_KEYS: [&str; 4] = [
    Look::ROUGHNESS.name,
    Look::METAL.name,
    Look::CLOUDINESS.name,
    Look::RIPPLES.name,
];
const COLLIDER_KEYS: [&str; 4] = [
    Collider::ROUGHNESS.name,
    Collider::METAL.name,
    Collider::GLASS.name,
    Collider::PATTERN.name,
];

fn is_set(entry: &Entry) -> bool {
    let default = &entry.param.default;
    let is_cued = |held: &CueValue| held.value != default.vector();
    entry.value != *default || entry.animation.is_some() || entry.cue_values.iter().any(is_cued)
}

fn sets_any(block: &Block, keys: &[&str]) -> bool {
    keys.iter().filter_map(|key| block.entry(key)).any(is_set)
}

fn look_needs_light(look: &Block) -> bool {
    let is_smoke = |style: &Entry| style.value.text() == LookStyle::Smoke.name();
    look.entry(Look::STYLE.name).is_some_and(is_smoke) || sets_any(look, &LOOK_KEYS)
}

/// The share of an emitter's particles that is dust. Only a galaxy has any.
pub fn dust_share(emitter: &Block) -> f64 {
    let disc = (1.0 - emitter.get(Emitter::BULGE)) * (1.0 - emitter.get(Emitter::HALO));
    disc * emitter.get(Emitter::DUST)
}

impl SystemView<'_> {
    pub fn has_dust(&self) -> bool {
        self.emitters
            .iter()
            .any(|emitter| dust_share(emitter) > 0.0)
    }
}

impl Scene {
    pub fn is_lit(&self) -> bool {
        let has_material = |collider| sets_any(collider, &COLLIDER_KEYS);
        match self.light.get(Light::MODE) {
            LightMode::On => true,
            LightMode::Off => false,
            LightMode::Auto => {
                self.light.entries.iter().any(is_set)
                    || look_needs_light(&self.look)
                    || (self.systems.iter()).any(|system| look_needs_light(&system.look))
                    || self.system_views().any(|system| system.has_dust())
                    || self.colliders.iter().any(has_material)
            }
        }
    }

    /// Whether its sky is a picture.
    pub fn has_environment(&self) -> bool {
        !self.light.get(Light::ENVIRONMENT).is_empty() && self.is_lit()
    }

    /// That picture. Resolving its path asks the file system, so this is not for every frame.
    pub fn environment_file(&self) -> Option<PathBuf> {
        self.has_environment()
            .then(|| self.resolve(&self.light.get(Light::ENVIRONMENT)))
    }
}

impl Light {
    /// The unit vector towards the sun.
    pub fn unit_direction(&self) -> DVec3 {
        self.direction.normalize_or(DVec3::Y)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_scene_that_asks_is_lit_and_it_stays_so_when_saved() {
        let cases = [
            (
                include_str!("../../tests/fixtures/format-1-scene.toml"),
                false,
            ),
            (
                "look = { style = 'liquid', murk = 9 }\ncollider = [{ kind = 'box' }]",
                false,
            ),
            ("light.direction = [1, 2, 0]", true),
            ("light.mode = 'on'", true),
            ("light = { mode = 'off', sky = 'day' }", false),
            (
                "light.animate.sun = { wave = 'sine', amplitude = 1, period = 2 }",
                true,
            ),
            ("look.style = 'smoke'", true),
            ("system = [{}, { look.style = 'smoke' }]", true),
            ("look.ripples = 1", true),
            ("collider = [{ kind = 'sphere', metal = 1 }]", true),
            ("emitter = [{ kind = 'galaxy', dust = 0.1 }]", true),
        ];
        for (text, is_lit) in cases {
            let scene = Scene::parse(text, "test").unwrap();
            let saved = Scene::parse(&scene.to_toml(), "saved").unwrap();
            assert_eq!([scene.is_lit(), saved.is_lit()], [is_lit; 2], "{text}");
        }
    }
}
