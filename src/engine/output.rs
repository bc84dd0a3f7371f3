//! Results on their way to files. Frames are encoded on other threads while the next ones are made.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex};

use anyhow::Result;

use super::Engine;
use super::loaded_scene::LoadedScene;
use super::soundtrack::Soundtrack;
use crate::error::refuse;
use crate::files::{self, Clarity, Draft, Series};
use crate::formats::ExportFormat;
use crate::formats::scene_png::{self, CarriedScene, PixelLayout};
use crate::formats::video::{self, Audio, Video};
use crate::gpu::Download;
use crate::render::Framing;
use crate::scene::Scene;
use crate::sim::Frozen;
use crate::task::Task;

/// Writes particles, or a snapshot, as the path's extension says.
pub fn save_state(path: &Path, scene: &Scene, state: &Frozen) -> Result<()> {
    if files::extension(path) == "mote" {
        return Draft::new(path)?.write(|out| state.write_snapshot(out, &scene.moved_to(path)));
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
    series: Option<Series>,
    framing: Framing,
    scene: CarriedScene,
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
                let path = match &self.series {
                    Some(series) => series.path(frame.number),
                    None => self.path.clone(),
                };
                let layout = PixelLayout {
                    blue_first: self.framing.blue_first,
                    has_alpha: self.framing.is_transparent,
                };
                scene_png::write(&path, self.framing.size, layout, pixels, &self.scene)?;
            }
        }
        Ok(video)
    }
}

fn picture_series(path: &Path) -> Option<Series> {
    Series::named_by(path, Clarity::Likely).filter(|_| !video::is_video(path))
}

/// Writes frames as one PNG, numbered PNGs or a video.
pub struct FrameWriter {
    /// Dropped first, which ends the encoders.
    sender: Option<SyncSender<QueuedFrame>>,
    encoders: Vec<Task<Result<Option<Video>>>>,
    path: PathBuf,
    fps: f64,
    written: u64,
    soundtrack: Soundtrack,
}

impl FrameWriter {
    /// Refuses a bad name, and fails without ffmpeg, before any frame is made.
    pub fn new(path: &Path, framing: Framing, fps: f64, loaded: &LoadedScene) -> Result<Self> {
        Self::with_series(path, picture_series(path), framing, fps, loaded)
    }

    /// For a screenshot, whose name is never a series'.
    pub fn for_one_frame(path: &Path, framing: Framing, loaded: &LoadedScene) -> Result<Self> {
        Self::with_series(path, None, framing, 1.0, loaded)
    }

    fn with_series(
        path: &Path,
        series: Option<Series>,
        framing: Framing,
        wanted_fps: f64,
        loaded: &LoadedScene,
    ) -> Result<Self> {
        let fps = video::playable_fps(path, wanted_fps);
        let first_path = series
            .as_ref()
            .map_or(path.to_owned(), |series| series.path(0));
        let mut video = None;
        if video::is_video(path) {
            if framing.is_transparent {
                refuse!(
                    "{} cannot be transparent, since only PNGs can; name numbered PNGs such as \
                     frames/%05d.png, or keep the background",
                    path.display()
                );
            }
            video = Some(Video::start(path, framing.size, fps, framing.blue_first)?);
        } else {
            if files::extension(path) != "png" {
                refuse!(
                    "cannot tell the format of {}; end its name in .png, .mp4, .webm or .gif",
                    path.display()
                );
            }
            Draft::new(&first_path)?;
        }
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = if series.is_some() {
            cores.min(MAX_PNG_THREADS)
        } else {
            1
        };
        let (sender, receiver) = sync_channel(MAX_QUEUED_FRAMES);
        let encoder = Arc::new(Encoder {
            frames: Mutex::new(receiver),
            path: path.to_owned(),
            series,
            framing,
            scene: CarriedScene {
                toml: loaded.scene.moved_to(&first_path).to_toml(),
                had_loaded_particles: loaded.has_loaded_particles(),
            },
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
            path: path.to_owned(),
            fps,
            written: 0,
            soundtrack: Soundtrack::default(),
        })
    }

    /// Whether a path takes every frame, as against only the last.
    pub fn takes_every_frame(path: &Path) -> bool {
        video::is_video(path) || picture_series(path).is_some()
    }

    /// The rate to make frames at. For a GIF it may be lower than the one that was asked for.
    pub fn fps(&self) -> f64 {
        self.fps
    }

    pub fn frames(&self) -> u64 {
        self.written
    }

    /// Adds the picture that an engine drew last, with the sound of the `seconds` of simulated time before it.
    pub fn capture(&mut self, engine: &mut Engine, seconds: f64) -> Result<()> {
        self.write(engine.download_picture()?)?;
        let source = engine.world.drive().timing_in(engine.world.scene());
        self.soundtrack.add_frame(source, engine.time(), seconds);
        Ok(())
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

    /// Without a frame it fails, and leaves no file.
    pub fn finish(mut self) -> Result<()> {
        let video = self.join()?;
        if self.written == 0 {
            refuse!(
                "{} was not written, because no frames were recorded",
                self.path.display()
            );
        }
        let Some(video) = video else {
            return Ok(());
        };
        let Some(rate) = self.soundtrack.rate() else {
            return video.finish(None);
        };
        let write = &|out: &mut dyn std::io::Write| self.soundtrack.write(out, rate, self.fps);
        video.finish(Some(Audio { rate, write }))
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
