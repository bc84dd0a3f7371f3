//! `--report`: gathers every frame, and writes the report when the window closes.

use std::path::PathBuf;

use anyhow::Result;

use super::device::Device;
use crate::console;
use crate::files;
use crate::gpu::PresentMode;
use crate::profile::Frame;
use crate::profile::report::Report;

pub struct ReportWriter {
    path: PathBuf,
    frames: Vec<Frame>,
}

impl ReportWriter {
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            frames: Vec::new(),
        }
    }

    pub fn add_frames(&mut self, frames: &[Frame]) {
        self.frames.extend_from_slice(frames);
    }

    pub fn write(
        mut self,
        device: &mut Device,
        scene_name: &str,
        present_mode: PresentMode,
    ) -> Result<()> {
        let engine = &mut device.engine;
        engine.flush()?;
        self.frames.append(&mut engine.log.finished);
        if engine.is_warming_up() {
            console::message!(
                "warning: the scene was still warming up, so the report times its warm-up and has \
                 no speed or latency; give more --frames, or --set time.warmup=0"
            );
        }
        let state_hash = engine.world.freeze(false)?.hash()?;
        let mut setup = engine.setup(scene_name, device.framing);
        setup.state_hash = state_hash;
        setup.present_mode = Some(present_mode.name().into());
        if device.was_rebuilt() {
            setup.start_up_ms = None;
        }
        let json = Report::new(setup, &self.frames).to_json();
        files::write_whole(&self.path, json.as_bytes())
    }
}
