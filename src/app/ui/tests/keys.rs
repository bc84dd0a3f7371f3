//! Animated rows, and the diamonds that set their keys.

use super::*;
use crate::scene::Animation;
use crate::scene::params::{Drag, Look};

fn go_to(window: &mut Window, time: f64) {
    workspace(window).playback.time = time;
    window.run_steps(2);
}

fn keys(window: &mut Window) -> Vec<(f64, f64)> {
    match scene(window).forces[0].animation(Drag::COEFFICIENT) {
        Some(Animation::Keyframes { keys, .. }) => {
            keys.iter().map(|key| (key.time, key.value.x)).collect()
        }
        _ => Vec::new(),
    }
}

fn shown(window: &Window, label: &str) -> f64 {
    let slider = window.get_by_role_and_label(Role::Slider, label);
    slider.accesskit_node().numeric_value().unwrap()
}

#[test]
fn a_keyed_row_shows_its_live_value_and_moving_it_sets_a_key() {
    let mut window =
        window_with("force = [{ kind = 'drag', animate.coefficient.keys = [[0, 2], [4, 6]] }]");
    go_to(&mut window, 1.0);
    assert_eq!(shown(&window, "Coefficient"), 3.0);
    assert!(!workspace(&mut window).document.is_unsaved());

    let rail = slider(&window, "Coefficient");
    drag(&mut window, &[rail.center(), rail.right_center()]);
    assert_eq!(keys(&mut window), [(0.0, 2.0), (1.0, 10.0), (4.0, 6.0)]);
    assert_eq!(scene(&mut window).forces[0].get(Drag::COEFFICIENT), 0.1);
    undo(&mut window);
    assert_eq!(keys(&mut window), [(0.0, 2.0), (4.0, 6.0)]);
}

#[test]
fn the_diamond_sets_and_removes_keys_and_each_click_is_undone() {
    let mut window = window_with("force = [{ kind = 'drag', coefficient = 2 }]");
    click(&mut window, "Set a keyframe of Coefficient");
    go_to(&mut window, 3.0);
    click(&mut window, "Set a keyframe of Coefficient");
    type_beside_slider(&mut window, "Coefficient", "5");
    assert_eq!(keys(&mut window), [(0.0, 2.0), (3.0, 5.0)]);
    assert!(window.query_by_label("Repeat").is_none());
    click_all(&mut window, &["More for Coefficient", "List the keyframes"]);
    window.get_by_label("Repeat");

    go_to(&mut window, 0.0);
    click(&mut window, "Remove the keyframe of Coefficient");
    assert_eq!(keys(&mut window), [(3.0, 5.0)]);
    go_to(&mut window, 3.0);
    click(&mut window, "Remove the keyframe of Coefficient");
    let force = &scene(&mut window).forces[0];
    assert!(!force.is_animated());
    assert_eq!(force.get(Drag::COEFFICIENT), 5.0);
    for count in [1, 2, 2, 1, 0] {
        undo(&mut window);
        assert_eq!(keys(&mut window).len(), count);
    }
}

#[test]
fn the_play_tabs_exposure_sets_keys_in_every_system_that_has_them() {
    let mut window = window_with(
        "system = [{ look.exposure = 1 }, { look.animate.exposure.keys = [[0, 2], [2, 4]] }]",
    );
    go_to(&mut window, 1.0);
    type_beside_slider(&mut window, "Exposure", "1.5");
    let look = scene(&mut window).look_of(1);
    assert_eq!(look.get_at(Look::EXPOSURE, Some(1.0)), 3.5);
    assert_eq!(look.get(Look::EXPOSURE), 0.0);
}

#[test]
fn a_rigid_bodys_position_takes_no_key() {
    let mut window = window_with("collider = [{ kind = 'sphere', density = 500 }]");
    click_all(
        &mut window,
        &["Edit", "Select Sphere", "Set a keyframe of Position"],
    );
    window.get_by_label_contains("moves by itself");
    assert!(!workspace(&mut window).document.is_unsaved());
}
