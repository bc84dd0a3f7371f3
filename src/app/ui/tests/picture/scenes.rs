//! The gallery, and the keys that switch scenes.

use std::time::Duration;

use super::*;
use crate::app::ui::timeline::TimeAction;
use crate::app::ui::{Action, FileOperation};
use crate::scene::presets::Category;

/// As a keyboard sends them: the key, and then its text.
fn typed(text: &str) -> Vec<Event> {
    let events = text.chars().flat_map(|letter| {
        let key = |pressed| Event::Key {
            key: Key::from_name(&letter.to_string()).unwrap(),
            physical_key: None,
            pressed,
            repeat: false,
            modifiers: Modifiers::NONE,
        };
        [key(true), Event::Text(letter.into()), key(false)]
    });
    events.collect()
}

fn name(window: &mut Window) -> String {
    workspace(window).document.name().into()
}

fn has_tile(window: &Window, title: &str) -> bool {
    window
        .query_by_role_and_label(Role::Button, title)
        .is_some()
}

#[test]
fn a_category_shows_its_presets_and_none_is_empty() {
    let mut window = window("nebula");
    in_one_frame(&mut window, typed("g"));
    click(&mut window, "Water");
    assert!(has_tile(&window, "Dam break") && !has_tile(&window, "Aurora"));
    for category in Category::ALL {
        let presets = presets::gallery().into_iter();
        assert!(
            presets
                .filter(|name| Category::of(name) == category)
                .count()
                >= 3
        );
    }
}

#[test]
fn typing_searches_at_once_and_enter_opens_the_best_match() {
    let mut window = window("nebula");
    // Outside the gallery, these letters are commands.
    in_one_frame(&mut window, typed("gsto"));
    assert!(workspace(&mut window).actions.is_empty());
    assert!(!workspace(&mut window).document.is_unsaved());
    in_one_frame(&mut window, typed("1"));
    window.get_by_label("No scene matches “sto1”.");
    press(&mut window, Modifiers::NONE, Key::Enter);
    assert!(workspace(&mut window).gallery.is_open());
    press(&mut window, Modifiers::NONE, Key::Escape);

    for (query, preset) in [
        ("galaxy", "galaxy"),
        ("sand", "sand-pile"),
        ("moon balls", "crater"),
    ] {
        in_one_frame(&mut window, typed("g"));
        in_one_frame(&mut window, typed(query));
        assert!(!has_tile(&window, "Aurora"));
        press(&mut window, Modifiers::NONE, Key::Enter);
        assert_eq!(name(&mut window), preset);
        assert!(!workspace(&mut window).gallery.is_open());
    }
}

#[test]
fn own_scenes_are_the_recent_files_and_those_beside_them() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    for (name, text) in [
        ("mine.toml", "title = 'My storm'\ndescription = 'Hail'"),
        ("broken.toml", "seed = nine"),
        ("Cargo.toml", "[package]"),
        ("untitled-neighbour.toml", "seed = 2"),
    ] {
        std::fs::write(path(name), text).unwrap();
    }
    let red = image::RgbImage::from_pixel(4, 4, image::Rgb([255, 0, 0]));
    red.save(path("mine-1767225600000.png")).unwrap();
    let mut window = window("nebula");
    workspace(&mut window).settings.recent =
        ["mine.toml", "gone.toml", "broken.toml"].map(path).into();
    in_one_frame(&mut window, typed("g"));
    click(&mut window, "Your scenes");
    // They are read on another thread, and this one is the last.
    let has_come = (0..3000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        window.step();
        has_tile(&window, "untitled-neighbour")
    });
    assert!(has_come);
    for title in [
        "My storm",
        "gone.toml: File not found",
        "broken.toml: Cannot be read",
    ] {
        assert!(has_tile(&window, title), "{title}");
    }
    assert!(window.query_by_label_contains("Cargo").is_none());

    in_one_frame(&mut window, typed("hail"));
    press(&mut window, Modifiers::NONE, Key::Enter);
    let opened = Action::File(FileOperation::Open, path("mine.toml"));
    assert_eq!(workspace(&mut window).actions, [opened]);
}

#[test]
fn the_gallery_fits_small_windows() {
    let mut window = window("nebula");
    in_one_frame(&mut window, typed("g"));
    for size in [vec2(1280.0, 720.0), vec2(800.0, 500.0), vec2(400.0, 300.0)] {
        window.set_size(size);
        window.run_steps(4);
        let shown = window
            .ctx
            .memory(|memory| memory.area_rect("gallery"))
            .unwrap();
        assert!(
            window.ctx.content_rect().contains_rect(shown),
            "{shown} in {size}"
        );
    }
}

#[test]
fn arrows_and_digits_keep_a_scene_that_is_being_edited_except_in_the_gallery() {
    let start_editing = |window: &mut Window| select(window, Section::Force);
    let change = |window: &mut Window| press(window, Modifiers::NONE, Key::S);
    let preparations: [fn(&mut Window); 2] = [start_editing, change];
    for (prepare, reason) in preparations.into_iter().zip(["editing", "unsaved"]) {
        let mut window = window("nebula");
        prepare(&mut window);
        let playback = &mut workspace(&mut window).playback;
        playback.time = 5.0;
        playback.history.played = 0.0..10.0;
        for key in [Key::ArrowLeft, Key::ArrowRight, Key::Num8] {
            press(&mut window, Modifiers::NONE, key);
            assert_eq!(name(&mut window), "nebula");
        }
        let jumps = workspace(&mut window)
            .actions
            .iter()
            .filter_map(|action| match action {
                Action::Time(TimeAction::Jump { time, .. }) => Some(*time),
                _ => None,
            });
        assert_eq!(Vec::from_iter(jumps), [4.0, 5.0]);
        let notice = window
            .get_by_label_contains("Digits open no preset")
            .value();
        assert!(notice.unwrap().contains(reason));

        in_one_frame(&mut window, typed("g"));
        press(&mut window, Modifiers::NONE, Key::ArrowRight);
        assert_eq!(name(&mut window), presets::gallery()[1]);
        in_one_frame(&mut window, typed("8"));
        assert_eq!(name(&mut window), presets::gallery()[7]);
        assert!(!workspace(&mut window).gallery.is_open());
    }
}
