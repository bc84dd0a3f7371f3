//! The foot of the side panel: remarks on the scene, and the frame's work against its budget.

use egui::{Align2, Color32, Rect, Response, RichText, ScrollArea, Sense, Ui, pos2, vec2};

use super::canvas::{Cached, TextCache};
use super::history::History;
use super::status::DeviceInfo;
use super::work_plot::WorkPlot;
use super::{theme, widgets};
use crate::profile::statistics::fps;

const GRAPH_HEIGHT: f32 = 34.0;
/// Kept free on the graph's right, for the budget's label.
const LABEL_WIDTH: f32 = 46.0;

#[derive(PartialEq)]
struct GraphKey {
    area: Rect,
    revision: u64,
    budget_ms: f64,
}

#[derive(Default)]
pub struct FrameTimes {
    texts: TextCache,
    graph: Cached<GraphKey>,
}

impl FrameTimes {
    /// Returns the graph's response.
    pub fn show(&mut self, ui: &mut Ui, history: &History, budget_ms: f64) -> Response {
        let size = vec2(ui.available_width(), GRAPH_HEIGHT);
        let (area, response) = ui.allocate_exact_size(size, Sense::CLICK);
        let trend = history.live_trend();
        let key = GraphKey {
            area,
            revision: trend.revision,
            budget_ms,
        };
        self.texts.begin_pass(ui);
        self.graph.paint(ui, &mut self.texts, key, |canvas| {
            let well = area.with_max_x(area.right() - LABEL_WIDTH);
            canvas.fill(well, theme::WELL);
            let plot = WorkPlot::new(well.shrink(2.0), trend, budget_ms);
            plot.draw_budget(canvas);
            plot.draw_work(canvas);
            let y = plot
                .y(budget_ms)
                .clamp(area.top() + 6.0, area.bottom() - 6.0);
            let label = format!("{budget_ms:.1} ms");
            canvas.text(
                pos2(area.right(), y),
                Align2::RIGHT_CENTER,
                &label,
                theme::GOOD,
            );
        });
        widgets::name_button(&response, true, "Frame times");
        response.on_hover_text(
            "Each frame's work against the display's budget. Click for the profiler (P).",
        )
    }
}

/// The frame rate, and the work of each processor.
pub fn rates(ui: &mut Ui, history: &History) {
    let load = &history.recent;
    ui.horizontal(|ui| {
        let rate = fps(load.frame_ms);
        let decimals = usize::from(rate < 9.95);
        let rate = RichText::new(format!("{rate:.decimals$} fps"));
        ui.label(rate.size(15.0).color(Color32::WHITE));
        lane_time(ui, "CPU", load.cpu_ms, theme::CPU);
        lane_time(ui, "compute", load.stepping_ms, theme::COMPUTE);
        lane_time(ui, "graphics", load.drawing_ms, theme::GRAPHICS);
        ui.label(theme::small("ms"));
    });
}

fn lane_time(ui: &mut Ui, name: &str, ms: f64, color: Color32) {
    let decimals = if ms < 10.0 { 2 } else { 0 };
    let text = RichText::new(format!("{name} {ms:.decimals$}"));
    ui.label(text.small().color(color))
        .on_hover_text("Milliseconds of work a frame, over the last second");
}

/// What is wrong with the scene, and what there is to know of its files, for as long as it holds.
/// It is down here so that it shows on both tabs, and moves no slider when it appears.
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
