//! Screenshots of the window, at its own size or any other.

use std::path::Path;

use anyhow::Result;

use super::device::Device;
use super::gui::Gui;
use crate::app::ui::{ScreenshotOptions, Workspace};
use crate::engine::FrameWriter;
use crate::render::Framing;

/// Draws the picture, and returns the writer that is saving it.
///
/// Comes before a frame's panel, whose glyphs a panel at another scale could move.
pub fn take(
    path: &Path,
    options: ScreenshotOptions,
    device: &mut Device,
    gui: &Gui,
    workspace: &mut Workspace,
) -> Result<FrameWriter> {
    let mut framing = Framing::new(options.size.unwrap_or(device.framing.size));
    let mut panel = None;
    if options.with_panel {
        panel = Some(gui.run_at_size(framing.size, workspace, device)?);
        framing.centre = workspace.viewport.centre;
        framing.zoom = workspace.viewport.zoom;
        framing.blue_first = device.swapchain.is_bgra();
    }
    let mut writer = FrameWriter::for_one_frame(path, framing, &workspace.document.loaded())?;
    device.engine.show_newest();
    let picture = device.engine.draw(framing)?;
    let pixels = match &panel {
        Some(panel) => device.overlay.capture(&picture, framing.size, panel)?,
        None => device.engine.download_picture()?,
    };
    writer.write(pixels)?;
    Ok(writer)
}
