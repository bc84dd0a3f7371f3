//! The Detail control.

use egui::{RichText, Ui};

use super::status::{DeviceInfo, Playback};
use super::view_state::Controls;
use super::{theme, widgets};

/// The target that the "Lighten" button sets.
const LIGHTENED_FPS: f64 = 30.0;

pub fn show(ui: &mut Ui, controls: &mut Controls, device: &DeviceInfo, playback: &Playback) {
    if let Some(fps) = controls.target_fps {
        let count = widgets::format_number(playback.particle_count.into());
        let percent = 100.0 * playback.render_scale;
        let text = format!("For {fps} fps: {count} particles, at {percent:.0}% resolution");
        ui.label(theme::small(text));
    } else if device.adapter.is_software() {
        ui.horizontal(|ui| {
            let text = RichText::new("This is a software device, so it is slow.");
            ui.label(text.small().color(theme::ACCENT));
            let help = "Sets a frame-rate target, which draws less";
            if ui.small_button("Lighten").on_hover_text(help).clicked() {
                controls.target_fps = Some(LIGHTENED_FPS);
            }
        });
    }
}
