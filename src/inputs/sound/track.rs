//! A sound file with its signals and beats, which are all worked out when it is loaded.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use anyhow::Result;

use super::analyser::{Analyser, Loudness, Reading, normalise};
use super::beats::{PULSE_SECONDS, find_beats};
use crate::formats::sound::{self, Sound};
use crate::scene::{Envelope, SignalCurve, SoundSignal};

/// A signal is 1 where the track is louder than it is for this part of its length.
const LOUD_QUANTILE: f64 = 0.98;
/// A track with a few hits in a long silence is measured against its peak instead.
const MIN_SHARE_OF_PEAK: f32 = 0.5;
/// An RMS amplitude of −50 dB.
const QUIETEST_FULL_SCALE: f32 = 0.003;
/// Dragging a smoothing makes a curve in every frame, so only the newest are kept.
const MAX_KEPT_CURVES: usize = 64;
/// The frames that are mixed to mono at a time.
const CHUNK_FRAMES: usize = 1 << 14;

pub struct Track {
    pub path: PathBuf,
    modified: Option<SystemTime>,
    pub sound: Sound,
    /// In seconds, and in order.
    pub beats: Arc<[f64]>,
    /// One for each of [`SoundSignal::ALL`], with no smoothing.
    signals: [SignalCurve; SoundSignal::ALL.len()],
    /// The most recently made is the last.
    smoothed: Mutex<Vec<(Envelope, Arc<SignalCurve>)>>,
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

fn analyse(sound: &Sound, analyser: &mut Analyser) -> Vec<Reading> {
    let mut readings = Vec::new();
    let mut mono = Vec::new();
    for chunk in sound.frames.chunks(CHUNK_FRAMES) {
        let mix = |[left, right]: &[i16; 2]| (f32::from(*left) + f32::from(*right)) / 65536.0;
        mono.clear();
        mono.extend(chunk.iter().map(mix));
        analyser.push(&mono, |reading| readings.push(reading));
    }
    if readings.is_empty() {
        readings.push(Reading::default());
    }
    readings
}

/// The loudness that counts as 1, in each band.
fn full_scale(readings: &[Reading]) -> Loudness {
    std::array::from_fn(|band| {
        let mut all: Vec<_> = readings.iter().map(|one| one.loudness[band]).collect();
        let peak = all.iter().copied().fold(0.0, f32::max);
        let rank = ((all.len() - 1) as f64 * LOUD_QUANTILE) as usize;
        let (_, loud, _) = all.select_nth_unstable_by(rank, f32::total_cmp);
        loud.max(MIN_SHARE_OF_PEAK * peak)
    })
}

impl Track {
    /// Slow, and for any thread.
    pub fn load(path: &Path) -> Result<Self> {
        let modified = modified(path);
        Ok(Self {
            path: path.to_owned(),
            modified,
            ..Self::of(sound::read(path)?)
        })
    }

    pub fn of(sound: Sound) -> Self {
        let mut analyser = Analyser::new(sound.rate);
        let readings = analyse(&sound, &mut analyser);
        let spacing = analyser.spacing();
        let first = spacing - analyser.delay();
        let loud = full_scale(&readings);
        let normalised = |reading: &Reading| normalise(reading.loudness, loud, QUIETEST_FULL_SCALE);
        let levels: Vec<_> = readings.iter().map(normalised).collect();

        let beats = find_beats(&readings, spacing);
        let mut pulses = vec![0.0; readings.len()];
        for beat in &beats {
            let end = beat + (PULSE_SECONDS / spacing).round() as usize;
            pulses[*beat..end.min(readings.len())].fill(1.0);
        }
        let curve_of = |signal| SignalCurve {
            samples: match signal {
                SoundSignal::Beat => pulses.clone(),
                band => levels.iter().map(|level| level[band as usize]).collect(),
            },
            first,
            spacing,
        };
        let time_of = |index: &usize| (first + *index as f64 * spacing).max(0.0);
        Self {
            path: PathBuf::new(),
            modified: None,
            sound,
            beats: beats.iter().map(time_of).collect(),
            signals: SoundSignal::ALL.map(curve_of),
            smoothed: Mutex::default(),
        }
    }

    /// Whether this is a file as it stands. One that has since been removed still counts.
    pub fn is_of(&self, path: &Path) -> bool {
        self.path == path && modified(path).is_none_or(|now| Some(now) == self.modified)
    }

    /// With no smoothing.
    pub fn signal(&self, signal: SoundSignal) -> &SignalCurve {
        &self.signals[signal as usize]
    }

    /// The whole signal through an envelope, so that any moment of it can be looked up.
    pub fn curve(&self, signal: SoundSignal, envelope: &Envelope) -> Arc<SignalCurve> {
        let mut kept = self
            .smoothed
            .lock()
            .expect("no thread panics while it holds it");
        if let Some((_, curve)) = kept.iter().find(|(other, _)| other == envelope) {
            return curve.clone();
        }
        let raw = self.signal(signal);
        let mut level = 0.0;
        let follow = |goal: &f32| {
            level = envelope.advance(level, f64::from(*goal), raw.spacing);
            level as f32
        };
        let curve = Arc::new(SignalCurve {
            samples: raw.samples.iter().map(follow).collect(),
            ..*raw
        });
        if kept.len() == MAX_KEPT_CURVES {
            kept.remove(0);
        }
        kept.push((*envelope, curve.clone()));
        curve
    }
}
