//! Results on their way to files. Frames are encoded on other threads while the next ones are made.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{SyncSender, sync_channel};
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

/// The path with a number in place of its `%05d`, or of another width. `None` if it has no such mark.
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

/// Writes frames as one PNG, numbered PNGs or a video.
pub struct FrameWriter {
    /// Dropped first, which ends the encoders.
    sender: Option<SyncSender<(u64, Download<u32>)>>,
    encoders: Vec<Task<Result<Option<Video>>>>,
    written: u64,
}

impl FrameWriter {
    /// Refuses a bad name, and fails without ffmpeg, before any frame is made.
    pub fn new(path: &Path, framing: Framing, fps: f64, scene: &Scene) -> Result<Self> {
        let mut video = video::is_video(path)
            .then(|| Video::start(path, framing.size, fps, framing.blue_first))
            .transpose()?;
        if video.is_none() {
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
            cores.min(8)
        } else {
            1
        };
        let (sender, receiver) = sync_channel::<(u64, Download<u32>)>(3);
        let (receiver, scene) = (
            Arc::new(Mutex::new(receiver)),
            Arc::new(scene.to_portable_toml()),
        );
        let spawn = |_| {
            let (receiver, scene, path, mut video) = (
                receiver.clone(),
                scene.clone(),
                path.to_owned(),
                video.take(),
            );
            Task::spawn(move || {
                let next = || receiver.lock().unwrap().recv();
                while let Ok((number, frame)) = next() {
                    match &mut video {
                        Some(video) => video.write(frame.wait()?)?,
                        None => picture::write_png(
                            &numbered(&path, number).unwrap_or(path.clone()),
                            framing.size,
                            framing.blue_first,
                            frame.wait()?,
                            &scene,
                        )?,
                    }
                }
                Ok(video)
            })
        };
        Ok(Self {
            encoders: (0..threads).map(spawn).collect(),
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
    pub fn write(&mut self, frame: Download<u32>) -> Result<()> {
        let sent = self
            .sender
            .as_ref()
            .is_some_and(|sender| sender.send((self.written, frame)).is_ok());
        // An encoder ends early only when it fails.
        if !sent || self.encoders.iter().any(Task::is_finished) {
            self.join()?;
        }
        self.written += 1;
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        self.join()?.map_or(Ok(()), Video::finish)
    }

    fn join(&mut self) -> Result<Option<Video>> {
        self.sender = None;
        let results: Vec<_> = self.encoders.drain(..).map(Task::join).collect();
        results
            .into_iter()
            .try_fold(None, |video, result| Ok(video.or(result?)))
    }
}
