use super::*;

/// Each is met at x = -1 by a particle that comes along the x axis.
const SHAPES: [&str; 5] = [
    "kind = 'plane', position = [-1, 0, 0], rotation = [0, 0, 90]",
    "kind = 'sphere', radius = 1",
    "kind = 'box', position = [-0.995, 0, 0], size = [0.01, 1, 1]",
    "kind = 'capsule', position = [-0.95, 0.3, 0], radius = 0.05",
    "kind = 'torus', radius = 0.98, thickness = 0.04",
];

#[test]
fn every_shape_bounces_a_particle_of_any_speed() {
    for shape in SHAPES {
        let text = format!("time.dt = 0.01\ncollider = [{{ {shape}, restitution = 0.5 }}]");
        let speeds = [2.0, 3000.0];
        for (end, speed) in simulate(
            &text,
            &speeds.map(|speed| body([-2.005, 0.0, 0.0], [speed, 0.0, 0.0])),
            100,
        )
        .iter()
        .zip(speeds)
        {
            assert_near(end.velocity, DVec3::X * -0.5 * speed, 1e-3 * speed);
            assert_near(
                end.position,
                DVec3::X * (-1.0 - 0.5 * (speed - 1.005)),
                0.01 * speed,
            );
        }
    }
}

#[test]
fn containers_hold_fast_particles_and_sinks_end_them() {
    let bodies: Vec<_> = testing::points(2)
        .take(200)
        .map(|velocity| body([0.0, 0.2, 0.0], velocity * 300.0))
        .collect();
    type Inside = fn(DVec3) -> bool;
    let containers: [(&str, Inside); 5] = [
        ("kind = 'sphere'", |p| p.length() < 0.501),
        ("kind = 'box'", |p| p.abs().max_element() < 0.501),
        ("kind = 'capsule'", |p| {
            p.with_y((p.y.abs() - 0.5).max(0.0)).length() < 0.501
        }),
        ("kind = 'torus', position = [-0.5, 0.2, 0]", |p| {
            ((p.x + 0.5).hypot(p.z) - 0.5).hypot(p.y - 0.2) < 0.101
        }),
        ("kind = 'hourglass'", |p| {
            p.y.abs() < 0.501 && p.x.hypot(p.z) < 0.102 + 0.8 * p.y.abs()
        }),
    ];
    for (shape, inside) in containers {
        let ends = simulate(
            &format!(
                "collider = [{{ {shape}, mode = 'container', restitution = 1, friction = 0 }}]"
            ),
            &bodies,
            30,
        );
        assert_eq!(
            (ends.len(), ends.iter().find(|end| !inside(end.position))),
            (200, None),
            "{shape}"
        );
    }
    let pair = [
        body([-2.0, 0.0, 0.0], [900.0, 0.0, 0.0]),
        body([-2.0, 0.6, 0.0], [900.0, 0.0, 0.0]),
    ];
    assert_eq!(
        simulate_with_losses("collider = [{ kind = 'sphere', mode = 'sink' }]", &pair, 5)
            .iter()
            .map(|end| end.id)
            .collect::<Vec<_>>(),
        [1]
    );
}

#[test]
fn friction_stops_a_slide_where_coulomb_says() {
    for floor in [
        "collider = [{ kind = 'plane', restitution = 0, friction = 0.5 }]",
        "bounds = { kind = 'box', min = [-9, 0, -9], max = [9, 9, 9], restitution = 0, friction = 0.5 }",
    ] {
        let end = simulate(
            &format!("time.dt = 0.001\n{floor}\nforce = [{{ kind = 'gravity' }}]"),
            &[body([0.0; 3], [3.0, 0.0, 0.0])],
            1000,
        )[0];
        assert_near(end.position, [9.0 / 9.81, 0.0, 0.0], 5e-3);
    }
}

#[test]
fn a_moving_wall_hands_on_its_velocity() {
    let text = "time.dt = 0.001\ncollider = [{ kind = 'plane', restitution = 1, animate.position = { keys = [[0, [0, 0, 0]], [1, [0, 2, 0]]] } }]";
    assert_near(
        simulate(text, &[body([0.0, 0.5, 0.0], [0.0; 3])], 500)[0].velocity,
        [0.0, 4.0, 0.0],
        1e-3,
    );
}

#[test]
fn a_box_reflects_and_wrapped_bounds_wrap() {
    let thrown = [body([0.0; 3], [1.5, 0.0, -0.25])];
    let end = simulate(
        "time.dt = 0.01\nbounds = { kind = 'box', restitution = 0.5 }",
        &thrown,
        100,
    )[0];
    assert_near(end.position, [0.75, 0.0, -0.25], 1e-4);
    assert_near(end.velocity, [-0.75, 0.0, -0.25], 1e-6);
    assert_near(
        simulate("time.dt = 0.01\nbounds.kind = 'wrap'", &thrown, 500)[0].position,
        [-0.5, 0.0, 0.75],
        1e-4,
    );
}
