//! The `morph` force. Most shapes here are a few points in a CSV, which load at once.

use std::path::Path;

use super::*;

const RED: [u8; 3] = [255, 0, 0];
const TEAL: [u8; 3] = [0, 128, 200];
/// Of a shape of width 2.
const CORNERS: [[f64; 3]; 4] = [
    [-1.0, -1.0, 0.0],
    [1.0, -1.0, 0.0],
    [-1.0, 1.0, 0.0],
    [1.0, 1.0, 0.0],
];

/// A CSV of the points of a square lattice, in a colour if there is one. Gives the `path` key.
fn lattice(folder: &Path, side: u32, color: Option<[u8; 3]>) -> String {
    let (heading, fields) = match color {
        Some([red, green, blue]) => (",red,green,blue", format!(",{red},{green},{blue}")),
        None => ("", String::new()),
    };
    let mut csv = format!("x,y,z{heading}\n");
    for index in 0..side * side {
        writeln!(csv, "{},{},0{fields}", index % side, index / side).unwrap();
    }
    let path = folder.join(format!("{side}{fields}.csv"));
    std::fs::write(&path, csv).unwrap();
    format!("path = '{}'", path.display())
}

fn colors(engine: &mut Engine) -> Vec<[u8; 3]> {
    let mut colors = Vec::new();
    let mut visit = |particle: formats::Particle| {
        colors.push(particle.color);
        Ok(())
    };
    let state = engine.world.freeze(false).unwrap();
    state.for_each_alive(&mut visit).unwrap();
    colors
}

/// How many bodies lie within a distance of each corner, once those are moved by an offset.
fn at_corners(bodies: &[Body], offset: DVec3, tolerance: f64) -> [usize; 4] {
    CORNERS.map(|corner| {
        let is_there =
            |body: &&Body| body.position.distance(DVec3::from(corner) + offset) < tolerance;
        bodies.iter().filter(is_there).count()
    })
}

#[test]
fn a_morph_decays_at_its_exact_rate_and_never_rings_at_any_step() {
    let gpu = testing::gpu();
    let folder = tempfile::tempdir().unwrap();
    let point = lattice(folder.path(), 1, None);
    let text =
        format!("time.start = 1000\nforce = [{{ kind = 'morph', {point}, position = [0, 2, 0] }}]");
    let mut engine = start_from(&gpu, &text, &[body([1.0, 2.0, 0.0], [0.0; 3])]);
    for (dt, stiffness) in [(0.001, 25.0), (0.05, 25.0), (0.5, 400.0), (10.0, 1e12)] {
        engine.edit(&[
            &format!("time.dt={dt}"),
            &format!("force.0.stiffness={stiffness}"),
        ]);
        let scene = engine.world.scene().clone();
        engine.request(&scene, Some(engine.world.start().clone()));
        engine.apply_changes(true).unwrap();
        let mut last = 1.0;
        for tenth in 1..=10 {
            let steps = (0.1f64 / dt).ceil() as u64;
            let x = engine.after(steps)[0].position.x;
            assert!((-1e-6..=last + 1e-6).contains(&x), "{x} after {last}");
            last = x;
            let phase = f64::sqrt(stiffness) * dt * (tenth * steps) as f64;
            if dt < 0.1 {
                let exact = (1.0 + phase) * (-phase).exp();
                assert!((x - exact).abs() < 0.2 * dt + 1e-4, "{x} is not {exact}");
            }
        }
        assert!(last < 0.05);
        assert_eq!(engine.warnings(), "");
    }
}

#[test]
fn morphs_take_turns_with_their_colours_and_resume_bit_for_bit() {
    let gpu = testing::gpu();
    let folder = tempfile::tempdir().unwrap();
    let plain = lattice(folder.path(), 2, None);
    let teal = lattice(folder.path(), 2, Some(TEAL));
    let text = format!(
        "particles.count = 400
        time.dt = 0.02
        emitter = [{{ kind = 'ball' }}, {{ kind = 'box', share = 3 }}]
        force = [
            {{ kind = 'morph', {teal}, start = 4, stop = 9, position = [0, 0, 3], burst = 2 }},
            {{ kind = 'gravity' }},
            {{ kind = 'morph', {plain}, color = '#ff0000' }},
            {{ kind = 'gravity', acceleration = [2.5, 0, 0], start = 14 }},
        ]"
    );
    let mut engine = start(&gpu, &scene(&text));
    // It holds them against the gravity that was there before it.
    assert_eq!(at_corners(&engine.after(200), DVec3::ZERO, 1e-3), [100; 4]);
    assert_eq!(colors(&mut engine), [RED; 400]);
    let thrown = engine.after(1);
    assert!(mean(thrown.iter().map(|body| body.velocity.length())) > 1.0);

    engine.after(39);
    let is_between = |color: &[u8; 3]| (20..235).contains(&color[0]);
    assert!(colors(&mut engine).iter().any(is_between));
    // The snapshot holds the shapes.
    drop(folder);
    let mut resumed = through_snapshot(&gpu, &mut engine);
    for _ in 0..30 {
        resumed.after(7);
    }
    let bodies = engine.after(210);
    assert_eq!(resumed.hash(), engine.hash());
    assert_eq!(at_corners(&bodies, 3.0 * DVec3::Z, 1e-3), [100; 4]);
    assert_eq!(colors(&mut engine), [TEAL; 400]);

    assert_eq!(at_corners(&engine.after(250), DVec3::ZERO, 1e-3), [100; 4]);
    // A later force acts in full, and stretches the spring by its acceleration over the stiffness.
    let bodies = engine.after(200);
    assert_eq!(at_corners(&bodies, 0.1 * DVec3::X, 2e-3), [100; 4]);
    engine.edit(&["particles.count=800"]);
    let bodies = engine.after(200);
    assert_eq!(at_corners(&bodies, 0.1 * DVec3::X, 2e-3), [200; 4]);
}

#[test]
fn the_default_morph_forms_the_word_that_a_text_emitter_does() {
    const COUNT: usize = 4000;
    let gpu = testing::gpu();
    let placed = "width = 3, position = [1, 0, 0], rotation = [0, 0, 30]";
    let text = format!(
        "particles.count = {COUNT}
        time.dt = 0.05
        emitter = [{{ kind = 'text', {placed} }}]
        force = [{{ kind = 'morph', {placed}, burst = 3 }}]"
    );
    let mut engine = start(&gpu, &scene(&text));
    let mut differences = std::collections::HashMap::new();
    for (bodies, sign) in [(engine.bodies(), 1), (engine.after(100), -1)] {
        for body in bodies {
            let cell = (body.position.truncate() / 0.25).floor().as_ivec2();
            *differences.entry(cell).or_insert(0i32) += sign;
        }
    }
    let misplaced: i32 = differences.values().map(|count| count.abs()).sum();
    // Two random samples would differ by twice as much.
    assert!(misplaced < COUNT as i32 / 20, "{misplaced}");
}

#[test]
fn imported_particles_keep_their_masses_and_homes_beside_a_morph() {
    let gpu = testing::gpu();
    let folder = tempfile::tempdir().unwrap();
    let square = lattice(folder.path(), 2, None);
    let bodies = [1.0, 2.0, 3.0, 4.0].map(|x| with_mass(body([x, 5.0, 0.0], [0.0; 3]), x));
    let home = "{ kind = 'home', stiffness = 25 }, { kind = 'drag', coefficient = 10 }";
    for others in ["", home] {
        let text =
            format!("time.dt = 0.02\nforce = [{{ kind = 'morph', {square}, stop = 4 }}, {others}]");
        let mut engine = start_from(&gpu, &text, &bodies);
        engine.after(50);
        let mut engine = through_snapshot(&gpu, &mut engine);
        assert_eq!(at_corners(&engine.after(150), DVec3::ZERO, 1e-3), [1; 4]);
        for (end, began) in engine.after(200).iter().zip(bodies) {
            assert_eq!(end.mass, began.mass);
            if others == home {
                assert_near(end.position, began.position, 1e-3);
            }
        }
    }
}

#[test]
fn every_model_follows_a_moving_morph_on_the_weakest_device() {
    let gpu = testing::gpu_with(true, "");
    let folder = tempfile::tempdir().unwrap();
    let square = lattice(folder.path(), 2, Some(TEAL));
    for model in [
        "particles.compact = true",
        "model.kind = 'flock'",
        "model.kind = 'life'",
        "model.kind = 'nbody'",
        "model = { kind = 'smoke', resolution = 16 }",
        "model = { kind = 'grains', radius = 0.2 }",
        "model = { kind = 'liquid', method = 'flip', spacing = 0.2 }",
        "model = { kind = 'liquid', method = 'sph', spacing = 0.2 }",
    ] {
        let text = format!(
            "{model}
            particles.count = 4
            time.dt = 0.02
            bounds = {{ kind = 'box', min = [-2, -2, -2], max = [2, 2, 2] }}
            [[force]]
            kind = 'morph'
            {square}
            stiffness = 200
            stagger = 0
            animate.position.keys = [[0, [0, 0, 0]], [0.3, [0, 0, 0.5]]]"
        );
        let mut engine = start(&gpu, &scene(&text));
        let bodies = engine.after(60);
        let found = at_corners(&bodies, 0.5 * DVec3::Z, 0.01);
        assert_eq!(found, [1; 4], "{model}: {bodies:?}");
        if model.contains("compact") {
            assert!(engine.warnings().contains("the colours of force 0"));
        } else {
            assert_eq!(colors(&mut engine), [TEAL; 4], "{model}");
        }
    }
}

#[test]
fn a_morph_that_never_acts_is_named_and_colours_replace_a_palette_only_while_one_does() {
    let scene = scene(
        "force = [
            { kind = 'drag' },
            { kind = 'morph', start = 1, stop = 5 },
            { kind = 'morph', start = 1, stop = 6 },
            { kind = 'morph', start = 10, recolor = false },
        ]",
    );
    let warnings = crate::sim::warnings(&scene, &Start::Emitters, None, false);
    assert_eq!(warnings.len(), 1);
    assert!(warnings[0].starts_with("force 1 never acts"));
    let shares =
        [0.5, 2.0, 4.0, 6.5, 20.0].map(|time| crate::sim::morph_color_share(scene.system(0), time));
    assert_eq!(shares, [0.0, 0.5, 1.0, 0.5, 0.0]);
}

#[test]
fn dealing_the_ids_again_leaves_a_shape_whole() {
    let gpu = testing::gpu();
    let folder = tempfile::tempdir().unwrap();
    let shape = format!("{{ kind = 'file', {} }}", lattice(folder.path(), 10, None));
    let ball = "{ kind = 'ball', position = [0, 0, 5] }";
    let scene_of = |count: u32, emitters: &[&str], forces: &str| {
        let emitters = emitters.join(", ");
        scene(&format!(
            "particles.count = {count}\nemitter = [{emitters}]\nforce = [{forces}]"
        ))
    };
    for forces in ["{ kind = 'home' }", ""] {
        let mut engine = start(&gpu, &scene_of(100, &[&shape], forces));
        for (count, emitters) in [
            (100, &[&shape, ball][..]),
            (100, &[&shape]),
            (60, &[&shape]),
            (100, &[&shape]),
        ] {
            let edited = scene_of(count, emitters, forces);
            engine.request(&edited, None);
            engine.apply_changes(true).unwrap();
            let bodies = engine.after(20);
            let fresh = start(&gpu, &edited).bodies();
            for (body, fresh) in bodies.iter().zip(&fresh) {
                if fresh.position.z == 0.0 {
                    assert_near(body.position, fresh.position, 1e-5);
                }
            }
        }
    }
}
