//! Real windows, under Xvfb and weston, always with validation.

mod detail;
mod files;
mod frame;
mod governor;
mod idle_inhibitor;
mod monkey;
mod wayland;

use std::io::{BufRead, BufReader};

use crate::desktop::Desktop;
use crate::{Outcome, SMALL, eventually, signal};

const PUSH: &str = "# Mine\nparticles.count = 50\nlook.bloom = 0\n\n[[force]]\nkind = 'custom'\ncode = 'return vec3f(push, 0.0, 0.0);'\n\n\
                    [force.params]\npush = { value = 0, min = 0, max = 8 } # gently\n";

#[test]
fn a_slider_drag_moves_the_particles_and_edits_are_undone_saved_and_reopened() {
    let desktop = Desktop::new();
    desktop.sandbox.write("push.toml", PUSH);
    let window = desktop.open("push.toml --size 560x440", "");
    assert_eq!(window.mean_vx(), 0.0);
    window.drag_first_slider();
    assert!(window.mean_vx() > 0.0);
    window.wait_for_title("push (unsaved)");
    window.key("ctrl+z");
    window.wait_for_title("push");
    window.act(&["key ctrl+shift+z", "key ctrl+s"]);
    window.quit().succeeds();
    let saved = desktop.sandbox.read("push.toml");
    assert!(
        saved.starts_with("# Mine")
            && saved.contains("push = { value = 8, min = 0, max = 8 } # gently"),
        "{saved}"
    );

    let window = desktop.open("push.toml --size 560x440", "");
    assert!(window.mean_vx() > 0.0);
    desktop
        .sandbox
        .write("push.toml", PUSH.replace("value = 0", "value = -1e6"));
    eventually("the reload", || (window.mean_vx() < 0.0).then_some(()));
    window.quit().succeeds();
}

#[test]
fn unsaved_work_survives_a_crash() {
    let desktop = Desktop::new();
    desktop.sandbox.write("push.toml", PUSH);
    let mut window = desktop.open("push.toml --size 560x440", "");
    window.drag_first_slider();
    eventually("the copy", || {
        let names = desktop.sandbox.list("home/motefield/unsaved");
        let read = |name: &str| {
            desktop
                .sandbox
                .read(&format!("home/motefield/unsaved/{name}"))
        };
        names
            .into_iter()
            .find(|name| name.ends_with(".json") && read(name).contains("value = 8"))
    });
    window.process.child().kill().unwrap();
    window.process.outcome();

    let window = desktop.open(&format!("{SMALL} --size 960x440"), "");
    window.act_until_idle("key space");
    window.act_until_idle("mousemove --window WINDOW 790 377");
    window.act(&["click 1"]);
    window.wait_for_title("push (unsaved)");
    window.quit().succeeds();
}

#[test]
fn resizing_minimising_stopping_and_switching_under_load_break_nothing() {
    let desktop = Desktop::new();
    let mut window = desktop.open(
        &format!("{SMALL} --size 480x360 --present-mode immediate --report report.json"),
        "",
    );
    let resizes: Vec<_> = (0..200)
        .map(|step| {
            let width = 300 + step * 37 % 300;
            let height = 1 + step * 53 % 400;
            format!("windowsize WINDOW {width} {height}")
        })
        .collect();
    window.act(&[
        &resizes.join(" "),
        "windowsize --sync WINDOW 640 480",
        "key p",
        "key g",
        "key Escape",
        "key p",
    ]);
    window.act_until_idle("windowminimize --sync WINDOW");
    window.restore();
    signal(window.process.child(), "STOP");
    std::thread::sleep(std::time::Duration::from_secs(5));
    signal(window.process.child(), "CONT");
    window.act(&["key r", "key space", "key period"]);
    window.quit().succeeds();
    let report: serde_json::Value =
        serde_json::from_str(&desktop.sandbox.read("report.json")).unwrap();
    assert_eq!(report["size"], serde_json::json!([640, 480]));
    assert!(
        report["steps"].as_u64().unwrap() <= 7 * report["frames"].as_u64().unwrap(),
        "no frame makes up for more than 0.1 s"
    );
}

#[test]
fn colours_reach_the_screen_and_screenshots_unchanged_on_either_kind_of_swapchain() {
    let desktop = Desktop::new();
    for (faults, background, expected) in [
        ("", "#808080", [128; 3]),
        ("srgb-swapchain", "#808080", [128; 3]),
        ("", "#ff0000", [255, 0, 0]),
    ] {
        desktop.sandbox.write(
            "plain.toml",
            format!("particles.count = 1\nlook.background = '{background}'\nemitter.muted = true"),
        );
        let window = desktop.open("plain.toml --size 201x101", faults);
        window.key("h");
        let screenshot = desktop.sandbox.picture(&window.saved_by("F12", ".png"));
        assert_eq!(screenshot.dimensions(), (201, 101));
        assert!(screenshot.pixels().all(|pixel| pixel.0 == expected));
        eventually("the plain window", || {
            (window.pixels_on_screen() == screenshot).then_some(())
        });
        window.quit().succeeds();
    }
}

#[test]
fn a_lost_surface_swapchain_or_device_is_rebuilt_and_a_second_loss_is_named() {
    let desktop = Desktop::new();
    let arguments = format!("{SMALL} --size 200x100 --frames 12 --report report.json");
    let run = |faults| desktop.start(&arguments, faults).outcome();
    run("surface-lost=3,out-of-date=6,suboptimal=8").succeeds();
    let report = desktop.sandbox.read("report.json");
    assert!(report.contains("\"frames\": 12,"));
    run("device-lost=12").fails(0, "the device was opened again");
    run("timeout=14").fails(0, "the device was opened again");
    run("device-lost=12,device-lost-again=20").fails(1, "last pass: ");
}

#[test]
fn a_device_that_is_lost_between_frames_is_rebuilt_too() {
    let desktop = Desktop::new();
    // The first two downloads belong to the start, and the third reads the limits a second later.
    let arguments = format!("{SMALL} --size 200x100 --frames 5000");
    let mut process = desktop.start(&arguments, "download-lost=3");
    let stderr = BufReader::new(process.child().stderr.take().unwrap());
    let warning = stderr.lines().next().unwrap().unwrap();
    assert!(warning.contains("the device was opened again"), "{warning}");
}

#[test]
fn a_picture_too_large_for_the_memory_is_drawn_smaller() {
    // The largest buffers are the film, at over 8 bytes a pixel, and the picture at 4.
    let desktop = Desktop::new();
    let arguments = format!("{SMALL} --size 960x720 --frames 4");
    desktop
        .start(&arguments, "largest-allocation=4500000")
        .outcome()
        .fails(0, "drawn at 50% size");
}

/// `ALLOCATION_STRIDE=1` walks every one.
#[test]
fn a_window_that_runs_out_of_memory_as_it_starts_says_so_or_carries_on() {
    let desktop = Desktop::new();
    let stride = std::env::var("ALLOCATION_STRIDE").map_or(17, |text| text.parse().unwrap());
    let mut statuses = Vec::new();
    for allocation in (1..130).step_by(stride) {
        let fault = format!("{}-memory={allocation}", ["device", "host"][allocation % 2]);
        let Outcome { status, stderr, .. } = desktop
            .start(&format!("{SMALL} --size 64x64 --frames 3"), &fault)
            .outcome();
        let is_clean = !stderr.contains("validation") && !stderr.contains("panicked");
        assert!(
            is_clean && (status == 0 || stderr.contains("memory")),
            "{fault}: {status}, {stderr}"
        );
        statuses.push(status);
    }
    assert!(
        statuses[0] == 1 && statuses.ends_with(&[0, 0]),
        "{statuses:?}"
    );
}

#[test]
fn a_screenshot_with_the_panel_comes_at_the_size_asked_for() {
    let desktop = Desktop::new();
    desktop.sandbox.write(
        "red.toml",
        "particles.count = 1\nlook.background = '#ff0000'\nemitter.muted = true",
    );
    let window = desktop.open("red.toml --size 800x600", "");
    window.act_until_idle("key space");
    window.act_until_idle("key shift+F12");
    // "With the panel", the list of sizes, 1920 × 1080, and the button.
    for place in ["126 323", "300 323", "300 381", "160 350"] {
        window.act_until_idle(&format!("mousemove --window WINDOW {place} click 1"));
    }
    let is_shot = |name: &String| name.starts_with("red-") && name.ends_with(".png");
    let shot = desktop.sandbox.picture(&eventually("the file", || {
        desktop.sandbox.list("").into_iter().find(is_shot)
    }));
    // The panel is 364 points wide, at 1.8 pixels a point, and the dialog is gone.
    let is_red = |x| shot.get_pixel(x, 540).0 == [255, 0, 0];
    assert_eq!(shot.dimensions(), (1920, 1080));
    assert!(!is_red(650));
    assert!(is_red(662));
    assert!(is_red(1900));
    window.quit().succeeds();
}

#[test]
fn a_tour_that_opens_under_a_still_pointer_leads_until_the_pointer_moves() {
    let desktop = Desktop::new();
    std::fs::create_dir(desktop.sandbox.path("tour")).unwrap();
    desktop.sandbox.write(
        "tour/red.toml",
        "particles.count = 1\nlook.background = '#ff0000'\nemitter.muted = true",
    );
    let window = desktop.find_window(desktop.start("tour --tour --fullscreen", ""));
    let where_the_panel_would_be = || window.pixels_on_screen().get_pixel(5, 300).0;
    // Had it yielded, it would show the panel first.
    let first = eventually("a picture", || {
        Some(where_the_panel_would_be()).filter(|pixel| pixel.iter().any(|value| *value > 9))
    });
    assert!(first[1] == 0 && first[2] == 0, "{first:?}");
    desktop.xdotool(&["mousemove_relative 3 0 sleep 0.1"; 8].join(" "));
    eventually("the panel", || {
        (where_the_panel_would_be()[2] > 9).then_some(())
    });
    window.quit().succeeds();
}

/// Once egui has drawn, lavapipe takes each timestamp at the next barrier. A first timestamp without
/// one would leave the first pass of a submit no time at all.
#[test]
fn the_first_pass_of_a_windows_frame_is_timed() {
    let desktop = Desktop::new();
    let arguments = "bench-free --particles 100k --size 160x100 --frames 8 --report report.json";
    desktop.start(arguments, "").outcome().succeeds();
    let report: serde_json::Value =
        serde_json::from_str(&desktop.sandbox.read("report.json")).unwrap();
    let median_of = |name: &str| {
        let mut passes = report["passes"].as_array().unwrap().iter();
        let pass = passes.find(|pass| pass["name"] == name).unwrap();
        pass["median_ms"].as_f64().unwrap()
    };
    assert!(median_of("splat") > 0.2 * median_of("tone map"), "{report}");
}
