//! The files that the window writes.

use crate::desktop::Desktop;
use crate::travel::{FILE_EMITTER, SHAPE};
use crate::video::gif_delays;
use crate::{SMALL, eventually, signal};

#[test]
fn a_scene_saved_with_assets_opens_elsewhere_with_its_loaded_particles_beside_it() {
    let desktop = Desktop::new();
    let sandbox = &desktop.sandbox;
    sandbox.write("s.toml", FILE_EMITTER);
    sandbox.write("shape.csv", SHAPE);
    sandbox.write("points.csv", "x,y,z\n7,8,9\n");
    let window = desktop.open("s.toml --from points.csv --size 560x440", "");
    window.act_until_idle("key space");
    window.answer_dialog("ctrl+alt+s", "show/kept.toml");
    window.wait_for_title("kept");
    window.quit().fails(0, "kept.mote");

    std::fs::rename(sandbox.path("show"), sandbox.path("moved")).unwrap();
    std::fs::remove_file(sandbox.path("shape.csv")).unwrap();
    assert_eq!(sandbox.read("moved/kept-assets/shape.csv"), SHAPE);
    sandbox.run("check moved/kept.toml").succeeds();
    sandbox
        .run("simulate moved/kept.mote --steps 0 --out kept.csv")
        .succeeds();
    assert!(sandbox.read("kept.csv").contains("\n0,7,8,9,"));
}

#[test]
fn a_recorded_gif_plays_at_speed_and_sigterm_ends_a_recording_without_a_trace() {
    let desktop = Desktop::new();
    let sandbox = &desktop.sandbox;
    let mut window = desktop.open(&format!("{SMALL} --size 400x300"), "");
    window.act_until_idle("key space");
    window.answer_dialog("F9", "out/a.gif");
    eventually("the recording", || sandbox.list("out").pop());
    // It was paused, and recording makes it play.
    window.act(&["key space", "key F9"]);
    eventually("the GIF", || {
        sandbox.path("out/a.gif").exists().then_some(())
    });
    let delays = gif_delays(sandbox, "out/a.gif");
    assert!(!delays.is_empty() && delays.iter().all(|delay| *delay == 2));

    window.answer_dialog("F9", "out/b.mp4");
    eventually("the recording", || {
        (sandbox.list("out").len() == 2).then_some(())
    });
    signal(window.process.child(), "TERM");
    window.process.outcome().fails(143, "SIGTERM");
    assert_eq!(sandbox.list("out"), ["a.gif"]);
}

#[test]
fn a_lost_device_ends_a_recording_and_keeps_its_frames() {
    let desktop = Desktop::new();
    let sandbox = &desktop.sandbox;
    // A recording downloads every frame, and the window otherwise about once a second.
    let window = desktop.open(&format!("{SMALL} --size 400x300"), "download-lost=40");
    window.act_until_idle("key space");
    window.answer_dialog("F9", "a.gif");
    eventually("the GIF", || sandbox.path("a.gif").exists().then_some(()));
    assert!(!gif_delays(sandbox, "a.gif").is_empty());
    window.quit().fails(0, "the device was opened again");
}
