use egui::{MouseWheelUnit, PointerButton, TouchPhase};

use super::*;

/// The frame that a live timeline picks is number 297.
const DRAW: &str = "draw 2376";

pub fn scroll_at(window: &mut Window, at: Pos2, points: f32) {
    window.hover_at(at);
    window.event(Event::MouseWheel {
        unit: MouseWheelUnit::Point,
        delta: vec2(0.0, points),
        phase: TouchPhase::Move,
        modifiers: Modifiers::NONE,
    });
    window.run_steps(8);
}

fn double_click(window: &mut Window, pos: Pos2) {
    window.hover_at(pos);
    window.step();
    for pressed in [true, false, true, false] {
        window.input_mut().events.push(Event::PointerButton {
            pos,
            button: PointerButton::Primary,
            pressed,
            modifiers: Modifiers::NONE,
        });
    }
    window.run_steps(2);
}

fn wide_profiler() -> Window {
    let mut window = profiler();
    window.set_size(vec2(1920.0, 1080.0));
    window.run_steps(8);
    window
}

fn step_width(window: &Window) -> f32 {
    text_area(window, "step 2379").left() - text_area(window, "step 2378").left()
}

#[test]
fn the_live_view_fits_the_work_and_nests_passes_under_their_system_and_step() {
    let window = wide_profiler();
    let timeline = area_of(&window, "Timeline");
    assert!(frames::STEPS_A_FRAME as f32 * step_width(&window) > 0.5 * timeline.width());
    let tops = ["Water", "step 2377", "solve", DRAW, "rasterise"]
        .map(|label| text_area(&window, label).top());
    assert!(tops.is_sorted_by(|above, below| above < below), "{tops:?}");
}

#[test]
fn the_live_view_holds_a_frame_for_a_while_and_then_moves_on() {
    let mut window = profiler();
    add_frames(&mut window, frames::run().skip(FRAME_COUNT).take(50));
    window.get_by_label_contains("Frame 297:");
    window.run_steps(25);
    window.get_by_label_contains("Frame 347:");
}

#[test]
fn the_wheel_zooms_about_the_pointer_and_freezes_until_told_to_go_live() {
    let mut window = wide_profiler();
    let width = step_width(&window);
    let anchor = text_area(&window, "step 2378").left_center();
    scroll_at(&mut window, anchor, 100.0);
    assert!(step_width(&window) > 1.5 * width);
    assert!((text_area(&window, "step 2378").left() - anchor.x).abs() < 5.0);
    assert!(is_frozen(&mut window));
    click(&mut window, "Go live");
    assert!(!is_frozen(&mut window));
    assert!(step_width(&window) < 1.5 * width);
}

#[test]
fn a_drag_pans_by_its_own_length() {
    let mut window = wide_profiler();
    let before = text_area(&window, DRAW).center();
    drag(
        &mut window,
        &[0.0, 50.0, 120.0].map(|by| before + vec2(by, 0.0)),
    );
    assert!((text_area(&window, DRAW).center().x - before.x - 120.0).abs() <= 1.0);
    assert!(is_frozen(&mut window));
}

#[test]
fn zooming_out_reaches_the_first_frame_and_a_double_click_fits_it() {
    let mut window = wide_profiler();
    let timeline = area_of(&window, "Timeline");
    scroll_at(&mut window, timeline.center(), -3000.0);
    let frames_row = timeline.top() + 5.0;
    let left = pos2(timeline.left() + 70.0, frames_row);
    let right = pos2(timeline.right() - 5.0, frames_row);
    for _ in 0..2 {
        drag(&mut window, &[left, left.lerp(right, 0.5), right]);
    }
    window.run_steps(10);
    double_click(&mut window, left);
    window.get_by_label_contains("Frame 0: 16.67 ms, 8 steps");
    text_area(&window, "draw 0");
}

#[test]
fn a_double_click_fits_a_bar_and_the_buttons_move_between_frames() {
    let mut window = wide_profiler();
    let step = text_area(&window, "step 2380").center();
    double_click(&mut window, step);
    assert!(find_text(&window, "step 2378").is_none());
    assert!(text_area(&window, "step 2380").left() < area_of(&window, "Timeline").left() + 120.0);
    click(&mut window, "Previous frame");
    text_area(&window, "draw 2368");
    click(&mut window, "Next frame");
    text_area(&window, DRAW);
    click(&mut window, "Fit the frames before and after too");
    text_area(&window, "frame 298");
    click(&mut window, "Fit the frame's work");
    text_area(&window, "step 2378");
}

#[test]
fn a_bar_the_overlap_and_an_arrow_each_explain_themselves() {
    let blocked = |mut frame: Frame| {
        frame.waits[1].blocked_ms = 0.25;
        frame
    };
    let mut window = profiler_with(frames::run().take(FRAME_COUNT).map(blocked));
    window.set_size(vec2(1920.0, 1080.0));
    window.run_steps(8);
    // Down through both queues' lanes, before the drawing starts and within it.
    let top = text_area(&window, "step 2377").top();
    let draw = text_area(&window, DRAW);
    let mut said = String::new();
    for x in [draw.left() - 20.0, draw.left() + 20.0] {
        for y in (top as usize..draw.bottom() as usize).step_by(4) {
            window.hover_at(pos2(x, y as f32));
            window.run_steps(7);
            said.extend(texts(&window).into_iter().map(|text| text.text + "\n"));
        }
    }
    for line in [
        "Stepping to state 2377: 0.315 ms",
        "Both queues work: 1.134 ms",
        "The graphics queue waits for value 297 of the compute queue",
        "It was blocked for 0.250 ms.",
        "Drawing state 2376: 1.134 ms",
    ] {
        assert!(said.contains(line), "{line}");
    }
}
