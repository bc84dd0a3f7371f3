//! The profiler, on made-up frames. Its charts are painted, so the tests read the painted text.

mod frames;
mod tables;
mod timeline;

use std::sync::Arc;

use egui::epaint::Primitive;
use egui::{Rect, Shape};

use super::*;
use crate::app::ui::RunningSystem;
use crate::engine::QueueMode;
use crate::gpu::{PresentMode, SecondQueue};
use crate::profile::{Cause, Frame, Lane};

const FRAME_COUNT: usize = 300;
const SIDE_PANEL_WIDTH: f32 = 364.0;

fn profiler_with(frames: impl Iterator<Item = Frame>) -> Window {
    let mut window = window("nebula");
    let state = workspace(&mut window);
    state.device.adapter.name = "A card with a long name, 80GB".into();
    state.device.adapter.queues.compute = SecondQueue::GraphicsFamily;
    state.display.present_modes = PresentMode::ALL.into();
    state.measurements.copy_rate = Some(2500.0);
    state.measurements.scene_title = "Fountain".into();
    for (name, count) in [("Water", 200_000), ("Spray", 900_000)] {
        let name = name.into();
        state
            .measurements
            .systems
            .push(RunningSystem { name, count });
    }
    add_frames(&mut window, frames);
    press(&mut window, Modifiers::NONE, Key::P);
    window
}

fn profiler() -> Window {
    profiler_with(frames::run().take(FRAME_COUNT))
}

fn add_frames(window: &mut Window, frames: impl Iterator<Item = Frame>) {
    let history = &mut workspace(window).measurements.history;
    history.add_frames(frames.collect(), frames::FRAME_MS);
    window.run_steps(2);
}

fn is_frozen(window: &mut Window) -> bool {
    workspace(window).measurements.history.is_frozen()
}

struct Text {
    text: String,
    area: Rect,
    is_cut_off: bool,
}

/// All that is painted to the right of the side panel.
fn texts(window: &Window) -> Vec<Text> {
    let mut texts = Vec::new();
    for clipped in &window.output().shapes {
        if let Shape::Text(shape) = &clipped.shape
            && shape.pos.x > SIDE_PANEL_WIDTH
        {
            let area = shape.visual_bounding_rect();
            let is_clipped = !clipped.clip_rect.expand(1.0).contains_rect(area);
            texts.push(Text {
                text: shape.galley.text().into(),
                area,
                is_cut_off: is_clipped || shape.galley.elided,
            });
        }
    }
    texts
}

fn find_text(window: &Window, wanted: &str) -> Option<Rect> {
    let found = texts(window).into_iter().find(|text| text.text == wanted);
    found.map(|text| text.area)
}

fn text_area(window: &Window, wanted: &str) -> Rect {
    find_text(window, wanted).unwrap_or_else(|| panic!("nothing says {wanted:?}"))
}

fn area_of(window: &Window, label: &str) -> Rect {
    window.get_by_label(label).rect()
}

#[test]
fn the_verdict_the_advice_and_the_figures_follow_the_frames() {
    let window = profiler();
    window.get_by_label("Bound by vsync");
    window.get_by_label_contains("The busiest lane needs 2.8 of 16.7 ms.");
    for figure in ["fps: 60.0", "hitches: 2", "latency ms: 18.5", "speed: 100%"] {
        window.get_by_label(figure);
    }
}

#[test]
fn the_switches_are_in_the_profiler_alone_and_work() {
    let mut window = profiler();
    click(&mut window, "single");
    assert_eq!(workspace(&mut window).controls.queues, QueueMode::Single);
    click(&mut window, "async");
    assert_eq!(workspace(&mut window).controls.queues, QueueMode::Async);
    window.get_by_value("fifo").click();
    window.run_steps(3);
    click(&mut window, "immediate");
    assert_eq!(
        workspace(&mut window).controls.present_mode,
        PresentMode::Immediate
    );

    add_frames(&mut window, frames::run().skip(FRAME_COUNT).take(60));
    window.get_by_label("The window system holds the frames");
    click(&mut window, "Frame times");
    assert!(window.query_by_label("single").is_none());
}

#[test]
fn each_hitch_is_marked_with_its_cause_and_a_click_inspects_it() {
    let mut window = profiler();
    // Wide enough for each label to be centred on its mark.
    window.set_size(vec2(1920.0, 1080.0));
    window.run_steps(8);
    for (label, number) in [
        ("edit, compile", frames::COMPILING_FRAME),
        ("graphics late", frames::SLOW_DRAWING_FRAME),
    ] {
        let below_mark = text_area(&window, label).center() + vec2(2.0, 30.0);
        drag(&mut window, &[below_mark]);
        assert!(is_frozen(&mut window));
        window.get_by_label_contains(&format!("Frame {number}: 66.67 ms, 8 steps"));
        text_area(&window, &format!("frame {number}"));
    }
}

#[test]
fn freezing_holds_the_frames_and_loses_none() {
    let mut window = profiler();
    let count = |window: &mut Window| workspace(window).measurements.history.shown().frames.len();
    click(&mut window, "Freeze");
    add_frames(&mut window, frames::run().skip(FRAME_COUNT).take(50));
    assert_eq!(count(&mut window), FRAME_COUNT);
    press(&mut window, Modifiers::NONE, Key::P);
    assert_eq!(count(&mut window), FRAME_COUNT + 50);
}

#[test]
fn the_panel_and_its_table_are_resized_and_the_settings_keep_the_sizes() {
    let mut window = profiler();
    let timeline = area_of(&window, "Timeline");
    for (handle, by) in [
        ("Resize the profiler", vec2(0.0, -150.0)),
        ("Resize the table", vec2(-80.0, 0.0)),
    ] {
        let from = area_of(&window, handle).center();
        drag(&mut window, &[from, from + 0.5 * by, from + by]);
        assert!(area_of(&window, handle).center().distance(from + by) < 2.0);
    }
    let resized = area_of(&window, "Timeline");
    assert!(resized.height() > timeline.height() + 50.0 && resized.width() < timeline.width());

    let saved = serde_json::to_string(&workspace(&mut window).settings).unwrap();
    let mut next_run = profiler();
    workspace(&mut next_run).settings = serde_json::from_str(&saved).unwrap();
    next_run.run_steps(8);
    assert_eq!(area_of(&next_run, "Timeline"), resized);
}

#[test]
fn no_text_is_cut_off_or_covers_another_at_720p_or_1080p() {
    let mut window = profiler();
    for (size, page) in [
        (vec2(1280.0, 720.0), "Systems"),
        (vec2(1920.0, 1080.0), "Passes"),
    ] {
        window.set_size(size);
        click(&mut window, page);
        window.event(Event::PointerGone);
        window.run_steps(2);
        let texts = texts(&window);
        for (index, text) in texts.iter().enumerate() {
            assert!(!text.is_cut_off, "{} at {size}", text.text);
            for other in &texts[..index] {
                let collides = text.area.shrink(1.0).intersects(other.area.shrink(1.0));
                assert!(!collides, "{} and {} at {size}", text.text, other.text);
            }
        }
    }
}

#[test]
fn a_narrow_window_has_one_column_that_fits_its_width() {
    let mut window = profiler();
    for width in [640.0, 800.0, 1100.0] {
        window.set_size(vec2(width, 720.0));
        window.run_steps(8);
        assert!(area_of(&window, "Sort by ms").top() > area_of(&window, "Timeline").bottom());
        let top = area_of(&window, "Resize the profiler").top();
        for text in texts(&window).iter().filter(|text| text.area.top() > top) {
            assert!(text.area.right() < width, "{} at {width}", text.text);
        }
    }
}

#[test]
fn it_says_what_is_missing_without_frames_timestamps_or_one_clock() {
    let unaligned = |frame| Frame {
        aligned: false,
        latency_ms: None,
        waits: Vec::new(),
        ..frame
    };
    let untimed = |mut frame: Frame| {
        frame.spans.retain(|span| span.lane == Lane::Cpu);
        unaligned(frame)
    };
    let run = || frames::run().take(50);
    for (mut window, message) in [
        (profiler_with(std::iter::empty()), "Waiting for frames"),
        (
            profiler_with(run().map(unaligned)),
            "The lanes share no clock",
        ),
        (profiler_with(run().map(untimed)), "has no timestamps"),
    ] {
        window.get_by_label_contains(message);
        window.get_by_label("latency ms: –");
        assert!(find_text(&window, "both queues").is_none());
        for control in [
            "Timeline",
            "Graph of the frames",
            "Next frame",
            "Pin baseline",
            "Systems",
            "Frames",
        ] {
            click(&mut window, control);
            assert!(!texts(&window).iter().any(|text| text.text.contains("NaN")));
        }
    }
}

#[test]
fn its_pictures_are_built_once_and_have_few_vertices() {
    const MAX_VERTICES: usize = 12_000;
    let meshes = |window: &Window| {
        let mut meshes = Vec::new();
        for clipped in &window.output().shapes {
            if let Shape::Mesh(mesh) = &clipped.shape {
                meshes.push(mesh.clone());
            }
        }
        meshes
    };
    let vertices = |window: &Window| {
        let primitives = window.ctx.tessellate(window.output().shapes.clone(), 1.0);
        let counts = primitives.iter().map(|clipped| match &clipped.primitive {
            Primitive::Mesh(mesh) => mesh.vertices.len(),
            Primitive::Callback(_) => 0,
        });
        counts.sum::<usize>()
    };
    let mut window = profiler();
    window.set_size(vec2(1920.0, 1080.0));
    window.run_steps(6);
    let before = meshes(&window);
    window.step();
    assert!(before.len() >= 5);
    assert!(
        before
            .iter()
            .zip(&meshes(&window))
            .all(|(a, b)| Arc::ptr_eq(a, b))
    );

    let open = vertices(&window);
    press(&mut window, Modifiers::NONE, Key::P);
    let added = open - vertices(&window);
    assert!(added < MAX_VERTICES, "{added}");
}

#[test]
fn one_queue_has_one_lane_with_its_steps_and_its_drawing() {
    let on_one_queue = |mut frame: Frame| {
        frame.waits.clear();
        for span in &mut frame.spans {
            if span.lane == Lane::Compute {
                span.lane = Lane::Graphics;
            }
        }
        frame
    };
    assert!(find_text(&profiler(), "one queue").is_none());
    let window = profiler_with(frames::run().take(50).map(on_one_queue));
    let lane = text_area(&window, "one queue").center().y;
    let draw = text_area(&window, &format!("draw {}", 47 * frames::STEPS_A_FRAME));
    assert!(draw.y_range().contains(lane));
}

#[test]
fn a_profiler_that_opens_again_forgets_the_frames_before() {
    let mut window = profiler();
    press(&mut window, Modifiers::NONE, Key::P);
    let slow_frame = |number: u64| Frame {
        number,
        start: 90.0 * number as f64,
        frame_ms: 90.0,
        ..Default::default()
    };
    add_frames(&mut window, (1000..1030).map(slow_frame));
    press(&mut window, Modifiers::NONE, Key::P);
    window.get_by_label("fps: 11.1");
}

#[test]
fn a_frozen_profiler_keeps_the_names_of_its_scene_and_its_systems() {
    let mut window = profiler();
    click(&mut window, "Freeze");
    workspace(&mut window).measurements.scene_title = "Volcano".into();
    workspace(&mut window).measurements.systems[0].name = "Lava".into();
    click(&mut window, "Systems");
    let says = |name| texts(&window).iter().any(|text| text.text.contains(name));
    assert!(says("Water") && !says("Lava"));
    assert!(says("belong to Fountain") && !says("Volcano"));
}

#[test]
fn the_figures_start_afresh_with_a_new_scene() {
    let mut window = profiler();
    let slow_frame = |index: u64| Frame {
        number: 1000 + index,
        start: FRAME_COUNT as f64 * frames::FRAME_MS + 200.0 * index as f64,
        frame_ms: 200.0,
        causes: Vec::from_iter((index == 0).then_some(Cause::Restart)),
        ..Default::default()
    };
    add_frames(&mut window, (0..5).map(slow_frame));
    window.get_by_label("fps: 5.00");
    window.get_by_label("median ms: 200");
}
