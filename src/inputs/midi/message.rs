//! The MIDI 1.0 channel messages that can play a scene.

use crate::scene::{MidiControl, MidiKind};

/// The upper four bits of a status byte. The lower four are the channel.
const NOTE_OFF: u8 = 0x8;
const NOTE_ON: u8 = 0x9;
const CONTROL_CHANGE: u8 = 0xb;
const PROGRAM_CHANGE: u8 = 0xc;
const PITCH_BEND: u8 = 0xe;
/// From this controller on they are commands to a synthesiser, such as "all notes off".
const FIRST_CHANNEL_MODE: u8 = 120;
const MAX_DATA: u8 = 0x7f;
/// Of 14 bits. The wheel rests here.
const BEND_CENTRE: f64 = 8192.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MidiMessage {
    /// It names its channel.
    pub control: MidiControl,
    /// From 0 to 1. A note has its velocity while it is down.
    pub value: f64,
}

impl MidiMessage {
    /// `None` for any other message, such as a clock's tick, and for a damaged one.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let (status, data) = bytes.split_first()?;
        if data.iter().any(|byte| *byte > MAX_DATA) {
            return None;
        }
        let part = |byte: u8| f64::from(byte) / f64::from(MAX_DATA);
        let (kind, value) = match (status >> 4, data) {
            (NOTE_OFF, &[note, _]) => (MidiKind::Note(note), 0.0),
            (NOTE_ON, &[note, velocity]) => (MidiKind::Note(note), part(velocity)),
            (CONTROL_CHANGE, &[number, value]) if number < FIRST_CHANNEL_MODE => {
                (MidiKind::Controller(number), part(value))
            }
            (PROGRAM_CHANGE, &[program]) => (MidiKind::Program(program), 1.0),
            (PITCH_BEND, &[low, high]) => {
                let bend = f64::from(u16::from(high) << 7 | u16::from(low));
                (MidiKind::PitchBend, 0.5 * bend / BEND_CENTRE)
            }
            _ => return None,
        };
        let channel = Some((status & 0x0f) + 1);
        Some(Self {
            control: MidiControl { channel, kind },
            value,
        })
    }
}
