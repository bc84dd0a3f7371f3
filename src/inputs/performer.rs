//! Turns one frame's commands, MIDI messages and sound into the values and signals that drive a scene.

use std::sync::Arc;

use super::drive::{HeldValue, LiveSignals};
use super::holds::Holds;
use super::midi::MidiMessage;
use super::sound::SoundLevels;
use crate::scene::names::{normalise, suggest};
use crate::scene::params::{Audio, AudioSource};
use crate::scene::{Cue, Envelope, MidiControl, MidiKind, Place, Ramp, Scene, Signal, Value};

/// In simulated seconds. A longer gap between two frames was a jump.
const MAX_RAMP_SECONDS: f64 = 0.1;

#[derive(Clone, Debug, PartialEq)]
pub enum CueChoice {
    /// From 0.
    Number(usize),
    /// A cue's name, or else its number.
    Name(String),
    Next,
    Previous,
}

/// What the panel, a key, a pad or OSC asks for.
#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    /// Of a number, or of a vector.
    Set(Place, Value),
    SetAxis {
        place: Place,
        axis: usize,
        number: f64,
    },
    Recall(CueChoice),
    Crossfade(f64),
    /// Gives a value back to the scene.
    Release(Place),
    ReleaseAll,
}

/// The last that a MIDI control sent.
struct Position {
    message: MidiMessage,
    /// The highest since the last frame, so that a pad which is hit between two frames is seen.
    peak: f64,
}

/// Finds a cue again after it has been moved or renamed.
struct CueMark {
    name: String,
    index: usize,
    cue_count: usize,
}

impl CueMark {
    fn of(scene: &Scene, index: usize) -> Self {
        Self {
            name: scene.cues[index].name.clone(),
            index,
            cue_count: scene.cues.len(),
        }
    }

    fn find(&self, scene: &Scene) -> Option<usize> {
        let renamed = (scene.cues.len() == self.cue_count).then_some(self.index);
        scene.cue_named(&self.name).or(renamed)
    }
}

#[derive(Default)]
pub struct Performer {
    holds: Holds,
    /// The cue that was recalled last, or the nearer end of the crossfader.
    cue: Option<CueMark>,
    crossfader: f64,
    /// The newest last.
    controls: Vec<Position>,
    signals: Arc<LiveSignals>,
    /// The simulated time of the last frame.
    last_time: f64,
    /// Whether somebody has played since that was last asked.
    has_acted: bool,
}

/// Every envelope that the scene's values follow.
fn envelopes(scene: &Scene) -> impl Iterator<Item = Envelope> {
    let entries = scene.blocks().flat_map(|(_, block)| &block.entries);
    entries.filter_map(|entry| Some(entry.follower()?.envelope))
}

fn followed_controls(scene: &Scene) -> impl Iterator<Item = MidiControl> {
    envelopes(scene).filter_map(|envelope| match envelope.signal {
        Signal::Midi(control) => Some(control),
        Signal::Sound(_) => None,
    })
}

impl Performer {
    pub fn wants_midi(scene: &Scene) -> bool {
        followed_controls(scene).next().is_some()
            || scene.crossfader.midi.is_some()
            || scene.cues.iter().any(|cue| cue.midi.is_some())
    }

    /// For another scene. The knobs stay where they are.
    pub fn forget_scene(&mut self) {
        *self = Self {
            controls: std::mem::take(&mut self.controls),
            ..Self::default()
        };
    }

    pub fn values(&self) -> Vec<HeldValue> {
        self.holds.values().cloned().collect()
    }

    pub fn signals(&self) -> &Arc<LiveSignals> {
        &self.signals
    }

    /// A show begins in its first cue if that changes nothing, so that the clicker's first press does.
    pub fn cue_in(&self, scene: &Scene) -> Option<usize> {
        match &self.cue {
            Some(mark) => mark.find(scene),
            None => scene.looks_like_cue(scene.cues.first()?).then_some(0),
        }
    }

    pub fn crossfader(&self) -> f64 {
        self.crossfader
    }

    /// Whether a value is still on its way, and so needs frames even while the scene is paused.
    pub fn is_moving(&self) -> bool {
        let is_on_its_way = |(envelope, ramp): &(Envelope, Ramp)| match envelope.signal {
            Signal::Midi(control) => self.position_of(control) != Some(ramp.to),
            Signal::Sound(_) => false,
        };
        self.holds.is_blending() || self.signals.levels.iter().any(is_on_its_way)
    }

    /// Whether a command or a bound control has come since the last call.
    pub fn take_has_acted(&mut self) -> bool {
        std::mem::take(&mut self.has_acted)
    }

    /// Returns a command that it cannot carry out. [`Self::explain`] says why.
    pub fn command(&mut self, scene: &Scene, command: Command, time: f64) -> Result<(), Command> {
        match &command {
            Command::Set(place, value) => match scene.live_entry(place) {
                Ok(entry) if is_vector(value) == is_vector(&entry.value) => {
                    self.holds.hold(place.clone(), entry, value.vector());
                }
                _ => return Err(command),
            },
            Command::SetAxis {
                place,
                axis,
                number,
            } => match scene.live_entry(place) {
                Ok(entry) if is_vector(&entry.value) => {
                    let mut vector = self.holds.present(place, entry, time);
                    vector[*axis] = *number;
                    self.holds.hold(place.clone(), entry, vector);
                }
                _ => return Err(command),
            },
            Command::Recall(choice) => match self.choose(scene, choice) {
                Some(cue) => self.recall(scene, cue, time),
                None => return Err(command),
            },
            Command::Crossfade(position) => match scene.crossfader_ends() {
                Some(ends) => {
                    self.crossfader = position.clamp(0.0, 1.0);
                    let nearer = ends[usize::from(self.crossfader > 0.5)];
                    self.cue = Some(CueMark::of(scene, nearer));
                    self.holds.crossfade(scene, ends, self.crossfader, time);
                }
                None => return Err(command),
            },
            Command::Release(place) => self.holds.release(place),
            Command::ReleaseAll => {
                self.cue = None;
                self.holds.release_all(Cue::DEFAULT_BLEND);
            }
        }
        self.has_acted = true;
        Ok(())
    }

    /// Finishes a sentence that starts with the command's address.
    pub fn explain(scene: &Scene, refused: &Command) -> String {
        match refused {
            Command::Set(place, _) | Command::SetAxis { place, .. } => {
                match scene.live_entry(place) {
                    Ok(entry) if is_vector(&entry.value) => "needs three numbers".into(),
                    Ok(_) => "is one number".into(),
                    Err(problem) => problem.describe(scene, place),
                }
            }
            Command::Crossfade(_) => "needs a scene with two cues".into(),
            _ if scene.cues.is_empty() => "needs a scene with cues".into(),
            Command::Recall(CueChoice::Name(name)) if name.parse::<usize>().is_err() => {
                let names = scene.cues.iter().map(|cue| cue.name.as_str());
                format!(
                    "asks for “{name}”, which is no cue; {}",
                    suggest(name, names)
                )
            }
            _ => format!(
                "asks for a cue that is not there; they are numbered from 0 to {}",
                scene.cues.len() - 1
            ),
        }
    }

    /// The list of cues stops at both its ends.
    fn choose(&self, scene: &Scene, choice: &CueChoice) -> Option<usize> {
        let last = scene.cues.len().checked_sub(1)?;
        let present = self.cue_in(scene);
        let cue = match choice {
            CueChoice::Number(number) => *number,
            CueChoice::Name(name) => find_cue(scene, name)?,
            CueChoice::Next => present.map_or(0, |cue| last.min(cue + 1)),
            CueChoice::Previous => present.map_or(0, |cue| cue.saturating_sub(1)),
        };
        (cue <= last).then_some(cue)
    }

    fn recall(&mut self, scene: &Scene, cue: usize, time: f64) {
        self.cue = Some(CueMark::of(scene, cue));
        self.holds.recall(scene, cue, time);
    }

    /// Notes a control's position, and presses the pad or moves the crossfader that it is bound to.
    pub fn midi(&mut self, scene: &Scene, message: MidiMessage, time: f64) {
        let is_bound =
            |bound: Option<MidiControl>| bound.is_some_and(|b| b.matches(message.control));
        let was_down = self.position_of(message.control) > Some(0.0);
        self.note_position(message);
        // A knob or a button presses once, as it leaves 0.
        let is_controller = matches!(message.control.kind, MidiKind::Controller(_));
        if message.value > 0.0
            && !(is_controller && was_down)
            && let Some(cue) = scene.cues.iter().position(|cue| is_bound(cue.midi))
        {
            self.recall(scene, cue, time);
            self.has_acted = true;
        }
        if is_bound(scene.crossfader.midi) {
            // Without two cues it has nothing to do.
            let _ = self.command(scene, Command::Crossfade(message.value), time);
        }
        self.has_acted |= followed_controls(scene).any(|control| is_bound(Some(control)));
    }

    pub fn note_position(&mut self, message: MidiMessage) {
        let is_program = |control: MidiControl| matches!(control.kind, MidiKind::Program(_));
        let mut peak = message.value;
        self.controls.retain_mut(|position| {
            let other = position.message.control;
            if is_program(message.control) && is_program(other) {
                // Only one program is chosen at a time.
                position.message.value = 0.0;
            }
            if other == message.control {
                peak = peak.max(position.peak);
            }
            other != message.control
        });
        self.controls.push(Position { message, peak });
    }

    fn newest(&self, control: MidiControl) -> Option<&Position> {
        let mut positions = self.controls.iter();
        positions.rfind(|position| control.matches(position.message.control))
    }

    fn position_of(&self, control: MidiControl) -> Option<f64> {
        Some(self.newest(control)?.message.value)
    }

    /// Moves blends and envelopes on by `seconds` of wall time. `time` is the simulated time of the next
    /// step, and `heard` is the live sound since the last frame, unless the scene is paused.
    pub fn advance(&mut self, scene: &Scene, heard: Option<&SoundLevels>, seconds: f64, time: f64) {
        self.holds.advance(scene, seconds, time);
        // The coming steps are taken to cover as much time as the last frame's did.
        let span =
            (time - std::mem::replace(&mut self.last_time, time)).clamp(0.0, MAX_RAMP_SECONDS);
        let is_listening = scene.audio.get(Audio::SOURCE) != AudioSource::Track;
        let mut signals = LiveSignals::default();
        for envelope in envelopes(scene) {
            let mut earlier = self.signals.levels.iter();
            let earlier = earlier.find(|(other, _)| *other == envelope);
            let earlier = earlier.map(|(_, ramp)| ramp.to);
            let goal = match envelope.signal {
                Signal::Sound(_) if !is_listening => None,
                Signal::Sound(signal) => heard.map(|heard| heard.level(signal)).or(earlier),
                Signal::Midi(control) => self.newest(control).map(Position::level),
            };
            let is_listed = signals.levels.iter().any(|(other, _)| *other == envelope);
            if let Some(goal) = goal.filter(|_| !is_listed) {
                let from = earlier.unwrap_or(goal);
                let to = envelope.advance(from, goal, seconds);
                signals
                    .levels
                    .push((envelope, Ramp::new(from, to, time, span)));
            }
        }
        let is_beat_waiting = self.signals.beat == Some(time);
        let has_beat = is_beat_waiting || heard.is_some_and(|heard| heard.beats > 0);
        signals.beat = (is_listening && has_beat).then_some(time);
        if signals != *self.signals {
            self.signals = Arc::new(signals);
        }
        for position in &mut self.controls {
            position.peak = 0.0;
        }
    }
}

impl Position {
    fn level(&self) -> f64 {
        match self.message.control.kind {
            MidiKind::Note(_) => self.peak.max(self.message.value),
            _ => self.message.value,
        }
    }
}

fn is_vector(value: &Value) -> bool {
    matches!(value, Value::Vector(_))
}

/// An OSC address has no spaces, so case, spaces and dashes do not count unless two cues differ only so.
fn find_cue(scene: &Scene, name: &str) -> Option<usize> {
    let wanted = normalise(name);
    let is_alike = |cue: &Cue| normalise(&cue.name) == wanted;
    let named = scene.cue_named(name);
    let alike = named.or_else(|| scene.cues.iter().position(is_alike));
    alike.or_else(|| name.parse().ok())
}
