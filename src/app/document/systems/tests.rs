use std::sync::Arc;

use super::*;
use crate::engine::{Engine, LoadedScene, QueueMode, save_state};
use crate::formats::{self, Sampling};
use crate::scene::params::{Emitter, ModelKind};
use crate::scene::{Section, presets};
use crate::sim::solvers;
use crate::testing;

#[test]
fn every_model_joins_every_preset_inside_its_bounds_and_can_be_read_back() {
    for name in presets::names() {
        for model in Section::Model.kinds() {
            let mut scene = presets::scene(name).unwrap();
            let case = format!("{} in {name}", model.name);
            let index = add(&mut scene, &Start::Emitters, model).expect(&case);
            assert_eq!(Scene::parse(&scene.to_toml(), &case).unwrap(), scene);
            let system = scene.system(index);
            assert_eq!(system.count(), 20_000, "{case}");

            let emitter = Emitter::of(&system.emitters[0]);
            let mut half_size = 0.0;
            if let Some(packing) = solvers::properties(system, false).packing {
                let dimensions = if system.is_flat() { 2 } else { 3 };
                let capacity = (emitter.size.x / packing.spacing).powi(dimensions);
                assert!(
                    (18_000.0..22_000.0).contains(&capacity),
                    "{case}: {capacity}"
                );
                half_size = 0.5 * emitter.size.x;
            }
            if let Some((min, max)) = scene.extent() {
                assert!((emitter.position - half_size).cmpgt(min).all(), "{case}");
                assert!((emitter.position + half_size).cmplt(max).all(), "{case}");
            }
        }
    }
}

#[test]
fn a_new_liquid_in_a_box_lies_on_a_grid_and_can_be_given_whitewater() {
    for (preset, has_box) in [("bench-grains", true), ("nebula", false)] {
        let mut scene = presets::scene(preset).unwrap();
        assert!(!takes_whitewater(&scene));
        add(&mut scene, &Start::Emitters, ModelKind::Liquid.kind()).unwrap();
        assert_eq!(
            add_whitewater(&mut scene, &Start::Emitters).is_some(),
            has_box
        );
        assert_eq!(Scene::parse(&scene.to_toml(), preset).unwrap(), scene);
        let warnings = crate::sim::warnings(&scene, &Start::Emitters, None, false);
        assert!(!warnings.concat().contains("whitewater"), "{warnings:?}");
    }
}

#[test]
fn additions_stop_at_the_limits_on_particles_and_on_systems() {
    let mut scene = Scene::default();
    scene.rescale(MAX_COUNT - 5);
    assert_eq!(duplicate(&mut scene, &Start::Emitters, 0), Some(1));
    assert_eq!(scene.systems[1].count(), 5);
    assert_eq!(
        add(&mut scene, &Start::Emitters, ModelKind::Free.kind()),
        None
    );

    scene.rescale(1000);
    while duplicate(&mut scene, &Start::Emitters, 0).is_some() {}
    assert_eq!(scene.systems.len(), MAX_SYSTEMS);
}

#[test]
fn a_copy_feels_the_forces_of_its_original() {
    let text = "system = [{ name = 'A' }, { name = 'B' }]
        force = [{ kind = 'drag', systems = ['A'] }, { kind = 'wind', systems = ['B'] }]";
    let mut scene = Scene::parse(text, "").unwrap();
    let copy = duplicate(&mut scene, &Start::Emitters, 0).unwrap();
    let forces: Vec<_> = scene.system(copy).forces().collect();
    assert_eq!(forces, [&scene.forces[0]]);
}

#[test]
fn the_system_that_holds_loaded_points_cannot_hand_them_on() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("points.xyz");
    std::fs::write(&path, "0 0 0\n1 1 1\n").unwrap();
    let sampling = Sampling {
        count: 2,
        surface: false,
        keep_ground: false,
    };
    let start = Start::Points(Arc::new(formats::read_points(&path, sampling).unwrap()));
    let scene = Scene::parse("system = [{}, {}]", "").unwrap();
    assert_eq!(check_removal(&scene, &start, 0), Err(MOVES_PARTICLES));
    assert_eq!(check_removal(&scene, &start, 1), Ok(()));
    assert_eq!(check_removal(&scene, &Start::Emitters, 0), Ok(()));
}

#[test]
fn no_system_takes_another_ones_particles_from_a_snapshot() {
    let text =
        "system = [{ name = 'A', particles.count = 9 }, { name = 'B', particles.count = 7 }]";
    let saved = Scene::parse(text, "").unwrap();
    let gpu = testing::gpu_with(false, "");
    let mut engine = Engine::new(&gpu, &saved, &Start::Emitters, QueueMode::Single, false).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("two.mote");
    save_state(&path, &saved, &engine.world.freeze(true).unwrap()).unwrap();
    let LoadedScene {
        mut scene, start, ..
    } = LoadedScene::file(&path).unwrap();

    assert_eq!(check_removal(&scene, &start, 0), Ok(()));
    assert_eq!(duplicate(&mut scene, &start, 0), Some(2));
    assert_eq!(check_removal(&scene, &start, 1), Err(MOVES_PARTICLES));
    assert_eq!(rename(&mut scene, &start, 1, "C"), Ok(()));
    assert_eq!(rename(&mut scene, &start, 2, "B"), Err(MOVES_PARTICLES));
    scene.systems.truncate(1);
    assert_eq!(duplicate(&mut scene, &start, 0), None);
}
