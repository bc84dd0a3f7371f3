use super::refusal;
use crate::scene::params::{Emitter, Look, ModelKind};
use crate::scene::*;

const TWO: &str = "format = 1
look = { streak = 0.1, size = 0.5 }

[[system]]
name = 'Water'
particles.count = 3000
model = { kind = 'liquid', spacing = 0.1 }

[[system]]
name = 'Sparks'
particles.count = 1000
look = { streak = 0.04 }

[[system.emitter]]
mode = 'collision'
source = 'Water'

[[force]]
kind = 'gravity'
systems = ['Sparks']
";

fn two() -> Scene {
    Scene::parse(TWO, "").unwrap()
}

fn with(scene: &Scene, settings: &[&str]) -> anyhow::Result<Scene> {
    scene.with_settings(&settings.iter().map(ToString::to_string).collect::<Vec<_>>())
}

fn counts(scene: &Scene) -> Vec<u32> {
    scene.systems.iter().map(System::count).collect()
}

#[test]
fn a_system_has_its_own_look_and_the_forces_that_name_it() {
    let scene = two();
    let looks = [0, 1].map(|index| Look::of(&scene.look_of(index)));
    assert_eq!(
        looks.map(|look| (look.streak, look.size)),
        [(0.1, 0.5), (0.04, 0.5)]
    );
    assert_eq!(
        [0, 1].map(|index| scene.system(index).forces().count()),
        [0, 1]
    );
    assert_eq!(scene.to_toml(), TWO);
}

#[test]
fn a_mistake_about_systems_is_refused_by_name() {
    let cases = [
        (
            "model.kind = 'flock'\n[[system]]",
            "my.toml:1: `model` cannot stand at the top of a scene that has [[system]]",
        ),
        (
            "[[system]]\n[[emitter]]",
            "move it under a system, as [[system.emitter]]",
        ),
        (
            "[[system]]\nname = 'A'\n[[system]]\nname = 'A'",
            "my.toml:4: two systems are named \"A\"",
        ),
        (
            "[[system]]\nname = 'Sparks'\n[[force]]\nkind = 'drag'\nsystems = ['sparks']",
            "my.toml:5: `force.0.systems` names no system \"sparks\"; did you mean `Sparks`?",
        ),
        (
            "emitter.source = 'Rain'",
            "`emitter.0.source` names no system \"Rain\"",
        ),
        (
            "[[system]]\nlook.bloom = 0",
            "my.toml:2: `system.0.look.bloom` belongs to the whole picture",
        ),
        (
            "[[system]]\n[[system.force]]",
            "`system.0.force` belongs to the scene",
        ),
        (
            "[[system]]\nparticle.count = 1",
            "unknown key `system.0.particle`; did you mean `particles`?",
        ),
        (
            &"[[system]]\n".repeat(9),
            "my.toml:9: a scene may have at most 8 of `system`",
        ),
        (
            &"[[system]]\nparticles.count = '3G'\n".repeat(2),
            "has 6000000000 particles in all",
        ),
        (
            "emitter = { start = 2, stop = 2 }",
            "`emitter.0.stop` must be later than `start`, which is 2",
        ),
        (
            "look.size_over_life = [[1, 1], [0, 2]]",
            "needs ages from 0 to 1, in rising order",
        ),
        (
            "look.color_over_life = ['#fff']",
            "must be pairs of an age and a colour",
        ),
    ];
    for (text, message) in cases {
        assert!(refusal(text).contains(message), "{}", refusal(text));
    }
}

#[test]
fn a_scene_of_one_system_is_saved_without_the_list_until_it_needs_it() {
    let text =
        "format = 1\n\n# How many\n[particles]\ncount = 7\n\n# The jet\n[[emitter]]\nspeed = 2\n";
    let mut scene = Scene::parse(text, "").unwrap();
    scene.add_system(System::new("Smoke".into()));
    let saved = scene.to_toml();
    for kept in [
        "# How many\n[system.particles]\ncount = 7",
        "# The jet\n[[system.emitter]]\nspeed = 2",
    ] {
        assert!(saved.contains(kept), "{saved}");
    }
    assert_eq!(Scene::parse(&saved, "").unwrap(), scene);
    scene.remove_system(1);
    assert_eq!(scene.to_toml(), text);
}

#[test]
fn references_follow_a_renamed_system_and_end_with_a_removed_one() {
    let mut scene = two();
    assert!(!scene.rename_system(0, "Sparks"));
    assert!(scene.rename_system(0, "Rain") && scene.rename_system(1, "Spray"));
    assert_eq!(scene.systems[1].emitters[0].get(Emitter::SOURCE), "Rain");
    assert_eq!(scene.system(1).forces().count(), 1);
    scene.remove_system(0);
    assert!(scene.systems[0].emitters[0].muted);
    assert_eq!(Scene::parse(&scene.to_toml(), "").unwrap(), scene);
}

#[test]
fn rescaling_shares_the_exact_total_in_proportion() {
    for (total, expected) in [(8, [6, 2]), (32_001, [24_001, 8000]), (2, [1, 1])] {
        let mut scene = two();
        scene.rescale(total);
        assert_eq!(counts(&scene), expected);
    }
}

#[test]
fn rescaling_fireworks_changes_the_stars_in_a_burst_and_not_the_rockets() {
    let mut scene = crate::scene::presets::scene("fireworks").unwrap();
    let before = scene.clone();
    scene.rescale(180_032);
    assert_eq!(counts(&scene), [140_000, 16, 16, 40_000]);
    assert_eq!(scene.systems[1], before.systems[1]);
    let births =
        |scene: &Scene, system: usize| scene.systems[system].emitters[0].get(Emitter::PER_EVENT);
    assert_eq!(births(&scene, 0), 10 * births(&before, 0));
    assert_eq!(births(&scene, 3), births(&before, 3));
    scene.rescale(8);
    assert_eq!(scene.count(), 8);
}

#[test]
fn settings_reach_each_system_and_add_one() {
    let scene = two();
    assert_eq!(
        counts(&with(&scene, &["system.1.particles.count=9k"]).unwrap()),
        [3000, 9000]
    );
    assert_eq!(
        counts(&with(&scene, &["particles.count=400"]).unwrap()),
        [300, 100]
    );

    let settings = [
        "system.2.name=Sand",
        "system.2.model.kind=grains",
        "system.2.emitter.0.speed=3",
        "system.2.look.size=2",
        "emitter.0.speed=4",
    ];
    let edited = with(&scene, &settings).unwrap();
    let sand = &edited.systems[2];
    assert_eq!(ModelKind::of(&sand.model), ModelKind::Grains);
    assert_eq!(sand.emitters[0].get(Emitter::SPEED), 3.0);
    assert_eq!(edited.look_of(2).get(Look::SIZE), 2.0);
    assert_eq!(edited.systems[0].emitters[0].get(Emitter::SPEED), 4.0);

    let lone = with(&Scene::default(), &["system.0.particles.count=5"]).unwrap();
    assert!(lone.count() == 5 && !lone.to_toml().contains("system"));
    let error = with(&scene, &["system.5.particles.count=1"]).unwrap_err();
    assert!(
        error.to_string().contains("the scene has 2 of `system`"),
        "{error}"
    );
}

#[test]
fn settings_cannot_swap_the_names_of_systems() {
    let text = "system = [{ name = 'A' }, { name = 'B' }]\nforce = [{ kind = 'gravity', systems = ['A'] }]";
    let scene = Scene::parse(text, "").unwrap();
    let error = with(&scene, &["system.0.name=B", "system.1.name=A"]).unwrap_err();
    assert!(error.to_string().contains("a name that no other has"));
}

#[test]
fn a_setting_for_a_text_may_look_like_a_number() {
    let settings = [
        "system.0.name=1",
        "emitter.0.kind=text",
        "emitter.0.text=2027",
        "title=true",
    ];
    let expected =
        "title = 'true'\nsystem = [{ name = '1', emitter = [{ kind = 'text', text = '2027' }] }]";
    assert_eq!(
        with(&Scene::parse("", "").unwrap(), &settings).unwrap(),
        Scene::parse(expected, "").unwrap()
    );
}
