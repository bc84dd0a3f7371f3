//! The automatic step suits what is in the scene, wherever it lies and in any units.

use std::f64::consts::TAU;

use super::*;

#[test]
fn a_drop_falls_freely_to_a_floor_at_any_height() {
    for model in ["liquid", "grains"] {
        for floor in [
            "collider = [{ kind = 'plane', position = [0, -5, 0] }]",
            "collider = [{ kind = 'box', position = [0, -5.5, 0] }]",
            "",
        ] {
            let text = format!(
                "particles.count = 1\nmodel.kind = '{model}'\n{floor}
                emitter = [{{ kind = 'point' }}]\nforce = [{{ kind = 'gravity' }}]"
            );
            let mut engine = start(&testing::gpu(), &scene(&text));
            let velocity = engine.after_seconds(0.9)[0].velocity;
            assert_near(velocity, [0.0, -9.81 * 0.9, 0.0], 0.02);
        }
    }
}

#[test]
fn an_imported_particle_keeps_its_speed_however_fast_or_far_out() {
    for model in ["liquid", "grains"] {
        let text = format!("model.kind = '{model}'");
        for (x, speed) in [(0.0, 10.0), (5000.0, 0.5)] {
            let thrown = [body([x, 0.0, 0.0], [speed, 0.0, 0.0])];
            let end = start_from(&testing::gpu(), &text, &thrown).after_seconds(0.5)[0];
            assert_near(end.position, [x + 0.5 * speed, 0.0, 0.0], 1e-3 * speed);
        }
    }
}

#[test]
fn a_scene_far_from_zero_moves_as_one_at_zero() {
    let text = "particles.count = 1
        model.kind = 'grains'
        emitter = [{ kind = 'point', position = [80000, 0, 0], velocity = [0.5, 0, 0] }]";
    let end = start(&testing::gpu(), &scene(text)).after_seconds(1.0)[0];
    assert_near(end.position, [80000.5, 0.0, 0.0], 1e-3);
}

#[test]
fn a_pool_is_as_deep_whichever_way_is_up() {
    const DEPTH: f64 = 0.6;
    let depth_with = |up: DVec3, is_flat: bool| {
        let array = |vector: DVec3| format!("{:?}", vector.to_array());
        let width = if is_flat { 0.3 } else { 0.1 };
        let size = DVec3::splat(width) + up.abs() * (DEPTH - width);
        let corner = size + up.abs();
        let text = format!(
            "particles = {{ count = {}, flat = {is_flat} }}
            model.kind = 'liquid'
            bounds = {{ kind = 'box', min = {}, max = {} }}
            emitter = [{{ kind = 'block', size = {}, position = {} }}]
            force = [{{ kind = 'gravity', acceleration = {} }}]",
            if is_flat { 450 } else { 750 },
            array(0.5 * (up * corner - corner)),
            array(0.5 * (up * corner + corner)),
            array(size),
            array(0.5 * DEPTH * up),
            array(-9.81 * up),
        );
        let bodies = start(&testing::gpu(), &scene(&text)).after_seconds(1.0);
        2.0 * mean(bodies.iter().map(|body| body.position.dot(up)))
    };
    for (up, is_flat) in [
        (DVec3::Y, false),
        (DVec3::Z, false),
        (DVec3::NEG_X, false),
        (DVec3::Z, true),
    ] {
        let depth = depth_with(up, is_flat);
        assert!(
            (depth / DEPTH - 1.0).abs() < 0.04,
            "{depth} with {up} up, flat: {is_flat}"
        );
    }
}

#[test]
fn an_orbit_closes_in_a_few_hundred_steps_in_any_units() {
    // G, the star's mass and the radius: in AU and years, then for the Earth and a galaxy in SI.
    for (g, mass, radius) in [
        (39.478, 1.0, 0.02),
        (6.674e-11, 1.989e30, 1.496e11),
        (6.674e-11, 1e36, 3.086e19_f64),
    ] {
        let speed = (g * mass / radius).sqrt();
        let period = TAU * radius / speed;
        let bodies = [
            with_mass(body([0.0; 3], [0.0; 3]), mass),
            with_mass(body([radius, 0.0, 0.0], [0.0, 0.0, speed]), 1e-6 * mass),
        ];
        let text = format!("model = {{ kind = 'nbody', g = {g:e}, softening = 0 }}");
        let mut engine = start_from(&testing::gpu(), &text, &bodies);
        let steps = period / engine.world.clock().dt;
        assert!((100.0..1000.0).contains(&steps), "{steps} steps an orbit");
        let opposite = engine.after_seconds(0.5 * period)[1].position;
        assert_near(opposite, [-radius, 0.0, 0.0], 0.02 * radius);
        assert_eq!(engine.warnings(), "");
    }
}

#[test]
fn a_satellite_returns_after_one_period_however_narrow_or_wide_its_orbit() {
    // The attractor's strength, and the distance and the speed at the far end of the orbit.
    for (strength, distance, speed) in [
        (1.0, 1.0, 0.15),
        (3.986e14, 4.2164e7, 3074.66),
        (1.327e20, 5.248e12, 911.5_f64),
    ] {
        let semi_major_axis = 1.0 / (2.0 / distance - speed * speed / strength);
        let period = TAU * (semi_major_axis.powi(3) / strength).sqrt();
        let text =
            format!("force = [{{ kind = 'attractor', strength = {strength:e}, softening = 0 }}]");
        let satellite = [body([distance, 0.0, 0.0], [0.0, 0.0, speed])];
        let mut engine = start_from(&testing::gpu(), &text, &satellite);
        assert!(period / engine.world.clock().dt < 1e5);
        let end = engine.after_seconds(period)[0];
        assert_near(end.position, satellite[0].position, 0.02 * distance);
        assert_eq!(engine.warnings(), "");
    }
}

#[test]
fn a_brief_or_quick_force_gives_its_whole_impulse() {
    let at_rest = [body([0.0; 3], [0.0; 3])];
    let after = |force: &str, seconds| {
        let text = format!("[[force]]\nkind = 'gravity'\n{force}");
        start_from(&testing::gpu(), &text, &at_rest).after_seconds(seconds)[0]
    };
    let pulse = "acceleration = [1000, 0, 0]\nstart = 0.1\nstop = 0.102";
    assert_near(after(pulse, 0.2).velocity, [2.0, 0.0, 0.0], 0.04);
    let hum = "acceleration = [0, 0, 0]\nanimate.acceleration = { amplitude = [100, 0, 0], period = 0.008 }";
    let drift = 100.0 * 0.008 / TAU;
    assert_near(after(hum, 1.0).position, [drift, 0.0, 0.0], 0.03 * drift);
}

#[test]
fn a_pool_is_as_deep_in_a_container_as_in_the_bounds() {
    let depth_in = |walls: &str| {
        let text = format!(
            "particles.count = 500\nmodel.kind = 'liquid'\n{walls}
            force = [{{ kind = 'gravity' }}, {{ kind = 'drag', coefficient = 3 }}]
            emitter = [{{ kind = 'block', position = [0, 0.1, 0], size = [0.1, 0.2, 0.2] }}]"
        );
        let bodies = start(&testing::gpu(), &scene(&text)).after_seconds(0.8);
        mean(bodies.iter().map(|body| body.position.y))
    };
    let bounds =
        depth_in("bounds = { kind = 'box', min = [-0.05, 0, -0.1], max = [0.05, 1, 0.1] }");
    let container = depth_in(
        "collider = [{ kind = 'box', mode = 'container', position = [0, 0.5, 0], size = [0.1, 1, 0.2] }]",
    );
    assert!(
        (container / bounds - 1.0).abs() < 0.01,
        "{container} against {bounds}"
    );
}

#[test]
fn a_thicker_liquid_always_spreads_more_slowly() {
    let front_with = |viscosity: f64| {
        let text = format!(
            "{}model.viscosity = {viscosity}
            emitter = [{{ kind = 'block', position = [-0.15, 0.05, 0], size = [0.1, 0.1, 0.2] }}]",
            tank("liquid", 250)
        );
        let bodies = start(&testing::gpu(), &scene(&text)).after_seconds(0.15);
        mean(bodies.iter().map(|body| body.position.x))
    };
    let fronts = [0.01, 0.05, 0.2, 1.0].map(front_with);
    assert!(fronts.is_sorted_by(|a, b| a > b), "{fronts:?}");
}

#[test]
fn a_new_step_leaves_ages_alone() {
    let text = "particles.count = 1
        model.kind = 'liquid'
        force = [{ kind = 'gravity' }]
        bounds.kind = 'box'
        emitter = [{ kind = 'point', mode = 'burst', interval = 100, lifetime = 1, lifetime_variation = 0 }]";
    let mut engine = start(&testing::gpu(), &scene(text));
    assert_eq!(engine.after_seconds(0.5).len(), 1);
    let old_step = engine.world.clock().dt;
    engine.edit(&["force.0.acceleration=[0, -40, 0]"]);
    assert!(engine.world.clock().dt < 0.6 * old_step);
    assert_eq!(engine.after_seconds(0.49).len(), 1);
    assert_eq!(engine.after_seconds(0.02).len(), 0);
}

#[test]
fn unequal_masses_keep_their_momentum() {
    let pair = [
        with_mass(body([0.0; 3], [0.3, 0.0, 0.0]), 100.0),
        body([0.06, 0.0, 0.0], [0.0; 3]),
    ];
    for model in ["grains", "liquid"] {
        let text = format!("model.kind = '{model}'");
        let ends = start_from(&testing::gpu(), &text, &pair).after_seconds(0.4);
        let momentum: DVec3 = ends.iter().map(|end| end.mass * end.velocity).sum();
        assert_near(momentum, [30.0, 0.0, 0.0], 0.01);
        assert!(ends[1].velocity.x > 0.29, "{model}: {ends:?}");
    }
}

#[test]
fn gravity_pulls_through_a_wrapped_wall() {
    let text = "model = { kind = 'nbody', softening = 0 }\ntime.dt = 0.001\nbounds.kind = 'wrap'";
    let pair = [-0.9, 0.9].map(|x| body([x, 0.0, 0.0], [0.0; 3]));
    let expected = 10.0 * 0.001 / (0.2 * 0.2);
    assert_near(
        simulate(text, &pair, 10)[1].velocity,
        [expected, 0.0, 0.0],
        0.005,
    );
}
