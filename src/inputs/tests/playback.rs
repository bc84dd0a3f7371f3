use super::sounds::{sound, tone};
use crate::inputs::sound::{Playhead, Transport};
use crate::scene::TrackTiming;

const DEVICE_RATE: u32 = 8000;
const BUFFER_SECONDS: f64 = 0.01;

/// Plays a track in buffers. `scene_at` gives the scene's time and speed at a wall time.
fn play(wave: fn(f64) -> f64, seconds: f64, scene_at: impl Fn(f64) -> (f64, f64)) -> Vec<f32> {
    let sound = sound(11_025, 10.0, wave);
    let timing = TrackTiming {
        start: 1.0,
        length: sound.seconds(),
        repeats: false,
    };
    let mut playhead = Playhead::default();
    let mut heard = Vec::new();
    for buffer in 0..(seconds / BUFFER_SECONDS) as u32 {
        let (time, speed) = scene_at(f64::from(buffer) * BUFFER_SECONDS);
        let transport = Transport {
            timing,
            time,
            speed,
            volume: 1.0,
        };
        let mut frames = [[0.0; 2]; (BUFFER_SECONDS * DEVICE_RATE as f64) as usize];
        playhead.fill(&mut frames, DEVICE_RATE, &sound, transport);
        heard.extend(frames.map(|[left, _]| left));
    }
    heard
}

#[test]
fn a_jittering_clock_leaves_the_sound_exactly_as_it_is() {
    let jitter = |wall: f64| 0.008 * (wall * 700.0).sin();
    let wave = |time| 0.5 * tone(440.0, time);
    let heard = play(wave, 1.0, |wall| (1.0 + wall + jitter(wall), 1.0));
    for (index, sample) in heard.iter().enumerate().skip(100) {
        let expected = wave(index as f64 / f64::from(DEVICE_RATE));
        assert!((f64::from(*sample) - expected).abs() < 2e-3, "at {index}");
    }
}

#[test]
fn it_keeps_with_the_scene_through_a_drift_a_jump_a_pause_and_another_speed() {
    // Each sample says where in the track it lies.
    let heard = play(
        |time| time / 10.0,
        9.0,
        |wall| match wall {
            ..6.0 => (1.0 + 1.004 * wall, 1.0),
            ..7.0 => (wall - 3.0, 1.0),
            ..8.0 => (4.0, 0.0),
            _ => (4.0 + 2.0 * (wall - 8.0), 2.0),
        },
    );
    let position_at = |wall: f64| 10.0 * f64::from(heard[(wall * f64::from(DEVICE_RATE)) as usize]);
    for (wall, position) in [(5.9, 1.004 * 5.9), (6.02, 2.02), (7.02, 0.0), (8.5, 4.0)] {
        assert!(
            (position_at(wall) - position).abs() < 1.0 / 60.0,
            "at {wall}"
        );
    }
    let steps = heard.windows(2).map(|pair| (pair[1] - pair[0]).abs());
    assert!(steps.fold(0.0, f32::max) < 0.03, "it clicks");
}
