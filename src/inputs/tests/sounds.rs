//! Sounds whose contents are known.

use std::f64::consts::TAU;
use std::path::Path;

use crate::formats::sound::Sound;

/// A click track's first click comes this late.
pub const FIRST_CLICK: f64 = 0.3;

/// `wave` gives the amplitude at a time.
pub fn sound(rate: u32, seconds: f64, wave: impl Fn(f64) -> f64) -> Sound {
    let frame = |index: u32| [(32767.0 * wave(f64::from(index) / f64::from(rate))) as i16; 2];
    Sound {
        frames: (0..(seconds * f64::from(rate)) as u32).map(frame).collect(),
        rate,
        damage: None,
    }
}

pub fn tone(hertz: f64, time: f64) -> f64 {
    (TAU * hertz * time).sin()
}

/// White noise from −1 to 1.
pub fn noise(time: f64) -> f64 {
    let bits = xxhash_rust::xxh3::xxh3_64(&time.to_le_bytes());
    bits as f64 / u64::MAX as f64 * 2.0 - 1.0
}

/// A hit at every beat. `hit` takes the time since it.
pub fn hits(per_minute: f64, time: f64, hit: impl Fn(f64) -> f64) -> f64 {
    match time - FIRST_CLICK {
        played @ 0.0.. => hit(played % (60.0 / per_minute)),
        _ => 0.0,
    }
}

pub fn blip(since: f64) -> f64 {
    tone(1000.0, since) * (-since / 0.01).exp()
}

pub fn write_wav(path: &Path, sound: &Sound) {
    let data: &[u8] = bytemuck::cast_slice(&sound.frames);
    let length = data.len() as u32;
    const PCM_STEREO: [u16; 2] = [1, 2];
    const FRAME_BYTES_AND_BITS: [u16; 2] = [4, 16];
    let parts: [&[u8]; 10] = [
        b"RIFF",
        &(length + 36).to_le_bytes(),
        b"WAVEfmt \x10\0\0\0",
        bytemuck::cast_slice(&PCM_STEREO),
        &sound.rate.to_le_bytes(),
        &(4 * sound.rate).to_le_bytes(),
        bytemuck::cast_slice(&FRAME_BYTES_AND_BITS),
        b"data",
        &length.to_le_bytes(),
        data,
    ];
    std::fs::write(path, parts.concat()).unwrap();
}
