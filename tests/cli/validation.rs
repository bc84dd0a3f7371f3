//! Shows that the validation that every other test runs under can fail.

use crate::{SMALL, Sandbox};

fn with_fault(fault: &str) -> crate::Outcome {
    Sandbox::new().run_with(
        &format!("bench {SMALL} --size 32x32 --frames 6 --warmup 0 --validate"),
        &[("MOTEFIELD_TRIALS", fault)],
    )
}

#[test]
fn a_planted_missing_barrier_is_caught() {
    with_fault("").succeeds();
    with_fault("no-barriers").fails(1, "SYNC-HAZARD");
}

#[test]
#[ignore = "needs two queue families and a current layer, as .ci/run sets up"]
fn a_planted_missing_wait_between_the_queues_is_caught() {
    with_fault("no-waits").fails(1, "SYNC-HAZARD");
}

#[test]
#[ignore = "needs the test driver and a current layer, as .ci/run sets up"]
fn four_general_families_of_one_queue_give_async_compute() {
    let sandbox = Sandbox::new();
    let general = ("TWO_QUEUES_FAMILIES", "general");
    let devices = sandbox.run_with("devices --json", &[general]).json();
    assert_eq!(devices[0]["families"].as_array().unwrap().len(), 4);
    assert_eq!(devices[0]["queues"]["compute"]["general_family"], 1);

    let bench = format!("bench {SMALL} --size 32x32 --frames 6 --warmup 0 --validate --json");
    let report = sandbox.run_with(&bench, &[general]).json();
    assert_eq!(report["queues"], "async");
    assert_eq!(
        report["state_hash"],
        sandbox.run(&bench).json()["state_hash"]
    );
    // Only two real queues can race.
    sandbox
        .run_with(&bench, &[general, ("MOTEFIELD_TRIALS", "no-waits")])
        .fails(1, "SYNC-HAZARD");
}
