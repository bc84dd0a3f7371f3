use super::*;

#[test]
fn an_empty_scene_is_a_unit_ball_at_rest() {
    let gpu = testing::gpu();
    let bodies = start(&gpu, &scene("particles.count = 4000")).after(3);
    assert_eq!(bodies.len(), 4000);
    assert!(bodies.iter().all(|body| body.position.length() <= 1.0
        && body.velocity == DVec3::ZERO
        && body.mass == 1.0));
    assert!((mean(bodies.iter().map(|body| body.position.length())) - 0.75).abs() < 0.01);
}

#[test]
fn each_shape_is_filled_evenly() {
    // The mean of x² and of y², from each shape's moments.
    let shapes = [
        ("kind = 'point'", [0.0, 0.0]),
        ("kind = 'shell', radius = 2", [4.0 / 3.0, 4.0 / 3.0]),
        (
            "kind = 'box', size = [6, 3, 1], rotation = [0, 0, 90]",
            [0.75, 3.0],
        ),
        ("kind = 'disc', radius = 2, hole = 0.5", [1.25, 0.0]),
        ("kind = 'ring', radius = 2, thickness = 0.8", [2.02, 0.04]),
        ("kind = 'cone', radius = 2, height = 3", [0.6, 5.4]),
        ("kind = 'block', size = [2, 2, 2]", [1.0 / 3.0, 1.0 / 3.0]),
    ];
    let emitters: Vec<_> = shapes
        .iter()
        .enumerate()
        .map(|(index, (shape, _))| format!("{{ {shape}, velocity = [{index}, 0, 0] }}"))
        .collect();
    let gpu = testing::gpu();
    let bodies = start(
        &gpu,
        &scene(&format!(
            "particles.count = 56000\nemitter = [{}]",
            emitters.join(", ")
        )),
    )
    .bodies();
    for ((shape, moments), index) in shapes.into_iter().zip(0..) {
        let own: Vec<_> = bodies
            .iter()
            .filter(|body| body.velocity.x == f64::from(index))
            .collect();
        assert!(own.len().abs_diff(8000) <= 2, "{shape} has {}", own.len());
        for (axis, expected) in moments.into_iter().enumerate() {
            let found = mean(own.iter().map(|body| body.position[axis].powi(2)));
            assert!(
                (found - expected).abs() <= 0.04 * expected,
                "{shape}: {found} against {expected}"
            );
        }
    }
}

#[test]
fn speed_spread_spin_and_orbit_set_the_launch() {
    let gpu = testing::gpu();
    let launch =
        |text: &str| start(&gpu, &scene(&format!("particles.count = 2000\n{text}"))).bodies();
    let jet = launch("emitter = [{ kind = 'point', speed = 3, spread = 60 }]");
    assert!(
        jet.iter()
            .all(|body| (body.velocity.length() - 3.0).abs() < 1e-3 && body.velocity.y > 1.499)
    );
    assert!((mean(jet.iter().map(|body| body.velocity.y)) - 2.25).abs() < 0.03);
    for body in launch(
        "emitter = [{ kind = 'ring', radius = 4, spin = 0.25, orbit = 1 }]\nforce = [{ kind = 'attractor', strength = 16, softening = 0 }]",
    ) {
        assert_near(body.velocity, DVec3::Y.cross(body.position) * 0.75, 1e-3);
    }
}

#[test]
fn rates_bursts_and_lifetimes_count_out_right() {
    let gpu = testing::gpu();
    let mut engine = start(
        &gpu,
        &scene("particles.count = 1000\ntime.dt = 0.001\nemitter = [{ mode = 'rate', rate = 10 }]"),
    );
    assert_eq!(engine.after(10_000).len(), 100);
    engine.edit(&["emitter.0.rate=0"]);
    assert_eq!(engine.after(3000).len(), 100);
    engine.edit(&["emitter.0.rate=100"]);
    assert_eq!(engine.after(100).len(), 110);

    let bursts = "particles.count = 1000\ntime.dt = 0.01\nemitter = [{ mode = 'burst', burst = 0.25, lifetime = 1.5, lifetime_variation = 0 }]";
    let mut engine = start(&gpu, &scene(bursts));
    assert_eq!(
        [0, 50, 75, 50].map(|steps| engine.after(steps).len()),
        [0, 250, 500, 250]
    );
}

#[test]
fn a_steady_jet_stays_full_and_even_on_a_clock_of_any_age() {
    let gpu = testing::gpu();
    // The second start is just before the step count passes 2³².
    for clock in [0.0, 42_949_672.0] {
        let text = format!(
            "particles.count = 4000\ntime = {{ dt = 0.01, start = {clock} }}\nemitter = [{{ kind = 'point', speed = 1, lifetime = 1, lifetime_variation = 0 }}]"
        );
        let bodies = start(&gpu, &scene(&text)).after(250);
        assert!(
            bodies.len() == 4000
                && bodies
                    .iter()
                    .all(|body| (0.0..1.02).contains(&body.position.y))
        );
        assert!((mean(bodies.iter().map(|body| body.position.y)) - 0.5).abs() < 0.02);
    }
}

#[test]
fn a_particle_that_turns_non_finite_is_reborn() {
    let gpu = testing::gpu();
    let text = "particles.count = 500\nforce = [{ kind = 'custom', code = 'return vec3f(log(position.x), 0.0, 0.0);' }]";
    let mut engine = start(&gpu, &scene(text));
    let on_the_left = engine
        .bodies()
        .iter()
        .filter(|body| body.position.x < 0.0)
        .count();
    engine.advance_steps(1).unwrap();
    assert_eq!(engine.non_finite_counts(), [on_the_left as u32]);
    engine.advance_steps(20).unwrap();
    let bodies = engine.survivors();
    assert_eq!(bodies.len(), 500);
    assert!(
        bodies
            .iter()
            .all(|body| body.position.is_finite() && body.velocity.is_finite())
    );
}

#[test]
fn every_particle_moves_once_at_any_count_in_any_chunks() {
    let cases = [
        ("", &[1, 63, 257, 200_001][..]),
        (
            "binding-range=2097152,groups-per-axis=97",
            &[131_072, 300_001],
        ),
        ("", &[8_388_609]),
    ];
    for (faults, counts) in cases {
        // As the minimal device, the last count takes 65,536 workgroups and two chunks.
        let gpu = testing::gpu_with(true, faults);
        for count in counts {
            let mut engine = start(
                &gpu,
                &scene(&format!(
                    "particles.count = {count}\ntime.dt = 0.5\nemitter = [{{ kind = 'point', speed = 2 }}]"
                )),
            );
            engine.advance_steps(1).unwrap();
            let mut moved = 0;
            let mut visit = |particle: formats::Particle| {
                moved += u32::from(particle.position == glam::Vec3::Y && particle.id == moved);
                Ok(())
            };
            engine
                .world
                .freeze(false)
                .unwrap()
                .for_each_alive(&mut visit)
                .unwrap();
            assert_eq!(moved, *count);
        }
    }
}
