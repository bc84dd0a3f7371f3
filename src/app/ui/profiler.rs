//! The profiler: what limits the frame, where its time goes, and whether a change helped.

use egui::{
    Align, Button, Color32, Label, Layout, Panel, ProgressBar, RichText, ScrollArea, Ui, Vec2, vec2,
};

use super::action::Action;
use super::history::{FrameStats, History};
use super::profiler_pages::{self, Baseline};
use super::status::{DeviceInfo, Measurements};
use super::widgets::format_number;
use super::{charts, theme, timeline};
use crate::profile::Frame;
use crate::profile::statistics::Summary;

pub const MIN_WIDTH: f32 = 240.0;
const ROOM_FOR_COLUMNS: f32 = 700.0;
const MAX_DETAILS_WIDTH: f32 = 460.0;
const GRAPH_HEIGHT: f32 = 64.0;
const HISTOGRAM_BINS: usize = 32;
/// A live timeline keeps a frame for this long, so that it can be read.
const TIMELINE_HOLD_SECONDS: f64 = 0.7;
/// How far back it looks for a frame that stepped.
const TIMELINE_SEARCH_FRAMES: usize = 100;
/// The frames on each side that the timeline draws faintly.
const TIMELINE_NEIGHBOURS: usize = 2;

#[derive(Clone, Copy, Default, PartialEq)]
enum Page {
    #[default]
    Passes,
    Systems,
    Particles,
    Memory,
}

/// The frame in the timeline.
#[derive(Clone, Copy)]
struct SelectedFrame {
    number: u64,
    /// On egui's clock.
    since: f64,
}

#[derive(Default)]
pub struct Profiler {
    page: Page,
    selected: Option<SelectedFrame>,
    baseline: Option<Baseline>,
    asked_for_copy_rate: bool,
}

impl Profiler {
    /// Returns whether the user asked for a trace.
    pub fn show(
        &mut self,
        root: &mut Ui,
        measurements: &mut Measurements,
        device: &DeviceInfo,
        actions: &mut Vec<Action>,
    ) -> bool {
        if !self.asked_for_copy_rate {
            self.asked_for_copy_rate = true;
            actions.push(Action::MeasureCopyRate);
        }
        let panel = Panel::bottom("profiler")
            .default_size(318.0)
            .size_range(200.0..=700.0)
            .resizable(true)
            .frame(theme::panel());
        let mut wants_trace = false;
        panel.show(root, |ui| {
            verdict(ui, &measurements.history.frame_stats);
            ui.horizontal_wrapped(|ui| {
                wants_trace = self.toolbar(ui, measurements, device, actions);
            });
            self.body(ui, measurements);
        });
        wants_trace
    }

    /// Returns whether the user asked for a trace.
    fn toolbar(
        &mut self,
        ui: &mut Ui,
        measurements: &mut Measurements,
        device: &DeviceInfo,
        actions: &mut Vec<Action>,
    ) -> bool {
        let history = &mut measurements.history;
        let freeze = ui.add(Button::new("Freeze").selected(history.frozen));
        let help = "Stops the graph, so that a frame can be clicked and inspected";
        if freeze.on_hover_text(help).clicked() {
            history.frozen = !history.frozen;
        }

        let pin = ui.add(Button::new("Pin baseline").selected(self.baseline.is_some()));
        let help = "Keeps the last second's times, to compare later ones with";
        if pin.on_hover_text(help).clicked() {
            self.baseline = match self.baseline {
                Some(_) => None,
                None => Some(Baseline::new(&history.frame_stats)),
            };
        }

        let can_compare = device.has_second_queue() && measurements.comparison_progress.is_none();
        let compare = ui
            .add_enabled(can_compare, Button::new("Async or single?"))
            .on_hover_text("Runs this scene in both queue modes in turn, without vsync")
            .on_disabled_hover_text("This needs a second queue.");
        if compare.clicked() {
            actions.push(Action::CompareQueues);
        }

        let help = "The last ten seconds, for Perfetto and for CapFrameX (F10)";
        let trace = ui.button("Save trace").on_hover_text(help);
        if let Some(progress) = measurements.comparison_progress {
            ui.add(ProgressBar::new(progress).desired_width(140.0));
        } else if let Some(result) = &measurements.comparison_result {
            ui.add(Label::new(RichText::new(result).color(theme::ACCENT)).truncate());
        }
        trace.clicked()
    }

    fn body(&mut self, ui: &mut Ui, measurements: &mut Measurements) {
        if ui.available_width() < ROOM_FOR_COLUMNS {
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                self.frames(ui, &mut measurements.history);
                self.details(ui, measurements);
            });
            return;
        }
        let height = ui.available_height();
        let details_width = (0.4 * ui.available_width()).min(MAX_DETAILS_WIDTH);
        ui.horizontal_top(|ui| {
            let frames_width = ui.available_width() - details_width - 14.0;
            column(ui, "frames", vec2(frames_width, height), |ui| {
                self.frames(ui, &mut measurements.history);
            });
            ui.add_space(6.0);
            column(ui, "details", vec2(details_width, height), |ui| {
                self.details(ui, measurements);
            });
        });
    }

    fn frames(&mut self, ui: &mut Ui, history: &mut History) {
        figures(ui, &history.frame_stats.summary);
        let graph_size = vec2(0.7 * ui.available_width(), GRAPH_HEIGHT);
        let mut clicked_frame = None;
        ui.horizontal(|ui| {
            ui.allocate_ui(graph_size, |ui| clicked_frame = self.graph(ui, history));
            frame_time_histogram(ui, &history.frame_stats);
        });

        let now = ui.input(|input| input.time);
        let select = |number| SelectedFrame { number, since: now };
        let is_stale =
            |frame: SelectedFrame| !history.frozen && now - frame.since > TIMELINE_HOLD_SECONDS;
        if let Some(number) = clicked_frame {
            history.frozen = true;
            self.selected = Some(select(number));
        } else if self.selected.is_none_or(is_stale) {
            self.selected = representative_frame(history).map(select);
        }
        if let Some(selected) = self.selected {
            show_timeline(ui, history, selected.number);
        }
    }

    /// Returns the number of the frame that was clicked.
    fn graph(&self, ui: &mut Ui, history: &History) -> Option<u64> {
        let highlighted = match self.selected {
            Some(frame) if history.frozen => Some(frame.number),
            _ => None,
        };
        let graph = charts::frame_graph(ui, history, GRAPH_HEIGHT, highlighted);
        let hovered = graph.hovered_frame?;
        let help = "Click a frame to freeze the graph and inspect it";
        let response = graph.response.on_hover_text(help);
        response.clicked().then_some(hovered)
    }

    fn details(&mut self, ui: &mut Ui, measurements: &Measurements) {
        let has_several_systems = measurements.systems.len() > 1;
        if self.page == Page::Systems && !has_several_systems {
            self.page = Page::Passes;
        }
        ui.horizontal(|ui| {
            ui.selectable_value(&mut self.page, Page::Passes, "Passes");
            if has_several_systems {
                ui.selectable_value(&mut self.page, Page::Systems, "Systems");
            }
            ui.selectable_value(&mut self.page, Page::Particles, "Particles");
            ui.selectable_value(&mut self.page, Page::Memory, "Memory");
        });
        ui.spacing_mut().interact_size.y = 14.0;
        let history = &measurements.history;
        match self.page {
            Page::Passes => {
                let baseline = self.baseline.as_ref();
                profiler_pages::passes(ui, &history.frame_stats, baseline, measurements.copy_rate);
            }
            Page::Systems => {
                profiler_pages::systems(ui, &measurements.systems, &history.frame_stats)
            }
            Page::Particles => profiler_pages::particles(ui, &history.statistics),
            Page::Memory => profiler_pages::memory(ui, &measurements.memory),
        }
    }
}

fn column(ui: &mut Ui, name: &str, size: Vec2, add: impl FnOnce(&mut Ui)) {
    ui.allocate_ui_with_layout(size, Layout::top_down(Align::Min), |ui| {
        let scroll_area = ScrollArea::vertical().id_salt(name).auto_shrink(false);
        scroll_area.show(ui, add);
    });
}

fn verdict(ui: &mut Ui, stats: &FrameStats) {
    let sentence = match stats.verdict {
        Some(verdict) => verdict.sentence(),
        None => "Waiting for frames…",
    };
    ui.label(RichText::new(sentence).size(15.0).color(Color32::WHITE));
}

fn figures(ui: &mut Ui, summary: &Summary) {
    ui.columns_const(|[mean, median, p99, low_1, low_01, hitches]| {
        let help = "The last ten seconds' total time over their frames.";
        figure(mean, "mean ms", summary.mean, help);
        let help = "Half the frames were faster.";
        figure(median, "median ms", summary.median, help);
        let help = "99% of the frames were at least this fast.";
        figure(p99, "p99 ms", summary.p99, help);
        let help = "The frame rate over the slowest 1% of the frames: 1000 over their mean time.";
        figure(low_1, "1% low fps", summary.low_1_percent_fps, help);
        let help = "The frame rate over the slowest 0.1% of the frames: 1000 over their mean time.";
        figure(low_01, "0.1% low", summary.low_01_percent_fps, help);
        let help = "Frames that took more than twice the median.";
        figure(hitches, "hitches", summary.hitches as f64, help);
    });
}

fn figure(ui: &mut Ui, name: &str, value: f64, help: &str) {
    ui.spacing_mut().item_spacing.y = 0.0;
    let value = RichText::new(format_number(value)).size(17.0);
    ui.label(value).on_hover_text(help);
    let name = Label::new(theme::small(name)).truncate();
    ui.add(name).on_hover_text(help);
}

fn frame_time_histogram(ui: &mut Ui, stats: &FrameStats) {
    let low = stats.times.iter().copied().reduce(f64::min).unwrap_or(0.0);
    let high = stats.summary.max;
    let mut counts = [0; HISTOGRAM_BINS];
    for time in &stats.times {
        let bin = ((time - low) / (high - low) * HISTOGRAM_BINS as f64) as usize;
        counts[bin.min(HISTOGRAM_BINS - 1)] += 1;
    }
    charts::histogram(ui, &counts, [low, high], "ms", GRAPH_HEIGHT, theme::DIM)
        .on_hover_text("How many frames took each time");
}

/// Not the newest, whose neighbour has not finished; and one that stepped, if there is one near.
fn representative_frame(history: &History) -> Option<u64> {
    let mut newest_first = history.frames.iter().rev().skip(1);
    let mut nearby = newest_first.clone().take(TIMELINE_SEARCH_FRAMES);
    let stepped = nearby.find(|frame| frame.steps > 0);
    Some(stepped.or(newest_first.next())?.number)
}

fn show_timeline(ui: &mut Ui, history: &History, number: u64) {
    let frames = &history.frames;
    let Some(index) = frames.iter().rposition(|frame| frame.number == number) else {
        return;
    };
    let first = index.saturating_sub(TIMELINE_NEIGHBOURS);
    let end = frames.len().min(index + TIMELINE_NEIGHBOURS + 1);
    let around: Vec<&Frame> = frames.range(first..end).collect();
    timeline::show(ui, &frames[index], &around);
}
