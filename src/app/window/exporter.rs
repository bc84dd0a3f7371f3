//! Makes an export on another thread, with a device and an engine of its own. So the window's run,
//! its history and its framing stay as they are.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::app::ui::export::{ExportDialog, Progress, Request};
use crate::engine::{Engine, FrameSequence, FrameWriter, LoadedScene, QueueMode};
use crate::error::describe;
use crate::gpu::Gpu;
use crate::render::Framing;
use crate::task::Task;
use crate::{console, interrupt};

#[derive(Default)]
struct Shared {
    frames_made: AtomicU64,
    is_cancelled: AtomicBool,
}

pub struct Exporter {
    shared: Arc<Shared>,
    /// The frames that come before the range, and those in it.
    lead_in: u64,
    total_frames: u64,
    /// When frames were first seen to be made, and how many there were.
    first_seen: Option<(Instant, u64)>,
    task: Option<Task<Result<String>>>,
}

impl Exporter {
    /// A bad name, and a missing ffmpeg, are refused here.
    pub fn start(request: Request, loaded: LoadedScene, gpu: &Gpu) -> Result<Self> {
        let framing = Framing {
            is_transparent: request.is_transparent,
            ..Framing::new(request.size)
        };
        let writer = FrameWriter::new(&request.path, framing, request.fps, &loaded)?;
        let sequence = FrameSequence {
            framing,
            rate: writer.fps() / request.speed,
            frames: request.frames(writer.fps()),
        };
        let shared = Arc::new(Shared::default());
        let lead_in = sequence.frames.start() - 1;
        let total_frames = sequence.frames.end() - lead_in;
        let job = Job {
            request,
            loaded,
            sequence,
            shared: shared.clone(),
        };
        let open_device = gpu.second_device();
        Ok(Self {
            shared,
            lead_in,
            total_frames,
            first_seen: None,
            task: Some(Task::spawn(move || job.run(&open_device()?, writer))),
        })
    }

    pub fn cancel(&self) {
        self.shared.is_cancelled.store(true, Ordering::Relaxed);
    }

    /// Tells the dialog how it stands. Returns whether it has ended.
    pub fn report_to(&mut self, dialog: &mut ExportDialog) -> bool {
        if let Some(task) = self.task.take_if(|task| task.is_finished()) {
            let outcome = task.join().map_err(|error| describe(&error));
            if let Err(text) = &outcome {
                console::message!("warning: {text}");
            }
            dialog.progress = None;
            dialog.outcome = Some(outcome);
            return true;
        }
        let stepped = self.shared.frames_made.load(Ordering::Relaxed);
        let made = stepped.saturating_sub(self.lead_in);
        if made > 0 {
            self.first_seen.get_or_insert((Instant::now(), made));
        }
        let timed = self.first_seen.filter(|(_, first)| made > *first);
        dialog.progress = Some(Progress {
            lead_in: (0 < stepped && made == 0).then(|| stepped as f32 / self.lead_in as f32),
            made,
            total: self.total_frames,
            seconds_left: timed.map(|(since, first)| {
                let left = (self.total_frames - made) as f64;
                since.elapsed().as_secs_f64() * left / (made - first) as f64
            }),
        });
        false
    }
}

/// A window that closes does not wait for its export.
impl Drop for Exporter {
    fn drop(&mut self) {
        self.cancel();
    }
}

struct Job {
    request: Request,
    loaded: LoadedScene,
    sequence: FrameSequence,
    shared: Arc<Shared>,
}

impl Job {
    /// Returns what to tell the user.
    fn run(self, gpu: &Arc<Gpu>, mut writer: FrameWriter) -> Result<String> {
        let mut engine = Engine::offscreen(gpu, &self.loaded, QueueMode::Async)?;
        let is_cancelled = || self.shared.is_cancelled.load(Ordering::Relaxed);
        let shot = self.sequence.render(&mut engine, &mut writer, |_| {
            self.shared.frames_made.fetch_add(1, Ordering::Relaxed);
            ensure!(!is_cancelled(), "cancelled");
            interrupt::check()
        });
        let frames = writer.frames();
        let folder = self.request.folder();
        if is_cancelled() {
            return Ok(match folder.filter(|_| frames > 0) {
                Some(folder) => format!(
                    "Cancelled. The first {frames} pictures are in {}",
                    folder.display()
                ),
                None => "Cancelled. Nothing was written.".into(),
            });
        }
        shot?;
        writer.finish()?;
        let mut message = match folder {
            Some(folder) => format!("Saved {frames} pictures in {}", folder.display()),
            None => format!("Saved {}", self.request.path.display()),
        };
        if let Some(warning) = engine.take_replay_warning() {
            message += &format!(", but {warning}");
        }
        Ok(message)
    }
}
