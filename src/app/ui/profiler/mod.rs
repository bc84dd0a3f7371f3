//! The profiler: what limits the frame, where its time goes, and whether a change helped.
//! This file lays the parts out. Each part paints from a cache; see `canvas.rs`.

mod analysis;
mod cost_rows;
mod details;
mod figures;
mod graph;
mod header;
mod pages;
mod splitter;
mod table;
mod timeline;

use egui::{Panel, Rect, ScrollArea, Ui, UiBuilder, vec2};

use self::analysis::Analysis;
use self::details::Details;
use self::figures::Figures;
use self::graph::Graph;
use self::splitter::Splitter;
use self::timeline::Timeline;
use super::action::Action;
use super::canvas::TextCache;
use super::settings::ProfilerSize;
use super::status::{DeviceInfo, DisplayInfo, Measurements};
use super::theme;
use super::view_state::Controls;

pub const MIN_WIDTH: f32 = 240.0;
const MIN_HEIGHT: f32 = 120.0;
/// Until it is dragged, the panel takes this share of the window's height, within the limits below.
const HEIGHT_SHARE: f32 = 0.44;
const MIN_DEFAULT_HEIGHT: f32 = 392.0;
const MAX_DEFAULT_HEIGHT: f32 = 520.0;
const MAX_DEFAULT_HEIGHT_SHARE: f32 = 0.6;
const MAX_HEIGHT_SHARE: f32 = 0.9;

const TABLE_WIDTH_SHARE: f32 = 0.25;
const MIN_TABLE_WIDTH: f32 = 330.0;
const MIN_CHARTS_WIDTH: f32 = 400.0;
const COLUMN_GAP: f32 = 14.0;
/// Charts this wide have room for the header above them, which leaves the table the whole height.
const HEADER_WIDTH: f32 = 890.0;

/// The graph's share of the height that it divides with the timeline.
const GRAPH_SHARE: f32 = 0.34;
const MIN_GRAPH_HEIGHT: f32 = 84.0;

/// What the profiler shows and changes of the workspace.
pub struct State<'a> {
    pub measurements: &'a mut Measurements,
    pub controls: &'a mut Controls,
    pub actions: &'a mut Vec<Action>,
    pub device: &'a DeviceInfo,
    pub display: &'a DisplayInfo,
}

#[derive(Default)]
pub struct Profiler {
    analysis: Analysis,
    texts: TextCache,
    figures: Figures,
    graph: Graph,
    timeline: Timeline,
    details: Details,
    asked_for_copy_rate: bool,
}

impl Profiler {
    /// Returns whether the user asked for a trace.
    pub fn show(&mut self, root: &mut Ui, state: &mut State, size: &mut ProfilerSize) -> bool {
        if !self.asked_for_copy_rate {
            self.asked_for_copy_rate = true;
            state.actions.push(Action::MeasureCopyRate);
        }
        self.analysis.update(state);
        self.texts.begin_pass(root);

        let room = root.available_height();
        let default_height = (HEIGHT_SHARE * room)
            .clamp(MIN_DEFAULT_HEIGHT, MAX_DEFAULT_HEIGHT)
            .min(MAX_DEFAULT_HEIGHT_SHARE * room);
        let splitter = Splitter {
            name: "Resize the profiler",
            chosen: &mut size.height,
            default: default_height,
            range: MIN_HEIGHT..=MAX_HEIGHT_SHARE * room,
        };
        let panel = Panel::bottom("profiler").exact_size(splitter.size());
        let panel = panel.resizable(false).frame(theme::panel());
        let shown = panel.show(root, |ui| self.contents(ui, state, &mut size.table_width));
        splitter.along_top(root, shown.response.rect);
        shown.inner
    }

    /// Returns whether the user asked for a trace.
    fn contents(&mut self, ui: &mut Ui, state: &mut State, table_width: &mut Option<f32>) -> bool {
        let width = ui.available_width();
        let max_table_width = width - COLUMN_GAP - MIN_CHARTS_WIDTH;
        if max_table_width < MIN_TABLE_WIDTH {
            return self.one_column(ui, state);
        }
        let splitter = Splitter {
            name: "Resize the table",
            chosen: table_width,
            default: TABLE_WIDTH_SHARE * width,
            range: MIN_TABLE_WIDTH..=max_table_width,
        };
        let charts_width = width - COLUMN_GAP - splitter.size();
        let is_header_above_both = charts_width < HEADER_WIDTH;
        let mut wants_trace = false;
        if is_header_above_both {
            wants_trace = self.header(ui, state);
        }

        let body = ui.available_rect_before_wrap();
        let charts_area = body.with_max_x(body.left() + charts_width);
        let table_area = body.with_min_x(charts_area.right() + COLUMN_GAP);
        column(ui, "charts", charts_area, |ui| {
            if !is_header_above_both {
                wants_trace = self.header(ui, state);
            }
            let height = ui.available_height();
            scrolling(ui, |ui| self.charts(ui, state, height));
        });
        column(ui, "details", table_area, |ui| {
            self.details
                .show(ui, &mut self.texts, &self.analysis, state.measurements);
        });
        splitter.along_left(ui, table_area, COLUMN_GAP);
        ui.advance_cursor_after_rect(body);
        wants_trace
    }

    fn one_column(&mut self, ui: &mut Ui, state: &mut State) -> bool {
        let height = ui.available_height();
        scrolling(ui, |ui| {
            let wants_trace = self.header(ui, state);
            self.charts(ui, state, 0.0);
            ui.allocate_ui(vec2(ui.available_width(), height), |ui| {
                self.details
                    .show(ui, &mut self.texts, &self.analysis, state.measurements);
            });
            wants_trace
        })
    }

    fn header(&mut self, ui: &mut Ui, state: &mut State) -> bool {
        header::verdict(ui, &self.analysis);
        header::toolbar(ui, state, &mut self.analysis)
    }

    /// They fill a height, or take the least that they need if that is more.
    fn charts(&mut self, ui: &mut Ui, state: &mut State, height: f32) {
        let top = ui.cursor().top();
        let height_left = |ui: &Ui| height - (ui.cursor().top() - top);
        self.figures.show(ui, &mut self.texts, &self.analysis);

        let history = &mut state.measurements.history;
        let graph = graph::View {
            trend: &history.shown().trend,
            budget_ms: state.display.budget_ms(),
            inspected: history.is_frozen().then(|| self.timeline.view()),
            height: (GRAPH_SHARE * height_left(ui)).max(MIN_GRAPH_HEIGHT),
        };
        if let Some(number) = self.graph.show(ui, &mut self.texts, &graph) {
            history.freeze();
            self.timeline.inspect(history.shown(), number);
        }
        let height = height_left(ui);
        self.timeline
            .show(ui, &mut self.texts, history, &self.analysis.systems, height);
    }
}

fn column(ui: &mut Ui, name: &str, area: Rect, add: impl FnOnce(&mut Ui)) {
    add(&mut ui.new_child(UiBuilder::new().id_salt(name).max_rect(area)));
}

/// Fills the rest of a column, and scrolls if that is too little.
fn scrolling<R>(ui: &mut Ui, add: impl FnOnce(&mut Ui) -> R) -> R {
    let area = ScrollArea::vertical().min_scrolled_height(0.0);
    area.auto_shrink(false).show(ui, add).inner
}
