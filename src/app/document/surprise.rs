//! "Surprise me": a variation of a scene that stays near what its author made look good.

use std::f64::consts::PI;

use glam::{DQuat, DVec3};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::new_system::three_digits;
use crate::scene::params::{Emitter, Life, Look, LookPalette};
use crate::scene::{Animation, Entry, Scene, Section, Type, Value};

const VARIED_SECTIONS: [Section; 4] = [
    Section::Model,
    Section::Look,
    Section::Emitter,
    Section::Force,
];
/// A number is multiplied or divided by at most this.
const MAX_FACTOR: f64 = 1.6;

/// Remembers the scene that surprises vary: variations of variations would wander off.
#[derive(Default)]
pub struct Surprises {
    last: Option<Variation>,
}

struct Variation {
    original: Scene,
    varied: Scene,
}

impl Surprises {
    /// Varies all of the scene but its camera.
    pub fn apply(&mut self, scene: &mut Scene, seed: u64) {
        let original = match self.last.take() {
            Some(last) if equal_but_for_camera(&last.varied, scene) => last.original,
            _ => scene.clone(),
        };
        let mut varied = vary(&original, seed);
        varied.camera = scene.camera.clone();
        *scene = varied.clone();
        self.last = Some(Variation { original, varied });
    }
}

fn equal_but_for_camera(first: &Scene, second: &Scene) -> bool {
    let mut second = second.clone();
    second.camera = first.camera.clone();
    *first == second
}

struct Random {
    seed: u64,
    draws: u64,
}

impl Random {
    /// From -1 to 1.
    fn signed(&mut self) -> f64 {
        self.draws += 1;
        let bits = xxh3_64_with_seed(&self.draws.to_le_bytes(), self.seed);
        bits as i64 as f64 / i64::MAX as f64
    }

    /// From 0 to 1.
    fn unsigned(&mut self) -> f64 {
        self.signed().abs()
    }
}

fn vary(original: &Scene, seed: u64) -> Scene {
    let mut random = Random { seed, draws: 0 };
    // Turning a colour about the grey axis shifts its hue.
    let hue_shift = DQuat::from_axis_angle(DVec3::ONE.normalize(), PI * random.signed());
    let entries = || original.blocks().flat_map(|(_, block)| &block.entries);
    let has_pins = entries().any(|entry| entry.featured && is_magnitude(entry));
    let mut scene = original.clone();
    for (address, written) in original.blocks() {
        let section = address.section;
        if !VARIED_SECTIONS.contains(&section) {
            continue;
        }
        let block = scene.block_mut(address).expect("the scene is a copy");
        for entry in &mut block.entries {
            // The author pinned these as the sliders most worth moving.
            let is_chosen = if has_pins {
                entry.featured
            } else {
                shapes_motion(entry, section) && written.uses(&entry.param)
            };
            if is_chosen && is_magnitude(entry) {
                scale(entry, MAX_FACTOR.powf(random.signed()));
            } else {
                vary_colors(entry, section, hue_shift, &mut random);
            }
        }
    }
    scene
}

fn is_magnitude(entry: &Entry) -> bool {
    matches!(entry.param.ty, Type::Number | Type::Vector)
}

/// What is varied in a scene that pins nothing.
fn shapes_motion(entry: &Entry, section: Section) -> bool {
    let param = &entry.param;
    match section {
        Section::Force | Section::Model => !param.fixed && !param.advanced,
        Section::Emitter => [Emitter::SPEED.name, Emitter::SPREAD.name].contains(&&*param.name),
        _ => false,
    }
}

/// Changes the keys of a keyed entry, since they hide its own value.
fn change_values(entry: &mut Entry, change: impl Fn(DVec3) -> DVec3) {
    if let Some(Animation::Keyframes { keys, .. }) = &mut entry.animation {
        for key in keys {
            key.value = change(key.value);
        }
    } else {
        entry.value = entry.value.with_vector(change(entry.value.vector()));
    }
}

/// A number stays on its slider, and one that was typed past its ends stays as it is.
fn scale(entry: &mut Entry, factor: f64) {
    let [low, high] = entry.param.range;
    let scaled = |number: f64| {
        if (low..=high).contains(&number) {
            three_digits(number * factor).clamp(low, high)
        } else {
            number
        }
    };
    change_values(entry, |vector| vector.map(scaled));
}

/// Also the matrix of particle life, which is as much a matter of chance.
fn vary_colors(entry: &mut Entry, section: Section, hue_shift: DQuat, random: &mut Random) {
    let recolor = |color: DVec3| {
        let shifted = (hue_shift * color).clamp(DVec3::ZERO, DVec3::ONE);
        (shifted * 255.0).round() / 255.0
    };
    let param = entry.param.clone();
    match (&param.ty, &mut entry.value) {
        (Type::Color, _) if matches!(section, Section::Emitter | Section::Force) => {
            change_values(entry, recolor);
        }
        (Type::Gradient, Value::Rows(stops)) => {
            for stop in stops {
                recolor(DVec3::from_slice(stop)).write_to_slice(stop);
            }
        }
        (Type::ColorCurve, Value::Rows(keys)) => {
            for key in keys {
                recolor(DVec3::from_slice(&key[1..])).write_to_slice(&mut key[1..]);
            }
        }
        (Type::Choice(choices), Value::Text(now))
            if param.name == Look::PALETTE.name && now != LookPalette::Gradient.name() =>
        {
            let index = (random.unsigned() * choices.len() as f64) as usize % choices.len();
            now.clone_from(&choices[index]);
        }
        (Type::Integer, value) if param.name == Life::MATRIX_SEED.name => {
            *value = (random.unsigned() * param.range[1]).round().into();
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::presets;

    #[test]
    fn every_system_is_varied() {
        let text = "system = [{}, { look.color_over_life = [[0, '#ff4000']] }]";
        let original = Scene::parse(text, "").unwrap();
        let varied = vary(&original, 1);
        assert_ne!(varied.systems[0].emitters, original.systems[0].emitters);
        assert_ne!(varied.systems[1].emitters, original.systems[1].emitters);
        assert_ne!(varied.systems[1].look, original.systems[1].look);
    }

    #[test]
    fn a_scene_that_pins_nothing_changes_its_motion_too() {
        let text = "emitter = [{ speed = 2 }]\nforce = [{ kind = 'wind' }, { kind = 'vortex' }]";
        let original = Scene::parse(text, "").unwrap();
        let varied = vary(&original, 1);
        assert_ne!(varied.forces[0], original.forces[0]);
        assert_ne!(varied.forces[1], original.forces[1]);
        assert_ne!(varied.systems[0].emitters[0].get(Emitter::SPEED), 2.0);
    }

    #[test]
    fn a_keyed_value_changes_in_its_keys_and_not_in_the_number_that_they_hide() {
        let text = "emitter = [{ speed = 2, featured = ['speed'], animate.speed.keys = [[0, 3]] }]";
        let varied = vary(&Scene::parse(text, "").unwrap(), 1);
        let emitter = &varied.systems[0].emitters[0];
        assert_eq!(emitter.get(Emitter::SPEED), 2.0);
        assert_ne!(emitter.get_at(Emitter::SPEED, Some(0.0)), 3.0);
    }

    #[test]
    fn every_variation_is_a_different_valid_scene_of_the_same_structure() {
        for (name, seed) in presets::gallery().into_iter().zip(0..) {
            let original = presets::scene(name).unwrap();
            let varied = vary(&original, seed);
            assert_ne!(varied, original, "{name}");
            assert_eq!(Scene::parse(&varied.to_toml(), name).unwrap(), varied);
            assert!(
                varied
                    .blocks()
                    .zip(original.blocks())
                    .all(|((_, a), (_, b))| a.kind == b.kind)
            );
        }
    }
}
