//! Picks the beats among the onsets. A beat is a hit that stands out from those around it, so it needs no
//! steady tempo, and a passage without hits has none.

use super::analyser::Reading;

/// No two beats are closer, in seconds. It allows 240 a minute.
const MIN_GAP: f64 = 0.24;
/// The part of the spectrum that must be new. Noise and held notes stay below it.
const MIN_SHARE: f32 = 0.1;
/// The RMS amplitude below which there is only hiss.
const MIN_LOUDNESS: f32 = 1e-3;
/// A beat has at least this part of the strength of the strong hits near it.
const MIN_STRENGTH: f32 = 0.45;
/// In a track, "near" is within so many seconds, and "strong" is above this part of those hits.
const NEAR_SECONDS: f64 = 3.0;
const STRONG_QUANTILE: f64 = 0.7;
/// Live, the strength of the last hits is forgotten with this time constant, in seconds.
const MEMORY_SECONDS: f64 = 3.0;
/// Live, a beat may be taken just before a far stronger hit. One that has this many times its strength,
/// after the seconds of its attack, is a beat too.
const OVERRULING_STRENGTH: f32 = 1.6;
const ATTACK_SECONDS: f64 = 0.08;
/// The `beat` signal is 1 for this long, in seconds, which is more than any frame of a film.
pub const PULSE_SECONDS: f64 = 0.05;

fn is_hit(reading: &Reading) -> bool {
    reading.onset_share >= MIN_SHARE && reading.loudness[0] >= MIN_LOUDNESS
}

/// The indices of a track's beats. It can look ahead, and so takes each hit at its peak.
pub fn find_beats(readings: &[Reading], spacing: f64) -> Vec<usize> {
    let gap = (MIN_GAP / spacing) as usize;
    let is_peak = |index: &usize| {
        let onset = readings[*index].onset;
        let before = &readings[index.saturating_sub(gap)..*index];
        let after = &readings[*index..readings.len().min(index + gap)];
        is_hit(&readings[*index])
            && before.iter().all(|other| other.onset < onset)
            && after.iter().all(|other| other.onset <= onset)
    };
    let hits: Vec<_> = (0..readings.len()).filter(is_peak).collect();
    let reach = (NEAR_SECONDS / spacing) as usize;
    let stands_out = |index: &usize| {
        let first = hits.partition_point(|other| other + reach < *index);
        let end = hits.partition_point(|other| *other <= index + reach);
        let near = hits[first..end].iter();
        let mut strengths: Vec<_> = near.map(|other| readings[*other].onset).collect();
        strengths.sort_by(f32::total_cmp);
        let strong = strengths[((strengths.len() - 1) as f64 * STRONG_QUANTILE) as usize];
        readings[*index].onset >= MIN_STRENGTH * strong
    };
    hits.iter().copied().filter(stands_out).collect()
}

/// Finds beats as they come. It cannot wait for a peak, and so takes each hit as it passes the threshold.
pub struct LiveBeats {
    /// The two strongest of the recent beats. The lesser is the measure, so that one crash hides nothing.
    strongest: [f32; 2],
    /// The strength of the newest beat, until the next may come.
    peak: f32,
    pub seconds_since_beat: f64,
}

impl Default for LiveBeats {
    fn default() -> Self {
        Self {
            strongest: [0.0; 2],
            peak: 0.0,
            seconds_since_beat: f64::INFINITY,
        }
    }
}

impl LiveBeats {
    pub fn is_beat(&mut self, reading: &Reading, spacing: f64) -> bool {
        self.seconds_since_beat += spacing;
        if self.seconds_since_beat < ATTACK_SECONDS {
            self.peak = self.peak.max(reading.onset);
        }
        if self.seconds_since_beat < MIN_GAP && reading.onset < OVERRULING_STRENGTH * self.peak {
            return false;
        }
        let kept = (-spacing / MEMORY_SECONDS).exp() as f32;
        let [first, second] = self.strongest.map(|strength| strength * kept);
        let peak = std::mem::take(&mut self.peak);
        self.strongest = [first.max(peak), second.max(first.min(peak))];
        let is_beat = is_hit(reading) && reading.onset >= MIN_STRENGTH * self.strongest[1];
        if is_beat {
            self.seconds_since_beat = 0.0;
            self.peak = reading.onset;
        }
        is_beat
    }
}
