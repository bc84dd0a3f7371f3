use glam::UVec2;

use super::*;
use crate::error::Refusal;
use crate::gpu::{Options, Purpose, Trials, is_out_of_memory};
use crate::render::Framing;

#[test]
fn a_count_past_the_memory_is_refused_and_the_scene_stays() {
    let gpu = testing::gpu_with(false, "memory-budget=200000000");
    let mut engine = start(&gpu, &small("bench-free", 1000));
    let before = engine.hash();
    let mut huge = engine.simulation.scene().clone();
    huge.rescale(3_000_000);
    engine.request(&huge, None);
    let error = engine.apply_changes(true).unwrap_err();
    assert!(error.is::<Refusal>() && error.to_string().ends_with("the largest count for `free` is 2076424"), "{error}");
    assert_eq!((engine.hash(), engine.after(1).len()), (before, 1000));
}

#[test]
fn running_out_of_memory_at_any_allocation_is_an_error_that_keeps_the_running_scene() {
    let (first, second) = (scene("particles.count = 10"), scene("particles.count = 20\nmodel.kind = 'flock'"));
    for allocation in 1.. {
        let trials =
            Arc::new(Trials::parse(&format!("{}-memory={allocation}", ["device", "host"][allocation % 2])).unwrap());
        let started = Gpu::headless(&Options { validate: true, trials, ..Default::default() })
            .and_then(|gpu| Engine::new(&gpu, &first, &Start::Emitters, QueueMode::Async, false));
        let expected = |error: &anyhow::Error| {
            assert!(is_out_of_memory(error) || error.to_string().contains("should fit"), "{allocation}: {error:#}")
        };
        let Ok(mut engine) = started.inspect_err(expected) else { continue };
        engine.request(&second, Some(Start::Emitters));
        if let Err(error) = engine.apply_changes(true) {
            expected(&error);
            assert_eq!((engine.after(1).len(), engine.simulation.scene()), (10, &first), "{allocation}");
            continue;
        }
        assert!(allocation > 40, "the walk must have passed every allocation");
        break;
    }
    assert_eq!(crate::gpu::validation_messages(), 0);
}

/// `MONKEY_EDITS=10000` is the long form.
#[test]
fn a_monkey_breaks_nothing_and_leaks_nothing() {
    let edits = std::env::var("MONKEY_EDITS").map_or(150, |edits| edits.parse().unwrap());
    let gpu = testing::gpu();
    let home = small("bench-free", 300);
    let mut engine = Engine::new(&gpu, &home, &Start::Emitters, QueueMode::Async, true).unwrap();
    let frame = |engine: &mut Engine, size: UVec2| {
        engine.apply_changes(true).unwrap();
        engine.begin_frame().unwrap();
        engine.advance_live(0.01).unwrap();
        engine.draw(Framing::new(size)).unwrap();
        engine.log.finished.clear();
    };
    let settled_memory = |engine: &mut Engine| {
        engine.request(&home, Some(Start::Emitters));
        (0..3).for_each(|_| frame(engine, UVec2::splat(32)));
        engine.flush().unwrap();
        Purpose::ALL
            .into_iter()
            .filter(|purpose| *purpose != Purpose::Staging)
            .map(|purpose| gpu.memory_used(purpose))
            .sum::<u64>()
    };
    let before = settled_memory(&mut engine);
    let (mut random, mut undo, mut size) =
        (testing::numbers(9).map(|bits| bits as usize), Vec::new(), UVec2::splat(32));
    let mut pick = |count: usize| random.next().unwrap() % count;
    for _ in 0..edits {
        let (mut scene, mut restart) = (engine.simulation.scene().clone(), None);
        undo.push(scene.clone());
        match pick(30) {
            0 => {
                (scene, restart) =
                    (small(presets::gallery()[pick(presets::gallery().len())], 300), Some(Start::Emitters))
            }
            1 | 2 => size = UVec2::new(1 + pick(70) as u32, 1 + pick(70) as u32),
            3 | 4 => engine.set_queues([QueueMode::Async, QueueMode::Single][pick(2)]),
            5 => scene = undo.swap_remove(pick(undo.len())),
            6 => scene.rescale(1 + pick(600) as u32),
            _ => {
                let blocks: Vec<_> = scene
                    .blocks()
                    .filter(|(address, block)| {
                        !block.entries.is_empty()
                            && ![Section::Particles, Section::Bounds, Section::Time].contains(&address.section)
                    })
                    .map(|(address, _)| address)
                    .collect();
                let entries = &mut scene.block_mut(blocks[pick(blocks.len())]).unwrap().entries;
                let index = pick(entries.len());
                let crate::scene::Entry { param, value, .. } = &mut entries[index];
                let along = [0.0, 1.0, pick(1000) as f64 / 1000.0][pick(3)];
                *value = match (&param.ty, &*value) {
                    (crate::scene::Type::Choice(choices), _) => choices[pick(choices.len())].as_str().into(),
                    (_, crate::scene::Value::Flag(flag)) => (!flag).into(),
                    (_, crate::scene::Value::Number(_) | crate::scene::Value::Vector(_)) => param.clamp(
                        value.with_vector(DVec3::splat(param.range[0] + along * (param.range[1] - param.range[0]))),
                    ),
                    _ => value.clone(),
                };
            }
        }
        undo.drain(..undo.len().saturating_sub(20));
        engine.request(&scene, restart);
        frame(&mut engine, size);
        assert!(
            engine.bodies().iter().all(|body| body.position.is_finite() && body.velocity.is_finite()),
            "{}",
            scene.to_toml()
        );
    }
    assert_eq!(settled_memory(&mut engine), before);
}
