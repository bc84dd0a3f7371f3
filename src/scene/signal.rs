//! The signals that a value can follow: those of the sound, and MIDI controls.

use std::fmt;
use std::str::FromStr;

use super::names::suggest;

const MIDI_CHANNELS: u8 = 16;
const MAX_MIDI_NUMBER: u8 = 127;
const MIDI_EXAMPLES: &str = "such as cc7, note36, program2 or bend, or ch2.cc7 for one channel";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SoundSignal {
    Level,
    Bass,
    Mid,
    Treble,
    Beat,
}

impl SoundSignal {
    pub const ALL: [Self; 5] = [Self::Level, Self::Bass, Self::Mid, Self::Treble, Self::Beat];

    pub fn name(self) -> &'static str {
        match self {
            Self::Level => "level",
            Self::Bass => "bass",
            Self::Mid => "mid",
            Self::Treble => "treble",
            Self::Beat => "beat",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MidiKind {
    /// A control change: a knob, a fader or a button.
    Controller(u8),
    Note(u8),
    Program(u8),
    PitchBend,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MidiControl {
    /// From 1 to 16. `None` is any channel.
    pub channel: Option<u8>,
    pub kind: MidiKind,
}

impl MidiControl {
    /// Whether a message from `sender` is for it.
    pub fn matches(self, sender: Self) -> bool {
        self.kind == sender.kind && (self.channel.is_none() || self.channel == sender.channel)
    }

    fn parse(text: &str) -> Option<Self> {
        let mut channel = None;
        let mut name = text;
        if let Some((prefix, rest)) = text.split_once('.') {
            let number: u8 = prefix.strip_prefix("ch")?.parse().ok()?;
            channel = Some((1..=MIDI_CHANNELS).contains(&number).then_some(number)?);
            name = rest;
        }
        let word = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let number: Option<u8> = name[word.len()..].parse().ok();
        let number = number.filter(|number| *number <= MAX_MIDI_NUMBER);
        let kind = match word {
            "cc" => MidiKind::Controller(number?),
            "note" => MidiKind::Note(number?),
            "program" => MidiKind::Program(number?),
            "bend" if word == name => MidiKind::PitchBend,
            _ => return None,
        };
        Some(Self { channel, kind })
    }
}

impl FromStr for MidiControl {
    /// It finishes a sentence that starts with the key.
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::parse(&text.trim().to_lowercase())
            .ok_or_else(|| format!("cannot be \"{text}\"; name a MIDI control, {MIDI_EXAMPLES}"))
    }
}

impl fmt::Display for MidiControl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(channel) = self.channel {
            write!(f, "ch{channel}.")?;
        }
        match self.kind {
            MidiKind::Controller(number) => write!(f, "cc{number}"),
            MidiKind::Note(number) => write!(f, "note{number}"),
            MidiKind::Program(number) => write!(f, "program{number}"),
            MidiKind::PitchBend => f.write_str("bend"),
        }
    }
}

/// Each runs from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    Sound(SoundSignal),
    Midi(MidiControl),
}

impl FromStr for Signal {
    /// It finishes a sentence that starts with the key.
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.trim().to_lowercase();
        let mut sounds = SoundSignal::ALL.into_iter();
        let sound = sounds.find(|sound| sound.name() == name).map(Self::Sound);
        sound
            .or_else(|| MidiControl::parse(&name).map(Self::Midi))
            .ok_or_else(|| {
                let hint = suggest(&name, SoundSignal::ALL.map(SoundSignal::name));
                format!("cannot be \"{text}\"; {hint} (or a MIDI control, {MIDI_EXAMPLES})")
            })
    }
}

impl fmt::Display for Signal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sound(sound) => f.write_str(sound.name()),
            Self::Midi(control) => control.fmt(f),
        }
    }
}

/// A signal through an envelope follower: a one-pole filter with one time for rising and one for falling.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Envelope {
    pub signal: Signal,
    /// The time constants, in seconds.
    pub attack: f64,
    pub smoothing: f64,
}

impl Envelope {
    pub const DEFAULT_SMOOTHING: f64 = 0.1;
    pub const MAX_SECONDS: f64 = 60.0;

    pub fn of(signal: Signal) -> Self {
        Self {
            signal,
            attack: 0.0,
            smoothing: Self::DEFAULT_SMOOTHING,
        }
    }

    /// Where `level` comes to, after the signal has been at `goal` for so many seconds.
    pub fn advance(&self, level: f64, goal: f64, seconds: f64) -> f64 {
        /// Any nearer is there, so that a signal which rests makes no more changes.
        const NEAR: f64 = 1e-4;
        let time_constant = if goal > level {
            self.attack
        } else {
            self.smoothing
        };
        if time_constant == 0.0 || (goal - level).abs() < NEAR {
            return goal;
        }
        goal + (level - goal) * (-seconds / time_constant).exp()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_read_back_as_they_are_written() {
        for name in [
            "bass",
            "cc0",
            "ch16.cc127",
            "note36",
            "program2",
            "ch1.bend",
        ] {
            assert_eq!(name.parse::<Signal>().unwrap().to_string(), name);
        }
        assert_eq!(" CC7 ".parse::<Signal>().unwrap().to_string(), "cc7");
        for wrong in [
            "", "cc", "cc128", "ch0.cc1", "ch17.cc1", "bend3", "7", "é.é",
        ] {
            assert!(wrong.parse::<Signal>().is_err(), "{wrong}");
        }
        let hint = "base".parse::<Signal>().unwrap_err();
        assert!(hint.contains("did you mean `bass`"), "{hint}");
    }

    #[test]
    fn an_envelope_follows_its_exponentials_however_the_time_is_cut() {
        let envelope = Envelope {
            attack: 0.05,
            smoothing: 0.2,
            ..Envelope::of(Signal::Sound(SoundSignal::Bass))
        };
        for pieces in [1, 7, 60] {
            let run = |from, goal| {
                let seconds = 0.2 / f64::from(pieces);
                (0..pieces).fold(from, |level, _| envelope.advance(level, goal, seconds))
            };
            assert!((run(0.0, 1.0) - (1.0 - (-4.0f64).exp())).abs() < 1e-12);
            assert!((run(1.0, 0.0) - (-1.0f64).exp()).abs() < 1e-12);
        }
    }
}
