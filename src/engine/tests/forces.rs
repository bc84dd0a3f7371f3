use std::f64::consts::{PI, TAU};

use super::*;

const AT_REST: [f64; 3] = [0.0; 3];

#[test]
fn free_fall_follows_its_parabola() {
    let [end] = simulate(
        "time.dt = 0.01\nforce = [{ kind = 'gravity' }]",
        &[body([0.0, 10.0, 0.0], [1.0, 2.0, 3.0])],
        200,
    )[..] else {
        panic!()
    };
    assert_near(
        end.position,
        [2.0, 10.0 + 4.0 - 0.5 * 9.81 * 4.0, 6.0],
        1e-4,
    );
    assert_near(end.velocity, [1.0, 2.0 - 9.81 * 2.0, 3.0], 1e-4);
}

#[test]
fn drag_and_wind_decay_exactly_even_when_stiff() {
    let end = simulate(
        "time.dt = 0.01\nforce = [{ kind = 'drag', coefficient = 0.7 }]",
        &[body(AT_REST, [2.0, 0.0, 0.0])],
        200,
    )[0];
    assert_near(end.velocity, DVec3::X * 2.0 * (-1.4f64).exp(), 1e-5);
    assert_near(
        end.position,
        DVec3::X * 2.0 / 0.7 * (1.0 - (-1.4f64).exp()),
        1e-4,
    );
    let end = simulate(
        "time.dt = 0.1\nforce = [{ kind = 'wind', velocity = [0, 0, 3], grip = 50 }]",
        &[body(AT_REST, [1.0, 0.0, 0.0])],
        1,
    )[0];
    assert_near(
        end.velocity,
        DVec3::Z * 3.0 + DVec3::new(1.0, 0.0, -3.0) * (-5f64).exp(),
        1e-5,
    );
}

#[test]
fn a_kepler_orbit_reaches_its_apoapsis_and_closes() {
    // A semi-major axis of 1 and an eccentricity of 0.5.
    let periapsis = body([0.5, 0.0, 0.0], [0.0, 0.0, 3f64.sqrt()]);
    let gpu = testing::gpu();
    let mut engine = start_from(
        &gpu,
        &format!(
            "time.dt = {}\nforce = [{{ kind = 'attractor', softening = 0 }}]",
            TAU / 4000.0
        ),
        &[periapsis],
    );
    assert_near(engine.after(2000)[0].position, [-1.5, 0.0, 0.0], 3e-4);
    assert_near(engine.after(2000)[0].position, periapsis.position, 1e-3);
}

#[test]
fn springs_built_in_custom_and_home_swing_as_cosines() {
    let forces = [
        "kind = 'spring', stiffness = 4",
        "kind = 'custom', code = 'return -k * position;', params = { k = 4 }",
    ];
    for force in forces {
        let end = simulate(
            &format!("time.dt = 0.001\nforce = [{{ {force} }}]"),
            &[body([1.0, 0.0, 0.0], [0.0, 2.0, 0.0])],
            1000,
        )[0];
        assert_near(end.position, [2f64.cos(), 2f64.sin(), 0.0], 1e-4);
    }
    let end = simulate(
        "time.dt = 0.001\nforce = [{ kind = 'home', stiffness = 4 }]",
        &[body([5.0, 0.0, 0.0], [0.0, 2.0, 0.0])],
        1000,
    )[0];
    assert_near(end.position, [5.0, 2f64.sin(), 0.0], 1e-4);
}

#[test]
fn a_magnetic_field_turns_a_helix_and_keeps_the_speed() {
    let end = simulate(
        &format!(
            "time.dt = {}\nforce = [{{ kind = 'magnetic', strength = 2 }}]",
            PI / 2000.0
        ),
        &[body(AT_REST, [1.0, 0.5, 0.0])],
        1000,
    )[0];
    // Half a turn of radius v / strength, with dv/dt = v × B.
    assert_near(end.position, [0.0, 0.25 * PI, 1.0], 1e-3);
    let end = simulate(
        "time.dt = 0.05\nforce = [{ kind = 'magnetic', strength = 30, mirror = 2 }]",
        &[body([0.3, 0.1, 0.0], [0.6, 0.0, 0.8])],
        2000,
    )[0];
    assert!((end.velocity.length() - 1.0).abs() < 1e-3, "{end:?}");
}

/// Each body's acceleration, from one short step.
fn accelerations(force: &str, places: &[DVec3]) -> Vec<DVec3> {
    let bodies: Vec<_> = places.iter().map(|place| body(*place, AT_REST)).collect();
    simulate(&format!("time.dt = 1e-6\nforce = [{force}]"), &bodies, 1)
        .iter()
        .map(|body| body.velocity * 1e6)
        .collect()
}

#[test]
fn a_vortex_peaks_at_its_cores_edge_and_a_range_ends_a_force() {
    let found = accelerations(
        "{ kind = 'vortex', strength = 3, radius = 0.5, pull = 1, lift = 4 }",
        &[DVec3::new(0.5, 7.0, 0.0), DVec3::ZERO],
    );
    assert_near(found[0], [-1.0, 2.0, -3.0], 1e-4);
    assert_near(found[1], [0.0, 4.0, 0.0], 1e-4);
    let found = accelerations(
        "{ kind = 'spring', stiffness = 1, range = 2, falloff = 0.5 }",
        &[0.9, 1.5, 2.1].map(|x| DVec3::X * x),
    );
    found
        .iter()
        .zip([-0.9, -0.75, 0.0])
        .for_each(|(found, x)| assert_near(*found, DVec3::X * x, 1e-4));
}

#[test]
fn turbulence_has_its_stated_strength_and_no_divergence() {
    let offsets = [
        DVec3::X,
        DVec3::NEG_X,
        DVec3::Y,
        DVec3::NEG_Y,
        DVec3::Z,
        DVec3::NEG_Z,
    ];
    let places: Vec<_> = testing::points(1)
        .take(500)
        .flat_map(|place| offsets.map(|offset| 8.0 * place + offset / 128.0))
        .collect();
    let found = accelerations("{ kind = 'turbulence', strength = 1, detail = 0 }", &places);
    let stretches = |six: &[DVec3]| {
        DVec3::new(
            six[0].x - six[1].x,
            six[2].y - six[3].y,
            six[4].z - six[5].z,
        )
    };
    let (divergence, stretch) = (
        mean(
            found
                .chunks(6)
                .map(|six| stretches(six).element_sum().abs()),
        ),
        mean(found.chunks(6).map(|six| stretches(six).length())),
    );
    assert!(
        divergence < 0.005 * stretch,
        "{divergence} against {stretch}"
    );
    assert!((mean(found.iter().map(|found| found.length_squared())).sqrt() - 1.0).abs() < 0.1);
}

#[test]
fn flows_follow_their_equations() {
    type Flow = fn(DVec3) -> DVec3;
    let flows: [(&str, Flow); 4] = [
        ("lorenz", |p| {
            DVec3::new(
                10.0 * (p.y - p.x),
                p.x * (28.0 - p.z) - p.y,
                p.x * p.y - 8.0 / 3.0 * p.z,
            )
        }),
        ("thomas", |p| {
            DVec3::new(p.y.sin(), p.z.sin(), p.x.sin()) - 0.19 * p
        }),
        ("halvorsen", |p| {
            -1.4 * p
                - DVec3::new(
                    4.0 * (p.y + p.z) + p.y * p.y,
                    4.0 * (p.z + p.x) + p.z * p.z,
                    4.0 * (p.x + p.y) + p.x * p.x,
                )
        }),
        ("aizawa", |p| {
            let rise =
                0.6 + 0.95 * p.z - p.z.powi(3) / 3.0 - (p.x * p.x + p.y * p.y) * (1.0 + 0.25 * p.z)
                    + 0.1 * p.z * p.x.powi(3);
            DVec3::new(
                (p.z - 0.7) * p.x - 3.5 * p.y,
                3.5 * p.x + (p.z - 0.7) * p.y,
                rise,
            )
        }),
    ];
    let to_world = |p: DVec3| DVec3::new(p.x, p.z, -p.y);
    for (kind, flow) in flows {
        let first = DVec3::new(0.5, 0.25, 1.0);
        let exact = (0..50_000).fold(first, |p, _| p + 1e-5 * flow(p + 0.5e-5 * flow(p)));
        let text = format!(
            "time.dt = 0.0005\nforce = [{{ kind = '{kind}', size = 1, speed = 1, grip = 1e6 }}]"
        );
        assert_near(
            simulate(&text, &[body(to_world(first), to_world(flow(first)))], 1000)[0].position,
            to_world(exact),
            2e-3 * exact.length(),
        );
    }
}

#[test]
fn a_particle_exactly_on_an_attractor_or_an_axis_stays_finite() {
    let forces = "force = [{ kind = 'attractor', softening = 0, strength = 1e6 }, { kind = 'vortex' }, { kind = 'spring', length = 1 }, { kind = 'magnetic', axis = [0, 0, 0] }]";
    assert_eq!(
        simulate(forces, &[body(AT_REST, AT_REST)], 10),
        [body(AT_REST, AT_REST)]
    );
}

#[test]
fn every_value_arrives_whether_pushed_or_spilled() {
    // 48 values, of which the push constants hold 28. Each particle reads back three.
    let params: Vec<_> = (0..16)
        .map(|index| format!("p{index} = [{index}.25, {index}.5, {index}.75]"))
        .collect();
    let code: String = (0..16)
        .map(|index| format!("if position.x == {index}.0 {{ return p{index}; }} "))
        .collect();
    let force = format!(
        "{{ kind = 'custom', code = '{code} return vec3f();', params = {{ {} }} }}",
        params.join(", ")
    );
    let found = accelerations(
        &force,
        &(0..16)
            .map(|index| DVec3::X * f64::from(index))
            .collect::<Vec<_>>(),
    );
    found.iter().zip(0..).for_each(|(found, index)| {
        assert_near(*found, DVec3::new(0.25, 0.5, 0.75) + f64::from(index), 1e-4)
    });
}

#[test]
fn animation_and_custom_time_are_as_exact_after_seven_days() {
    for start in [0, 604_800] {
        let force = "{ kind = 'gravity', acceleration = [0, 0, 0], animate.acceleration = { amplitude = [1, 0, 0], period = 2 } }";
        let aging = "{ kind = 'custom', code = 'return vec3f(0.0, cos(time), 0.0);' }";
        let end = simulate(
            &format!("time = {{ dt = 0.001, start = {start} }}\nforce = [{force}, {aging}]"),
            &[body(AT_REST, AT_REST)],
            1000,
        )[0];
        assert_near(
            end.velocity,
            [
                2.0 / PI,
                (f64::from(start) + 1.0).sin() - f64::from(start).sin(),
                0.0,
            ],
            1e-4,
        );
    }
}
