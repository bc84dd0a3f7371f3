use egui::{Key, Modifiers, vec2};
use egui_kittest::kittest::Queryable;

use super::{Window, click, press, scene, slider, window, workspace};
use crate::scene::Detail;
use crate::scene::params::Camera;

#[test]
fn the_detail_changes_when_its_drag_ends_and_is_no_edit() {
    let mut window = window("bench-liquid");
    let before = scene(&mut window);
    let setting = &mut workspace(&mut window).controls.detail;
    setting.can_fit = true;
    setting.is_automatic = true;
    window.run_steps(2);

    let rail = slider(&window, "Detail");
    let right_end = rail.right_center() + vec2(20.0, 0.0);
    window.hover_at(rail.center());
    window.drag_at(rail.center());
    window.hover_at(right_end);
    window.run_steps(2);
    assert_eq!(workspace(&mut window).controls.detail.detail, Detail::FULL);
    window.get_by_label("1.6M particles for the scene's 200k");
    window.drop_at(right_end);
    window.run_steps(2);
    let setting = workspace(&mut window).controls.detail;
    assert_eq!(setting.detail, Detail::chosen(8.0));
    assert!(!setting.is_automatic);
    assert_eq!(scene(&mut window), before);
    assert!(!workspace(&mut window).document.can_undo());

    click(&mut window, "Auto");
    assert!(workspace(&mut window).controls.detail.is_automatic);
}

#[test]
fn the_help_offers_dropping_a_file_only_where_that_works() {
    for takes_dropped_files in [true, false] {
        let mut window = window("nebula");
        workspace(&mut window).display.takes_dropped_files = takes_dropped_files;
        press(&mut window, Modifiers::NONE, Key::F1);
        window.get_by_label("Paste a scene");
        let offer = window.query_by_label("Drop a file");
        assert_eq!(offer.is_some(), takes_dropped_files);
    }
}

#[test]
fn the_dots_follow_the_camera_without_a_pass_of_the_panel() {
    let mut window = window("dam-break");
    click(&mut window, "Edit");
    let centres = |window: &mut Window| -> Vec<_> {
        let dots = workspace(window).underlay().into_iter();
        dots.map(|dot| dot.shape.visual_bounding_rect().center())
            .collect()
    };
    let at_first = centres(&mut window);
    let state = workspace(&mut window);
    state.document.scene.camera.set(Camera::ORBIT, 10.0);
    state.playback.time = 1.0;
    assert!(!state.has_moving_overlay());
    let without_pass = centres(&mut window);
    assert_ne!(without_pass, at_first);
    window.run_steps(1);
    assert_eq!(centres(&mut window), without_pass);

    // A handle that is pointed at has an outline, which only a pass paints.
    window.hover_at(without_pass[0]);
    window.run_steps(2);
    assert!(workspace(&mut window).has_moving_overlay());
    assert_eq!(centres(&mut window).len(), without_pass.len() - 1);
}

#[test]
fn the_record_dialog_warns_of_a_restart_only_if_the_scene_is_thinned() {
    for (running, warns) in [(200_000, false), (50_000, true)] {
        let mut window = window("nebula");
        workspace(&mut window).playback.particle_count = running;
        press(&mut window, Modifiers::NONE, Key::F9);
        let warning = window.query_by_label_contains("the scene will restart");
        assert_eq!(warning.is_some(), warns);
    }
}

#[test]
fn a_new_notice_is_inside_the_window_in_its_first_frame() {
    let mut window = window("nebula");
    workspace(&mut window).notices.info("Something happened");
    window.run_steps(1);
    let notice = window.get_by_label("Something happened").rect();
    assert!(window.ctx.content_rect().contains_rect(notice));
}
