//! Colliders that move, turn, appear or are dragged.

use super::*;

#[test]
fn a_thin_paddle_leaves_nothing_behind() {
    for (model, thickness) in [
        ("free", 0.02),
        ("free", 0.0001),
        ("flock", 0.002),
        ("grains", 0.002),
        ("liquid", 0.002),
    ] {
        let text = format!(
            "particles.count = 300
            model.kind = '{model}'
            emitter = [{{ kind = 'box', size = [0.3, 0.3, 0.3] }}]
            [[collider]]
            kind = 'box'
            size = [{thickness}, 20, 20]
            animate.position = {{ keys = [[0, [-0.5, 0, 0]], [0.1, [0.5, 0, 0]]] }}"
        );
        let bodies = start(&testing::gpu(), &scene(&text)).after_seconds(0.1);
        assert_eq!(bodies.len(), 300);
        let hindmost = -furthest(&bodies, DVec3::NEG_X);
        assert!(hindmost > 0.49, "{model}, {thickness}: {hindmost}");
    }
}

#[test]
fn a_struck_particle_meets_a_wall_that_was_far_from_it_at_rest() {
    // The bat passes the particle at 10 m/s, which sends it off at 20, and 0.5 m in half a step.
    // The wall is the last of as many colliders as a scene may have.
    let bystanders = "[[collider]]\nkind = 'sphere'\nposition = [0, 50, 0]\n".repeat(30);
    let text = format!(
        "time.dt = 0.05
        [[collider]]
        kind = 'plane'
        rotation = [0, 0, -90]
        restitution = 1
        animate.position = {{ keys = [[0, [-0.01, 0, 0]], [0.1, [0.99, 0, 0]]] }}
        {bystanders}
        [[collider]]
        kind = 'box'
        mode = 'sink'
        position = [0.35, 0, 0]
        size = [0.001, 2, 2]"
    );
    let at_rest = [body(DVec3::ZERO, DVec3::ZERO)];
    assert!(simulate_with_losses(&text, &at_rest, 1).is_empty());
}

#[test]
fn a_turning_blade_lets_nothing_through() {
    // It turns about y, through more than a quarter turn, and begins in the plane z = 0.
    let text = "particles.count = 500
        emitter = [{ radius = 0.2, position = [0, 0, -0.5] }]
        [[collider]]
        kind = 'box'
        size = [100, 2, 0.002]
        animate.rotation = { keys = [[0, [0, 0, 0]], [0.1, [0, 150, 0]]] }";
    let mut engine = start(&testing::gpu(), &scene(text));
    let bodies = engine.after_seconds(0.2);
    let normal = glam::DQuat::from_rotation_y(150f64.to_radians()) * DVec3::Z;
    assert!(furthest(&bodies, normal) < 0.0);
}

#[test]
fn a_collider_that_appears_in_a_pool_raises_it_without_a_splash() {
    const SPHERE: &str = "kind = 'sphere', position = [0, 0.1, 0], radius = 0.07";
    let centre = DVec3::new(0.0, 0.1, 0.0);
    let gpu = testing::gpu();
    for (model, is_timed) in [("liquid", false), ("liquid", true), ("grains", false)] {
        let pool = format!("{}emitter = [{FULL_BLOCK}]\n", tank(model, 2000));
        let with_sphere = scene(&format!("{pool}collider = [{{ {SPHERE}, start = 0.1 }}]"));
        let mut engine = start(
            &gpu,
            &if is_timed {
                with_sphere.clone()
            } else {
                scene(&pool)
            },
        );
        let level = furthest(&engine.after_seconds(0.1), DVec3::Y);
        engine.request(&with_sphere, None);
        engine.apply_changes(true).unwrap();
        for _ in 0..6 {
            let top = furthest(&engine.after_seconds(0.05), DVec3::Y);
            assert!(top < level + 0.1, "{model} rises from {level} to {top}");
        }
        let is_outside = |body: &Body| body.position.distance(centre) >= 0.07;
        assert!(engine.bodies().iter().all(is_outside), "{model}");
    }
}

#[test]
fn a_dragged_wall_pushes_all_before_it() {
    let text = "particles.count = 300
        emitter = [{ kind = 'box', size = [0.3, 0.3, 0.3] }]
        collider = [{ kind = 'box', size = [0.01, 2, 2], position = [-0.3, 0, 0] }]";
    let mut engine = Engine::new(
        &testing::gpu(),
        &scene(text),
        &Start::Emitters,
        QueueMode::Async,
        true,
    )
    .unwrap();
    engine.after(1);
    engine.edit(&["collider.0.position=[0.3, 0, 0]"]);
    assert!(-furthest(&engine.after_seconds(0.1), DVec3::NEG_X) > 0.3);
}
