//! Everything that lives and dies with the Vulkan device: the engine, egui's overlay and the swapchain.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use glam::{UVec2, Vec4};
use winit::window::Window;

use super::warning_monitor::WarningMonitor;
use crate::app::ui::{MemoryUsage, Notices, RunningSystem};
use crate::engine::{Engine, LoadedScene, QueueMode, StartingEngine};
use crate::gpu::{self, Buffer, Download, Overlay, Swapchain};
use crate::render::Framing;
use crate::scene::System;

/// A device that fails again this soon is failing because of the scene, and another rebuild would not help.
const MIN_TIME_BETWEEN_REBUILDS: Duration = Duration::from_secs(30);
/// A driver that is resetting its GPU offers no device for a moment.
const RESET_TIMEOUT: Duration = Duration::from_secs(3);
const RETRY_INTERVAL: Duration = Duration::from_millis(500);
const MIN_MEMORY_SCALE: f32 = 0.125;

pub struct Device {
    /// That of the last frame drawn.
    pub framing: Framing,
    /// The largest render scale that the GPU's memory allows, for this window size and scene.
    memory_scale: f32,
    options: gpu::Options,
    rebuilt_at: Option<Instant>,
    color_range: Option<Download<Vec4>>,
    warning_monitor: WarningMonitor,
    pub engine: Engine,
    pub overlay: Overlay,
    pub swapchain: Swapchain,
}

/// A device that can draw egui, while its engine is still being built.
pub struct OpeningDevice {
    options: gpu::Options,
    pub engine: StartingEngine,
    pub overlay: Overlay,
    pub swapchain: Swapchain,
}

impl OpeningDevice {
    pub fn new(
        swapchain: Swapchain,
        options: &gpu::Options,
        loaded: &LoadedScene,
        queues: QueueMode,
    ) -> Result<Self> {
        // First, or its one pipeline would queue up behind the engine's in the driver.
        let overlay = swapchain.create_overlay()?;
        let gpu = swapchain.gpu();
        Ok(Self {
            options: options.clone(),
            engine: StartingEngine::new(gpu, &loaded.scene, &loaded.start, queues, true)?,
            overlay,
            swapchain,
        })
    }

    /// Waits for the engine.
    pub fn finish(self) -> Result<Device> {
        let mut engine = self.engine.finish()?;
        engine.keep_history();
        Ok(Device {
            framing: Framing::new(UVec2::ONE),
            memory_scale: 1.0,
            options: self.options,
            rebuilt_at: None,
            color_range: None,
            warning_monitor: WarningMonitor::default(),
            engine,
            overlay: self.overlay,
            swapchain: self.swapchain,
        })
    }
}

impl Device {
    fn open(
        window: &Arc<Window>,
        options: &gpu::Options,
        loaded: &LoadedScene,
        queues: QueueMode,
    ) -> Result<Self> {
        let swapchain = Swapchain::new(window.clone(), options)?;
        OpeningDevice::new(swapchain, options, loaded, queues)?.finish()
    }

    pub fn can_rebuild_after(&self, error: &anyhow::Error) -> bool {
        let is_device_fault = gpu::is_device_lost(error) || gpu::is_out_of_memory(error);
        let is_recent = |time: Instant| time.elapsed() <= MIN_TIME_BETWEEN_REBUILDS;
        is_device_fault && !self.rebuilt_at.is_some_and(is_recent)
    }

    pub fn was_rebuilt(&self) -> bool {
        self.rebuilt_at.is_some()
    }

    /// Makes the device again. The particles went with the old one, so the scene restarts.
    pub fn rebuild(
        self,
        window: &Arc<Window>,
        loaded: &LoadedScene,
        queues: QueueMode,
    ) -> Result<Self> {
        let options = self.options.clone();
        let framing = self.framing;
        let memory_scale = self.memory_scale;
        // A window takes one swapchain at a time, and the new device may need the old one's memory.
        drop(self);
        let began = Instant::now();
        let mut device = loop {
            match Self::open(window, &options, loaded, queues) {
                Ok(device) => break device,
                Err(error) if began.elapsed() >= RESET_TIMEOUT => return Err(error),
                Err(_) => std::thread::sleep(RETRY_INTERVAL),
            }
        };
        device.framing = framing;
        device.memory_scale = memory_scale;
        device.rebuilt_at = Some(Instant::now());
        Ok(device)
    }

    /// Whether the engine has work that takes more frames, even when paused.
    pub fn is_busy(&self) -> bool {
        let engine = &self.engine;
        self.is_preparing()
            || engine.world.is_busy()
            || engine.is_jumping()
            || engine.wants_statistics
    }

    /// Whether a scene is still being built or warmed up.
    pub fn is_preparing(&self) -> bool {
        self.engine.is_changing() || self.engine.is_warming_up()
    }

    /// Tries the full resolution again, as when the window's size or the scene has changed.
    pub fn reset_memory_scale(&mut self) {
        self.memory_scale = 1.0;
    }

    /// Draws the scene, at a lower render scale for as long as memory runs out.
    pub fn draw(&mut self, framing: Framing, notices: &mut Notices) -> Result<Buffer<u32>> {
        self.framing = framing;
        let mut has_failed = false;
        loop {
            self.framing.render_scale = framing.render_scale.min(self.memory_scale);
            let error = match self.engine.draw(self.framing) {
                Ok(picture) => return Ok(picture),
                Err(error) => error,
            };
            if !gpu::is_out_of_memory(&error) || self.memory_scale <= MIN_MEMORY_SCALE {
                return Err(error);
            }
            // What the last size and the checkpoints held is free once the GPU is idle, which may be enough.
            self.engine.drop_checkpoints();
            self.engine.flush()?;
            if has_failed {
                self.memory_scale *= 0.5;
                let percent = 100.0 * self.memory_scale;
                notices.error(&anyhow!(
                    "the GPU has too little memory for this picture, so it is drawn at {percent}% size; \
                     a smaller window or fewer particles would make room"
                ));
            }
            has_failed = true;
        }
    }

    /// What is wrong with the running scene.
    pub fn poll_warnings(&mut self) -> Result<Vec<String>> {
        let is_software = self.engine.gpu.adapter.is_software();
        self.warning_monitor
            .poll(&mut self.engine.world, is_software)
    }

    pub fn memory_usage(&self) -> MemoryUsage {
        let gpu = &self.engine.gpu;
        let used = gpu::Purpose::ALL.map(|purpose| (purpose.name(), gpu.memory_used(purpose)));
        MemoryUsage {
            bytes_by_purpose: used.into(),
            budget: gpu.memory_budget(),
        }
    }

    pub fn running_systems(&self) -> Vec<RunningSystem> {
        let describe = |system: &System| RunningSystem {
            name: system.name.clone(),
            count: system.count(),
        };
        self.engine
            .world
            .scene()
            .systems
            .iter()
            .map(describe)
            .collect()
    }

    /// Starts to read back the ends of a system's palette, unless a read-back is under way or nothing is drawn yet.
    pub fn request_color_range(&mut self, system: usize) -> Result<()> {
        if self.color_range.is_none() && self.engine.log.next_number() > 0 {
            self.color_range = self.engine.download_color_range(system)?;
        }
        Ok(())
    }

    /// The low and the high end of the palette, once their read-back has arrived.
    pub fn take_color_range(&mut self) -> Result<Option<[f32; 2]>> {
        // Waiting for one that has failed gives its error.
        let is_over = |download: &mut Download<Vec4>| download.is_ready().unwrap_or(true);
        let Some(download) = self.color_range.take_if(is_over) else {
            return Ok(None);
        };
        let range = download.wait()?[0];
        Ok(Some([range.x, range.y]))
    }
}
