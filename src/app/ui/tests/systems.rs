use glam::DVec3;

use super::*;
use crate::scene::params::{Emitter, Look, ModelKind};
use crate::scene::{MAX_COUNT, TimeSpan};

const TWO_SYSTEMS: &str = "
[[system]]
name = 'Rockets'
particles.count = 1000
[[system]]
name = 'Sparks'
particles.count = 3000
[[force]]
kind = 'drag'
";

fn names(window: &mut Window) -> Vec<String> {
    scene(window)
        .systems
        .into_iter()
        .map(|system| system.name)
        .collect()
}

fn selected(window: &mut Window) -> usize {
    workspace(window).selection.system()
}

fn choose(window: &mut Window, list: &str, item: &str) {
    window.get_by_role_and_label(Role::ComboBox, list).click();
    window.run_steps(3);
    click(window, item);
}

fn exposures(window: &mut Window) -> Vec<f64> {
    let scene = scene(window);
    let systems = 0..scene.systems.len();
    systems
        .map(|system| scene.look_of(system).get(Look::EXPOSURE))
        .collect()
}

#[test]
fn a_system_is_added_given_a_force_renamed_and_removed_and_each_step_is_undone() {
    let mut window = window_with("force = [{ kind = 'drag' }]");
    let mut versions = vec![scene(&mut window)];
    add(&mut window, &["System", "Grains"]);
    assert_eq!(selected(&mut window), 1);
    assert_eq!(
        ModelKind::of(&scene(&mut window).systems[1].model),
        ModelKind::Grains
    );
    versions.push(scene(&mut window));

    click(&mut window, "Select Drag");
    choose(&mut window, "Acts on", "Grains");
    press(&mut window, Modifiers::NONE, Key::Escape);
    versions.push(scene(&mut window));

    click(&mut window, "Select Grains");
    rename(&mut window, "Particles");
    window.get_by_label_contains("a name of its own");
    rename(&mut window, " Sand ");
    assert_eq!(names(&mut window), ["Particles", "Sand"]);
    assert_eq!(
        scene(&mut window).forces[0].systems,
        Some(vec!["Sand".into()])
    );
    versions.push(scene(&mut window));

    click(&mut window, "Remove Sand");
    assert_eq!(names(&mut window), ["Particles"]);
    assert_eq!(scene(&mut window).system(0).forces().count(), 0);
    for version in versions.into_iter().rev() {
        undo(&mut window);
        assert_eq!(scene(&mut window), version);
    }
}

#[test]
fn the_selection_follows_its_system_through_undo_and_survives_a_smaller_scene() {
    let mut window = window_with(TWO_SYSTEMS);
    click_all(&mut window, &["Edit", "Remove Rockets"]);
    assert_eq!(names(&mut window), ["Sparks"]);
    click(&mut window, "Undo");
    assert_eq!(selected(&mut window), 1);
    workspace(&mut window).open_preset("nebula");
    window.run_steps(2);
    assert_eq!(selected(&mut window), 0);
}

#[test]
fn counts_change_one_system_or_all_and_never_pass_the_limit() {
    let mut window = window_with(TWO_SYSTEMS);
    let counts = |window: &mut Window| [0, 1].map(|index| scene(window).systems[index].count());
    type_beside_slider(&mut window, "Total count", "8k");
    assert_eq!(counts(&mut window), [2000, 6000]);
    click(&mut window, "Edit");
    click(&mut window, "Select Sparks");
    type_beside_slider(&mut window, "Count", "1e12");
    assert_eq!(counts(&mut window), [2000, MAX_COUNT - 2000]);
}

#[test]
fn an_edit_of_the_look_is_the_systems_own_until_it_is_given_back() {
    let mut window = window_with(TWO_SYSTEMS);
    click_all(&mut window, &["Edit", "Select Sparks", "Look"]);
    type_beside_slider(&mut window, "Exposure", "2");
    click(&mut window, "Picture");
    type_beside_slider(&mut window, "Bloom", "0.75");
    assert_eq!(exposures(&mut window), [0.0, 2.0]);
    assert_eq!(scene(&mut window).look.get(Look::BLOOM), 0.75);
    assert_eq!(scene(&mut window).systems[1].look.entries.len(), 1);

    click(&mut window, "Advanced");
    type_beside_slider(&mut window, "Exposure", "-1");
    assert_eq!(exposures(&mut window), [-1.0, 2.0]);
    for label in [
        "Select Sparks",
        "More for Exposure",
        "Use the scene's value",
    ] {
        click(&mut window, label);
    }
    assert_eq!(exposures(&mut window), [-1.0, -1.0]);
    undo(&mut window);
    assert_eq!(exposures(&mut window), [-1.0, 2.0]);
}

#[test]
fn a_lone_system_edits_the_scenes_look() {
    let mut window = window_with("");
    open_look(&mut window);
    type_beside_slider(&mut window, "Exposure", "2");
    assert_eq!(scene(&mut window).look.get(Look::EXPOSURE), 2.0);
    assert!(!scene(&mut window).to_toml().contains("system"));
}

#[test]
fn the_play_tabs_exposure_moves_systems_that_have_their_own() {
    let mut window = window_with("system = [{ look.exposure = 1 }, { look.exposure = 3 }]");
    type_beside_slider(&mut window, "Exposure", "1.5");
    assert_eq!(exposures(&mut window), [1.5, 3.5]);
}

#[test]
fn a_handle_selects_its_system_and_an_emitter_that_follows_events_has_none() {
    let mut window = window_with(TWO_SYSTEMS);
    click(&mut window, "Edit");
    let state = workspace(&mut window);
    let size = DVec2::new(1280.0, 3000.0);
    let camera = Camera::new(
        &state.document.scene.camera,
        false,
        0.0,
        size * state.viewport.zoom,
        size * state.viewport.centre,
    );
    let place = DVec3::new(0.2, 0.3, 0.0);
    let move_emitter = |window: &mut Window| {
        let emitter = &mut workspace(window).document.scene.systems[1].emitters[0];
        emitter.set(Emitter::POSITION, place);
        window.run_steps(2);
    };
    let on_screen = camera.project(place).unwrap().as_vec2();
    let handle = pos2(on_screen.x, on_screen.y);
    move_emitter(&mut window);
    drag(&mut window, &[handle]);
    assert_eq!(selected(&mut window), 1);

    choose(&mut window, "Mode", "Death");
    let emitter = |window: &mut Window| Emitter::of(&scene(window).systems[1].emitters[0]);
    assert_eq!(emitter(&mut window).source, "Rockets");
    assert_eq!(emitter(&mut window).position, DVec3::ZERO);
    choose(&mut window, "Source", "Its own system");
    assert_eq!(emitter(&mut window).source, "");

    click(&mut window, "Select Rockets");
    move_emitter(&mut window);
    drag(&mut window, &[handle]);
    assert_eq!(selected(&mut window), 0);
}

#[test]
fn a_stop_stays_later_than_its_start() {
    let mut window = window_with(TWO_SYSTEMS);
    let span = |window: &mut Window| scene(window).forces[0].span;
    let between = |start, stop| TimeSpan { start, stop };
    let toggle_stop = |window: &mut Window| {
        window.get_by_role_and_label(Role::CheckBox, "Stop").click();
        window.run_steps(2);
    };
    click_all(&mut window, &["Edit", "Select Drag"]);
    type_number(&mut window, "Start", 0, "2");
    toggle_stop(&mut window);
    assert_eq!(span(&mut window), between(2.0, Some(7.0)));
    type_number(&mut window, "Stop", 0, "1");
    assert_eq!(span(&mut window), between(2.0, Some(2.01)));
    type_number(&mut window, "Start", 0, "9");
    assert_eq!(span(&mut window), between(9.0, Some(9.01)));
    toggle_stop(&mut window);
    type_number(&mut window, "Start", 0, "-4");
    assert_eq!(span(&mut window), between(0.0, None));
    workspace(&mut window).playback.time = 19.5;
    toggle_stop(&mut window);
    assert_eq!(span(&mut window), between(0.0, Some(25.0)));
}

#[test]
fn eight_systems_with_long_names_fit_the_panel() {
    let name = |index: usize| format!("{index} {}", "long ".repeat(20));
    let mut text = format!("force = [{{ kind = 'drag', systems = ['{}'] }}]\n", name(0));
    for index in 0..8 {
        text += &format!("[[system]]\nname = '{}'\n", name(index));
        text += &format!("emitter = [{{ mode = 'death', source = '{}' }}]\n", name(1));
        text += "look.color_over_life = [[0, '#ff0000']]\n";
    }
    let mut window = window_with(&text);
    workspace(&mut window).selection.shows_advanced = true;
    for item in crate::app::ui::outline::items(&scene(&mut window)) {
        select(&mut window, item);
        let rows = window.query_all_by_label_contains("Select ");
        let lists = window.query_all_by_role(Role::ComboBox);
        let right = rows
            .chain(lists)
            .map(|node| node.rect().right())
            .reduce(f32::max);
        assert!(right.unwrap() < 360.0, "{item:?}");
    }
    assert!(!workspace(&mut window).document.is_unsaved());
}
