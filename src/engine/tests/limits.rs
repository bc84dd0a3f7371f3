//! A limit that changes the physics is told of, with the key that cures it.

use super::*;

#[track_caller]
fn assert_warns(engine: &mut Engine, parts: &[&str]) {
    let warnings = engine.warnings();
    for part in parts {
        assert!(warnings.contains(part), "no `{part}` in: {warnings}");
    }
}

#[test]
fn lost_particles_are_counted_and_the_force_is_named() {
    let text = "force = [{ kind = 'drag' }, { kind = 'custom', name = 'Root', code = 'return vec3f(sqrt(position.x - 1.0), 0, 0);' }]";
    let bodies = [0.5, 1.5, -1200.0, 2.5].map(|x| body([x, 0.0, 0.0], [0.0; 3]));
    let mut engine = start_from(&testing::gpu(), text, &bodies);
    engine.advance_steps(2).unwrap();
    assert_eq!(engine.survivors().len(), 2);
    assert_warns(&mut engine, &["2 of 4", "\"Root\"", "force.1.code"]);
}

#[test]
fn a_speed_cap_is_told_of_and_the_automatic_step_needs_none() {
    let pair = [-1.0, 1.0].map(|side| body([0.1 * side, 0.0, 0.0], [-8.0 * side, 0.0, 0.0]));
    let run = |step: f64| {
        let text = format!("model.kind = 'grains'\ntime.dt = {step}");
        let mut engine = start_from(&testing::gpu(), &text, &pair);
        engine.after_seconds(0.05);
        engine
    };
    assert_warns(&mut run(0.001), &["speed was capped", "time.dt"]);
    assert_eq!(run(0.0).warnings(), "");
}

#[test]
fn a_load_that_the_step_cannot_foresee_is_told_of() {
    let text = tank("liquid", 2000).replace(
        "kind = 'gravity'",
        "kind = 'custom', code = 'return vec3f(0, -300, 0);'",
    );
    let text = format!("{text}emitter = [{FULL_BLOCK}]");
    let mut engine = start(&testing::gpu(), &scene(&text));
    engine.after_seconds(0.3);
    assert_warns(&mut engine, &["pressed together", "time.dt"]);
}

#[test]
fn a_close_encounter_is_told_of() {
    let text = "model = { kind = 'nbody', softening = 0 }\ntime.dt = 0.01";
    let pair = [-1.0, 1.0].map(|side| body([0.5 * side, 0.0, 0.0], [0.0, 0.02 * side, 0.0]));
    let mut engine = start_from(&testing::gpu(), text, &pair);
    engine.after_seconds(1.0);
    assert_warns(&mut engine, &["too closely", "model.softening"]);
}

#[test]
fn what_goes_wrong_for_a_files_points_is_told_of() {
    let at = |x: f64, speed: f64| body([x, 0.0, 0.0], [speed, 0.0, 0.0]);
    for (text, bodies, expected) in [
        (
            "model.kind = 'grains'",
            [at(0.0, 0.0), at(0.005, 0.0)],
            "100% of the file's points overlap",
        ),
        (
            "bounds.kind = 'box'",
            [at(0.0, 0.0), at(5.0, 0.0)],
            "lie outside the bounds",
        ),
        (
            "collider = [{ kind = 'plane', position = [0, 1, 0] }]",
            [at(0.0, 0.0); 2],
            "under a plane",
        ),
        (
            "model.kind = 'nbody'",
            [at(0.0, 0.0), at(0.003, 0.0)],
            "softening weakens",
        ),
        ("", [at(0.0, 1.0), at(300.0, 0.003)], "rounding takes"),
        (
            "force = [{ kind = 'custom', code = 'return -6e4 * position;' }]",
            [at(1.0, 0.0); 2],
            "changes too quickly",
        ),
        (
            "time.dt = 0.01\nforce = [{ kind = 'attractor', softening = 0 }]",
            [at(0.2, 0.0); 2],
            "too closely",
        ),
    ] {
        let mut engine = start_from(&testing::gpu(), text, &bodies);
        engine.advance_steps(32).unwrap();
        assert_warns(&mut engine, &[expected]);
    }
}

#[test]
fn a_gentle_custom_force_on_resting_particles_is_not_warned_of() {
    let text = "particles.count = 100
        bounds.kind = 'box'
        force = [{ kind = 'custom', code = 'return vec3f(0, -9.81, 0) - 4.0 * position;' }]";
    let mut engine = start(&testing::gpu(), &scene(text));
    engine.after_seconds(5.0);
    assert_eq!(engine.warnings(), "");
}

#[test]
fn particles_with_no_room_are_told_of() {
    let text = format!(
        "{}emitter = [{FULL_BLOCK}]",
        tank("grains", 2000).replace("[0.2, 2, 0.1]", "[0.2, 0.1, 0.1]")
    );
    let mut engine = start(&testing::gpu(), &scene(&text));
    // Grains lie 2.05 cm apart, so 19 by 9 fit in each of four layers.
    assert_eq!(engine.bodies().len(), 19 * 9 * 4);
    assert_warns(&mut engine, &["no room", "particles.count"]);
}

#[test]
fn a_setting_that_cannot_be_honoured_is_told_of_before_the_run() {
    for (text, expected) in [
        (
            "model = { kind = 'liquid', viscosity = 10 }\ntime.dt = 0.001",
            "caps model.viscosity",
        ),
        (
            "model = { kind = 'liquid', tension = 1 }\ntime.dt = 0.001",
            "caps model.tension",
        ),
        (
            "model.kind = 'liquid'\ntime.dt = 0.02\nforce = [{ kind = 'gravity' }]",
            "too long for this model",
        ),
        (
            "model.kind = 'liquid'\nbounds = { kind = 'box', restitution = 0.9 }",
            "`restitution` has no effect",
        ),
        (
            "model.kind = 'grains'\nparticles.compact = true",
            "particles.compact has no effect",
        ),
        ("model.kind = 'nbody'\nbounds.kind = 'wrap'", "nearest copy"),
        (
            "particles.flat = true\nforce = [{ kind = 'gravity' }]",
            "gravity along y has no effect",
        ),
        (
            "time.dt = 0.1\nforce = [{ kind = 'spring', stiffness = 100 }]",
            "too long to follow the forces",
        ),
        (
            "bounds.kind = 'box'\nemitter = [{ radius = 0.2, position = [0, 2, 0] }]",
            "emitter 0 lies outside",
        ),
        (
            "emitter = [{ lifetime = 0.005 }]",
            "stretches the `lifetime`",
        ),
        (
            "particles.count = 1\nemitter = [{}, {}]",
            "gets no particles",
        ),
        (
            "emitter = [{ speed = 0.1 }, { position = [1e6, 0, 0] }]",
            "are rounded to",
        ),
    ] {
        let warnings = crate::sim::warnings(&scene(text), &Start::Emitters, None, false).join("\n");
        assert!(warnings.contains(expected), "{text}\ngives: {warnings}");
    }
}

#[test]
fn no_preset_is_warned_of() {
    for name in presets::names() {
        let preset = presets::scene(name).unwrap();
        let warnings = crate::sim::warnings(&preset, &Start::Emitters, None, false);
        assert!(warnings.is_empty(), "{name}: {warnings:?}");
    }
}
