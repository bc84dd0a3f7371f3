//! A seeded monkey at the controls. `MONKEY_ACTIONS=2000` is the long form, and `MONKEY_SEED` varies it.

mod edits;
mod monkey;
mod session;

use edits::Parts;
use monkey::{Action, Monkey};
use stats_alloc::StatsAlloc;

use crate::sim::colliders::mesh::{Builtin, builtin_field};
use crate::testing;

/// With how often each comes in a round.
const EVERYDAY_ACTIONS: [(Action, usize); 20] = [
    (Action::MoveAControl, 24),
    (Action::EditAList, 2),
    (Action::Rescale, 2),
    (Action::Undo, 1),
    (Action::OpenAPreset, 1),
    (Action::Resize, 3),
    (Action::SwitchQueues, 3),
    (Action::UseATool, 2),
    (Action::AddASystem, 1),
    (Action::RemoveASystem, 1),
    (Action::AddABody, 1),
    (Action::RemoveABody, 1),
    (Action::AddAMesh, 1),
    (Action::RemoveAMesh, 1),
    (Action::Jump, 1),
    (Action::Rewind, 1),
    (Action::RewindAndReturn, 1),
    (Action::QuickSaveOrLoad, 2),
    (Action::RecallACue, 2),
    (Action::Crossfade, 2),
];

/// Those that allocate, among the faults.
const ACTIONS_WITH_FAULTS: [(Action, usize); 13] = [
    (Action::RunOutOfMemory, 8),
    (Action::LoseTheDevice, 1),
    (Action::Rescale, 1),
    (Action::Resize, 1),
    (Action::AddASystem, 1),
    (Action::RemoveASystem, 1),
    (Action::AddABody, 1),
    (Action::RemoveABody, 1),
    (Action::Jump, 1),
    (Action::RewindAndReturn, 2),
    (Action::QuickSaveOrLoad, 2),
    (Action::RecallACue, 1),
    (Action::Crossfade, 1),
];

#[test]
fn a_monkey_breaks_nothing_and_leaks_no_gpu_memory() {
    let mut monkey = Monkey::new(9, &EVERYDAY_ACTIONS, Parts::Any);
    let before = monkey.settle();
    monkey.play(testing::setting("MONKEY_ACTIONS", 53));
    assert_eq!(monkey.settle(), before);
}

#[test]
fn a_monkey_keeps_its_scene_when_memory_runs_out_and_the_device_is_lost() {
    const ONE_ROUND: usize = 22;
    let count = testing::setting("MONKEY_ACTIONS", ONE_ROUND);
    let mut actions = ACTIONS_WITH_FAULTS.to_vec();
    // Each mix of parts has its own kernels, and compiling them is most of a short run.
    let mut parts = Parts::Simplest;
    if count > ONE_ROUND {
        parts = Parts::Any;
        actions.extend([(Action::AddAMesh, 1), (Action::RemoveAMesh, 1)]);
    }
    Monkey::new(4, &actions, parts).play(count);
}

#[global_allocator]
static HEAP: &StatsAlloc<std::alloc::System> = &stats_alloc::INSTRUMENTED_SYSTEM;

/// What our code and its crates hold. The driver and the layer have their own heap, which we cannot free.
fn own_heap_bytes() -> usize {
    let stats = HEAP.stats();
    stats.bytes_allocated - stats.bytes_deallocated
}

fn resident() -> String {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status
        .lines()
        .find_map(|line| line.strip_prefix("VmRSS:"))
        .unwrap_or("unknown")
        .trim()
        .into()
}

#[test]
#[ignore = "takes many minutes, and must run alone, since it weighs the whole heap"]
fn ten_thousand_edits_leave_memory_where_it_stood_after_warm_up() {
    /// With no leak, the heap wanders by about 60 KB.
    const MAX_HEAP_GROWTH: usize = 256 << 10;
    // The built-in meshes' fields are kept for good from their first use, which may come at any time.
    let before_baking = own_heap_bytes();
    for mesh in Builtin::ALL {
        for is_container in [false, true] {
            builtin_field(mesh, is_container);
        }
    }
    let baked_bytes = own_heap_bytes() - before_baking;
    let mut monkey = Monkey::new(9, &EVERYDAY_ACTIONS, Parts::Any);
    let mut after_thousands = |thousands| {
        let after_one = |_| {
            monkey.play(testing::setting("MONKEY_ACTIONS", 1000));
            let (device, host) = (monkey.settle(), own_heap_bytes() - baked_bytes);
            println!(
                "{device} bytes on the GPU, {host} on our heap; the whole process has {}",
                resident()
            );
            (device, host)
        };
        (0..thousands).map(after_one).collect::<Vec<_>>()[thousands - 1]
    };
    let (warm, end) = (after_thousands(2), after_thousands(10));
    assert!(
        end.0 == warm.0 && end.1 <= warm.1 + MAX_HEAP_GROWTH,
        "{end:?} against {warm:?}"
    );
}
