//! Video, through the user's own `ffmpeg`.

mod ffmpeg;
mod verify;

use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, anyhow, bail};
use ffmpeg::{Ffmpeg, file_argument};
use glam::UVec2;

use crate::error::refuse;
use crate::files::{self, Draft};

/// Players want even sides and a stated colour space. Old versions of ffmpeg take the colour tags
/// from [`COLOR_TAGS`], and new ones from `setparams`.
const TO_YUV: &str = "pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709,format=yuv420p,\
                      setparams=colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1";
const COLOR_TAGS: &str = "-colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1";
/// A palette for each frame, so that ffmpeg need not hold them all.
const TO_PALETTE: &str = "split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1";

/// A GIF counts a frame's delay in hundredths of a second, in 16 bits.
const GIF_TICKS_PER_SECOND: f64 = 100.0;
const MIN_GIF_FPS: f64 = GIF_TICKS_PER_SECOND / u16::MAX as f64;
/// Browsers play a delay of less than two ticks as ten.
const MAX_GIF_FPS: f64 = GIF_TICKS_PER_SECOND / 2.0;

#[derive(Clone, Copy, PartialEq)]
enum Container {
    Mp4,
    WebM,
    Gif,
}

impl Container {
    fn of(path: &Path) -> Option<Self> {
        match files::extension(path).as_str() {
            "mp4" => Some(Self::Mp4),
            "webm" => Some(Self::WebM),
            "gif" => Some(Self::Gif),
            _ => None,
        }
    }

    /// The output options that add sound to a finished video. `None` if it cannot carry any.
    fn sound_encoding(self) -> Option<&'static str> {
        match self {
            Self::Mp4 => Some("-c:v copy -c:a aac -b:a 256k -ar 48000 -movflags +faststart -f mp4"),
            Self::WebM => Some("-c:v copy -c:a libopus -b:a 192k -ar 48000 -f webm"),
            Self::Gif => None,
        }
    }

    /// ffmpeg's output options, with spaces between them.
    fn encoding(self, fps: f64) -> String {
        match self {
            Self::Mp4 => format!(
                "-vf {TO_YUV} {COLOR_TAGS} -c:v libx264 -preset veryfast -crf 17 -movflags +faststart -f mp4"
            ),
            Self::WebM => format!(
                "-vf {TO_YUV} {COLOR_TAGS} -c:v libvpx-vp9 -crf 26 -b:v 0 -cpu-used 4 -row-mt 1 -f webm"
            ),
            Self::Gif => {
                let last_delay = (GIF_TICKS_PER_SECOND / fps).round();
                format!("-vf {TO_PALETTE} -final_delay {last_delay} -f gif")
            }
        }
    }
}

/// Stereo sound, for a video to carry.
pub struct Audio<'a> {
    pub rate: u32,
    /// Writes all its samples, as little-endian f32.
    pub write: &'a dyn Fn(&mut dyn Write) -> io::Result<()>,
}

pub fn is_video(path: &Path) -> bool {
    Container::of(path).is_some()
}

/// The wanted frame rate, or the highest at which this kind of file plays at the right speed.
pub fn playable_fps(path: &Path, wanted: f64) -> f64 {
    match Container::of(path) {
        Some(Container::Gif) => wanted.min(MAX_GIF_FPS),
        _ => wanted,
    }
}

/// A video under way. Dropped unfinished, it leaves no file.
pub struct Video {
    /// Dropped before the draft, which ffmpeg could otherwise create again.
    ffmpeg: Ffmpeg,
    draft: Draft,
    container: Container,
    frames: u64,
}

impl Video {
    /// `fps` comes from [`playable_fps`].
    pub fn start(path: &Path, size: UVec2, fps: f64, blue_first: bool) -> Result<Self> {
        let container = Container::of(path).context("not a video's name")?;
        if container == Container::Gif && fps < MIN_GIF_FPS {
            refuse!("a GIF cannot show a frame for over 655 s; raise --fps");
        }
        let draft = Draft::new(path)?;
        let pixel_format = if blue_first { "bgr0" } else { "rgb0" };
        let mut command = Ffmpeg::command();
        command
            .arg("-y")
            .args(["-f", "rawvideo"])
            .args(["-pixel_format", pixel_format])
            .args(["-video_size", &format!("{}x{}", size.x, size.y)])
            .args(["-framerate", &fps.to_string()])
            .args(["-i", "pipe:0"])
            .args(container.encoding(fps).split(' '))
            .arg(file_argument(draft.path()))
            .stdin(Stdio::piped());
        Ok(Self {
            ffmpeg: Ffmpeg::start(&mut command)?,
            draft,
            container,
            frames: 0,
        })
    }

    pub fn write(&mut self, pixels: &[u32]) -> Result<()> {
        let input = self.ffmpeg.stdin.as_mut().expect("it is piped");
        if input.write_all(bytemuck::cast_slice(pixels)).is_err() {
            let cause = match self.ffmpeg.wait() {
                Ok(log) => anyhow!("ffmpeg ended before the last frame. {log}"),
                Err(failure) => failure,
            };
            return Err(cause.context(self.cannot_write()));
        }
        self.frames += 1;
        Ok(())
    }

    /// Only a video that is found to be whole takes the file's name.
    pub fn finish(mut self, audio: Option<Audio>) -> Result<()> {
        self.wait_and_verify()
            .with_context(|| self.cannot_write())?;
        if let Some((audio, encoding)) = audio.zip(self.container.sound_encoding()) {
            self.add_sound(&audio, encoding)
                .with_context(|| self.cannot_write())?;
        }
        self.draft.finish()
    }

    /// In a second pass that copies the frames, since a recording's sound is known only once it has ended.
    fn add_sound(&mut self, audio: &Audio, encoding: &str) -> Result<()> {
        let with_sound = Draft::new(self.draft.target())?;
        let mut command = Ffmpeg::command();
        command
            .args(["-y", "-i"])
            .arg(file_argument(self.draft.path()))
            .args(["-f", "f32le", "-ac", "2", "-ar", &audio.rate.to_string()])
            .args(["-i", "pipe:0"])
            .args(encoding.split(' '))
            .arg(file_argument(with_sound.path()))
            .stdin(Stdio::piped());
        let mut ffmpeg = Ffmpeg::start(&mut command)?;
        let mut input = BufWriter::new(ffmpeg.stdin.take().expect("it is piped"));
        let written = (audio.write)(&mut input).and_then(|()| input.flush());
        drop(input);
        // Its own failure explains a broken pipe.
        ffmpeg.wait()?;
        written.context("ffmpeg ended before the sound did")?;
        verify::verify(with_sound.path(), self.container, self.frames)?;
        self.draft = with_sound;
        Ok(())
    }

    fn wait_and_verify(&mut self) -> Result<()> {
        if self.frames == 0 {
            bail!("no frame was recorded");
        }
        let log = self.ffmpeg.wait()?;
        match verify::verify(self.draft.path(), self.container, self.frames) {
            Err(fault) if !log.is_empty() => bail!("{fault:#}; ffmpeg said: {log}"),
            outcome => outcome,
        }
    }

    fn cannot_write(&self) -> String {
        format!("cannot write {}", self.draft.target().display())
    }
}
