//! Rigid bodies in liquid and grains, against Archimedes and the conservation of momentum.

use super::*;

fn edited(scene: &Scene, settings: &[String]) -> Scene {
    scene.with_settings(settings).unwrap()
}

#[test]
fn a_raft_floats_at_its_draft_and_a_heavy_one_sinks() {
    const HEIGHT: f64 = 0.08;
    const RAFT_AREA: f64 = 0.14 * 0.14;
    const TANK_AREA: f64 = 0.24 * 0.24;
    const DEPTH: f64 = 0.1;
    let pool = scene(
        "particles.count = 720
        model = { kind = 'liquid', viscosity = 0.004 }
        bounds = { kind = 'box', min = [-0.12, 0, -0.12], max = [0.12, 1, 0.12] }
        emitter = [{ kind = 'block', position = [0, 0.05, 0], size = [0.24, 0.1, 0.24] }]
        force = [{ kind = 'gravity' }]
        collider = [{ kind = 'box', size = [0.14, 0.08, 0.14], position = [0, 0.142, 0], density = 1 }]",
    );
    let engine = &mut start(&testing::gpu_with(true, ""), &pool);
    for density in [250.0, 500.0, 750.0, 2000.0] {
        engine.edit(&[&format!("collider.0.density={density}")]);
        engine.after_seconds(0.3);
        let heights = (0..10).map(|_| engine.poses_after(0.02)[0].position.y);
        let bottom = mean(heights) - 0.5 * HEIGHT;
        // The level rises by what the raft displaces.
        let draft = (DEPTH - bottom) / (1.0 - RAFT_AREA / TANK_AREA);
        if density < 1000.0 {
            let error = draft / HEIGHT - density / 1000.0;
            assert!(error.abs() < 0.1, "{density}: {error}");
        } else {
            assert!(bottom < 0.025, "{bottom}");
        }
    }
}

/// Sand with substeps of its own, sparks that the ball does not feel, and no force.
fn ball_and_sand() -> Scene {
    scene(
        "time.dt = 0.004
        [[system]]
        particles.count = 216
        model.kind = 'grains'
        emitter = [{ kind = 'block', size = [0.123, 0.123, 0.123] }]
        [[system]]
        particles.count = 50
        emitter = [{ kind = 'ball', position = [-0.11, 0.01, 0], radius = 0.005 }]
        [[collider]]
        kind = 'sphere'
        radius = 0.05
        position = [-0.17, 0.01, 0]
        velocity = [2, 0, 0]
        density = 2000",
    )
}

#[test]
fn a_body_and_grains_keep_their_momentum_and_sparks_bounce_off() {
    let gpu = testing::gpu_with(true, "");
    let engine = &mut start(&gpu, &ball_and_sand());
    let volume = |radius: f64| 4.0 / 3.0 * std::f64::consts::PI * radius.powi(3);
    // The last ball is lighter than one grain.
    for (density, sand_mass) in [(2000.0, 0.0), (300.0, 5.0), (10.0, 0.0)] {
        let settings = [
            format!("collider.0.density={density}"),
            format!("system.0.emitter.0.mass={sand_mass}"),
        ];
        engine.restart_as(&edited(&ball_and_sand(), &settings));
        let particles = engine.after(25);
        let ball = engine.poses()[0];
        let ball_mass = density * volume(0.05);
        let grain_mass = if sand_mass > 0.0 {
            sand_mass / 216.0
        } else {
            2500.0 * volume(0.01)
        };
        let grains = of_system(&particles, 0);
        let momentum = grain_mass * grains.iter().map(|grain| grain.velocity).sum::<DVec3>();
        assert_near(ball.velocity + momentum / ball_mass, [2.0, 0.0, 0.0], 0.01);
        assert!(ball.velocity.length() < 1.6, "{ball:?}");
        for spark in of_system(&particles, 1) {
            assert_near(spark.velocity, [3.0, 0.0, 0.0], 0.4);
        }
    }

    engine.restart_as(&ball_and_sand());
    engine.advance_steps(12).unwrap();
    let whole = engine.hash();
    engine.restart_as(&ball_and_sand());
    for _ in 0..9 {
        engine.advance_steps(1).unwrap();
    }
    let mut resumed = through_snapshot(&gpu, engine);
    resumed.advance_steps(3).unwrap();
    assert_eq!(resumed.hash(), whole);
}
