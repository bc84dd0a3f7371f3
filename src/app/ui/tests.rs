mod curves;
mod detail;
mod inspector;
mod keys;
mod light;
mod live;
mod meshes;
mod monkey;
mod picture;
mod profiler;
mod systems;
mod text;
mod timeline;

use egui::accesskit::Role;
use egui::{Event, Key, Modifiers, Pos2, pos2, vec2};
use egui_kittest::Harness;
use egui_kittest::kittest::{NodeT, Queryable};
use glam::DVec2;

use super::root::show;
use super::settings::Settings;
use super::view_state::{Item, Page};
use super::workspace::Workspace;

use crate::app::document::Document;
use crate::engine::LoadedScene;
use crate::render::Camera;
use crate::scene::params::{Collider, Turbulence};
use crate::scene::{Scene, presets};
use crate::sim::solvers::life;

type Window = Harness<'static, Option<Workspace>>;

fn window_at(preset: &'static str, scale: f32) -> Window {
    let run = move |ui: &mut egui::Ui, workspace: &mut Option<Workspace>| {
        let workspace = workspace.get_or_insert_with(|| {
            let loaded = LoadedScene::preset(preset).unwrap();
            Workspace::new(ui.ctx(), loaded, Settings::default())
        });
        show(ui, workspace);
    };
    let mut window = Harness::builder()
        .with_size([1280.0, 720.0])
        .with_pixels_per_point(scale)
        .with_step_dt(0.1)
        .build_ui_state(run, None);
    window.run_steps(3);
    window
}

fn window(preset: &'static str) -> Window {
    window_at(preset, 1.0)
}

/// Tall enough to show every row.
fn window_with(text: &str) -> Window {
    let mut window = window("nebula");
    window.set_size(vec2(1280.0, 3000.0));
    let loaded = LoadedScene::new("test", Scene::parse(text, "test").unwrap());
    workspace(&mut window).document = Document::new(loaded);
    window.run_steps(2);
    window
}

/// The file dialog takes only a file that exists. Nothing in these tests reads it.
const SOME_FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml");

fn workspace(window: &mut Window) -> &mut Workspace {
    window.state_mut().as_mut().unwrap()
}

fn scene(window: &mut Window) -> Scene {
    workspace(window).document.scene.clone()
}

fn click(window: &mut Window, label: &str) {
    window.get_all_by_label(label).next().unwrap().click();
    window.run_steps(12);
}

fn click_all(window: &mut Window, labels: &[&str]) {
    for label in labels {
        click(window, label);
    }
}

/// `path` leads through the Add menu.
fn add(window: &mut Window, path: &[&str]) {
    click(window, "Add");
    for label in path {
        // The menu is on top, and so comes last.
        let is_item = |node: &egui_kittest::Node| {
            let name = node.accesskit_node().label().unwrap_or_default();
            name.trim_end_matches([' ', '⏵']) == *label
        };
        let item = window.query_all_by_role(Role::Button).rfind(is_item);
        item.expect(label).click();
        window.run_steps(6);
    }
}

fn select(window: &mut Window, item: Item) {
    let state = workspace(window);
    state.selection.select(&state.document.scene, item);
    window.run_steps(2);
}

/// Opens the Edit tab on the look of the selected system, with all its rows.
fn open_look(window: &mut Window) {
    click_all(window, &["Edit", "Look", "Advanced"]);
}

fn rename(window: &mut Window, name: &str) {
    let field = window.get_by_role_and_label(Role::TextInput, "Name").rect();
    type_at(window, field.center(), name);
}

fn press(window: &mut Window, modifiers: Modifiers, key: Key) {
    window.key_press_modifiers(modifiers, key);
    window.run_steps(2);
}

fn drag(window: &mut Window, path: &[Pos2]) {
    window.hover_at(path[0]);
    window.drag_at(path[0]);
    for point in path {
        window.hover_at(*point);
    }
    window.drop_at(path[path.len() - 1]);
    window.run_steps(2);
}

fn slider(window: &Window, label: &str) -> egui::Rect {
    window
        .get_all_by_role_and_label(Role::Slider, label)
        .next()
        .unwrap()
        .rect()
}

fn replace_text(window: &mut Window, text: &str) {
    press(window, Modifiers::COMMAND, Key::A);
    window.event(Event::Text(text.into()));
    window.run_steps(6);
}

fn type_at(window: &mut Window, field: Pos2, text: &str) {
    drag(window, &[field]);
    replace_text(window, text);
    press(window, Modifiers::NONE, Key::Enter);
}

/// Into one of the number fields that have this label, counted from the top.
fn type_number(window: &mut Window, label: &str, index: usize, text: &str) {
    let field = window
        .get_all_by_role_and_label(Role::SpinButton, label)
        .nth(index)
        .unwrap()
        .rect();
    type_at(window, field.center(), text);
}

fn type_beside_slider(window: &mut Window, label: &str, text: &str) {
    let field = slider(window, label).right_center() + vec2(30.0, 0.0);
    type_at(window, field, text);
}

fn undo(window: &mut Window) {
    press(window, Modifiers::COMMAND, Key::Z);
}

#[test]
fn a_whole_drag_is_one_undo_even_when_it_leaves_the_panel() {
    let mut window = window("nebula");
    let before = scene(&mut window);
    let rail = slider(&window, "Strength");
    let path = [
        rail.center(),
        rail.right_center(),
        pos2(800.0, 400.0),
        pos2(900.0, 300.0),
    ];
    drag(&mut window, &path);
    let after = scene(&mut window);
    assert_eq!(after.forces[0].get(Turbulence::STRENGTH), 20.0);
    assert_eq!(&after.camera, &before.camera);
    assert_eq!(workspace(&mut window).viewport.pointer.pull, 0.0);
    press(&mut window, Modifiers::COMMAND, Key::Z);
    assert!(scene(&mut window) == before && !workspace(&mut window).document.can_undo());
    click(&mut window, "Redo");
    assert_eq!(scene(&mut window), after);
}

#[test]
fn a_typed_value_may_pass_the_slider_and_its_letters_are_no_hotkeys() {
    let mut window = window("nebula");
    let field = slider(&window, "Strength").right_center() + vec2(30.0, 0.0);
    drag(&mut window, &[field]);
    for key in [Key::R, Key::Space, Key::H, Key::Num2] {
        press(&mut window, Modifiers::NONE, key);
    }
    replace_text(&mut window, "50");
    press(&mut window, Modifiers::NONE, Key::Enter);
    assert_eq!(scene(&mut window).forces[0].get(Turbulence::STRENGTH), 50.0);
    let state = workspace(&mut window);
    assert!(!state.controls.paused);
    assert!(!state.visibility.all_hidden);
    assert_eq!(state.document.name(), "nebula");
    assert!(state.document.take_restart().is_none());

    click(&mut window, "More for Strength");
    click(&mut window, "Animate with an oscillator");
    assert!(scene(&mut window).forces[0].is_animated());
    click(&mut window, "More for Strength");
    click(&mut window, "Reset to default");
    assert!(
        scene(&mut window).forces[0].get(Turbulence::STRENGTH) == 2.0
            && !scene(&mut window).forces[0].is_animated()
    );
}

#[test]
fn forces_are_added_duplicated_renamed_muted_and_removed() {
    let mut window = window("figure-eight");
    add(&mut window, &["Force", "Drag"]);
    click_all(&mut window, &["Duplicate Drag", "Mute Drag"]);
    rename(&mut window, "Air");
    let forces = |window: &mut Window| {
        scene(window)
            .forces
            .iter()
            .map(|force| (force.title(), force.muted))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        forces(&mut window),
        [("Drag".into(), true), ("Air".into(), false)]
    );
    click_all(&mut window, &["Select Drag", "Remove Drag"]);
    assert_eq!(forces(&mut window), [("Air".into(), false)]);
}

fn typing_in_a_custom_force() -> Window {
    let mut window = window("figure-eight");
    add(&mut window, &["Force", "Custom"]);
    window.get_by_role(Role::MultilineTextInput).click();
    window.run_steps(2);
    window
}

#[test]
fn broken_code_shows_its_place_and_leaves_the_last_good_version() {
    let mut window = typing_in_a_custom_force();
    replace_text(&mut window, "return -strength * position;");
    replace_text(&mut window, "return -strenth * position;");
    window.get_by_label_contains("line 1, column 9");
    assert_eq!(
        scene(&mut window).forces[0].code,
        "return -strength * position;"
    );
}

#[test]
fn saving_works_while_typing_and_takes_in_what_was_typed() {
    let mut window = typing_in_a_custom_force();
    press(&mut window, Modifiers::COMMAND, Key::A);
    window.event(Event::Text("return velocity;".into()));
    window.key_press_modifiers(Modifiers::COMMAND, Key::S);
    window.step();
    assert!(workspace(&mut window).file_dialog.is_some());
    assert_eq!(scene(&mut window).forces[0].code, "return velocity;");
}

#[test]
fn a_row_that_is_out_of_view_is_left_out_until_it_is_scrolled_to() {
    let mut window = window("nebula");
    open_look(&mut window);
    let last_row = window.query_by_role_and_label(Role::Slider, "Focus");
    assert!(last_row.is_none());
    window.set_size(vec2(1280.0, 3000.0));
    window.run_steps(2);
    let mut tall = self::window("nebula");
    tall.set_size(vec2(1280.0, 3000.0));
    open_look(&mut tall);
    assert_eq!(slider(&window, "Focus").top(), slider(&tall, "Focus").top());
}

#[test]
fn the_life_matrix_is_painted_and_reseeded() {
    let mut window = window("life-cells");
    let entry = |window: &mut Window| life::matrix(&scene(window).systems[0].model)[0][1];
    let before = entry(&mut window);
    click(&mut window, "Species 1 to 2");
    assert!((entry(&mut window) - (before + 0.25).min(1.0)).abs() < 1e-9);
    click(&mut window, "Symmetric");
    let matrix = life::matrix(&scene(&mut window).systems[0].model);
    assert!((0..6).all(|row| (0..6).all(|column| matrix[row][column] == matrix[column][row])));
}
