//! Shows that the validation that every other test runs under can fail.

use crate::{SMALL, Sandbox};

fn with_fault(fault: &str) -> crate::Outcome {
    Sandbox::new().run_with(
        &format!("bench {SMALL} --size 32x32 --frames 6 --warmup 0 --validate"),
        &[("MOTEFIELD_TRIALS", fault)],
    )
}

/// The layer takes any poll of a timeline as a wait for its next submit, so a missing wait shows only
/// where the host does not poll between the two submits. `render` draws straight after it steps.
fn render_one_frame(variables: &[(&str, &str)]) -> crate::Outcome {
    let arguments = format!("render {SMALL} --size 32x32 --frames 1 --out a.png --validate");
    Sandbox::new().run_with(&arguments, variables)
}

const NO_WAITS: (&str, &str) = ("MOTEFIELD_TRIALS", "no-waits");

#[test]
fn a_planted_missing_barrier_is_caught() {
    with_fault("").succeeds();
    with_fault("no-barriers").fails(1, "SYNC-HAZARD");
}

#[test]
#[ignore = "needs two queue families and a current layer, as .ci/run sets up"]
fn a_planted_missing_wait_between_the_queues_is_caught() {
    render_one_frame(&[]).succeeds();
    render_one_frame(&[NO_WAITS]).fails(1, "SYNC-HAZARD-READ-RACING-WRITE");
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
    render_one_frame(&[general, NO_WAITS]).fails(1, "SYNC-HAZARD-READ-RACING-WRITE");
}
