//! "Surprise me": a variation of a scene that stays near what its author made look good.

use std::f64::consts::PI;

use glam::{DQuat, DVec3};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::scene::params::{Life, Look, LookPalette};
use crate::scene::{Entry, Scene, Section, Type, Value};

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
    let mut scene = original.clone();
    for (address, _) in original.blocks() {
        let section = address.section;
        if !VARIED_SECTIONS.contains(&section) {
            continue;
        }
        let block = scene.block_mut(address).expect("the scene is a copy");
        for entry in &mut block.entries {
            if let Some(value) = varied_value(entry, section, hue_shift, &mut random) {
                entry.value = value;
            }
        }
    }
    scene
}

fn varied_value(
    entry: &Entry,
    section: Section,
    hue_shift: DQuat,
    random: &mut Random,
) -> Option<Value> {
    let recolor = |color: DVec3| {
        let shifted = (hue_shift * color).clamp(DVec3::ZERO, DVec3::ONE);
        (shifted * 255.0).round() / 255.0
    };
    let name = &entry.param.name;
    let [low, high] = entry.param.range;
    match (&entry.param.ty, &entry.value) {
        (Type::Color, Value::Vector(color)) if section == Section::Emitter => {
            Some(recolor(*color).into())
        }
        (Type::Gradient, Value::Rows(stops)) => {
            let colors = stops.iter().map(|stop| recolor(DVec3::from_slice(stop)));
            let rows = colors.map(|color| color.to_array().into()).collect();
            Some(Value::Rows(rows))
        }
        (Type::ColorCurve, Value::Rows(keys)) => {
            let mut keys = keys.clone();
            for key in &mut keys {
                recolor(DVec3::from_slice(&key[1..])).write_to_slice(&mut key[1..]);
            }
            Some(Value::Rows(keys))
        }
        (Type::Choice(choices), Value::Text(now))
            if name == Look::PALETTE.name && now != LookPalette::Gradient.name() =>
        {
            let index = (random.unsigned() * choices.len() as f64) as usize % choices.len();
            Some(choices[index].as_str().into())
        }
        (Type::Integer, _) if name == Life::MATRIX_SEED.name => {
            Some((random.unsigned() * high).round().into())
        }
        // The author pinned these as the sliders most worth moving.
        (Type::Number, Value::Number(value)) if entry.featured && (low..=high).contains(value) => {
            let varied = value * MAX_FACTOR.powf(random.signed());
            let three_digits: f64 = format!("{varied:.2e}").parse().expect("it is a number");
            Some(three_digits.clamp(low, high).into())
        }
        _ => None,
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
