//! The list, the inspector and the Add menu.

use std::path::Path;

use egui::PointerButton;
use glam::DVec3;

use super::*;
use crate::app::document::parts::{self, Part};
use crate::app::ui::{Action, FileOperation, outline};
use crate::scene::params::{Emitter, EmitterKind};
use crate::scene::{Block, Section, Type};

const PAGES: [Page; 5] = [
    Page::World,
    Page::Time,
    Page::Camera,
    Page::Light,
    Page::Picture,
];

fn new_scene() -> Window {
    let mut window = window("nebula");
    press(&mut window, Modifiers::COMMAND, Key::N);
    window
}

/// One of every kind of block, and every model.
fn scene_of_everything() -> Scene {
    let mut scene = Scene::parse("bounds.kind = 'box'", "").unwrap();
    let all = |section: Section| section.kinds().iter().map(Block::new).collect();
    scene.systems[0].emitters = all(Section::Emitter);
    scene.forces = all(Section::Force);
    scene.colliders = all(Section::Collider);
    for model in Section::Model.kinds() {
        let mut system = crate::scene::System::new(model.label());
        system.model = Block::new(model);
        scene.add_system(system);
    }
    scene
}

fn all_items(scene: &Scene) -> Vec<Item> {
    [outline::items(scene), PAGES.map(Item::Page).into()].concat()
}

#[test]
fn the_common_rows_of_everything_fit_a_window_of_720_lines_and_stay_in_their_columns() {
    let mut window = window("nebula");
    let everything = scene_of_everything();
    workspace(&mut window).document = Document::new(LoadedScene::new("all", everything.clone()));
    let mut menu_columns = Vec::new();
    let mut first_tops = Vec::new();
    for item in all_items(&everything) {
        for shows_look in [false, true] {
            workspace(&mut window).selection.shows_look = shows_look;
            select(&mut window, item);
            let foot = slider(&window, "Detail").top() - 10.0;
            let menus = window.query_all_by_label_contains("More for ");
            let menus: Vec<_> = menus.map(|menu| menu.rect()).collect();
            let fold = window.query_by_label("Advanced").map(|fold| fold.rect());
            assert!(
                menus.iter().chain(&fold).all(|row| row.bottom() < foot),
                "{item:?}"
            );
            menu_columns.extend(menus.iter().map(|menu| menu.left().round()));
            first_tops.push(
                window
                    .get_by_role_and_label(Role::Button, "World")
                    .rect()
                    .top(),
            );
        }
    }
    menu_columns.dedup();
    first_tops.dedup();
    assert_eq!(
        (menu_columns.len(), first_tops.len()),
        (1, 1),
        "{menu_columns:?}"
    );
    assert!(!workspace(&mut window).document.is_unsaved());
}

#[test]
fn every_parameter_of_a_block_that_has_an_effect_has_a_row() {
    let mut window = window_with("");
    let everything = scene_of_everything();
    workspace(&mut window).document.scene = everything.clone();
    workspace(&mut window).selection.shows_advanced = true;
    // These need smoke, or a rigid body.
    let idle = [
        Emitter::HEAT.name,
        Collider::VELOCITY.name,
        Collider::SPIN.name,
    ];
    for (address, block) in everything.blocks() {
        let item = match (address.section, address.system) {
            (section, _) if section.is_list() => Item::Block(address),
            (Section::Model, Some(system)) => Item::System(system),
            (Section::Top | Section::Bounds, _) => Item::Page(Page::World),
            (Section::Time, _) => Item::Page(Page::Time),
            (Section::Camera, _) => Item::Page(Page::Camera),
            _ => continue,
        };
        select(&mut window, item);
        for param in &block.kind.params {
            if block.uses(param) && param.ty != Type::Matrix && !idle.contains(&&*param.name) {
                window.get_by_label(&format!("More for {}", param.label));
            }
        }
    }
}

#[test]
fn showing_anything_of_any_preset_changes_nothing_and_fits_the_panel() {
    let mut window = window_with("");
    workspace(&mut window).selection.shows_advanced = true;
    workspace(&mut window).playback.time = 1.3;
    for preset in presets::names() {
        workspace(&mut window).open_preset(preset);
        let mut items = all_items(&scene(&mut window));
        // One collider of many is enough.
        let is_collider =
            |item: &Item| matches!(item, Item::Block(at) if at.section == Section::Collider);
        items.dedup_by(|a, b| is_collider(a) && is_collider(b));
        for item in items {
            let state = workspace(&mut window);
            state.selection.shows_look ^= true;
            state.selection.select(&state.document.scene, item);
            window.step();
            let mut menus = window.query_all_by_label_contains("More for ");
            assert!(
                menus.all(|menu| menu.rect().right() < 353.0),
                "{preset}, {item:?}"
            );
        }
        assert!(!workspace(&mut window).document.is_unsaved(), "{preset}");
    }
}

#[test]
fn a_new_scene_invites_a_part_and_each_part_is_one_undo() {
    let mut window = new_scene();
    assert!(workspace(&mut window).selection.is_editing());
    assert!(window.query_by_label_contains("Select ").is_none());
    let mut versions = vec![scene(&mut window)];
    click(&mut window, "Snow");
    assert_eq!(scene(&mut window).systems.len(), 1);
    for part in Part::ALL {
        versions.push(scene(&mut window));
        add(&mut window, &[part.label()]);
        assert_ne!(scene(&mut window), versions[versions.len() - 1], "{part:?}");
    }
    for version in versions.into_iter().rev() {
        undo(&mut window);
        assert_eq!(scene(&mut window), version);
    }
}

#[test]
fn a_burst_begins_at_once_when_paused_and_just_ahead_when_playing() {
    let mut window = window("nebula");
    workspace(&mut window).playback.time = 7.0;
    for (paused, start) in [(true, 7.0), (false, 8.0)] {
        workspace(&mut window).controls.paused = paused;
        add(&mut window, &["Burst"]);
        assert_eq!(scene(&mut window).forces.last().unwrap().span.start, start);
    }
}

#[test]
fn a_plain_emitter_or_system_replaces_the_placeholder_and_removing_it_brings_that_back() {
    let mut window = new_scene();
    for (path, removal) in [
        (["Emitter", "Ring"], "Remove Ring"),
        (["System", "N-body"], "Remove N-body"),
    ] {
        add(&mut window, &path);
        let filled = scene(&mut window);
        assert!(filled.systems.len() == 1 && filled.count() > 1000);
        assert_eq!(filled.systems[0].emitters.len(), 1);
        click(&mut window, removal);
        assert!(parts::has_no_particles(&scene(&mut window)));
        undo(&mut window);
        assert_eq!(scene(&mut window), filled);
        undo(&mut window);
    }
}

#[test]
fn muting_copying_or_removing_a_tap_leaves_the_pool_its_water() {
    let mut window = new_scene();
    add(&mut window, &["Pool"]);
    let pool = scene(&mut window).count();
    add(&mut window, &["Tap"]);
    let tap = scene(&mut window).count() - pool;
    for (label, taps) in [
        ("Mute Tap", 0),
        ("Unmute Tap", 1),
        ("Duplicate Tap", 2),
        ("Remove Tap", 1),
        ("Select Tap", 1),
        ("Remove Tap", 0),
    ] {
        click(&mut window, label);
        assert!(
            scene(&mut window).count().abs_diff(pool + taps * tap) <= 1,
            "{label}"
        );
    }
}

#[test]
fn a_systems_eye_mutes_all_its_emitters_in_one_undo() {
    let mut window = window("nebula");
    let before = scene(&mut window);
    click_all(&mut window, &["Edit", "Mute Particles"]);
    assert!(
        scene(&mut window).systems[0]
            .emitters
            .iter()
            .all(|emitter| emitter.muted)
    );
    undo(&mut window);
    assert_eq!(scene(&mut window), before);
}

#[test]
fn a_name_that_is_being_typed_goes_to_its_own_block_when_another_is_selected() {
    let mut window = window_with("force = [{ kind = 'drag' }, { kind = 'wind' }]");
    click_all(&mut window, &["Edit", "Select Drag", "Name"]);
    replace_text(&mut window, "Air");
    click(&mut window, "Select Wind");
    let titles: Vec<_> = scene(&mut window).forces.iter().map(Block::title).collect();
    assert_eq!(titles, ["Air", "Wind"]);
}

#[test]
fn vectors_have_axes_colours_a_hex_field_and_paths_a_browse_button() {
    let mut window = window_with("emitter = [{ kind = 'file' }]");
    let emitter = |window: &mut Window| Emitter::of(&scene(window).systems[0].emitters[0]);
    click_all(&mut window, &["Edit", "Select File"]);
    type_number(&mut window, "Position Y", 0, "2");
    assert_eq!(emitter(&mut window).position, 2.0 * DVec3::Y);
    let hex = window
        .get_by_role_and_label(Role::TextInput, "Colour")
        .rect();
    for (typed, color) in [
        ("00FF00", DVec3::Y),
        ("#é0f0", DVec3::Y),
        ("#00f", DVec3::Z),
    ] {
        type_at(&mut window, hex.center(), typed);
        assert_eq!(emitter(&mut window).color, color, "{typed}");
    }

    click(&mut window, "Browse for File");
    replace_text(&mut window, SOME_FILE);
    press(&mut window, Modifiers::NONE, Key::Enter);
    let state = workspace(&mut window);
    let Some(Action::File(FileOperation::ChooseFile { address, entry }, path)) =
        state.actions.pop()
    else {
        panic!("no file was chosen");
    };
    state.set_file(address, entry, &path);
    assert_eq!(Path::new(&emitter(&mut window).path), path);
    undo(&mut window);
    assert_eq!(emitter(&mut window).path, "");

    // The emitter has changed while the dialog was open.
    let state = workspace(&mut window);
    state.document.scene.systems[0].emitters[0].set_kind(EmitterKind::Ball.kind());
    let before = state.document.scene.clone();
    state.set_file(address, entry, &path);
    assert_eq!(state.document.scene, before);
}

#[test]
fn a_path_shows_its_files_name_and_is_edited_whole() {
    const PATH: &str = "a folder with a long name/and another one/logo.svg";
    let mut window = window_with(&format!("emitter = [{{ kind = 'file', path = '{PATH}' }}]"));
    click_all(&mut window, &["Edit", "Select File"]);
    let path = |window: &mut Window| scene(window).systems[0].emitters[0].get(Emitter::PATH);
    let shown = |window: &Window| {
        let field = window.get_by_role_and_label(Role::TextInput, "File");
        field.value().unwrap()
    };
    assert_eq!(shown(&window), "logo.svg");
    let field = window.get_by_role_and_label(Role::TextInput, "File").rect();
    drag(&mut window, &[field.center()]);
    assert_eq!(shown(&window), PATH);
    press(&mut window, Modifiers::NONE, Key::Enter);
    assert_eq!(path(&mut window), PATH);

    let long_name = "the logo of the summer festival, final, version 2.svg";
    type_at(&mut window, field.center(), long_name);
    assert_eq!(path(&mut window), long_name);
    assert!(shown(&window).starts_with("the logo") && shown(&window).ends_with('…'));
}

#[test]
fn pinning_the_first_row_leaves_the_others_in_view() {
    let mut window = window_with("force = [{ kind = 'vortex' }, { kind = 'wind' }]");
    let row_count = |window: &Window| window.query_all_by_label_contains("More for ").count();
    let before = row_count(&window);
    click_all(&mut window, &["More for Lift", "Pin to the Play tab"]);
    assert!(scene(&mut window).to_toml().contains("featured"));
    assert_eq!(row_count(&window), before);
}

#[test]
fn a_click_that_comes_in_one_frame_moves_a_slider() {
    let mut window = window("nebula");
    for label in ["Strength", "Detail"] {
        let pos = slider(&window, label).right_center() - vec2(2.0, 0.0);
        window.hover_at(pos);
        window.step();
        let events = [true, false].map(|pressed| Event::PointerButton {
            pos,
            button: PointerButton::Primary,
            pressed,
            modifiers: Modifiers::NONE,
        });
        window.input_mut().events.extend(events);
        window.run_steps(2);
    }
    assert_eq!(scene(&mut window).forces[0].get(Turbulence::STRENGTH), 20.0);
    assert_eq!(workspace(&mut window).controls.detail.detail.particles, 8.0);
}

#[test]
fn gravity_comes_before_the_chaotic_flows_and_only_the_pointer_orbits() {
    let mut window = window("nebula");
    add(&mut window, &["Force"]);
    let top = |label| {
        window
            .get_by_role_and_label(Role::Button, label)
            .rect()
            .top()
    };
    assert!(top("Gravity") < top("Vortex") && top("Vortex") < top("Aizawa"));
    let kinds = Section::ALL.into_iter().flat_map(Section::kinds);
    for param in kinds.flat_map(|kind| &kind.params) {
        assert!(
            !param.label.to_lowercase().contains("orbit"),
            "{}",
            param.name
        );
    }
}
