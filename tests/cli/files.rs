use crate::{Outcome, SMALL, Sandbox};

#[test]
fn points_from_a_file_keep_their_order_coordinates_and_masses() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "fall.toml",
        "time.dt = 0.25\nforce = [{ kind = 'gravity', acceleration = [0, -2, 0] }]",
    );
    sandbox.write(
        "in.csv",
        "mass,x,y,z,vx\n3,4000000.125,10,0.1,1\n1,4000002,0,0,0\n",
    );
    sandbox
        .run("simulate fall.toml --from in.csv --steps 4 --every 2 --out out/%05d.csv --validate")
        .succeeds();
    assert_eq!(sandbox.list("out"), ["00000.csv", "00002.csv", "00004.csv"]);
    let expected = "id,x,y,z,vx,vy,vz,mass,red,green,blue\n0,4000001.125,9,0.1,1,-2,0,3,255,200,150\n1,4000002,-1,0,0,-2,0,1,255,200,150\n";
    assert_eq!(sandbox.read("out/00004.csv"), expected);
}

#[test]
fn imported_points_are_framed_and_an_emitter_finds_its_file_beside_its_scene() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("scenes")).unwrap();
    sandbox.write(
        "scenes/far.xyz",
        "500000 4000000 90\n500300 4000000 90\n500150 4000100 95\n",
    );
    sandbox.write(
        "scenes/s.toml",
        "particles.count = 3\nemitter = [{ kind = 'file', path = 'far.xyz', width = 3 }]",
    );
    sandbox.write("empty.toml", "");
    sandbox
        .run("render empty.toml --from scenes/far.xyz --frames 1 --size 160x90 --set look.bloom=0 --out a.png")
        .succeeds();
    let picture = sandbox.picture("a.png");
    let bright = picture.pixels().filter(|pixel| pixel[0] > 200).count();
    assert!(bright >= 3);
    sandbox
        .run("simulate scenes/s.toml --steps 0 --out a.csv")
        .succeeds();
    let points = sandbox.read("a.csv");
    assert!(points.contains("\n1,1.5,-0.5,-0.025"), "{points}");
}

#[test]
fn a_series_ends_in_the_single_picture_which_carries_its_scene() {
    let sandbox = Sandbox::new();
    let render = format!(
        "render {SMALL} --set look.trail=0.1 --set look.color=speed --frames 5 --size 65x37 --validate"
    );
    sandbox
        .run(&format!("{render} --out all/%05d.png"))
        .succeeds();
    sandbox.run(&format!("{render} --out last.png")).succeeds();
    sandbox
        .run("render last.png --frames 5 --size 65x37 --out again.png")
        .succeeds();
    assert_eq!(sandbox.list("all").len(), 5);
    let last = sandbox.picture("last.png");
    assert!(sandbox.picture("all/00004.png") == last);
    assert!(sandbox.picture("again.png") == last);
    assert!(sandbox.picture("all/00003.png") != last);
}

#[test]
fn ffprobe_reads_every_frame_of_our_videos() {
    let sandbox = Sandbox::new();
    for (name, expected) in [
        ("-a;$(b).mp4", "h264,66,38,25/1,7"),
        ("a.webm", "vp9,66,38,25/1,7"),
        ("a.gif", "gif,65,37,25/1,7"),
    ] {
        sandbox
            .run(&format!(
                "render {SMALL} --frames 7 --fps 25 --size 65x37 --out={name}"
            ))
            .succeeds();
        let entries = "-v error -count_frames -show_entries stream=codec_name,width,height,r_frame_rate,nb_read_frames -of csv=p=0";
        let probed = sandbox
            .tool("ffprobe")
            .args(entries.split(' '))
            .arg(sandbox.path(name))
            .output()
            .unwrap();
        assert_eq!(Outcome::from(probed).succeeds().trim(), expected);
    }
}

#[test]
fn an_export_holds_every_system_and_says_which() {
    let sandbox = Sandbox::new();
    sandbox.write("three.toml", include_str!("../fixtures/three-models.toml"));
    sandbox
        .run("simulate three.toml --steps 3 --out out.csv")
        .succeeds();
    let text = sandbox.read("out.csv");
    let rows: Vec<Vec<_>> = text.lines().map(|line| line.split(',').collect()).collect();
    let column = rows[0].iter().position(|name| *name == "system").unwrap();
    let counts =
        ["0", "1", "2"].map(|system| rows.iter().filter(|row| row[column] == system).count());
    assert!(counts[..2] == [216, 125] && counts[2] > 0, "{counts:?}");
    let ids: std::collections::HashSet<_> = rows.iter().map(|row| row[0]).collect();
    assert_eq!(ids.len(), rows.len());
}

/// These files were saved in format 1. Every later version must open them, so they never change.
#[test]
fn files_of_format_1_still_open() {
    let sandbox = Sandbox::new();
    for name in ["scene.toml", "snapshot.mote", "snapshot.csv", "report.json"] {
        let fixtures = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");
        std::fs::copy(format!("{fixtures}/format-1-{name}"), sandbox.path(name)).unwrap();
    }
    sandbox
        .run("simulate scene.toml --steps 3 --out ran.csv")
        .succeeds();
    sandbox
        .run("simulate snapshot.mote --steps 0 --out opened.csv")
        .succeeds();
    assert_eq!(sandbox.read("opened.csv"), sandbox.read("snapshot.csv"));
    let comparison = sandbox.run("compare report.json report.json").succeeds();
    assert!(comparison.contains("No change"));
    // This pass runs no longer, and an old report still shows it under its later name.
    assert!(comparison.contains("upload view"), "{comparison}");
    // The other passes of the report have partners among today's, whatever they were called then.
    let today = sandbox.run("bench scene.toml --frames 3 --warmup 1 --size 64x36 --json");
    let today = today.json();
    let passes = today["passes"].as_array().unwrap();
    for name in ["upload parameters", "collider ray march"] {
        assert!(passes.iter().any(|pass| pass["name"] == name), "{name}");
        assert!(comparison.contains(name), "{name} is not in {comparison}");
    }
    sandbox
        .run("simulate snapshot.mote --particles 5 --steps 0 --out a.csv")
        .fails(2, "snapshot");
}

#[test]
fn a_snapshot_of_format_3_keeps_its_air_and_others_stay_format_2() {
    let sandbox = Sandbox::new();
    let fixture = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/fixtures/format-3-smoke.mote"
    );
    std::fs::copy(fixture, sandbox.path("smoke.mote")).unwrap();
    sandbox
        .run("simulate smoke.mote --steps 0 --out again.mote")
        .succeeds();
    sandbox
        .run("simulate --particles 10 --steps 0 --out plain.mote")
        .succeeds();
    let [saved, again, plain] = ["smoke.mote", "again.mote", "plain.mote"]
        .map(|name| std::fs::read(sandbox.path(name)).unwrap());
    assert_eq!([saved[8], again[8], plain[8]], [3, 3, 2]);
    // The file ends with 9 × 9 nodes of air and the checksum.
    let air = |file: &[u8]| file[file.len() - 8 - 81 * 16..file.len() - 8].to_vec();
    assert!(air(&saved).iter().any(|byte| *byte != 0));
    assert_eq!(air(&again), air(&saved));
}

#[test]
fn rigid_bodies_are_written_as_a_table_and_resume_from_a_format_3_snapshot() {
    let sandbox = Sandbox::new();
    let fixtures = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");
    let snapshot = format!("{fixtures}/format-3-bodies.mote");
    std::fs::copy(snapshot, sandbox.path("saved.mote")).unwrap();
    // It was saved after 0.1 s, with one ball at rest on the floor and one thrown at 2 m/s.
    sandbox
        .run("simulate saved.mote --steps 10 --every 10 --bodies b%d.csv")
        .succeeds();
    for (file, time) in [("b0.csv", 0.1), ("b10.csv", 0.2)] {
        let table = std::fs::read_to_string(sandbox.path(file)).unwrap();
        let lines: Vec<_> = table.lines().collect();
        assert!(lines[0].starts_with("name,x,y,z,vx,vy,vz,") && lines.len() == 3);
        let fall = 9.81 * time;
        let resting = [0.0, 0.1, 0.0, 0.0, 0.0, 0.0];
        let thrown = [2.0 * time, 1.0 - 0.5 * fall * time, 0.0, 2.0, -fall, 0.0];
        for (line, name, expected) in [
            (lines[1], "Sphere,", resting),
            (lines[2], "\"Red, thrown\",", thrown),
        ] {
            let numbers = line.strip_prefix(name).unwrap().split(',');
            for (found, expected) in numbers.zip(expected) {
                assert!(
                    (found.parse::<f64>().unwrap() - expected).abs() < 5e-4,
                    "{line}"
                );
            }
        }
    }
    sandbox
        .run("simulate saved.mote --steps 0 --bodies b.ply")
        .fails(2, "must end in .csv");
}
