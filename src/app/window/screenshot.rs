//! Screenshots of the window, at its own size or any other.

use std::path::PathBuf;

use anyhow::Result;
use egui::{Event, Pos2, RawInput, Rect, ViewportId};
use glam::UVec2;

use super::actions::Recording;
use super::running::Running;
use crate::app::ui;
use crate::engine::FrameWriter;
use crate::gpu::OverlayFrame;
use crate::render::Framing;

impl Running {
    /// Comes before a frame's panel, whose glyphs a panel at another scale could move.
    pub(super) fn take_screenshot(
        &mut self,
        path: PathBuf,
        size: Option<UVec2>,
        with_panel: bool,
    ) -> Result<()> {
        let mut framing = Framing::new(size.unwrap_or(self.framing.size));
        let panel = with_panel
            .then(|| self.lay_out_panel(framing.size))
            .transpose()?;
        if with_panel {
            (framing.centre, framing.zoom) = (self.workspace.centre, self.workspace.zoom);
            framing.blue_first = self.swapchain.is_bgra();
        }
        let mut writer = FrameWriter::new(
            &path,
            framing,
            Recording::FPS,
            &self.workspace.document.scene,
        )?;
        self.engine.show_newest();
        let picture = self.engine.draw(framing)?;
        writer.write(match &panel {
            Some(panel) => self.overlay.capture(&picture, framing.size, panel)?,
            None => self.engine.download_picture()?,
        })?;
        self.jobs.write(path, |_| writer.finish());
        Ok(())
    }

    /// The panel as it would be in this window, were it scaled up to `size`.
    fn lay_out_panel(&mut self, size: UVec2) -> Result<OverlayFrame> {
        let (context, size) = (
            self.input.egui_ctx().clone(),
            egui::vec2(size.x as f32, size.y as f32),
        );
        let pixels_per_point = (size / context.content_rect().size())
            .min_elem()
            .clamp(0.25, 16.0);
        let mut input = RawInput {
            screen_rect: Some(Rect::from_min_size(Pos2::ZERO, size / pixels_per_point)),
            time: Some(context.time()),
            events: vec![Event::PointerGone],
            ..Default::default()
        };
        input
            .viewports
            .entry(ViewportId::ROOT)
            .or_default()
            .native_pixels_per_point = Some(pixels_per_point / context.zoom_factor());
        let mut run = || {
            let output = context.run_ui(input.clone(), |root| ui::show(root, &mut self.workspace));
            self.overlay.prepare(&context, output)
        };
        // What floats is placed by its size in the pass before.
        run()?;
        run()
    }
}
