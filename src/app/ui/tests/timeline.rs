//! The timeline and the export dialog.

use std::path::Path;

use glam::UVec2;

use super::*;
use crate::app::ui::Action;
use crate::app::ui::timeline::TimeAction;
use crate::engine::Edits;
use crate::scene::params::{Camera, Drag};
use crate::scene::{Animation, TimeSpan};

const SCENE: &str = "
[[force]]
kind = 'drag'
start = 2
stop = 5
animate.coefficient = { keys = [[1, 1], [4, 2], [6, 1]] }";
const SECOND_KEY: &str = "Keyframe 2 of Coefficient · Drag";

fn paused_window() -> Window {
    let mut window = window("nebula");
    let loaded = LoadedScene::new("test", Scene::parse(SCENE, "test").unwrap());
    let state = workspace(&mut window);
    state.document = Document::new(loaded);
    state.controls.paused = true;
    state.playback.history.played = 0.0..8.0;
    window.run_steps(2);
    click(&mut window, "Show the keyframes and spans");
    window
}

fn centre(window: &Window, label: &str) -> Pos2 {
    window.get_by_label(label).rect().center()
}

/// The first and the third key lie at 1 s and 6 s.
fn x_of(window: &Window, time: f32) -> f32 {
    let at_1 = centre(window, "Keyframe 1 of Coefficient · Drag").x;
    let at_6 = centre(window, "Keyframe 3 of Coefficient · Drag").x;
    at_1 + (time - 1.0) * (at_6 - at_1) / 5.0
}

fn drag_to(window: &mut Window, label: &str, time: f32) {
    let from = centre(window, label);
    let to = pos2(x_of(window, time), from.y);
    drag(window, &[from, from.lerp(to, 0.5), to]);
}

fn keys(window: &mut Window) -> Vec<(f64, f64)> {
    match scene(window).forces[0].animation(Drag::COEFFICIENT) {
        Some(Animation::Keyframes { keys, .. }) => {
            keys.iter().map(|key| (key.time, key.value.x)).collect()
        }
        _ => Vec::new(),
    }
}

fn last_time_action(window: &mut Window) -> TimeAction {
    match workspace(window).actions.pop() {
        Some(Action::Time(action)) => action,
        other => panic!("{other:?}"),
    }
}

/// The edit is one step, and leaves a scene that saves as it is.
#[track_caller]
fn assert_one_undo_step(window: &mut Window) {
    let edited = scene(window);
    assert_eq!(Scene::parse(&edited.to_toml(), "").unwrap(), edited);
    undo(window);
    assert_eq!(scene(window), Scene::parse(SCENE, "").unwrap());
    assert!(!workspace(window).document.can_undo());
}

#[test]
fn the_ruler_and_the_keys_ask_for_times_and_edit_nothing() {
    let window = &mut paused_window();
    let jump = |time| TimeAction::Jump {
        time,
        edits: Edits::Replay,
    };
    drag_to(window, "Time ruler", 7.03);
    assert_eq!(last_time_action(window), jump(7.0));
    press(window, Modifiers::NONE, Key::Backspace);
    assert_eq!(last_time_action(window), jump(4.0));
    press(window, Modifiers::NONE, Key::End);
    assert_eq!(last_time_action(window), jump(8.0));
    press(window, Modifiers::NONE, Key::L);
    drag_to(window, "End of the range", 3.0);
    drag_to(window, "Start of the range", 1.5);
    let state = workspace(window);
    assert_eq!(state.timeline.looped, Some(1.5..3.0));
    assert!(!state.timeline.is_scrubbing && !state.document.can_undo());
}

#[test]
fn keys_are_dragged_removed_and_bent_as_one_undo_step_each() {
    let window = &mut paused_window();
    drag_to(window, SECOND_KEY, 2.5);
    assert_eq!(keys(window), [(1.0, 1.0), (2.5, 2.0), (6.0, 1.0)]);
    assert_one_undo_step(window);

    drag_to(window, SECOND_KEY, 9.0);
    assert_eq!(keys(window)[1], (5.99, 2.0), "it stops at its neighbour");
    assert_one_undo_step(window);

    click(window, SECOND_KEY);
    let low = centre(window, "Point 1 of the curve");
    let high = centre(window, "Point 2 of the curve");
    let halfway = pos2(high.x, 0.5 * (low.y + high.y));
    drag(window, &[high, halfway + vec2(0.0, 10.0), halfway]);
    assert_eq!(keys(window)[1], (4.0, 1.5));
    assert_one_undo_step(window);

    click(window, "Remove keyframe");
    assert_eq!(keys(window), [(1.0, 1.0), (6.0, 1.0)]);
    assert_one_undo_step(window);
}

#[test]
fn a_span_is_moved_trimmed_and_left_open_as_one_undo_step_each() {
    let window = &mut paused_window();
    for (grip, time, start, stop) in [
        ("Span of Drag", 4.5, 3.0, Some(6.0)),
        ("Start of Drag", 0.5, 0.5, Some(5.0)),
        ("Start of Drag", 8.0, 4.95, Some(5.0)),
        ("Stop of Drag", 7.0, 2.0, Some(7.0)),
        ("Stop of Drag", 11.0, 2.0, None),
    ] {
        drag_to(window, grip, time);
        assert_eq!(scene(window).forces[0].span, TimeSpan { start, stop });
        assert_one_undo_step(window);
    }
}

#[test]
fn the_wheel_under_a_keyed_camera_changes_nothing_until_the_view_is_keyed() {
    let window = &mut paused_window();
    press(window, Modifiers::NONE, Key::K);
    let keyed_once = scene(window);
    workspace(window).playback.time = 4.0;
    window.hover_at(pos2(800.0, 300.0));
    window.event(Event::MouseWheel {
        unit: egui::MouseWheelUnit::Point,
        delta: vec2(0.0, -200.0),
        phase: egui::TouchPhase::Move,
        modifiers: Modifiers::NONE,
    });
    window.run_steps(8);
    let seen = workspace(window).document.camera().get(Camera::DISTANCE);
    assert!(seen > 5.0);
    assert_eq!(scene(window), keyed_once);

    press(window, Modifiers::NONE, Key::K);
    let camera = scene(window).camera.clone();
    let distances = [0.0, 2.0, 4.0].map(|time| camera.get_at(Camera::DISTANCE, Some(time)));
    assert_eq!([distances[0], distances[2]], [4.0, seen]);
    assert!((distances[1] - seen.midpoint(4.0)).abs() < 1e-12);
    assert!(workspace(window).document.free_view.is_none());
    undo(window);
    assert_eq!(scene(window), keyed_once);
    assert_one_undo_step(window);
}

#[test]
fn a_camera_is_keyed_the_short_way_round() {
    let window = &mut paused_window();
    for (time, yaw) in [(0.0, 170.0), (2.0, -170.0)] {
        let state = workspace(window);
        state.playback.time = time;
        state
            .document
            .navigate(time, |camera| camera.set(Camera::YAW, yaw));
        press(window, Modifiers::NONE, Key::K);
    }
    assert_eq!(scene(window).camera.get_at(Camera::YAW, Some(1.0)), 180.0);
}

#[test]
fn an_export_has_its_range_and_format_and_leaves_the_camera_alone() {
    let window = &mut paused_window();
    let before = scene(window);
    click(window, "Export…");
    type_number(window, "From", 0, "2");
    type_number(window, "To", 0, "3.5");
    type_number(window, "Width", 0, "1000");
    window
        .get_by_role_and_label(Role::ComboBox, "Format")
        .click();
    window.run_steps(2);
    click(window, "Transparent PNG pictures");
    window.get_by_role_and_label(Role::Button, "Export").click();
    window.run_steps(2);
    let TimeAction::Export(request) = last_time_action(window) else {
        panic!("it asks for an export");
    };
    assert!(request.is_transparent && request.path.ends_with(Path::new("test/%05d.png")));
    assert_eq!(
        (request.size, request.frames(60.0)),
        (UVec2::new(1000, 1080), 121..=210)
    );
    assert_eq!(scene(window), before);

    press(window, Modifiers::NONE, Key::Escape);
    let state = workspace(window);
    assert!(!state.export.is_open() && state.viewport.frame_aspect.is_none());
    assert!(!state.actions.contains(&Action::LeaveFullscreen));
}
