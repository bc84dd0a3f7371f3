//! Sound files: WAV, FLAC, Ogg Vorbis and MP3, decoded whole to 16-bit stereo.

use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::Result;
use symphonia::core::codecs::audio::AudioDecoder;
use symphonia::core::codecs::audio::well_known::CODEC_ID_MP3;
use symphonia::core::errors::Error;
use symphonia::core::formats::{FormatReader, TrackType};
use symphonia::core::io::MediaSourceStream;
use symphonia::core::packet::Packet;
use symphonia::core::units::Duration;

use super::Problem;
use super::input::Input;
use super::panic_guard::guarded;
use crate::error::{cannot_read, refusal};
use crate::files;

/// Also those of the common formats that are not read, so that a dropped song is answered as a song.
const EXTENSIONS: [&str; 12] = [
    "wav", "wave", "flac", "ogg", "oga", "mp3", "opus", "m4a", "aac", "aif", "aiff", "wma",
];
const NOT_READABLE: &str =
    "it is not a WAV, FLAC, Ogg Vorbis or MP3 file, or it is damaged; convert it to one of those";
const TOO_LONG: &str = "it is longer than the two hours that a track may be; cut it shorter";
const MAX_SECONDS: u64 = 2 * 3600;
/// Two hours at 96 kHz, which take 2.8 GB.
const MAX_FRAMES: u64 = MAX_SECONDS * 96_000;
const SAMPLE_RATES: std::ops::RangeInclusive<u32> = 4000..=384_000;
/// A file may be this much shorter than its header says, in seconds, for the padding of its last block.
const LENGTH_SLACK: f64 = 0.1;
/// The most frames of silence that an encoder's header can declare at the end.
const MAX_MP3_PADDING: u64 = 4095;

/// The left and the right sample.
pub type StereoFrame = [i16; 2];

pub struct Sound {
    pub frames: Vec<StereoFrame>,
    /// Frames in a second.
    pub rate: u32,
    /// What is missing, if the file could be read only in part.
    pub damage: Option<Problem>,
}

impl Sound {
    pub fn seconds(&self) -> f64 {
        self.frames.len() as f64 / f64::from(self.rate)
    }
}

pub fn has_sound_extension(path: &Path) -> bool {
    EXTENSIONS.contains(&files::extension(path).as_str())
}

/// The format is told by the contents. Slow, and for any thread.
pub fn read(path: &Path) -> Result<Sound> {
    let sound = open(path)?.decode_all();
    sound.map_err(|problem| refusal!("{}: {problem}", path.display()))
}

/// Refuses a file that is not sound, from its header alone.
pub fn check(path: &Path) -> Result<()> {
    open(path).map(drop)
}

fn open(path: &Path) -> Result<Decoder> {
    // It refuses a folder or a pipe.
    Input::open_regular(path)?;
    let file = File::open(path).map_err(|error| cannot_read(path, &error))?;
    Decoder::open(file).map_err(|problem| refusal!("{}: {problem}", path.display()))
}

struct Decoder {
    reader: Box<dyn FormatReader>,
    codec: Box<dyn AudioDecoder>,
    track_id: u32,
    is_mp3: bool,
    /// As the header has it, where that can be trusted.
    stated_frames: Option<u64>,
    sound: Sound,
    /// One packet's, interleaved.
    samples: Vec<f32>,
    damaged_packets: u32,
}

impl Decoder {
    fn open(file: File) -> Result<Self, Problem> {
        let stream = MediaSourceStream::new(Box::new(file), Default::default());
        let probe = symphonia::default::get_probe();
        let hint = Default::default();
        let reader =
            guarded(|| probe.probe(&hint, stream, Default::default(), Default::default()))?;
        let reader = reader.or(Err(NOT_READABLE))?;
        let track = reader.default_track(TrackType::Audio).ok_or(NOT_READABLE)?;
        let params = track.codec_params.as_ref().and_then(|all| all.audio());
        let params = params.ok_or(NOT_READABLE)?;
        let codecs = symphonia::default::get_codecs();
        let codec = guarded(|| codecs.make_audio_decoder(params, &Default::default()))?;
        let codec = codec.or(Err(NOT_READABLE))?;
        let rate = params.sample_rate.ok_or(NOT_READABLE)?;
        if !SAMPLE_RATES.contains(&rate) {
            return Err(format!(
                "its sample rate of {rate} Hz is not from 4 to 384 kHz; resample it"
            ));
        }
        // The length of an MP3 without an encoder's header is a guess from its first frames.
        let is_mp3 = params.codec == CODEC_ID_MP3;
        let is_guessed = is_mp3 && track.delay.is_none();
        let stated_frames = track.num_frames.filter(|_| !is_guessed);
        if stated_frames.is_some_and(|frames| frames > max_frames(rate)) {
            return Err(TOO_LONG.into());
        }
        Ok(Self {
            track_id: track.id,
            is_mp3,
            stated_frames,
            reader,
            codec,
            sound: Sound {
                frames: Vec::new(),
                rate,
                damage: None,
            },
            samples: Vec::new(),
            damaged_packets: 0,
        })
    }

    fn decode_all(mut self) -> Result<Sound, Problem> {
        let is_whole = loop {
            match guarded(|| self.reader.next_packet()) {
                Ok(Ok(Some(packet))) if packet.track_id != self.track_id => {}
                Ok(Ok(Some(packet))) => self.decode(packet),
                Ok(Ok(None)) => break true,
                // Only the stated length can tell this from a whole file with a few bytes after it.
                Ok(Err(Error::IoError(error))) if error.kind() == ErrorKind::UnexpectedEof => {
                    break true;
                }
                Ok(Err(_)) | Err(_) => break false,
            }
            if self.sound.frames.len() as u64 > max_frames(self.sound.rate) {
                return Err(TOO_LONG.into());
            }
        };
        if self.sound.frames.is_empty() {
            return Err("it holds no sound".into());
        }
        if let Some(stated) = self.stated_frames.filter(|_| self.is_mp3)
            && self.sound.frames.len() as u64 <= stated + MAX_MP3_PADDING
        {
            self.sound.frames.truncate(stated as usize);
        }
        self.sound.damage = self.describe_damage(is_whole);
        self.sound.frames.shrink_to_fit();
        Ok(self.sound)
    }

    /// A packet that cannot be decoded becomes silence, so that what follows keeps its time.
    fn decode(&mut self, mut packet: Packet) {
        // The reader would cut off all that follows a guessed length, or the first of several joined files.
        if self.is_mp3 {
            packet.trim_end = Duration::ZERO;
        }
        let rate = self.sound.rate;
        let channels = guarded(|| {
            let buffer = self.codec.decode(&packet).ok()?;
            buffer.copy_to_vec_interleaved(&mut self.samples);
            (buffer.spec().rate() == rate).then_some(buffer.num_planes())
        });
        let frames = &mut self.sound.frames;
        if let Ok(Some(channels @ 1..)) = channels {
            frames.extend(self.samples.chunks_exact(channels).map(to_stereo));
        } else {
            let missing = packet.dur.get().min(rate.into()) as usize;
            frames.resize(frames.len() + missing, [0; 2]);
            self.damaged_packets += 1;
        }
    }

    fn describe_damage(&self, is_whole: bool) -> Option<Problem> {
        let seconds = self.sound.seconds();
        let stated = self.stated_frames.unwrap_or(0) as f64 / f64::from(self.sound.rate);
        if stated > seconds + LENGTH_SLACK {
            Some(format!(
                "it is damaged or cut short, and only {seconds:.1} of its {stated:.1} s could be read"
            ))
        } else if !is_whole {
            Some(format!("only its first {seconds:.1} s could be read"))
        } else if self.damaged_packets > 0 {
            let count = self.damaged_packets;
            Some(format!("{count} of its blocks are damaged, and are silent"))
        } else {
            None
        }
    }
}

fn max_frames(rate: u32) -> u64 {
    MAX_FRAMES.min(MAX_SECONDS * u64::from(rate))
}

/// Channels beyond the first two go to both sides.
fn to_stereo(channels: &[f32]) -> StereoFrame {
    let [left, right] = match *channels {
        [mono] => [mono, mono],
        [left, right] => [left, right],
        _ => {
            let others: f32 = channels[2..].iter().sum();
            [channels[0], channels[1]].map(|side| 0.5 * (side + 0.5 * others))
        }
    };
    // The cast saturates.
    [(left * 32768.0) as i16, (right * 32768.0) as i16]
}
