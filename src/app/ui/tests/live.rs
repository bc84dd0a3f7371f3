//! The Live tab and the rows' part in a performance.

use std::sync::Arc;

use glam::DVec3;

use super::*;
use crate::app::document::followers;
use crate::app::ui::Output;
use crate::inputs::midi::MidiMessage;
use crate::inputs::sound::Track;
use crate::inputs::tests::{place, sounds};
use crate::inputs::{Command, CueChoice, Drive, HeldValue};
use crate::scene::params::{Audio, Camera, Time, Vortex};
use crate::scene::{Feed, Ramp};

const VORTEX: &str = "force = [{ kind = 'vortex', strength = 2 }]";

fn pick(window: &mut Window, label: &str) {
    window.get_by_label_contains(label).click();
    window.run_steps(6);
}

fn take_commands(window: &mut Window) -> Vec<Command> {
    std::mem::take(&mut workspace(window).live.commands)
}

#[test]
fn a_rows_menu_makes_it_follow_the_sound_in_one_undo_step() {
    let mut window = window_with(VORTEX);
    click(&mut window, "More for Strength");
    pick(&mut window, "Follow the sound");
    click(&mut window, "Bass");
    let field = window
        .get_by_role_and_label(Role::SpinButton, "Amount")
        .rect();
    type_at(&mut window, field.center(), "5");
    let saved = scene(&mut window).to_toml();
    assert!(
        saved.contains(r#"strength = { input = "bass", amount = 5 }"#),
        "{saved}"
    );
    for _ in 0..2 {
        press(&mut window, Modifiers::COMMAND, Key::Z);
    }
    assert!(!workspace(&mut window).document.is_unsaved());
}

#[test]
fn a_learnt_knob_sweeps_the_slider_and_leaves_the_value_until_it_is_turned() {
    let mut window = window_with(VORTEX);
    click_all(&mut window, &["More for Lift", "Learn a MIDI control"]);
    window.get_by_label_contains("Move the knob");
    let knob = MidiMessage::parse(&[0xb2, 74, 9]).unwrap().control;
    workspace(&mut window).learn(knob);
    let mut lift = scene(&mut window).forces[0]
        .entry(Vortex::LIFT.name)
        .unwrap()
        .clone();
    assert_eq!(
        lift.follower().unwrap().envelope.signal.to_string(),
        "ch3.cc74"
    );
    assert_eq!(lift.value_at(0.0).vector().x, 0.0);
    for (level, value) in [(0.0, -20.0), (1.0, 20.0)] {
        lift.live.feed = Feed::Live(Ramp::steady(level));
        assert_eq!(lift.value_at(0.0).vector().x, value);
    }

    click_all(&mut window, &["Live", "New cue", "Learn Cue 1"]);
    press(&mut window, Modifiers::NONE, Key::Escape);
    assert_eq!(workspace(&mut window).live.learning, None);
    click(&mut window, "Learn Cue 1");
    workspace(&mut window).learn(knob);
    assert_eq!(scene(&mut window).cues[0].midi, Some(knob));
}

#[test]
fn cues_keep_the_looks_that_they_were_made_of_and_are_recalled_by_click_and_clicker() {
    let mut window = window_with(VORTEX);
    click_all(&mut window, &["Live", "New cue"]);
    workspace(&mut window).document.scene.forces[0].set(Vortex::LIFT, 3.0);
    click(&mut window, "New cue");
    let made = scene(&mut window);
    let (_, lift) = made.find(&place("force.0.lift")).unwrap();
    assert_eq!(
        ["Cue 1", "Cue 2"].map(|cue| lift.cue_value(cue).unwrap().x),
        [0.0, 3.0]
    );

    click(&mut window, "Cue 2");
    press(&mut window, Modifiers::NONE, Key::PageUp);
    press(&mut window, Modifiers::NONE, Key::PageDown);
    let choices = [CueChoice::Number(1), CueChoice::Previous, CueChoice::Next];
    assert_eq!(take_commands(&mut window), choices.map(Command::Recall));
    let fader = slider(&window, "Crossfader");
    drag(&mut window, &[fader.center(), fader.right_center()]);
    assert_eq!(
        take_commands(&mut window).pop(),
        Some(Command::Crossfade(1.0))
    );
    assert!(scene(&mut window) == made);

    click_all(
        &mut window,
        &["More for Cue 2", "Move up", "More for Cue 1", "Remove"],
    );
    let [only] = &scene(&mut window).cues[..] else {
        panic!("one cue is left");
    };
    assert_eq!(only.name, "Cue 2");
}

#[test]
fn a_held_value_shows_in_its_row_but_not_in_the_document_and_a_reset_takes_it_back() {
    let mut window = window_with(VORTEX);
    let held = HeldValue {
        place: place("force.0.lift"),
        value: DVec3::splat(7.0),
    };
    let state = workspace(&mut window);
    state.playback.drive = Drive::of_values([held].into());
    state.live.shows_addresses = true;
    window.run_steps(3);
    let lift = window.get_by_role_and_label(Role::Slider, "Lift");
    assert_eq!(lift.accesskit_node().numeric_value(), Some(7.0));
    window.get_by_label("/force/0/lift");
    let document = &workspace(&mut window).document;
    assert!(!document.can_undo() && !document.is_unsaved() && !document.scene.is_driven());

    click_all(&mut window, &["More for Lift", "Reset to default"]);
    assert_eq!(
        take_commands(&mut window),
        [Command::Release(place("force.0.lift"))]
    );
}

#[test]
fn a_zoom_writes_nothing_of_a_held_camera_but_its_distance() {
    let mut window = window_with(VORTEX);
    let before = Camera::of(&scene(&mut window).camera);
    let held = ["camera.yaw", "camera.pitch", "camera.distance"].map(|key| HeldValue {
        place: place(key),
        value: DVec3::splat(33.0),
    });
    workspace(&mut window).playback.drive = Drive::of_values(held.into());
    window.hover_at(pos2(700.0, 300.0));
    window.event(Event::Zoom(1.1));
    window.step();
    let after = Camera::of(&scene(&mut window).camera);
    assert_eq!([after.yaw, after.pitch], [before.yaw, before.pitch]);
    assert!((after.distance - 30.0).abs() < 0.01, "{}", after.distance);
}

#[test]
fn the_shortcut_and_the_button_both_keyframe_a_held_camera_as_it_is_seen() {
    for uses_button in [false, true] {
        let mut window = window_with("camera.yaw = 170");
        let held = [("camera.yaw", -170.0), ("camera.distance", 33.0)];
        let held = held.map(|(key, value)| HeldValue {
            place: place(key),
            value: DVec3::splat(value),
        });
        workspace(&mut window).playback.drive = Drive::of_values(held.into());
        if uses_button {
            click_all(
                &mut window,
                &["Show the keyframes and spans", "Keyframe the camera"],
            );
        } else {
            press(&mut window, Modifiers::NONE, Key::K);
        }
        let camera = scene(&mut window).camera;
        assert_eq!(camera.get_at(Camera::DISTANCE, Some(0.0)), 33.0);
        assert_eq!(camera.get_at(Camera::YAW, Some(0.0)), 190.0);
    }
}

#[test]
fn a_command_and_a_new_part_start_from_the_written_values_and_the_camera_as_it_is_seen() {
    let mut window = window_with("");
    add(&mut window, &["Smoke"]);
    let before = scene(&mut window);
    let plume = format!("system.{}.emitter.0.position", before.systems.len() - 1);
    let position = |scene: &Scene| scene.find(&place(&plume)).unwrap().1.value.vector();
    let held_position = position(&before) + 5.0 * DVec3::Y;
    let held = [
        (plume.as_str(), held_position),
        ("camera.yaw", DVec3::splat(33.0)),
        ("camera.target", DVec3::X),
    ];
    let held = held.map(|(key, value)| HeldValue {
        place: place(key),
        value,
    });
    workspace(&mut window).playback.drive = Drive::of_values(held.into());

    click(&mut window, "View");
    pick(&mut window, "Turntable");
    let camera = Camera::of(&scene(&mut window).camera);
    assert!(camera.orbit > 0.0);
    assert_eq!(camera.yaw, Camera::of(&before.camera).yaw);

    // A flame lifts the smoke's emitter a little.
    add(&mut window, &["Flame"]);
    let lift = position(&scene(&mut window)).y - position(&before).y;
    assert!(lift > 0.0 && lift < 2.5, "{lift}");

    add(&mut window, &["Force", "Vortex"]);
    let vortex = scene(&mut window).forces.pop().unwrap();
    assert_eq!(vortex.get(Vortex::POSITION), DVec3::X);
}

#[test]
fn a_song_that_has_ended_does_not_start_again_with_the_next_preset() {
    let track = Arc::new(Track::of(sounds::sound(8000, 2.0, |_| 0.0)));
    for (time, path) in [(1.0, Some("song.wav")), (3.0, None)] {
        let mut window = window_with("audio.path = 'song.wav'");
        let state = workspace(&mut window);
        state.playback.drive.track = Some(track.clone());
        state.playback.time = time;
        state.open_preset("lorenz");
        let file = state.document.scene.track_file();
        assert_eq!(
            file.as_ref().and_then(|file| file.file_name()?.to_str()),
            path
        );
    }
}

#[test]
fn a_song_starts_with_the_picture_and_goes_on_through_the_presets() {
    let folder = tempfile::tempdir().unwrap();
    let song = folder.path().join("song.wav");
    sounds::write_wav(&song, &sounds::sound(8000, 0.1, |_| 0.0));
    let mut window = window("breaking-wave");
    let state = workspace(&mut window);
    assert!(state.set_track(SOME_FILE.as_ref()).is_err() && !state.document.is_unsaved());
    state.set_track(&song).unwrap();
    let scene = &state.document.scene;
    assert_eq!(scene.audio.get(Audio::START), scene.time.get(Time::WARMUP));
    assert!(scene.time.get(Time::SCALE) == 1.0 && state.document.wants_restart());
    assert!(state.document.is_unsaved() && !state.document.has_more_unsaved_than_sound());
    state.document.scene.time.set(Time::WARMUP, 0.125);
    assert!(state.document.has_more_unsaved_than_sound());

    for name in presets::gallery() {
        state.open_preset(name);
        let scene = &state.document.scene;
        assert!(scene.track_file().unwrap().ends_with("song.wav"), "{name}");
        assert!(
            followers::follows_sound(scene) && !state.document.is_unsaved(),
            "{name}"
        );
        assert!(
            Scene::parse(&scene.to_toml(), name).unwrap() == *scene,
            "{name}"
        );
        assert_eq!(
            scene.is_lit(),
            presets::scene(name).unwrap().is_lit(),
            "{name}"
        );
    }
}

#[test]
fn the_output_goes_to_the_monitor_that_the_controls_are_not_on() {
    let mut window = window("nebula");
    let display = &mut workspace(&mut window).display;
    display.monitors = vec!["Projector".into(), "Laptop".into()];
    display.own_monitor = 1;
    for output in [Some(Output::Monitor("Projector".into())), None] {
        press(&mut window, Modifiers::NONE, Key::F2);
        assert_eq!(workspace(&mut window).live.output, output);
    }
}
