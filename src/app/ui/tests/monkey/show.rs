//! A monkey that builds a scene from the Add menu, and plays it from the Live tab meanwhile.

use std::collections::BTreeSet;

use super::*;
use crate::app::ui::Action;
use crate::app::ui::outline::items;
use crate::app::ui::timeline::TimeAction;
use crate::app::ui::view_state::Tab;
use crate::inputs::{Command, Drive, Performer};
use crate::scene::Section;
use crate::scene::params::ColliderKind;

const FRAME_SECONDS: f64 = 0.1;
/// How many more inputs it may take to have seen every effect.
const MAX_EXTRA_INPUTS: usize = 500;
const EFFECTS: [&str; 13] = [
    "more systems",
    "fewer systems",
    "more bodies",
    "fewer bodies",
    "more meshes",
    "fewer meshes",
    "more cues",
    "fewer cues",
    "a recall",
    "a crossfade",
    "a jump",
    "an open output",
    "a closed output",
];

struct Monkey {
    window: Window,
    dice: Dice,
    performer: Performer,
    seen: BTreeSet<String>,
}

fn census(scene: &Scene) -> [(&'static str, usize); 4] {
    let kinds = scene.colliders.iter().map(ColliderKind::of);
    let meshes = kinds.filter(|kind| *kind == ColliderKind::Mesh);
    [
        ("systems", scene.systems.len()),
        ("bodies", scene.bodies().count()),
        ("meshes", meshes.count()),
        ("cues", scene.cues.len()),
    ]
}

impl Monkey {
    /// Clicks one of the controls whose label starts so. Returns whether there was any.
    fn click_any(&mut self, prefix: &str) -> bool {
        let places = places_of(&self.window, prefix);
        if !places.is_empty() {
            drag(&mut self.window, &[*self.dice.choose(&places)]);
        }
        !places.is_empty()
    }

    fn press(&mut self, keys: &[Key]) {
        press(&mut self.window, Modifiers::NONE, *self.dice.choose(keys));
    }

    fn open_tab(&mut self, tab: Tab) {
        workspace(&mut self.window).selection.tab = tab;
        self.window.run_steps(2);
    }

    fn add_something(&mut self) {
        let model = self.dice.choose(Section::Model.kinds()).label();
        let paths: [&[&str]; 3] = [&["System", &model], &["Floating ball"], &["Mesh obstacle"]];
        self.open_tab(Tab::Edit);
        add(&mut self.window, paths[self.dice.pick(paths.len())]);
    }

    fn remove_something(&mut self) {
        let mut items = items(&scene(&mut self.window));
        items.retain(|item| !matches!(item, Item::Block(at) if at.section == Section::Force));
        if !items.is_empty() {
            select(&mut self.window, *self.dice.choose(&items));
            self.press(&[Key::Delete]);
        }
    }

    fn edit_the_cues(&mut self) {
        self.open_tab(Tab::Live);
        if self.dice.pick(3) > 0 {
            self.click_any("New cue");
        } else if self.click_any("More for Cue") {
            self.window.run_steps(2);
            let choice = *self.dice.choose(&["Remove", "Remove", "Move ", "Hold the"]);
            self.click_any(choice);
        }
    }

    fn edit(&mut self) {
        match self.dice.pick(8) {
            0 | 1 => self.add_something(),
            2 | 3 => self.remove_something(),
            4 | 5 => self.edit_the_cues(),
            // So that the cues differ from the scene.
            6 => self.press(&[Key::S]),
            _ => undo(&mut self.window),
        }
    }

    fn play(&mut self) {
        self.open_tab(Tab::Live);
        match self.dice.pick(7) {
            0 => self.press(&[Key::PageDown, Key::PageUp]),
            1 => drop(self.click_any("Cue ")),
            2 | 3 => {
                if let Some(at) = places_of(&self.window, "Crossfader").pop() {
                    let offset = vec2(self.dice.pick(400) as f32 - 200.0, 0.0);
                    drag(&mut self.window, &[at, at + offset]);
                }
            }
            4 => self.press(&[Key::Home, Key::End, Key::Backspace, Key::Comma]),
            5 => self.press(&[Key::F2]),
            _ => drop(self.click_any("Back to the scene")),
        }
    }

    /// Does with the panel's commands what the window would, so that its rows show held values.
    fn follow_commands(&mut self) {
        let workspace = workspace(&mut self.window);
        let scene = &workspace.document.scene;
        for command in workspace.live.commands.drain(..) {
            let effect = match command {
                Command::Recall(_) => Some("a recall"),
                Command::Crossfade(_) => Some("a crossfade"),
                _ => None,
            };
            if self.performer.command(scene, command, 0.0).is_ok() {
                self.seen.extend(effect.map(String::from));
            }
        }
        self.performer.advance(scene, None, FRAME_SECONDS, 0.0);
        workspace.playback.drive = Drive::of_values(self.performer.values().into());
        workspace.live.status.cue = self.performer.cue_in(scene);
        workspace.live.status.crossfader = self.performer.crossfader();
        let is_jump = |action: &Action| matches!(action, Action::Time(TimeAction::Jump { .. }));
        if workspace.actions.iter().any(is_jump) {
            self.seen.insert("a jump".into());
        }
    }

    fn give_an_input(&mut self) {
        let before = scene(&mut self.window);
        let had_output = workspace(&mut self.window).live.output.is_some();
        if self.dice.pick(2) == 0 {
            self.edit();
        } else {
            self.play();
            assert_eq!(scene(&mut self.window), before, "playing edits nothing");
        }
        // A menu stays open after a click on an item that is disabled.
        egui::Popup::close_all(&self.window.ctx);
        self.follow_commands();
        assert_reads_back(&mut self.window);

        let after = census(&scene(&mut self.window));
        for ((name, before), (_, after)) in census(&before).into_iter().zip(after) {
            if after != before {
                let change = if after > before { "more" } else { "fewer" };
                self.seen.insert(format!("{change} {name}"));
            }
        }
        match (
            had_output,
            workspace(&mut self.window).live.output.is_some(),
        ) {
            (false, true) => self.seen.insert("an open output".into()),
            (true, false) => self.seen.insert("a closed output".into()),
            _ => false,
        };
    }

    fn missing_effects(&self) -> Vec<&'static str> {
        let is_missing = |effect: &&str| !self.seen.contains(*effect);
        EFFECTS.into_iter().filter(is_missing).collect()
    }
}

#[test]
fn no_mix_of_building_and_playing_breaks_the_panel_or_writes_a_played_value_into_the_scene() {
    let mut monkey = Monkey {
        window: window_with(SEVERAL_SYSTEMS),
        dice: Dice::new(7),
        performer: Performer::default(),
        seen: BTreeSet::new(),
    };
    let inputs = input_count() / 10;
    for input in 0..inputs + MAX_EXTRA_INPUTS {
        if input >= inputs && monkey.missing_effects().is_empty() {
            return;
        }
        monkey.give_an_input();
    }
    panic!("never saw {:?}", monkey.missing_effects());
}
