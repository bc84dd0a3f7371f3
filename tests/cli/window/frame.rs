//! The order of the window's frame, and what a report says of it.

use serde_json::Value;

use crate::SMALL;
use crate::desktop::Desktop;

fn read_json(desktop: &Desktop, name: &str) -> Value {
    serde_json::from_str(&desktop.sandbox.read(name)).unwrap()
}

#[test]
fn the_display_is_waited_for_first_and_nothing_waits_between_input_and_present() {
    let desktop = Desktop::new();
    let window = desktop.open(&format!("{SMALL} --size 200x100"), "");
    window.act(&["key h", "key h"]);
    let trace = window.saved_by("F10", ".csv").replace(".csv", ".json");
    window.quit().succeeds();

    let trace = read_json(&desktop, &trace);
    let mut on_cpu = trace["traceEvents"].as_array().unwrap().clone();
    on_cpu.retain(|event| event["ph"] == "X" && event["tid"] == 1);
    let mut frames_with_input = 0;
    for frame in on_cpu.chunk_by(|a, b| a["args"]["frame"] == b["args"]["frame"]) {
        let place = |name: &str| frame.iter().position(|event| event["name"] == name);
        let Some(input) = place("input") else {
            continue;
        };
        frames_with_input += 1;
        let present = place("present").unwrap();
        let events = place("events").unwrap();
        assert!(place("wait for an image").unwrap() < events && events < input);
        for submit in ["submit steps", "submit drawing", "submit panel"] {
            assert!((events..present).contains(&place(submit).unwrap()));
        }
        let between = &frame[input..present];
        assert!(between.iter().all(|event| event["cat"] == "host"));
    }
    assert!(frames_with_input > 0);
}

#[test]
fn a_report_has_the_speed_the_latency_and_the_start_of_a_window_and_not_of_a_bench() {
    let desktop = Desktop::new();
    // One step a frame, where hundreds are due: the speed then follows from the frames' times.
    let slow = "--set time.dt=0.00001 --set time.max_steps=1 --set time.scale=2";
    let arguments = format!("{SMALL} {slow} --size 200x100 --frames 60 --report report.json");
    desktop.start(&arguments, "").outcome().succeeds();
    let report = read_json(&desktop, "report.json");
    let number = |value: &Value| value.as_f64().unwrap();
    let frame_ms = number(&report["frame_ms"]["mean"]);
    let expected = 0.01 / frame_ms / 2.0;
    let speed = number(&report["speed"]);
    assert!(
        (0.7..1.4).contains(&(speed / expected)),
        "{speed} {expected}"
    );
    // The state that felt a frame's input is drawn by the next frame.
    let latency = number(&report["latency_ms"]["median"]) / number(&report["frame_ms"]["median"]);
    assert!((1.0..4.0).contains(&latency), "{latency}");
    let start_up = &report["start_up_ms"];
    assert!(number(&start_up["own"]) < number(&start_up["scene"]));

    let bench = format!("bench {SMALL} --size 32x32 --frames 3 --json");
    let bench = desktop.sandbox.run(&bench).json();
    assert_eq!(bench.get("speed"), Some(&Value::Null));
    assert_eq!(bench["latency_ms"].get("median"), Some(&Value::Null));
}
