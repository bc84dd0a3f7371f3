use super::*;
use crate::scene::params::{Collider, Emitter, Liquid, ModelKind, Morph};
use crate::scene::{Block, presets};
use crate::sim::{Ride, warnings};

const LAPTOP: Setting = Setting {
    start: &Start::Emitters,
    time: 1.0,
    is_software: false,
};

fn with_parts(mut scene: Scene, parts: &[Part], setting: &Setting) -> Scene {
    for part in parts {
        part.add_to(&mut scene, setting).unwrap();
    }
    scene
}

fn assert_sound(scene: &Scene, case: &str) {
    let text = scene.to_toml();
    assert_eq!(&Scene::parse(&text, "saved").unwrap(), scene, "{case}");
    let warnings = warnings(scene, &Start::Emitters, None, false);
    assert!(warnings.is_empty(), "{case}: {warnings:?}");
}

/// The particles of one emitter.
fn slots(scene: &Scene, system: usize, emitter: usize) -> f64 {
    let system = &scene.systems[system];
    let share = system.emitters[emitter].get(Emitter::SHARE);
    (f64::from(system.count()) * share / systems::total_share(&system.emitters)).round()
}

#[test]
fn sand_lies_above_the_water_whichever_comes_first() {
    for order in [[Part::Pool, Part::Sand], [Part::Sand, Part::Pool]] {
        let scene = with_parts(empty_scene(false), &order, &LAPTOP);
        let named = |name: &str| {
            scene
                .blocks()
                .find(|(_, block)| block.name == name)
                .unwrap()
                .1
        };
        let (bank, heap, pool) = (
            Collider::of(named("Bank")),
            Emitter::of(named("Heap")),
            Emitter::of(named("Pool")),
        );
        let bank_top = bank.position.y + 0.5 * bank.size.y;
        assert!(bank_top > 1.5 * pool.size.y && heap.position.y - heap.height >= bank_top - 1e-6);
        assert!((heap.position.x - bank.position.x).abs() + heap.radius <= 0.5 * bank.size.x);
        assert!(bank.position.x + 0.5 * bank.size.x <= pool.position.x - 0.5 * pool.size.x + 1e-6);
    }
}

#[test]
fn any_two_parts_in_an_empty_scene_read_back_and_draw_no_warning() {
    assert_sound(&empty_scene(false), "empty");
    for (first, is_software) in Part::ALL.into_iter().zip([false, true].into_iter().cycle()) {
        let setting = Setting {
            is_software,
            ..LAPTOP
        };
        for second in Part::ALL {
            let mut scene = empty_scene(false);
            for part in [first, second] {
                let is_idle = matches!(part, Part::Burst | Part::Morph) && has_no_particles(&scene);
                assert_eq!(part.add_to(&mut scene, &setting).is_err(), is_idle);
            }
            assert_sound(&scene, &format!("{first:?}, {second:?}"));
        }
    }
}

#[test]
fn a_part_in_a_preset_draws_no_warning_and_leaves_its_systems_their_forces() {
    for name in presets::gallery() {
        let preset = presets::scene(name).unwrap();
        for part in Part::ALL {
            let mut scene = preset.clone();
            if part.add_to(&mut scene, &LAPTOP).is_err() {
                assert_eq!(scene, preset);
                assert!(preset.is_flat(), "{name} refuses {part:?}");
                continue;
            }
            let warnings = warnings(&scene, &Start::Emitters, None, false);
            assert!(warnings.is_empty(), "{name}, {part:?}: {warnings:?}");
            for system in preset
                .system_views()
                .filter(|_| !matches!(part, Part::Burst | Part::Morph))
            {
                let now = scene.system(system.index);
                let titles =
                    |forces: Vec<&Block>| forces.into_iter().map(Block::title).collect::<Vec<_>>();
                assert_eq!(
                    titles(now.forces().collect()),
                    titles(system.forces().collect()),
                    "{name}, {part:?}"
                );
                assert_eq!(now.model, system.model, "{name}, {part:?}");
            }
        }
    }
}

#[test]
fn a_tap_and_a_pool_leave_each_other_their_particles_and_their_spacing() {
    let cases = [
        (presets::scene("pool").unwrap(), Part::Tap),
        (
            with_parts(empty_scene(false), &[Part::Pool], &LAPTOP),
            Part::Tap,
        ),
        (
            with_parts(empty_scene(false), &[Part::Tap], &LAPTOP),
            Part::Pool,
        ),
    ];
    for (before, part) in cases {
        let after = with_parts(before.clone(), &[part], &LAPTOP);
        assert_eq!(after.systems.len(), before.systems.len());
        assert_eq!(slots(&after, 0, 0), slots(&before, 0, 0));
        assert!(slots(&after, 0, 1) > 10_000.0);
        assert_eq!(after.systems[0].model, before.systems[0].model);
    }
}

#[test]
fn the_ball_has_water_to_float_on_and_keeps_its_weight_whatever_follows() {
    let parts = [Part::Snow, Part::FloatingBall, Part::Word, Part::Sand];
    for first in 0..2 {
        let scene = with_parts(empty_scene(false), &parts[first..], &LAPTOP);
        assert_sound(&scene, "ball");
        let (_, ball) = scene.bodies().next().unwrap();
        let water = scene.system(scene.system_named("Water").unwrap());
        assert!(ball.get(Collider::DENSITY) < water.model.get(Liquid::DENSITY));
        assert!(ball.get(Collider::POSITION).y > water::depth(&scene));
        assert!(ball.acts_on("Water") && ball.acts_on("Sand"));
        assert!(water.forces().all(|force| scene.force_moves(force, ball)));
    }
}

#[test]
fn smoke_and_sparks_ride_the_flame_in_any_order() {
    let mut parts = [Part::Flame, Part::Smoke, Part::Sparks, Part::Floor];
    for _ in 0..parts.len() {
        parts.rotate_left(1);
        let scene = with_parts(empty_scene(false), &parts, &LAPTOP);
        assert_sound(&scene, "campfire");
        for name in ["Smoke", "Sparks"] {
            let system = scene.system(scene.system_named(name).unwrap());
            assert_eq!(ModelKind::of(&system.model), ModelKind::Free);
            assert_eq!(
                Ride::of(system).map(|ride| ride.system),
                scene.system_named("Flame")
            );
        }
    }
}

#[test]
fn a_software_device_gets_fewer_particles_and_a_burst_begins_now() {
    let software = Setting {
        is_software: true,
        ..LAPTOP
    };
    for part in [Part::Tap, Part::Pool, Part::Flame, Part::Sand, Part::Word] {
        let count = |setting| with_parts(empty_scene(false), &[part], setting).count();
        assert!(count(&software) < count(&LAPTOP) / 4, "{part:?}");
    }
    let scene = with_parts(empty_scene(false), &[Part::Word, Part::Burst], &LAPTOP);
    let span = scene.forces.last().unwrap().span;
    assert_eq!((span.start, span.stop), (1.0, Some(1.5)));
}

#[test]
fn a_morph_begins_now_in_the_words_place_and_spells_something_else() {
    let scene = with_parts(
        empty_scene(false),
        &[Part::Floor, Part::Word, Part::Morph],
        &LAPTOP,
    );
    let word = Emitter::of(&scene.systems[0].emitters[0]);
    let morph = scene.forces.last().unwrap();
    assert_eq!(morph.span.start, LAPTOP.time);
    assert_eq!(morph.get(Morph::POSITION), word.position);
    assert_eq!(morph.get(Morph::WIDTH), word.width);
    assert_ne!(morph.get(Morph::TEXT), word.text);
}

#[test]
fn a_part_that_does_not_fit_is_refused_and_changes_nothing() {
    let mut scene = with_parts(empty_scene(false), &[Part::Logs; 6], &LAPTOP);
    let before = scene.clone();
    assert!(Part::Logs.add_to(&mut scene, &LAPTOP).is_err());
    assert_eq!(scene, before);
}
