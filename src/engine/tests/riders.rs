//! Particles in the liquid of `sim::solvers::stream`, against closed forms.

use super::*;

const GRAVITY: f64 = 9.81;

/// The rider comes first in the scene, and its carrier must still step before it.
fn stream_scene(rider: &str, is_flat: bool) -> Scene {
    let (gravity, place) = if is_flat {
        ("[0, 0, 9.81]", "[-0.8, 0, 0.3]")
    } else {
        ("[0, -9.81, 0]", "[-0.8, -0.3, 0]")
    };
    scene(&format!(
        "bounds = {{ kind = 'box', min = [-9, -9, -9], max = [9, 9, 9] }}
        [[system]]
        name = 'Rider'
        particles = {{ count = 40, flat = {is_flat} }}
        emitter = [{{ kind = 'box', position = {place}, size = [0.3, 0.3, 0.3] }}]
        {rider}
        [[system]]
        name = 'Stream'
        particles = {{ count = 1, flat = {is_flat} }}
        emitter = [{{ kind = 'point', velocity = [0.25, 0, 0] }}]
        [[force]]
        kind = 'gravity'
        acceleration = {gravity}
        systems = ['Rider']
        [[force]]
        kind = 'gravity'
        acceleration = [0, 0, 0]
        systems = ['Stream']"
    ))
}

fn restart_with(engine: &mut Engine, settings: &[&str]) -> Vec<Body> {
    engine.edit(settings);
    engine.request(&engine.world.scene().clone(), Some(Start::Emitters));
    engine.apply_changes(true).unwrap();
    of_system(&engine.bodies(), 0)
}

#[test]
fn riders_drift_sink_and_float_as_drag_and_buoyancy_say() {
    let gpu = testing::gpu_with(true, "");
    for (is_flat, down) in [(false, DVec3::NEG_Y), (true, DVec3::Z)] {
        let engine = &mut start(&gpu, &stream_scene("", is_flat));
        let after = |engine: &mut Engine, seconds| of_system(&engine.after_seconds(seconds), 0);
        let current = |body: &Body| 0.25 * (1.0 + body.position.dot(down)) * DVec3::X;

        restart_with(engine, &["system.0.particles.density=1000"]);
        for body in after(engine, 0.1) {
            assert_near(body.velocity, current(&body) * (1.0 - (-1f64).exp()), 3e-4);
        }

        // The second grip would be unstable, or five times too fast, were the drag not exact.
        for grip in [40.0, 1200.0] {
            let setting = format!("system.0.particles.grip={grip}");
            restart_with(engine, &["system.0.particles.density=2500", &setting]);
            let terminal = GRAVITY * (1.0 - 1000.0 / 2500.0) / grip;
            for body in after(engine, 0.5) {
                assert!((body.velocity.dot(down) / terminal - 1.0).abs() < 1e-3);
            }
        }

        for density in [1, 500, 750] {
            let setting = format!("system.0.particles.density={density}");
            restart_with(engine, &[&setting, "system.0.particles.grip=5"]);
            // Fill rises from 0 to 1 over the cell about the level.
            let draft = ((f64::from(density) / 1000.0).max(1.0 / 3.0) - 0.5) / 16.0;
            for body in after(engine, 4.0) {
                assert!((body.position.dot(down) - draft).abs() < 5e-4, "{body:?}");
                assert_near(body.velocity, 0.25 * (1.0 + 1.0 / 32.0) * DVec3::X, 2e-3);
            }
        }

        // In an empty tile, and with neither grip nor buoyancy, it falls freely.
        for settings in [
            ["system.0.emitter.0.position=[0, 0.8, -0.8]"].as_slice(),
            &[
                "system.0.emitter.0.position=[0, -0.5, 0.5]",
                "system.0.particles.grip=0",
                "system.0.particles.density=1e15",
            ],
        ] {
            restart_with(engine, settings);
            for body in after(engine, 0.1) {
                assert_near(body.velocity, 0.1 * GRAVITY * down, 1e-5);
            }
        }
    }
}

#[test]
fn grains_are_washed_along_the_same_however_steps_are_batched_or_saved() {
    let gpu = testing::gpu_with(true, "");
    let scene = stream_scene("model.kind = 'grains'", false)
        .with_settings(&["force.1.acceleration=[3, 0, 0]".into()])
        .unwrap();
    let mut whole = start(&gpu, &scene);
    let grains = of_system(&whole.after(8), 0);
    assert!(grains.iter().all(|grain| grain.velocity.x > 0.1));

    let mut stepped = start(&gpu, &scene);
    for _ in 0..3 {
        stepped.advance_steps(1).unwrap();
    }
    let mut resumed = through_snapshot(&gpu, &mut stepped);
    resumed.advance_steps(5).unwrap();
    assert_eq!(resumed.hash(), whole.hash());
}

#[test]
fn keys_choose_the_carrier_and_a_vain_wish_is_named() {
    let outcome = |settings: &[&str]| {
        let settings: Vec<_> = settings
            .iter()
            .map(|key| format!("system.0.{key}"))
            .collect();
        let scene = stream_scene("", false).with_settings(&settings).unwrap();
        let warnings = crate::sim::warnings(&scene, &Start::Emitters, None, false);
        let ride = crate::sim::Ride::of(scene.system(0));
        (ride.map(|ride| ride.system), warnings.concat())
    };
    let carried = (Some(1), String::new());
    let left_alone = (None, String::new());
    assert_eq!(outcome(&[]), carried);
    assert_eq!(outcome(&["particles.rides=nothing"]), left_alone);
    assert_eq!(outcome(&["model.kind=flock"]), left_alone);
    assert_eq!(
        outcome(&["model.kind=flock", "particles.rides=liquid"]),
        carried
    );
    assert_eq!(
        outcome(&["model.kind=flock", "particles.carrier=Stream"]),
        carried
    );
    assert!(
        outcome(&["particles.rides=air"])
            .1
            .contains("add a `smoke` system")
    );
    assert!(
        outcome(&["particles.carrier=Rider"])
            .1
            .contains("cannot carry it")
    );

    let mut scene = stream_scene("", false);
    scene.systems[0]
        .particles
        .set(Particles::CARRIER, "Stream".into());
    scene.rename_system(1, "River");
    assert_eq!(scene.systems[0].particles.get(Particles::CARRIER), "River");
    scene.remove_system(1);
    assert_eq!(scene.systems[0].particles.get(Particles::CARRIER), "");
}
