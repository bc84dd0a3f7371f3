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
pub struct SoundLevels {
    /// The highest of each of [`SoundSignal::ALL`].
    levels: [f32; SoundSignal::ALL.len()],
    pub beats: u32,
}

impl SoundLevels {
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
pub struct LiveAnalyser {
    analyser: Analyser,
    beats: LiveBeats,
    /// The loudness that counts as 1.
    full_scale: Loudness,
}

impl LiveAnalyser {
    pub fn new(rate: u32) -> Self {
        Self {
            analyser: Analyser::new(rate),
            beats: LiveBeats::default(),
            full_scale: Loudness::default(),
        }
    }

    /// `None` if the samples are too few to complete a reading.
    pub fn push(&mut self, samples: &[f32]) -> Option<SoundLevels> {
        let spacing = self.analyser.spacing();
        let decay = (-spacing / GAIN_MEMORY_SECONDS).exp() as f32;
        let mut heard: Option<SoundLevels> = None;
        self.analyser.push(samples, |reading| {
            for (peak, now) in self.full_scale.iter_mut().zip(reading.loudness) {
                *peak = now.max(*peak * decay);
            }
            let is_beat = self.beats.is_beat(&reading, spacing);
            let pulse = f32::from(self.beats.seconds_since_beat < PULSE_SECONDS);
            let [level, bass, mid, treble] =
                normalise(reading.loudness, self.full_scale, QUIETEST_FULL_SCALE);
            heard.get_or_insert_default().include(&SoundLevels {
                levels: [level, bass, mid, treble, pulse],
                beats: is_beat.into(),
            });
        });
        heard
    }
}

#[derive(Default)]
struct Shared {
    since_last_frame: Option<SoundLevels>,
    /// The newest, for a frame that comes before any more sound has.
    newest: Option<(Instant, SoundLevels)>,
    problem: Option<String>,
}

struct CaptureStream {
    analyser: Option<LiveAnalyser>,
    sender: Sender<Shared>,
}

impl Stream for CaptureStream {
    fn is_open(&self) -> bool {
        self.sender.is_open()
    }

    fn capture(&mut self, samples: &[f32], rate: u32) {
        self.analyser.take_if(|live| live.analyser.rate() != rate);
        let live = self.analyser.get_or_insert_with(|| LiveAnalyser::new(rate));
        if let Some(heard) = live.push(samples) {
            self.sender.with(|shared| {
                shared
                    .since_last_frame
                    .get_or_insert_default()
                    .include(&heard);
                shared.newest = Some((Instant::now(), SoundLevels { beats: 0, ..heard }));
            });
        }
    }

    fn report(&mut self, problem: Option<String>) {
        let problem = problem.map(|cause| format!("nothing is heard, because {cause}"));
        self.sender.with(|shared| shared.problem = problem);
    }
}

/// It listens until it is dropped. The sound itself is never kept.
pub struct Listener {
    pub capture: Capture,
    inbox: Inbox<Shared>,
}

impl Listener {
    pub fn open(capture: Capture) -> Self {
        let inbox = Inbox::default();
        let stream = CaptureStream {
            analyser: None,
            sender: inbox.sender(),
        };
        device::start(Direction::Capture(capture), stream);
        Self { capture, inbox }
    }

    /// What has been heard since the last call.
    pub fn take(&self) -> SoundLevels {
        let mut shared = self.inbox.lock();
        let recent = shared
            .newest
            .filter(|(time, _)| time.elapsed() < SILENT_AFTER);
        let heard = shared.since_last_frame.take();
        heard.or(recent.map(|(_, heard)| heard)).unwrap_or_default()
    }

    pub fn problem(&self) -> Option<String> {
        self.inbox.lock().problem.clone()
    }
}
