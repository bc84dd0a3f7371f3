use crate::{SMALL, Sandbox};

#[test]
fn bad_arguments_and_files_are_refused_with_status_2() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.toml", "[time]\ndtt = 1");
    sandbox.write("points.csv", "x,y,z\n1,2,3");
    let cases = [
        ("--wat", "unexpected argument"),
        ("--size 0x5", "WIDTHxHEIGHT"),
        ("--particles lots", "such as 200000"),
        ("galxy", "did you mean `galaxy`"),
        ("presets nebulla", "did you mean `nebula`"),
        (
            "check bad.toml",
            "bad.toml:2: unknown key `time.dtt`; did you mean `dt`?",
        ),
        ("check missing.toml", "cannot read missing.toml"),
        ("check points.csv", "--from"),
        ("render --frames 0 --out a.png", "--frames"),
        ("render --frames 1 --out a.bmp", ".png, .mp4"),
        ("render --frames 1 --out points.csv/a.png", "cannot write"),
        (
            "render bench-free --particles 10 --minimal-device --size 5000x10 --frames 1 --out a.png",
            "4096",
        ),
        ("simulate --out a.csv", "--steps"),
        (
            "simulate --steps 1 --out a.txt",
            ".csv, .ply, .vtk or .mote",
        ),
        ("simulate --steps 2 --every 1 --out a.csv", "%05d"),
        (
            "simulate --steps 1 --out a.csv --from points.csv --particles 5",
            "--from",
        ),
        (
            "simulate --steps 1 --out a.csv --device nonesuch",
            "no device matches",
        ),
        (
            "simulate --steps 1 --out a.csv --particles 4000M",
            "the largest count",
        ),
        ("bench --set force.9.strength=1", "numbered from 0"),
        ("bench --sweep queues=async,triple", "async or single"),
    ];
    for (arguments, message) in cases {
        sandbox.run(arguments).fails(2, message);
    }
    let mut files = sandbox.list("");
    files.retain(|name| name != "home");
    assert_eq!(
        files,
        ["bad.toml", "points.csv"],
        "a refusal leaves no file"
    );
}

#[test]
fn what_is_missing_gets_a_sentence_and_status_1() {
    let sandbox = Sandbox::new();
    let simulate = format!("simulate {SMALL} --steps 1 --out a.csv");
    sandbox.run("").fails(1, "motefield render");
    let no_driver = [
        ("VK_ICD_FILENAMES", "/nowhere"),
        ("VK_DRIVER_FILES", "/nowhere"),
    ];
    sandbox
        .run_with(&simulate, &no_driver)
        .fails(1, "mesa-vulkan-drivers");
    sandbox
        .run_with(
            &format!("{simulate} --validate"),
            &[("VK_LAYER_PATH", "/nowhere")],
        )
        .fails(1, "vulkan-validationlayers");
    sandbox
        .run_with("render --frames 1 --out a.mp4", &[("PATH", "/nowhere")])
        .fails(1, "apt install ffmpeg");
    sandbox.write("libvulkan.so.1", "not a library");
    sandbox
        .run_with(
            "devices",
            &[("LD_LIBRARY_PATH", sandbox.path("").to_str().unwrap())],
        )
        .fails(1, "the Vulkan loader was not found");
}

#[test]
fn a_lost_or_hung_device_ends_with_status_1_and_the_last_pass() {
    let bench = format!("bench {SMALL} --size 32x32 --frames 9");
    for fault in ["device-lost=6", "timeout=6"] {
        Sandbox::new()
            .run_with(&bench, &[("MOTEFIELD_TRIALS", fault)])
            .fails(1, "last pass: ");
    }
}

#[test]
fn a_printed_preset_checks_and_runs_as_the_preset_does() {
    let sandbox = Sandbox::new();
    let list = sandbox.run("presets").succeeds();
    assert!(list.starts_with("nebula "));
    assert!(list.lines().any(|line| line.starts_with("bench-free ")));
    sandbox.write("mine.toml", sandbox.run("presets bench-free").succeeds());
    let checked = sandbox.run("check mine.toml").succeeds();
    assert!(checked.contains("ok: 200000 particles"));
    sandbox
        .run("simulate mine.toml --particles 500 --seconds 0.1 --out a.csv")
        .succeeds();
    sandbox
        .run(&format!("simulate {SMALL} --steps 6 --out b.csv"))
        .succeeds();
    assert!(sandbox.read("a.csv") == sandbox.read("b.csv"));
    assert_eq!(sandbox.read("a.csv").lines().count(), 501);
}

#[test]
fn devices_lists_what_the_flags_then_accept() {
    let sandbox = Sandbox::new();
    let devices = sandbox.run("devices --json").json();
    let device = devices
        .as_array()
        .unwrap()
        .iter()
        .find(|device| device["unusable"].is_null())
        .unwrap();
    assert!(device["largest_count"].as_u64().unwrap() > 200_000);
    assert!(sandbox.run("devices").succeeds().contains("queue family 0"));
    let report = sandbox
        .run(&format!(
            "bench {SMALL} --device {} --size 16x16 --frames 1 --warmup 0 --json",
            device["index"]
        ))
        .json();
    assert_eq!(report["device"]["name"], device["name"]);
    let has_one_queue = device["queues"]["compute"] == "none";
    let mode = if has_one_queue { "single" } else { "async" };
    assert_eq!(report["queues"], mode);
}

#[test]
fn a_home_that_cannot_be_written_stops_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("home", "a file where the folder should be");
    sandbox
        .run(&format!(
            "render {SMALL} --frames 1 --size 33x17 --out a.png"
        ))
        .succeeds();
    assert_eq!(sandbox.picture("a.png").dimensions(), (33, 17));
}
