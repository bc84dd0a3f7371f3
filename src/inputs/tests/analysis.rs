use super::sounds::{FIRST_CLICK, blip, hits, noise, sound, tone};
use crate::formats::sound::Sound;
use crate::inputs::sound::{LiveAnalyser, SoundLevels, Track};
use crate::scene::{Envelope, Signal, SoundSignal};

const BANDS: [SoundSignal; 3] = [SoundSignal::Bass, SoundSignal::Mid, SoundSignal::Treble];
const BEAT_TOLERANCE: f64 = 0.03;
/// It keeps the tests quick, and still has a treble.
const RATE: u32 = 11_025;

/// What a listener reports for each 5 ms, with the time by which it has heard them.
fn heard_live(sound: &Sound) -> Vec<(f64, SoundLevels)> {
    let mut live = LiveAnalyser::new(sound.rate);
    let mut time = 0.0;
    let mut heard = Vec::new();
    for chunk in sound.frames.chunks(sound.rate as usize / 200) {
        let samples: Vec<_> = chunk
            .iter()
            .map(|[left, _]| f32::from(*left) / 32768.0)
            .collect();
        time += chunk.len() as f64 / f64::from(sound.rate);
        heard.extend(live.push(&samples).map(|levels| (time, levels)));
    }
    heard
}

fn live_beats(sound: &Sound) -> Vec<f64> {
    let beats = heard_live(sound)
        .into_iter()
        .filter(|(_, heard)| heard.beats > 0);
    beats.map(|(time, _)| time).collect()
}

#[test]
fn tones_land_in_their_bands_at_any_rate_and_volume() {
    let tones = [
        (60.0, 0),
        (120.0, 0),
        (440.0, 1),
        (2500.0, 1),
        (5000.0, 2),
        (10_000.0, 2),
    ];
    for (rate, amplitude) in [(22_050, 0.9), (44_100, 0.05), (96_000, 0.3)] {
        for (hertz, band) in tones {
            // It fades in, since a sudden start is a click in every band.
            let wave = |time: f64| amplitude * (time / 0.1).min(1.0) * tone(hertz, time);
            let sound = sound(rate, 0.3, wave);
            let (_, live) = *heard_live(&sound).last().unwrap();
            let track = Track::of(sound);
            for level_of in [
                &(|signal| track.signal(signal).at(0.2)) as &dyn Fn(_) -> _,
                &|signal| live.level(signal),
            ] {
                let levels = BANDS.map(level_of);
                for (index, level) in levels.iter().enumerate() {
                    let is_right = if index == band {
                        *level > 0.8
                    } else {
                        *level < 0.1
                    };
                    assert!(is_right, "{hertz} Hz at {rate}: {levels:?}");
                }
                assert!(level_of(SoundSignal::Level) > 0.8);
            }
        }
    }
}

#[test]
fn a_signal_is_in_proportion_to_the_amplitude_and_falls_with_its_smoothing() {
    let amplitude = |time: f64| [0.8, 0.2, 0.0][(time / 0.5) as usize];
    let track = Track::of(sound(RATE, 1.5, |time| amplitude(time) * tone(500.0, time)));
    let raw = [0.25, 0.75, 1.25].map(|time| track.signal(SoundSignal::Mid).at(time));
    for (found, expected) in raw.into_iter().zip([1.0, 0.25, 0.0]) {
        assert!((found - expected).abs() < 0.01, "{raw:?}");
    }
    let envelope = Envelope {
        smoothing: 0.2,
        ..Envelope::of(Signal::Sound(SoundSignal::Mid))
    };
    let smoothed = track.curve(SoundSignal::Mid, &envelope).at(0.7);
    assert!(
        (smoothed - (0.25 + 0.75 * (-1.0f64).exp())).abs() < 0.02,
        "{smoothed}"
    );
}

#[test]
fn silence_an_offset_and_a_few_samples_give_no_signal() {
    for (seconds, level) in [(0.5, 0.0), (0.5, 0.25), (0.0005, 0.0)] {
        let track = Track::of(sound(RATE, seconds, |_| level));
        for signal in SoundSignal::ALL {
            assert!(track.signal(signal).at(0.3) < 1e-3, "{signal:?} of {level}");
        }
    }
}

#[track_caller]
fn assert_on_the_beat(found: &[f64], per_minute: f64, seconds: f64, case: &str) {
    // A chord that begins with the sound is a hit of its own.
    let found: Vec<_> = found.iter().filter(|time| **time > 0.1).collect();
    let times = (0..).map(|beat| FIRST_CLICK + f64::from(beat) * 60.0 / per_minute);
    let expected: Vec<_> = times.take_while(|time| *time < seconds).collect();
    let is_near = |(found, expected): (&&f64, &f64)| (**found - expected).abs() <= BEAT_TOLERANCE;
    assert!(
        found.len() == expected.len() && found.iter().zip(&expected).all(is_near),
        "{case} at {per_minute}: {found:.3?} for {expected:.3?}"
    );
}

#[test]
fn the_beats_of_a_click_track_are_found_also_under_a_chord() {
    const SECONDS: f64 = 4.1;
    type Wave = fn(f64) -> f64;
    let clicks: [(&str, Wave); 3] = [
        ("blip", |since| 0.5 * blip(since)),
        ("tick", |since| {
            if since < 0.003 {
                0.5 * noise(since)
            } else {
                0.0
            }
        }),
        ("drum", |since| {
            0.5 * tone(55.0, since) * (-since / 0.08).exp()
        }),
    ];
    let chords: [(&str, Wave); 3] = [
        ("silence", |_| 0.0),
        ("triad", |time| {
            [261.6, 329.6, 392.0]
                .map(|hertz| 0.16 * tone(hertz, time))
                .iter()
                .sum()
        }),
        ("low saws", |time| {
            let saw = |hertz: f64| {
                (1..6)
                    .map(|n| tone(hertz * f64::from(n), time) / f64::from(n))
                    .sum::<f64>()
            };
            [110.0, 138.6, 164.8]
                .map(|hertz| 0.08 * saw(hertz))
                .iter()
                .sum()
        }),
    ];
    let mut tempi = [70.0, 180.0, 97.0, 128.0].into_iter().cycle();
    for (click_name, click) in clicks {
        for (chord_name, chord) in chords {
            let per_minute = tempi.next().unwrap();
            let sound = sound(RATE, SECONDS, |time| {
                hits(per_minute, time, click) + chord(time)
            });
            let case = format!("{click_name} under {chord_name}");
            assert_on_the_beat(
                &live_beats(&sound),
                per_minute,
                SECONDS,
                &format!("live {case}"),
            );
            assert_on_the_beat(&Track::of(sound).beats, per_minute, SECONDS, &case);
        }
    }
}

#[test]
fn a_held_chord_and_noise_have_no_beats_and_cymbals_between_drums_are_none() {
    let chord = |time| 0.2 * (tone(65.4, time) + tone(82.4, time) + tone(98.0, time));
    let hiss = |time| 0.3 * noise(time);
    for wave in [&chord as &dyn Fn(f64) -> f64, &hiss] {
        let sound = sound(RATE, 3.0, wave);
        let live = live_beats(&sound);
        let track = Track::of(sound);
        let beats: Vec<_> = live.iter().chain(&*track.beats).collect();
        assert!(beats.iter().all(|time| **time < 0.1), "{beats:?}");
    }

    let drum = |since: f64| 0.6 * tone(55.0, since) * (-since / 0.08).exp();
    let cymbal = |since: f64| 0.02 * (noise(since) * tone(4500.0, since)) * (-since / 0.02).exp();
    let groove = |time| hits(110.0, time, drum) + hits(220.0, time, cymbal);
    let track = Track::of(sound(RATE, 4.0, groove));
    assert_on_the_beat(&track.beats, 110.0, 4.0, "groove");
}
