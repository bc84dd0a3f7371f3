use glam::UVec2;

use super::*;
use crate::sim::colliders::mesh;

/// One structure, so that its kernels are compiled once.
fn among(first: &str, second: &str) -> String {
    format!("time.dt = 0.01\ncollider = [{{ {first} }}, {{ {second} }}]\n")
}

const FAR_CUP: &str = "kind = 'mesh', path = 'builtin:cup', position = [0, 50, 0]";

fn sphere_obj() -> String {
    let mesh = mesh::tests::sphere(48);
    let mut text = String::new();
    for DVec3 { x, y, z } in mesh.vertices {
        writeln!(text, "v {x} {y} {z}").unwrap();
    }
    for [a, b, c] in mesh.triangles {
        writeln!(text, "f {} {} {}", a + 1, b + 1, c + 1).unwrap();
    }
    text
}

#[test]
fn a_files_sphere_acts_and_looks_as_the_built_in_one_and_needs_its_file_only_once() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ball.obj");
    std::fs::write(&path, sphere_obj()).unwrap();
    let aim = |(from, speed): (DVec3, f64)| {
        let across = 0.5 * from.with_x(0.0);
        body(across - 2.0 * DVec3::X, DVec3::X * speed)
    };
    let speeds = [4.0, 20.0, 3000.0].into_iter().cycle();
    let thrown: Vec<_> = testing::points(1).zip(speeds).take(150).map(aim).collect();
    let gpu = testing::gpu_with(true, "");
    let run = |first: &str, second: &str| {
        let text = among(first, second) + "look.style = 'spheres'";
        start_from(&gpu, &text, &thrown)
    };
    let mut exact = run(
        "kind = 'sphere', radius = 1",
        "kind = 'sphere', position = [0, 50, 0]",
    );
    // The cup comes first, so that the sphere does not lie at the atlas's corner.
    let ball = format!("kind = 'mesh', path = '{}', width = 0.3", path.display());
    let mut meshed = run(FAR_CUP, &ball);
    std::fs::remove_file(&path).unwrap();
    meshed.edit(&["collider.1.width=2", "collider.1.rotation=[10, 20, 30]"]);

    let size = UVec2::new(160, 90);
    let pictures = [&mut exact, &mut meshed].map(|engine| engine.picture(size));
    let pixels = || pictures[0].iter().zip(&pictures[1]);
    let lit = pixels().filter(|(exact, _)| exact[2] > 40).count();
    let differing = pixels().filter(|(a, b)| a[2].abs_diff(b[2]) > 4).count();
    assert!(lit > 500 && differing < lit / 25, "{differing} of {lit}");

    let mut resumed = through_snapshot(&gpu, &mut meshed);
    let ends = exact.after(80).into_iter().zip(meshed.after(80));
    for ((expected, found), start) in ends.zip(&thrown) {
        assert_near(found.velocity, expected.velocity, 0.04 * start.velocity.x);
        assert_near(found.position, expected.position, 0.04 * start.velocity.x);
    }
    resumed.after(80);
    assert_eq!(resumed.hash(), meshed.hash());
}

#[test]
fn a_thin_wall_stops_particles_of_any_speed_in_every_mode() {
    let speeds = [3.0, 100.0, 5000.0].into_iter().cycle();
    let launch = |(direction, speed): (DVec3, f64)| body([0.0; 3], direction.normalize() * speed);
    let burst: Vec<_> = testing::points(2)
        .zip(speeds)
        .take(600)
        .map(launch)
        .collect();
    let is_within = |end: &&Body| {
        let DVec3 { x, y, z } = end.position;
        y.abs() < 0.501 && x.hypot(z) < 0.39 + 0.11 * y
    };
    let cup = "kind = 'mesh', path = 'builtin:cup', restitution = 1, friction = 0";
    let lid = "kind = 'mesh', path = 'builtin:cup', position = [0, 1.1, 0], width = 1.6";
    // A larger cup's base cuts through the first one's wall, and closes it.
    let closed = among(cup, lid);
    let container = among(&format!("{cup}, mode = 'container'"), FAR_CUP);
    for text in [closed, container] {
        let ends = simulate(&text, &burst, 40);
        assert_eq!(ends.iter().find(|end| !is_within(end)), None, "{text}");
    }

    let sink = among(
        "kind = 'mesh', path = 'builtin:cup', mode = 'sink'",
        FAR_CUP,
    );
    let survivors = simulate_with_losses(&sink, &burst, 40);
    let leaves_by_mouth =
        |body: &&Body| body.velocity.y > body.velocity.with_y(0.0).length() * 0.5 / 0.44;
    assert!(survivors.iter().all(|end| leaves_by_mouth(&end)));
    assert!(survivors.len() > 30);
}

#[test]
fn a_moving_cup_of_single_faces_holds_water() {
    let text = "particles.count = 700
        model = { kind = 'liquid', spacing = 0.015 }
        force = [{ kind = 'gravity' }]
        emitter = [{ kind = 'block', position = [0, -0.08, 0], size = [0.14, 0.14, 0.14] }]
        [[collider]]
        kind = 'mesh'
        path = 'builtin:cup'
        width = 0.4
        animate.position = { keys = [[0, [0, 0, 0]], [1, [0.1, 0.2, 0]]] }";
    let gpu = testing::gpu_with(true, "");
    let ends = start(&gpu, &scene(text)).after_seconds(1.0);
    assert_eq!(ends.len(), 700);
    for end in ends {
        let DVec3 { x, y, z } = end.position;
        assert!(
            (0.0..0.2).contains(&y) && (x - 0.1).hypot(z) < 0.16,
            "{end:?}"
        );
    }
}

#[test]
fn a_mesh_that_cannot_be_loaded_is_refused_by_name_and_the_scene_runs_on() {
    let folder = tempfile::tempdir().unwrap();
    let gpu = testing::gpu();
    let mut engine = start_from(&gpu, &among(FAR_CUP, FAR_CUP), &[body([0.0; 3], [0.0; 3])]);
    let files = [
        ("cut.obj", "v 0 0 0\nv 1 0 0\nf 1 2 3\n", "line 3"),
        ("points.obj", "v 0 0 0\n", "no faces"),
        ("table.csv", "x,y,z\n1,2,3\n", "not a mesh"),
    ];
    let mut cases = vec![("builtin:goose".to_owned(), "builtin:duck")];
    for (name, text, problem) in files {
        let path = folder.path().join(name);
        std::fs::write(&path, text).unwrap();
        cases.push((path.display().to_string(), problem));
    }
    for (path, problem) in cases {
        let setting = format!("collider.0.path='{path}'");
        engine.request(
            &engine.world.scene().with_settings(&[setting]).unwrap(),
            None,
        );
        let error = engine.apply_changes(true).unwrap_err().to_string();
        assert!(error.contains(&path) && error.contains(problem), "{error}");
        assert_eq!(engine.after(1).len(), 1);
    }
}

#[test]
fn a_built_in_path_is_no_file_to_move_or_gather() {
    let scene = scene(&among(FAR_CUP, "kind = 'mesh', path = 'hull.stl'"));
    assert_eq!(scene.files(), [scene.resolve("hull.stl")]);
    let moved = scene
        .moved_to(&scene.folder().join("deeper/scene.toml"))
        .to_toml();
    assert!(
        moved.contains("'builtin:cup'") && moved.contains("\"../hull.stl\""),
        "{moved}"
    );
}
