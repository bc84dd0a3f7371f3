//! The frame's way to the screen: one picture, in the main window or in the output with a preview.

use anyhow::Result;

use super::MainWindow;
use crate::gpu::{Buffer, Composed, PresentMode};
use crate::profile::{Cause, cpu_span};
use crate::render::Framing;
use crate::scene::params::Time;

impl MainWindow {
    /// That of the window whose display sets the pace.
    pub(super) fn present_mode(&self) -> PresentMode {
        // Under vsync both queue modes would take the same time.
        if self.queue_comparison.is_some()
            && let Some(fastest) = self.device.swapchain.modes().last()
        {
            return *fastest;
        }
        self.workspace.controls.present_mode
    }

    /// Returns whether the main window has one. It is at once, if one is held and the window has not changed.
    pub(super) fn acquire_image(&mut self) -> Result<bool> {
        let mode = self.present_mode();
        let device = &mut self.device;
        let generation = device.swapchain.generation();
        let has_image = if self.output.is_some() {
            // Two windows that both waited for their displays would halve the rate.
            let mut modes = device.swapchain.modes().iter().copied();
            let unpaced = modes
                .find(|mode| *mode != PresentMode::Fifo)
                .unwrap_or(mode);
            !self.pacing.is_hidden() && device.swapchain.acquire_if_free(self.size, unpaced)?
        } else {
            device.swapchain.acquire(self.size, mode)?
        };
        if device.swapchain.generation() != generation {
            device.engine.log.note(Cause::Swapchain);
        }
        device.engine.log.mark_wait(cpu_span::WAIT_FOR_IMAGE);
        Ok(has_image)
    }

    /// Where the scene lies in the main window.
    fn main_framing(&self) -> Framing {
        let swapchain = &self.device.swapchain;
        Framing {
            centre: self.workspace.viewport.centre,
            zoom: self.workspace.viewport.zoom,
            blue_first: swapchain.is_bgra(),
            ..Framing::new(swapchain.size())
        }
    }

    pub(super) fn draw_scene(&mut self) -> Result<Buffer<u32>> {
        let brightness = self.workspace.playback.caption_opacity.unwrap_or(1.0);
        let framing = Framing {
            render_scale: self.wanted_detail().resolution as f32,
            fade: brightness * brightness,
            ..match &self.output {
                Some(output) => output.framing(),
                None => self.main_framing(),
            }
        };
        let device = &mut self.device;
        if framing.size != device.framing.size {
            self.recorder.stop(&mut self.jobs);
            device.reset_memory_scale();
        }
        let workspace = &mut self.workspace;
        let picture = device.draw(framing, &mut workspace.notices)?;
        if !workspace.controls.paused && !device.engine.is_jumping() {
            let time_scale = device.engine.world.scene().time.get(Time::SCALE);
            let captured = self.recorder.capture(&mut device.engine, time_scale);
            self.show_failure(captured)?;
        }
        Ok(picture)
    }

    /// Submits the main window's image: the picture or its preview, under the panel.
    pub(super) fn compose(&mut self, picture: Buffer<u32>) -> Result<Composed> {
        let framing = self.main_framing();
        let shown = match &mut self.output {
            Some(output) => Some(output.draw_preview(&picture, framing)?),
            // The output has failed since this picture was drawn for it.
            None if self.device.framing.size != framing.size => None,
            None => Some(picture),
        };
        let device = &mut self.device;
        let panel = self.gui.overlay_frame(&self.workspace, &device.overlay);
        let swapchain = &mut device.swapchain;
        let image = swapchain.compose(shown.as_ref(), &mut device.overlay, panel)?;
        device.engine.log.mark(cpu_span::SUBMIT_PANEL);
        Ok(image)
    }

    /// Returns whether the image reached the window system.
    pub(super) fn present(&mut self, image: Composed) -> Result<bool> {
        let device = &mut self.device;
        // This holds back redraws until the compositor wants one. That keeps a hidden
        // window from blocking in a present, but would cap the modes that are meant to run freely.
        if self.is_on_wayland && device.swapchain.mode() == Some(PresentMode::Fifo) {
            self.window.pre_present_notify();
            self.pacing.owes_present = true;
        }
        let is_presented = device.swapchain.present(image)?;
        self.pacing.owes_present &= !is_presented;
        device.engine.log.mark_wait(cpu_span::PRESENT);
        Ok(is_presented)
    }
}
