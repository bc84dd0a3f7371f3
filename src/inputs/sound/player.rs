//! Plays a track in step with the scene. The scene's clock leads, and the sound follows it.

use std::sync::Arc;
use std::time::Instant;

use super::device::{self, Direction, Stream};
use super::track::Track;
use crate::formats::sound::Sound;
use crate::inputs::inbox::{Inbox, Sender};
use crate::scene::TrackTiming;

/// In seconds. Within this the sound is left alone, since frames and the device's requests jitter.
const TOLERATED_DRIFT: f64 = 0.012;
/// Beyond it the sound runs this much faster or slower, which is a twelfth of a semitone.
const CORRECTION: f64 = 0.005;
/// Beyond this it fades out, and comes in again at the right place.
const MAX_DRIFT: f64 = 0.08;
const FADE_SECONDS: f64 = 0.005;
/// A window that has made no frame for this many seconds has stopped.
const MAX_UPDATE_AGE: f64 = 0.75;
/// From making a frame to seeing it.
const DISPLAY_LATENCY: f64 = 0.02;

/// Where the scene is, as of a frame.
#[derive(Clone, Copy)]
pub struct Transport {
    pub timing: TrackTiming,
    /// The simulated time of the frame's picture.
    pub time: f64,
    /// Simulated seconds in a real one. It is 0 while the scene is paused.
    pub speed: f64,
    pub volume: f64,
}

/// A place in a track, which moves at a varying speed.
#[derive(Default)]
pub struct Playhead {
    /// The simulated time of the next frame of sound.
    time: f64,
    gain: f64,
}

impl Playhead {
    /// `transport` has the simulated time at which the first of the frames should be heard.
    pub fn fill(
        &mut self,
        frames: &mut [[f32; 2]],
        rate: u32,
        sound: &Sound,
        transport: Transport,
    ) {
        let Transport { speed, timing, .. } = transport;
        let seconds_a_frame = 1.0 / f64::from(rate);
        let max_fade = seconds_a_frame / FADE_SECONDS;
        for (index, frame) in frames.iter_mut().enumerate() {
            let wanted = transport.time + index as f64 * seconds_a_frame * speed;
            if self.gain == 0.0 {
                self.time = wanted;
            }
            // In real seconds.
            let drift = (wanted - self.time) / speed;
            let is_in_step = speed > 0.0 && drift.abs() <= MAX_DRIFT;
            let goal = if is_in_step { transport.volume } else { 0.0 };
            self.gain += (goal - self.gain).clamp(-max_fade, max_fade);
            let position = timing.position(self.time);
            let sample = position.map_or([0.0; 2], |position| sample_at(sound, position));
            *frame = sample.map(|side| side * self.gain as f32);
            let advance = match is_in_step {
                true if drift.abs() > TOLERATED_DRIFT => speed * (1.0 + CORRECTION.copysign(drift)),
                true => speed,
                // The fade out keeps the pitch, even once the scene has stopped.
                false => 1.0,
            };
            self.time += advance * seconds_a_frame;
        }
    }
}

/// The sound at so many seconds from its start, by Catmull-Rom interpolation.
pub fn sample_at(sound: &Sound, position: f64) -> [f32; 2] {
    let place = position * f64::from(sound.rate);
    let t = place.fract() as f32;
    let frame_at = |offset: isize| {
        let index = (place as usize).saturating_add_signed(offset);
        sound.frames.get(index).copied().unwrap_or_default()
    };
    let frames = [-1, 0, 1, 2].map(frame_at);
    [0, 1].map(|side| {
        let [a, b, c, d] = frames.map(|frame| f32::from(frame[side]) / 32768.0);
        let cubic = 3.0 * (b - c) + d - a;
        let square = 2.0 * a - 5.0 * b + 4.0 * c - d;
        b + 0.5 * t * (c - a + t * (square + t * cubic))
    })
}

#[derive(Default)]
struct Shared {
    last_update: Option<(Instant, Transport)>,
    problem: Option<String>,
}

struct PlaybackStream {
    track: Arc<Track>,
    playhead: Playhead,
    sender: Sender<Shared>,
}

impl Stream for PlaybackStream {
    fn is_open(&self) -> bool {
        self.sender.is_open()
    }

    fn fill(&mut self, frames: &mut [[f32; 2]], rate: u32, latency: f64) {
        let Some((updated_at, mut transport)) =
            self.sender.with(|shared| shared.last_update).flatten()
        else {
            return frames.fill([0.0; 2]);
        };
        let update_age = updated_at.elapsed().as_secs_f64();
        if update_age > MAX_UPDATE_AGE {
            transport.speed = 0.0;
        }
        transport.time += (update_age + latency - DISPLAY_LATENCY) * transport.speed;
        self.playhead
            .fill(frames, rate, &self.track.sound, transport);
    }

    fn report(&mut self, problem: Option<String>) {
        let problem = problem.map(|cause| format!("the track is not played, because {cause}"));
        self.sender.with(|shared| shared.problem = problem);
    }
}

/// It has the sound device until it is dropped.
pub struct Player {
    pub track: Arc<Track>,
    shared: Inbox<Shared>,
}

impl Player {
    pub fn open(track: Arc<Track>) -> Self {
        let shared = Inbox::default();
        let stream = PlaybackStream {
            track: track.clone(),
            playhead: Playhead::default(),
            sender: shared.sender(),
        };
        let rate = track.sound.rate;
        device::start(Direction::Playback { rate }, stream);
        Self { track, shared }
    }

    /// For every frame.
    pub fn follow(&self, transport: Transport) {
        self.shared.lock().last_update = Some((Instant::now(), transport));
    }

    pub fn problem(&self) -> Option<String> {
        self.shared.lock().problem.clone()
    }
}
