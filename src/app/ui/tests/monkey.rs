//! Random input. `MONKEY_INPUTS=50000` is the long form, and `MONKEY_SEED` varies it.

mod show;

use std::collections::BTreeSet;

use super::*;
use crate::testing::{self, Dice};

const TEXTS: [&str; 10] = [
    "0", "-1", "1e30", "1e-30", "nan", "0,5", "3k", "\"'\\", "é", "",
];

const SEVERAL_SYSTEMS: &str = "
[[system]]
name = 'Rockets'
look = { size_over_life = [[0, 1], [1, 2]], color_over_life = [[0.5, '#ff0000']] }
[[system]]
name = 'Sparks'
emitter = [{ mode = 'death', source = 'Rockets', stop = 4 }]
[[force]]
kind = 'drag'
systems = ['Sparks']
[[collider]]
kind = 'sphere'
density = 500
";

fn input_count() -> usize {
    testing::setting("MONKEY_INPUTS", 400)
}

fn assert_reads_back(window: &mut Window) {
    workspace(window).actions.clear();
    let scene = scene(window);
    let text = scene.to_toml();
    assert_eq!(Scene::parse(&text, "saved").unwrap(), scene, "{text}");
}

#[test]
fn no_input_breaks_the_panel_or_makes_a_scene_that_cannot_be_read_back() {
    use Key::*;
    let keys = [
        Z, Z, Y, S, P, G, H, O, F, R, Tab, Space, Enter, Escape, Escape, Escape, Delete,
        ArrowRight, ArrowUp, F1,
    ];
    let mut window = window("nebula");
    let mut dice = Dice::new(3);
    let mut pick = |count: usize| dice.pick(count);
    for _ in 0..input_count() {
        let reach = [360, 360, 360, 1280][pick(4)];
        let from = pos2(pick(reach) as f32, pick(720) as f32);
        let to = pos2(pick(reach) as f32, pick(720) as f32);
        match pick(20) {
            0 if pick(3) == 0 => {
                window.set_size(vec2(1.0 + pick(900) as f32, 1.0 + pick(700) as f32));
            }
            0 => {
                window.set_size(vec2(1280.0, 720.0));
            }
            1..=4 => press(
                &mut window,
                [Modifiers::NONE, Modifiers::COMMAND][pick(2)],
                keys[pick(keys.len())],
            ),
            5 if window.ctx.text_edit_focused() => {
                replace_text(&mut window, TEXTS[pick(TEXTS.len())])
            }
            6..=9 => drag(&mut window, &[from, from.lerp(to, 0.5), to]),
            10 => drag(&mut window, &[pos2(from.x, 80.0)]),
            _ => drag(&mut window, &[from]),
        }
        assert_reads_back(&mut window);
    }
}

/// The controls of the Edit tab, by the start of their labels. Clicks at random places would seldom hit them.
const CONTROLS: [&str; 22] = [
    "Select ",
    "Name",
    "Add",
    "Duplicate ",
    "Remove ",
    "Mute ",
    "Set a keyframe of ",
    "Body density",
    "Start",
    "Stop",
    "Acts on",
    "Source",
    "Mode",
    "Add a curve",
    "Add a key",
    "Key",
    "Age",
    "Amount",
    "Remove key",
    "Exposure",
    "More for Exposure",
    "Count",
];

/// The place of each enabled control whose label starts so.
fn places_of(window: &Window, prefix: &str) -> Vec<Pos2> {
    let mut places = Vec::new();
    for node in window.query_all_by_label_contains(prefix) {
        let data = node.accesskit_node();
        let label = data.label().unwrap_or_default();
        if label.starts_with(prefix) && data.role() != Role::Label && !data.is_disabled() {
            places.push(node.rect().center());
        }
    }
    places
}

#[test]
fn no_use_of_the_edit_tab_makes_a_scene_that_cannot_be_read_back() {
    let mut window = window_with(SEVERAL_SYSTEMS);
    let mut dice = Dice::new(5);
    let mut pick = |count: usize| dice.pick(count);
    let mut unused = BTreeSet::from(CONTROLS);
    for input in 0..input_count() / 2 {
        if input % 4 == 0 {
            let items = crate::app::ui::outline::items(&scene(&mut window));
            let selection = &mut workspace(&mut window).selection;
            selection.shows_advanced = true;
            selection.shows_look = pick(2) == 0;
            let item = items.get(input / 4 % (items.len() + 1));
            select(&mut window, *item.unwrap_or(&Item::Page(Page::Picture)));
        }
        let mut shown = Vec::from(CONTROLS.map(|control| (control, places_of(&window, control))));
        shown.retain(|(_, places)| !places.is_empty());
        if shown.iter().any(|(control, _)| unused.contains(control)) && pick(4) > 0 {
            shown.retain(|(control, _)| unused.contains(control));
        }
        if shown.is_empty() || pick(10) == 0 {
            undo(&mut window);
            continue;
        }
        let (control, places) = &shown[pick(shown.len())];
        unused.remove(control);
        let at = places[pick(places.len())];
        let offset = vec2(pick(400) as f32 - 200.0, pick(100) as f32 - 50.0);
        if *control == "Key" || pick(8) == 0 {
            drag(&mut window, &[at, at + 0.5 * offset, at + offset]);
        } else {
            drag(&mut window, &[at]);
        }
        if window.ctx.text_edit_focused() {
            replace_text(&mut window, TEXTS[pick(TEXTS.len())]);
            press(&mut window, Modifiers::NONE, Key::Enter);
        } else if egui::Popup::is_any_open(&window.ctx) {
            drag(&mut window, &[at + vec2(0.0, 25.0 + pick(120) as f32)]);
            press(&mut window, Modifiers::NONE, Key::Escape);
        }
        assert_reads_back(&mut window);
    }
    assert!(unused.is_empty(), "never reached {unused:?}");
}
