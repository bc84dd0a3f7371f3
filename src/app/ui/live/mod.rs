//! Playing a scene live: the Live tab, and what it and the rows ask of the window.

mod cues;
mod devices;
mod follower;
mod row_link;
mod sound;

use std::net::SocketAddr;
use std::path::Path;

use anyhow::Result;
use egui::{RichText, Ui};
pub use follower::{button as follower_button, editor as follower_editor};
pub use row_link::RowLink;

use super::view_state::Tab;
use super::workspace::Workspace;
use super::{meshes, theme, widgets};
use crate::app::document::followers;
use crate::engine::LoadedScene;
use crate::formats;
use crate::inputs::Command;
use crate::inputs::midi::{MidiMessage, MidiStatus};
use crate::inputs::osc::Counts;
use crate::scene::{Animation, MidiControl, Place, SoundSignal};

/// Where the picture is shown alone.
#[derive(Clone, Debug, PartialEq)]
pub enum Output {
    Window,
    /// By name, which outlasts its being unplugged.
    Monitor(String),
}

/// What the next MIDI control that moves is to be bound to.
#[derive(Clone, Debug, PartialEq)]
pub enum Learning {
    Value(Place),
    Cue(String),
    Crossfader,
}

#[derive(Default)]
pub struct LiveStatus {
    /// One for each of [`SoundSignal::ALL`].
    pub levels: [f64; SoundSignal::ALL.len()],
    pub sound_problems: Vec<String>,
    /// The one that was recalled last.
    pub cue: Option<usize>,
    pub crossfader: f64,
    pub midi: MidiStatus,
    pub last_midi: Option<MidiMessage>,
    /// Only while it listens.
    pub osc: Option<(SocketAddr, Counts)>,
    pub osc_problem: Option<String>,
}

#[derive(Default)]
pub struct Live {
    // What the user asks for, and the window reads.
    pub commands: Vec<Command>,
    pub learning: Option<Learning>,
    pub osc_address: Option<SocketAddr>,
    pub output: Option<Output>,
    /// Whether each row has its OSC address under it.
    pub shows_addresses: bool,

    // What the window writes.
    pub status: LiveStatus,

    /// The text of the field for OSC's address, once the user has changed it.
    typed_osc_address: Option<String>,
}

impl Live {
    /// Starts to learn, or stops if it is learning that already.
    fn toggle_learning(&mut self, target: Learning) {
        self.learning = (self.learning.as_ref() != Some(&target)).then_some(target);
    }
}

pub fn show_tab(ui: &mut Ui, workspace: &mut Workspace, link: &RowLink) {
    widgets::scrolled(ui, "live", |ui| {
        ui.push_id("sound", |ui| sound::show(ui, workspace, link));
        ui.push_id("cues", |ui| cues::show(ui, workspace));
        devices::output(ui, workspace);
        devices::midi(ui, &workspace.live.status);
        devices::osc(ui, workspace);
    });
}

/// A message that was worded for the console.
fn sentence(text: &str) -> String {
    let mut letters = text.chars();
    let first = letters.next().unwrap_or_default().to_uppercase();
    let stop = if text.ends_with('?') { "" } else { "." };
    format!("{first}{}{stop}", letters.as_str())
}

fn problem(ui: &mut Ui, text: &str) {
    ui.label(theme::small(sentence(text)).color(theme::ERROR));
}

/// For the messages over the picture.
pub fn learning_hint(ui: &mut Ui, live: &mut Live) {
    let text = match &live.learning {
        Some(Learning::Value(place)) => format!("Move the knob that is to play `{}`.", place.name),
        Some(Learning::Cue(name)) => format!("Hit the pad that is to recall “{name}”."),
        Some(Learning::Crossfader) => "Move the fader that is to be the crossfader.".into(),
        None => return,
    };
    theme::pill().show(ui, |ui| {
        ui.horizontal_wrapped(|ui| {
            ui.label(RichText::new(text).color(theme::LIVE));
            if ui.button("Cancel").clicked() {
                live.learning = None;
            }
        })
    });
}

impl Workspace {
    pub fn shows_live_tab(&self) -> bool {
        self.selection.tab == Tab::Live
    }

    /// Binds a control to what is being learnt. That is an edit, and so one undo step.
    pub fn learn(&mut self, control: MidiControl) {
        let scene = &mut self.document.scene;
        match self.live.learning.take() {
            Some(Learning::Value(place)) => {
                let Some(entry) = scene.entry_to_edit(&place) else {
                    return;
                };
                entry.animation = Some(Animation::Input(followers::follower_of_control(
                    entry, control,
                )));
            }
            Some(Learning::Cue(name)) => {
                for cue in &mut scene.cues {
                    // A pad recalls one cue.
                    cue.midi.take_if(|bound| bound.matches(control));
                    if cue.name == name {
                        cue.midi = Some(control);
                    }
                }
            }
            Some(Learning::Crossfader) => scene.crossfader.midi = Some(control),
            None => return,
        }
        self.document.commit();
        self.notices.info(&format!("Bound to {control}"));
    }

    /// Starts the scene again, with a song to react to.
    pub fn set_track(&mut self, file: &Path) -> Result<()> {
        formats::sound::check(file)?;
        let warms_up = !self.document.has_loaded_particles();
        let scene = &mut self.document.scene;
        let was_following = followers::follows_sound(scene);
        followers::set_track(scene, warms_up, meshes::scene_path(file));
        self.document.commit();
        self.document.restart();
        self.controls.paused = false;
        let name = file.file_name().unwrap_or_default().display();
        self.notices.info(&if was_following {
            format!("Playing {name}")
        } else {
            format!("Playing {name}. The Live tab lists the values that now follow it.")
        });
        Ok(())
    }

    /// For a preset or a tour's next scene, which the music goes on through.
    pub fn open_with_present_sound(&mut self, mut loaded: LoadedScene) {
        let scene = &self.document.scene;
        let timing = self.playback.drive.timing_in(scene);
        let time = self.playback.time;
        let has_ended = timing.is_some_and(|(_, timing)| time >= timing.end());
        if !has_ended {
            let position = timing.and_then(|(_, timing)| timing.position(time));
            followers::pass_sound_on(scene, position.unwrap_or(0.0), &mut loaded);
        }
        self.open_and_play(loaded);
    }

    /// On another monitor, or in a window if there is none.
    pub(super) fn toggle_output(&mut self) {
        let mut monitors = self.display.monitors.iter().enumerate();
        let other = monitors.find(|(index, _)| *index != self.display.own_monitor);
        let usual = other.map_or(Output::Window, |(_, name)| Output::Monitor(name.clone()));
        self.live.output = self.live.output.is_none().then_some(usual);
    }
}
