//! Live sound, from a microphone or the system's output. It is analysed on the device's thread as it arrives.

use std::time::{Duration, Instant};

use super::analyser::{Analyser, Loudness, normalise};
use super::beats::{LiveBeats, PULSE_SECONDS};
use super::device::{self, Capture, Direction, Stream};
use crate::inputs::inbox::{Inbox, Sender};
use crate::scene::SoundSignal;

/// A signal is 1 at the loudest of the recent past, which is forgotten with this time constant.
const GAIN_MEMORY_SECONDS: f64 = 10.0;
/// An RMS amplitude of −36 dB. The hiss of a quiet room stays far below it.
const QUIETEST_FULL_SCALE: f32 = 0.016;
/// A device that has delivered nothing for this long has fallen silent, as a loopback does.
const SILENT_AFTER: Duration = Duration::from_millis(250);

/// What was heard in a stretch of time.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hearing {
    /// The highest of each of [`SoundSignal::ALL`].
    levels: [f32; SoundSignal::ALL.len()],
    pub beats: u32,
}

impl Hearing {
    pub fn level(&self, signal: SoundSignal) -> f64 {
        self.levels[signal as usize].into()
    }

    fn include(&mut self, later: &Self) {
        for (level, other) in self.levels.iter_mut().zip(later.levels) {
            *level = level.max(other);
        }
        self.beats = self.beats.saturating_add(later.beats);
    }
}

/// Turns samples into signals as they come, with an automatic gain.
pub struct Ear {
    analyser: Analyser,
    beats: LiveBeats,
    loud: Loudness,
}

impl Ear {
    pub fn new(rate: u32) -> Self {
        Self {
            analyser: Analyser::new(rate),
            beats: LiveBeats::default(),
            loud: Loudness::default(),
        }
    }

    /// `None` if the samples are too few to complete a reading.
    pub fn hear(&mut self, samples: &[f32]) -> Option<Hearing> {
        let spacing = self.analyser.spacing();
        let kept = (-spacing / GAIN_MEMORY_SECONDS).exp() as f32;
        let mut heard: Option<Hearing> = None;
        self.analyser.push(samples, |reading| {
            for (loud, now) in self.loud.iter_mut().zip(reading.loudness) {
                *loud = now.max(*loud * kept);
            }
            let is_beat = self.beats.is_beat(&reading, spacing);
            let pulse = f32::from(self.beats.seconds_since_beat < PULSE_SECONDS);
            let [level, bass, mid, treble] =
                normalise(reading.loudness, self.loud, QUIETEST_FULL_SCALE);
            heard.get_or_insert_default().include(&Hearing {
                levels: [level, bass, mid, treble, pulse],
                beats: is_beat.into(),
            });
        });
        heard
    }
}

#[derive(Default)]
struct Waiting {
    since_last_frame: Option<Hearing>,
    /// The newest, for a frame that comes before any more sound has.
    newest: Option<(Instant, Hearing)>,
    problem: Option<String>,
}

struct CaptureStream {
    ear: Option<Ear>,
    sender: Sender<Waiting>,
}

impl Stream for CaptureStream {
    fn is_open(&self) -> bool {
        self.sender.is_open()
    }

    fn hear(&mut self, samples: &[f32], rate: u32) {
        self.ear.take_if(|ear| ear.analyser.rate() != rate);
        let ear = self.ear.get_or_insert_with(|| Ear::new(rate));
        if let Some(heard) = ear.hear(samples) {
            self.sender.with(|waiting| {
                waiting
                    .since_last_frame
                    .get_or_insert_default()
                    .include(&heard);
                waiting.newest = Some((Instant::now(), Hearing { beats: 0, ..heard }));
            });
        }
    }

    fn report(&mut self, problem: Option<String>) {
        let problem = problem.map(|cause| format!("nothing is heard, because {cause}"));
        self.sender.with(|waiting| waiting.problem = problem);
    }
}

/// It listens until it is dropped. The sound itself is never kept.
pub struct Listener {
    pub capture: Capture,
    inbox: Inbox<Waiting>,
}

impl Listener {
    pub fn open(capture: Capture) -> Self {
        let inbox = Inbox::default();
        let stream = CaptureStream {
            ear: None,
            sender: inbox.sender(),
        };
        device::start(Direction::Capture(capture), stream);
        Self { capture, inbox }
    }

    /// What has been heard since the last call.
    pub fn take(&self) -> Hearing {
        let mut waiting = self.inbox.lock();
        let recent = waiting
            .newest
            .filter(|(time, _)| time.elapsed() < SILENT_AFTER);
        let heard = waiting.since_last_frame.take();
        heard.or(recent.map(|(_, heard)| heard)).unwrap_or_default()
    }

    pub fn problem(&self) -> Option<String> {
        self.inbox.lock().problem.clone()
    }
}
