//! Where and when particles are born, and how many each emitter has.

use super::*;

fn closest_pair(bodies: &[Body]) -> f64 {
    let mut closest = f64::MAX;
    for (index, own) in bodies.iter().enumerate() {
        for other in &bodies[..index] {
            closest = closest.min(own.position.distance(other.position));
        }
    }
    closest
}

#[test]
fn a_moving_emitter_leaves_an_even_line() {
    let text = "particles.count = 2000
        [[emitter]]
        kind = 'point'
        mode = 'rate'
        rate = 2000
        lifetime = 10
        animate.position = { keys = [[0, [0, 0, 0]], [1, [20, 0, 0]]] }";
    let bodies = start(&testing::gpu(), &scene(text)).after_seconds(0.5);
    assert_eq!(bodies.len(), 1000);
    for pair in bodies.windows(2) {
        assert_near(pair[1].position - pair[0].position, [0.01, 0.0, 0.0], 1e-5);
    }
}

#[test]
fn a_share_of_one_in_many_is_one_particle_wherever_it_is_listed() {
    let disc = "{ kind = 'disc', share = 200000, mass = 0.01 }";
    let sun = "{ kind = 'point', share = 1, mass = 1, position = [0, 5, 0] }";
    for (first, second) in [(disc, sun), (sun, disc)] {
        let text = format!("particles.count = 200001\nemitter = [{first}, {second}]");
        let bodies = start(&testing::gpu(), &scene(&text)).bodies();
        let suns = bodies.iter().filter(|body| body.position.y > 4.0);
        assert_eq!(suns.count(), 1);
        let mass: f64 = bodies.iter().map(|body| body.mass).sum();
        assert!((mass - 1.01).abs() < 1e-6, "{mass}");
    }
}

#[test]
fn nothing_is_born_in_a_collider_or_thrown_out_of_one() {
    let centre = DVec3::new(0.0, 0.1, 0.0);
    for model in ["liquid", "grains", "free"] {
        let text = format!(
            "{}emitter = [{FULL_BLOCK}]
            collider = [{{ kind = 'sphere', position = [0, 0.1, 0], radius = 0.07 }}]",
            tank(model, 2000)
        );
        let mut engine = start(&testing::gpu(), &scene(&text));
        let born = engine.bodies();
        assert_eq!(born.len(), 2000, "{model}");
        let is_outside = |body: &Body| body.position.distance(centre) >= 0.07;
        assert!(born.iter().all(is_outside), "{model}");
        let top = furthest(&engine.after_seconds(0.3), DVec3::Y);
        assert!(top < 0.4, "{model} reaches {top}");
    }
}

#[test]
fn blocks_that_overlap_make_room_for_each_other() {
    let text = format!(
        "{}emitter = [
            {{ kind = 'block', position = [-0.045, 0.1, 0], size = [0.2, 0.2, 0.2] }},
            {{ kind = 'block', position = [0.05, 0.1, 0], size = [0.2, 0.2, 0.2] }},
        ]",
        tank("liquid", 2000)
    );
    let mut engine = start(&testing::gpu(), &scene(&text));
    let born = engine.bodies();
    assert_eq!(born.len(), 2000);
    assert!(closest_pair(&born) > 0.018);
    let top = furthest(&engine.after_seconds(0.3), DVec3::Y);
    assert!(top < 0.4, "it reaches {top}");
}

#[test]
fn a_shape_that_is_too_small_for_its_grains_overflows() {
    let text = "particles.count = 500\nmodel.kind = 'grains'\nemitter = [{ radius = 0.03 }]";
    let mut engine = start(&testing::gpu(), &scene(text));
    let born = engine.bodies();
    assert_eq!(born.len(), 500);
    assert!(closest_pair(&born) > 0.018);
}

#[test]
fn a_tap_under_water_does_not_explode_and_resumes_bit_for_bit() {
    let text = format!(
        "{}emitter = [
            {{ kind = 'block', position = [0, 0.05, 0], size = [0.4, 0.1, 0.2], share = 5 }},
            {{ position = [0, 0.05, 0], radius = 0.02, mode = 'rate', rate = 1000, share = 1 }},
        ]",
        tank("liquid", 1200)
    );
    let gpu = testing::gpu();
    let mut engine = start(&gpu, &scene(&text));
    engine.after_seconds(0.1);
    let mut resumed = through_snapshot(&gpu, &mut engine);
    let top = furthest(&engine.after_seconds(0.2), DVec3::Y);
    assert!(top < 0.2, "it reaches {top}");
    resumed.after_seconds(0.2);
    assert_eq!(resumed.hash(), engine.hash());
}

#[test]
fn a_block_whose_last_column_would_stand_on_a_wall_does_not_spurt() {
    let text = "particles.count = 1000
        model.kind = 'liquid'
        force = [{ kind = 'gravity' }]
        bounds = { kind = 'box', min = [0, 0, 0], max = [0.211, 2, 0.211], restitution = 0 }
        emitter = [{ kind = 'block', size = [0.211, 0.2, 0.211], position = [0.1055, 0.1, 0.1055] }]";
    let bodies = start(&testing::gpu(), &scene(text)).after_seconds(0.25);
    assert_eq!(bodies.len(), 1000);
    let top = furthest(&bodies, DVec3::Y);
    assert!(top < 0.25, "it reaches {top}");
}
