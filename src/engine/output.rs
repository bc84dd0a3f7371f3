//! Results on their way to files. Frames are encoded on other threads while the next ones are made.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex};

use anyhow::Result;

use crate::error::refuse;
use crate::files::{self, Draft};
use crate::formats::video::{self, Video};
use crate::formats::{ExportFormat, picture};
use crate::gpu::Download;
use crate::render::Framing;
use crate::scene::Scene;
use crate::sim::Frozen;
use crate::task::Task;

/// The path with a number in place of its `%05d`, or of another width.
/// `None` if it has no such mark.
pub fn numbered(pattern: &Path, number: u64) -> Option<PathBuf> {
    let pattern = pattern.to_str()?;
    pattern.rmatch_indices('%').find_map(|(at, _)| {
        let (width, after) = pattern[at + 1..].split_once('d')?;
        let width = if width.is_empty() {
            0
        } else {
            width.parse().ok().filter(|width: &usize| *width <= 20)?
        };
        Some(format!("{}{number:0width$}{after}", &pattern[..at]).into())
    })
}

/// Writes particles, or a snapshot, as the path's extension says.
pub fn save_state(path: &Path, scene: &Scene, state: &Frozen) -> Result<()> {
    if files::extension(path) == "mote" {
        return Draft::new(path)?.write(|out| state.write_snapshot(out, scene));
    }
    let format = ExportFormat::of(path)?;
    Draft::new(path)?.write(|out| format.write(out, state))
}

const MAX_PNG_THREADS: usize = 8;
/// How far the encoders may fall behind before `write` blocks.
const MAX_QUEUED_FRAMES: usize = 3;

struct QueuedFrame {
    number: u64,
    pixels: Download<u32>,
}

/// What the encoding threads share.
struct Encoder {
    frames: Mutex<Receiver<QueuedFrame>>,
    path: PathBuf,
    framing: Framing,
    scene_toml: String,
}

impl Encoder {
    /// A function of its own, so that the lock is released before the frame is encoded.
    fn next_frame(&self) -> Option<QueuedFrame> {
        self.frames.lock().unwrap().recv().ok()
    }

    /// Encodes frames until there are no more, and hands the video back.
    fn run(&self, mut video: Option<Video>) -> Result<Option<Video>> {
        while let Some(frame) = self.next_frame() {
            let pixels = frame.pixels.wait()?;
            if let Some(video) = &mut video {
                video.write(pixels)?;
            } else {
                let path = numbered(&self.path, frame.number).unwrap_or(self.path.clone());
                picture::write_png(
                    &path,
                    self.framing.size,
                    self.framing.blue_first,
                    pixels,
                    &self.scene_toml,
                )?;
            }
        }
        Ok(video)
    }
}

/// Writes frames as one PNG, numbered PNGs or a video.
pub struct FrameWriter {
    /// Dropped first, which ends the encoders.
    sender: Option<SyncSender<QueuedFrame>>,
    encoders: Vec<Task<Result<Option<Video>>>>,
    written: u64,
}

impl FrameWriter {
    /// Refuses a bad name, and fails without ffmpeg, before any frame is made.
    pub fn new(path: &Path, framing: Framing, fps: f64, scene: &Scene) -> Result<Self> {
        let mut video = None;
        if video::is_video(path) {
            video = Some(Video::start(path, framing.size, fps, framing.blue_first)?);
        } else {
            if files::extension(path) != "png" {
                refuse!(
                    "cannot tell the format of {}; end its name in .png, .mp4, .webm or .gif",
                    path.display()
                );
            }
            Draft::new(&numbered(path, 0).unwrap_or(path.to_owned()))?;
        }
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = if video.is_none() && numbered(path, 0).is_some() {
            cores.min(MAX_PNG_THREADS)
        } else {
            1
        };
        let (sender, receiver) = sync_channel(MAX_QUEUED_FRAMES);
        let encoder = Arc::new(Encoder {
            frames: Mutex::new(receiver),
            path: path.to_owned(),
            framing,
            scene_toml: scene.to_portable_toml(),
        });
        let mut encoders = Vec::new();
        for _ in 0..threads {
            let encoder = encoder.clone();
            let video = video.take();
            encoders.push(Task::spawn(move || encoder.run(video)));
        }
        Ok(Self {
            encoders,
            sender: Some(sender),
            written: 0,
        })
    }

    /// Whether a path takes every frame, as against only the last.
    pub fn takes_every_frame(path: &Path) -> bool {
        video::is_video(path) || numbered(path, 0).is_some()
    }

    pub fn frames(&self) -> u64 {
        self.written
    }

    /// Blocks only while the encoders are several frames behind.
    pub fn write(&mut self, pixels: Download<u32>) -> Result<()> {
        let frame = QueuedFrame {
            number: self.written,
            pixels,
        };
        let sent = match &self.sender {
            Some(sender) => sender.send(frame).is_ok(),
            None => false,
        };
        // An encoder ends early only when it fails.
        if !sent || self.encoders.iter().any(Task::is_finished) {
            self.join()?;
        }
        self.written += 1;
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        match self.join()? {
            Some(video) => video.finish(),
            None => Ok(()),
        }
    }

    fn join(&mut self) -> Result<Option<Video>> {
        self.sender = None;
        let results: Vec<_> = self.encoders.drain(..).map(Task::join).collect();
        let mut video = None;
        for result in results {
            video = video.or(result?);
        }
        Ok(video)
    }
}
