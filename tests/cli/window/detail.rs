//! A preset is fitted to the device, which here is a slow one. Nothing else is, and no fit is saved.

use crate::desktop::{Desktop, Window};
use crate::eventually;

const QUICK_SAVE: &str = "home/motefield/quick-save.mote";
/// One system of free particles, with more than lavapipe can step in real time.
const PRESET: &str = "aurora";
const COUNT: usize = 600_000;
const LIGHT: &str = "--size 400x300 --set time.warmup=0";

/// The particles that run, as a quick save holds them.
fn running_count(window: &Window) -> usize {
    let sandbox = &window.desktop.sandbox;
    let quick_save = sandbox.path(QUICK_SAVE);
    let _ = std::fs::remove_file(&quick_save);
    window.key("F5");
    eventually("the quick save", || quick_save.exists().then_some(()));
    sandbox
        .run(&format!("simulate {QUICK_SAVE} --steps 0 --out now.ply"))
        .succeeds();
    let ply = std::fs::read(sandbox.path("now.ply")).unwrap();
    let header = String::from_utf8_lossy(&ply[..400]);
    let mut lines = header.lines();
    let count = lines.find_map(|line| line.strip_prefix("element vertex "));
    count.unwrap().parse().unwrap()
}

#[test]
fn a_preset_is_fitted_and_is_saved_and_recorded_whole() {
    let desktop = Desktop::new();
    let sandbox = &desktop.sandbox;
    let window = desktop.open(&format!("{PRESET} {LIGHT}"), "slow-device=4");
    assert!(running_count(&window) < COUNT / 2);
    window.wait_for_title(PRESET);
    window.act_until_idle("key space");
    window.answer_dialog("ctrl+shift+s", "mine.toml");
    window.wait_for_title("mine");
    let saved = sandbox.read("mine.toml").replace('_', "");
    assert!(saved.contains(&format!("count = {COUNT}")), "{saved}");

    window.answer_dialog("F9", "frames/%d.png");
    eventually("the whole scene", || {
        (running_count(&window) == COUNT).then_some(())
    });
    window.key("F9");
    eventually("the fit", || {
        (running_count(&window) < COUNT / 2).then_some(())
    });
    window.quit().succeeds();
}

#[test]
fn a_file_a_given_count_a_report_and_the_default_scene_are_not_fitted() {
    let desktop = Desktop::new();
    // As many as the default scene has, which a fit would thin too.
    const GIVEN: usize = 200_000;
    let text = desktop.sandbox.run(&format!("presets {PRESET}")).succeeds();
    desktop.sandbox.write("mine.toml", text);
    for (arguments, count) in [
        ("mine.toml".into(), COUNT),
        (format!("{PRESET} --particles {GIVEN}"), GIVEN),
        (format!("{PRESET} --set particles.count={GIVEN}"), GIVEN),
        (format!("{PRESET} --report report.json"), COUNT),
        ("nebula".into(), GIVEN),
    ] {
        let window = desktop.open(&format!("{arguments} {LIGHT}"), "");
        assert_eq!(running_count(&window), count, "{arguments}");
        window.quit().succeeds();
    }
}
