//! The sound of a video: for each frame, the stretch of the track that leads up to its picture.

use std::io::{self, Write};
use std::sync::Arc;

use crate::inputs::sound::{Track, sample_at};
use crate::scene::TrackTiming;

/// Frames that follow one another without a jump.
struct Clip {
    /// `None` is silence.
    source: Option<(Arc<Track>, TrackTiming)>,
    /// The simulated time at which it begins, and that each frame covers.
    start: f64,
    seconds_a_frame: f64,
    frames: u64,
}

impl Clip {
    fn is_continued_by(&self, next: &Self) -> bool {
        let has_same_source = match (&self.source, &next.source) {
            (Some((track, timing)), Some((other, other_timing))) => {
                Arc::ptr_eq(track, other) && timing == other_timing
            }
            (one, other) => one.is_none() && other.is_none(),
        };
        let end = self.start + self.frames as f64 * self.seconds_a_frame;
        has_same_source
            && next.seconds_a_frame == self.seconds_a_frame
            && (next.start - end).abs() < 0.5 * self.seconds_a_frame
    }
}

#[derive(Default)]
pub struct Soundtrack {
    clips: Vec<Clip>,
}

impl Soundtrack {
    /// For a frame that shows the simulated `time`, and is `seconds` after the one before it.
    pub fn add_frame(
        &mut self,
        source: Option<(&Arc<Track>, TrackTiming)>,
        time: f64,
        seconds: f64,
    ) {
        let source = source.filter(|_| seconds > 0.0);
        let clip = Clip {
            source: source.map(|(track, timing)| (track.clone(), timing)),
            start: time - seconds,
            seconds_a_frame: seconds,
            frames: 1,
        };
        match self.clips.last_mut() {
            Some(last) if last.is_continued_by(&clip) => last.frames += 1,
            _ => self.clips.push(clip),
        }
    }

    /// The sample rate of its first track. `None` if it has none.
    pub fn rate(&self) -> Option<u32> {
        let mut sources = self.clips.iter().flat_map(|clip| &clip.source);
        sources.next().map(|(track, _)| track.sound.rate)
    }

    /// Writes it as stereo f32, for a video of `fps` frames a second.
    pub fn write(&self, out: &mut dyn Write, rate: u32, fps: f64) -> io::Result<()> {
        let samples_a_frame = f64::from(rate) / fps;
        let mut frames_before = 0;
        for clip in &self.clips {
            // Counted from the video's start, so that rounding does not add up.
            let [first, end] = [frames_before, frames_before + clip.frames]
                .map(|frames| (frames as f64 * samples_a_frame).round() as u64);
            let seconds_a_sample = clip.seconds_a_frame / samples_a_frame;
            for index in 0..end - first {
                let time = clip.start + index as f64 * seconds_a_sample;
                let sample = clip.source.as_ref().and_then(|(track, timing)| {
                    Some(sample_at(&track.sound, timing.position(time)?))
                });
                out.write_all(
                    sample
                        .unwrap_or_default()
                        .map(f32::to_le_bytes)
                        .as_flattened(),
                )?;
            }
            frames_before += clip.frames;
        }
        Ok(())
    }
}
