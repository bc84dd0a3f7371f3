use glam::UVec2;

use super::*;
use crate::error::Refusal;
use crate::gpu::{FaultInjection, Options, is_out_of_memory};
use crate::render::Framing;

#[test]
fn a_count_past_the_memory_is_refused_and_the_scene_stays() {
    let gpu = testing::gpu_with(false, "memory-budget=200000000");
    let mut engine = start(&gpu, &small("bench-free", 1000));
    let before = engine.hash();
    let mut huge = engine.world.scene().clone();
    huge.rescale(3_000_000);
    engine.request(&huge, None);
    let error = engine.apply_changes(true).unwrap_err();
    assert!(
        error.is::<Refusal>()
            && error
                .to_string()
                .ends_with("the largest count for `free` is 2076424"),
        "{error}"
    );
    assert_eq!((engine.hash(), engine.after(1).len()), (before, 1000));
}

#[test]
fn the_largest_count_for_a_binding_range_runs() {
    let (gpu, mut scene) = (
        testing::gpu_with(false, "binding-range=2097152"),
        scene("model.kind = 'flock'"),
    );
    let largest = crate::sim::largest_count(
        &scene,
        gpu.memory_budget(),
        gpu.adapter.limits.binding_range,
    );
    scene.rescale(largest);
    assert_eq!(start(&gpu, &scene).bodies().len(), 131_069);
}

/// `ALLOCATION_STRIDE=1` walks every one.
#[test]
fn running_out_of_memory_at_any_allocation_is_an_error_that_keeps_the_running_scene() {
    let (first, second) = (
        scene("particles.count = 10"),
        scene("particles.count = 20\nmodel.kind = 'flock'"),
    );
    let framing = Framing::new(UVec2::splat(8));
    let stride = std::env::var("ALLOCATION_STRIDE").map_or(5, |text| text.parse().unwrap());
    for allocation in (1..).step_by(stride) {
        let faults = Arc::new(
            FaultInjection::parse(&format!(
                "{}-memory={allocation}",
                ["device", "host"][allocation % 2]
            ))
            .unwrap(),
        );
        let started = testing::open_gpu(&Options {
            validate: true,
            faults,
            ..Default::default()
        })
        .and_then(|gpu| Engine::new(&gpu, &first, &Start::Emitters, QueueMode::Async, false));
        let expected = |error: &anyhow::Error| {
            assert!(
                is_out_of_memory(error) || error.to_string().contains("should fit"),
                "{allocation}: {error:#}"
            )
        };
        let Ok(mut engine) = started.inspect_err(expected) else {
            continue;
        };
        engine.request(&second, Some(Start::Emitters));
        if let Err(error) = engine.apply_changes(true) {
            expected(&error);
            assert_eq!(
                (engine.after(1).len(), engine.world.scene()),
                (10, &first),
                "{allocation}"
            );
            continue;
        }
        if engine.draw(framing).inspect_err(expected).is_err() {
            engine
                .draw(framing)
                .expect("a failed frame leaves the next one sound");
            assert_eq!(engine.after(1).len(), 20);
            continue;
        }
        assert!(
            allocation > 60,
            "the walk must have passed every allocation"
        );
        break;
    }
    assert_eq!(crate::gpu::validation_messages(), 0);
}
