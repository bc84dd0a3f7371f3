//! Several systems in one world.

use glam::UVec2;

use super::*;
use crate::sim::solvers::odometer;

/// Two single particles at rest, and steps that are exact in binary.
const PAIR: &str = "time.dt = 0.015625
    system = [
        { name = 'A', particles.count = 1, emitter = [{ kind = 'point' }] },
        { name = 'B', particles.count = 1, emitter = [{ kind = 'point', position = [1, 0, 0] }] },
    ]";

#[test]
fn a_force_acts_on_its_systems_alone_and_between_its_times() {
    let forces = "force = [
        { kind = 'gravity', acceleration = [0, -2, 0], systems = ['B'] },
        { kind = 'gravity', acceleration = [0, 0, 4], start = 0.25, stop = 0.75 },
    ]";
    let mut engine = start(&testing::gpu(), &scene(&format!("{PAIR}\n{forces}")));
    for (seconds, pushed_for) in [(0.25, 0.0), (0.5, 0.25), (0.75, 0.5), (1.0, 0.5)] {
        let bodies = engine.after_seconds(0.25);
        assert_eq!(bodies.len(), 2);
        assert_near(bodies[0].velocity, [0.0, 0.0, 4.0 * pushed_for], 1e-6);
        assert_near(
            bodies[1].velocity,
            [0.0, -2.0 * seconds, 4.0 * pushed_for],
            1e-6,
        );
    }
}

#[test]
fn a_collider_holds_its_systems_alone_and_until_it_stops() {
    let floor = "force = [{ kind = 'gravity', acceleration = [0, -2, 0] }]
        collider = [{ kind = 'plane', restitution = 0, systems = ['A'], stop = 1 }]";
    let mut engine = start(&testing::gpu(), &scene(&format!("{PAIR}\n{floor}")));
    for heights in [[0.0, -1.0], [-1.0, -4.0]] {
        let bodies = engine.after_seconds(1.0);
        assert_near(bodies[0].position, [0.0, heights[0], 0.0], 0.04);
        assert_near(bodies[1].position, [1.0, heights[1], 0.0], 0.04);
    }
}

#[test]
fn an_emitter_gives_birth_only_between_its_times() {
    let gpu = testing::gpu();
    let counts = |keys: &str| {
        let text = format!(
            "time.dt = 0.015625\nparticles.count = 200\n\
             emitter = [{{ {keys}, lifetime_variation = 0, start = 0.5, stop = 1.5 }}]"
        );
        let mut engine = start(&gpu, &scene(&text));
        // At 0.375 s, 1 s, 1.625 s and 2.25 s.
        [24, 40, 40, 40].map(|steps| engine.after(steps).len())
    };
    assert_eq!(counts("mode = 'rate', rate = 64"), [0, 32, 64, 64]);
    assert_eq!(
        counts("mode = 'burst', interval = 0.375, burst = 0.1"),
        [0, 40, 60, 60]
    );
    let steady = counts("lifetime = 0.25");
    assert_eq!([steady[0], steady[1], steady[3]], [0, 200, 0]);
}

#[test]
fn a_system_among_others_moves_as_it_does_alone() {
    let gpu = testing::gpu();
    let mut together = three_models();
    together.time.set(Time::DT, 0.0002);
    let mut alone = together.clone();
    alone.remove_system(2);
    alone.remove_system(1);
    let water = start(&gpu, &alone).after(60);
    assert_eq!(water.len(), 216);
    assert_eq!(of_system(&start(&gpu, &together).after(60), 0), water);
}

#[test]
fn systems_with_different_steps_keep_one_clock() {
    let text = "force = [{ kind = 'gravity' }]
        system = [
            { particles.count = 1, emitter = [{ kind = 'point' }] },
            { particles.count = 1, model.kind = 'grains', emitter = [{ kind = 'point' }] },
            { particles.count = 1, model.kind = 'liquid', emitter = [{ kind = 'point' }] },
        ]";
    let mut engine = start(&testing::gpu(), &scene(text));
    let bodies = engine.after(6);
    let seconds = 6.0 * engine.world.clock().dt;
    assert!(bodies.len() == 3 && seconds > 0.04, "{seconds} s");
    for body in bodies {
        assert_near(body.velocity, [0.0, -9.81 * seconds, 0.0], 1e-4);
    }
}

#[test]
fn adding_and_removing_a_system_leaves_the_others_as_they_are() {
    let text = format!("{PAIR}\nforce = [{{ kind = 'gravity' }}]");
    let mut engine = start(&testing::gpu(), &scene(&text));
    let before = engine.after(10);
    engine.edit(&["system.2.name=C", "system.2.particles.count=5"]);
    let grown = engine.bodies();
    assert_eq!((grown.len(), &grown[..2]), (7, &before[..]));

    let mut fewer = engine.world.scene().clone();
    fewer.remove_system(0);
    engine.request(&fewer, None);
    engine.apply_changes(true).unwrap();
    let expected = Body {
        id: 0,
        system: 0,
        ..before[1]
    };
    assert_eq!(of_system(&engine.bodies(), 0), [expected]);
}

#[test]
fn an_edit_that_fails_in_its_last_system_changes_none() {
    let gpu = testing::gpu();
    let scene = scene(&format!("{PAIR}\nforce = [{{ kind = 'gravity' }}]"));
    let mut edited = start(&gpu, &scene);
    edited.advance_steps(5).unwrap();
    let settings = [
        "system.0.particles.count=9",
        "system.1.emitter.0.kind=file",
        "system.1.emitter.0.path=missing.ply",
    ];
    edited.request(
        &scene.with_settings(&settings.map(String::from)).unwrap(),
        None,
    );
    let error = edited.apply_changes(true).unwrap_err();
    assert!(format!("{error:#}").contains("missing.ply"), "{error:#}");
    assert_eq!(*edited.world.scene(), scene);
    assert_eq!(edited.after(5), start(&gpu, &scene).after(10));
}

#[test]
fn animation_does_not_limit_the_steps_in_a_batch() {
    let text = "time.dt = 0.0009765625\nparticles.count = 1\nemitter = [{ kind = 'point' }]
        force = [{ kind = 'gravity', animate.acceleration.keys = [[0, [0, 0, 0]], [2, [0, 4, 0]]] }]";
    let gpu = testing::gpu();
    let mut engine = start(&gpu, &scene(text));
    engine
        .world
        .begin_batch(1024, f64::INFINITY, false)
        .unwrap();
    assert_eq!(engine.world.submit_slice(f64::INFINITY).unwrap(), 1024);
    let mut stepwise = start(&gpu, &scene(text));
    for _ in 0..32 {
        stepwise.advance_steps(32).unwrap();
    }
    assert!(engine.bodies()[0].velocity.y > 0.5);
    assert_eq!(engine.bodies(), stepwise.bodies());
}

#[test]
fn a_solvers_column_follows_its_particle_through_sorting_and_snapshots() {
    let text = format!(
        "time.dt = 0.001\nsystem = [{{ name = '{}', particles.count = 300, model.kind = 'flock' }}]",
        odometer::SYSTEM_NAME
    );
    let gpu = testing::gpu();
    let mut engine = start(&gpu, &scene(&text));
    engine.advance_steps(7).unwrap();
    let bodies = through_snapshot(&gpu, &mut engine).after(5);
    assert_eq!(bodies.len(), 300);
    for body in bodies {
        assert_eq!(body.velocity, DVec3::new(12.0, body.id.into(), 0.0));
    }
}

/// The colour in the middle of a picture of one particle for each look, the first of them nearest.
fn middle_pixel(gpu: &Arc<Gpu>, looks: [(&str, &str); 2], is_near_one_first: bool) -> [u8; 4] {
    let mut systems = Vec::new();
    for ((style, color), z) in looks.into_iter().zip([1, -1]) {
        systems.push(format!(
            "{{ particles.count = 1, look = {{ style = '{style}', size = 0.3 }}, \
             emitter = [{{ kind = 'point', position = [0, 0, {z}], color = '{color}' }}] }}"
        ));
    }
    if !is_near_one_first {
        systems.reverse();
    }
    let text = format!(
        "camera.pitch = 0\nlook = {{ bloom = 0, fade_in = 0, shadow = 0 }}\nsystem = [{}]",
        systems.join(", ")
    );
    start(gpu, &scene(&text)).picture(UVec2::splat(64))[32 * 64 + 32]
}

#[test]
fn the_nearer_system_hides_the_farther_in_whatever_order_they_are_listed() {
    const RED: &str = "#ff0000";
    const GREEN: &str = "#00ff00";
    const BLACK: &str = "#000000";
    let gpu = testing::gpu();
    for is_near_one_first in [true, false] {
        let pixel = |near, far| middle_pixel(&gpu, [near, far], is_near_one_first);
        let sphere = pixel(("spheres", RED), ("glow", BLACK));
        assert!(sphere[0] > sphere[1].saturating_add(50), "{sphere:?}");
        for style in ["glow", "spheres", "liquid"] {
            assert_eq!(
                pixel(("spheres", RED), (style, GREEN)),
                sphere,
                "{style} behind"
            );
        }
        let glow_on_sphere = pixel(("glow", GREEN), ("spheres", RED));
        assert!(
            glow_on_sphere[1] > sphere[1].saturating_add(50),
            "{glow_on_sphere:?}"
        );
        let clear = pixel(("glow", BLACK), ("glow", GREEN));
        let tinted = pixel(("liquid", RED), ("glow", GREEN));
        assert!(
            tinted[1] < clear[1],
            "{tinted:?} through red liquid, and {clear:?}"
        );
    }
}

#[test]
fn size_and_colour_follow_their_curves() {
    let text = "time.dt = 0.015625\nparticles.count = 1\ncamera.pitch = 0
        emitter = [{ kind = 'point', mode = 'burst', interval = 9, lifetime = 1, lifetime_variation = 0 }]
        [look]
        style = 'spheres'
        size = 0.4
        bloom = 0
        background = '#000000'
        size_over_life = [[0, 1], [0.25, 1], [0.75, 2]]
        color_over_life = [[0.25, '#ff0000'], [0.75, '#0000ff']]";
    let mut engine = start(&testing::gpu(), &scene(text));
    let [young, old] = [8, 48].map(|steps| {
        engine.advance_steps(steps).unwrap();
        engine.picture(UVec2::splat(128))
    });
    let area = |picture: &[[u8; 4]], channel: usize| {
        let is_tinted = |pixel: &&[u8; 4]| pixel[channel] > pixel[2 - channel].saturating_add(8);
        picture.iter().filter(is_tinted).count() as f64
    };
    assert_eq!([area(&young, 2), area(&old, 0)], [0.0, 0.0]);
    let growth = (area(&old, 2) / area(&young, 0)).sqrt();
    assert!((growth - 2.0).abs() < 0.1, "it grew {growth} times");
}
