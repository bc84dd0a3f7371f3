//! The window's device: opening it, and carrying on after it is lost or runs out of memory.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use winit::window::Window;

use super::running::Running;
use crate::engine::{Engine, Opening, QueueMode};
use crate::error::describe;
use crate::gpu::{self, Buffer, Overlay, Swapchain};

/// A device that fails again this soon is failing because of the scene, and another rebuild would not help.
const PROBATION: Duration = Duration::from_secs(30);
/// A driver that is resetting its GPU offers no device for a moment.
const RESET_TAKES: Duration = Duration::from_secs(3);
const SMALLEST_MEMORY_SCALE: f32 = 0.125;

pub fn open(
    window: &Arc<Window>,
    options: &gpu::Options,
    opening: &Opening,
    queues: QueueMode,
) -> Result<(Engine, Overlay, Swapchain)> {
    let swapchain = Swapchain::new(window.clone(), options)?;
    let engine = Engine::new(
        swapchain.gpu(),
        &opening.scene,
        &opening.start,
        queues,
        true,
    )?;
    Ok((engine, Overlay::new(&swapchain)?, swapchain))
}

impl Running {
    pub fn can_rebuild_after(&self, error: &anyhow::Error) -> bool {
        (gpu::is_device_lost(error) || gpu::is_out_of_memory(error))
            && self.rebuilt.is_none_or(|at| at.elapsed() > PROBATION)
    }

    /// Makes the device again. The particles went with the old one, so the scene restarts.
    pub fn rebuild(mut self, cause: anyhow::Error) -> Result<Self> {
        let kept = self.recovery.flush(&self.workspace.document);
        let opening = self.requests.reset_for_new_engine();
        self.stop_recording();
        // A window takes one swapchain at a time, and the new device may need the old one's memory.
        drop((self.color_range, self.engine, self.overlay, self.swapchain));
        let (began, queues) = (Instant::now(), self.workspace.controls.queues);
        let opened = loop {
            match open(&self.window, &self.gpu_options, &opening, queues) {
                Err(_) if began.elapsed() < RESET_TAKES => std::thread::sleep(RESET_TAKES / 6),
                opened => break opened,
            }
        };
        let (engine, mut overlay, swapchain) = opened
            .inspect_err(|_| {
                if kept {
                    crate::app::document::print_recovery_hint();
                }
            })
            .with_context(|| {
                format!(
                    "{}; then the device could not be opened again",
                    describe(&cause)
                )
            })?;
        overlay.restore_font(self.input.egui_ctx())?;
        self.workspace.forget_device();
        eprintln!("warning: {}; the device was opened again", describe(&cause));
        self.workspace
            .tell("The GPU failed and was opened again, so the scene has restarted.");
        let mut running = Self {
            engine,
            overlay,
            swapchain,
            color_range: None,
            experiment: None,
            rebuilt: Some(Instant::now()),
            ..self
        };
        running.describe_device();
        Ok(running)
    }

    pub(super) fn describe_device(&mut self) {
        let (machine, controls) = (&mut self.workspace.machine, &mut self.workspace.controls);
        (machine.adapter, machine.present_modes) = (
            self.engine.gpu.adapter.clone(),
            self.swapchain.modes().into(),
        );
        controls.queues = self.engine.queues();
        if !machine.present_modes.contains(&controls.present_mode) {
            let wanted = std::mem::take(&mut controls.present_mode);
            eprintln!(
                "warning: this display has no {} present mode, so it is fifo",
                wanted.name()
            );
        }
    }

    /// Draws at [`Self::framing`], and renders smaller for as long as memory runs out.
    pub(super) fn draw_within_memory(&mut self) -> Result<Buffer<u32>> {
        let mut failures = 0;
        loop {
            self.framing.render_scale = self.framing.render_scale.min(self.memory_scale);
            match self.engine.draw(self.framing) {
                Err(error)
                    if gpu::is_out_of_memory(&error)
                        && self.memory_scale > SMALLEST_MEMORY_SCALE => {}
                drawn => return drawn,
            }
            // What the last size held is free once the GPU is idle, which may be enough.
            self.engine.flush()?;
            failures += 1;
            if failures > 1 {
                self.memory_scale *= 0.5;
                let percent = 100.0 * self.memory_scale;
                self.workspace.complain(&anyhow!(
                    "the GPU has too little memory for this picture, so it is drawn at {percent}% size; \
                     a smaller window or fewer particles would make room"
                ));
            }
        }
    }
}
