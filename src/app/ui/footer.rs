//! The foot of the side panel: frame times, and how the device is used.

use egui::{Align, Color32, Label, Layout, Response, RichText, ScrollArea, Ui};

use super::history::History;
use super::status::{DeviceInfo, DisplayInfo};
use super::view_state::Controls;
use super::{charts, theme, widgets};
use crate::engine::QueueMode;
use crate::gpu::PresentMode;
use crate::profile::statistics::fps;

const GRAPH_HEIGHT: f32 = 34.0;

/// Returns the graph's response.
pub fn frame_times(ui: &mut Ui, history: &History) -> Response {
    let stats = &history.frame_stats;
    ui.horizontal(|ui| {
        let rate = RichText::new(format!("{:.0} fps", fps(stats.recent_ms)));
        ui.label(rate.size(15.0).color(Color32::WHITE));
        queue_time(ui, "compute", stats.compute_ms, theme::COMPUTE);
        queue_time(ui, "graphics", stats.graphics_ms, theme::GRAPHICS);
    });
    let graph = charts::frame_graph(ui, history, GRAPH_HEIGHT, None);
    graph
        .response
        .on_hover_text("Frame times. Click for the profiler (P).")
}

fn queue_time(ui: &mut Ui, name: &str, ms: f64, color: Color32) {
    let text = RichText::new(format!("{name} {ms:.2} ms"));
    ui.label(text.small().color(color))
        .on_hover_text("GPU time a frame");
}

pub fn device(ui: &mut Ui, controls: &mut Controls, device: &DeviceInfo, display: &DisplayInfo) {
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        ui.label(theme::small("Queues"));
        ui.add_enabled_ui(device.has_second_queue(), |ui| {
            ui.selectable_value(&mut controls.queues, QueueMode::Async, "async")
                .on_hover_text("Step on a second queue while the first draws");
        });
        ui.selectable_value(&mut controls.queues, QueueMode::Single, "single")
            .on_hover_text("Step and draw on one queue");
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let mode = &mut controls.present_mode;
            let name = |mode: PresentMode| mode.name().into();
            widgets::choice(ui, 92.0, mode, &display.present_modes, name)
                .on_hover_text("fifo waits for the display; mailbox and immediate run freely");
            ui.label(theme::small("Present"));
        });
    });
    let short_name = device.adapter.name.split(" (").next().unwrap_or_default();
    let queues = device.adapter.queues.compute.describe();
    ui.add(Label::new(theme::small(format!("{short_name}: {queues}"))).truncate());
}

/// What is wrong with the scene, and what there is to know of its files, for as long as it holds.
/// It is down here so that it shows on every tab, and moves no slider when it appears.
pub fn remarks(ui: &mut Ui, device: &DeviceInfo) {
    const MAX_HEIGHT: f32 = 110.0;
    if device.warnings.is_empty() && device.shape_remarks.is_empty() {
        return;
    }
    let area = ScrollArea::vertical().min_scrolled_height(MAX_HEIGHT);
    area.max_height(MAX_HEIGHT).show(ui, |ui| {
        for warning in &device.warnings {
            ui.label(theme::small(warning).color(theme::ERROR));
        }
        for remark in &device.shape_remarks {
            let color = if remark.is_warning {
                theme::ERROR
            } else {
                theme::DIM
            };
            ui.label(theme::small(&remark.text).color(color));
        }
    });
    ui.separator();
}
