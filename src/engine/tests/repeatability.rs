use glam::UVec2;

use super::*;

use crate::render::Framing;

/// One for each model and method. Between them: timed births, events, colliders, animation, a flat world and a seam.
const PRESETS: [(&str, &str); 10] = [
    ("nebula", "seed=1"),
    ("nebula", "particles.compact=true"),
    ("nebula", "emitter.0.mode=burst"),
    ("fireworks", "system.1.emitter.0.lifetime=0.1"),
    ("sand-pile", "emitter.0.rate=20000"),
    ("wave-tank", "model.method=sph"),
    ("murmuration", "seed=1"),
    ("life-cells", "seed=1"),
    ("collision", "model.method=tree"),
    ("cluster", "model.method=direct"),
];

fn scenes() -> impl Iterator<Item = Scene> {
    PRESETS
        .into_iter()
        .map(|(name, setting)| small(name, 700).with_settings(&[setting.into()]).unwrap())
        .chain([three_models()])
}

#[test]
fn batches_queues_limits_and_tuning_do_not_change_a_bit() {
    let [full, minimal] = testing::both_gpus();
    ["integrate", "neighbours"]
        .into_iter()
        .for_each(|kernel| minimal.tuning.set(kernel, 64));
    let mut differing = Vec::new();
    for (index, scene) in scenes().enumerate() {
        // The drawing is here to read the slots, and the basic light is much quicker to build.
        let scene = scene.with_settings(&["light.mode=off".into()]).unwrap();
        let mut whole = start(&full, &scene);
        whole.advance_steps(24).unwrap();
        let mut piecemeal = start(&minimal, &scene);
        for step in 0..24 {
            piecemeal.set_queues([QueueMode::Async, QueueMode::Single][step / 3 % 2]);
            piecemeal.begin_frame().unwrap();
            piecemeal.show_newest();
            piecemeal.advance_steps(1).unwrap();
            piecemeal.draw(Framing::new(UVec2::new(32, 18))).unwrap();
        }
        if whole.hash() != piecemeal.hash() {
            differing.push(PRESETS.get(index).unwrap_or(&("three models", "")));
        }
    }
    assert!(differing.is_empty(), "{differing:?}");
}

#[test]
fn every_model_builds_for_subgroups_of_128_whatever_was_tuned() {
    let plain = testing::gpu();
    let wide = testing::gpu_with(true, "subgroup-size=128");
    for kernel in ["integrate", "neighbours", "splat"] {
        wide.tuning.set(kernel, 64);
    }
    for scene in scenes() {
        let [mut on_plain, mut on_wide] = [&plain, &wide].map(|gpu| {
            let mut engine = start(gpu, &scene);
            engine.advance_steps(2).unwrap();
            engine
        });
        on_wide.begin_frame().unwrap();
        on_wide.show_newest();
        on_wide.draw(Framing::new(UVec2::new(32, 18))).unwrap();
        assert_eq!(on_plain.hash(), on_wide.hash(), "{}", scene.title());
    }
}

#[test]
fn a_snapshot_carries_on_bit_for_bit() {
    let gpu = testing::gpu();
    let imported: Vec<_> = testing::points(4)
        .zip(1..200)
        .map(|(place, mass)| Body {
            mass: mass.into(),
            ..body(place + 4e6, DVec3::ZERO)
        })
        .collect();
    let from_file = start_from(
        &gpu,
        "model.kind = 'nbody'\nforce = [{ kind = 'home' }]",
        &imported,
    );
    for mut engine in scenes().map(|scene| start(&gpu, &scene)).chain([from_file]) {
        // A step of several models holds many substeps.
        let steps = if engine.world.scene().systems.len() == 3 {
            4
        } else {
            100
        };
        engine.advance_steps(steps).unwrap();
        let mut resumed = through_snapshot(&gpu, &mut engine);
        assert_eq!(
            (engine.after(steps), engine.hash()),
            (resumed.after(steps), resumed.hash()),
            "{}",
            engine.world.scene().title()
        );
    }
}

#[test]
fn the_frame_rate_does_not_change_the_state_but_the_seed_does() {
    let gpu = testing::gpu();
    let run = |fps: u32, seed: &str| {
        let mut engine = start(
            &gpu,
            &small("fountain", 200)
                .with_settings(&[seed.into()])
                .unwrap(),
        );
        (1..=5 * fps).for_each(|frame| {
            engine
                .advance_to(f64::from(frame) / f64::from(fps))
                .unwrap()
        });
        engine.hash()
    };
    let at_60 = run(60, "seed=1");
    assert_eq!(
        [run(30, "seed=1"), run(240, "seed=1")],
        [at_60.clone(), at_60.clone()]
    );
    assert_ne!(run(60, "seed=2"), at_60);
}

#[test]
fn compact_state_takes_half_the_memory_and_stays_near_the_plain_one() {
    let run = |compact: &str| {
        let gpu = testing::gpu();
        let mut engine = start(
            &gpu,
            &small("bench-free", 4096)
                .with_settings(&[compact.into()])
                .unwrap(),
        );
        (
            [0, 60, 540].map(|steps| engine.after(steps)),
            gpu.memory_used(crate::gpu::Purpose::State),
        )
    };
    let ((plain, plain_bytes), (compact, compact_bytes)) = (
        run("particles.compact=false"),
        run("particles.compact=true"),
    );
    assert_eq!((plain_bytes, compact_bytes), (64 * 4096, 32 * 4096));
    for ((plain, compact), most) in plain.iter().zip(&compact).zip([1e-5, 3e-3, 0.1]) {
        let error = mean(
            plain
                .iter()
                .zip(compact)
                .map(|(a, b)| a.position.distance(b.position)),
        );
        let energy =
            |bodies: &[Body]| mean(bodies.iter().map(|body| body.velocity.length_squared()));
        println!(
            "mean error {error:.1e} m, kinetic energy off by {:.1e}",
            energy(compact) / energy(plain) - 1.0
        );
        assert!(error < most && (energy(compact) / energy(plain) - 1.0).abs() < 2e-3);
    }
}

#[test]
fn a_step_in_slices_shows_the_old_state_until_it_is_whole() {
    let gpu = testing::gpu();
    for (preset, setting) in [
        ("bench-free", "seed=1"),
        ("bench-grains", "seed=1"),
        ("bench-liquid", "seed=1"),
        ("bench-nbody", "model.method=tree"),
        ("bench-nbody", "model.method=direct"),
    ] {
        let scene = small(preset, 9000)
            .with_settings(&[setting.into()])
            .unwrap();
        let (mut whole, mut sliced) = (start(&gpu, &scene), start(&gpu, &scene));
        let (first, mut slices) = (sliced.hash(), 1);
        sliced.world.begin_batch(1, 1e-9, false).unwrap();
        while sliced.world.submit_slice(1e-9).unwrap() == 0 {
            assert_eq!(sliced.hash(), first);
            // A live beat that comes now belongs to the step after this one.
            assert_eq!(sliced.world.next_batch_time(), sliced.world.clock().dt);
            slices += 1;
        }
        whole.advance_steps(1).unwrap();
        assert!(
            slices >= 3 && sliced.hash() == whole.hash(),
            "{preset} in {slices} slices"
        );

        // A restart drops a step half way, which must leave nothing behind in the solver.
        sliced.world.begin_batch(1, 1e-9, false).unwrap();
        sliced.world.submit_slice(1e-9).unwrap();
        sliced.request(&scene, Some(Start::Emitters));
        sliced.apply_changes(true).unwrap();
        sliced.advance_steps(1).unwrap();
        assert_eq!(sliced.hash(), whole.hash(), "{preset}");
    }
}

#[test]
fn batches_shorter_than_the_drawing_follow_it_and_give_the_same_bits() {
    let gpu = testing::gpu();
    let scene = small("nebula", 100);
    let mut live = Engine::new(&gpu, &scene, &Start::Emitters, QueueMode::Async, true).unwrap();
    let dt = live.world.clock().dt;
    for _ in 0..12 {
        live.begin_frame().unwrap();
        live.advance_live(dt).unwrap();
        live.draw(Framing::new(UVec2::new(640, 360))).unwrap();
        live.end_frame();
        live.flush().unwrap();
    }
    let last = live.log.finished.last().unwrap();
    let place = |name| {
        last.spans
            .iter()
            .position(|span| span.name == name)
            .unwrap()
    };
    assert!(place("submit drawing") < place("submit steps"));
    assert_eq!(last.drawn_step + last.steps, live.world.clock().step);

    let mut whole = Engine::new(&gpu, &scene, &Start::Emitters, QueueMode::Single, true).unwrap();
    whole.advance_steps(live.world.clock().step).unwrap();
    assert!(whole.world.clock().step >= 11);
    assert_eq!(whole.hash(), live.hash());
}
