use serde_json::{Value, json};

use crate::{SMALL, Sandbox};

fn bench(extra: &str) -> String {
    format!("bench {SMALL} --size 64x36 --frames 20 --warmup 3 --json {extra}")
}

#[test]
fn a_report_has_its_fields_and_they_agree() {
    let sandbox = Sandbox::new();
    let report = sandbox
        .run(&bench("--validate --trace t.json --csv f.csv"))
        .json();
    assert_eq!(report["format"], 1);
    assert_eq!(report["particles"], 500);
    assert_eq!(report["frames"], 20);
    assert_eq!(report["steps"], 20);
    let times: Vec<_> = report["frame_times_ms"]
        .as_array()
        .unwrap()
        .iter()
        .map(|time| time.as_f64().unwrap())
        .collect();
    assert_eq!(times.len(), 20);
    let seconds = times.iter().sum::<f64>() / 1000.0;
    let fps = report["fps"].as_f64().unwrap();
    assert!((fps * seconds / 20.0 - 1.0).abs() < 1e-9);
    for figure in [
        "/frame_ms/mean",
        "/frame_ms/median",
        "/frame_ms/p99",
        "/frame_ms/max",
        "/dt",
        "/step_ms/median",
        "/ms_per_simulated_second",
    ] {
        let value = report.pointer(figure).unwrap().as_f64().unwrap();
        assert!(value > 0.0, "{figure}");
    }
    let passes = report["passes"].as_array().unwrap();
    let pass = |name| passes.iter().find(|pass| pass["name"] == name).unwrap();
    assert_eq!(pass("integrate")["queue"], "compute");
    assert_eq!(pass("splat")["queue"], "graphics");

    assert_eq!(sandbox.read("f.csv").lines().count(), 21);
    let trace: Value = serde_json::from_str(&sandbox.read("t.json")).unwrap();
    let mut ends = [0.0; 4];
    let events = trace["traceEvents"].as_array().unwrap();
    for slice in events.iter().filter(|event| event["ph"] == "X") {
        let end = &mut ends[slice["tid"].as_u64().unwrap() as usize];
        let start = slice["ts"].as_f64().unwrap();
        assert!(start >= *end, "slices of one lane must not overlap");
        *end = start + slice["dur"].as_f64().unwrap();
    }
    assert!(ends[1] > 0.0 && ends[3] > 0.0);
}

#[test]
fn the_state_is_the_same_in_either_queue_mode_with_either_slowed_and_on_the_weakest_device() {
    let sandbox = Sandbox::new();
    let sweep = sandbox
        .run(&bench("--validate --sweep queues=async,single"))
        .json();
    let weakest = sandbox
        .run_with(
            &bench("--validate --minimal-device"),
            &[("MOTEFIELD_TRIALS", "timestamp-bits=0")],
        )
        .json();
    assert_eq!(sweep[1]["queues"], "single");
    assert_eq!(sweep[0]["estimated_frames"], 0);
    assert_eq!(sweep[0]["state_hash"], sweep[1]["state_hash"]);
    assert_eq!(sweep[0]["state_hash"], weakest["state_hash"]);
    assert!(weakest["step_ms"]["median"].is_null());
    let verdict = weakest["verdict"].as_str().unwrap();
    // Which of the two it is depends on how busy the host happens to be. It must not blame a queue.
    assert!(
        verdict.contains("no timestamps") || verdict.contains("the CPU"),
        "{verdict}"
    );
    assert_eq!(weakest["frames"], 20);
    for fault in ["slow-compute=500", "slow-graphics=500"] {
        let slowed = sandbox
            .run_with(&bench("--validate"), &[("MOTEFIELD_TRIALS", fault)])
            .json();
        assert_eq!(slowed["state_hash"], weakest["state_hash"], "{fault}");
    }
    assert_ne!(
        sandbox.run(&bench("--seed 2")).json()["state_hash"],
        weakest["state_hash"]
    );
}

#[test]
fn a_report_times_each_system_and_the_queues_agree_on_their_state() {
    let sandbox = Sandbox::new();
    sandbox.write("three.toml", include_str!("../fixtures/three-models.toml"));
    let arguments = "bench three.toml --frames 3 --warmup 1 --size 64x36 --json --validate --sweep queues=async,single";
    let sweep = sandbox.run(arguments).json();
    assert_eq!(sweep[0]["state_hash"], sweep[1]["state_hash"]);
    assert_eq!(sweep[0]["particles"], 641);
    for (index, (name, count)) in [("Water", 216), ("Sand", 125), ("Spray", 300)]
        .into_iter()
        .enumerate()
    {
        let system = &sweep[0]["systems"][index];
        assert_eq!(
            (&system["name"], &system["particles"]),
            (&json!(name), &json!(count))
        );
        for figure in ["step_ms", "draw_ms"] {
            assert!(system[figure].as_f64().unwrap() > 0.0, "{name}'s {figure}");
        }
    }
}

#[test]
fn compare_finds_a_planted_slowdown_and_no_other() {
    let sandbox = Sandbox::new();
    let report = |name: &str, factor: f64, noise: f64, device: &str| {
        let times: Vec<_> = (0..600)
            .map(|frame| factor * (10.0 + noise * (f64::from(frame) * 0.037 + factor).sin()))
            .collect();
        sandbox.write(
            name,
            json!({"format": 1, "device": {"name": device}, "frame_times_ms": times}).to_string(),
        );
    };
    report("a.json", 1.0, 0.2, "one");
    report("slower.json", 1.1, 0.2, "one");
    report("slightly.json", 1.03, 0.2, "other");
    report("noisy.json", 1.1, 9.0, "one");
    sandbox
        .run("compare a.json slower.json")
        .fails(1, "slower by +");
    sandbox
        .run("compare a.json slightly.json --threshold 1")
        .fails(1, "the devices differ: one against other");
    for passing in [
        "a.json a.json",
        "slower.json a.json",
        "a.json slightly.json",
        "a.json noisy.json",
    ] {
        sandbox.run(&format!("compare {passing}")).succeeds();
    }
    for damaged in [
        &sandbox.read("a.json")[..200],
        "{}",
        "[]",
        r#"{"format": 1, "frame_times_ms": [-1]}"#,
        r#"{"format": 2}"#,
    ] {
        sandbox.write("b.json", damaged);
        sandbox.run("compare a.json b.json").fails(2, "b.json");
    }
}

#[test]
fn compare_pairs_the_frames_of_one_scene_and_names_other_options() {
    let sandbox = Sandbox::new();
    let report = |name: &str, factor: f64, fps: f64| {
        // The scene's cost doubles during the run.
        let times: Vec<_> = (100..200).map(|ms| factor * f64::from(ms)).collect();
        let pass = |queue| json!({"name": "untimed passes", "queue": queue, "median_ms": 1});
        let report = json!({
            "format": 1,
            "scene_hash": "5ce9e",
            "bench": {"fps": fps, "warmup": 60, "times_passes": false},
            "passes": [pass("compute"), pass("graphics")],
            "frame_times_ms": times,
        });
        sandbox.write(name, report.to_string());
    };
    report("a.json", 1.0, 60.0);
    report("b.json", 1.15, 30.0);
    sandbox
        .run("compare a.json b.json")
        .fails(1, "against `--fps 30 --warmup 60 --no-passes`");
    let table = sandbox.run("compare b.json a.json").succeeds();
    assert_eq!(table.matches("untimed passes").count(), 2, "{table}");
    sandbox.write("b.json", r#"{"format": 1, "frame_times_ms": [9000]}"#);
    let table = sandbox.run("compare a.json b.json").succeeds();
    assert!(table.contains("One frame cannot show"), "{table}");
}

#[test]
fn tuning_is_kept_changes_no_result_and_survives_damage() {
    let sandbox = Sandbox::new();
    let hash = || sandbox.run(&bench("")).json()["state_hash"].clone();
    let before = hash();
    let tuned = sandbox.run("tune --minimal-device").succeeds();
    assert!(tuned.contains("neighbours"));
    let caches = sandbox.list("home/motefield");
    assert_eq!(caches.len(), 2, "{caches:?}");
    assert_eq!(hash(), before);
    for cache in &caches {
        sandbox.write(&format!("home/motefield/{cache}"), "damaged beyond repair");
    }
    assert_eq!(hash(), before);
}

#[test]
fn limits_are_all_measured() {
    let outcome = Sandbox::new().run_with(
        "bench --limits --json --particles 5",
        &[("MOTEFIELD_TRIALS", "memory-budget=400000000")],
    );
    assert!(outcome.stderr.contains("have no effect"));
    let limits = outcome.json();
    let figures = limits.as_object().unwrap().values();
    let measured = figures
        .filter_map(Value::as_f64)
        .filter(|figure| *figure > 0.0);
    assert_eq!(measured.count(), 10);
}

#[test]
fn tune_tries_no_workgroup_that_is_narrower_than_a_subgroup() {
    let wide = [("MOTEFIELD_TRIALS", "subgroup-size=128")];
    let table = Sandbox::new()
        .run_with("tune --minimal-device", &wide)
        .succeeds();
    assert_eq!(
        table.matches("128 threads   (ms at 128: ").count(),
        3,
        "{table}"
    );
}

#[test]
fn late_or_zero_timestamps_leave_the_state_alone_and_the_times_sane() {
    let sandbox = Sandbox::new();
    let healthy = sandbox.run(&bench("")).json();
    let faults = [
        ("late-timestamps=3", true),
        ("zero-timestamps=3", true),
        ("zero-timestamps=7", true),
        ("zero-timestamps=1", false),
    ];
    for (fault, some_are_measured) in faults {
        let started = std::time::Instant::now();
        let report = sandbox
            .run_with(&bench("--validate"), &[("MOTEFIELD_TRIALS", fault)])
            .json();
        let elapsed_ms = started.elapsed().as_secs_f64() * 1e3;
        assert_eq!(report["state_hash"], healthy["state_hash"], "{fault}");
        assert_eq!(report["frames"], 20, "{fault}");
        let figure = |pointer| report.pointer(pointer).unwrap().as_f64().unwrap();
        let all_frames_ms = 20.0 * figure("/frame_ms/mean");
        assert!(
            all_frames_ms > 0.0 && all_frames_ms < elapsed_ms,
            "{fault}: {report:#}"
        );
        if some_are_measured {
            // No step on a real device is as short as a microsecond.
            let step_ms = figure("/step_ms/median");
            assert!(
                step_ms > 1e-3 && step_ms < elapsed_ms,
                "{fault}: {report:#}"
            );
        }
    }
}

#[test]
fn a_report_says_what_it_could_not_measure() {
    let report = Sandbox::new()
        .run_with(
            &bench("--fps 100000"),
            &[("MOTEFIELD_TRIALS", "zero-timestamps=1")],
        )
        .json();
    assert_eq!(report["estimated_frames"], report["frames"]);
    assert_eq!(report["steps"], 0);
    assert!(report["step_ms"]["median"].is_null());
    assert!(report["ms_per_simulated_second"].is_null());
}

#[test]
fn a_sweep_that_fails_keeps_the_runs_before() {
    let sweep = "bench bench-free --size 64x36 --frames 2 --warmup 0 --sweep particles=100,50M";
    let outcome =
        Sandbox::new().run_with(sweep, &[("MOTEFIELD_TRIALS", "memory-budget=400000000")]);
    assert!(outcome.stdout.contains("\n100 "), "{}", outcome.stdout);
    outcome.fails(2, "50000000 particles do not fit");
}
