//! Video, through the user's own `ffmpeg`.

use std::io::{Read, Seek, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, anyhow};
use glam::UVec2;

use crate::files::{self, Draft};

/// Players want even sides and a stated colour space.
const TO_YUV: &str = "pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709,format=yuv420p";
const COLOR_TAGS: &str = "-colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1";

fn encoding(path: &Path) -> Option<String> {
    Some(match files::extension(path).as_str() {
        "mp4" => format!(
            "-vf {TO_YUV} {COLOR_TAGS} -c:v libx264 -preset veryfast -crf 17 -movflags +faststart -f mp4"
        ),
        "webm" => format!(
            "-vf {TO_YUV} {COLOR_TAGS} -c:v libvpx-vp9 -crf 26 -b:v 0 -cpu-used 4 -row-mt 1 -f webm"
        ),
        // A palette for each frame, so that ffmpeg need not hold them all.
        "gif" => "-vf split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1 -f gif"
            .into(),
        _ => return None,
    })
}

pub fn is_video(path: &Path) -> bool {
    encoding(path).is_some()
}

/// A video under way. Dropped unfinished, it leaves no file.
pub struct Video {
    ffmpeg: Child,
    /// A file, since a full pipe would stall ffmpeg.
    log: std::fs::File,
    draft: Option<Draft>,
}

impl Video {
    pub fn start(path: &Path, size: UVec2, fps: f64, blue_first: bool) -> Result<Self> {
        let draft = Draft::new(path)?;
        let log = tempfile::tempfile()?;
        let mut output = std::ffi::OsString::from("file:");
        output.push(draft.path());
        let pixel_format = if blue_first { "bgr0" } else { "rgb0" };
        let encoding = encoding(path).context("not a video's name")?;
        let mut command = Command::new("ffmpeg");
        command
            .args(["-v", "error", "-y"])
            .args(["-f", "rawvideo"])
            .args(["-pixel_format", pixel_format])
            .args(["-video_size", &format!("{}x{}", size.x, size.y)])
            .args(["-framerate", &fps.to_string()])
            .args(["-i", "pipe:0"])
            .args(encoding.split(' '))
            .arg(output)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(log.try_clone()?);
        // Ctrl-C is ours to handle: ffmpeg stops when its input ends.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let ffmpeg = command.spawn().map_err(|error| {
            anyhow!(
                "video needs ffmpeg, which did not start ({}); install it (on Debian or Ubuntu: \
                 `sudo apt install ffmpeg`), or write PNGs to dir/%05d.png",
                error.kind()
            )
        })?;
        Ok(Self {
            ffmpeg,
            log,
            draft: Some(draft),
        })
    }

    pub fn write(&mut self, pixels: &[u32]) -> Result<()> {
        let input = self.ffmpeg.stdin.as_mut().expect("it is piped");
        let written = input.write_all(bytemuck::cast_slice(pixels));
        written.map_err(|_| self.failure())
    }

    pub fn finish(mut self) -> Result<()> {
        // Waiting closes its input.
        if !self.ffmpeg.wait()?.success() {
            return Err(self.failure());
        }
        self.draft.take().expect("it is finished once").finish()
    }

    fn failure(&mut self) -> anyhow::Error {
        let mut log = String::new();
        // The failure is reported even if its log cannot be read.
        if self.ffmpeg.wait().is_ok() && self.log.rewind().is_ok() {
            let _ = self.log.read_to_string(&mut log);
        }
        anyhow!("ffmpeg failed: {}", log.trim())
    }
}

impl Drop for Video {
    fn drop(&mut self) {
        if self.ffmpeg.kill().is_ok() {
            let _ = self.ffmpeg.wait();
        }
    }
}
