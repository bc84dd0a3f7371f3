//! "Surprise me": a variation of a scene that stays near what its author made look good.

use glam::{DQuat, DVec3};

use crate::scene::{Scene, Section, Type, Value};

/// Always vary the scene as it was opened: variations of variations would wander off.
pub fn vary(original: &Scene, seed: u64) -> Scene {
    let mut draws = 0u64;
    // From -1 to 1.
    let mut random = || {
        draws += 1;
        xxhash_rust::xxh3::xxh3_64_with_seed(&draws.to_le_bytes(), seed) as i64 as f64
            / i64::MAX as f64
    };
    let turn = DQuat::from_axis_angle(DVec3::ONE.normalize(), std::f64::consts::PI * random());
    let recolor =
        |color: DVec3| ((turn * color).clamp(DVec3::ZERO, DVec3::ONE) * 255.0).round() / 255.0;
    let mut scene = original.clone();
    for section in [
        Section::Model,
        Section::Look,
        Section::Emitter,
        Section::Force,
    ] {
        for entry in scene
            .list_mut(section)
            .iter_mut()
            .flat_map(|block| &mut block.entries)
        {
            let [low, high] = entry.param.range;
            entry.value = match (&entry.param.ty, &entry.value) {
                (Type::Color, Value::Vector(color)) if section == Section::Emitter => {
                    recolor(*color).into()
                }
                (Type::Gradient, Value::Rows(stops)) => Value::Rows(
                    stops
                        .iter()
                        .map(|stop| recolor(DVec3::from_slice(stop)).to_array().into())
                        .collect(),
                ),
                (Type::Choice(choices), Value::Text(now))
                    if entry.param.name == "palette" && now != "gradient" =>
                {
                    choices[(random().abs() * choices.len() as f64) as usize % choices.len()]
                        .as_str()
                        .into()
                }
                (Type::Integer, _) if entry.param.name == "matrix_seed" => {
                    (random().abs() * high).round().into()
                }
                // The author pinned these as the sliders most worth moving.
                (Type::Number, Value::Number(value))
                    if entry.featured && (low..=high).contains(value) =>
                {
                    let varied: f64 = format!("{:.2e}", value * 1.6f64.powf(random()))
                        .parse()
                        .expect("it is a number");
                    varied.clamp(low, high).into()
                }
                _ => continue,
            };
        }
    }
    scene
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::presets;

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
