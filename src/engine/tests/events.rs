//! Births from deaths and collisions.

use super::*;

/// A source and a follower, with steps that are exact in binary.
fn linked(shared: &str, source: &str, follower_count: u32, follower: &str) -> Scene {
    scene(&format!(
        "time.dt = 0.015625\n{shared}
        [[system]]\nname = 'Source'\n{source}
        [[system]]\nparticles.count = {follower_count}
        emitter = [{{ kind = 'point', source = 'Source', {follower} }}]"
    ))
}

/// Five particles that fly apart, and all die after half a second.
const ROCKETS: &str = "particles.count = 5
    emitter = [{ mode = 'burst', interval = 9, speed = 2, spread = 180, lifetime = 0.5, lifetime_variation = 0 }]";

#[test]
fn each_death_bears_its_share_where_it_happened() {
    let follower = "mode = 'death', per_event = 3, inherit_velocity = 0.5";
    let mut engine = start(&testing::gpu(), &linked("", ROCKETS, 100, follower));
    let rockets = engine.after(16);
    assert_eq!((rockets.len(), of_system(&rockets, 1).len()), (5, 0));
    let stars = engine.after(48);
    assert_eq!((stars.len(), of_system(&stars, 1).len()), (15, 15));
    for (rocket, stars) in rockets.iter().zip(stars.chunks(3)) {
        for star in stars {
            assert_near(star.velocity, 0.5 * rocket.velocity, 1e-6);
            // A quarter of a second more as a rocket, and half a second at half the speed, within a step.
            assert_near(
                star.position,
                rocket.position + 0.5 * rocket.velocity,
                2.0 / 64.0,
            );
        }
    }
}

#[test]
fn births_stop_when_no_slot_is_free() {
    let scene = linked("", ROCKETS, 7, "mode = 'death', per_event = 3");
    assert_eq!(start(&testing::gpu(), &scene).after(64).len(), 7);
}

#[test]
fn a_follower_ignores_events_outside_its_times() {
    let gpu = testing::gpu();
    for (times, births) in [
        ("start = 0.75", 0),
        ("stop = 0.25", 0),
        ("start = 0.25, stop = 0.75", 5),
    ] {
        let scene = linked(
            "",
            ROCKETS,
            9,
            &format!("mode = 'death', per_event = 1, {times}"),
        );
        assert_eq!(start(&gpu, &scene).after(64).len(), births, "{times}");
    }
}

/// One particle of a model, which meets the plane x = 1 after a quarter of a second.
fn thrown(model: &str) -> String {
    format!(
        "particles.count = 1\nmodel.kind = '{model}'
        emitter = [{{ kind = 'point', mode = 'burst', interval = 9, position = [0.5, 0, 0], velocity = [2, 0, 0] }}]"
    )
}

#[test]
fn a_collision_of_any_model_bears_particles_along_the_normal() {
    let gpu = testing::gpu();
    let walls = [
        "bounds.kind = 'box'",
        "collider = [{ kind = 'box', position = [1.5, 0, 0] }]",
    ];
    for wall in walls {
        for model in ["free", "grains", "liquid", "nbody"] {
            let scene_for = |min_impact: f64| {
                let follower = format!(
                    "mode = 'collision', per_event = 4, speed = 1, min_impact = {min_impact}"
                );
                linked(wall, &thrown(model), 50, &follower)
            };
            let mut engine = start(&gpu, &scene_for(1.0));
            let spray = of_system(&engine.after(32), 1);
            assert_eq!(spray.len(), 4, "{model} against {wall}");
            for drop in spray {
                assert_near(drop.velocity, [-1.0, 0.0, 0.0], 1e-4);
                assert_near(drop.position, [0.75, 0.0, 0.0], 0.05);
            }
            engine.request(&scene_for(2.5), Some(Start::Emitters));
            engine.apply_changes(true).unwrap();
            assert_eq!(
                of_system(&engine.after(32), 1),
                [],
                "{model} against {wall}"
            );
        }
    }
}

#[test]
fn a_sink_is_a_death_for_any_model() {
    let gpu = testing::gpu();
    let sink = "collider = [{ kind = 'box', mode = 'sink', position = [1.5, 0, 0], systems = ['Source'] }]";
    for model in ["free", "grains", "liquid", "nbody"] {
        let scene = linked(sink, &thrown(model), 50, "mode = 'death', per_event = 2");
        let bodies = start(&gpu, &scene).after(32);
        assert_eq!(
            (bodies.len(), of_system(&bodies, 1).len()),
            (2, 2),
            "{model}"
        );
        assert_near(bodies[0].position, [1.0, 0.0, 0.0], 0.05);
    }
}

/// One particle at rest that dies after a quarter of a second.
fn dying_at(position: &str) -> String {
    format!(
        "particles.count = 1
        emitter = [{{ kind = 'point', position = {position}, stop = 0.01, mode = 'burst', lifetime = 0.25, lifetime_variation = 0 }}]"
    )
}

#[test]
fn orbits_are_about_the_event() {
    let attractor = "[[force]]\nkind = 'attractor'\nposition = [5, 0, 0]\nsoftening = 0\nstart = 0.1\nsystems = ['Particles 2']";
    let mut scene = linked(
        attractor,
        &dying_at("[5, 0, 0]"),
        8,
        "mode = 'death', orbit = 1",
    );
    scene = scene
        .with_settings(&["system.1.emitter.0.kind=ring".into()])
        .unwrap();
    let ring = start(&testing::gpu(), &scene).after(64);
    assert_eq!(ring.len(), 8);
    for body in ring {
        assert!((body.position.distance(DVec3::new(5.0, 0.0, 0.0)) - 1.0).abs() < 1e-3);
        assert!((body.velocity.length() - 1.0).abs() < 1e-3);
    }
}

#[test]
fn the_home_force_leaves_them_alone_and_says_so() {
    let scene = linked(
        "force = [{ kind = 'home' }]",
        &dying_at("[5, 0, 0]"),
        1,
        "mode = 'death'",
    );
    let bodies = start(&testing::gpu(), &scene).after(64);
    assert_near(bodies[0].position, [5.0, 0.0, 0.0], 1e-6);
    assert!(crate::sim::warnings(&scene, &Start::Emitters, None, false)[0].contains("no home"));
}

#[test]
fn a_small_shape_keeps_its_size_far_from_the_origin() {
    let text = "time.dt = 0.015625
        collider = [{ kind = 'plane', mode = 'sink', systems = ['Source'] }]
        [[system]]\nname = 'Source'
        [[system]]\nparticles.count = 8
        emitter = [{ kind = 'ring', radius = 0.1, source = 'Source', mode = 'death' }]";
    let falling = [body([5e6, 0.1, 5e6], [0.0, -1.0, 0.0])];
    let ring = of_system(&start_from(&testing::gpu(), text, &falling).after(16), 1);
    assert_eq!(ring.len(), 8);
    for body in ring {
        let offset = body.position.with_y(0.0) - DVec3::new(5e6, 0.0, 5e6);
        assert!((offset.length() - 0.1).abs() < 1e-5, "{offset}");
    }
}

#[test]
fn a_step_in_slices_bears_the_same_particles() {
    let gpu = testing::gpu();
    let mut whole = start(&gpu, &three_models());
    let mut sliced = start(&gpu, &three_models());
    for _ in 0..3 {
        sliced.world.begin_batch(1, 1e-9, false).unwrap();
        while sliced.world.submit_slice(1e-9).unwrap() == 0 {}
    }
    assert!(!of_system(&whole.after(3), 2).is_empty());
    assert_eq!(sliced.hash(), whole.hash());
}
