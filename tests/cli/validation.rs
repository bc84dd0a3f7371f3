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
