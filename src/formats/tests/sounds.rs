//! Sound files, as ffmpeg writes them.

use std::path::Path;
use std::process::Command;

use crate::error::Refusal;
use crate::formats::sound::{self, Sound};
use crate::testing;

const RATE: u32 = 22_050;
const SECONDS: f64 = 2.0;

/// A tone that begins after half a second. `options` are ffmpeg's.
fn encode(path: &Path, options: &str) {
    let tone = format!("aevalsrc='0.5*sin(2*PI*440*t)*gte(t,0.5)':s={RATE}:d={SECONDS}");
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg.args(["-v", "error", "-y", "-f", "lavfi", "-i", &tone]);
    let status = ffmpeg.args(options.split_whitespace()).arg(path).status();
    assert!(status.expect("scripts/test installs ffmpeg").success());
}

fn first_loud_second(sound: &Sound) -> f64 {
    let first = sound.frames.iter().position(|[left, _]| left.abs() > 3000);
    first.unwrap() as f64 / f64::from(sound.rate)
}

#[test]
fn every_format_has_its_length_and_its_sound_on_time() {
    let folder = tempfile::tempdir().unwrap();
    for (name, options) in [
        ("plain.wav", ""),
        ("float.wav", "-c:a pcm_f32le -ac 2"),
        ("surround.wav", "-c:a pcm_s24le -ac 6"),
        ("piped.wav", "-seekable 0"),
        ("tone.flac", ""),
        ("tone.ogg", "-c:a libvorbis"),
        ("tagged.mp3", "-metadata title=Tone"),
        ("misnamed.ogg", "-f mp3"),
    ] {
        let path = folder.path().join(name);
        encode(&path, options);
        let sound = sound::read(&path).unwrap();
        assert_eq!((sound.seconds(), &sound.damage), (SECONDS, &None), "{name}");
        assert!((first_loud_second(&sound) - 0.5).abs() < 0.002, "{name}");
    }
}

#[test]
fn an_mp3_is_read_to_its_end_whatever_length_it_seems_to_have() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tone.mp3");
    let seconds = || sound::read(&path).unwrap().seconds();
    // Silence takes few bytes, so its length is not what the first frames suggest.
    encode(&path, "-q:a 2 -write_xing 0 -af areverse,apad=pad_dur=8");
    assert!((seconds() - SECONDS - 8.0).abs() < 0.15, "{}", seconds());
    encode(&path, "");
    std::fs::write(&path, std::fs::read(&path).unwrap().repeat(2)).unwrap();
    assert!((seconds() - 2.0 * SECONDS).abs() < 0.15, "{}", seconds());
}

#[test]
fn a_damaged_file_is_refused_or_read_with_a_warning_and_never_panics() {
    let folder = tempfile::tempdir().unwrap();
    let damaged = folder.path().join("damaged");
    let read = |bytes: &[u8]| {
        std::fs::write(&damaged, bytes).unwrap();
        let sound = sound::read(&damaged);
        sound.map_err(|error| error.downcast::<Refusal>().unwrap().0)
    };
    for name in ["tone.wav", "tone.flac", "tone.mp3", "tone.ogg"] {
        let path = folder.path().join(name);
        encode(&path, "");
        let bytes = std::fs::read(&path).unwrap();
        let half = read(&bytes[..bytes.len() * 3 / 4]);
        let problem = half.map_or_else(Some, |sound| sound.damage);
        assert!(problem.is_some(), "{name} is cut short in silence");
        for bits in testing::numbers(3).take(12) {
            let mut flipped = bytes.clone();
            flipped[(bits >> 8) as usize % 200] ^= bits as u8;
            if let Ok(sound) = read(&flipped) {
                assert!(!sound.frames.is_empty());
            }
        }
    }
    for bytes in [&b""[..], b"RIFF", b"not a song at all"] {
        assert!(
            read(bytes)
                .err()
                .unwrap()
                .contains("damaged: it is not a WAV")
        );
    }
}
