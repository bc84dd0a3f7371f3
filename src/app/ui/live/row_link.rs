//! What a row has to do with a performance: its OSC address, MIDI learn, and its place in the cues.

use std::cell::Cell;

use egui::{Label, RichText, Ui};

use super::{Learning, Live};
use crate::app::document::followers;
use crate::app::ui::theme;
use crate::inputs::Command;
use crate::scene::{Animation, Entry, KeySpelling, Place, Scene, Signal, SoundSignal, names};

enum Request {
    Release(Place),
    Learn(Place),
}

/// A row is handed only its entry. This has the rest, for one pass of the panel.
pub struct RowLink {
    spelling: KeySpelling,
    cues: Vec<String>,
    shows_addresses: bool,
    pub has_sound: bool,
    request: Cell<Option<Request>>,
}

impl RowLink {
    pub fn new(scene: &Scene, live: &Live) -> Self {
        Self {
            spelling: KeySpelling::of(scene),
            cues: scene.cues.iter().map(|cue| cue.name.clone()).collect(),
            shows_addresses: live.shows_addresses,
            has_sound: followers::has_sound(scene),
            request: Cell::new(None),
        }
    }

    /// Carries out what a row has asked for.
    pub fn finish(self, live: &mut Live) {
        match self.request.into_inner() {
            Some(Request::Release(place)) => live.commands.push(Command::Release(place)),
            Some(Request::Learn(place)) => live.toggle_learning(Learning::Value(place)),
            None => {}
        }
    }

    pub fn osc_address(&self, entry: &Entry) -> Option<String> {
        let key = self.spelling.key(&entry.live_place()?);
        Some(format!("/{}", key.replace('.', "/")))
    }

    /// The user has set a value that was held, and so has it back.
    pub fn release(&self, entry: &Entry) {
        self.request.set(entry.live_place().map(Request::Release));
    }

    pub fn address_line(&self, ui: &mut Ui, entry: &Entry) {
        if self.shows_addresses
            && let Some(address) = self.osc_address(entry)
        {
            ui.add_space(-ui.spacing().item_spacing.y - 2.0);
            let text = RichText::new(address).monospace().size(10.0);
            ui.add(Label::new(text.color(theme::LIVE.gamma_multiply(0.75))).truncate());
        }
    }

    pub fn menu(&self, ui: &mut Ui, entry: &mut Entry, time: f64) {
        let Some(place) = entry.live_place() else {
            return;
        };
        ui.separator();
        if entry.param.can_animate() {
            ui.menu_button("Follow the sound", |ui| sound_menu(ui, entry, time));
            if ui.button("Learn a MIDI control").clicked() {
                self.request.set(Some(Request::Learn(place)));
            }
        }
        if !self.cues.is_empty() {
            ui.menu_button("Hold this value in a cue", |ui| self.cue_menu(ui, entry));
        }
        let address = self.osc_address(entry).unwrap_or_default();
        if ui
            .button(format!("Copy {address}"))
            .on_hover_text("Its OSC address")
            .clicked()
        {
            ui.ctx().copy_text(address);
        }
    }

    /// A cue that holds another value takes this one, and one that holds this value lets it go.
    fn cue_menu(&self, ui: &mut Ui, entry: &mut Entry) {
        let value = entry.steady_value().vector();
        for cue in &self.cues {
            let mut is_held = entry.cue_value(cue) == Some(value);
            if ui.checkbox(&mut is_held, cue).changed() {
                entry.set_cue_value(cue, is_held.then_some(value));
            }
        }
    }
}

fn sound_menu(ui: &mut Ui, entry: &mut Entry, time: f64) {
    for signal in SoundSignal::ALL {
        let signal_of_entry = entry.follower().map(|follower| follower.envelope.signal);
        let is_chosen = signal_of_entry == Some(Signal::Sound(signal));
        if ui.radio(is_chosen, names::label(signal.name())).clicked() && !is_chosen {
            if entry.is_keyed() {
                entry.value = entry.value_at(time).into_owned();
            }
            let follower = followers::follower_of(entry, Signal::Sound(signal));
            entry.animation = Some(Animation::Input(follower));
        }
    }
}
