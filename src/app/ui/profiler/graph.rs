//! The graph of each frame's work against the display's budget, with a mark on each hitch.

use egui::{Align2, Color32, Rangef, Rect, RichText, Sense, Stroke, Ui, pos2, vec2};

use super::timeline::GUTTER_WIDTH;
use crate::app::ui::canvas::{Cached, Canvas, TextCache};
use crate::app::ui::history::KEPT_MS;
use crate::app::ui::work_plot::{FRAME_TIME, WORK, WorkPlot};
use crate::app::ui::{theme, widgets};
use crate::profile::trend::{Point, Trend};
use crate::profile::{Cause, Interval};

/// Above the plot for the hitches' labels, and below it for the times.
const TEXT_HEIGHT: f32 = 14.0;
/// On the right, for the names of the curves and of the budget.
const LEGEND_WIDTH: f32 = 76.0;
const LINE_SPACING: f32 = 11.0;
const MIN_TIME_TICK_SPACING: f32 = 70.0;
const MARK_SIZE: f32 = 4.0;
/// Within this distance the pointer picks a hitch, and not the nearest point.
const SNAP_DISTANCE: f32 = 6.0;

pub struct View<'a> {
    pub trend: &'a Trend,
    pub budget_ms: f64,
    /// What a frozen timeline shows.
    pub inspected: Option<Interval>,
    pub height: f32,
}

#[derive(PartialEq)]
struct Key {
    area: Rect,
    revision: u64,
    budget_ms: f64,
}

#[derive(Default)]
pub struct Graph {
    picture: Cached<Key>,
}

impl Graph {
    /// Returns the number of the frame that was clicked, or dragged over.
    pub fn show(&mut self, ui: &mut Ui, texts: &mut TextCache, view: &View) -> Option<u64> {
        let size = vec2(ui.available_width(), view.height.floor());
        let (area, response) = ui.allocate_exact_size(size, Sense::CLICK | Sense::DRAG);
        widgets::name_button(&response, true, "Graph of the frames");
        let plot_area = Rect::from_min_max(
            area.min + vec2(GUTTER_WIDTH, TEXT_HEIGHT),
            area.max - vec2(LEGEND_WIDTH, TEXT_HEIGHT),
        );
        let plot = || WorkPlot::new(plot_area, view.trend, view.budget_ms);
        let key = Key {
            area,
            revision: view.trend.revision,
            budget_ms: view.budget_ms,
        };
        self.picture
            .paint(ui, texts, key, |canvas| draw(canvas, &plot()));
        if let Some(inspected) = view.inspected {
            highlight(ui, &plot(), inspected);
        }

        let pointer = response.interact_pointer_pos().or(response.hover_pos())?;
        let plot = plot();
        let point = point_near(&plot, pointer.x)?;
        let stroke = Stroke::new(1.0, theme::DIM);
        ui.painter()
            .vline(plot.x(point.start), plot_area.y_range(), stroke);
        let is_picked = response.clicked() || response.dragged();
        response.on_hover_ui_at_pointer(|ui| describe(ui, point));
        is_picked.then_some(point.slowest)
    }
}

fn draw(canvas: &mut Canvas, plot: &WorkPlot) {
    canvas.fill(plot.area, theme::WELL);
    draw_work_axis(canvas, plot);
    draw_time_axis(canvas, plot);
    draw_marks(canvas, plot);
    plot.draw_series(canvas, &FRAME_TIME);
    plot.draw_budget(canvas);
    plot.draw_work(canvas);
    draw_legend(canvas, plot);
}

fn draw_work_axis(canvas: &mut Canvas, plot: &WorkPlot) {
    let area = plot.area;
    let mut last_label_y = f32::INFINITY;
    let mut ms = plot.floor_ms;
    while ms < plot.top_ms {
        let y = plot.y(ms);
        canvas.rule(pos2(area.left(), y), pos2(area.right(), y), theme::CARD);
        if last_label_y - y >= LINE_SPACING {
            last_label_y = y;
            let label = format!("{} ms", widgets::format_number(ms));
            canvas.text(
                pos2(area.left() - 6.0, y),
                Align2::RIGHT_CENTER,
                &label,
                theme::DIM,
            );
        }
        ms *= 10.0;
    }
}

fn draw_time_axis(canvas: &mut Canvas, plot: &WorkPlot) {
    let area = plot.area;
    let kept_seconds = (KEPT_MS / 1000.0) as usize;
    let second_width = area.width() / kept_seconds as f32;
    let has_room = |seconds: &usize| *seconds as f32 * second_width >= MIN_TIME_TICK_SPACING;
    let tick_seconds = [1, 2, 5].into_iter().find(has_room).unwrap_or(kept_seconds);
    for seconds in (0..=kept_seconds).step_by(tick_seconds) {
        let x = area.right() - seconds as f32 * second_width;
        canvas.rule(pos2(x, area.top()), pos2(x, area.bottom()), theme::CARD);
        let (label, anchor) = match seconds {
            0 => ("0 s".into(), Align2::RIGHT_TOP),
            _ if seconds == kept_seconds => (format!("−{seconds} s"), Align2::LEFT_TOP),
            _ => (format!("−{seconds} s"), Align2::CENTER_TOP),
        };
        canvas.text(pos2(x, area.bottom() + 1.0), anchor, &label, theme::DIM);
    }
}

/// Each name stands beside the end of its curve, as far as the others leave it room.
fn draw_legend(canvas: &mut Canvas, plot: &WorkPlot) {
    struct Entry {
        text: String,
        color: Color32,
        y: f32,
    }
    let mut entries = vec![Entry {
        text: format!("budget {:.1}", plot.budget_ms),
        color: theme::GOOD,
        // Above the frame time, which under vsync lies on it.
        y: plot.y(plot.budget_ms) - 0.5 * LINE_SPACING,
    }];
    let usual = plot.trend.mean_since(plot.newest - 0.2 * KEPT_MS);
    for series in [&FRAME_TIME].into_iter().chain(&WORK) {
        entries.push(Entry {
            text: series.name.into(),
            color: series.color,
            y: plot.y((series.ms)(&usual)),
        });
    }
    entries.sort_by(|a, b| a.y.total_cmp(&b.y));
    let mut highest = plot.area.top() - 0.5 * LINE_SPACING;
    for (index, entry) in entries.iter().enumerate() {
        let below = (entries.len() - 1 - index) as f32;
        let y = entry
            .y
            .min(plot.area.bottom() - below * LINE_SPACING)
            .max(highest);
        highest = y + LINE_SPACING;
        let at = pos2(plot.area.right() + 6.0, y);
        canvas.text(at, Align2::LEFT_CENTER, &entry.text, entry.color);
    }
}

fn draw_marks(canvas: &mut Canvas, plot: &WorkPlot) {
    let area = plot.area;
    let mut hitches = Vec::new();
    for point in &plot.trend.points {
        let top = pos2(plot.x(point.start), area.top());
        let color = if let Some(hitch) = &point.hitch {
            hitches.push((point, hitch));
            canvas.rule(
                top,
                pos2(top.x, area.bottom()),
                theme::ERROR.gamma_multiply(0.35),
            );
            theme::ERROR
        } else if !point.causes.is_empty() {
            theme::DIM.gamma_multiply(0.6)
        } else {
            continue;
        };
        let half = vec2(MARK_SIZE, 0.0);
        canvas.triangle(
            [top - half, top + half, top + vec2(0.0, 1.5 * MARK_SIZE)],
            color,
        );
    }

    // Where labels would collide, the worst hitch keeps its own.
    hitches.sort_by(|(a, _), (b, _)| b.slowest_ms.total_cmp(&a.slowest_ms));
    let mut taken: Vec<Rangef> = Vec::new();
    for (point, hitch) in hitches {
        let label = hitch.label();
        let width = canvas.text_width(&label);
        let x = plot.x(point.start);
        // Centred on its mark, or else beside it.
        let places = [x - 0.5 * width, x - MARK_SIZE, x + MARK_SIZE - width].map(|left| {
            let left = left.min(area.right() - width).max(area.left());
            Rangef::new(left, left + width)
        });
        let is_free = |place: &Rangef| !taken.iter().any(|other| other.intersects(*place));
        if width <= area.width()
            && let Some(place) = places.into_iter().find(is_free)
        {
            taken.push(place.expand(8.0));
            canvas.text(
                pos2(place.min, area.top() - 1.0),
                Align2::LEFT_BOTTOM,
                &label,
                theme::ERROR,
            );
        }
    }
}

fn highlight(ui: &Ui, plot: &WorkPlot, inspected: Interval) {
    let x_range = Rangef::new(plot.x(inspected.start), plot.x(inspected.end)).expand(1.5);
    let band = Rect::from_x_y_ranges(x_range, plot.area.y_range()).intersect(plot.area.expand(1.5));
    ui.painter()
        .rect_filled(band, 0.0, Color32::from_white_alpha(60));
}

fn point_near<'a>(plot: &WorkPlot<'a>, x: f32) -> Option<&'a Point> {
    let distance = |point: &Point| (plot.x(point.start) - x).abs();
    let nearer = |a: &&Point, b: &&Point| distance(a).total_cmp(&distance(b));
    let points = plot.trend.points.iter();
    let hitches = points.clone().filter(|point| point.hitch.is_some());
    let near_hitch = hitches
        .min_by(nearer)
        .filter(|point| distance(point) <= SNAP_DISTANCE);
    near_hitch.or_else(|| points.min_by(nearer))
}

fn describe(ui: &mut Ui, point: &Point) {
    ui.spacing_mut().item_spacing.y = 1.0;
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
    ui.label(format!(
        "Frame {}: {:.2} ms",
        point.slowest, point.slowest_ms
    ));
    if point.busy.frames > 1 {
        let frames = point.busy.frames;
        ui.label(theme::small(format!(
            "The slowest of {frames}, whose means are:"
        )));
    }
    let busy = point.busy.mean();
    for series in &WORK {
        let text = format!("{} {:.3} ms", series.name, (series.ms)(&busy));
        ui.label(theme::small(text).color(series.color));
    }
    let mut causes = &point.causes;
    if let Some(hitch) = &point.hitch {
        causes = &hitch.causes;
        let text = match hitch.late_lane {
            Some(lane) => format!("A hitch: the {} was late.", lane.name()),
            None => "A hitch: the time went to waiting, and not to a lane's work.".into(),
        };
        ui.label(RichText::new(text).color(theme::ERROR));
    }
    for cause in causes {
        ui.label(cause_sentence(*cause));
    }
    ui.label(theme::small("Click to inspect it in the timeline."));
}

fn cause_sentence(cause: Cause) -> String {
    match cause {
        Cause::Edit => "The scene was edited.".into(),
        Cause::Restart => "A scene was opened or restarted.".into(),
        Cause::Compile(1) => "A pipeline was compiled.".into(),
        Cause::Compile(count) => format!("{count} pipelines were compiled."),
        Cause::Allocation(bytes) => {
            let mib = widgets::format_number(widgets::mebibytes(bytes));
            format!("{mib} MiB of GPU memory were allocated.")
        }
        Cause::Swapchain => "The swapchain was made again.".into(),
        Cause::Command(name) => format!("A command ran: {name}."),
    }
}
