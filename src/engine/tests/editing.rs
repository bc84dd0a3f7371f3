use super::*;
use crate::gpu::Purpose;
use crate::scene::params::EmitterKind;
use crate::scene::snippet;
use crate::scene::{Param, Type};
use crate::sim::Pointer;

#[test]
fn survivors_keep_their_state_as_the_count_changes() {
    let gpu = testing::gpu_with(false, "binding-range=2097152");
    // With several emitters, the last few ids may change hands to make the shares exact.
    let mut one_emitter = small("nebula", 20_000);
    one_emitter.systems[0].emitters.truncate(1);
    let mut engine = start(&gpu, &one_emitter);
    let before = engine.after(10);
    engine.edit(&["particles.count=200k"]);
    let grown = engine.bodies();
    assert!(grown.len() == 200_000 && grown[..20_000] == before);
    engine.edit(&["particles.count=1k"]);
    assert_eq!(engine.bodies(), before[..1000]);
    gpu.finish().unwrap();
    assert!(gpu.memory_used(Purpose::State) <= 1000 * 64 + 1024);
}

#[test]
fn no_force_slider_needs_new_code() {
    let gpu = testing::gpu();
    let mut scene = small("bench-free", 10);
    scene.forces = Section::Force
        .kinds()
        .iter()
        .map(crate::scene::Block::new)
        .collect();
    let engine = start(&gpu, &scene);
    for end in [0, 1] {
        let entries = scene.forces.iter_mut().flat_map(|force| &mut force.entries);
        // A morph's text, flags and `line_spacing` make its shape, and are no sliders.
        let is_slider = |param: &Param| param.can_animate() || param.ty == Type::Phase;
        for entry in entries.filter(|entry| is_slider(&entry.param)) {
            entry.value = entry
                .value
                .with_vector(DVec3::splat(entry.param.range[end]));
        }
        assert!(engine.world.needs(&scene, None).unwrap().is_met());
    }
    scene.forces.pop();
    assert!(!engine.world.needs(&scene, None).unwrap().is_met());
}

#[test]
fn the_old_stack_runs_while_the_new_one_builds() {
    let gpu = testing::gpu();
    let mut engine = start_from(
        &gpu,
        "time.dt = 1\nforce = [{ kind = 'gravity', acceleration = [1, 0, 0] }]",
        &[body([0.0; 3], [0.0; 3])],
    );
    let mut edited = engine.world.scene().clone();
    edited.forces[0].muted = true;
    engine.request(&edited, None);
    engine.apply_changes(false).unwrap();
    assert!(engine.is_changing());
    assert_eq!(engine.after(1)[0].velocity.x, 1.0);
    engine.apply_changes(true).unwrap();
    assert_eq!(engine.after(1)[0].velocity.x, 1.0);
}

#[test]
fn the_old_scene_runs_while_a_files_particles_are_uploaded() {
    let gpu = testing::gpu();
    let from_file = start_from(&gpu, "", &[body([1.0, 2.0, 3.0], [0.0; 3]); 3]);
    let (scene, points) = (from_file.world.scene(), from_file.world.start());
    let mut engine = start(
        &gpu,
        &scene.with_settings(&["particles.count=50".into()]).unwrap(),
    );
    assert!(
        engine
            .world
            .needs(scene, Some(&Start::Emitters))
            .unwrap()
            .is_met(),
        "only the upload is left to wait for"
    );
    engine.request(scene, Some(points.clone()));
    engine.apply_changes(false).unwrap();
    assert!(engine.is_changing() && engine.after(1).len() == 50);
    engine.apply_changes(true).unwrap();
    assert!(
        engine
            .after(1)
            .iter()
            .map(|body| body.position)
            .eq([DVec3::new(1.0, 2.0, 3.0); 3])
    );

    // Homes are uploaded when a force first asks for them.
    engine.edit(&["force.0.kind=wind", "force.0.velocity=[1, 0, 0]"]);
    assert!(engine.after_seconds(1.0)[0].position.x > 1.1);
    engine.edit(&[
        "force.0.kind=home",
        "force.1.kind=drag",
        "force.1.coefficient=5",
    ]);
    assert_near(
        engine.after_seconds(20.0)[0].position,
        [1.0, 2.0, 3.0],
        1e-3,
    );
}

#[test]
fn the_largest_scene_runs() {
    // Animated vectors in as many custom forces as a scene may have fill the parameter buffer most.
    let names: Vec<_> = (0..snippet::MAX_PARAMS)
        .map(|index| format!("p{index}"))
        .collect();
    let mut text = String::from("particles.count = 64\ntime.dt = 0.01\n");
    for _ in 0..*Section::Force.count().end() {
        writeln!(
            text,
            "[[force]]\nkind = 'custom'\ncode = 'return {};'",
            names.join(" + ")
        )
        .unwrap();
        for name in &names {
            writeln!(
                text,
                "params.{name} = [0, 0, 0]\nanimate.{name}.keys = [[0, [0, 0, 0]], [1, [1, 0, 0]]]"
            )
            .unwrap();
        }
    }
    for kind in Section::Emitter
        .kinds()
        .iter()
        .filter(|kind| *kind != EmitterKind::Whitewater.kind())
        .cycle()
        .take(*Section::Emitter.count().end())
    {
        writeln!(
            text,
            "[[emitter]]\nkind = '{}'\nmass = 1e-12\nanimate.position.amplitude = 1",
            kind.name
        )
        .unwrap();
    }
    for kind in Section::Collider
        .kinds()
        .iter()
        .cycle()
        .take(*Section::Collider.count().end())
    {
        writeln!(
            text,
            "[[collider]]\nkind = '{}'\nposition = [0, -500, 0]\nanimate.position.amplitude = 1",
            kind.name
        )
        .unwrap();
    }
    let gpu = testing::gpu();
    let bodies = start(&gpu, &scene(&text)).after(10);
    assert_eq!(bodies.len(), 64);
    // 512 accelerations of t each, for 0.1 s.
    for body in bodies {
        assert_near(body.velocity, [512.0 * 0.005, 0.0, 0.0], 1e-4);
    }
}

#[test]
fn every_kind_of_force_emitter_and_collider_runs_together() {
    let mut scene = small("bench-free", 64);
    let every_kind = |section: Section| {
        section
            .kinds()
            .iter()
            .map(crate::scene::Block::new)
            .collect()
    };
    scene.systems[0].emitters = every_kind(Section::Emitter);
    // It gives birth only beside a liquid.
    scene.systems[0]
        .emitters
        .retain(|emitter| emitter.kind != EmitterKind::Whitewater.kind());
    scene.forces = every_kind(Section::Force);
    scene.colliders = every_kind(Section::Collider);
    let gpu = testing::gpu();
    assert_eq!(start(&gpu, &scene).after(5).len(), 64);
}

#[test]
fn a_box_that_shrinks_leaves_nobody_outside() {
    let gpu = testing::gpu();
    let mut engine = start(&gpu, &scene("particles.count = 500\nbounds.kind = 'box'"));
    engine.edit(&[
        "bounds.min=[-0.1, -0.1, -0.1]",
        "bounds.max=[0.1, 0.1, 0.1]",
    ]);
    assert!(
        engine
            .after(1)
            .iter()
            .all(|body| body.position.abs().max_element() <= 0.100_001
                && body.velocity == DVec3::ZERO)
    );
}

#[test]
fn editing_an_emitter_renews_only_its_own_immortal_particles() {
    let gpu = testing::gpu();
    let mut engine = start(
        &gpu,
        &scene("particles.count = 100\nemitter = [{ speed = 1 }, { kind = 'point' }]"),
    );
    let before = engine.after(5);
    engine.edit(&["emitter.1.position=[7, 0, 0]"]);
    let (moved, kept): (Vec<_>, Vec<_>) = engine
        .bodies()
        .into_iter()
        .partition(|body| body.position.x == 7.0);
    assert!(moved.len() == 50 && kept.iter().all(|body| before.contains(body)));
}

#[test]
fn the_pointer_pulls_pushes_swirls_and_sprays_in_every_model() {
    let gpu = testing::gpu();
    let hand = Pointer {
        position: DVec3::X * 3.0,
        axis: DVec3::NEG_Z,
        radius: 3.0,
        ..Default::default()
    };
    for model in Section::Model.kinds() {
        let quiet = match model.name.as_str() {
            "nbody" => ", g = 0",
            "flock" => ", min_speed = 0",
            "smoke" => ", resolution = 8, buoyancy = 0, walls = 'open'",
            _ => "",
        };
        let bounds = match model.name.as_str() {
            "smoke" => "bounds = { kind = 'box', min = [-6, -6, -6], max = [6, 6, 6] }",
            _ => "",
        };
        let scene = scene(&format!(
            "{bounds}\nparticles.count = 20\ntime.dt = 0.001\nmodel = {{ kind = '{}'{quiet} }}",
            model.name
        ));
        let mut engine =
            Engine::new(&gpu, &scene, &Start::Emitters, QueueMode::Async, true).unwrap();
        let mut run = |pointer| {
            engine.request(&scene, Some(Start::Emitters));
            engine.apply_changes(true).unwrap();
            engine.world.set_pointer(pointer);
            engine.after(2)
        };
        assert!(
            run(Pointer { pull: 10.0, ..hand })
                .iter()
                .all(|body| body.velocity.x > 0.0),
            "{}",
            model.name
        );
        assert!(
            run(Pointer {
                pull: -10.0,
                ..hand
            })
            .iter()
            .all(|body| body.velocity.x < 0.0)
        );
        assert!(
            run(Pointer {
                swirl: 10.0,
                ..hand
            })
            .iter()
            .all(|body| body.velocity.y > 0.0)
        );
        run(Pointer {
            spray: 250.0,
            ..hand
        });
        // Grains and liquid take a step to find room.
        engine.world.set_pointer(hand);
        let bodies = engine.after(1);
        let sprayed = bodies.iter().filter(|body| body.position.x > 2.0);
        assert_eq!(sprayed.count(), 10, "{}", model.name);
    }
}

#[test]
fn gpu_statistics_equal_the_cpus() {
    for gpu in [
        testing::gpu(),
        testing::gpu_with(true, "binding-range=2097152"),
    ] {
        let mut engine = start(
            &gpu,
            &scene(
                "particles.count = 140001\nemitter = [{ speed = 9, speed_variation = 1, spread = 80, mass = 3 }, { spin = 1 }]",
            ),
        );
        let (bodies, shown) = (engine.bodies(), engine.world.front());
        engine.reduction.begin(&mut engine.world, &shown).unwrap();
        let found = engine.reduction.take(true).unwrap().unwrap();
        assert_eq!(found.alive, bodies.len() as u64);
        let energy: f64 = bodies
            .iter()
            .map(|body| 0.5 * body.mass * body.velocity.length_squared())
            .sum();
        assert!((found.kinetic_energy / energy - 1.0).abs() < 1e-5);
        assert_near(
            found.momentum,
            bodies
                .iter()
                .map(|body| body.mass * body.velocity)
                .sum::<DVec3>(),
            1e-2,
        );
    }
}

/// In sixteenths, so f32 holds the squared speeds exactly, however a device fuses or orders the sum.
#[test]
fn gpu_statistics_bin_speeds_exactly_also_on_the_edges_of_the_bins() {
    let launch = |point: DVec3| body(point, (32.0 * point).round() / 16.0);
    let bodies: Vec<_> = testing::points(6).take(5000).map(launch).collect();
    let floors: Vec<_> = (0..256).map(crate::sim::Statistics::bin_floor).collect();
    let mut expected = vec![0; floors.len()];
    let mut on_edges = 0;
    for body in &bodies {
        let speed = body.velocity.length();
        expected[floors.partition_point(|floor| *floor <= speed).max(1) - 1] += 1;
        on_edges += usize::from(floors.contains(&speed));
    }
    assert!(on_edges > 10, "{on_edges}");
    for gpu in testing::both_gpus() {
        let mut engine = start_from(&gpu, "", &bodies);
        let shown = engine.world.front();
        engine.reduction.begin(&mut engine.world, &shown).unwrap();
        let found = engine.reduction.take(true).unwrap().unwrap();
        assert_eq!(found.speeds, expected);
    }
}
