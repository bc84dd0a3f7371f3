//! Which names are a series', and which are taken as they are.

use crate::{SMALL, Sandbox};

#[test]
fn a_percent_sign_that_stands_for_no_number_stays_in_the_name() {
    let sandbox = Sandbox::new();
    for (job, name) in [
        ("simulate --steps 2", "50%done.csv"),
        ("simulate --steps 2", "my%20data.csv"),
        ("simulate --steps 2", "5%drag/o.csv"),
        ("render --frames 2 --size 16x16", "50%dense.png"),
    ] {
        sandbox
            .run(&format!("{job} {SMALL} --out out/{name}"))
            .succeeds();
    }
    assert_eq!(
        sandbox.list("out"),
        ["5%drag", "50%dense.png", "50%done.csv", "my%20data.csv"]
    );
    sandbox
        .run("simulate --steps 2 --every 1 --out 50%done.csv")
        .fails(2, "%05d");
}

#[test]
fn a_series_says_when_its_last_step_is_not_written() {
    let sandbox = Sandbox::new();
    let simulate = |rest: &str| sandbox.run(&format!("simulate {SMALL} {rest}"));
    simulate("--steps 25 --every 10 --out 5%drag/%3d.csv").fails(0, "step 25 is not written");
    assert_eq!(sandbox.list("5%drag"), ["000.csv", "010.csv", "020.csv"]);
    let whole = simulate("--steps 20 --every 10 --out whole/%d.csv");
    assert!(!whole.stderr.contains("not written"));
    assert_eq!(sandbox.list("whole"), ["0.csv", "10.csv", "20.csv"]);
    simulate("--steps 3 --out one/%05d.csv").fails(0, "one/00003.csv");
    assert_eq!(sandbox.list("one"), ["00003.csv"]);
}
