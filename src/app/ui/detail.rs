//! The Detail control: how much of the scene runs on this device. It is no edit of the scene.

use std::ops::RangeInclusive;

use egui::{Button, Label, RichText, Sense, Slider, Ui};

use super::theme;
use super::view_state::DetailSetting;
use super::widgets::{self, format_number};
use super::workspace::Workspace;
use crate::scene::{Detail, scaled_count};

const RANGE: RangeInclusive<f64> = 0.005..=8.0;
/// A drag that ends within this factor of the scene's own count takes that count.
const SNAP: f64 = 1.12;
const VALUE_WIDTH: f32 = 44.0;
const AUTO_WIDTH: f32 = 46.0;
/// The target that the "Lighten" button sets.
const LIGHTENED_FPS: f64 = 30.0;

const HELP: &str = "How much of the scene runs on this device: its particles, and far down the \
                    resolution too. It is not saved with the scene. Water, sand, flocks and galaxies \
                    restart when it changes.\n\nDouble-click for the scene as it is written.";

pub fn show(ui: &mut Ui, workspace: &mut Workspace) {
    let is_recording = workspace.playback.is_recording();
    let written = workspace.document.scene.count();
    // A scene is never thinned below some count, and a recording never at all.
    let least_count = if is_recording {
        written
    } else {
        scaled_count(written, 0.0)
    };
    let least_part = f64::from(least_count) / f64::from(written);
    let setting = &mut workspace.controls.detail;
    let row = ui.add_enabled_ui(!is_recording, |ui| {
        ui.horizontal(|ui| control_row(ui, setting, least_part))
            .inner
    });
    match row.inner {
        Some(dragged) => {
            let count = scaled_count(written, dragged.particles);
            status_line(ui, describe(workspace, count, dragged.resolution));
        }
        None => status_row(ui, workspace),
    }
}

/// Returns the detail under a drag, which is taken only when it ends, since each count is an allocation.
fn control_row(ui: &mut Ui, setting: &mut DetailSetting, least_part: f64) -> Option<Detail> {
    let draft_id = ui.id().with("detail");
    let draft = ui.data(|data| data.get_temp::<f64>(draft_id));
    let mut value = draft.unwrap_or(setting.detail.particles);
    let name = ui.add(Label::new("Detail").sense(Sense::click()));
    let name = name.on_hover_text(HELP);

    let gap = ui.spacing().item_spacing.x;
    let auto_width = if setting.can_fit {
        AUTO_WIDTH + gap
    } else {
        0.0
    };
    ui.spacing_mut().slider_width = ui.available_width() - VALUE_WIDTH - gap - auto_width;
    let slider = Slider::new(&mut value, RANGE)
        .logarithmic(true)
        .clamping(egui::SliderClamping::Edits);
    let slider = widgets::slider(ui, slider).labelled_by(name.id);
    let is_held = ui.input(|input| input.pointer.any_down());
    if slider.changed() && is_held && (1.0 / SNAP..SNAP).contains(&value) {
        value = 1.0;
    }
    let percent = Label::new(percentage(value.max(least_part)));
    ui.add_sized([VALUE_WIDTH, ui.spacing().interact_size.y], percent);
    if setting.can_fit {
        let auto = Button::new("Auto").selected(setting.is_automatic);
        let help = "Measures this device, and runs as much of the preset as it can in real time";
        let auto = ui.add_sized([AUTO_WIDTH, ui.spacing().interact_size.y], auto);
        setting.is_automatic ^= auto.on_hover_text(help).clicked();
    }

    let is_moved = slider.changed() || draft.is_some();
    if is_moved && is_held {
        ui.data_mut(|data| data.insert_temp(draft_id, value));
        return Some(Detail::chosen(value));
    }
    ui.data_mut(|data| data.remove::<f64>(draft_id));
    if is_moved || name.double_clicked() {
        setting.detail = Detail::chosen(if is_moved { value } else { 1.0 });
        setting.is_automatic = false;
    }
    None
}

fn percentage(part: f64) -> String {
    let percent = 100.0 * part;
    if percent < 9.95 {
        format!("{percent:.1}%")
    } else {
        format!("{percent:.0}%")
    }
}

/// Always as high as a row, so that the slider above it never moves under the pointer.
fn status_line(ui: &mut Ui, text: String) {
    ui.horizontal(|ui| ui.add(Label::new(theme::small(text)).truncate()));
}

fn status_row(ui: &mut Ui, workspace: &mut Workspace) {
    let playback = &workspace.playback;
    // Until a new scene is ready, the count that runs is the old scene's.
    let count = if playback.is_preparing {
        let part = workspace.controls.detail.detail.particles;
        scaled_count(workspace.document.scene.count(), part)
    } else {
        playback.particle_count
    };
    let mut text = describe(workspace, count, playback.render_scale);
    let controls = &mut workspace.controls;
    if let Some(fps) = controls.target_fps {
        text = format!("For {fps} fps: {text}");
    }
    let is_untouched = controls.target_fps.is_none()
        && !controls.detail.is_automatic
        && controls.detail.detail == Detail::FULL;
    if is_untouched && workspace.device.adapter.is_software() {
        ui.horizontal(|ui| {
            let text = RichText::new("This is a software device, so it is slow.");
            ui.label(text.small().color(theme::ACCENT));
            let help = "Sets a frame-rate target, which draws less";
            if ui.small_button("Lighten").on_hover_text(help).clicked() {
                controls.target_fps = Some(LIGHTENED_FPS);
            }
        });
    } else {
        status_line(ui, text);
    }
}

fn describe(workspace: &Workspace, running: u32, resolution: f64) -> String {
    let document = &workspace.document;
    let written = document.scene.count();
    let count = |count: u32| format_number(count.into());
    let mut text = if running == written || document.has_loaded_particles() {
        format!("{} particles", count(written))
    } else {
        format!(
            "{} particles for the scene's {}",
            count(running),
            count(written)
        )
    };
    if resolution < 1.0 {
        text += &format!(", at {:.0}% resolution", 100.0 * resolution);
    }
    text
}
