//! The pointer over the picture, the gallery and the keys.

mod faults;
mod gizmos;
mod scenes;

use glam::DVec2;

use super::*;
use crate::app::ui::{gallery, viewport};
use crate::render::Camera;
use crate::scene::params::Collider;
use crate::scene::{Address, Section};

/// The first block of a section, in the first system if it belongs to one.
fn select(window: &mut Window, section: Section) {
    let state = workspace(window);
    let address = Address {
        system: section.belongs_to_system().then_some(0),
        section,
        index: 0,
    };
    state.selection.select_block(&state.document.scene, address);
    window.run_steps(2);
}

fn button(pos: Pos2, pressed: bool) -> Event {
    Event::PointerButton {
        pos,
        button: egui::PointerButton::Primary,
        pressed,
        modifiers: Modifiers::NONE,
    }
}

/// As a slow device gets them.
fn in_one_frame(window: &mut Window, events: impl IntoIterator<Item = Event>) {
    window.input_mut().events.extend(events);
    window.run_steps(3);
}

#[test]
fn the_tool_and_the_handles_land_under_the_pointer_at_any_display_scale() {
    for scale in [1.0, 1.5, 2.0] {
        let mut window = window_at("fountain", scale);
        select(&mut window, Section::Force);
        let at = pos2(1000.0, 200.0);
        window.hover_at(at);
        window.drag_at(at);
        window.run_steps(2);
        // The camera as the renderer makes it, in pixels.
        let state = workspace(&mut window);
        let size = DVec2::new(1280.0, 720.0) * f64::from(scale);
        let camera = Camera::new(
            &state.document.scene.camera,
            false,
            0.0,
            size * state.viewport.zoom,
            size * state.viewport.centre,
        );
        let on_screen = |point| camera.project(point).unwrap() / f64::from(scale);
        let pointer = state.viewport.pointer;
        assert!(pointer.pull > 0.0);
        assert!(on_screen(pointer.position).abs_diff_eq(viewport::to_glam(at), 1e-3));
        assert!((camera.depth_of(pointer.position) - camera.distance).abs() < 1e-9);
        window.drop_at(at);

        let sphere =
            |window: &mut Window| on_screen(scene(window).colliders[1].get(Collider::POSITION));
        let from = sphere(&mut window).as_vec2();
        drag(
            &mut window,
            &[0.0, 20.0, 60.0, 100.0].map(|by| pos2(from.x + by, from.y - by)),
        );
        assert!(
            sphere(&mut window)
                .as_vec2()
                .abs_diff_eq(from + glam::Vec2::new(100.0, -100.0), 0.5),
            "{} from {from}",
            sphere(&mut window)
        );
    }
}

#[test]
fn presets_come_by_gallery_keys_and_paste_and_undo_brings_the_last_back() {
    let mut window = window("nebula");
    click(&mut window, "Gallery");
    click(&mut window, "Aurora");
    press(&mut window, Modifiers::NONE, Key::ArrowRight);
    assert_eq!(
        workspace(&mut window).document.name(),
        presets::gallery()[2]
    );
    press(&mut window, Modifiers::NONE, Key::Num1);
    let before = scene(&mut window);
    press(&mut window, Modifiers::NONE, Key::S);
    assert!(scene(&mut window) != before);
    window.event(Event::Paste("seed = 9".into()));
    window.event(Event::Paste("seed = nine".into()));
    window.run_steps(2);
    window.get_by_label_contains("the clipboard:1");
    assert_eq!(scene(&mut window).seed(), 9);
    press(&mut window, Modifiers::COMMAND, Key::Z);
    press(&mut window, Modifiers::COMMAND, Key::Z);
    assert_eq!(scene(&mut window), before);
    assert!(
        presets::gallery()
            .into_iter()
            .all(|name| gallery::thumbnail(name).is_some()),
        "run scripts/gallery"
    );
}
