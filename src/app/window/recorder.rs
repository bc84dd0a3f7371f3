//! Records the window's picture as a video or as numbered pictures.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::jobs::Jobs;
use crate::engine::{Engine, FrameWriter, LoadedScene};
use crate::gpu;
use crate::render::Framing;

const RECORDING_FPS: f64 = 60.0;

struct Recording {
    writer: FrameWriter,
    path: PathBuf,
}

#[derive(Default)]
pub struct Recorder {
    recording: Option<Recording>,
}

impl Recorder {
    pub fn start(&mut self, path: PathBuf, framing: Framing, loaded: &LoadedScene) -> Result<()> {
        ensure!(
            FrameWriter::takes_every_frame(&path),
            "record to a .mp4, .webm or .gif, or to numbered pictures such as frames/%05d.png"
        );
        let writer = FrameWriter::new(&path, framing, RECORDING_FPS, loaded)?;
        self.recording = Some(Recording { writer, path });
        Ok(())
    }

    /// The file is finished in the background.
    pub fn stop(&mut self, jobs: &mut Jobs) {
        if let Some(Recording { writer, path }) = self.recording.take() {
            jobs.spawn_write(path, |_| writer.finish());
        }
    }

    pub fn is_recording(&self) -> bool {
        self.recording.is_some()
    }

    /// Frames in a second of the recording, or of one that is yet to start.
    pub fn fps(&self) -> f64 {
        match &self.recording {
            Some(recording) => recording.writer.fps(),
            None => RECORDING_FPS,
        }
    }

    pub fn frames(&self) -> Option<u64> {
        Some(self.recording.as_ref()?.writer.frames())
    }

    /// Adds the picture that was drawn last, if it is recording. An error ends the recording.
    /// After a lost device it is left for [`Self::stop`], which saves what there is.
    pub fn capture(&mut self, engine: &mut Engine, time_scale: f64) -> Result<()> {
        let Some(recording) = &mut self.recording else {
            return Ok(());
        };
        let seconds = time_scale / recording.writer.fps();
        let result = recording.writer.capture(engine, seconds);
        if result
            .as_ref()
            .is_err_and(|error| !gpu::is_device_lost(error))
        {
            self.recording = None;
        }
        engine.log.mark("record video");
        result
    }
}
